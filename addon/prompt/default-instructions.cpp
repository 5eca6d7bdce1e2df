#include "prompt/default-instructions.h"

#include <algorithm>

#include "template/samples.h"

namespace thinkcap {
namespace {

const std::string kSampleSystem = "SAMPLE_SYSTEM";
const PromptStyle kOff = {.thinking = Thinking::off};
const PromptStyle kOn = {.thinking = Thinking::on};

Chat with_sample_system(Chat chat) {
  system_text_of(chat) = kSampleSystem;
  return chat;
}

// What the template puts in the place of a system message, for a chat that has none.
std::string default_system(const JinjaTemplate& jinja, const Chat& chat, const PromptStyle& style) {
  const std::string with_own = try_render(jinja, with_sample_system(chat), {.style = style});
  const std::string without = try_render(jinja, chat, {.style = style});
  const size_t start = with_own.find(kSampleSystem);
  if (start == std::string::npos) return "";
  const std::string after = with_own.substr(start + kSampleSystem.size());
  const bool is_in_its_place = without.starts_with(with_own.substr(0, start)) &&
                               without.ends_with(after) && without.size() > start + after.size();
  return is_in_its_place ? without.substr(start, without.size() - start - after.size()) : "";
}

// From the first sentence of `text` in which it differs from `plain`.
std::string sentences_added_to(const std::string& plain, const std::string& text) {
  const size_t same = std::ranges::mismatch(text, plain).in1 - text.begin();
  if (same == text.size()) return "";
  const size_t end = text.substr(0, same).find_last_of(".\n");
  return trim(text.substr(end == std::string::npos ? 0 : end + 1));
}

}  // namespace

DefaultInstructions::DefaultInstructions(const JinjaTemplate& jinja, const ReplyFormat& format,
                                         const std::string& call_opener)
    : jinja_(&jinja) {
  const auto is_lost = [&](const std::string& tag, const Chat& chat) {
    return contains(default_system(jinja, chat, kOn), tag) &&
           !contains(try_render(jinja, with_sample_system(chat)), tag);
  };
  const Chat own = with_sample_system(sample_chat());
  loses_thinking_ = jinja.has_thinking_switch()
                        ? try_render(jinja, own) == try_render(jinja, own, {.style = kOff})
                        : is_lost(format.when_reasoning().start_tag, sample_chat());
  loses_calls_ = is_lost(call_opener, chat_with_tool());
}

void DefaultInstructions::restore(Chat& chat, const PromptStyle& style) const {
  const bool has_system = !chat.messages.empty() && is_system(chat.messages.front());
  const bool has_tools = loses_calls_ && !chat.tools.empty();
  if (!has_system && !has_tools) return;
  const auto default_for = [&](Chat sample, const PromptStyle& its_style) {
    sample.header = chat.header;  // For the date.
    return default_system(*jinja_, sample, its_style);
  };
  const auto add = [&](const std::string& sentences) {
    std::string& text = system_text_of(chat);
    text += text.empty() || sentences.empty() ? sentences : "\n\n" + sentences;
  };
  // Without a switch, no rendering shows which of the sentences are about thinking.
  const std::string plain =
      jinja_->has_thinking_switch() || has_tools ? default_for(sample_chat(), kOff) : "";
  // Granite's default for tools has no word on thinking, so that is added to it too.
  if (has_tools)
    add(sentences_added_to(has_system ? plain : "", default_for(chat_with_tool(), kOff)));
  if (loses_thinking_) add(sentences_added_to(plain, default_for(sample_chat(), style)));
}

}  // namespace thinkcap
