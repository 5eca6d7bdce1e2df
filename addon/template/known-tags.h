#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/reply-format.h"
#include "core/vocab.h"

namespace thinkcap {

// The tags of reasoning models, for templates in which llama.cpp finds none.

// The tags of the block that `prompt` ends by opening, if it does. `answered` is how the same
// template renders `answered_chat`.
std::optional<ReasoningTags> tags_opened_by(const std::string& prompt, const std::string& answered,
                                            const Vocab& vocab);

std::optional<ReasoningTags> tags_mentioned_in(const std::string& source);

// Known tags that are tokens of the vocabulary. They are no proof of reasoning: a model may share
// its vocabulary with one that reasons.
std::optional<ReasoningTags> tags_with_tokens_in(const Vocab& vocab);

// The tags that a model may put around its answer: those that its template writes around the one in
// `answered`, and known ones that `prompt` asks for or that are tokens of the vocabulary.
std::vector<ReasoningTags> wrappers_in(const std::string& prompt, const std::string& answered,
                                       const Vocab& vocab);

// Tags with which a reply opens only if the model was trained to reason. The commonest is first.
std::vector<ReasoningTags> unmistakable_tags();

}  // namespace thinkcap
