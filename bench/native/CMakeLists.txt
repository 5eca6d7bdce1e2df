# Small programs for the benchmarks, and for the tests of what they measure.
file(GLOB programs CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS programs)
  get_filename_component(name "${source}" NAME_WE)
  add_executable(${name} "${source}")
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "$<1:${CMAKE_BINARY_DIR}>")
  target_link_libraries(${name} PRIVATE thinkcap-engine)
endforeach()
