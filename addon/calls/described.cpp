#include "calls/described.h"

#include <algorithm>
#include <optional>
#include <regex>

#include "core/text.h"
#include "template/samples.h"

namespace thinkcap {
namespace {

// A model that sees a result as the user's words tends to echo it, or to repeat its call, unless it
// is told what to do. This stays in later turns, so that they reuse the cache.
constexpr std::string_view kAfterResults =
    "\nUse this result to answer in your own words, in the user's language. Call a tool only if "
    "the task needs another step.";

using Description = DescribedCalls::Description;

// The formats that their templates name only in part, each by a tag that the template has.
std::optional<Description> known_description(const std::string& source) {
  const std::vector<std::pair<const char*, Description>> known = {
      // Phi-4-mini
      {"<|/tool|>",
       {{"<|tool_call|>", "<|/tool_call|>"}, true, "tool_response", "<|tool|>", "<|/tool|>"}},
      // Granite 3
      {"<|tool_call|>", {{"<|tool_call|>", ""}, true, "tool_response"}},
  };
  for (const auto& [tag, description] : known) {
    if (contains(source, tag)) return description;
  }
  return std::nullopt;
}

std::optional<TaggedCall> example_in(const std::string& instructions) {
  const std::regex example(R"re(([<\[][\w|/]+[>\]][ \n]*)\{\s*"name".*"(arguments|parameters)")re"
                           R"re(.*\}([ \n]*[<\[][\w|/]+[>\]]))re");
  constexpr size_t kReach = 200;  // std::regex recurses for each byte, so it gets only a few.
  constexpr std::string_view kKey = "\"name\"";
  for (size_t at = instructions.find(kKey); at != std::string::npos;
       at = instructions.find(kKey, at + 1)) {
    const std::string nearby = instructions.substr(at - std::min(at, kReach), 2 * kReach);
    for (std::sregex_iterator found(nearby.begin(), nearby.end(), example), end; found != end;
         ++found) {
      if (contains(found->str(), kSampleTool)) continue;  // The list of tools can look the same.
      return TaggedCall{
          .open = found->str(1), .close = found->str(3), .arguments_key = found->str(2)};
    }
  }
  return std::nullopt;
}

// As one JSON list, without the wrapping that OpenAI's API has around each.
std::string list_of(const std::vector<Tool>& tools) {
  common_json list = common_json::array();
  for (const Tool& tool : tools) {
    list.push_back(common_json{{"name", tool.name},
                               {"description", tool.description},
                               {"parameters", common_json::parse(tool.parameters)}});
  }
  return list.dump();
}

// Whether the template shows a tool's result, and not just as it would a user's message.
bool marks_results(const JinjaTemplate& jinja) {
  const std::string result = "SAMPLE_RESULT";
  Chat chat = answered_chat();
  chat.messages.push_back({.role = "tool", .content = result});
  const std::string as_result = try_render(jinja, chat);
  chat.messages.back().role = "user";
  return contains(as_result, result) && as_result != try_render(jinja, chat);
}

}  // namespace

std::optional<DescribedCalls> DescribedCalls::find(const JinjaTemplate& jinja) {
  if (jinja.supports("tool_calls")) return std::nullopt;
  if (jinja.supports("tools")) {
    if (const std::optional<TaggedCall> call = example_in(try_render(jinja, chat_with_tool()))) {
      return DescribedCalls({.call = *call, .result_role = marks_results(jinja) ? "tool" : ""});
    }
  }
  const std::optional<Description> known = known_description(jinja.source());
  if (!known || (!jinja.supports("tools") && known->tools_open.empty())) return std::nullopt;
  return DescribedCalls(*known);
}

void DescribedCalls::rewrite(Chat& chat) const {
  std::vector<Message>& messages = chat.messages;
  for (size_t i = 0; i < messages.size(); ++i) {
    Message& message = messages[i];
    if (!message.tool_calls.empty()) append_call(message, text_of(message.tool_calls));
    message.tool_calls.clear();
    if (message.role != "tool") continue;
    if (!wraps_results()) {
      message.role = description_.result_role;
      continue;
    }
    result_as_text(message);
    if (i + 1 == messages.size() || messages[i + 1].role != "tool")
      message.content += kAfterResults;
  }
  if (description_.tools_open.empty() || chat.tools.empty()) return;
  system_text_of(chat) += description_.tools_open + list_of(chat.tools) + description_.tools_close;
}

std::string DescribedCalls::text_of(const std::vector<ToolCall>& calls) const {
  const bool is_list = description_.is_list;
  const TaggedCall each = is_list ? TaggedCall{"", "", tags().arguments_key} : tags();
  std::string text;
  for (const ToolCall& call : calls) {
    if (!text.empty()) text += is_list ? ", " : "\n";
    text += call_as_json(call, each);
  }
  return is_list ? tags().open + "[" + text + "]" + tags().close : text;
}

// To Markup, a newline is a place where the model may write any whitespace, or none.
CopiedCalls DescribedCalls::as_copied() const {
  const bool is_list = description_.is_list;
  const std::string to_name = "\n{\n\"name\":\n\"";
  const std::string start = tags().open + (is_list ? "[" : "") + to_name;
  const std::string end = (is_list ? "\n}\n]" : "\n}") + tags().close;
  CallLayout layout = {
      .starts = {Markup(start)},
      .head = Markup(std::string(kSampleTool) + "\", \"" + tags().arguments_key + "\":\n"),
      .between = Markup(is_list ? "\n}," + to_name : end + "\n" + start),
      .end = Markup(end),
  };
  const std::string trigger = trim(tags().open);
  return {{std::move(layout)}, {.openers = {trigger}, .triggers = {trigger}}};
}

}  // namespace thinkcap
