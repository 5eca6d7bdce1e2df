// Any data is refused, or gives examples that are safe to train on.
#include "core/utf8.h"
#include "fuzz.h"
#include "training/dataset.h"

namespace thinkcap::test {

void fuzz(uint8_t choice, const std::string& input) {
  static const TestVocab vocab({"<|im_start|>", "<|im_end|>"}, {"<think>", "</think>"});
  static const ChatTemplate chatml(vocab.model(), *vocab,
                                   read_file("examples/templates/tools.jinja"));
  const TrainingOptions options{.context = 4U + choice, .assistant_only = choice % 2 == 0};
  const TrainingFile file = input.starts_with('{') ? TrainingFile{.chats = {{.chat = input}}}
                                                   : TrainingFile{.text = to_valid_utf8(input)};
  for (const Example& each : DatasetReader{&*vocab, &chatml, &options}.read(file).examples) {
    require(each.tokens.size() <= options.context + 1 &&
            each.tokens.size() == each.is_target.size());
    require(each.targets() > 0 && !each.is_target[0]);
  }
}

}  // namespace thinkcap::test
