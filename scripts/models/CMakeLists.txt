add_executable(quantize quantize.cpp)
set_target_properties(quantize PROPERTIES RUNTIME_OUTPUT_DIRECTORY "$<1:${CMAKE_BINARY_DIR}>")
target_link_libraries(quantize PRIVATE thinkcap-engine)
