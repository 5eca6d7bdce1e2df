#pragma once

#include <string_view>

#include "core/vocab.h"
#include "speculation/ngram-table.h"

namespace thinkcap {

// The counts of a text that ships with thinkcap, so that a drafter begins warm. Empty if the
// vocabulary does not suit the text.
NgramTable count_prior(const Vocab& vocab, std::string_view text);

}  // namespace thinkcap
