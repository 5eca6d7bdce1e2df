#pragma once

#include <optional>
#include <string>

#include "core/token.h"
#include "llama.h"

namespace thinkcap {

// Puts a text, or a query and a document, between the special tokens that the model expects.
// The names of control tokens in the text stay text.
class TextEncoder {
 public:
  TextEncoder(const llama_model* model, bool takes_pairs, size_t context);

  [[nodiscard]] Tokens tokenize(const std::string& text) const;

  // `query` is for a model that takes pairs. Empty if the whole does not fit the context,
  // unless it may `truncate`: then the text loses its end, and the query all past half the room.
  [[nodiscard]] std::optional<Tokens> frame(TokenSpan query, TokenSpan text, bool truncate) const;

  [[nodiscard]] size_t frame_size() const {
    return before_.size() + between_.size() + after_.size();
  }

 private:
  const llama_vocab* vocab_;
  size_t context_;
  Tokens before_;
  Tokens between_;
  Tokens after_;
};

}  // namespace thinkcap
