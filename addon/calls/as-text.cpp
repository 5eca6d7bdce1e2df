#include "calls/as-text.h"

#include "core/json-text.h"
#include "core/text.h"

namespace thinkcap {
namespace {

// With a space after each comma and colon, as models write it.
std::string on_one_line(const common_json& json) {
  std::string line;
  for (const char byte : json.dump(0)) {
    if (byte != '\n') line += byte;
    if (byte == '\n' && line.ends_with(',')) line += ' ';
  }
  return line;
}

bool is_json_container(const std::string& text) {
  if (!text.starts_with('{') && !text.starts_with('[')) return false;
  try {
    parse_json(text);
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

// A result that is a JSON object or array stands as it is, and any other is quoted.
std::string named_result(const Message& result) {
  if (result.name.empty()) return result.content;
  const auto quoted = [](const std::string& text) { return common_json::make(text).dump_safe(); };
  const std::string content = trim(result.content);
  return R"({"name": )" + quoted(result.name) + R"(, "content": )" +
         (is_json_container(content) ? content : quoted(result.content)) + "}";
}

}  // namespace

std::string call_as_json(const ToolCall& call, const TaggedCall& tags) {
  const common_json json = {{"name", call.name},
                            {tags.arguments_key, common_json::parse(call.arguments)}};
  return tags.open + on_one_line(json) + tags.close;
}

std::string call_as_python(const ToolCall& call) {
  const common_json arguments = common_json::parse(call.arguments);
  std::string list;
  for (const auto& [name, value] : arguments.items()) {
    list += (list.empty() ? "" : ", ") + name + "=" + on_one_line(value);
  }
  return call.name + "(" + list + ")";
}

void append_call(Message& message, const std::string& text) {
  if (!message.content.empty() && !message.content.ends_with('\n')) message.content += '\n';
  message.content += text;
}

void result_as_text(Message& result) {
  result.role = "user";
  result.content = kResultStart + ("\n" + named_result(result) + "\n") + kResultEnd;
}

}  // namespace thinkcap
