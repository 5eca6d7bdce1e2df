#include "speculation/ngram-prior.h"

#include "llama/abort-guard.h"
#include "llama/system-memory.h"

namespace thinkcap {
namespace {

// Longer matches with another text add next to nothing, and would take most of the memory.
constexpr size_t kLongestOrder = 3;

// A smaller vocabulary spells words letter by letter, and no order would span one.
constexpr int kSmallestVocabulary = 4096;

NgramTable counts_of(const Vocab& vocab, const std::string& text) {
  NgramTable table(kLongestOrder);
  try {
    const AbortGuard guard;
    table.add(vocab.encode(text));
  } catch (const std::exception&) {
    return NgramTable();  // The vocabulary cannot spell the text, or the memory is short.
  }
  return table;
}

}  // namespace

NgramPrior::NgramPrior(const Vocab& vocab, std::string text) {
  if (text.empty() || vocab.size() < kSmallestVocabulary) return;
  require_room_for_thread();
  // With both policies, a system that refuses a thread has the first caller do the work.
  counted_ =
      std::async(std::launch::async | std::launch::deferred, counts_of, vocab, std::move(text));
}

const NgramTable& NgramPrior::table(bool waits) const {
  static const NgramTable kEmpty;
  const bool is_ready = counted_.valid() && (waits || counted_.wait_for(std::chrono::seconds(0)) !=
                                                          std::future_status::timeout);
  return is_ready ? counted_.get() : kEmpty;
}

}  // namespace thinkcap
