#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "schedule/job-builder.h"
#include "schedule/reply-plan.h"
#include "schedule/scheduler.h"
#include "support/fake-decoder.h"
#include "support/test-vocab.h"

namespace thinkcap::test {

// What a run has emitted.
struct Reply {
  RequestId id = 0;
  std::string raw;
  std::string reasoning;
  std::string answer;
  std::vector<ToolCall> calls;
  std::map<std::string, std::vector<std::string>> deltas;  // By the id of their call.
  std::vector<ReasoningEnd> block_ends;
  Stats stats;
  std::optional<Error> error;
  int endings = 0;
};

// After the text `cue`, the model wants to write `text` and then to end.
struct Line {
  std::string cue;
  std::string text;
};

// Everything above the decoder, on a real template and tokenizer, with a scripted model.
class Rig {
 public:
  struct Options {
    Decoder::Shape shape = {.slots = 1, .context = 16384, .batch = 512};
    size_t slide_by = 0;
  };

  Rig(const std::string& template_source, TestVocab test_vocab);
  Rig(const std::string& template_source, TestVocab test_vocab, Options options);

  // The model follows the line whose cue came last. An empty cue is the end of the latest prompt.
  void follow(std::vector<Line> lines);

  Reply& submit(Request request);
  void run_until_idle();
  Reply run(Request request);
  Reply run(GenerationParams params) { return run(asking("Why?", std::move(params))); }

  static Request asking(std::string question, GenerationParams params = {});

  TestVocab vocab;
  ChatTemplate chat_template;
  FakeDecoder decoder;
  JobBuilder builder;
  Scheduler scheduler;
  std::deque<Reply> replies;

 private:
  size_t prompt_size_ = 0;
};

// Vocabularies in which the tags of Qwen's templates are one token each, or one per byte.
TestVocab whole_tags();
TestVocab spelled_tags();

// Whole tags, and one token each for " math", " code", " fact", " chat" and a result's tag.
TestVocab with_request_kinds();

// ChatML, with Jinja of the test's own before the messages, and after the reply's header.
std::string chatml_with(const std::string& before, const std::string& after = "");

std::string repeated(const std::string& text, size_t times);

}  // namespace thinkcap::test
