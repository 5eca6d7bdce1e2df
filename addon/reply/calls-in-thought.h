#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "calls/format.h"
#include "core/segment.h"

namespace thinkcap {

// Finds tool calls at the end of a thought. A model may write its calls there, where no grammar
// constrains them, and then act as if it had made them. This class holds text back from the
// reasoning for as long as the text may be such calls. If the thought goes on after the text, the
// text is released as reasoning.
class CallsInThought {
 public:
  // Returns a call format for the same tools that accepts any arguments. It is needed because a
  // call must be reported even if its arguments do not fit the tool's schema. The function is
  // called only once the model has begun a call.
  using LooseFormat = std::function<CallFormat()>;

  CallsInThought(const Vocab& vocab, const CallFormat& calls, LooseFormat loose_format);

  // Takes a token's segments, and returns the segments that need not be held back. Calls that end a
  // thought come back as markup. If the token is a control token that has no segments, `unseen` is
  // the token's name.
  Segments filter(const Segments& segments, std::string_view unseen);

  // Returns the text that was held back, at the end of the reply. `is_cut` says that the model did
  // not end the reply itself. Held calls then come back as reasoning.
  Segments flush(bool is_cut);

  [[nodiscard]] size_t held_bytes() const { return held_.size(); }

  // Whether the latest thought, as far as it goes, ends with whole calls. `calls` returns those
  // calls.
  [[nodiscard]] bool has_calls() const { return is_whole_; }
  [[nodiscard]] std::vector<ToolCall> calls() const;

 private:
  bool extend(char byte);
  void release(Segments& out);

  const Vocab* vocab_;
  CallFormat strict_;
  LooseFormat make_loose_;
  std::optional<CallFormat> loose_;
  std::optional<Grammar> start_;  // The loose grammar, before any text.
  // The loose grammar after `text_`, once `text_` has a whole trigger.
  std::optional<Grammar> position_;
  std::string text_;  // The text from the first call on, with control tokens.
  std::string held_;  // The visible part of `text_`, while it is held back.
  bool is_whole_ = false;
};

}  // namespace thinkcap
