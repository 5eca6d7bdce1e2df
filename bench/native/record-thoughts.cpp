// record-thoughts < PLAN: lets a model think about each question, and prints a line of JSON with
// what a stop rule could have seen at its pauses, and with the answer after a cut there.
// bench/pauses.js writes the plan and reads the records.
#include <algorithm>
#include <iostream>
#include <iterator>
#include <mutex>

#include "core/log.h"
#include "engine/loaded-model.h"
#include "json.h"
#include "lockstep.h"
#include "reasoning/trial.h"
#include "sampling/sampler.h"

namespace thinkcap {
namespace {

constexpr float kHopeless = 0.3F;

Token best_token(std::span<const float> logits) {
  return static_cast<Token>(std::ranges::max_element(logits) - logits.begin());
}

Prompt prompt_for(const LoadedModel& model, const std::string& question) {
  return model.chat_template.render({.messages = {{.role = "user", .content = question}}});
}

// Records one question in one lane.
class Recorder {
 public:
  Recorder(const LoadedModel& model, const common_json& plan, Lockstep::Lane& lane)
      : model_(&model), vocab_(&model.vocab), plan_(&plan), lane_(&lane) {}

  common_json record(const std::string& question) {
    const Prompt prompt = prompt_for(*model_, question);
    ReplyController controller = controller_for(prompt);
    Sampler sampler(sampling());
    Tokens pending = prompt.tokens;
    lane_->rewind(std::min(common_prefix(lane_->tokens(), pending), pending.size() - 1));
    pending.erase(pending.begin(), pending.begin() + std::ssize(lane_->tokens()));

    std::string thought;
    common_json pauses = common_json::array();
    const common_json& marks = plan_->at("pauses");
    while (controller.budget().end_reason() == ReasoningEnd::none &&
           controller.budget().used() < plan_->at("longestThought").get<int>()) {
      take_forced(controller, pending);
      const std::span<float> logits = lane_->feed(pending);
      const Token next = sampler.sample(logits, controller);
      if (pauses.size() < marks.size() && controller.budget().begins_sentence(next) &&
          controller.budget().used() >= marks.at(pauses.size()).at("after").get<int>()) {
        pauses.push_back(pause(controller, marks.at(pauses.size())));
      }
      pending = {controller.choose(next)};
      thought += vocab_->piece(pending[0]);
      controller.accept(pending[0]);
    }
    return {{"question", question},
            {"thought", thought},
            {"tokens", controller.budget().used()},
            {"isFinished", !controller.budget().in_block()},
            {"pauses", pauses},
            {"answer", answer(controller, pending)}};
  }

 private:
  [[nodiscard]] ReplyController controller_for(const Prompt& prompt) const {
    ReplyFormat format = model_->chat_template.format();
    format.block = prompt.block;
    return {*vocab_,
            format,
            {.limit = kNoCap,
             .messages = {vocab_->encode_continuation(plan_->at("message").get<std::string>())},
             .opens_block = prompt.block == ReplyFormat::Block::unopened}};
  }

  [[nodiscard]] SamplingParams sampling() const {
    const common_json& values = plan_->at("sampling");
    return {.temperature = values.at("temp").get<float>(),
            .top_k = values.at("top_k").get<int>(),
            .top_p = values.at("top_p").get<float>(),
            .min_p = values.at("min_p").get<float>(),
            .seed = 1};
  }

  static void take_forced(ReplyController& controller, Tokens& pending) {
    while (const std::optional<Token> token = controller.forced()) {
      pending.push_back(*token);
      controller.accept(*token);
    }
  }

  // Leaves the lane as it found it. Answers are costly, so there is one only where a cap would cut,
  // or where the confidence first passes a level; and none after the highest level.
  common_json pause(const ReplyController& controller, const common_json& mark) {
    const size_t length = lane_->tokens().size();
    const bool is_at_line_start = vocab_->piece(lane_->tokens().back()).ends_with('\n');
    common_json result = {{"tokens", controller.budget().used()}, {"closing", chance_of_closing()}};
    const float confidence =
        trial((is_at_line_start ? "" : "\n\n") + plan_->at("cue").get<std::string>(), result);
    lane_->rewind(length);

    const common_json& levels = plan_->at("levels");
    bool wants_answer = mark.at("isCap").get<bool>() && levels_passed_ < levels.size();
    while (levels_passed_ < levels.size() && confidence >= levels.at(levels_passed_).get<float>()) {
      ++levels_passed_;
      wants_answer = true;
    }
    if (wants_answer) result["answer"] = answer(controller, {});
    lane_->rewind(length);
    return result;
  }

