#pragma once

#include <filesystem>
#include <optional>
#include <shared_mutex>
#include <string>
#include <vector>

#include "config/facts.h"

namespace thinkcap {

// In the package the libraries have a folder; in an app that bare-link made, they are beside us.
std::vector<std::filesystem::path> library_folders();

// Loads the best CPU library that the processor can run, and starts the GPU backends, once for the
// process. They come only from the package. One that does not start, as when the machine has no
// driver, is left out. Throws BACKEND_UNAVAILABLE if no CPU library loads.
void load_backends(const std::vector<Backend>& gpu_backends,
                   const std::filesystem::path& records = {});

struct StartFailure {
  std::string problem;
  bool has_crashed_before = false;
};

// Why `load_backends` has left out a backend that this build has.
std::optional<StartFailure> start_failure_of(Backend backend);

// ggml's list of backends is not thread-safe. While this is held, nothing is added to it.
std::shared_lock<std::shared_mutex> hold_backends();

// Has no effect once an OpenCL model has loaded in this process.
void set_opencl_cache(const std::string& folder);

}  // namespace thinkcap
