# The one binary that both Node and Bare load.

file(READ "${PROJECT_SOURCE_DIR}/package.json" manifest)
string(JSON version GET "${manifest}" version)

file(GLOB js_sources CONFIGURE_DEPENDS addon/js/*.cpp)
add_library(thinkcap SHARED binding.cpp ${js_sources})
set_target_properties(thinkcap PROPERTIES PREFIX "" SUFFIX ".bare"
  # bare-link moves the libraries from thinkcap/ to beside the addon.
  INSTALL_RPATH "$ORIGIN;$ORIGIN/thinkcap")
install(TARGETS thinkcap
  LIBRARY DESTINATION . COMPONENT thinkcap
  RUNTIME DESTINATION . COMPONENT thinkcap)
target_include_directories(thinkcap SYSTEM PRIVATE ${CMAKE_JS_INC})
target_link_libraries(thinkcap PRIVATE thinkcap-engine)
target_compile_definitions(thinkcap PRIVATE
  NAPI_VERSION=8
  NODE_ADDON_API_CPP_EXCEPTIONS_ALL
  NODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS
  THINKCAP_MODULE_NAME="thinkcap@${version}"
)

if(APPLE)
  target_link_options(thinkcap PRIVATE LINKER:-undefined,dynamic_lookup)
  # One entry only: bare-link replaces it with the framework's own folder of libraries.
  set_target_properties(thinkcap PROPERTIES INSTALL_RPATH "@loader_path/thinkcap")
elseif(NOT WIN32)
  # Keep our llama.cpp apart from any other in the process. And stay mapped when a worker that
  # loaded us ends: llama.cpp's globals, and the runtime's pending callbacks, point into us.
  target_link_options(thinkcap PRIVATE LINKER:--exclude-libs,ALL LINKER:-z,nodelete)
endif()

# On Windows an import names its library. These are resolved late, by addon/js/delay-load.cpp.
if(WIN32)
  set(definitions "${PROJECT_SOURCE_DIR}/node_modules/node-api-headers/def/node_api.def")
  set(imports "${CMAKE_CURRENT_BINARY_DIR}/node-api.lib")
  if(MSVC)
    set(make_imports "${CMAKE_AR}" /machine:x64 "/def:${definitions}" "/out:${imports}")
    set(delay /DELAYLOAD:)
  else()
    set(make_imports llvm-dlltool-19 -m i386:x86-64 -d "${definitions}" -l "${imports}")
    set(delay LINKER:--delayload=)
  endif()
  execute_process(COMMAND ${make_imports} COMMAND_ERROR_IS_FATAL ANY)
  target_link_libraries(thinkcap PRIVATE "${imports}" delayimp)
  target_link_options(thinkcap PRIVATE "${delay}NODE.EXE")
  if(THINKCAP_LOADS_BACKENDS)
    target_link_options(thinkcap PRIVATE "${delay}libthinkcap-base.dll")
  endif()
endif()
