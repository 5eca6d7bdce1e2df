# Compiles and links for macOS on Linux, as a check: see scripts/lib/apple-suite.js.
# Apple's SDK is not used, so there is no Metal. The result is not for running.

set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_PROCESSOR ${CMAKE_OSX_ARCHITECTURES})
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES
  THINKCAP_ZIG_LIBC THINKCAP_LIBCXX_CONFIG THINKCAP_IOS_VERSION)
set(CMAKE_C_COMPILER clang-19)
set(CMAKE_CXX_COMPILER clang++-19)
set(CMAKE_C_COMPILER_TARGET ${CMAKE_OSX_ARCHITECTURES}-apple-darwin)
if(THINKCAP_IOS_VERSION) # Objects only, as Zig has no libSystem for it.
  set(CMAKE_C_COMPILER_TARGET arm64-apple-ios${THINKCAP_IOS_VERSION})
  set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
endif()
set(CMAKE_CXX_COMPILER_TARGET ${CMAKE_C_COMPILER_TARGET})
set(CMAKE_INSTALL_NAME_TOOL llvm-install-name-tool-19)

# Zig has Apple's C headers, and the list of libSystem's symbols. Using a function that is newer
# than the deployment target is an error. See mingw.cmake for why these are not the _INIT variables.
set(CMAKE_C_FLAGS
  "-nostdlibinc -idirafter ${THINKCAP_ZIG_LIBC}/include/any-macos-any -Werror=unguarded-availability")
set(CMAKE_CXX_FLAGS
  "-isystem ${THINKCAP_LIBCXX_CONFIG} -isystem /usr/lib/llvm-19/include/c++/v1 ${CMAKE_C_FLAGS}")
# There is no such list for libc++, so its symbols are left undefined, and checked afterwards.
foreach(kind EXE SHARED MODULE)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT
    "-fuse-ld=lld -nostdlib -L${THINKCAP_ZIG_LIBC}/darwin -lSystem -Wl,-undefined,dynamic_lookup")
endforeach()
# As in Apple's SDK, libm is another name for libSystem.
file(CREATE_LINK libSystem.tbd "${THINKCAP_ZIG_LIBC}/darwin/libm.tbd" SYMBOLIC)
