#pragma once

#include <functional>
#include <string>

#include "core/event.h"
#include "engine/json-codec.h"

namespace thinkcap {

// Sends a notice to JavaScript, as JSON text. Any of the engine's threads may call the function.
using Notify = std::function<void(std::string notice)>;

// Sends the notices of one command back to its caller in JavaScript: any number of updates, and
// then one result or one error.
class Caller {
 public:
  // `notify` must outlive the Caller and its copies. The id 0 is for notices that concern no
  // command.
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

  // Sends an event of a run. Stats become the command's result, an Error becomes its error, and any
  // other event is an update.
  void emit(const Event& event) const;

  void send(common_json notice) const;

 private:
  const Notify* notify_;
  RequestId id_;
};

}  // namespace thinkcap
