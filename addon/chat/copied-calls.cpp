#include "chat/copied-calls.h"

#include <algorithm>

#include "chat-peg-parser.h"
#include "chat/samples.h"
#include "core/text.h"
#include "json-schema-to-grammar.h"

namespace thinkcap {
namespace {

using Layout = CopiedCalls::Layout;

// The length of `text` without a tag that it ends in the middle of.
size_t without_unfinished_tag(std::string_view text) {
  const size_t last = text.find_last_of("<>");
  return last != std::string::npos && text[last] == '<' ? last : text.size();
}

// What the template writes for these calls, without what it writes around an answer too.
std::string text_of(const JinjaTemplate& jinja, const std::vector<ToolCall>& calls) {
  const auto reply_in = [&](Chat chat) {
    chat.tools = {sample_tool()};
    return between(try_render(jinja, chat, {.generation_prompt = false}), kSampleQuestion, "");
  };
  const std::string answer = reply_in(answered_chat());
  std::string text = reply_in(chat_with_tool(calls));
  const size_t same = std::ranges::mismatch(text, answer).in1 - text.begin();
  text.erase(0, without_unfinished_tag(text.substr(0, same)));
  text.erase(std::mismatch(text.rbegin(), text.rend(), answer.rbegin(), answer.rend()).first.base(),
             text.end());
  return trim(text.substr(0, without_unfinished_tag(text)));
}

// What lies around the names and the arguments of the sample calls. Empty if they are not JSON.
std::vector<std::string> pieces_of(std::string_view text) {
  std::vector<std::string> pieces;
  for (size_t key = text.find("\"city\""); key != std::string::npos; key = text.find("\"city\"")) {
    const size_t start = text.rfind('{', key);
    const size_t end = text.find('}', key);
    const size_t name = text.rfind(kSampleTool, start);
    if (std::max({start, end, name}) == std::string::npos) return {};
    const size_t name_end = name + kSampleTool.size();
    pieces.emplace_back(text.substr(0, name));
    pieces.emplace_back(text.substr(name_end, start - name_end));
    text.remove_prefix(end + 1);
  }
  pieces.emplace_back(text);
  return pieces;
}

std::optional<Layout> layout_of(const JinjaTemplate& jinja, const ToolCall& call) {
  const std::vector<std::string> one = pieces_of(text_of(jinja, {call}));
  if (one.size() != 3 || one[0].empty()) return std::nullopt;
  const std::vector<std::string> two = pieces_of(text_of(jinja, {call, call}));
  return Layout{one[0], one[1], two.size() == 5 ? two[2] : "", one[2]};
}

// The first tag, or else all the text before the name.
std::string trigger_of(const Layout& layout) {
  const std::string text = layout.before.substr(0, layout.before.find(kSampleId));
  const size_t end = text.find_first_of(">]");
  return trim_end(end == std::string::npos ? text : text.substr(0, end + 1));
}

common_peg_parser with_any_id(common_chat_peg_builder& peg, const std::string& text) {
  const size_t id = text.find(kSampleId);
  if (id == std::string::npos) return text.empty() ? peg.eps() : peg.literal(text);
  return with_any_id(peg, text.substr(0, id)) + peg.chars("[a-zA-Z0-9_]", 1, 40) +
         with_any_id(peg, text.substr(id + kSampleId.size()));
}

common_peg_parser calls_in(common_chat_peg_builder& peg, const Layout& layout,
                           const std::vector<Tool>& tools, bool parallel) {
  common_peg_parser call = peg.choice();
  for (size_t i = 0; i < tools.size(); ++i) {
    const common_json schema = common_json::parse(tools[i].enforced);
    call |= peg.tool(peg.tool_open(peg.tool_name(peg.literal(tools[i].name)) +
                                   with_any_id(peg, layout.before_arguments)) +
                     peg.tool_args(peg.schema(peg.json(), "tool-" + std::to_string(i), schema)) +
                     peg.tool_close(peg.eps()));
  }
  common_peg_parser calls = with_any_id(peg, layout.before) + call;
  if (parallel && !layout.between.empty()) {
    calls = calls + peg.zero_or_more(with_any_id(peg, layout.between) + call);
  }
  return calls + with_any_id(peg, layout.after) + peg.end();
}

}  // namespace

std::optional<CopiedCalls> CopiedCalls::find(const JinjaTemplate& jinja) {
  CopiedCalls copied;
  ToolCall call = sample_call();
  for (const std::string_view id : {kSampleId, std::string_view()}) {
    call.id = id;
    const std::optional<Layout> layout = layout_of(jinja, call);
    if (layout && (copied.layouts_.empty() || *layout != copied.layouts_[0])) {
      copied.layouts_.push_back(*layout);
    }
  }
  return copied.layouts_.empty() ? std::nullopt : std::optional(copied);
}

CallFormat CopiedCalls::format_for(const std::vector<Tool>& tools, bool parallel) const {
  common_chat_params built;
  built.format = COMMON_CHAT_FORMAT_PEG_NATIVE;
  built.parser = build_chat_peg_parser([&](common_chat_peg_builder& peg) {
    common_peg_parser any = peg.choice();
    for (const Layout& layout : layouts_) any |= calls_in(peg, layout, tools, parallel);
    return peg.space() + peg.trigger_rule("calls", any);
  });
  CallFormat calls;
  calls.grammar =
      build_grammar([&](const auto& builder) { built.parser.build_grammar(builder, true); });
  calls.openers = calls.triggers = {trigger_of(layouts_[0])};
  calls.parse = [parse = parser_of(std::move(built), {})](const std::string& withheld,
                                                          Extent extent) {
    return parse(trim_end(withheld), extent);
  };
  return calls;
}

}  // namespace thinkcap
