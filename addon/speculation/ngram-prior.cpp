#include "speculation/ngram-prior.h"

#include <algorithm>

namespace thinkcap {
namespace {

// Longer matches with another text add next to nothing, and would take most of the memory.
constexpr size_t kLongestOrder = 3;

// A smaller vocabulary spells words letter by letter, and no order would span one.
constexpr int kSmallestVocabulary = 4096;

// The tokenizer takes many times the size of a text, and the heap may never give that back.
constexpr size_t kPieceBytes = 2048;

}  // namespace

NgramTable count_prior(const Vocab& vocab, std::string_view text) {
  if (vocab.size() < kSmallestVocabulary) return NgramTable();
  NgramTable table(kLongestOrder);
  try {
    while (!text.empty()) {
      const size_t end = std::min(text.find(' ', kPieceBytes), text.size());
      table.add(vocab.encode_continuation(text.substr(0, end)));
      text.remove_prefix(end);
    }
  } catch (const std::exception&) {
    return NgramTable();  // The vocabulary cannot spell the text, or the memory is short.
  }
  return table;
}

}  // namespace thinkcap
