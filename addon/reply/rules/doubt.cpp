#include "reply/rules/doubt.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "reply/request-kind.h"

namespace thinkcap {
namespace {

constexpr std::array<std::string_view, 13> kDoubts = {
    "Wait,", "Wait.",        "Wait!",     "Wait—",      "wait,",         "But wait",     "but wait",
    "Hmm",   "Let me check", "Let me re", "Let me try", "Let me double", "Let me verify"};

// What is written in the place of each doubt in turn.
constexpr std::array<std::string_view, 3> kHeadings = {"**Correction:**", "**Corrected solution:**",
                                                       "**Final answer:**"};

constexpr size_t kFinalHeading = kHeadings.size() - 1;

// Either ends with the paragraph in which it reaches this length.
constexpr int kCorrectionTokens = 384;
constexpr int kFinalAnswerTokens = 96;

// Stories and essays get under 0.05, and most problems over 0.5.
constexpr float kProblemChance = 0.25F;

// Looking ahead takes a decode, which a token as short as an option's letter is not worth.
constexpr size_t kShortestClue = 3;

enum class Match : uint8_t { no, so_far, whole };

Match match_doubt(TokenSpan tokens, const Vocab& vocab) {
  std::string text;
  for (const Token token : tokens) text += vocab.piece(token);
  if (text.starts_with(' ')) text.erase(0, 1);
  if (std::ranges::any_of(kDoubts, [&](auto doubt) { return text.starts_with(doubt); })) {
    return Match::whole;
  }
  const auto goes_on = [&](std::string_view doubt) { return doubt.starts_with(text); };
  return text.size() >= kShortestClue && std::ranges::any_of(kDoubts, goes_on) ? Match::so_far
                                                                               : Match::no;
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
  return was_cut && is_free_text && match_doubt({&drawn, 1}, state.vocab()) != Match::no &&
         ends_clause(answer_);
}

// A heading must have some text under it.
bool DoubtRule::allows(Token token, const ReplyState& state) const {
  return !is_at_heading_ || match_doubt({&token, 1}, state.vocab()) == Match::no;
}

Verdict DoubtRule::after_draw(Token drawn, const ReplyState& state) {
  if (is_overlong() && !state.ends_reply(drawn)) {
    return write_heading(std::max(headings_, kFinalHeading));
  }
  if (request_ == Request::other || !can_look_ahead_) return GoOn();
  if (ahead_.empty()) {
    if (!may_begin_doubt(drawn, state)) return GoOn();
    ahead_ = {drawn};
  }
  const Match match = match_doubt(ahead_, state.vocab());
  if (match == Match::no) return GoOn();
  if (match == Match::so_far) return Probe{ahead_};
  if (request_ != Request::problem) {
    request_ = Request::being_asked;
    return Probe{
        state.vocab().encode_continuation(paragraph_break() + std::string(kKindQuestionInAnswer))};
  }
  return write_heading(headings_);
}

bool DoubtRule::is_overlong() const {
  return headings_ > 0 && tokens_left_ <= 0 && answer_.ends_with("\n\n") &&
         !answer_.ends_with(":\n\n") && !is_in_code_fence(answer_);
}

// After the last heading, the reply ends instead.
Verdict DoubtRule::write_heading(size_t index) {
  if (index > kFinalHeading) return EndReply{StopReason::eos};
  if (index == 0) tokens_left_ = kCorrectionTokens;
  if (index == kFinalHeading) tokens_left_ = kFinalAnswerTokens;
  headings_ = index + 1;
  is_at_heading_ = true;
  return Write{paragraph_break() + std::string(kHeadings[index])};
}

void DoubtRule::after_probe(std::span<const float> logits, const ReplyState& state) {
  if (request_ == Request::being_asked) {
    const RequestKind kind = read_request_kind(logits, state.vocab());
    request_ = kind.problem >= kProblemChance ? Request::problem : Request::other;
  } else if (logits.empty()) {
    can_look_ahead_ = false;
  } else {
    ahead_.push_back(static_cast<Token>(std::ranges::max_element(logits) - logits.begin()));
  }
}

Verdict DoubtRule::after_token(const Step& step, const ReplyState& /*state*/) {
  if (!step.was_in_block) answer_ += step.bytes;
  if (!step.was_forced && !is_blank(step.bytes)) is_at_heading_ = false;
  if (tokens_left_ > 0) --tokens_left_;
  ahead_.clear();
  can_look_ahead_ = true;
  return GoOn();
}

std::string DoubtRule::paragraph_break() const {
  return answer_.ends_with("\n\n") ? "" : answer_.ends_with('\n') ? "\n" : "\n\n";
}

}  // namespace thinkcap
