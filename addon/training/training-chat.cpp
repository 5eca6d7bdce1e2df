#include "training/training-chat.h"

#include <array>
#include <cctype>

#include "core/json-text.h"
#include "core/text.h"

namespace thinkcap {
namespace {

constexpr std::array<std::string_view, 5> kRoles = {"system", "developer", "user", "assistant",
                                                    "tool"};

std::string lower_case(std::string text) {
  for (char& letter : text) letter = static_cast<char>(std::tolower(static_cast<uint8_t>(letter)));
  return text;
}

// In any letter case. Null if it is missing.
const common_json& field(const common_json& object, const std::string& name) {
  static const common_json missing = nullptr;
  if (!object.is_object()) throw std::invalid_argument("expected an object with \"" + name + "\"");
  for (const auto& [key, value] : object.items()) {
    if (lower_case(trim(key)) == name) return object.at(key);
  }
  return missing;
}

const common_json& list_in(const common_json& object, const std::string& name) {
  static const common_json none = common_json::array();
  const common_json& list = field(object, name);
  if (list.is_array() || list.is_null()) return list.is_null() ? none : list;
  throw std::invalid_argument("expected a list for \"" + name + "\"");
}

std::string text_in(const common_json& object, const std::string& name) {
  const common_json& value = field(object, name);
  if (value.is_string()) return value.get<std::string>();
  if (value.is_null()) return "";
  if (value.is_object()) throw std::invalid_argument("expected text for \"" + name + "\"");
  if (!value.is_array()) return value.dump();  // A number, as a spreadsheet leaves it.
  std::string text;
  for (const common_json& part : value) {
    if (!field(part, "text").is_string())
      throw std::invalid_argument("only text can be trained on");
    text += (text.empty() ? "" : "\n") + text_in(part, "text");
  }
  return text;
}

// An object, or its JSON.
std::string json_in(const common_json& object, const std::string& name) {
  const common_json& value = field(object, name);
  if (value.is_null()) return "{}";
  return (value.is_string() ? parse_json(value.get<std::string>()) : value).dump();
}

const common_json& function_in(const common_json& item) {
  return field(item, "function").is_object() ? field(item, "function") : item;
}

Message message_of(const common_json& json) {
  Message message{.role = lower_case(trim(text_in(json, "role"))),
                  .content = text_in(json, "content"),
                  .reasoning = text_in(json, "reasoning_content"),
                  .tool_call_id = text_in(json, "tool_call_id"),
                  .name = text_in(json, "name")};
  if (std::ranges::find(kRoles, message.role) == kRoles.end()) {
    throw std::invalid_argument("expected the role system, user, assistant or tool but received '" +
                                message.role.substr(0, 40) + "'");
  }
  for (const common_json& call : list_in(json, "tool_calls")) {
    const common_json& function = function_in(call);
    message.tool_calls.push_back(
        {text_in(call, "id"), text_in(function, "name"), json_in(function, "arguments")});
  }
  if (field(json, "content").is_null() && message.tool_calls.empty()) {
    throw std::invalid_argument("a message has no \"content\"");
  }
  return message;
}

// OpenAI's format keeps a message out of the loss with "weight": 0.
bool is_learned(const common_json& message) {
  const std::string weight = lower_case(trim(text_in(message, "weight")));
  if (weight == "0" || weight == "0.0" || weight == "false") return false;
  if (weight.empty() || weight == "1" || weight == "1.0" || weight == "true") return true;
  throw std::invalid_argument("expected 0 or 1 for \"weight\" but received " +
                              weight.substr(0, 40));
}

}  // namespace

TrainingChat parse_training_chat(const std::string& line) {
  const common_json json = parse_json(line);
  Chat chat;
  std::vector<bool> learned;
  for (const common_json& each : list_in(json, "messages")) {
    chat.messages.push_back(message_of(each));
    learned.push_back(is_learned(each));
  }
  for (const common_json& each : list_in(json, "tools")) {
    const common_json& tool = function_in(each);
    chat.tools.push_back(
        {text_in(tool, "name"), text_in(tool, "description"), json_in(tool, "parameters")});
  }
  if (chat.messages.empty()) throw std::invalid_argument("expected a list of \"messages\"");
  return {std::move(chat), std::move(learned)};
}

}  // namespace thinkcap
