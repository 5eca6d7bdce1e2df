#include "cache/gap.h"

namespace thinkcap {
namespace {

// The fewest tokens after a gap that must match. Shorter matches happen by chance, such as between
// any two messages' headers.
constexpr size_t kMinAgreement = 8;

// The Z-function: for each position in `text`, how many tokens from that position on match the
// beginning of `text`.
std::vector<size_t> agreements(const Tokens& text) {
  std::vector<size_t> length(text.size());
  for (size_t i = 1, left = 0, right = 0; i < text.size(); ++i) {
    if (i < right) length[i] = std::min(right - i, length[i - left]);
    while (i + length[i] < text.size() && text[length[i]] == text[i + length[i]]) ++length[i];
    if (i + length[i] > right) {
      left = i;
      right = i + length[i];
    }
  }
  return length;
}

}  // namespace

std::optional<Gap> find_gap(TokenSpan held, TokenSpan wanted) {
  const size_t from = common_prefix(held, wanted);
  const TokenSpan tail = held.subspan(from);
  Tokens text(wanted.begin() + static_cast<ptrdiff_t>(from), wanted.end());
  text.push_back(-1);
  const size_t offset = text.size();
  append(text, tail);
  const std::vector<size_t> length = agreements(text);

  std::optional<Gap> gap;
  size_t best = kMinAgreement - 1;
  for (size_t count = 1; count < tail.size(); ++count) {
    const size_t agreement = length[offset + count];
    if (agreement > best && 2 * agreement >= tail.size() - count) {
      best = agreement;
      gap = {from, count};
    }
  }
  return gap;
}

}  // namespace thinkcap
