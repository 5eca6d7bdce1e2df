// replay VOCABULARY < LINES: each line is a thought, as a JSON string. For each, prints how many of
// its tokens the loop rule lets a model write, how long that took to decide, and each token's size.
#include <chrono>
#include <iostream>

#include "budget/thought-loop.h"
#include "json.h"
#include "reply/controller.h"
#include "with-vocabulary.h"

namespace thinkcap {
namespace {

// A recorded thought may quote any real tag, so this one is made up.
const ReplyFormat kFormat = {.start_tag = "\x02",
                             .end_tag = "\x03",
                             .open = "\x02",
                             .close = "\x03",
                             .block = ReplyFormat::Block::open};

size_t tokens_before_the_cut(const Vocab& vocab, TokenSpan tokens) {
  Rules rules;
  rules.push_back(std::make_unique<ThoughtLoopRule>());
  ReplyController controller({vocab, kFormat, Closer(vocab, kFormat), {}}, std::move(rules));
  for (size_t i = 0; i < tokens.size(); ++i) {
    controller.offer(tokens[i]);
    const std::optional<AddedToken> added = controller.next();
    if (!added || added->was_forced) return i;
  }
  return tokens.size();
}

void replay(const Vocab& vocab) {
  for (std::string line; std::getline(std::cin, line);) {
    const Tokens tokens = vocab.encode(common_json::parse(line).get<std::string>());
    const auto start = std::chrono::steady_clock::now();
    const size_t kept = tokens_before_the_cut(vocab, tokens);
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    std::cout << R"({"kept":)" << kept << R"(,"seconds":)" << time.count() << R"(,"bytes":[)";
    for (size_t i = 0; i < tokens.size(); ++i) {
      std::cout << (i > 0 ? "," : "") << vocab.piece(tokens[i]).size();
    }
    std::cout << "]}\n";
  }
}

}  // namespace
}  // namespace thinkcap

int main(int count, char** arguments) {
  return thinkcap::with_vocabulary(count, arguments, thinkcap::replay);
}
