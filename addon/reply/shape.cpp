#include "reply/shape.h"

#include <algorithm>

#include "core/error.h"
#include "schema/value-rules.h"

namespace thinkcap {
namespace {

std::vector<Tool> callable_tools(const std::vector<Tool>& tools, const GenerationParams& params) {
  if (params.tool_choice == ToolChoice::none) return {};
  if (params.tool_choice == ToolChoice::required && tools.empty()) {
    throw Error(ErrorCode::invalid_argument,
                "tool_choice asks for a call, but the prompt has no tools. Add them to it.");
  }
  if (params.tool_name.empty()) return tools;
  const auto named = std::ranges::find(tools, params.tool_name, &Tool::name);
  if (named != tools.end()) return {*named};
  std::string names;
  for (const Tool& tool : tools) names += ", '" + tool.name + "'";
  throw Error(ErrorCode::invalid_argument, "Expected 'auto', 'none', 'required'" + names +
                                               " for tool_choice but received '" +
                                               params.tool_name + "'.");
}

Constraint constraint_of(const CallFormat& calls, bool is_required, const Vocab& vocab,
                         const GenerationParams& params) {
  return {
      .kind = is_required ? Constraint::Kind::required_call : Constraint::Kind::optional_call,
      .grammar = Grammar(vocab, calls.grammar),
      .lead = calls.lead,
      .triggers = calls.triggers,
      .triggers_are_recipients = calls.triggers_are_recipients,
      .single_call = !params.parallel_tool_calls,
  };
}

CallsInThought::LooseFormat loose_format_of(const ToolSupport& support, std::vector<Tool> tools) {
  for (Tool& tool : tools) tool = {.name = tool.name, .enforced = R"({"type": "object"})"};
  return [&support, tools = std::move(tools)] { return support.format_for(tools, true); };
}

ReplyFormat format_for(const ReplyFormat& usual, const Request& request, const Prompt& prompt) {
  if (request.raw) return {.stops = request.params.stop};
  const bool is_made_to_reason =
      (request.params.force_reasoning == true && usual.has_likely_tags) ||
      prompt.block == ReplyFormat::Block::open;
  ReplyFormat format = is_made_to_reason ? usual.when_reasoning() : usual;
  format.block = prompt.block;
  format.wrappers = prompt.wrappers;
  format.stops = request.params.stop;
  format.is_continued = prompt.begun.has_value();
  return format;
}

void finish_call(ReplyShape& shape, std::string_view call, const Vocab& vocab,
                 const ChatTemplate& chat_template, const std::vector<Tool>& callable,
                 const GenerationParams& params) {
  if (!callable.empty()) {
    const CallFormat calls = chat_template.tools().format_for(callable, params.parallel_tool_calls);
    if (call.starts_with(calls.lead)) call.remove_prefix(calls.lead.size());
    shape.parser = calls.parse;
    shape.constraint = constraint_of(calls, true, vocab, params);
    shape.constraint->lead.clear();
    shape.constraint->has_begun = true;
    if (shape.constraint->grammar.accept(call)) return;
  }
  throw Error(ErrorCode::invalid_argument,
              "The reply to continue breaks off in a tool call that tool_choice or "
              "parallel_tool_calls does not allow.");
}

}  // namespace

ReplyShape shape_of_reply(const Vocab& vocab, const ChatTemplate& chat_template,
                          const Request& request, const Prompt& prompt) {
  const GenerationParams& params = request.params;
  ReplyShape shape{format_for(chat_template.format(), request, prompt), std::nullopt,
                   chat_template.plain_parser()};
  const std::vector<Tool> callable = callable_tools(request.chat.tools, params);
  const bool shapes_answer = !params.grammar.empty() || !params.json_schema.empty();
  const BegunReply begun = prompt.begun.value_or(BegunReply());
  if (!begun.call.empty()) {
    finish_call(shape, begun.call, vocab, chat_template, callable, params);
    return shape;
  }
  if (callable.empty() && !shapes_answer) return shape;

  // An answer and a call each have their own lead, which is the template's text before them. The
  // GrammarRule writes the right lead, so the thought's close must leave it out.
  shape.format.close = shape.format.close_before_lead();
  if (shapes_answer) {
    const std::string gbnf =
        params.grammar.empty() ? grammar_of_schema(params.json_schema) : params.grammar;
    shape.constraint = {Constraint::Kind::answer, Grammar(vocab, gbnf), shape.format.lead};
  }
  if (shapes_answer && !begun.answer.empty()) {
    shape.constraint->lead.clear();
    if (shape.constraint->grammar.accept(begun.answer)) return shape;
    throw Error(ErrorCode::invalid_argument,
                "The reply to continue does not fit the grammar or json_schema.");
  }
  if (callable.empty()) return shape;

  const CallFormat calls = chat_template.tools().format_for(callable, params.parallel_tool_calls);
  const bool is_required = params.tool_choice == ToolChoice::required;
  shape.format.call_openers = calls.openers;
  shape.parser = calls.parse;
  if (!calls.triggers_are_recipients) {
    shape.calls_in_thought.emplace(vocab, calls, loose_format_of(chat_template.tools(), callable));
  }
  if (shape.constraint && !is_required) {
    shape.constraint->calls_instead =
        std::make_shared<const Constraint>(constraint_of(calls, true, vocab, params));
    // Plain words count as the beginning of the answer only after a tool's result. Before the first
    // call, they may just announce that call.
    shape.constraint->takes_words_for_answer = prompt.answers_tool;
  } else {
    shape.format.calls_end_reasoning = calls.ends_reasoning;
    shape.constraint = constraint_of(calls, is_required, vocab, params);
  }
  return shape;
}

}  // namespace thinkcap
