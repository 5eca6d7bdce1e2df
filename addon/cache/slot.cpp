#include "cache/slot.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "cache/gap.h"

namespace thinkcap {
namespace {

constexpr size_t kMaxCheckpoints = 4;

// A shared prefix of this many tokens gets a checkpoint, so that it is not evaluated again.
constexpr size_t kWorthACheckpoint = 32;

}  // namespace

size_t Slot::reachable(size_t length) const {
  if (length >= tokens_.size() || !decoder_->shape().needs_checkpoints) return length;
  size_t best = 0;
  for (const Checkpoint& checkpoint : checkpoints_) {
    if (checkpoint.length <= length) best = checkpoint.length;
  }
  return best;
}

size_t Slot::reusable(TokenSpan sequence) const {
  const size_t shared = reachable(common_prefix(tokens_, sequence));
  const bool lacks_logits = shared == sequence.size() && shared != logits_length_;
  return lacks_logits ? reachable(shared - 1) : shared;
}

size_t Slot::reusable(TokenSpan sequence, const CacheScope& scope) const {
  if (is_in(scope)) return reusable(sequence);
  return reachable(common_prefix(tokens_, sequence.first(scope.public_tokens)));
}

void Slot::enter(const CacheScope& scope) {
  if (!is_in(scope)) rewind(scope.public_tokens);
  scope_ = scope.name;
  is_withdrawn_ = false;
}

void Slot::copy(const Slot& source, const CacheScope& scope) {
  if (restore(source.snapshot())) scope_ = source.scope_;
  enter(scope);
}

bool Slot::is_continued_by(TokenSpan sequence) const {
  return history_end_ > 0 && common_prefix(tokens_, sequence) >= history_end_;
}

void Slot::begin(TokenSpan sequence, const Prompt& prompt) {
  const size_t shared = common_prefix(tokens_, sequence);
  rewind(reusable(sequence));
  history_end_ = prompt.history_end;
  planned_.clear();
  if (!decoder_->shape().needs_checkpoints) return;
  // The old and the new prompt diverge after `shared` tokens, for example at the end of a common
  // system prompt. Later prompts will probably diverge there too, so that place gets a checkpoint.
  if (shared >= tokens_.size() + kWorthACheckpoint && shared < prompt.history_end) {
    planned_.push_back({shared, false});
  }
  planned_.push_back({prompt.history_end, prompt.answers_tool});
  commit({});
}

bool Slot::shift_to(TokenSpan sequence) {
  const std::optional<Gap> gap = find_gap(tokens_, sequence);
  if (!gap || lag_ > 0 || !decoder_->shift(id_, gap->from, gap->count)) return false;
  const auto from = tokens_.begin() + static_cast<ptrdiff_t>(gap->from);
  tokens_.erase(from, from + static_cast<ptrdiff_t>(gap->count));
  forget_beyond(gap->from);
  return true;
}

void Slot::rewind(size_t length) {
  if (length < tokens_.size()) return_to(reachable(length));
}

bool Slot::prepare_for_interruption() {
  const bool has_own = !checkpoints_.empty() && checkpoints_.back().length == tokens_.size();
  if (!decoder_->shape().needs_checkpoints || tokens_.empty() || has_own) return true;
  Bytes state = decoder_->save(id_, Decoder::StatePart::partial);
  if (state.empty()) return false;
  checkpoints_.push_back(
      {.length = tokens_.size(), .state = std::move(state), .is_for_step = true});
  return true;
}

void Slot::recover() {
  const bool forgets = decoder_->shape().needs_checkpoints;
  const bool has_own = !checkpoints_.empty() && checkpoints_.back().length == tokens_.size();
  return_to(forgets && !has_own && !tokens_.empty() ? reachable(tokens_.size() - 1)
                                                    : tokens_.size());
}

void Slot::note_loss() {
  const size_t history_end = history_end_;
  draft_.clear();
  return_to(0);
  history_end_ = history_end;
}

void Slot::return_to(size_t length) {
  forget_beyond(length);
  const bool is_restored =
      length == 0 || !decoder_->shape().needs_checkpoints ||
      decoder_->restore(id_, checkpoints_.back().state, Decoder::StatePart::partial);
  if (!is_restored || !decoder_->truncate(id_, positions_in(TokenSpan(tokens_).first(length)))) {
    length = 0;
    decoder_->truncate(id_, 0);
    forget_beyond(0);
  }
  tokens_.resize(length);
  lag_ = length - positions_in(tokens_);
}

void Slot::forget_beyond(size_t length) {
  std::erase_if(checkpoints_, [&](const Checkpoint& each) { return each.length > length; });
  if (logits_length_ > length) logits_length_ = 0;
  history_end_ = std::min(history_end_, length);
}

size_t Slot::room_before_checkpoint() const {
  for (const Plan& plan : planned_) {
    if (plan.length > tokens_.size()) return plan.length - tokens_.size();
  }
  return std::numeric_limits<size_t>::max();
}

void Slot::commit(TokenSpan added) {
  if (!added.empty()) {
    std::erase_if(checkpoints_, [](const Checkpoint& each) { return each.is_for_step; });
  }
  append(tokens_, added);
  lag_ += added.size() - positions_in(added);
  for (const Plan& plan : planned_) {
    if (plan.length == tokens_.size()) take_checkpoint(plan.is_in_tool_chain);
  }
}

bool Slot::commit_drafted(Token token) {
  if (draft_.empty() || draft_.back() != token) return false;
  draft_.pop_back();
  tokens_.push_back(token);
  return true;
}

void Slot::drop_draft() {
  if (draft_.empty()) return;
  draft_.clear();
  if (!decoder_->truncate(id_, position())) recover();
}

void Slot::begin_trial() {
  drop_draft();
  if (!decoder_->shape().needs_checkpoints) return;
  Bytes state = decoder_->save(id_, Decoder::StatePart::partial);
  if (state.empty()) return;
  checkpoints_.push_back(
      {.length = tokens_.size(), .state = std::move(state), .is_for_trial = true});
}

void Slot::end_trial(size_t start) {
  rewind(start);
  std::erase_if(checkpoints_, [](const Checkpoint& each) { return each.is_for_trial; });
}

void Slot::take_checkpoint(bool is_in_tool_chain) {
  if (tokens_.empty()) return;
  if (!checkpoints_.empty() && checkpoints_.back().length == tokens_.size()) {
    checkpoints_.back().is_for_step = false;
    return;
  }
  if (checkpoints_.size() >= kMaxCheckpoints) {
    // The next user turn can make the template rewrite a whole chain of tool calls, so the
    // checkpoint before the chain must stay. A checkpoint inside a chain is evicted instead.
    const auto minor = std::ranges::find(checkpoints_, true, &Checkpoint::is_in_tool_chain);
    checkpoints_.erase(minor == checkpoints_.end() ? checkpoints_.begin() + 1 : minor);
  }
  checkpoints_.push_back(
      {tokens_.size(), decoder_->save(id_, Decoder::StatePart::partial), is_in_tool_chain});
}

void Slot::keep_logits(std::span<const float> logits, size_t length) {
  logits_.assign(logits.begin(), logits.end());
  logits_length_ = length;
}

Snapshot Slot::snapshot() const {
  if (tokens_.empty()) return {};
  return {tokens_, decoder_->save(id_, Decoder::StatePart::whole), checkpoints_};
}

// Empties the slot, and loads `state` into the decoder's KV cache. The caller must then set the
// list of tokens.
bool Slot::load(const Bytes& state, TokenSpan tokens) {
  return_to(0);
  const bool is_loaded = !state.empty() &&
                         decoder_->restore(id_, state, Decoder::StatePart::whole) &&
                         decoder_->truncate(id_, positions_in(tokens));
  if (!is_loaded) return_to(0);
  return is_loaded;
}

bool Slot::restore(Snapshot snapshot) {
  if (snapshot.state.empty() || !load(snapshot.state, snapshot.tokens)) return false;
  tokens_ = std::move(snapshot.tokens);
  lag_ = tokens_.size() - positions_in(tokens_);
  checkpoints_ = std::move(snapshot.checkpoints);
  return true;
}

Slot::SetAside Slot::set_aside() const {
  return {*this, tokens_.empty() ? Bytes() : decoder_->save(id_, Decoder::StatePart::whole)};
}

void Slot::take_back(Slot record, const Bytes& state) {
  record.id_ = id_;
  const bool is_loaded = load(state, record.tokens_);
  *this = std::move(record);
  if (!is_loaded) note_loss();
}

void Slot::trade_places(Slot& other) {
  SetAside own = set_aside();
  SetAside others = other.set_aside();
  std::swap(id_, other.id_);
  take_back(std::move(own.record), own.state);
  other.take_back(std::move(others.record), others.state);
}

size_t Slot::size() const {
  size_t bytes = decoder_->state_size(id_) + logits_.size() * sizeof(float);
  for (const Checkpoint& checkpoint : checkpoints_) bytes += checkpoint.state.size();
  return bytes;
}

}  // namespace thinkcap
