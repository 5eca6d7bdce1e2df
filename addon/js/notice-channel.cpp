#include "js/notice-channel.h"

#include <utility>

namespace thinkcap {

NoticeChannel::NoticeChannel(Napi::Env env, Napi::Function listener) {
  auto share = std::make_unique<Share>(shared_);
  // One pointer is both the finalizer's data and the context, so their order does not matter.
  const napi_status status = napi_create_threadsafe_function(
      env, listener, nullptr, Napi::String::New(env, "thinkcap"), 0, 1, share.get(), finalize,
      share.get(), deliver, &shared_->function);
  if (status != napi_ok) throw Napi::Error::New(env, "Cannot open a channel to the engine");
  static_cast<void>(share.release());
}

NoticeChannel::~NoticeChannel() {
  napi_threadsafe_function function = nullptr;
  {
    const std::lock_guard lock(shared_->mutex);
    function = std::exchange(shared_->function, nullptr);
  }
  if (function != nullptr) napi_release_threadsafe_function(function, napi_tsfn_release);
}

void NoticeChannel::send(const std::string& notice) {
  const std::lock_guard lock(shared_->mutex);
  if (shared_->function == nullptr) return;
  // `pending` is always empty or a whole JSON list, even if this one allocation fails.
  const size_t old_size = shared_->pending.size();
  shared_->pending += (old_size == 0 ? "[" : "") + notice + "]";
  if (old_size > 0) {
    shared_->pending[old_size - 1] = ',';
    return;
  }
  if (napi_call_threadsafe_function(shared_->function, nullptr, napi_tsfn_nonblocking) != napi_ok) {
    shared_->function = nullptr;  // The runtime is shutting down.
  }
}

void NoticeChannel::keep_alive(Napi::Env env, bool is_kept) {
  const std::lock_guard lock(shared_->mutex);
  if (shared_->function == nullptr) return;
  (is_kept ? napi_ref_threadsafe_function : napi_unref_threadsafe_function)(env, shared_->function);
}

void NoticeChannel::deliver(napi_env env, napi_value listener, void* context, void* /*data*/) {
  if (env == nullptr) return;
  Shared& shared = **static_cast<Share*>(context);
  std::string notices;
  {
    const std::lock_guard lock(shared.mutex);
    // The engine was shut down at exit. Bare can crash on JavaScript that runs after that.
    if (shared.function == nullptr) return;
    notices.swap(shared.pending);
  }
  napi_value text = nullptr;
  napi_value receiver = nullptr;
  napi_value ignored = nullptr;
  if (napi_create_string_utf8(env, notices.data(), notices.size(), &text) == napi_ok &&
      napi_get_undefined(env, &receiver) == napi_ok) {
    napi_call_function(env, receiver, listener, 1, &text, &ignored);
  }
}

void NoticeChannel::finalize(napi_env /*env*/, void* data, void* /*hint*/) {
  const std::unique_ptr<Share> share(static_cast<Share*>(data));
  const std::lock_guard lock((*share)->mutex);
  (*share)->function = nullptr;
}

}  // namespace thinkcap
