#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/text.h"
#include "core/token.h"
#include "protocol/loading.h"

namespace thinkcap {

// How a model lays out its reply, as read from its chat template. The examples are gpt-oss's,
// which uses nearly every field; most templates have only tags and whitespace.
struct ReplyFormat {
  // The state of the reasoning block at the end of the prompt.
  enum class Block : uint8_t { unopened, open, closed };

  std::string start_tag;  // <|channel|>analysis<|message|>; empty without a reasoning channel
  std::string end_tag;    // <|end|>
  std::string open;       // The start tag, with the whitespace that the template puts after it.
  std::string close;      // Everything from the reasoning's last byte to the answer's first.
  std::string restart;    // <|start|>assistant, where each channel is a message of its own
  std::string lead;       // <|channel|>final<|message|>, which goes before the answer
  std::string trail;      // Goes after the answer, in formats that wrap it.

  // Tags that the model may put around its answer or a part of it, such as <response>. They are
  // left out of the answer.
  std::vector<ReasoningTags> wrappers;
  std::string answer_end;  // The end tag of the wrapper that the template has for the whole answer.

  // For a model that is not known to reason. If its reply opens with one of these, the format is
  // `with_tags` from there on. Until then, nothing is done to the reply.
  std::vector<ReasoningTags> possible_tags;
  bool has_likely_tags = false;  // The template mentions the first of them, or has a switch.

  // What the template writes from an answer's end to the user's next message, and from there to the
  // answer after it, with thinking off.
  std::string before_next_question;
  std::string after_next_question;

  // The tags that begin with a special token. Spelled in ordinary tokens, they count as text.
  std::set<std::string> special_tags;
  Tokens turn_tokens;  // The control tokens that frame a turn, such as <|im_start|>. Sorted.
  // The token with which the template ends a reply, if the vocabulary does not list it as an end.
  std::optional<Token> turn_end;
  // The template turns thinking off with an empty block, so the model expects one in every reply.
  bool every_reply_has_block = false;
  bool is_block_asked_for = false;  // With thinking on, the prompt's own words ask for a block.

  // The rest depends on the request.
  Block block = Block::unopened;
  // The prompt ends with a reply's beginning: in its thought if the block is open, else its answer.
  bool is_continued = false;
  std::vector<std::string> stops;         // The stop strings, which may name control tokens.
  std::vector<std::string> call_openers;  // Text with which a tool call begins.
  bool calls_end_reasoning = false;       // A call may begin without the end tag before it.

  [[nodiscard]] bool has_reasoning() const { return !end_tag.empty(); }
  [[nodiscard]] bool may_reason() const { return has_reasoning() || !possible_tags.empty(); }

  // Each tag gets a line of its own, as SmolLM3 ignores an end tag in mid-line and keeps thinking.
  [[nodiscard]] ReplyFormat with_tags(const ReasoningTags& tags) const {
    ReplyFormat format = *this;
    format.possible_tags.clear();
    format.start_tag = tags.start;
    format.end_tag = tags.end;
    format.open = tags.start + "\n";
    format.close = "\n" + tags.end + "\n\n";
    return format;
  }

  // What the format will most probably be if the model reasons.
  [[nodiscard]] ReplyFormat when_reasoning() const {
    return possible_tags.empty() ? *this : with_tags(possible_tags.front());
  }

  // The text that closes a thought, without the `lead` that begins an answer. The model can then
  // still choose between an answer and a tool call.
  [[nodiscard]] std::string close_before_lead() const {
    return lead.empty() ? close : close.substr(0, close.rfind(lead));
  }
};

}  // namespace thinkcap
