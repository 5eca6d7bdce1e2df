#include "chat/tool-support.h"

#include <algorithm>

#include "chat/prompted-calls.h"
#include "chat/samples.h"
#include "core/error.h"
#include "grammar/grammar.h"

namespace thinkcap {
namespace {

// From where the grammar would take over.
std::string from_trigger(const std::string& reply, const CallFormat& calls,
                         const ReplyFormat& format) {
  if (calls.triggers_are_recipients) {
    return between(reply.substr(0, reply.find(kSampleTool)), format.restart, "") +
           reply.substr(reply.find(kSampleTool));
  }
  size_t start = reply.size();
  for (const std::string& each : calls.triggers.empty() ? calls.openers : calls.triggers) {
    start = std::min(start, reply.find(each));
  }
  return reply.substr(start);
}

// The longest beginning of `text` that is a whole sentence of the grammar.
std::string whole_part(const std::string& text, Grammar grammar) {
  size_t whole = 0;
  for (size_t at = 0; at < text.size() && grammar.accept(text.substr(at, 1)); ++at) {
    if (grammar.is_complete()) whole = at + 1;
  }
  return text.substr(0, whole);
}

bool is_sample(const std::optional<ParsedReply>& parsed) {
  const ToolCall sample = sample_call();
  return parsed && parsed->calls.size() == 1 && parsed->calls[0].name == sample.name &&
         common_json::parse(parsed->calls[0].arguments).dump() == sample.arguments;
}

}  // namespace

ToolSupport::ToolSupport(const llama_model* model, const Vocab& vocab, const JinjaTemplate& jinja,
                         const ReplyFormat& format)
    : jinja_(&jinja), format_(&format) {
  if (!jinja.supports("tools") && !jinja.supports("tool_calls")) return;
  prompted_ = PromptedCalls::find(model, jinja);
  works_ = makes_round_trip(vocab);
  if (works_) return;
  copied_ = CopiedCalls::find(jinja);
  works_ = copied_ && makes_round_trip(vocab);
}

ToolSupport::~ToolSupport() = default;

CallFormat ToolSupport::unchecked_format(const std::vector<Tool>& tools, bool parallel) const {
  if (copied_) return copied_->format_for(tools, parallel);
  // The stand-in's replies are calls and nothing else.
  return prompted_ ? analyzed_call_format(prompted_->stand_in(), {}, tools, parallel)
                   : analyzed_call_format(*jinja_, *format_, tools, parallel);
}

bool ToolSupport::makes_round_trip(const Vocab& vocab) try {
  const CallFormat calls = unchecked_format({sample_tool()}, false);
  const Grammar grammar(vocab, calls.grammar);
  const std::string chat =
      try_render(prompted_ ? prompted_->stand_in() : *jinja_, chat_with_tool({sample_call()}),
                 {.generation_prompt = false});
  std::string reply = between(chat, kSampleQuestion, "");

  Grammar python = grammar;
  if (!contains(reply, "Oslo") && !calls.triggers.empty() &&
      python.accept(calls.triggers[0] + call_as_python(sample_call()))) {
    python_tags_ = {.open = calls.triggers[0], .close = python.fixed_text()};
    reply = text_of(sample_call());
  }
  return is_sample(calls.parse(
      calls.lead + whole_part(from_trigger(reply, calls, *format_), grammar), Extent::whole));
} catch (const std::exception&) {
  return false;
}

CallFormat ToolSupport::format_for(const std::vector<Tool>& tools, bool parallel) const {
  if (!works_) {
    throw Error(ErrorCode::unsupported,
                "This model's chat template shows no way of calling tools that can be enforced and "
                "read back. Leave them out, or pass another as config.chat_template.");
  }
  try {
    return unchecked_format(tools, parallel);
  } catch (const std::exception& cause) {
    throw Error(ErrorCode::invalid_grammar,
                std::string("The tools' schemas do not compile: ") + cause.what());
  }
}

std::string ToolSupport::text_of(const ToolCall& call) const {
  return python_tags_ ? python_tags_->open + call_as_python(call) + python_tags_->close
                      : call_as_json(call, {});
}

}  // namespace thinkcap
