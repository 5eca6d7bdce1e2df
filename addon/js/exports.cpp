#include "js/exports.h"

#include <map>
#include <memory>

#include "cache/conversation-file.h"
#include "core/path.h"
#include "engine/engine.h"
#include "engine/model-info.h"
#include "js/notice-channel.h"
#include "llama/devices.h"
#include "llama/system-memory.h"

namespace thinkcap {
namespace {

// An engine with its way back to JavaScript. The engine's thread ends before the channel does.
struct Connection {
  Connection(Napi::Env env, Napi::Function listener)
      : channel(env, listener),
        engine([this](const std::string& notice) { channel.send(notice); }) {}

  NoticeChannel channel;
  Engine engine;
};

// The engines of one JavaScript environment. Handles are numbers, so a stale one is harmless.
// Bare shares instance data between addons, so the exported functions hold this instead.
struct Registry {
  std::map<uint32_t, std::unique_ptr<Connection>> connections;
  uint32_t last_handle = 0;

  void close_all() {
    for (auto& [handle, connection] : connections) connection->engine.close();
    connections.clear();
  }
};

// Bare checks no types, and crashes on a wrong one.
void expect(const Napi::CallbackInfo& call, std::initializer_list<napi_valuetype> types) {
  size_t index = 0;
  for (const napi_valuetype type : types) {
    if (call[index++].Type() != type) throw Napi::TypeError::New(call.Env(), "Wrong argument type");
  }
}

uint32_t handle_in(const Napi::CallbackInfo& call) {
  return call[0].As<Napi::Number>().Uint32Value();
}

Connection* find(Registry& registry, const Napi::CallbackInfo& call) {
  const auto found = registry.connections.find(handle_in(call));
  return found == registry.connections.end() ? nullptr : found->second.get();
}

Napi::Value open(Registry& registry, const Napi::CallbackInfo& call) {
  expect(call, {napi_function});
  require_room_for_thread();
  auto connection = std::make_unique<Connection>(call.Env(), call[0].As<Napi::Function>());
  registry.connections[++registry.last_handle] = std::move(connection);
  return Napi::Number::New(call.Env(), registry.last_handle);
}

void post(Registry& registry, const Napi::CallbackInfo& call) {
  expect(call, {napi_number, napi_number, napi_string, napi_string});
  if (Connection* connection = find(registry, call)) {
    connection->engine.post(call[1].As<Napi::Number>().Int64Value(), call[2].As<Napi::String>(),
                            call[3].As<Napi::String>());
  }
}

void keep_alive(Registry& registry, const Napi::CallbackInfo& call) {
  expect(call, {napi_number, napi_boolean});
  if (Connection* connection = find(registry, call)) {
    connection->channel.keep_alive(call.Env(), call[1].As<Napi::Boolean>());
  }
}

void close(Registry& registry, const Napi::CallbackInfo& call) {
  expect(call, {napi_number});
  if (Connection* connection = find(registry, call)) connection->engine.close();
}

void release(Registry& registry, const Napi::CallbackInfo& call) {
  expect(call, {napi_number});
  registry.connections.erase(handle_in(call));
}

void shut_down(Registry& registry, const Napi::CallbackInfo& /*call*/) { registry.close_all(); }

Napi::Value resolve_path(Registry& /*registry*/, const Napi::CallbackInfo& call) {
  expect(call, {napi_string});
  return Napi::String::New(call.Env(), text_of(conversation_path(call[0].As<Napi::String>())));
}

Napi::Value devices(Registry& /*registry*/, const Napi::CallbackInfo& call) {
  common_json answer;
  try {
    answer = codec::write(describe(list_devices()));
  } catch (const std::exception& failure) {
    answer = failure.what();
  }
  return Napi::String::New(call.Env(), answer.dump_safe());
}

}  // namespace

Napi::Object add_exports(Napi::Env env, Napi::Object exports) {
  const auto registry = std::make_shared<Registry>();
  const auto add = [&](const char* name, auto function) {
    exports.Set(name,
                Napi::Function::New(env, [registry, function](const Napi::CallbackInfo& call) {
                  return function(*registry, call);
                }));
  };
  add("open", open);
  add("post", post);
  add("keepAlive", keep_alive);
  add("close", close);
  add("release", release);
  add("shutDown", shut_down);
  add("resolvePath", resolve_path);
  add("devices", devices);
  // A worker that is terminated runs no JavaScript on its way out.
  env.AddCleanupHook([registry] { registry->close_all(); });
  return exports;
}

}  // namespace thinkcap