  // With the last token written as it would be before the end tag.
  float chance_of_closing() {
    const ReplyFormat& format = model_->chat_template.format();
    const Token last = lane_->tokens().back();
    const size_t length = lane_->tokens().size() - 1;
    std::string ending = vocab_->piece(last);
    ending.erase(ending.find_last_not_of(" \n") + 1);
    ending += format.close.substr(0, format.close.find(format.end_tag));
    lane_->rewind(length);
    const float chance = probability_of(vocab_->encode_continuation(format.end_tag).front(),
                                        lane_->feed(vocab_->encode_continuation(ending)));
    lane_->rewind(length);
    lane_->feed({&last, 1});
    return chance;
  }

  // Notes the likeliest words after the cue, and returns the lowest of their probabilities.
  float trial(const std::string& cue, common_json& record) {
    Tokens pending = vocab_->encode_continuation(cue);
    record["cue"] = pending.size();
    record["words"] = common_json::array();
    float confidence = 1;
    while (record["words"].size() < AnswerTrial::kLongestAnswer && confidence > kHopeless) {
      const std::span<float> logits = lane_->feed(pending);
      pending = {best_token(logits)};
      const std::string piece = vocab_->piece(pending[0]);
      const float chance = probability_of(pending[0], logits);
      record["words"].push_back(common_json::array({piece, chance}));
      if (piece.find_first_of("\n*") != std::string::npos) break;
      confidence = std::min(confidence, chance);
    }
    return record["words"].size() > 1 ? confidence : 0;
  }

  // Cuts the thought, if it has not ended.
  common_json answer(ReplyController controller, Tokens pending) {
    if (controller.budget().in_block()) controller.finish_reasoning();
    Sampler sampler(sampling());
    std::string text;
    take_forced(controller, pending);
    size_t count = pending.size();
    for (int i = 0; i < plan_->at("longestAnswer").get<int>(); ++i, ++count) {
      const Token next = controller.choose(sampler.sample(lane_->feed(pending), controller));
      if (controller.budget().ends_reply(next)) break;
      text += vocab_->piece(next);
      controller.accept(next);
      pending = {next};
      take_forced(controller, pending);
    }
    return {{"text", text}, {"tokens", count}};
  }

  const LoadedModel* model_;
  const Vocab* vocab_;
  const common_json* plan_;
  Lockstep::Lane* lane_;
  size_t levels_passed_ = 0;
};

void record_all(const common_json& plan) {
  const auto lanes = plan.at("parallel").get<uint32_t>();
  const LogCapture silence(LogCapture::kMuted);
  LoadedModel model(
      {.model_paths = {plan.at("model").get<std::string>()},
       .wants_gpu = false,
       .context_size = lanes * plan.at("context").get<uint32_t>(),
       .parallel = lanes,
       .threads = plan.at("threads").get<int>(),
       .speculates = false},
      [](float) { return true; }, never_stop);
  Tokens shared = prompt_for(model, "a").tokens;
  shared.resize(common_prefix(shared, prompt_for(model, "b").tokens));

  const auto questions = plan.at("questions").get<std::vector<std::string>>();
  std::atomic<size_t> taken = 0;
  std::mutex printing;
  Lockstep(model.decoder, shared).run([&](Lockstep::Lane& lane) {
    for (size_t index = taken++; index < questions.size(); index = taken++) {
      const std::string line = Recorder(model, plan, lane).record(questions[index]).dump_safe();
      const std::lock_guard lock(printing);
      std::cout << line << '\n' << std::flush;
    }
  });
}

}  // namespace
}  // namespace thinkcap

int main() {
  const std::string plan(std::istreambuf_iterator<char>(std::cin), {});
  thinkcap::record_all(common_json::parse(plan));
}
