# ggml and its backends.
#
# A local build links them into the addon, tuned to this machine. So do builds for Apple's chips,
# which need no variants, and for iOS, which loads no libraries by name. Other portable builds make
# each backend a library of its own, under a name of ours. addon/llama/backend-libraries.cpp loads
# those that the machine can run.

option(THINKCAP_PORTABLE "Build for any machine of the platform, not just this one" OFF)

set(GGML_OPENMP OFF) # OpenMP's threads outlive the model.
set(GGML_CCACHE OFF) # The top level sets the launcher for every target.
set(GGML_BLAS OFF)
set(GGML_ACCELERATE OFF) # ggml uses a version of it that needs iOS 16.4.
set(GGML_METAL_EMBED_LIBRARY ON)
if(THINKCAP_PORTABLE)
  set(GGML_NATIVE OFF)
endif()
if(NOT THINKCAP_PORTABLE OR IOS OR (APPLE AND CMAKE_OSX_ARCHITECTURES STREQUAL "arm64"))
  set(THINKCAP_CPU_BACKENDS cpu)
  return() # llama.cpp adds ggml itself.
endif()

# Best first. ggml has more, which would add little speed for their size.
if(ANDROID AND CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
  set(variants android_armv8.6_1 android_armv8.2_2 android_armv8.0_1)
elseif(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
  set(variants armv8.6_1 armv8.2_2 armv8.0_1)
elseif(APPLE OR ANDROID) # Intel Macs, Rosetta and emulators. Some have no AVX2.
  set(variants haswell x64)
else()
  set(variants icelake skylakex alderlake haswell x64)
endif()
list(JOIN variants "," THINKCAP_CPU_VARIANTS)

if(MINGW AND GGML_VULKAN) # The loader comes with the GPU's driver. Linking needs only its names.
  set(Vulkan_LIBRARY "${CMAKE_BINARY_DIR}/vulkan-1.lib" CACHE FILEPATH "")
  execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND llvm-dlltool-19 -m i386:x86-64
    -d "${CMAKE_CURRENT_LIST_DIR}/vulkan-1.def" -l "${Vulkan_LIBRARY}")
endif()

if(ANDROID AND GGML_OPENCL)
  include("${CMAKE_CURRENT_LIST_DIR}/opencl-stub.cmake")
endif()

set(THINKCAP_LOADS_BACKENDS ON)
set(BUILD_SHARED_LIBS ON)
set(GGML_BACKEND_DL ON)
set(GGML_CPU_ALL_VARIANTS ON)
set(GGML_LLAMAFILE ON)
add_subdirectory("${THINKCAP_LLAMA_DIR}/ggml" ggml EXCLUDE_FROM_ALL SYSTEM)

# ggml's own target for this would be one more shared library, and would build every variant.
add_library(ggml-registry STATIC
  "${THINKCAP_LLAMA_DIR}/ggml/src/ggml-backend-dl.cpp"
  "${THINKCAP_LLAMA_DIR}/ggml/src/ggml-backend-reg.cpp")
target_compile_features(ggml-registry PRIVATE cxx_std_17)
target_link_libraries(ggml-registry PUBLIC ggml-base ${CMAKE_DL_LIBS})
# Importing a function needs no annotation. With one, Windows would look in a DLL for the registry's
# functions too; and without, ccache serves llama.cpp from the local build.
set_property(TARGET ggml-base PROPERTY INTERFACE_COMPILE_DEFINITIONS
  "$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,MODULE_LIBRARY>:GGML_SHARED>")
target_compile_definitions(ggml-base PRIVATE GGML_SHARED)

list(TRANSFORM variants PREPEND cpu- OUTPUT_VARIABLE THINKCAP_CPU_BACKENDS)
foreach(name base vulkan opencl ${THINKCAP_CPU_BACKENDS})
  if(NOT TARGET ggml-${name})
    continue()
  endif()
  set_target_properties(ggml-${name} PROPERTIES
    PREFIX lib
    OUTPUT_NAME thinkcap-${name}
    SUFFIX "${CMAKE_SHARED_LIBRARY_SUFFIX}" # On a Mac, bare-link copies only .dylib files.
    INSTALL_RPATH "$<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>"
    EXCLUDE_FROM_ALL OFF
    LIBRARY_OUTPUT_DIRECTORY "$<1:${CMAKE_BINARY_DIR}/thinkcap>")
  # Versioned names need symbolic links, which npm leaves out of a package.
  set_property(TARGET ggml-${name} PROPERTY VERSION)
  set_property(TARGET ggml-${name} PROPERTY SOVERSION)
  set(folder thinkcap)
  if(ANDROID AND name STREQUAL "vulkan")
    set(folder optional) # 'auto' never takes it there, and bare-link leaves this folder out.
  endif()
  install(TARGETS ggml-${name}
    LIBRARY DESTINATION ${folder} COMPONENT thinkcap
    RUNTIME DESTINATION ${folder} COMPONENT thinkcap)
endforeach()
