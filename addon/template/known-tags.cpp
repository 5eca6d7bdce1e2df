#include "template/known-tags.h"

#include <algorithm>
#include <regex>

#include "template/samples.h"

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

bool has_word(const std::string& tag, const char* words) {
  return std::regex_search(tag, std::regex(words, std::regex::icase));
}

// For a tag of the model's own, such as <plan>, as opposed to one of a role or around the answer.
bool may_hold_a_thought(const ReasoningTags& tags, const std::string& answered,
                        const Vocab& vocab) {
  constexpr const char* kAnswerWords =
      "answer|respon|reply|output|result|final|solution|judge|verdict|score|summary|translat|"
      "assistant|^<(ai|bot|model|gpt|agent|text|code|json|s)>";
  const std::string lead = between(answered, kSampleQuestion, kSampleAnswer);
  const bool holds_answer = contains(lead, tags.start) && !contains(lead, tags.end);
  const bool has_no_pair =
      is_special_token(tags.start, vocab) && !is_special_token(tags.end, vocab);
  return tags.start.starts_with('<') && !holds_answer && !has_no_pair &&
         !has_word(tags.start, kAnswerWords);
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

std::optional<ReasoningTags> tags_opened_by(const std::string& prompt, const std::string& answered,
                                            const Vocab& vocab) {
  const std::string text = trim_end(prompt);
  for (const ReasoningTags& tags : all_tags()) {
    if (text.ends_with(tags.start)) return tags;
  }
  const std::string ending = text.substr(text.size() - std::min<size_t>(text.size(), 64));
  std::smatch found;
  if (!std::regex_search(ending, found, std::regex(R"([<\[][A-Za-z][\w:]*[>\]]$)")))
    return std::nullopt;
  const ReasoningTags tags = {found.str(), found.str().insert(1, "/")};
  const bool is_thought =
      has_word(tags.start, "think|thought|reason") || may_hold_a_thought(tags, answered, vocab);
  return is_thought ? std::optional(tags) : std::nullopt;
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

std::vector<ReasoningTags> wrappers_in(const std::string& prompt, const std::string& answered,
                                       const Vocab& vocab) {
  std::vector<ReasoningTags> wrappers = {{"<response>", "</response>"},
                                         {"<answer>", "</answer>"},
                                         {"<|begin_of_box|>", "<|end_of_box|>"},
                                         {"<|begin_of_solution|>", "<|end_of_solution|>"}};
  std::erase_if(wrappers, [&](const ReasoningTags& tags) {
    const bool are_tokens =
        is_special_token(tags.start, vocab) && is_special_token(tags.end, vocab);
    return !are_tokens && !contains(prompt, tags.start);
  });
  // A tag that the prompt has too is the reply's header, or a role's.
  const std::string before = trim_end(between(answered, kSampleQuestion, kSampleAnswer));
  const size_t start = before.rfind('<');
  if (start == std::string::npos || !before.ends_with('>')) return wrappers;
  const ReasoningTags tags = {before.substr(start), "</" + before.substr(start + 1)};
  const bool is_closed = trim(between(answered, kSampleAnswer, "")).starts_with(tags.end);
  if (is_closed && !contains(prompt, tags.start) && std::ranges::count(wrappers, tags) == 0) {
    wrappers.push_back(tags);
  }
  return wrappers;
}

}  // namespace thinkcap
