#include "reply/rules/repeated-call.h"

#include <algorithm>
#include <utility>

#include "calls/as-text.h"
#include "core/text.h"
#include "sampling/candidates.h"

namespace thinkcap {
namespace {

constexpr size_t kCandidates = 128;

}  // namespace

RepeatedCallRule::RepeatedCallRule(const TaggedCall& tags, Turn turn, Grammar grammar)
    : open_(without_spaces(tags.open)),
      close_(without_spaces(tags.close)),
      turn_(std::move(turn)),
      grammar_(std::move(grammar)) {
  for (const std::string& call : turn_.answered) made_.push_back(unclosed(without_spaces(call)));
}

// A number that the call itself has is an argument, as in "send 5 euros", and no count of calls.
bool RepeatedCallRule::is_wanted_again(const std::string& call) const {
  const std::string_view arguments = std::string_view(call).substr(call.find(',') + 1);
  return std::ranges::any_of(turn_.counts, [&](size_t count) {
    return turn_.calls < count && !contains(arguments, std::to_string(count));
  });
}

std::string RepeatedCallRule::unclosed(std::string call) const {
  call.resize(call.size() - close_.size());
  return call;
}

bool RepeatedCallRule::Nesting::accept(std::string_view text) {
  for (const char each : text) {
    if (is_in_string) {
      is_in_string = is_escaped || each != '"';
      is_escaped = !is_escaped && each == '\\';
      continue;
    }
    if (each == ',' && depth == 0) return false;
    is_in_string = each == '"';
    if (each == '{') ++depth;
    if (each == '}') --depth;
  }
  return true;
}

bool RepeatedCallRule::allows(Token token, const ReplyState& state) const {
  // The grammar would let further calls follow a comma, without a tag at which to look ahead.
  if (!latest_.empty()) return Nesting(nesting_).accept(state.vocab().piece(token));
  // A model that is refused the call's first tag may use its last instead.
  if (!has_refused_ || !state.vocab().is_special(token)) return true;
  const std::string tag = state.vocab().piece(token);
  return tag != open_ && tag != close_;
}

Verdict RepeatedCallRule::after_draw(Token drawn, const ReplyState& state) {
  const Vocab& vocab = state.vocab();
  // Only a tag of one token can be refused.
  const bool begins_call = vocab.is_special(drawn) && vocab.piece(drawn) == open_;
  if (!begins_call || has_refused_ || !latest_.empty()) return GoOn();
  if (!ahead_) {
    ahead_ = {{drawn}, grammar_};
    ahead_->grammar.accept(drawn);
  }
  const std::string text = without_spaces(vocab.decode(ahead_->tokens));
  const auto is_unwanted_repeat = [&](const std::string& call) {
    return text.starts_with(call) && !is_wanted_again(call);
  };
  if (std::ranges::any_of(made_, is_unwanted_repeat)) {
    if (state.tracker().locked()) return EndReply{StopReason::eos};
    has_refused_ = true;
    return DrawAgain();
  }
  const bool may_repeat = std::ranges::any_of(made_, [&](const std::string& call) {
    return call.starts_with(text) && ahead_->tokens.size() <= 2 * call.size();
  });
  return may_repeat && !ahead_->is_stuck ? Verdict(Trial{ahead_->tokens}) : GoOn();
}

void RepeatedCallRule::after_trial(std::span<const float> logits, const ReplyState& /*state*/) {
  Candidates best;
  select_best(logits, kCandidates, best);
  const auto next =
      std::ranges::find_if(best, [&](auto& each) { return ahead_->grammar.allows(each.id); });
  ahead_->is_stuck = next == best.end();
  if (ahead_->is_stuck) return;
  ahead_->tokens.push_back(next->id);
  ahead_->grammar.accept(next->id);
}

// A call inside the thought is only a draft of one.
Verdict RepeatedCallRule::after_token(const AddedToken& added, const ReplyState& state) {
  ahead_.reset();
  if (added.was_in_block) return GoOn();
  const std::string piece = without_spaces(state.vocab().piece(added.token));
  if (latest_.empty() && piece != open_) return GoOn();
  latest_ += piece;
  nesting_.accept(state.vocab().piece(added.token));
  if (latest_.size() > open_.size() && nesting_.depth == 0 && latest_.ends_with(close_)) {
    made_.push_back(unclosed(std::exchange(latest_, "")));
    ++turn_.calls;
  }
  return GoOn();
}

}  // namespace thinkcap
