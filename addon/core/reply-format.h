#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "core/text.h"
#include "core/token.h"

namespace thinkcap {

// How a model lays out its reply, as read from its chat template. The examples are gpt-oss's,
// which uses nearly every field; most templates have only tags and whitespace.
struct ReplyFormat {
  // What the prompt leaves the reasoning block as.
  enum class Block : uint8_t { unopened, open, closed };

  std::string start_tag;  // <|channel|>analysis<|message|>; empty without a reasoning channel
  std::string end_tag;    // <|end|>
  std::string open;       // The start tag, with the whitespace that the template puts after it.
  std::string close;      // Everything from the reasoning's last byte to the answer's first.
  std::string restart;    // <|start|>assistant, where each channel is a message of its own
  std::string lead;       // <|channel|>final<|message|>, which goes before the answer
  std::string trail;      // Goes after the answer, in formats that wrap it.

  // Those of the above that begin with a special token. Spelled in ordinary tokens, they are text.
  std::set<std::string> special_tags;
  Tokens turn_tokens;  // The control tokens that frame a turn, such as <|im_start|>. Sorted.
  // The template turns thinking off with an empty block, so the model expects one in every reply.
  bool every_reply_has_block = false;

  // The rest depends on the request.
  Block block = Block::unopened;
  std::vector<std::string> call_openers;  // Text with which a tool call begins.
  bool calls_end_reasoning = false;       // A call may begin without the end tag before it.

  [[nodiscard]] bool has_reasoning() const { return !end_tag.empty(); }

  // Stops short of choosing the answer's channel, so that the model can still call a tool.
  [[nodiscard]] std::string close_before_lead() const {
    return lead.empty() ? close : close.substr(0, close.rfind(lead));
  }
};

}  // namespace thinkcap
