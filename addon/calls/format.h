#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/chat.h"
#include "grammar/grammar.h"

namespace thinkcap {

struct ParsedReply {
  std::string content;
  std::vector<ToolCall> calls;  // Their ids are empty if the model wrote none.
};

// Whether the text is all of a reply. If not, the last call's arguments may be unfinished JSON.
enum class Extent : uint8_t { whole, so_far };

// Reads the text that was withheld from the answer. Empty if it does not fit the format.
using ReplyParser = std::function<std::optional<ParsedReply>(const std::string& withheld, Extent)>;

// How a model writes calls of some tools.
struct CallFormat {
  std::string grammar;
  std::string lead;                   // The template writes this before the grammar's first word.
  std::vector<std::string> openers;   // From such text on, the reply is withheld from the answer.
  std::vector<std::string> triggers;  // Text that commits the model to a call.
  bool triggers_are_recipients = false;
  bool ends_reasoning = false;
  ReplyParser parse;
};

// With valid UTF-8. Nothing if a whole call's arguments are not a JSON object.
std::optional<ParsedReply> checked(ParsedReply reply, Extent extent);

// A reply that calls the sample tool, from where the grammar would take over.
std::string from_trigger(const std::string& reply, const CallFormat& calls,
                         const ReplyFormat& format);

// The lengths at which the beginning of `text` is a whole sentence of the grammar, in order.
std::vector<size_t> whole_lengths(const std::string& text, Grammar grammar);

}  // namespace thinkcap
