cmake_minimum_required(VERSION 3.25)
project(thinkcap C CXX)

set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POLICY_DEFAULT_CMP0063 NEW)
set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF) # There are none, and the scan needs a tool of its own.
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_C_COMPILER_LAUNCHER "${CCACHE}")
  set(CMAKE_CXX_COMPILER_LAUNCHER "${CCACHE}")
endif()
if(MSVC)
  add_compile_options(/utf-8 /EHc-) # addon/llama/abort-guard.h throws through C functions.
else()
  add_compile_options(-ffunction-sections -fdata-sections)
  add_compile_options($<$<COMPILE_LANGUAGE:C>:-fexceptions>) # For the same reason.
  add_link_options($<IF:$<PLATFORM_ID:Darwin,iOS>,LINKER:-dead_strip,LINKER:--gc-sections>)
endif()

if(WIN32)
  add_compile_definitions(NOMINMAX)
endif()

include(cmake/llama.cmake)
include(cmake/decoders.cmake)

file(GLOB_RECURSE engine_sources CONFIGURE_DEPENDS addon/*.cpp)
list(FILTER engine_sources EXCLUDE REGEX "/addon/(js|kernels)/")
add_library(thinkcap-engine STATIC ${engine_sources})
target_include_directories(thinkcap-engine PUBLIC addon)
target_include_directories(thinkcap-engine SYSTEM PUBLIC "${THINKCAP_LLAMA_DIR}/src")
target_compile_features(thinkcap-engine PUBLIC cxx_std_20)
target_link_libraries(thinkcap-engine PUBLIC llama-chat llama-vision webp-decoder jpeg-decoder
  vendor::miniaudio)
set_source_files_properties(addon/engine/loaded-model.cpp addon/gpu/records.cpp PROPERTIES
  COMPILE_DEFINITIONS THINKCAP_ENGINE_ID="${THINKCAP_ENGINE_ID}")
foreach(backend vulkan opencl metal)
  if(TARGET ggml-${backend})
    string(APPEND gpu_backends "${backend},")
  endif()
endforeach()
set_property(SOURCE addon/llama/backend-libraries.cpp PROPERTY COMPILE_DEFINITIONS
  THINKCAP_CPU_VARIANTS="${THINKCAP_CPU_VARIANTS}" THINKCAP_GPU_BACKENDS="${gpu_backends}")
if(NOT MSVC)
  target_compile_options(thinkcap-engine PUBLIC -Wall -Wextra -Wno-missing-field-initializers)
  # What only runs during a load, or once for a sound, is compiled for size, as in cmake/llama.cmake.
  set(loading_sources ${engine_sources})
  list(FILTER loading_sources INCLUDE REGEX
    "/addon/(config/|gpu/|sound/|engine/(doctor|inspection|model-info|loaded-model)|template/(format-finder|thinking))")
  set_source_files_properties(${loading_sources} PROPERTIES COMPILE_OPTIONS -Os)
  # GCC 12 sees overlapping copies inside std::string (GCC bug 105329).
  target_compile_options(thinkcap-engine PUBLIC $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
endif()

include(cmake/instruments.cmake)

# cmake-js provides the Node-API headers. Without it, this builds the engine and its tests alone.
if(CMAKE_JS_INC)
  include(cmake/addon.cmake)
endif()

add_subdirectory(bench/native EXCLUDE_FROM_ALL)
add_subdirectory(scripts/models EXCLUDE_FROM_ALL)

option(THINKCAP_TESTS "Build the native tests" OFF)
if(THINKCAP_TESTS)
  add_subdirectory(test/native)
endif()
