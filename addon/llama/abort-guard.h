#pragma once

namespace thinkcap {

// llama.cpp checks much of a model file with assertions, which abort the process. While one of
// these lives, an assertion that fails on its thread throws std::runtime_error instead.
//
// It is not for computing: in the middle of a graph, the other threads would wait for ever.
// But once there has been one, the assertions of GPU backends always throw. They are how OpenCL
// reports a driver's errors, and no other thread waits for them.
class AbortGuard {
 public:
  AbortGuard();
  ~AbortGuard();
  AbortGuard(const AbortGuard&) = delete;
  AbortGuard& operator=(const AbortGuard&) = delete;

 private:
  bool was_guarded_;
};

}  // namespace thinkcap
