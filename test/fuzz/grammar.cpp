// Any grammar is refused, or can be followed in bounded time and memory.
#include "grammar/grammar.h"

#include "fuzz.h"
#include "sampling/candidates.h"

namespace thinkcap::test {

void fuzz(uint8_t choice, const std::string& input) {
  static const TestVocab vocab;
  Grammar grammar(*vocab, input);
  for (int step = 0; step < 24; ++step) {
    Candidates all;
    for (Token token = 0; token < vocab->size(); ++token) all.push_back({token, 0, 0});
    llama_token_data_array view = view_of(all, false);
    keep_if(view, [&](Token token) { return grammar.allows(token); });
    std::erase_if(all, [](const llama_token_data& each) { return each.logit == kRuledOut; });
    if (all.empty()) return;
    const Token token = all[(choice + step * choice) % all.size()].id;
    require(grammar.accept(token));
    if (vocab->is_end(token)) return;
  }
}

}  // namespace thinkcap::test
