#pragma once

#include <optional>

#include "calls/as-text.h"
#include "core/text.h"
#include "reply/rule.h"

namespace thinkcap {

// Keeps a model from writing the tags that we put around a tool's result. The model would otherwise
// echo the result between those tags, or use them as the tags of a call. The rule also keeps the
// model from closing a call that it has not opened.
class ResultTagsRule final : public Rule {
 public:
  ResultTagsRule(const Vocab& vocab, const TaggedCall& call)
      : result_start_(sole_token(vocab, kResultStart)),
        result_end_(sole_token(vocab, kResultEnd)),
        call_start_(sole_token(vocab, trim(call.open))),
        call_end_(sole_token(vocab, trim(call.close))) {}

  [[nodiscard]] bool allows(Token token, const ReplyState& state) const override {
    if (token == call_end_ && call_end_ != call_start_)
      return has_opened_call_ || state.tracker().locked();
    return token != result_start_ && token != result_end_;
  }

  Verdict after_token(const AddedToken& added, const ReplyState& /*state*/) override {
    if (added.token == call_end_) has_opened_call_ = false;
    if (added.token == call_start_) has_opened_call_ = true;
    return GoOn();
  }

 private:
  // Returns the tag's token, or nothing if the tag takes several. Only a tag of one token can be
  // refused.
  static std::optional<Token> sole_token(const Vocab& vocab, const std::string& tag) {
    const Tokens tokens = vocab.encode_continuation(tag);
    return tokens.size() == 1 ? std::optional(tokens[0]) : std::nullopt;
  }

  std::optional<Token> result_start_;
  std::optional<Token> result_end_;
  std::optional<Token> call_start_;
  std::optional<Token> call_end_;
  bool has_opened_call_ = false;
};

}  // namespace thinkcap
