# The NDK has no OpenCL. A phone's maker provides libOpenCL.so, and linking needs only its names.
# So we link against a library of empty functions, which is never shipped.

file(READ "${OpenCL_INCLUDE_DIR}/CL/cl.h" header)
string(REGEX MATCHALL "\ncl[A-Z][A-Za-z0-9]*\\(" functions "${header}")
list(TRANSFORM functions REPLACE "\n(.*)\\(" "void \\1(void) {}\n")
list(JOIN functions "" source)
file(CONFIGURE OUTPUT opencl-stub.c CONTENT "${source}")

add_library(OpenCL SHARED "${CMAKE_BINARY_DIR}/opencl-stub.c")
set_target_properties(OpenCL PROPERTIES
  C_VISIBILITY_PRESET default
  LIBRARY_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/stubs")
set(OpenCL_LIBRARY OpenCL)
