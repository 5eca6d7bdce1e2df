#include "reply/rules/bare-call.h"

#include <algorithm>

#include "calls/as-text.h"
#include "core/text.h"

namespace thinkcap {
namespace {

constexpr size_t kLongestLookAhead = 24;

}  // namespace

BareCallRule::BareCallRule(std::string opener, const std::vector<Tool>& tools)
    : opener_(std::move(opener)) {
  for (const Tool& tool : tools) {
    signs_.push_back(R"(name":")" + tool.name + '"');
    signs_.push_back("name':'" + tool.name + "'");
  }
}

bool BareCallRule::allows(Token token, const ReplyState& state) const {
  return !is_refusing_ || !trim(state.vocab().piece(token)).starts_with('{');
}

Verdict BareCallRule::after_draw(Token drawn, const ReplyState& state) {
  if (is_settled_ || state.in_block() || state.tracker().has_answer() || state.tracker().locked()) {
    return GoOn();
  }
  if (ahead_.empty()) ahead_ = {drawn};
  const std::string text = without_spaces(state.vocab().decode(ahead_));
  if (!text.starts_with('{')) return GoOn();
  if (std::ranges::any_of(signs_, [&](const std::string& each) { return contains(text, each); })) {
    is_settled_ = true;
    is_refusing_ = opener_.empty();
    return is_refusing_ ? Verdict(DrawAgain()) : Write{opener_};
  }
  const bool may_be_call = ahead_.size() < kLongestLookAhead && !state.ends_reply(ahead_.back());
  return may_be_call ? Verdict(Trial{ahead_}) : GoOn();
}

void BareCallRule::after_trial(std::span<const float> logits, const ReplyState& /*state*/) {
  is_settled_ = logits.empty();
  ahead_.push_back(static_cast<Token>(std::ranges::max_element(logits) - logits.begin()));
}

Verdict BareCallRule::after_token(const AddedToken& /*added*/, const ReplyState& state) {
  ahead_.clear();
  is_refusing_ = is_refusing_ && !state.tracker().has_answer() && !state.tracker().locked();
  return GoOn();
}

}  // namespace thinkcap
