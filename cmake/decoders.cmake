# The decoding halves of libwebp and libjpeg-turbo. Neither's own build can be a subproject.

set(webp "${PROJECT_SOURCE_DIR}/vendor/archives/libwebp")
file(GLOB webp_sources
  "${webp}/src/dec/*.c" "${webp}/src/demux/*.c" "${webp}/src/dsp/*.c" "${webp}/src/utils/*.c")
list(FILTER webp_sources EXCLUDE REGEX "/(enc|lossless_enc|cost|ssim|bit_writer|huffman_encode)[^/]*$")
list(FILTER webp_sources EXCLUDE REGEX "_(mips|msa)[^/]*$")
add_library(webp-decoder STATIC ${webp_sources})
target_include_directories(webp-decoder PRIVATE "${webp}")
target_include_directories(webp-decoder SYSTEM PUBLIC "${webp}/src")
target_compile_definitions(webp-decoder PRIVATE WEBP_EXTERN=extern)
if(NOT WIN32) # Has it set up its tables under a lock.
  target_compile_definitions(webp-decoder PRIVATE WEBP_USE_THREAD)
endif()

set(jpeg "${PROJECT_SOURCE_DIR}/vendor/archives/libjpeg-turbo/src")
set(jpeg_headers "${CMAKE_BINARY_DIR}/jpeg-headers")
block()
  set(JPEG_LIB_VERSION 62)
  set(VERSION 3)
  set(LIBJPEG_TURBO_VERSION_NUMBER 3000000)
  set(INLINE inline)
  set(SIZE_T ${CMAKE_SIZEOF_VOID_P})
  foreach(header jconfig.h jconfigint.h jversion.h)
    configure_file("${jpeg}/${header}.in" "${jpeg_headers}/${header}")
  endforeach()
endblock()

# It refers to its code for 12 and 16 bits, which is the same files compiled again.
set(jpeg_16 jdapistd jdcolor jddiffct jdlossls jdmainct jdpostct jdsample jutils)
set(jpeg_12 ${jpeg_16} jdcoefct jddctmgr jdmerge jidctflt jidctfst jidctint jidctred jquant1 jquant2)
set(jpeg_8 ${jpeg_12} jcomapi jdapimin jdatasrc jdhuff jdinput jdlhuff jdmarker jdmaster jdphuff
  jerror jmemmgr jmemnobs)
foreach(bits 8 12 16)
  list(TRANSFORM jpeg_${bits} REPLACE ".+" "${jpeg}/\\0.c")
  add_library(jpeg-${bits} OBJECT ${jpeg_${bits}})
  target_compile_definitions(jpeg-${bits} PRIVATE BITS_IN_JSAMPLE=${bits} NO_GETENV)
  target_include_directories(jpeg-${bits} PRIVATE "${jpeg_headers}")
endforeach()
add_library(jpeg-decoder STATIC
  $<TARGET_OBJECTS:jpeg-8> $<TARGET_OBJECTS:jpeg-12> $<TARGET_OBJECTS:jpeg-16>)
target_include_directories(jpeg-decoder SYSTEM PUBLIC "${jpeg}" "${jpeg_headers}")
