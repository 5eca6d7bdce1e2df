#include "calls/format.h"

#include <algorithm>

#include "core/utf8.h"
#include "template/samples.h"

namespace thinkcap {

std::optional<ParsedReply> checked(ParsedReply reply, Extent extent) {
  reply.content = to_valid_utf8(reply.content);
  for (ToolCall& call : reply.calls) {
    call.id = to_valid_utf8(call.id);
    call.arguments = to_valid_utf8(call.arguments);
    if (extent == Extent::whole && !common_json::parse_no_throw(call.arguments).is_object()) {
      return std::nullopt;
    }
  }
  return reply;
}

std::string from_trigger(const std::string& reply, const CallFormat& calls,
                         const ReplyFormat& format) {
  if (calls.triggers_are_recipients) {
    return between(reply.substr(0, reply.find(kSampleTool)), format.restart, "") +
           reply.substr(reply.find(kSampleTool));
  }
  size_t start = reply.size();
  for (const std::string& each : calls.triggers.empty() ? calls.openers : calls.triggers) {
    start = std::min(start, reply.find(each));
  }
  return reply.substr(start);
}

std::vector<size_t> whole_lengths(const std::string& text, Grammar grammar) {
  std::vector<size_t> lengths;
  for (size_t at = 0; at < text.size() && grammar.accept(text.substr(at, 1)); ++at) {
    const bool has_name = text.find(kSampleTool) < at;  // llama.cpp's grammars allow no call, too.
    if (has_name && grammar.is_complete()) lengths.push_back(at + 1);
  }
  return lengths;
}

}  // namespace thinkcap
