#include "chat/known-tags.h"

#include <algorithm>
#include <regex>

namespace thinkcap {
namespace {

// An app may ask any model to write these, and then wants to find them in the answer.
std::vector<ReasoningTags> ambiguous_tags() {
  return {{"<thought>", "</thought>"},
          {"<thinking>", "</thinking>"},
          {"<reasoning>", "</reasoning>"},
          {"Here is my thought process:", "Here is my response:"},
          {"Here are my reasoning steps:", "[BEGIN FINAL RESPONSE]"}};
}

std::vector<ReasoningTags> all_tags() {
  std::vector<ReasoningTags> all = unmistakable_tags();
  std::ranges::move(ambiguous_tags(), std::back_inserter(all));
  return all;
}

bool is_special_token(const std::string& text, const Vocab& vocab) {
  const Tokens tokens = vocab.encode_continuation(text);
  return tokens.size() == 1 && vocab.is_special(tokens[0]);
}

}  // namespace

std::vector<ReasoningTags> unmistakable_tags() {
  return {{"<think>", "</think>"},
          {"[THINK]", "[/THINK]"},
          {"<seed:think>", "</seed:think>"},
          {"<|begin_of_thought|>", "<|end_of_thought|>"},
          {"<|inner_prefix|>", "<|inner_suffix|>"},
          {"\xE2\x97\x81think\xE2\x96\xB7", "\xE2\x97\x81/think\xE2\x96\xB7"}};  // Kimi's triangles
}

std::optional<ReasoningTags> tags_opened_by(const std::string& prompt) {
  const std::string text = trim_end(prompt);
  for (const ReasoningTags& tags : all_tags()) {
    if (text.ends_with(tags.start)) return tags;
  }
  const std::regex opening(R"([<\[][\w:]*(think|thought|reason)[\w:]*[>\]]$)", std::regex::icase);
  const std::string ending = text.substr(text.size() - std::min<size_t>(text.size(), 64));
  std::smatch found;
  if (!std::regex_search(ending, found, opening)) return std::nullopt;
  return ReasoningTags{found.str(), found.str().insert(1, "/")};
}

std::optional<ReasoningTags> tags_mentioned_in(const std::string& source) {
  for (const ReasoningTags& tags : all_tags()) {
    if (contains(source, tags.start) || contains(source, tags.end)) return tags;
  }
  return std::nullopt;
}

std::optional<ReasoningTags> tags_with_tokens_in(const Vocab& vocab) {
  for (const ReasoningTags& tags : all_tags()) {
    if (is_special_token(tags.start, vocab) && is_special_token(tags.end, vocab)) return tags;
  }
  return std::nullopt;
}

}  // namespace thinkcap
