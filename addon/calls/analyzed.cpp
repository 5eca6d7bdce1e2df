#include "calls/analyzed.h"

#include <algorithm>
#include <deque>

#include "json-schema-to-grammar.h"
#include "schema/value-rules.h"
#include "template/samples.h"

namespace thinkcap {
namespace {

std::optional<ParsedReply> parse(const common_chat_params& applied, const ReplyFormat& format,
                                 const std::string& withheld, Extent extent) {
  // llama.cpp parses whole replies with at most one block. Ours may have had several, and stray
  // tags, so it gets the shortest reply that leads to the withheld text.
  std::string reply = format.block == ReplyFormat::Block::open ? format.close_before_lead() : "";
  if (!format.trail.empty() && withheld.starts_with(format.trail)) reply += format.lead;
  common_chat_msg message;
  try {
    message = common_chat_peg_parse(applied.parser, common_chat_input(reply + withheld),
                                    extent == Extent::so_far, common_chat_parser_params(applied));
  } catch (const std::exception&) {
    return std::nullopt;
  }
  ParsedReply parsed{.content = message.content};
  for (const common_chat_tool_call& call : message.tool_calls) {
    parsed.calls.push_back({call.id, call.name, call.arguments});
  }
  return checked(std::move(parsed), extent);
}

// Kimi K2 opens a section of calls before the word at which llama.cpp's grammar begins.
std::string lead_before(const std::string& trigger, const std::string& header,
                        const common_chat_params& applied, const ReplyFormat& format) {
  for (const std::string& word : applied.preserved_tokens) {
    const bool is_other_markup = contains(format.close + applied.generation_prompt, word);
    if (!is_other_markup && word != format.trail && contains(header, word + trigger)) return word;
  }
  return "";
}

void find_openers(CallFormat& calls, const common_chat_params& applied, const JinjaTemplate& jinja,
                  const ReplyFormat& format) {
  const std::string header =
      between(try_render(jinja, chat_with_tool({sample_call()}), {.generation_prompt = false}),
              kSampleQuestion, kSampleTool);
  if (!format.restart.empty()) {
    calls.triggers = {trim(header.substr(
        std::min(header.size(), header.rfind(format.restart) + format.restart.size())))};
    calls.triggers_are_recipients = true;
    return;
  }
  for (const common_grammar_trigger& trigger : applied.grammar_triggers) {
    if (trigger.type != COMMON_GRAMMAR_TRIGGER_TYPE_WORD) {
      throw std::invalid_argument("calls cannot be told from text");
    }
    calls.triggers.push_back(trim_end(trigger.value));
  }
  // Llama 3 writes bare JSON, which could also be an answer. Only the parser can tell.
  calls.openers = calls.triggers.empty() ? std::vector<std::string>{"{"} : calls.triggers;
  if (!calls.triggers.empty()) calls.lead = lead_before(calls.triggers[0], header, applied, format);
  if (!calls.lead.empty()) calls.openers.push_back(calls.lead);
  calls.ends_reasoning = std::ranges::any_of(applied.thinking_end_tags, [&](const auto& tag) {
    return std::ranges::find(calls.openers, tag) != calls.openers.end();
  });
}

CallFormat analyzed_format(const JinjaTemplate& jinja, const ReplyFormat& format,
                           std::vector<Tool> tools, bool parallel) {
  Chat chat = sample_chat();
  chat.tools = std::move(tools);
  common_chat_params applied = jinja.apply(chat, {.for_calls = true, .parallel_calls = parallel});
  CallFormat calls;
  calls.grammar =
      !applied.grammar.empty() ? applied.grammar : build_grammar([&](const auto& builder) {
        applied.parser.build_grammar(builder, true);
      });
  find_openers(calls, applied, jinja, format);
  calls.parse = parser_of(std::move(applied), format);
  return calls;
}

}  // namespace

CallFormat analyzed_sample_format(const JinjaTemplate& jinja, const ReplyFormat& format) {
  return analyzed_format(jinja, format, {sample_tool()}, true);
}

// llama.cpp gets each tool with a constant for its schema. We then put our rule in its place.
CallFormat analyzed_json_format(const JinjaTemplate& jinja, const ReplyFormat& format,
                                const std::vector<Tool>& tools, bool parallel) {
  Gbnf gbnf;
  StringRules strings(gbnf, {});
  std::deque<Schema> schemas;
  std::deque<ValueRules> values;
  std::vector<Tool> stand_ins;
  std::vector<std::string> rules;
  for (const Tool& tool : tools) {
    const Schema& schema = schemas.emplace_back(tool.enforced);
    rules.push_back(values.emplace_back(gbnf, strings, schema, Notation()).value(schema.root()));
    common_json constant = common_json::parse(sample_tool().parameters);
    constant["const"] = "arguments " + rules.back();
    stand_ins.push_back({tool.name, "A tool", constant.dump()});
  }
  CallFormat calls = analyzed_format(jinja, format, std::move(stand_ins), parallel);
  for (const std::string& rule : rules) {
    const std::string constant = gbnf_format_literal("\"arguments " + rule + "\"");
    size_t at = calls.grammar.find(constant);
    if (at == std::string::npos) throw std::invalid_argument("the arguments are not JSON");
    for (; at != std::string::npos; at = calls.grammar.find(constant, at)) {
      calls.grammar.replace(at, constant.size(), rule);
    }
  }
  calls.grammar += gbnf.finish();
  return calls;
}

ReplyParser parser_of(common_chat_params applied, const ReplyFormat& format) {
  const auto shared = std::make_shared<const common_chat_params>(std::move(applied));
  return [shared, format](const std::string& withheld, Extent extent) {
    return parse(*shared, format, withheld, extent);
  };
}

}  // namespace thinkcap
