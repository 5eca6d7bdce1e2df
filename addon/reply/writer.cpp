#include "reply/writer.h"

#include <utility>

namespace thinkcap {
namespace {

using Chunk = ChunkKind;

Chunk chunk_kind_of(Segment::Kind kind) {
  if (kind == Segment::Kind::reasoning) return Chunk::reasoning;
  return kind == Segment::Kind::answer ? Chunk::answer : Chunk::raw;
}

}  // namespace

ReplyWriter::ReplyWriter(std::vector<std::string> stops, ReplyParser parser, bool single_call,
                         std::string begun_call)
    : stops_(std::move(stops)),
      parser_(std::move(parser)),
      single_call_(single_call),
      withheld_(std::move(begun_call)),
      begun_(withheld_.size()) {}

void ReplyWriter::write(const Segments& segments, ReasoningEnd end_reason) {
  using Kind = Segment::Kind;
  for (const auto& [kind, bytes] : segments) {
    if (has_stopped()) return;
    if (kind == Kind::stray) continue;
    switch_to(chunk_kind_of(kind));
    const std::string text = utf8_.feed(bytes);
    emit(kind_, kind == Kind::answer ? stops_.feed(text) : text);

    if (kind != Kind::markup) is_withholding_ = kind == Kind::withheld;
    if (is_withholding_) withheld_ += bytes;
    if (kind == Kind::closing) events_.emplace_back(ReasoningEnded{end_reason});
    if (kind == Kind::opening && !message_.reasoning.empty()) {
      events_.emplace_back(TextChunk{Chunk::block_break, "\n\n"});
      message_.reasoning += "\n\n";
    }
  }
}

void ReplyWriter::switch_to(Chunk kind) {
  if (kind == kind_) return;
  const std::string held = stops_.flush();
  emit(kind_, held + utf8_.flush());
  kind_ = kind;
}

void ReplyWriter::emit(Chunk kind, std::string text) {
  if (text.empty()) return;
  if (kind == Chunk::reasoning) message_.reasoning += text;
  if (kind == Chunk::answer || kind == Chunk::late_answer || kind == Chunk::cut_call)
    message_.content += text;
  events_.emplace_back(TextChunk{kind, std::move(text)});
}

void ReplyWriter::note_call(bool is_whole) {
  is_in_call_ = true;
  if (is_whole) whole_calls_ = withheld_.size();
  if (withheld_.size() <= parsed_ + parsed_ / 32 || utf8_.in_character()) return;
  parsed_ = withheld_.size();
  std::optional<ParsedReply> parsed = parser_(withheld_, Extent::so_far);
  if (!parsed) return;
  if (single_call_ && parsed->calls.size() > 1) parsed->calls.resize(1);
  calls_.update(parsed->calls, events_);
  has_endless_calls_ = calls_.is_endless();
}

void ReplyWriter::take_calls(std::vector<ToolCall> calls) {
  if (single_call_ && calls.size() > 1) calls.resize(1);
  message_.tool_calls = CallList().finish(calls, events_);
}

void ReplyWriter::finish(bool is_cut) {
  // A character that the token limit cut in half is dropped, and not replaced by U+FFFD.
  if (is_cut) utf8_.flush();
  switch_to(Chunk::raw);
  if (has_endless_calls_) {
    message_.tool_calls = calls_.finish_endless(events_);
  } else if (!is_blank(withheld_)) {
    resolve_withheld(is_cut);
  }
}

void ReplyWriter::resolve_withheld(bool is_cut) {
  const size_t length = is_in_call_ ? whole_calls_ : withheld_.size();
  std::optional<ParsedReply> parsed;
  if (length > 0) parsed = parser_(withheld_.substr(0, length), Extent::whole);

  // Without a grammar, a call counts as complete only if the model ended the reply itself.
  const bool is_doubtful = parsed && !parsed->calls.empty() && is_cut && !is_in_call_;
  const bool is_lost =
      parsed && parsed->calls.empty() && parsed->content.empty() && message_.content.empty();
  const Chunk rest = is_cut && (is_in_call_ || is_doubtful) ? Chunk::cut_call : Chunk::late_answer;
  if (!parsed || is_doubtful || is_lost) {
    return emit(rest, to_valid_utf8(withheld_.substr(begun_)));
  }

  if (parsed->calls.empty() || !is_blank(parsed->content)) {
    emit(Chunk::late_answer, parsed->content);
  }
  if (single_call_ && parsed->calls.size() > 1) parsed->calls.resize(1);
  message_.tool_calls = calls_.finish(parsed->calls, events_);
  emit(rest, trim(to_valid_utf8(withheld_.substr(length))));
}

std::vector<Event> ReplyWriter::take_events() { return std::exchange(events_, {}); }

}  // namespace thinkcap
