#include "reply/reply.h"

#include <utility>

namespace thinkcap {

Reply::Reply(Parts parts) : parts_(std::move(parts)) {
  if (state().in_block() && !state().format().is_continued) {
    parts_.writer.write({{Segment::Kind::opening, state().format().open}}, ReasoningEnd::none);
  }
}

std::optional<Token> Reply::next() {
  if (stop()) return std::nullopt;
  const std::optional<AddedToken> added = parts_.controller.next();
  if (!added) return std::nullopt;
  parts_.sampler.accept(added->token);
  if (parts_.logprobs) {
    parts_.logprobs->note_token(added->token, !added->was_forced, added->segments,
                                state().held_bytes());
  }
  parts_.writer.write(added->segments, state().end_reason());
  const GrammarRule& grammar = parts_.controller.grammar();
  if (grammar.is_in_call()) parts_.writer.note_call(grammar.ends_with_call());
  return added->token;
}

void Reply::read(std::span<float> logits) {
  ReplyController& controller = parts_.controller;
  if (!trial().empty()) return controller.read_trial(logits);
  if (parts_.logprobs) parts_.logprobs->note_logits(logits);
  const Token drawn = parts_.sampler.sample(
      logits, [&](Token token) { return controller.allows(token); },
      [&](Token token) { return controller.grammar_allows(token); },
      [&](Token token) { controller.grammar().note_refused(token); });
  controller.offer(drawn);
}

std::optional<StopReason> Reply::stop() const {
  if (parts_.writer.has_stopped()) return StopReason::antiprompt;
  if (parts_.writer.has_endless_calls()) return StopReason::loop;
  return parts_.controller.stop();
}

std::vector<Event> Reply::take_events() {
  std::vector<Event> events = parts_.writer.take_events();
  if (!parts_.logprobs) return events;
  while (auto entry = parts_.logprobs->take_within(message().content.size())) {
    events.emplace_back(std::move(*entry));
  }
  return events;
}

void Reply::finish(Stats& stats) {
  const bool is_cut = stats.stop_reason != StopReason::eos;
  const Segments rest = parts_.controller.flush(is_cut);
  if (parts_.logprobs) parts_.logprobs->note_segments(rest);
  parts_.writer.write(rest, ReasoningEnd::none);
  parts_.writer.finish(is_cut);
  if (message().tool_calls.empty()) parts_.writer.take_calls(state().calls_in_thought());
  stats.stop_string = parts_.writer.stop_string();
  stats.reasoning_tokens = state().thought().tokens();
  stats.reasoning_end = state().in_block() ? ReasoningEnd::none : state().end_reason();
}

Tokens Reply::fixed_tokens() {
  const std::string text = parts_.controller.grammar().fixed_text();
  return text.empty() ? Tokens() : state().vocab().encode_continuation(text);
}

std::optional<double> Reply::deadline() const {
  return state().phase() == ReasoningPhase::answering ? std::nullopt : parts_.deadline;
}

void Reply::note_time(double now, double due, double next_step, const DecodeSpeed& speed) {
  if (!thinking_since_) thinking_since_ = now;
  parts_.controller.note_time({due - now, due - *thinking_since_, next_step, speed});
}

}  // namespace thinkcap
