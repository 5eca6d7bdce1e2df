#pragma once

#include <string>
#include <vector>

#include "calls/format.h"
#include "core/chat.h"
#include "core/event.h"
#include "core/segment.h"
#include "core/utf8.h"
#include "reply/call-list.h"
#include "reply/stop-filter.h"

namespace thinkcap {

// Turns a reply's segments into events for the app, and into the message that goes into the chat's
// history. Text is streamed as it comes. Text that may be a tool call is withheld from the answer
// and parsed. It is parsed again only when it has grown by 1/32, so that the total cost stays
// linear.
class ReplyWriter {
 public:
  // If the reply continues an earlier reply that broke off in a tool call, `begun_call` is the text
  // of that call so far.
  ReplyWriter(std::vector<std::string> stops, ReplyParser parser, bool single_call,
              std::string begun_call = "");

  // Writes the reply's next segments. If they close a block, `end_reason` is reported as the
  // reason.
  void write(const Segments& segments, ReasoningEnd end_reason);

  // Call this after `write` while a grammar is shaping tool calls. It streams the calls' deltas.
  // `is_whole` says that the text so far ends with a complete call.
  void note_call(bool is_whole);

  // Reports, as the reply's tool calls, whole calls that the model wrote as the last words of its
  // thought.
  void take_calls(std::vector<ToolCall> calls);

  // Ends the message, and turns the withheld text into calls or answer text. `is_cut` says that the
  // model did not end the reply itself.
  void finish(bool is_cut);

  // Returns the events that have arisen since the last `take_events`.
  std::vector<Event> take_events();

  [[nodiscard]] bool has_endless_calls() const { return has_endless_calls_; }
  [[nodiscard]] bool has_stopped() const { return stops_.has_stopped(); }
  [[nodiscard]] const std::optional<std::string>& stop_string() const { return stops_.found(); }
  [[nodiscard]] const Message& message() const { return message_; }

 private:
  void switch_to(ChunkKind kind);
  void emit(ChunkKind kind, std::string text);
  void resolve_withheld(bool is_cut);

  StopFilter stops_;
  ReplyParser parser_;
  bool single_call_;
  Utf8Assembler utf8_;
  ChunkKind kind_ = ChunkKind::raw;
  std::vector<Event> events_;
  Message message_{.role = "assistant"};

  std::string withheld_;
  size_t begun_;  // How many bytes of `withheld_` an earlier reply has shown.
  bool is_withholding_ = false;
  bool is_in_call_ = false;
  size_t whole_calls_ = 0;  // How many bytes of `withheld_` are complete calls.
  size_t parsed_ = 0;       // How many bytes of `withheld_` have been parsed for deltas.
  CallList calls_;
  bool has_endless_calls_ = false;
};

}  // namespace thinkcap
