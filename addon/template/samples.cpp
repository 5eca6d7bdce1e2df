#include "template/samples.h"

namespace thinkcap {

Chat sample_chat() {
  return {.messages = {{.role = "user", .content = std::string(kSampleQuestion)}}};
}

Chat answered_chat(std::string_view thought) {
  Chat chat = sample_chat();
  chat.messages.push_back({.role = "assistant",
                           .content = std::string(kSampleAnswer),
                           .reasoning = std::string(thought)});
  return chat;
}

Tool sample_tool() {
  const std::string schema = R"({"type": "object", "required": ["city"], "properties": {
      "city": {"type": "string", "description": "Where"},
      "days": {"type": "integer", "description": "How long"}}})";
  return {std::string(kSampleTool), "A sample", schema, schema};
}

ToolCall sample_call() {
  return {std::string(kSampleId), std::string(kSampleTool), R"({"city":"Oslo","days":3})"};
}

Chat chat_with_tool(const std::vector<ToolCall>& calls) {
  Chat chat = sample_chat();
  chat.tools = {sample_tool()};
  if (!calls.empty()) chat.messages.push_back({.role = "assistant", .tool_calls = calls});
  return chat;
}

std::string try_render(const JinjaTemplate& jinja, const Chat& chat, const RenderOptions& options) {
  try {
    return jinja.apply(chat, options).prompt.str();
  } catch (const std::exception&) {
    return "";
  }
}

std::string between(std::string_view text, std::string_view before, std::string_view after) {
  const size_t start = text.rfind(before);
  if (start == std::string::npos) return "";
  text.remove_prefix(start + before.size());
  const size_t end = after.empty() ? text.size() : text.find(after);
  return end == std::string::npos ? "" : std::string(text.substr(0, end));
}

}  // namespace thinkcap
