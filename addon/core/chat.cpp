#include "core/chat.h"

#include <stdexcept>

#include "base64.hpp"
#include "core/local-time.h"
#include "json.h"

namespace thinkcap {
namespace {

const common_json& list_at(const common_json& json, const std::string& key) {
  const common_json& list = json.at(key);
  if (!list.is_array()) throw std::invalid_argument(key + " is not a list");
  return list;
}

Message message_from_json(const common_json& json, bool reads_paths) {
  Message message{.role = json.at("role"),
                  .content = json.at("content"),
                  .reasoning = json.value("reasoning_content", ""),
                  .tool_calls = {},
                  .tool_call_id = json.value("tool_call_id", ""),
                  .name = json.value("name", "")};
  for (const common_json& each : json.value("images", common_json::array())) {
    const std::string path = reads_paths ? each.value("path", "") : "";
    const ImagePtr image = path.empty()
                               ? image_of(base64::decode(each.at("data").get<std::string>()))
                               : read_image(path);
    message.images.push_back({each.at("text"), image, path});
  }
  if (!json.contains("tool_calls")) return message;
  for (const common_json& call : list_at(json, "tool_calls")) {
    message.tool_calls.push_back({call.at("id"), call.at("name"), call.at("arguments")});
  }
  return message;
}

common_json to_json(const Message& message) {
  common_json json = {{"role", message.role}, {"content", message.content}};
  if (!message.reasoning.empty()) json["reasoning_content"] = message.reasoning;
  if (!message.tool_call_id.empty()) json["tool_call_id"] = message.tool_call_id;
  if (!message.name.empty()) json["name"] = message.name;
  if (!message.images.empty()) json["images"] = common_json::array();
  for (const auto& [text, image, path] : message.images) {
    json["images"].push_back({{"text", text}, {"data", base64::encode(image->bytes)}});
  }
  if (!message.tool_calls.empty()) json["tool_calls"] = common_json::array();
  for (const ToolCall& call : message.tool_calls) {
    json["tool_calls"].push_back(
        {{"id", call.id}, {"name", call.name}, {"arguments", call.arguments}});
  }
  return json;
}

}  // namespace

Chat chat_from_json(const common_json& json, bool reads_paths) {
  Chat chat;
  for (const common_json& message : list_at(json, "messages")) {
    chat.messages.push_back(message_from_json(message, reads_paths));
  }
  for (const common_json& tool : list_at(json, "tools")) {
    chat.tools.push_back(
        {tool.at("name"), tool.at("description"), tool.at("parameters"), tool.at("enforced")});
  }
  if (json.contains("header")) {
    const common_json& header = json.at("header");
    chat.header = {header.at("local_time"), header.at("thinking").get<bool>()};
    parse_local_time(chat.header->local_time);  // Throws now, and not at every later turn.
  }
  if (json.contains("window")) {
    const common_json& window = json.at("window");
    chat.window = {window.at("context").get<size_t>(), window.at("skipped").get<size_t>()};
    if (chat.window.skipped >= chat.messages.size()) chat.window = {};
  }
  return chat;
}

common_json to_json(const Chat& chat) {
  common_json json = {{"messages", common_json::array()}, {"tools", common_json::array()}};
  for (const Message& message : chat.messages) json["messages"].push_back(to_json(message));
  for (const Tool& tool : chat.tools) {
    json["tools"].push_back({{"name", tool.name},
                             {"description", tool.description},
                             {"parameters", tool.parameters},
                             {"enforced", tool.enforced}});
  }
  if (chat.header) {
    json["header"] = {{"local_time", chat.header->local_time}, {"thinking", chat.header->thinking}};
  }
  if (chat.window.skipped > 0) {
    json["window"] = {{"context", chat.window.context}, {"skipped", chat.window.skipped}};
  }
  return json;
}

}  // namespace thinkcap
