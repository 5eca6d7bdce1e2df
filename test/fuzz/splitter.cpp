// However a reply is cut into tokens, it splits the same way, whole, and into valid UTF-8.
#include "fuzz.h"
#include "prompt/chat-template.h"
#include "reply/tracker.h"
#include "reply/writer.h"

namespace thinkcap::test {

std::vector<ReplyFormat> formats() {
  const TestVocab vocab;
  std::vector<ReplyFormat> all;
  for (const char* name : {"Qwen-Qwen3-0.6B", "Qwen-QwQ-32B", "openai-gpt-oss-120b",
                           "CohereForAI-c4ai-command-r7b-12-2024-tool_use"}) {
    all.push_back(ChatTemplate(vocab.model(), *vocab, vendored_template(name)).format());
  }
  all[0].call_openers = {"<tool_call>"};
  return all;
}

// The kind of each byte.
std::string split(const ReplyFormat& format, const std::string& reply, size_t step,
                  bool is_sealed) {
  ReasoningTracker tracker(format);
  if (is_sealed) tracker.seal();
  Segments segments;
  for (size_t at = 0; at < reply.size(); at += step) {
    tracker.feed(std::string_view(reply).substr(at, step), segments);
    require(tracker.held().size() < 256);
  }
  tracker.flush(segments);

  std::string whole;
  std::string kinds;
  for (const auto& [kind, text] : segments) {
    whole += text;
    kinds.append(text.size(), static_cast<char>(kind));
  }
  require(whole == reply);

  ReplyWriter writer({"STOP", "é"}, [](const std::string&, Extent) { return std::nullopt; }, false);
  writer.write(segments, ReasoningEnd::natural);
  writer.finish(true);
  for (const Event& event : writer.take_events()) {
    const auto* chunk = std::get_if<TextChunk>(&event);
    require(chunk == nullptr || to_valid_utf8(chunk->text) == chunk->text);
  }
  return kinds;
}

void fuzz(uint8_t choice, const std::string& input) {
  static const std::vector<ReplyFormat> all = formats();
  const ReplyFormat& format = all[choice % all.size()];
  const bool is_sealed = (choice & 4) != 0;
  require(split(format, input, 1, is_sealed) == split(format, input, 2 + choice / 8, is_sealed));
}

}  // namespace thinkcap::test
