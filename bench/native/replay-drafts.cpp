// replay-drafts VOCABULARY < JSON: the input has a `prior`, and `recordings` that each have a
// `prompt` and a `reply`. Prints the tokens a step that the n-gram drafter would give.
#include <iostream>
#include <iterator>

#include "json.h"
#include "speculation/ngram-drafter.h"
#include "speculation/ngram-prior.h"
#include "with-vocabulary.h"

namespace thinkcap {
namespace {

constexpr size_t kDrafted = 7;

struct Recording {
  Tokens tokens;
  size_t prompt_size;
};

struct Tally {
  double tokens = 0;
  double steps = 0;
};

void replay(NgramDrafter& drafter, const Recording& recording, Tally& tally) {
  const TokenSpan tokens = recording.tokens;
  for (size_t known = recording.prompt_size + 1; known < tokens.size(); ++tally.steps) {
    drafter.forecast(tokens.first(known), kDrafted);
    const Tokens draft = drafter.guess(tokens.first(known), kDrafted);
    const size_t gained =
        1 + common_prefix(draft, tokens.subspan(known, tokens.size() - known - 1));
    known += gained;
    tally.tokens += static_cast<double>(gained);
  }
}

// Each recording is replayed in a new scope: alone, or after all of the others.
double tokens_a_step(NgramDrafter& drafter, const std::vector<Recording>& recordings,
                     bool is_warm) {
  Tally counted;
  Tally ignored;
  for (size_t last = 0; last < recordings.size(); ++last) {
    const DraftScope scope = {std::to_string(last) + (is_warm ? " warm" : "")};
    for (size_t other = 0; is_warm && other < recordings.size(); ++other) {
      drafter.restart(scope);
      if (other != last) replay(drafter, recordings[other], ignored);
    }
    drafter.restart(scope);
    replay(drafter, recordings[last], counted);
  }
  return counted.tokens / counted.steps;
}

void report(const Vocab& vocab) {
  const common_json input =
      common_json::parse(std::string(std::istreambuf_iterator<char>(std::cin), {}));
  std::vector<Recording> recordings;
  for (const common_json& each : input.at("recordings")) {
    Tokens tokens = vocab.encode(each.at("prompt").get<std::string>());
    const size_t prompt_size = tokens.size();
    append(tokens, vocab.encode_continuation(each.at("reply").get<std::string>()));
    recordings.push_back({std::move(tokens), prompt_size});
  }
  for (const std::string& text : {input.at("prior").get<std::string>(), std::string()}) {
    const NgramTable prior = count_prior(vocab, text);
    std::cout << "With " << prior.size() << " n-grams in the prior: ";
    NgramDrafter drafter(std::make_shared<NgramDrafter::Scopes>(prior));
    std::cout << tokens_a_step(drafter, recordings, false) << " tokens a step in a fresh process, "
              << tokens_a_step(drafter, recordings, true) << " after " << recordings.size() - 1
              << " replies\n";
  }
}

}  // namespace
}  // namespace thinkcap

int main(int count, char** arguments) {
  return thinkcap::with_vocabulary(count, arguments, thinkcap::report);
}
