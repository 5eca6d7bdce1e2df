#include "llama/backend-libraries.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <sstream>

#ifdef _WIN32
#include <windows.h>
#else
#include <dlfcn.h>
#endif

#include "core/error.h"
#include "core/log.h"
#include "core/path.h"
#include "core/text.h"
#include "ggml-cpp.h"
#include "gpu/records.h"
#include "llama.h"
#include "llama/abort-guard.h"
#include "llama/system-version.h"

#ifdef GGML_USE_METAL
#include "ggml-metal.h"
#endif

// From vendor/patches.
extern "C" {
GGML_API const char* ggml_opencl_cache_dir(const char* folder);
}

namespace thinkcap {
namespace {

namespace fs = std::filesystem;

// Best first, with commas between. Empty in a build that links its backends in.
constexpr std::string_view kCpuVariants = THINKCAP_CPU_VARIANTS;

// A driver's version is unknown until it has started, so this is how an update gets its chance.
constexpr int64_t kMemoryOfCrashAtStart = 30 * Attempts::kDay;

std::shared_mutex registry_mutex;

std::mutex starts_mutex;
std::map<Backend, std::optional<StartFailure>> starts;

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

// Returns the system's reasons if it does not load, without the names of any folders.
std::optional<std::string> load_library(const std::string& name) {
  const std::string file = "libthinkcap-" + name + std::string(kExtension);
  std::vector<std::string> reasons;
  for (const fs::path& folder : library_folders()) {
    const LogCapture log;
    const std::string path = text_of(folder / file);
    if (ggml_backend_load(path.c_str()) != nullptr) return std::nullopt;
    std::string reason = log.first_error();
    for (size_t at = reason.find(path); at != std::string::npos; at = reason.find(path)) {
      reason.replace(at, path.size(), file);
    }
    std::error_code ignored;
    if (fs::exists(folder / file, ignored)) return reason;
    reasons.push_back(std::move(reason));
  }
  return reasons.back();  // On Android the libraries are inside the app's archive.
}

void start_llama() {
  // ggml asks each library whether the processor has what it needs.
  std::istringstream variants{std::string(kCpuVariants)};
  std::optional<std::string> problem;
  for (std::string name; std::getline(variants, name, ',');) {
    problem = load_library("cpu-" + name);
    if (!problem) break;
  }
  // With no backend at all, llama_backend_init would search the working folder for one.
  if (problem) {
    throw Error(ErrorCode::backend_unavailable,
                "None of the libthinkcap-cpu libraries loads from " +
                    text_of(own_binary().parent_path()) + " or its thinkcap folder (" + *problem +
                    "). Ship that folder with the addon.");
  }
  llama_backend_init();
}

bool is_in_this_build(Backend backend) { return contains(THINKCAP_GPU_BACKENDS, name_of(backend)); }

// Vulkan and OpenCL set a device up when they are first asked what it can do.
void wake(ggml_backend_dev_t device) {
  const ggml_context_ptr context(ggml_init({4 * ggml_tensor_overhead(), nullptr, true}));
  ggml_tensor* row = ggml_new_tensor_1d(context.get(), GGML_TYPE_F32, 32);
  ggml_backend_dev_supports_op(device, ggml_add(context.get(), row, row));
}

std::optional<std::string> start_driver([[maybe_unused]] Backend backend) {
  const size_t known = ggml_backend_dev_count();
  std::optional<std::string> problem;
  try {
#ifdef GGML_USE_METAL
    ggml_backend_register(ggml_backend_metal_reg());
#else
    problem = load_library(name_of(backend));
#endif
    for (size_t i = known; i < ggml_backend_dev_count(); ++i) wake(ggml_backend_dev_get(i));
  } catch (const std::exception& failure) {
    problem = failure.what();
  }
  return problem;
}

std::optional<StartFailure> start_gpu_backend(Backend backend, const fs::path& records) {
  const Attempts attempts(records, name_of(backend) + system_version(), kMemoryOfCrashAtStart);
  if (attempts.have_crashed())
    return StartFailure{"its driver has crashed at an earlier start", true};
  const std::unique_lock lock(registry_mutex);
  const AbortGuard guard;
  std::optional<std::string> problem;
  attempts.make([&] { problem = start_driver(backend); });
  return problem ? std::optional(StartFailure{*problem}) : std::nullopt;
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

void load_backends(const std::vector<Backend>& gpu_backends, const fs::path& records) {
  const std::lock_guard lock(starts_mutex);
  // A library that is missing, or that the machine cannot run, is no error for the app's log.
  const LogCapture silence(LogCapture::kMuted);

  if (!starts.contains(Backend::cpu)) start_llama();
  starts.try_emplace(Backend::cpu);
  for (const Backend backend : gpu_backends) {
    if (!is_in_this_build(backend) || starts.contains(backend)) continue;
    starts[backend] = start_gpu_backend(backend, records);
  }
}

std::optional<StartFailure> start_failure_of(Backend backend) {
  const std::lock_guard lock(starts_mutex);
  return starts.contains(backend) ? starts[backend] : std::nullopt;
}

std::shared_lock<std::shared_mutex> hold_backends() { return std::shared_lock(registry_mutex); }

void set_opencl_cache(const std::string& folder) {
  // Absolute, as ggml would take a bare "off" or "1" for a switch.
  ggml_opencl_cache_dir(text_of(fs::absolute(path_of(folder))).c_str());
}

}  // namespace thinkcap
