#include "reply/rules/grammar.h"

namespace thinkcap {
namespace {

using Kind = Constraint::Kind;
using Channel = ReasoningTracker::Channel;

// A trigger is text that commits the model to a call. It comes early in withheld text or not at
// all, so only about this many bytes are searched. That keeps the work for each token constant.
constexpr size_t kTriggerWindow = 256;

// Returns `text` with the withheld segments appended. Any other segment, such as a new message's
// header, starts the text afresh.
std::string with_withheld(std::string text, const Segments& segments) {
  for (const Segment& segment : segments) {
    if (segment.kind != Segment::Kind::withheld) {
      text.clear();
    } else if (text.size() < kTriggerWindow) {
      text += segment.text;
    }
  }
  return text;
}

std::optional<Token> first_token_of(const std::string& text, const Vocab& vocab) {
  const Tokens tokens = vocab.encode_continuation(text);
  return tokens.empty() ? std::nullopt : std::optional(tokens.front());
}

// The token with which the model can open a block. A model that is not known to reason must choose
// the whole start tag itself, so for such a model the tag has to be one token.
std::optional<Token> block_opener_of(const ReplyFormat& format, const Vocab& vocab) {
  if (format.possible_tags.empty()) return first_token_of(format.open, vocab);
  const Tokens tag = vocab.encode_continuation(format.possible_tags.front().start);
  return tag.size() == 1 ? std::optional(tag.front()) : std::nullopt;
}

}  // namespace

GrammarRule::GrammarRule(const Vocab& vocab, const ReplyFormat& format,
                         std::optional<Constraint> constraint)
    : vocab_(&vocab) {
  if (!constraint) return;
  grammar_ = constraint->grammar;
  has_text_ = constraint->has_begun;
  block_opener_ = block_opener_of(format, vocab);
  lead_opener_ = first_token_of(constraint->lead, vocab);
  constraint_ = std::make_shared<const Constraint>(std::move(*constraint));
  if (constraint_->calls_instead) fork_.emplace(vocab, constraint_);
}

Verdict GrammarRule::before_draw(const ReplyState& state) {
  const bool has_all_calls = is_over_ || (ends_with_call() && constraint_->single_call);
  if (has_all_calls) return EndReply{StopReason::eos};
  if (!constraint_ || constraint_->kind == Kind::optional_call || is_bound() || state.in_block()) {
    return GoOn();
  }
  if (phase_ == Phase::leading) return bind(state);
  if (phase_ == Phase::forking) return GoOn();

  const ReplyFormat& format = state.format();
  const bool may_reason = block_opener_ && format.block == ReplyFormat::Block::unopened &&
                          state.phase() == ReasoningPhase::before;
  if (may_reason) {
    // If the thought and the answer both begin with markup, one token cannot tell which the model
    // wants. So the block is opened for the model.
    if (!format.lead.empty()) return Write{.text = format.open};
    phase_ = Phase::choosing;
    return GoOn();
  }
  if (!fork_ && !lead_opener_) return bind(state);
  phase_ = fork_ ? Phase::forking : Phase::leading;
  return Write{.text = fork_ ? "" : constraint_->lead};
}

Verdict GrammarRule::demand_call(bool is_next, const ReplyState& state) {
  Constraint calls = constraint_->calls_instead ? *constraint_->calls_instead : *constraint_;
  calls.kind = Kind::required_call;
  grammar_ = calls.grammar;
  lead_opener_ = first_token_of(calls.lead, *vocab_);
  constraint_ = std::make_shared<const Constraint>(std::move(calls));
  fork_.reset();
  if (is_next) block_opener_.reset();
  return is_next ? before_draw(state) : GoOn();
}

Verdict GrammarRule::bind(const ReplyState& state) {
  phase_ = Phase::bound;
  // An answer that began like a call has been withheld so far. The rest of that answer is withheld
  // too, to keep its text in order.
  const bool streams =
      constraint_->kind == Kind::answer && state.tracker().channel() != Channel::withheld;
  return Write{.channel = streams ? Channel::answer : Channel::withheld};
}

bool GrammarRule::allows(Token token, const ReplyState& state) const {
  if (!constraint_) return true;
  if (is_bound()) return allows_when_bound(token);
  if (phase_ == Phase::forking) return fork_->allows(token);
  if (phase_ != Phase::choosing) return is_safe_before_binding(token, state);
  if (token == block_opener_) return true;
  if (fork_) return fork_->allows(token);
  return lead_opener_ ? token == lead_opener_ : allows_when_bound(token);
}

void GrammarRule::note_refused(Token token) {
  if (fork_ && (phase_ == Phase::choosing || phase_ == Phase::forking)) fork_->note_refused(token);
}

bool GrammarRule::allows_when_bound(Token token) const {
  const bool is_end = vocab_->is_end(token);
  if (constraint_->kind == Kind::answer) {
    // The grammar would match a control token by its name, but the answer never shows that name. So
    // control tokens are refused.
    return (is_end || !vocab_->is_control(token)) && grammar_->allows(token);
  }
  // The grammars of calls also match empty text, and text that is only whitespace. So until a call
  // has begun, the model may not end the reply or write a second blank token.
  if (!has_text_ && (is_end || (has_blank_ && is_blank(vocab_->piece(token))))) return false;
  // Whitespace is allowed after a whole call, as refusing whitespace could push the model into
  // another call. If the grammar does not take the whitespace, the reply ends there.
  return (ends_with_call() && is_blank(vocab_->piece(token))) || grammar_->allows(token);
}

// One token can finish a tag and hold more text after it. That text must not escape the grammar.
bool GrammarRule::is_safe_before_binding(Token token, const ReplyState& state) const {
  Segments segments;
  const ReasoningTracker after = state.preview(token, segments);
  if (const std::optional<std::string> text = triggered_text(segments)) {
    return constraint_->triggers_are_recipients || Grammar(*grammar_).accept(*text);
  }
  if (constraint_->kind == Kind::optional_call) return true;
  // AnswerGuard replaces an end token with the block's close, if an answer is guaranteed.
  if (vocab_->is_end(token)) return state.guarantees_answer();
  return !has(segments, Segment::Kind::closing) || (!after.has_answer() && is_blank(after.held()));
}

std::optional<std::string> GrammarRule::triggered_text(const Segments& segments) const {
  if (constraint_->triggers.empty()) return std::nullopt;
  const std::string text = with_withheld(withheld_, segments);
  for (const std::string& trigger : constraint_->triggers) {
    const size_t at = text.find(trigger);
    if (at != std::string::npos) return text.substr(constraint_->triggers_are_recipients ? 0 : at);
  }
  return std::nullopt;
}

bool GrammarRule::opens_block(Token token, const ReplyFormat& format) const {
  if (token != block_opener_) return false;
  // The opener may also begin the constrained text: the '[' of "[THINK]" also begins a JSON array.
  // For an answer, such a token goes to the grammar. For a call, it opens the block, as a call
  // loses nothing by coming after a thought.
  return constraint_->kind != Kind::answer || vocab_->piece(token).starts_with(format.start_tag) ||
         !grammar_->allows(token);
}

Verdict GrammarRule::before_token(Token token, bool was_forced, const ReplyState& state) {
  if (phase_ != Phase::choosing && phase_ != Phase::forking) return GoOn();
  const bool opens = phase_ == Phase::choosing && opens_block(token, state.format());
  phase_ = Phase::free;
  if (was_forced) return GoOn();
  if (!opens) return begin_with(token, state);
  const std::string& open = state.format().open;
  return Write{.text = open.substr(std::min(open.size(), vocab_->piece(token).size()))};
}

// Handles a token with which the model begins the constrained text, or the lead before that text.
Verdict GrammarRule::begin_with(Token token, const ReplyState& state) {
  std::string lead = constraint_->lead;
  if (fork_) {
    phase_ = Phase::forking;
    std::optional<Fork::Branch> branch = fork_->take(token);
    if (!branch) return GoOn();
    constraint_ = std::move(branch->constraint);
    grammar_ = std::move(branch->grammar);
    lead = std::move(branch->lead);
  }
  if (lead.empty()) return bind(state);
  phase_ = Phase::leading;
  return Write{.text = lead.substr(vocab_->piece(token).size())};
}

Verdict GrammarRule::after_token(const AddedToken& added, const ReplyState& state) {
  if (!constraint_) return GoOn();
  if (is_bound()) {
    is_over_ = !grammar_->accept(added.token);
    (is_blank(vocab_->piece(added.token)) ? has_blank_ : has_text_) = true;
    return GoOn();
  }
  if (phase_ == Phase::leading) return GoOn();
  if (const std::optional<std::string> text = triggered_text(added.segments)) {
    has_text_ = grammar_->accept(*text);
    if (has_text_) return bind(state);
  }
  withheld_ = with_withheld(std::move(withheld_), added.segments);

  const bool model_has_closed = !added.was_forced && has(added.segments, Segment::Kind::closing);
  if (!model_has_closed || constraint_->kind == Kind::optional_call) return GoOn();
  // The model has written the end tag itself. The template's text after that tag is forced.
  const ReplyFormat& format = state.format();
  const std::string rest =
      format.close.substr(format.close.find(format.end_tag) + format.end_tag.size());
  return Write{.text = vocab_->piece(added.token).ends_with('\n') ? trim(rest) : rest};
}

bool GrammarRule::ends_with_call() const {
  return is_in_call() && has_text_ && !is_over_ && grammar_->is_complete();
}

}  // namespace thinkcap
