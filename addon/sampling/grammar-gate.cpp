#include "sampling/grammar-gate.h"

#include <algorithm>

#include "sampling/candidates.h"

namespace thinkcap {
namespace {

using Kind = Constraint::Kind;
using Channel = ReasoningTracker::Channel;

// A trigger comes early in withheld text or not at all. The limit keeps the search constant.
constexpr size_t kTriggerWindow = 256;

// `text`, then whatever the segments add to it. A new message's header starts it afresh.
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

}  // namespace

GrammarGate::GrammarGate(const Vocab& vocab, std::optional<Constraint> constraint)
    : vocab_(&vocab) {
  if (!constraint) return;
  grammar_ = constraint->grammar;
  rules_ = std::make_shared<const Constraint>(std::move(*constraint));
}

void GrammarGate::steer(ReasoningBudget& budget) {
  if (!rules_ || rules_->kind == Kind::optional_call || is_bound()) return;
  if (budget.in_block() || budget.forced()) return;

  const ReplyFormat& format = budget.format();
  const bool may_reason = format.has_reasoning() && format.block == ReplyFormat::Block::unopened &&
                          !has_reasoned_ && phase_ != Phase::leading && !budget.tracker().sealed();
  if (may_reason) {
    // Where both channels begin with markup, one token cannot tell which the model wants.
    if (format.lead.empty()) {
      phase_ = Phase::choosing;
    } else {
      budget.force(format.open);
    }
    return;
  }
  if (phase_ != Phase::leading) budget.force(rules_->lead);
  phase_ = Phase::leading;
  if (!budget.forced()) bind(budget);
}

void GrammarGate::bind(ReasoningBudget& budget) {
  phase_ = Phase::bound;
  budget.tracker().lock(rules_->kind == Kind::answer ? Channel::answer : Channel::withheld);
}

void GrammarGate::apply(llama_token_data_array& candidates, const ReasoningBudget& budget) const {
  if (!rules_ || budget.forced()) return;
  if (is_bound()) return apply_bound(candidates);
  if (phase_ != Phase::choosing) {
    return keep_if(candidates, [&](Token token) { return is_safe_before_binding(token, budget); });
  }
  const Token opener = vocab_->encode_continuation(budget.format().open).front();
  const std::span all(candidates.data, candidates.size);
  const auto found = std::ranges::find(all, opener, &llama_token_data::id);
  const float logit = found == all.end() ? kRuledOut : found->logit;
  if (rules_->lead.empty()) {
    apply_bound(candidates);
  } else {
    const Token leader = vocab_->encode_continuation(rules_->lead).front();
    keep_if(candidates, [&](Token token) { return token == leader; });
  }
  if (found != all.end()) found->logit = logit;
}

void GrammarGate::apply_bound(llama_token_data_array& candidates) const {
  keep_if(candidates, [&](Token token) {
    // The grammar would take a control token for its name, which the answer never shows.
    if (rules_->kind == Kind::answer) return vocab_->is_end(token) || !vocab_->is_control(token);
    // The grammars of calls also allow nothing, and nothing but whitespace.
    return has_text_ || !(vocab_->is_end(token) || (has_blank_ && is_blank(vocab_->piece(token))));
  });
  if (!ends_with_call()) return grammar_->apply(candidates);

  // Denying a model whitespace after its call could push it into another. `accept` ends it there.
  const std::span all(candidates.data, candidates.size);
  const Candidates before(all.begin(), all.end());
  grammar_->apply(candidates);
  for (size_t i = 0; i < all.size(); ++i) {
    if (is_blank(vocab_->piece(all[i].id))) all[i].logit = before[i].logit;
  }
}

// One token can end a tag and go on. What follows the tag in it must not escape the grammar.
bool GrammarGate::is_safe_before_binding(Token token, const ReasoningBudget& budget) const {
  Segments segments;
  const ReasoningTracker after = budget.preview(token, segments);
  if (const std::optional<std::string> text = triggered_text(segments)) {
    return rules_->triggers_are_recipients || Grammar(*grammar_).accept(*text);
  }
  if (rules_->kind == Kind::optional_call) return true;
  if (vocab_->is_end(token)) return budget.is_capped();  // A cap turns it into the end tag.
  return !has(segments, Segment::Kind::closing) || (!after.has_answer() && is_blank(after.held()));
}

std::optional<std::string> GrammarGate::triggered_text(const Segments& segments) const {
  if (rules_->triggers.empty()) return std::nullopt;
  const std::string text = with_withheld(withheld_, segments);
  for (const std::string& trigger : rules_->triggers) {
    const size_t at = text.find(trigger);
    if (at != std::string::npos) return text.substr(rules_->triggers_are_recipients ? 0 : at);
  }
  return std::nullopt;
}

bool GrammarGate::opens_block(Token token, const ReasoningBudget& budget) const {
  const ReplyFormat& format = budget.format();
  if (token != vocab_->encode_continuation(format.open).front()) return false;
  // The '[' of "[THINK]" also begins a JSON array. A call loses nothing by coming after a thought.
  return rules_->kind != Kind::answer || vocab_->piece(token).starts_with(format.start_tag) ||
         !Grammar(*grammar_).accept(token);
}

void GrammarGate::accept(Token token, ReasoningBudget& budget) {
  if (!rules_) return budget.accept(token);
  const bool was_forced = budget.forced().has_value();
  std::string opened;
  if (phase_ == Phase::choosing && !was_forced) {
    if (opens_block(token, budget)) {
      opened = budget.format().open;
      phase_ = Phase::free;
    } else if (!rules_->lead.empty()) {
      opened = rules_->lead;
      phase_ = Phase::leading;
    } else {
      bind(budget);
    }
  } else if (phase_ == Phase::choosing) {
    phase_ = Phase::free;
  }

  budget.accept(token);
  if (is_bound()) {
    is_over_ = !grammar_->accept(token);
    (is_blank(vocab_->piece(token)) ? has_blank_ : has_text_) = true;
    return;
  }
  if (!opened.empty()) budget.force(opened.substr(vocab_->piece(token).size()));

  const Segments& segments = budget.segments();
  if (const std::optional<std::string> text = triggered_text(segments)) {
    has_text_ = grammar_->accept(*text);
    if (has_text_) return bind(budget);
  }
  withheld_ = with_withheld(std::move(withheld_), segments);

  if (!has(segments, Segment::Kind::closing)) return;
  has_reasoned_ = true;
  if (was_forced || rules_->kind == Kind::optional_call) return;
  // The model closed the block itself. The template's text after the tag is still to come.
  const ReplyFormat& format = budget.format();
  const std::string rest =
      format.close.substr(format.close.find(format.end_tag) + format.end_tag.size());
  budget.force(vocab_->piece(token).ends_with('\n') ? trim(rest) : rest);
}

bool GrammarGate::ends_with_call() const {
  return is_in_call() && has_text_ && !is_over_ && grammar_->is_complete();
}

}  // namespace thinkcap
