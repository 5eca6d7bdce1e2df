#include "template/thinking-controls.h"

#include <algorithm>
#include <array>
#include <regex>

#include "core/text.h"
#include "template/samples.h"

namespace thinkcap {
namespace {

struct Switch {
  const char* name;
  const char* on;
  const char* off;
};

constexpr std::array<Switch, 11> kSwitches = {{
    {"thinking", "true", "false"},
    {"think", "true", "false"},
    {"reasoning", "true", "false"},
    {"enable_reasoning", "true", "false"},
    {"disable_reasoning", "false", "true"},
    {"skip_think", "false", "true"},
    {"thinking_budget", "-1", "0"},
    {"thinking_mode", R"("enabled")", R"("disabled")"},
    {"thinking_mode", R"("thinking")", R"("chat")"},
    {"reasoning_effort", R"("high")", R"("no_think")"},
    {"reasoning_effort", R"("high")", R"("none")"},
}};

constexpr std::array<std::string_view, 6> kEfforts = {"minimal", "low",   "medium",
                                                      "high",    "xhigh", "max"};

// A template that just prints the variable accepts any value, so the value must be in its source.
bool knows(const std::string& source, std::string value) {
  if (!value.starts_with('"')) return true;
  if (contains(source, value)) return true;
  std::ranges::replace(value, '"', '\'');
  return contains(source, value);
}

std::ptrdiff_t rank_of(std::string_view effort) {
  return std::ranges::find(kEfforts, effort.empty() ? "medium" : effort) - kEfforts.begin();
}

TemplateVariables with_effort(TemplateVariables variables, const std::string& effort) {
  if (!effort.empty()) variables["reasoning_effort"] = '"' + effort + '"';
  return variables;
}

}  // namespace

ThinkingControls::ThinkingControls(const JinjaTemplate& jinja) {
  find_switch(jinja);
  find_efforts(jinja);
}

void ThinkingControls::find_switch(const JinjaTemplate& jinja) {
  const auto render = [&](Thinking thinking, const TemplateVariables& variables) {
    return try_render(jinja, sample_chat(), {.style = {thinking, "", variables}});
  };
  const std::string usual = render(Thinking::usual, {});
  has_switch_ = usual != render(Thinking::off, {});
  const std::string source = jinja.source();
  for (const auto& [name, on, off] : kSwitches) {
    if (has_switch_) return;
    if (!jinja.names().contains(name) || !knows(source, off)) continue;
    const std::string when_on = render(Thinking::on, {{name, on}});
    const std::string when_off = render(Thinking::off, {{name, off}});
    has_switch_ = !when_on.empty() && !when_off.empty() && when_on != when_off;
    if (has_switch_) off_[name] = off;
    if (has_switch_ && usual == when_off) on_[name] = on;
  }
}

void ThinkingControls::find_efforts(const JinjaTemplate& jinja) {
  efforts_ = jinja.effort_levels();
  if (efforts_.empty()) return;
  // gpt-oss's template prints any word, and the model knows three.
  if (efforts_.size() == kEfforts.size()) efforts_ = {"low", "medium", "high"};

  const auto at = [&](std::string_view effort) {
    return RenderOptions{.style = {Thinking::on, "", with_effort(on_, std::string(effort))}};
  };
  // K2 Horizon has other tags at each level, where the budget knows only one pair.
  const common_chat_params usual = jinja.apply(sample_chat(), at(""));
  std::erase_if(efforts_, [&](const std::string& each) {
    return jinja.apply(sample_chat(), at(each)).generation_prompt != usual.generation_prompt;
  });

  // llama.cpp does not list the level that a template falls back to. The prompt may name it. If it
  // does not, it is taken for the middle one.
  const std::string prompt = usual.prompt.str();
  const auto is_fallback = [&](std::string_view effort) {
    const std::regex word("\\b" + std::string(effort) + "\\b", std::regex::icase);
    return std::regex_search(prompt, word) &&
           try_render(jinja, sample_chat(), at(effort)) == prompt;
  };
  const auto named = std::ranges::find_if(kEfforts, is_fallback);
  const std::string fallback(named == kEfforts.end() ? "" : *named);
  const auto above = std::ranges::lower_bound(efforts_, rank_of(fallback), {}, rank_of);
  if (above == efforts_.end() || rank_of(*above) != rank_of(fallback)) {
    efforts_.insert(above, fallback);
  }
}

// A tie goes to the higher level.
std::string ThinkingControls::nearest_effort(const std::string& wanted) const {
  if (wanted.empty() || efforts_.empty()) return "";
  const auto distance = [&](const std::string& each) {
    return std::abs(rank_of(each) - rank_of(wanted));
  };
  return *std::ranges::min_element(efforts_.rbegin(), efforts_.rend(), {}, distance);
}

TemplateVariables ThinkingControls::variables_for(const PromptStyle& style) const {
  TemplateVariables variables = with_effort(
      style.thinking == Thinking::on ? on_ : TemplateVariables(), nearest_effort(style.effort));
  for (const auto& [name, value] : style.variables) variables[name] = value;
  if (style.thinking != Thinking::off) return variables;
  for (const auto& [name, value] : off_) variables[name] = value;
  return variables;
}

}  // namespace thinkcap
