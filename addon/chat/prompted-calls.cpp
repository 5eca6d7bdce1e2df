#include "chat/prompted-calls.h"

#include <algorithm>
#include <optional>
#include <regex>

#include "chat/format-probe.h"
#include "core/json-text.h"
#include "core/text.h"

namespace thinkcap {
namespace {

using Layout = PromptedCalls::Layout;

std::optional<Layout> layout_in(const std::string& instructions) {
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
      return Layout{.open = found->str(1), .close = found->str(3), .arguments_key = found->str(2)};
    }
  }
  return std::nullopt;
}

std::string stand_in_source(const Layout& layout) {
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

std::unique_ptr<PromptedCalls> PromptedCalls::find(const llama_model* model,
                                                   const JinjaTemplate& jinja) {
  if (jinja.supports("tool_calls")) return nullptr;
  std::optional<Layout> layout = layout_in(probe_tool_instructions(jinja));
  if (!layout) return nullptr;
  return std::make_unique<PromptedCalls>(model, std::move(*layout), probe_tool_results(jinja));
}

PromptedCalls::PromptedCalls(const llama_model* model, Layout layout, bool template_marks_results)
    : layout_(std::move(layout)),
      template_marks_results_(template_marks_results),
      stand_in_(model, stand_in_source(layout_)) {}

void PromptedCalls::rewrite(Message& message) const {
  for (const ToolCall& call : message.tool_calls) {
    const common_json json = {{"name", call.name},
                              {layout_.arguments_key, common_json::parse(call.arguments)}};
    if (!message.content.empty() && !message.content.ends_with('\n')) message.content += '\n';
    message.content += layout_.open + on_one_line(json) + layout_.close;
  }
  message.tool_calls.clear();
  if (message.role != "tool" || template_marks_results_) return;
  message.role = "user";
  message.content = kResultStart + ("\n" + named_result(message) + "\n") + kResultEnd;
}

}  // namespace thinkcap
