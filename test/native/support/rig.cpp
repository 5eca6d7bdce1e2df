#include "support/rig.h"

#include <gtest/gtest.h>

#include "core/utf8.h"

namespace thinkcap::test {
namespace {

void record(Reply& reply, const Event& event) {
  EXPECT_EQ(reply.endings, 0) << "an event came after the last";
  if (const auto* chunk = std::get_if<TextChunk>(&event)) {
    using Kind = ChunkKind;
    EXPECT_EQ(chunk->text, to_valid_utf8(chunk->text));
    if (chunk->kind != Kind::late_answer && chunk->kind != Kind::cut_call &&
        chunk->kind != Kind::block_break)
      reply.raw += chunk->text;
    if (chunk->kind == Kind::reasoning) reply.reasoning += chunk->text;
    if (chunk->kind == Kind::answer || chunk->kind == Kind::late_answer ||
        chunk->kind == Kind::cut_call)
      reply.answer += chunk->text;
  } else if (const auto* end = std::get_if<ReasoningEnded>(&event)) {
    reply.block_ends.push_back(end->reason);
  } else if (const auto* call = std::get_if<ToolCall>(&event)) {
    reply.calls.push_back(*call);
    std::string streamed;
    for (const std::string& each : reply.deltas[call->id]) streamed += each;
    EXPECT_EQ(common_json::parse_no_throw(streamed).dump(),
              common_json::parse(call->arguments).dump())
        << streamed;
  } else if (const auto* delta = std::get_if<ToolCallDelta>(&event)) {
    EXPECT_EQ(delta->text, to_valid_utf8(delta->text));
    reply.deltas[delta->id].push_back(delta->text);
  } else if (const auto* stats = std::get_if<Stats>(&event)) {
    reply.stats = *stats;
    ++reply.endings;
  } else if (const auto* error = std::get_if<Error>(&event)) {
    reply.error = *error;
    ++reply.endings;
  }
}

}  // namespace

Rig::Rig(const std::string& template_source, TestVocab test_vocab)
    : Rig(template_source, std::move(test_vocab), Options()) {}

Rig::Rig(const std::string& template_source, TestVocab test_vocab, Options options)
    : vocab(std::move(test_vocab)),
      chat_template(vocab.model(), *vocab, template_source),
      decoder(options.shape, vocab->size()),
      builder(*vocab, chat_template, {options.shape.context, options.slide_by}),
      scheduler(decoder) {}

void Rig::follow(std::vector<Line> lines) {
  // To the slots this is another model, so what they remember no longer holds.
  scheduler = Scheduler(decoder);
  for (Tokens& memory : decoder.memories) memory.clear();
  decoder.script = [this, lines = std::move(lines)](const Tokens& context) -> Tokens {
    // The prompt's last words count, since they may close the block.
    const size_t start = std::min(prompt_size_, context.size());
    const size_t lookback = std::min<size_t>(start, 24);
    const std::string before =
        vocab->decode(TokenSpan(context).subspan(start - lookback, lookback));
    const std::string seen = before + vocab->decode(TokenSpan(context).subspan(start));

    const Line* current = nullptr;
    size_t from = 0;
    for (const Line& line : lines) {
      const size_t at = line.cue.empty() ? before.size() : seen.rfind(line.cue);
      if (at == std::string::npos) continue;
      const size_t end = at + line.cue.size();
      const bool is_prompts_last = end <= before.size() && is_blank(before.substr(end));
      if (current == nullptr || end >= from || (is_prompts_last && current->cue.empty())) {
        current = &line;
        from = std::max(end, before.size());
      }
    }
    // Whitespace that the template put after the cue is not part of the line.
    if (current != nullptr && !current->text.starts_with('\n')) {
      from = std::min(seen.find_first_not_of('\n', from), seen.size());
    }
    const size_t said = seen.size() - from;
    if (current == nullptr || said >= current->text.size()) return {vocab.eos()};
    // A byte in mid-character has no tokenization of its own, but its id is its value.
    const std::string rest = current->text.substr(said, 48);
    const auto byte = static_cast<uint8_t>(rest[0]);
    return {is_continuation_byte(rest[0]) ? byte
                                          : vocab->encode_continuation(to_valid_utf8(rest))[0]};
  };
}

Reply& Rig::submit(Request request) {
  Reply& reply = replies.emplace_back();
  request.id = reply.id = std::ssize(replies);
  try {
    auto job =
        builder.build(request, {.emit = [&reply](const Event& event) { record(reply, event); }});
    prompt_size_ = job->sequence().size();
    scheduler.submit(std::move(job));
  } catch (const Error& error) {
    record(reply, error);
  }
  return reply;
}

void Rig::run_until_idle() {
  for (int steps = 0; !scheduler.is_idle(); ++steps) {
    ASSERT_LT(steps, 100000) << "the scheduler makes no progress";
    scheduler.step();
  }
}

Reply Rig::run(Request request) {
  const Reply& reply = submit(std::move(request));
  run_until_idle();
  EXPECT_EQ(reply.endings, 1);
  return reply;
}

Request Rig::asking(std::string question, GenerationParams params) {
  return {.chat = {.messages = {{.role = "user", .content = std::move(question)}}},
          .params = std::move(params)};
}

TestVocab whole_tags() {
  return TestVocab({"<|im_start|>", "<|im_end|>"},
                   {"<think>", "</think>", "<tool_call>", "</tool_call>"});
}

TestVocab with_request_kinds() {
  return TestVocab({"<|im_start|>", "<|im_end|>"},
                   {"<think>", "</think>", " math", " code", " fact", " chat", "<tool_response>",
                    "<tool_call>", "</tool_call>"});
}

TestVocab spelled_tags() { return TestVocab({"<|im_start|>", "<|im_end|>"}); }

std::string chatml_with(const std::string& before, const std::string& after) {
  return before +
         "{% for m in messages %}{{ '<|im_start|>' + m.role + '\\n' + m.content + '<|im_end|>\\n' "
         "}}"
         "{% endfor %}{% if add_generation_prompt %}{{ '<|im_start|>assistant\\n' }}" +
         after + "{% endif %}";
}

std::string repeated(const std::string& text, size_t times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

}  // namespace thinkcap::test
