# Cross-compiles for Windows from Debian, with Clang, lld and MinGW-w64's libraries.
# MinGW's GCC misaligns AVX values on the stack, and its delay-load stubs save no XMM registers.

set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR AMD64)
set(CMAKE_C_COMPILER clang-19)
set(CMAKE_CXX_COMPILER clang++-19)
set(CMAKE_RC_COMPILER x86_64-w64-mingw32-windres)
set(CMAKE_C_COMPILER_TARGET x86_64-w64-mingw32)
set(CMAKE_CXX_COMPILER_TARGET x86_64-w64-mingw32)
set(CMAKE_FIND_ROOT_PATH /usr/x86_64-w64-mingw32)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)

# MinGW's libstdc++ is built with emulated thread-local storage. 0x0A00 is Windows 10.
# These are not the _INIT variables, as cmake-js passes a CMAKE_CXX_FLAGS that would replace them.
set(CMAKE_C_FLAGS "-femulated-tls -D_WIN32_WINNT=0x0A00")
# Clang 19 warns about a deprecated function inside this libstdc++'s own stable_sort.
set(CMAKE_CXX_FLAGS "${CMAKE_C_FLAGS} -Wno-deprecated-declarations")
# Static, so that the binaries need only libraries that come with Windows. lld makes our base DLL
# export its unwinder and threads too. Naming those libraries first gives each binary its own copy,
# which the addon needs before it can load that DLL.
foreach(kind EXE SHARED MODULE)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT "-fuse-ld=lld -static -lgcc_eh -lpthread")
endforeach()
