#include "template/jinja-template.h"

#include <algorithm>
#include <array>
#include <mutex>
#include <unordered_map>

#include "core/error.h"
#include "core/limits.h"
#include "core/local-time.h"
#include "log.h"
#include "template/plain-schema.h"
#include "template/samples.h"

namespace thinkcap {
namespace {

common_chat_msg convert(const Message& message) {
  common_chat_msg out;
  out.role = message.role;
  if (message.is_in_parts) {
    out.content_parts = {{.type = "text", .text = message.content}};
  } else {
    out.content = message.content;
  }
  out.reasoning_content = message.reasoning;
  out.tool_call_id = message.tool_call_id;
  out.tool_name = message.name;
  for (const ToolCall& call : message.tool_calls) {
    out.tool_calls.push_back({call.name, call.arguments, call.id});
  }
  return out;
}

// As in `functions.weather:0`, which is what such a model writes.
void put_names_into_ids(std::vector<common_chat_msg>& messages) {
  std::unordered_map<std::string, std::string> new_ids;
  size_t count = 0;
  for (common_chat_msg& message : messages) {
    for (common_chat_tool_call& call : message.tool_calls) {
      const std::string stem = "functions." + call.name + ":";
      std::string id = call.id.starts_with(stem) ? call.id : stem + std::to_string(count);
      new_ids[call.id] = id;
      call.id = std::move(id);
      ++count;
    }
    const auto renamed = new_ids.find(message.tool_call_id);
    if (message.role == "tool" && renamed != new_ids.end()) message.tool_call_id = renamed->second;
  }
}

bool is_operator(const jinja::token& token) {
  using Token = jinja::token;
  constexpr std::array kSigns = {Token::additive_binary_operator,
                                 Token::multiplicative_binary_operator,
                                 Token::comparison_binary_operator,
                                 Token::dot,
                                 Token::pipe,
                                 Token::open_paren,
                                 Token::open_square_bracket};
  constexpr std::array<std::string_view, 4> kWords = {"and", "or", "in", "is"};
  return token.t == Token::identifier ? std::ranges::count(kWords, token.value) > 0
                                      : std::ranges::count(kSigns, token.t) > 0;
}

// common_chat_templates_init drops the reason for a failure. And llama.cpp limits how deep a
// template nests, but not a chain such as `a + b + c`, for each link of which it recurses too.
void read_syntax(const char* source, std::set<std::string>& names) {
  if (source == nullptr) return;
  const jinja::lexer_result lexed = jinja::lexer().tokenize(source);
  int operators = 0;
  for (const jinja::token& token : lexed.tokens) {
    if (token.t == jinja::token::open_statement || token.t == jinja::token::open_expression)
      operators = 0;
    if (token.t == jinja::token::identifier) names.insert(token.value);
    if (is_operator(token) && ++operators > limits::kTemplateOperators) {
      throw std::invalid_argument("a tag has more than " +
                                  std::to_string(limits::kTemplateOperators) +
                                  " operators. Split it.");
    }
  }
  jinja::parse_from_tokens(lexed);
}

}  // namespace

JinjaTemplate::JinjaTemplate(const llama_model* model, const std::string& source) {
  // This part of llama.cpp has a log of its own, which starts a thread and prints.
  static std::once_flag once;
  std::call_once(once, [] { common_log_set_verbosity_thold(-1); });
  try {
    read_syntax(source.empty() ? llama_model_chat_template(model, nullptr) : source.c_str(),
                names_);
    if (source.empty()) read_syntax(llama_model_chat_template(model, "tool_use"), names_);
    templates_ = common_chat_templates_init(model, source);
  } catch (const std::exception& cause) {
    const std::string reason = std::string(" is not valid Jinja: ") + cause.what();
    if (!source.empty()) throw Error(ErrorCode::invalid_argument, "chat_template" + reason);
    throw Error(LoadFailure::unsupported,
                "The model's chat template" + reason + "\nPass another as config.chat_template.");
  }
  has_unknown_format_ = try_render(*this, sample_chat()).empty();
  controls_ = ThinkingControls(*this);
  const std::string call =
      between(try_render(*this, chat_with_tool({sample_call()}), {.generation_prompt = false}),
              kSampleQuestion, "");
  names_tools_by_id_ = contains(call, kSampleId) && !contains(call, kSampleTool);
}

common_chat_params JinjaTemplate::apply(const Chat& chat, const RenderOptions& options) const {
  common_chat_templates_inputs inputs;
  for (const Message& message : chat.messages) inputs.messages.push_back(convert(message));
  if (names_tools_by_id_) put_names_into_ids(inputs.messages);
  for (const Tool& tool : chat.tools) {
    inputs.tools.push_back({tool.name, tool.description, tool.parameters});
  }
  if (chat.header) inputs.now = parse_local_time(chat.header->local_time);
  inputs.add_generation_prompt = options.generation_prompt;
  inputs.enable_thinking = options.style.thinking != Thinking::off;
  inputs.chat_template_kwargs = controls_.variables_for(options.style);
  inputs.force_pure_content = has_unknown_format_;
  inputs.reasoning_format = COMMON_REASONING_FORMAT_AUTO;
  inputs.parallel_tool_calls = options.parallel_calls;
  if (!options.for_calls) inputs.tool_choice = COMMON_CHAT_TOOL_CHOICE_NONE;
  if (options.continues_reply) inputs.continue_final_message = COMMON_CHAT_CONTINUATION_CONTENT;
  // A template may fail on a tool's schema, so it is retried with simpler and simpler schemas.
  const std::vector<common_chat_tool> given = inputs.tools;
  for (const bool has_arrays : {true, false}) {
    try {
      return common_chat_templates_apply(templates_.get(), inputs);
    } catch (const std::exception&) {
      if (given.empty()) throw;
    }
    for (size_t i = 0; i < given.size(); ++i) {
      inputs.tools[i].parameters = plain_schema(given[i].parameters, has_arrays);
    }
  }
  return common_chat_templates_apply(templates_.get(), inputs);
}

std::string JinjaTemplate::source() const {
  return common_chat_templates_source(templates_.get()) +
         common_chat_templates_source(templates_.get(), "tool_use");
}

std::vector<std::string> JinjaTemplate::effort_levels() const {
  return common_chat_templates_get_caps(templates_.get())
      .at("reasoning_effort_levels")
      .get<std::vector<std::string>>();
}

bool JinjaTemplate::supports(const std::string& feature) const {
  return common_chat_templates_get_caps(templates_.get()).value("supports_" + feature, false);
}

}  // namespace thinkcap
