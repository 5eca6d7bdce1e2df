#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "calls/format.h"
#include "core/segment.h"

namespace thinkcap {

// A model may write its calls as the last words of its thought, where no grammar holds them, and
// take them for made. This keeps such text out of the reasoning for as long as it may be that, and
// gives it back if the thought goes on.
class CallsInThought {
 public:
  // The format of the same tools with any arguments, as a call whose arguments do not fit must
  // still be reported. It is asked for only once a call has begun.
  using LooseFormat = std::function<CallFormat()>;

  CallsInThought(const Vocab& vocab, const CallFormat& calls, LooseFormat loose_format);

  // Takes a token's segments, and returns those that are settled. Calls that end a thought come
  // back as markup. `unseen` is the token's name, if it is a control token that has no segments.
  Segments filter(const Segments& segments, std::string_view unseen);

  // At the end of the reply. Calls that `is_cut` off with their thought are reasoning.
  Segments flush(bool is_cut);

  [[nodiscard]] size_t held_bytes() const { return held_.size(); }

  // Whether the latest thought ends with whole calls, so far; and those calls.
  [[nodiscard]] bool has_calls() const { return is_whole_; }
  [[nodiscard]] std::vector<ToolCall> calls() const;

 private:
  bool extend(char byte);
  void release(Segments& out);

  const Vocab* vocab_;
  CallFormat strict_;
  LooseFormat make_loose_;
  std::optional<CallFormat> loose_;
  std::optional<Grammar> start_;     // The loose grammar, before any text.
  std::optional<Grammar> position_;  // The same after `text_`, once that has a whole trigger.
  std::string text_;                 // From the first call's beginning, with control tokens.
  std::string held_;                 // The part of it that a reader would see, and has not yet.
  bool is_whole_ = false;
};

}  // namespace thinkcap
