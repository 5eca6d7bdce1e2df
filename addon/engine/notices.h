#pragma once

#include <functional>
#include <string>

#include "core/event.h"
#include "engine/json-codec.h"

namespace thinkcap {

// Takes a notice for JavaScript, as JSON text, on any of the engine's threads.
using Notify = std::function<void(std::string notice)>;

// The way back to the caller of one command: any updates, then one result or one error.
class Caller {
 public:
  // It borrows `notify`. Notices that concern no command have the id 0.
  Caller(const Notify& notify, RequestId id) : notify_(&notify), id_(id) {}

  [[nodiscard]] RequestId id() const { return id_; }

  template <typename Update>
  void update(const Update& update) const {
    send(codec::write(update));
  }

  template <typename Value>
  void resolve(const Value& value) const {
    send({{"type", "result"}, {"value", codec::write(value)}});
  }
  void resolve() const { send({{"type", "result"}}); }

  void reject(const Error& error) const;

  // For a run. Its stats are its result.
  void emit(const Event& event) const;

  void send(common_json notice) const;

 private:
  const Notify* notify_;
  RequestId id_;
};

}  // namespace thinkcap
