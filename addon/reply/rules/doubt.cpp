#include "reply/rules/doubt.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "reply/request-kind.h"

namespace thinkcap {
namespace {

constexpr std::array<std::string_view, 15> kDoubts = {
    "Wait,",      "Wait.",         "Wait!",         "Wait—",        "wait,",
    "But wait",   "but wait",      "Hmm",           "Let me check", "Let me re",
    "Let me try", "Let me double", "Let me verify", "Let me see",   "Let me think"};

// Ordinary words, which count as doubts only once the model has had its chance to correct itself.
constexpr std::array<std::string_view, 10> kHedges = {
    "However", "Alternatively", "Perhaps",     "Maybe",     "But ",
    "Let me ", "Let's re",      "Let's check", "Let's try", "Let's verify"};

// What is written in the place of each doubt in turn. After "Final answer:" alone, the model often
// goes on working; the open emphasis has it name an answer at once.
constexpr std::array<std::string_view, 3> kHeadings = {"**Correction:**", "**Corrected solution:**",
                                                       "**Final answer:** My best answer is **"};

constexpr size_t kFinalHeading = kHeadings.size() - 1;

// How long the corrections together may take before a hedge calls for the final answer.
constexpr int kCorrectionTokens = 384;

// Stories and essays get under 0.05, and most problems over 0.5.
constexpr float kProblemChance = 0.25F;

// Looking ahead takes a decode, which a token as short as an option's letter is not worth.
constexpr size_t kShortestClue = 3;

enum class Match : uint8_t { no, so_far, whole };

Match match_any(std::span<const std::string_view> phrases, TokenSpan tokens, const Vocab& vocab) {
  std::string text;
  for (const Token token : tokens) text += vocab.piece(token);
  if (text.starts_with(' ')) text.erase(0, 1);
  if (std::ranges::any_of(phrases, [&](auto phrase) { return text.starts_with(phrase); })) {
    return Match::whole;
  }
  const auto goes_on = [&](std::string_view phrase) { return phrase.starts_with(text); };
  return text.size() >= kShortestClue && std::ranges::any_of(phrases, goes_on) ? Match::so_far
                                                                               : Match::no;
}

Match match_doubt(TokenSpan tokens, const Vocab& vocab, bool counts_hedges) {
  const Match doubt = match_any(kDoubts, tokens, vocab);
  return counts_hedges ? std::max(doubt, match_any(kHedges, tokens, vocab)) : doubt;
}

bool is_in_code_fence(std::string_view text) {
  bool is_inside = false;
  for (size_t at = text.find("```"); at != std::string_view::npos; at = text.find("```", at + 3)) {
    is_inside = !is_inside;
  }
  return is_inside;
}

// Whether a sentence or a clause of the model's own could begin after `text`, as opposed to a
// quotation, a table's cell or a comment in code.
bool ends_clause(std::string_view text) {
  const std::string_view line = text.substr(text.rfind('\n') + 1);
  const bool is_quoted = std::ranges::count(line, '"') % 2 == 1 || contains(line, "“") ||
                         line.starts_with('>') || line.starts_with('|');
  const size_t last = line.find_last_not_of(' ');
  const bool follows_word =
      last != std::string_view::npos &&
      (std::isalpha(static_cast<uint8_t>(line[last])) != 0 || line[last] == '\'');
  return !is_quoted && !follows_word && !is_in_code_fence(text);
}

}  // namespace

bool DoubtRule::may_begin_doubt(Token drawn, const ReplyState& state) const {
  const ReasoningTracker& tracker = state.tracker();
  const bool was_cut = tracker.sealed() && state.end_reason() != ReasoningEnd::none &&
                       state.end_reason() != ReasoningEnd::natural;
  const bool is_free_text = state.phase() == ReasoningPhase::answering && !tracker.locked() &&
                            tracker.channel() == ReasoningTracker::Channel::answer;
  return was_cut && is_free_text &&
         match_doubt({&drawn, 1}, state.vocab(), has_had_its_chance()) != Match::no &&
         ends_clause(answer_);
}

// A heading must have some text under it. And words that passed because they did not look like
// becoming a doubt must not become one by an unlikely draw.
bool DoubtRule::allows(Token token, const ReplyState& state) const {
  if (is_at_heading_) return match_any(kDoubts, {&token, 1}, state.vocab()) == Match::no;
  if (passed_.empty() || request_ == Request::other) return true;
  Tokens words = passed_;
  words.push_back(token);
  return match_any(kDoubts, words, state.vocab()) != Match::whole;
}

Verdict DoubtRule::after_draw(Token drawn, const ReplyState& state) {
  if (request_ == Request::other || !can_look_ahead_) return GoOn();
  if (ahead_.empty()) {
    if (!may_begin_doubt(drawn, state)) return GoOn();
    ahead_ = {drawn};
  }
  const Match match = match_doubt(ahead_, state.vocab(), has_had_its_chance());
  if (match == Match::no) return GoOn();
  if (match == Match::so_far) return Trial{ahead_};
  if (request_ != Request::problem) {
    request_ = Request::being_asked;
    return Trial{
        state.vocab().encode_continuation(paragraph_break() + std::string(kKindQuestionInAnswer))};
  }
  return write_heading(has_had_its_chance() ? std::max(headings_, kFinalHeading) : headings_);
}

bool DoubtRule::has_had_its_chance() const {
  return headings_ > kFinalHeading || correction_tokens_ >= kCorrectionTokens;
}

// After the last heading, the reply ends instead.
Verdict DoubtRule::write_heading(size_t index) {
  if (index > kFinalHeading) return EndReply{StopReason::eos};
  headings_ = index + 1;
  is_at_heading_ = true;
  return Write{paragraph_break() + std::string(kHeadings[index])};
}

void DoubtRule::after_trial(std::span<const float> logits, const ReplyState& state) {
  if (request_ == Request::being_asked) {
    const RequestKind kind = read_request_kind(logits, state.vocab());
    request_ = kind.problem >= kProblemChance ? Request::problem : Request::other;
  } else if (logits.empty()) {
    can_look_ahead_ = false;
  } else {
    ahead_.push_back(static_cast<Token>(std::ranges::max_element(logits) - logits.begin()));
  }
}

Verdict DoubtRule::after_token(const AddedToken& added, const ReplyState& state) {
  if (!added.was_forced && (!ahead_.empty() || !passed_.empty())) passed_.push_back(added.token);
  if (added.was_forced || match_any(kDoubts, passed_, state.vocab()) != Match::so_far)
    passed_.clear();
  if (!added.was_in_block) answer_ += added.bytes;
  if (!added.was_forced && !is_blank(added.bytes)) is_at_heading_ = false;
  if (headings_ > 0) ++correction_tokens_;
  ahead_.clear();
  can_look_ahead_ = true;
  return GoOn();
}

std::string DoubtRule::paragraph_break() const {
  return answer_.ends_with("\n\n") ? "" : answer_.ends_with('\n') ? "\n" : "\n\n";
}

}  // namespace thinkcap
