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
    "\nUse this result to answer in your own words. If the task is not done yet, call a tool "
    "instead.";

std::optional<TaggedCall> layout_in(const std::string& instructions) {
  // The tags can hold no quote or backslash, so they are safe inside the stand-in's strings.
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

std::string stand_in_source(const TaggedCall& layout) {
  return R"({%- for tool in tools or [] -%}{{ tool | tojson }}{%- endfor -%}
{%- for message in messages -%}
  {{- '<|im_start|>' + message.role + '\n' + (message.content or '') -}}
  {%- for call in message.tool_calls or [] -%}
    {{- ('' if loop.first else '\n') + ')" +
         layout.open + R"({"name": "' + call.function.name + '", ")" + layout.arguments_key +
         R"(": ' + call.function.arguments | tojson + '})" + layout.close + R"(' -}}
  {%- endfor -%}
  {{- '<|im_end|>\n' -}}
{%- endfor -%}
{%- if add_generation_prompt -%}{{- '<|im_start|>assistant\n' -}}{%- endif -%})";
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

std::unique_ptr<DescribedCalls> DescribedCalls::find(const llama_model* model,
                                                     const JinjaTemplate& jinja) {
  if (jinja.supports("tool_calls")) return nullptr;
  std::optional<TaggedCall> layout = layout_in(try_render(jinja, chat_with_tool()));
  if (!layout) return nullptr;
  return std::make_unique<DescribedCalls>(model, std::move(*layout), marks_results(jinja));
}

DescribedCalls::DescribedCalls(const llama_model* model, TaggedCall layout,
                               bool template_marks_results)
    : layout_(std::move(layout)),
      template_marks_results_(template_marks_results),
      stand_in_(model, stand_in_source(layout_)) {}

void DescribedCalls::rewrite(Message& message, bool is_last_result) const {
  for (const ToolCall& call : message.tool_calls) append_call(message, text_of(call));
  message.tool_calls.clear();
  if (message.role != "tool" || !wraps_results()) return;
  result_as_text(message);
  if (is_last_result) message.content += kAfterResults;
}

}  // namespace thinkcap
