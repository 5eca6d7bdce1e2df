#include "schedule/job.h"

#include <algorithm>
#include <utility>

namespace thinkcap {
namespace {

// A slide is prepared this many tokens before the context is full.
constexpr size_t kSlideLead = 16;

// The estimate of the next step's time is multiplied by this margin, because a step on a busy or
// hot device may take longer than recent steps did.
constexpr double kStepMargin = 1.25;

// Near its end time, an answer stops at the next end of a sentence. "Near" means that fewer than
// kSentenceSteps steps are left, and also less than kSentenceShare of the time that was left at the
// first token.
constexpr double kSentenceSteps = 16;
constexpr double kSentenceShare = 0.1;

double rate(size_t count, double seconds) {
  return seconds > 0 ? static_cast<double>(count) / seconds : 0;
}

}  // namespace

Job::Job(Parts parts)
    : parts_(std::move(parts)),
      sequence_(parts_.window.prompt().tokens),
      prompt_size_(sequence_.size()) {
  stats_.context_slides = parts_.slides;
  stats_.shortened_results = parts_.shortened_results;
}

bool Job::fetches_state_for(const Slot& slot) const {
  const bool wants_preamble = preamble_.fetch && slot.reusable(sequence_) < preamble_.length;
  const size_t cached = wants_preamble ? preamble_.length : common_prefix(slot.tokens(), sequence_);
  if (parts_.hooks.fetch_state && parts_.hooks.fetch_state(sequence_, cached)) return true;
  if (wants_preamble) preamble_.fetch();
  return wants_preamble;
}

void Job::start(Slot& slot, Speculation speculation) {
  slot_ = &slot;
  speculation_ = std::move(speculation);
  started_ = Clock::now();
  prepare_slide();
  follow_reply();
  // Scoring needs the logits of every token, and a KV cache does not keep logits.
  if (parts_.scorer) slot.rewind(0);
  slot.begin(sequence_, parts_.window.prompt());
  stats_.cached_prompt_tokens = std::min(slot.tokens().size(), prompt_size_);
  report_prefill(stats_.cached_prompt_tokens);
  if (is_scoring() && parts_.scorer->next() == 0) emit(parts_.scorer->score(sequence_[0], {}));
}

TokenSpan Job::pending() const { return sequence().subspan(slot_->tokens().size()); }

size_t Job::room_before_stop() const {
  const size_t done = slot_->tokens().size();
  const size_t room = slot_->room_before_checkpoint();
  return done < preamble_.length ? std::min(room, preamble_.length - done) : room;
}

const ImagePiece* Job::next_piece() const {
  const std::vector<ImagePiece>& pieces = parts_.window.prompt().pieces;
  const auto next = std::ranges::find_if(pieces, [&](const ImagePiece& piece) {
    return piece.at + piece.size > slot_->tokens().size();
  });
  return next == pieces.end() ? nullptr : &*next;
}

TokenSpan Job::pending_text() const {
  const ImagePiece* piece = next_piece();
  if (piece == nullptr) return pending();
  return pending().first(piece->at - std::min(piece->at, slot_->tokens().size()));
}

Decoder::Outcome Job::evaluate_image(Vision& vision) {
  const ImagePiece& piece = *next_piece();
  // The slot can end inside an image only after a hash collision, in which another image's
  // placeholder ids begin like this image's. Those ids are removed.
  if (slot_->tokens().size() > piece.at) {
    slot_->rewind(piece.at);
    return Decoder::Outcome::ok;
  }
  const auto [outcome, milliseconds] = vision.evaluate(piece, slot_->id(), slot_->position());
  stats_.vision_encode_ms += milliseconds;
  if (outcome == Decoder::Outcome::ok) commit(piece.size, {});
  return outcome;
}

Chances Job::forecast(size_t limit) {
  if (trial_start_) return {};
  const JobLimits& limits = parts_.limits;
  const size_t room = std::min(limit, limits.context - sequence_.size());
  const size_t useful =
      limits.predict < 0 ? room : std::min(room, limits.predict - stats_.generated_tokens - 1);
  Chances chances = speculation_.forecast(sequence_, useful);
  chances.resize(room, 0);
  return chances;
}

void Job::commit(size_t count, TokenSpan draft) {
  slot_->commit(pending().first(count));
  slot_->hold_draft(draft);
  stats_.draft_tokens += draft.size();
  if (has_sampled()) return;
  const size_t done = std::min(slot_->tokens().size(), prompt_size_);
  stats_.cached_prompt_tokens =
      std::min(stats_.cached_prompt_tokens, slot_->tokens().size() - count);
  stats_.prompt_tokens = done - stats_.cached_prompt_tokens;
  stats_.pp_tps = rate(stats_.prompt_tokens, seconds_since(started_));
  report_prefill(done);
  if (slot_->tokens().size() == preamble_.length) std::exchange(preamble_, {}).store(*slot_);
}

void Job::score(size_t count, const std::function<std::span<float>(size_t)>& logits_within) {
  const size_t end = slot_->tokens().size();
  while (is_scoring() && parts_.scorer->next() <= end) {
    const size_t place = parts_.scorer->next();
    emit(parts_.scorer->score(sequence_[place], logits_within(place + count - end)));
  }
}

void Job::report_prefill(size_t done) {
  if (std::exchange(prefill_reported_, done) != done) emit(PrefillProgress{done, prompt_size_});
}

size_t Job::fork_within(size_t count) const {
  if (!trial_start_ || has_sampled()) return 0;
  const size_t done = slot_->tokens().size();
  const size_t fork = *trial_start_ + parts_.reply.trial_lead();
  return fork > done && fork <= done + count ? fork - done : 0;
}

void Job::keep_logits_at_fork(std::span<const float> logits) {
  slot_->keep_logits(logits, *trial_start_ + parts_.reply.trial_lead());
}

void Job::advance(std::span<float> logits) {
  if (trial_start_) return read_trial(logits);
  if (!has_sampled()) slot_->keep_logits(logits, sequence_.size());
  if (parts_.limits.prefill_only || parts_.limits.predict == 0) {
    stop_ = parts_.limits.prefill_only ? StopReason::eos : StopReason::prediction_limit;
    return;
  }
  parts_.reply.read(logits);
  if (!has_sampled()) first_token_ = Clock::now();
  take_drawn();
}

void Job::read_trial(std::span<float> logits) {
  const size_t lead = parts_.reply.trial_lead();
  parts_.reply.read(logits);
  if (move_to_next_trial()) return;
  end_trial(lead);
  take_drawn();
  // If the reply has added no token and the slot has kept no logits for this place, the last token
  // is rewound, so that evaluating it again gives the logits.
  slot_->rewind(stop_ ? common_prefix(slot_->tokens(), sequence_) : slot_->reusable(sequence_));
}

void Job::take_drawn() {
  const std::optional<Token> token = take_next();
  follow_reply();
  if (token && has_sampled() && speculation_.is_on() && !stop_)
    speculation_.note(*token, parts_.reply.fixed_tokens());
}

void Job::follow_draft(const LogitsAfter& logits_after) {
  size_t drafted = 0;
  while (!stop_ && pending().size() == 1 && slot_->commit_drafted(pending().front())) {
    ++stats_.accepted_draft_tokens;
    advance(logits_after(++drafted));
  }
  slot_->drop_draft();
}

void Job::follow_reply() {
  if (parts_.limits.prefill_only) return;
  if (trial_start_ && parts_.reply.trial().empty()) end_trial();
  while (!stop_ && !trial_start_) {
    if (take_next()) continue;
    if (parts_.reply.trial().empty()) break;
    begin_trial();
  }
  emit_reply_events();
}

std::optional<double> Job::deadline() const {
  const std::optional<double> answer_due = parts_.reply.deadline();
  return answer_due || has_sampled() ? answer_due : parts_.limits.end_time;
}

// A prompt's decode can be interrupted, so a job that is still in its prompt needs no margin, and
// goes on until its end time.
void Job::check_end_time(double now, double next_step) {
  if (!has_end_time() || stop_) return;
  const double left = *parts_.limits.end_time - now;
  if (left <= (has_sampled() ? kStepMargin * next_step : 0)) {
    stop_ = StopReason::time_limit;
    return;
  }
  if (!has_sampled()) return;
  if (!time_at_first_token_) time_at_first_token_ = left;
  if (left < std::min(kSentenceSteps * next_step, kSentenceShare * *time_at_first_token_)) {
    parts_.reply.note_end_is_near();
  }
}

// Appends the reply's trial to the sequence. A trial before the first token shares the prompt's
// batch. Such a trial needs no checkpoint of its own, because the checkpoint at the end of the
// history can take it back.
void Job::begin_trial() {
  const TokenSpan trial = parts_.reply.trial();
  if (sequence_.size() + trial.size() > parts_.limits.context) return parts_.reply.skip_trial();
  if (has_sampled()) slot_->begin_trial();
  trial_start_ = sequence_.size();
  append(sequence_, trial);
}

// If the reply wants another trial at once, puts the new trial in place of the old and returns
// true. The slot keeps the first tokens that the two trials share.
bool Job::move_to_next_trial() {
  const TokenSpan trial = parts_.reply.trial();
  if (trial.empty() || *trial_start_ + trial.size() > parts_.limits.context) return false;
  sequence_.resize(*trial_start_);
  append(sequence_, trial);
  const size_t kept = std::min(common_prefix(slot_->tokens(), sequence_), sequence_.size() - 1);
  stats_.trial_tokens += slot_->tokens().size() - kept;
  slot_->rewind(kept);
  return true;
}

// Removes the trial from the sequence. The slot keeps the trial's first `kept` tokens.
void Job::end_trial(size_t kept) {
  const size_t start = *std::exchange(trial_start_, std::nullopt);
  stats_.trial_tokens += std::max(slot_->tokens().size(), start) - start;
  sequence_.resize(start);
  slot_->end_trial(start + kept);
}

void Job::leave_slot() {
  slot_->drop_draft();
  if (trial_start_) end_trial();
}

std::optional<Token> Job::take_next() {
  const std::optional<Token> token = parts_.reply.next();
  stop_ = parts_.reply.stop();
  if (!token) return std::nullopt;
  sequence_.push_back(*token);
  if (has_sampled()) ++stats_.generated_tokens;
  prepare_slide();
  if (!stop_) stop_ = limit_reached();
  return token;
}

std::optional<StopReason> Job::limit_reached() {
  const JobLimits& limits = parts_.limits;
  if (has_sampled() && std::cmp_equal(stats_.generated_tokens, limits.predict)) {
    return StopReason::prediction_limit;
  }
  if (sequence_.size() >= limits.context && !slide()) return StopReason::context_overflow;
  return std::nullopt;
}

// A slide renders the history again, so another thread does the rendering shortly before the
// context is full.
void Job::prepare_slide() {
  const JobLimits& limits = parts_.limits;
  const bool is_near = sequence_.size() + kSlideLead >= limits.context;
  if (limits.slide_by == 0 || !is_near || next_window_.valid()) return;
  next_window_ = std::async([window = parts_.window, wanted = limits.slide_by]() mutable {
    const size_t freed = window.slide(wanted);
    return std::pair(std::move(window), freed);
  });
}

bool Job::slide() {
  const size_t wanted = parts_.limits.slide_by;
  if (wanted == 0) return false;
  const TokenSpan reply = sequence().subspan(prompt_size_);
  auto [window, freed] = next_window_.get();
  parts_.window = std::move(window);
  // If dropping old turns frees too few tokens, the reply loses its own beginning, though never its
  // last token.
  const size_t cut = std::min(wanted - std::min(wanted, freed), reply.size() - 1);
  if (freed + cut == 0) return false;

  const Prompt& prompt = parts_.window.prompt();
  Tokens shorter = prompt.tokens;
  append(shorter, reply.subspan(cut));
  sequence_ = std::move(shorter);
  prompt_size_ = prompt.tokens.size();
  ++stats_.context_slides;
  preamble_ = {};
  speculation_.restart();
  slot_->drop_draft();
  slot_->shift_to(sequence_);
  // The last token is evaluated again even if it is cached, as its logits are needed.
  slot_->begin(sequence_, prompt);
  slot_->rewind(sequence_.size() - 1);
  return true;
}

// Events of text that is forced before the first token stay in the reply until that token is
// sampled, so that no output comes before the prefill has ended.
void Job::emit_reply_events() {
  if (!has_sampled()) return;
  for (const Event& event : parts_.reply.take_events()) emit(event);
}

void Job::emit(const Event& event) {
  if (has_ended_) return;
  has_ended_ = is_last(event);
  parts_.hooks.emit(event);
}

void Job::end() {
  if (has_ended_) return;
  const Clock::time_point now = Clock::now();
  stats_.stop_reason = stop_.value_or(StopReason::cancelled);
  if (first_token_) {
    leave_slot();
    parts_.reply.finish(stats_);
    emit_reply_events();
    stats_.ttft = 1000 * seconds_between(parts_.received, *first_token_);
    // The rate counts the tokens that were sampled after the first, which comes from the prefill.
    // An end-of-generation token was sampled too, but is not in `generated_tokens`.
    const size_t decoded = stats_.generated_tokens - (stop_ == StopReason::eos ? 0 : 1);
    stats_.tps = rate(decoded, seconds_between(*first_token_, now));
  }
  if (!parts_.reply.shares().empty()) emit(ChoiceShares{parts_.reply.shares()});
  const bool is_cut_short =
      !stop_ || stop_ == StopReason::cancelled || stop_ == StopReason::time_limit;
  if (parts_.hooks.on_end && (has_sampled() || !is_cut_short)) {
    const Message* reply = has_sampled() ? &parts_.reply.message() : nullptr;
    parts_.hooks.on_end(*slot_, reply, stats_.stop_reason);
  }
  stats_.cache_tokens = slot_ == nullptr ? 0 : slot_->tokens().size();
  emit(stats_);
}

}  // namespace thinkcap
