# GoogleTest from its source, which also serves cross builds. scripts/lib/build.js fetches it.
set(gtest "${PROJECT_SOURCE_DIR}/vendor/archives/googletest")
add_library(gtest STATIC "${gtest}/src/gtest-all.cc" "${gtest}/src/gtest_main.cc")
target_compile_features(gtest PRIVATE cxx_std_20)
target_include_directories(gtest PRIVATE "${gtest}")
target_include_directories(gtest SYSTEM PUBLIC "${gtest}/include")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(native-tests ${sources})
set_target_properties(native-tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY "$<1:${CMAKE_BINARY_DIR}>")
target_include_directories(native-tests PRIVATE .)
target_link_libraries(native-tests PRIVATE thinkcap-engine gtest)
if(NOT MSVC)
  target_compile_options(native-tests PRIVATE -O0) # They build twice as fast, and do little work.
endif()
