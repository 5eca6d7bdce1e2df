// Tells Windows where the addon's imports are, at their first use.
#ifdef _WIN32

#include <windows.h>
// These need windows.h first.
#include <delayimp.h>
#include <psapi.h>

#include <array>
#include <cstring>

#include "llama/backend-libraries.h"

namespace {

// Node-API comes from the program, whatever that is called; or, where Bare is embedded, from a DLL.
HMODULE node_api_module() {
  std::array<HMODULE, 1024> modules{};
  DWORD bytes = 0;
  K32EnumProcessModules(GetCurrentProcess(), modules.data(), sizeof modules, &bytes);
  for (const HMODULE module : modules) {
    if (module != nullptr && GetProcAddress(module, "napi_create_function") != nullptr)
      return module;
  }
  return GetModuleHandleW(nullptr);
}

HMODULE own_library(const char* name) {
  for (const std::filesystem::path& folder : thinkcap::library_folders()) {
    if (const HMODULE module = LoadLibraryW((folder / name).c_str())) return module;
  }
  return nullptr;
}

FARPROC WINAPI find_library(unsigned event, PDelayLoadInfo import) {
  if (event != dliNotePreLoadLibrary) return nullptr;
  const bool is_host = _stricmp(import->szDll, "node.exe") == 0;
  return reinterpret_cast<FARPROC>(is_host ? node_api_module() : own_library(import->szDll));
}

}  // namespace

// It is const in Microsoft's headers, and not in MinGW's.
decltype(__pfnDliNotifyHook2) __pfnDliNotifyHook2 = find_library;

#endif
