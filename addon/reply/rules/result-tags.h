#pragma once

#include <algorithm>

#include "chat/call-text.h"
#include "reply/rule.h"

namespace thinkcap {

// Keeps a model from writing the tags that we put around a tool's result. It would echo the result
// between them, or take them for those of a call.
class ResultTagsRule final : public Rule {
 public:
  explicit ResultTagsRule(const Vocab& vocab) {
    for (const char* tag : {kResultStart, kResultEnd}) {
      const Tokens tokens = vocab.encode_continuation(tag);
      if (tokens.size() == 1) tags_.push_back(tokens[0]);
    }
  }

  [[nodiscard]] bool allows(Token token, const ReplyState& /*state*/) const override {
    return std::ranges::find(tags_, token) == tags_.end();
  }

 private:
  Tokens tags_;
};

}  // namespace thinkcap
