#include "llama/backend-libraries.h"

#include <algorithm>
#include <mutex>
#include <set>
#include <sstream>

#ifdef _WIN32
#include <windows.h>
#else
#include <dlfcn.h>
#endif

#include "core/error.h"
#include "core/log.h"
#include "core/path.h"
#include "llama.h"

// From vendor/patches.
extern "C" {
GGML_API const char* ggml_opencl_cache_dir(const char* folder);
}

namespace thinkcap {
namespace {

namespace fs = std::filesystem;

// Best first, with commas between. Empty in a build that links its backends in.
constexpr std::string_view kCpuVariants = THINKCAP_CPU_VARIANTS;

std::shared_mutex registry_mutex;

#ifdef _WIN32
constexpr std::string_view kExtension = ".dll";

fs::path own_binary() {
  HMODULE module = nullptr;
  GetModuleHandleExW(
      GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
      reinterpret_cast<LPCWSTR>(&registry_mutex), &module);
  std::wstring name(32768, L'\0');
  name.resize(GetModuleFileNameW(module, name.data(), static_cast<DWORD>(name.size())));
  return name;
}
#else
#ifdef __APPLE__
constexpr std::string_view kExtension = ".dylib";
#else
constexpr std::string_view kExtension = ".so";
#endif

fs::path own_binary() {
  Dl_info info{};
  dladdr(reinterpret_cast<const void*>(&hold_backends), &info);
  return fs::absolute(info.dli_fname);
}
#endif

bool load_library(const std::string& name) {
  const std::string file = "libthinkcap-" + name + std::string(kExtension);
  return std::ranges::any_of(library_folders(), [&](const fs::path& folder) {
    return ggml_backend_load(text_of(folder / file).c_str()) != nullptr;
  });
}

void start_llama() {
  // ggml asks each library whether the processor has what it needs.
  std::istringstream variants{std::string(kCpuVariants)};
  for (std::string name; std::getline(variants, name, ',');) {
    if (load_library("cpu-" + name)) break;
  }
  // With no backend at all, llama_backend_init would search the working folder for one.
  if (ggml_backend_dev_by_type(GGML_BACKEND_DEVICE_TYPE_CPU) == nullptr) {
    throw Error(ErrorCode::backend_unavailable,
                "None of the libthinkcap-cpu libraries loads from " +
                    text_of(own_binary().parent_path()) +
                    " or its thinkcap folder. Ship that folder with the addon.");
  }
  llama_backend_init();
}

}  // namespace

std::vector<fs::path> library_folders() {
  static const fs::path home = own_binary().parent_path();
#ifdef __APPLE__
  return {home / "thinkcap", home / "Frameworks"};
#else
  return {home / "thinkcap", home};
#endif
}

void load_backends(const std::vector<Backend>& gpu_backends) {
  static std::mutex once_mutex;
  static std::set<Backend> tried;
  const std::lock_guard once(once_mutex);
  // A library that is missing, or that the machine cannot run, is no error worth reporting.
  const LogCapture silence(LogCapture::kMuted);

  if (!tried.contains(Backend::cpu)) start_llama();
  tried.insert(Backend::cpu);
  for (const Backend backend : gpu_backends) {
    if (kCpuVariants.empty() || backend == Backend::metal || !tried.insert(backend).second)
      continue;
    const std::unique_lock lock(registry_mutex);
    load_library(name_of(backend));
  }
}

std::shared_lock<std::shared_mutex> hold_backends() { return std::shared_lock(registry_mutex); }

void set_opencl_cache(const std::string& folder) {
  // Absolute, as ggml would take a bare "off" or "1" for a switch.
  ggml_opencl_cache_dir(text_of(fs::absolute(path_of(folder))).c_str());
}

}  // namespace thinkcap
