#pragma once

#include <memory>
#include <optional>
#include <string>

#include "grammar/constraint.h"

namespace thinkcap {

// For a reply that is either tool calls or an answer of some shape. The two may begin alike, so it
// follows both until a token fits only one.
class Fork {
 public:
  struct Branch {
    std::shared_ptr<const Constraint> constraint;
    std::string lead;  // What is left of the constraint's.
    Grammar grammar;
  };

  Fork(const Vocab& vocab, const std::shared_ptr<const Constraint>& answer);

  [[nodiscard]] bool allows(Token token) const;

  // The model would have written this token, which fits neither branch. Both may then be next to
  // impossible, and the likelier of the two says little. See Constraint::takes_words_for_answer.
  void note_refused(Token token);

  // If only one branch fits the token, returns it as it was before the token. If not, both take it.
  std::optional<Branch> take(Token token);

 private:
  [[nodiscard]] bool fits(const Branch& branch, Token token) const;

  const Vocab* vocab_;
  Branch answer_;
  Branch calls_;
  bool has_begun_ = false;
  bool may_call_ = true;
};

}  // namespace thinkcap
