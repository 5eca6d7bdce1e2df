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

// Turns a reply's segments into events, and into the message that goes into a history.
// Text streams as it comes; a tool call is parsed again whenever it has grown by a 32nd, so that
// the cost stays linear.
class ReplyWriter {
 public:
  // `begun_call`: the beginning of a call that the reply goes on with.
  ReplyWriter(std::vector<std::string> stops, ReplyParser parser, bool single_call,
              std::string begun_call = "");

  // `end_reason` is for a block that the segments close.
  void write(const Segments& segments, ReasoningEnd end_reason);

  // Notes where a tool call's grammar stands after the segments so far.
  void note_call(bool is_whole);

  // For whole calls that the model has written inside its thought, as its last words.
  void take_calls(std::vector<ToolCall> calls);

  // `is_cut`: the model did not end the reply itself.
  void finish(bool is_cut);

  // The events since the last call.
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
  size_t begun_;  // How much of `withheld_` an earlier reply has shown.
  bool is_withholding_ = false;
  bool is_in_call_ = false;
  size_t whole_calls_ = 0;  // How much of `withheld_` is complete calls.
  size_t parsed_ = 0;       // How much of it has been parsed for deltas.
  CallList calls_;
  bool has_endless_calls_ = false;
};

}  // namespace thinkcap
