#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ggml.h"

namespace thinkcap {

// Without a pool of its own, llama.cpp starts and joins its threads for every token. These sleep
// while there is no work, after a moment's spinning; so a model and its draft model share one pool.
// On a busy device only some of them compute: see addon/kernels/thread-governor.h.
class Threadpool {
 public:
  // See choose_threads.
  Threadpool(std::optional<int> size, std::vector<std::string>& warnings);

  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] ggml_threadpool* handle() const { return pool_.get(); }

 private:
  int size_;
  std::shared_ptr<ggml_threadpool> pool_;
};

}  // namespace thinkcap
