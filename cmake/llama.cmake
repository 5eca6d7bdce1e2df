# llama.cpp as a static library, plus the chat and schema parts of its common/ folder, and mtmd.

set(THINKCAP_LLAMA_DIR "${PROJECT_SOURCE_DIR}/vendor/llama.cpp")
set(stamp "${THINKCAP_LLAMA_DIR}/.thinkcap-stamp")
if(NOT EXISTS "${stamp}")
  message(FATAL_ERROR "No llama.cpp in ${THINKCAP_LLAMA_DIR}. Run `npm run vendor` to unpack it.")
endif()
# The first line is the source's git tree. Saved KV state is only trusted under the same one.
file(STRINGS "${stamp}" THINKCAP_ENGINE_ID LIMIT_COUNT 1)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${stamp}")

include("${CMAKE_CURRENT_LIST_DIR}/backends.cmake")

set(BUILD_SHARED_LIBS OFF)
set(LLAMA_BUILD_COMMON OFF) # It links an HTTP client, OpenSSL and a process spawner.
add_subdirectory("${THINKCAP_LLAMA_DIR}" llama.cpp EXCLUDE_FROM_ALL SYSTEM)
if(THINKCAP_LOADS_BACKENDS)
  set_target_properties(llama PROPERTIES
    LINK_LIBRARIES ggml-registry
    INTERFACE_LINK_LIBRARIES ggml-registry)
endif()

# Each CPU backend compiles our kernels with its own instruction set.
file(GLOB kernel_sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/addon/kernels/*.cpp")
foreach(backend IN LISTS THINKCAP_CPU_BACKENDS)
  target_sources(ggml-${backend} PRIVATE ${kernel_sources})
  target_compile_features(ggml-${backend} PRIVATE cxx_std_20)
  # GCC 12 warns thousands of times about its own AVX-512 header (GCC bug 105593).
  target_compile_options(ggml-${backend} PRIVATE
    "$<$<CXX_COMPILER_ID:GNU>:-Wno-uninitialized;-Wno-maybe-uninitialized>")
  if(MINGW) # Its intrin.h defines a function that Clang has too, and includes a deprecated header.
    target_compile_options(ggml-${backend} PRIVATE -D__INTRINSIC_DEFINED___cpuidex -Wno-cpp
      "-include${CMAKE_CURRENT_LIST_DIR}/mingw-throttling.h")
  endif()
  # GCC would put off every addition until the last product, and run out of registers.
  set_source_files_properties(${kernel_sources} TARGET_DIRECTORY ggml-${backend} PROPERTIES
    COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-fno-tree-ter>)
endforeach()

# iOS loads no libraries by name, so ggml is built for the oldest iPhone, and our kernels ask first.
if(THINKCAP_ASKS_FOR_DOTPROD)
  set_source_files_properties(${kernel_sources} TARGET_DIRECTORY ggml-cpu PROPERTIES
    COMPILE_OPTIONS -march=armv8-a+dotprod
    COMPILE_DEFINITIONS THINKCAP_ASKS_FOR_DOTPROD)
endif()

# ggml would start Metal with its registry. addon/llama/backend-libraries.cpp does so on demand.
if(TARGET ggml-metal)
  set_source_files_properties("${THINKCAP_LLAMA_DIR}/ggml/src/ggml-backend-reg.cpp"
    TARGET_DIRECTORY ggml PROPERTIES COMPILE_OPTIONS -UGGML_USE_METAL)
endif()

set(common "${THINKCAP_LLAMA_DIR}/common")
include("${common}/parsers/sources.cmake")
file(GLOB chat_sources "${common}/chat*.cpp" "${common}/jinja/*.cpp" "${common}/json*.cpp")
add_library(llama-chat STATIC
  ${chat_sources}
  ${LLAMA_CHAT_PARSERS_SOURCES}
  "${common}/common.cpp"
  "${common}/log.cpp"
  "${common}/peg-parser.cpp"
  "${common}/trie.cpp"
  "${common}/unicode.cpp"
)
target_compile_features(llama-chat PRIVATE cxx_std_17)
# common.cpp and chat.cpp refer to these from code that we never call. Linkers for Windows want
# every symbol before they drop dead code.
set(LLAMA_BUILD_NUMBER 0)
configure_file("${common}/build-info.cpp.in" build-info.cpp)
target_sources(llama-chat PRIVATE
  "${CMAKE_CURRENT_BINARY_DIR}/build-info.cpp"
  "${common}/fit.cpp"
  "${common}/ngram-cache.cpp"
  "${common}/ngram-map.cpp"
  "${common}/ngram-mod.cpp"
  "${common}/reasoning-budget.cpp"
  "${common}/sampling.cpp"
  "${common}/speculative.cpp"
)
target_include_directories(llama-chat SYSTEM PUBLIC "${common}")
target_link_libraries(llama-chat PUBLIC llama vendor::nlohmann vendor::sheredom)

# mtmd encodes images and sound. Its helpers would add a process spawner.
set(mtmd "${THINKCAP_LLAMA_DIR}/tools/mtmd")
file(GLOB encoder_sources "${mtmd}/models/*.cpp")
add_library(llama-vision STATIC
  ${encoder_sources}
  "${mtmd}/clip.cpp"
  "${mtmd}/mtmd.cpp"
  "${mtmd}/mtmd-audio.cpp"
  "${mtmd}/mtmd-image.cpp"
)
# The encoders are many small files with the same large headers.
set_source_files_properties(${encoder_sources} PROPERTIES UNITY_GROUP encoders)
set_target_properties(llama-vision PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
target_compile_features(llama-vision PRIVATE cxx_std_17)
target_include_directories(llama-vision SYSTEM PUBLIC "${mtmd}")
target_link_libraries(llama-vision PUBLIC llama vendor::stb)

# Large files that only set things up are compiled for size, as every app carries them.
if(NOT MSVC)
  get_target_property(cold_sources llama-chat SOURCES)
  list(FILTER cold_sources EXCLUDE REGEX "/jinja/|/json\\.cpp|/unicode\\.cpp")
  set_source_files_properties(${cold_sources} "${mtmd}/clip.cpp" "${mtmd}/mtmd.cpp"
    PROPERTIES COMPILE_OPTIONS -Os)
  foreach(name model model-loader grammar)
    set_source_files_properties("${THINKCAP_LLAMA_DIR}/src/llama-${name}.cpp" TARGET_DIRECTORY llama
      PROPERTIES COMPILE_OPTIONS -Os)
  endforeach()
endif()
