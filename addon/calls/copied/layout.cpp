#include "calls/copied/layout.h"

#include <algorithm>

#include "grammar/grammar.h"
#include "template/samples.h"

namespace thinkcap {
namespace {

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

// The first tag, or else all the text before the name.
std::string trigger_in(const std::string& start) {
  const std::string text = start.substr(0, start.find(kSampleId));
  const size_t end = text.find_first_of(">]");
  return trim_end(end == std::string::npos ? text : text.substr(0, end + 1));
}

}  // namespace

std::optional<CallLayout> tagged_layout(const CallRenderer& render, const CallFormat& analysis,
                                        const Vocab& vocab, const ReplyFormat& format) {
  const auto call_with = [](const std::string& arguments) {
    return ToolCall{std::string(kSampleId), std::string(kSampleTool), arguments};
  };
  std::optional<TaggedSample> sample =
      find_argument_tags([&](const std::string& each) { return render({call_with(each)}); });
  if (!sample) return std::nullopt;
  const std::string last_argument = std::string(kLastSampleValue) + sample->last_argument_end;
  const auto after_arguments = [&](const std::string& text) {
    return text.substr(text.find(last_argument)).substr(last_argument.size());
  };

  const ToolCall call = call_with(sample_arguments());
  const std::string one = from_trigger(render({call}), analysis, format);
  const std::vector<size_t> ends = whole_lengths(one, Grammar(vocab, analysis.grammar));
  if (ends.empty()) return std::nullopt;
  CallLayout layout{.head = Markup(sample->head + " "),
                    .end = Markup(" " + after_arguments(one.substr(0, ends.front()))),
                    .optional_end = Markup(one.substr(ends.front(), ends.back() - ends.front())),
                    .tags = std::move(sample->tags)};

  const std::string start = one.substr(0, one.find(kSampleTool));
  layout.starts = {Markup(start)};
  for (const std::string& trigger : analysis.triggers) {
    const size_t at = analysis.triggers_are_recipients ? 0 : one.find(trigger);
    if (at > 0 && at < start.size()) layout.starts.emplace_back(start.substr(at));
  }
  const std::string two = render({call, call});
  if (two.find(last_argument) != two.rfind(last_argument)) {
    const std::string rest = after_arguments(two);
    layout.between = Markup(" " + rest.substr(0, rest.find(kSampleTool)));
  }
  return layout;
}

JsonLayouts json_layouts(const JinjaTemplate& jinja) {
  JsonLayouts found;
  std::vector<std::string> previous;
  ToolCall call = sample_call();
  for (const std::string_view id : {kSampleId, std::string_view()}) {
    call.id = id;
    const std::vector<std::string> one = pieces_of(text_of(jinja, {call}));
    if (one.size() != 3 || one[0].empty() || one == previous) continue;
    previous = one;
    const std::vector<std::string> two = pieces_of(text_of(jinja, {call, call}));
    if (found.layouts.empty()) found.trigger = trigger_in(one[0]);
    found.layouts.push_back({
        .starts = {Markup(one[0])},
        .head = Markup(std::string(kSampleTool) + one[1]),
        .between = two.size() == 5 ? std::optional(Markup(two[2])) : std::nullopt,
        .end = Markup(one[2]),
    });
  }
  return found;
}

}  // namespace thinkcap
