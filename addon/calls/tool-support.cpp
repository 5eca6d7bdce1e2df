#include "calls/tool-support.h"

#include <algorithm>

#include "calls/analyzed.h"
#include "core/error.h"
#include "grammar/grammar.h"
#include "template/samples.h"

namespace thinkcap {
namespace {

bool is_sample(const std::optional<ParsedReply>& parsed) {
  const ToolCall sample = sample_call();
  return parsed && parsed->calls.size() == 1 && parsed->calls[0].name == sample.name &&
         common_json::parse(parsed->calls[0].arguments).dump() == sample.arguments;
}

}  // namespace

ToolSupport::ToolSupport(const Vocab& vocab, const JinjaTemplate& jinja, const ReplyFormat& format)
    : jinja_(&jinja), format_(&format), described_(DescribedCalls::find(jinja)) {
  if (!has_place_for_tools()) return;
  copied_ = described_ ? described_->as_copied() : copy_tagged_calls(vocab);
  if (copied_ && makes_round_trip(vocab)) return;
  copied_.reset();
  if (makes_round_trip(vocab)) return;
  auto [layouts, trigger] = json_layouts(jinja);
  if (layouts.empty()) return;
  copied_.emplace(std::move(layouts), CallFormat{.openers = {trigger}, .triggers = {trigger}});
  makes_round_trip(vocab);
}

std::string ToolSupport::reply_with(const std::vector<ToolCall>& calls) const {
  if (described_) return described_->text_of(calls);
  if (python_tags_) {
    std::string list;
    for (const ToolCall& call : calls) list += (list.empty() ? "" : ", ") + call_as_python(call);
    return python_tags_->open + list + python_tags_->close;
  }
  return between(try_render(*jinja_, chat_with_tool(calls), {.generation_prompt = false}),
                 kSampleQuestion, "");
}

std::optional<CopiedCalls> ToolSupport::copy_tagged_calls(const Vocab& vocab) try {
  CallFormat analysis = analyzed_sample_format(*jinja_, *format_);
  Grammar python(vocab, analysis.grammar);
  if (!contains(reply_with({sample_call()}), "Oslo") && !analysis.triggers.empty() &&
      python.accept(analysis.triggers[0] + "[" + call_as_python(sample_call()) + "]")) {
    python_tags_ = {.open = analysis.triggers[0] + "[", .close = "]" + python.fixed_text()};
  }
  std::optional<CallLayout> layout = tagged_layout(
      [this](const auto& calls) { return reply_with(calls); }, analysis, vocab, *format_);
  if (!layout) return std::nullopt;
  return CopiedCalls({std::move(*layout)}, std::move(analysis));
} catch (const std::exception&) {
  return std::nullopt;
}

CallFormat ToolSupport::unchecked_format(const std::vector<Tool>& tools, bool parallel) const {
  return copied_ ? copied_->format_for(tools, parallel)
                 : analyzed_json_format(*jinja_, *format_, tools, parallel);
}

bool ToolSupport::makes_round_trip(const Vocab& vocab) try {
  const CallFormat calls = unchecked_format({sample_tool()}, false);
  const std::string reply = from_trigger(reply_with({sample_call()}), calls, *format_);
  const std::vector<size_t> lengths = whole_lengths(reply, Grammar(vocab, calls.grammar));
  if (lengths.empty()) return false;
  std::string text = calls.lead + reply.substr(0, lengths.back());
  if (is_sample(calls.parse(text, Extent::whole))) sample_text_ = std::move(text);
  return works();
} catch (const std::exception&) {
  return false;
}

CallFormat ToolSupport::format_for(const std::vector<Tool>& tools, bool parallel) const {
  if (!works()) {
    throw Error(ErrorCode::unsupported,
                "This model's chat template shows no way of calling tools that can be enforced and "
                "read back. Leave them out, or pass another as config.chat_template.");
  }
  try {
    return unchecked_format(tools, parallel);
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& cause) {
    throw Error(ErrorCode::invalid_grammar,
                std::string("The tools' schemas do not compile: ") + cause.what());
  }
}

std::string ToolSupport::text_of(const ToolCall& call) const {
  return python_tags_ ? reply_with({call}) : call_as_json(call, {});
}

size_t ToolSupport::start_of_cut_call(const std::string& text, const std::vector<Tool>& tools,
                                      const Vocab& vocab) const {
  if (tools.empty() || !works()) return text.size();
  const CallFormat calls = format_for(tools, true);
  size_t start = calls.triggers_are_recipients ? 0 : text.size();
  for (const std::string& opener : calls.openers) start = std::min(start, text.find(opener));
  const std::string_view call = std::string_view(text).substr(start);
  const auto is_in_call = [&](const std::string& word) { return contains(call, word); };
  // Where nothing marks a call, only a tool's name tells it from an answer in JSON.
  const bool is_marked = calls.triggers.empty()
                             ? std::ranges::any_of(tools, is_in_call, &Tool::name)
                             : !calls.triggers_are_recipients || is_in_call(calls.triggers[0]);
  const size_t lead = call.starts_with(calls.lead) ? calls.lead.size() : 0;
  return is_marked && Grammar(vocab, calls.grammar).accept(call.substr(lead)) ? start : text.size();
}

}  // namespace thinkcap
