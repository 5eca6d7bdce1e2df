// Any grammar is refused, or can be followed in bounded time and memory.
#include "grammar/grammar.h"

#include "fuzz.h"

namespace thinkcap::test {

void fuzz(uint8_t choice, const std::string& input) {
  static const TestVocab vocab;
  Grammar grammar(*vocab, input);
  for (int step = 0; step < 24; ++step) {
    Tokens allowed;
    for (Token token = 0; token < vocab->size(); ++token) {
      if (grammar.allows(token)) allowed.push_back(token);
    }
    if (allowed.empty()) return;
    const Token token = allowed[(choice + step * choice) % allowed.size()];
    require(grammar.accept(token));
    if (vocab->is_end(token)) return;
  }
}

}  // namespace thinkcap::test
