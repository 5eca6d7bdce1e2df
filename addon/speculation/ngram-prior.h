#pragma once

#include <future>
#include <string>

#include "core/vocab.h"
#include "speculation/ngram-table.h"

namespace thinkcap {

// The counts of a text that ships with thinkcap, so that a drafter begins warm. They are made on
// another thread, which borrows the vocabulary until the prior is destroyed.
class NgramPrior {
 public:
  NgramPrior() = default;                            // Has no counts.
  NgramPrior(const Vocab& vocab, std::string text);  // Throws std::bad_alloc.

  // Empty while the text is being counted, unless the caller waits.
  [[nodiscard]] const NgramTable& table(bool waits) const;

 private:
  std::shared_future<NgramTable> counted_;
};

}  // namespace thinkcap
