#include "template/text-guard.h"

#include <algorithm>

#include "core/text.h"
#include "core/utf8.h"

namespace thinkcap {
namespace {

// Unicode sets U+FDD0 and U+FDD1 aside for uses like this. The first marks a break; followed by the
// second, it stands for a U+FDD0 that the user wrote.
constexpr std::string_view kBreak = "\xEF\xB7\x90";
constexpr std::string_view kLiteral = "\xEF\xB7\x91";

size_t character_size(std::string_view text) {
  size_t size = 1;
  while (size < text.size() && is_continuation_byte(text[size])) ++size;
  return size;
}

template <typename Test>
std::string with_breaks(std::string_view text, const Test& is_at_name) {
  std::string out;
  out.reserve(text.size());
  while (!text.empty()) {
    const bool is_name = is_at_name(text);
    const std::string_view character = text.substr(0, character_size(text));
    text.remove_prefix(character.size());
    out += character;
    if (character == kBreak) out += kLiteral;
    if (is_name) out += kBreak;
  }
  return out;
}

}  // namespace

TextGuard::TextGuard(const Vocab& vocab, std::string_view template_source,
                     std::vector<std::string> tags)
    : vocab_(&vocab) {
  for (Token token = 0; token < vocab.size(); ++token) {
    if (!vocab.is_special(token)) continue;
    std::string name = llama_vocab_get_text(vocab.handle(), token);
    if (vocab.is_control(token) || contains(template_source, name)) tags.push_back(std::move(name));
  }
  std::ranges::sort(tags);
  for (std::string& name : tags) {
    if (is_blank(name) || (!names_.empty() && name.starts_with(names_.back()))) continue;
    first_bytes_[static_cast<uint8_t>(name[0])] = true;
    names_.push_back(std::move(name));
  }
}

// Empty if the text begins with none.
std::string_view TextGuard::name_at(std::string_view text) const {
  if (!first_bytes_[static_cast<uint8_t>(text[0])]) return {};
  const auto after = std::upper_bound(names_.begin(), names_.end(), text);
  if (after == names_.begin() || !text.starts_with(*std::prev(after))) return {};
  return *std::prev(after);
}

std::string TextGuard::protect(std::string_view text, bool breaks_names) const {
  return with_breaks(text,
                     [&](std::string_view rest) { return breaks_names && !name_at(rest).empty(); });
}

std::string TextGuard::protect_except(std::string_view text, std::string_view markup) const {
  return with_breaks(text, [&](std::string_view rest) { return !contains(markup, name_at(rest)); });
}

std::string TextGuard::unprotect(std::string text) {
  constexpr size_t kQuotable = 256;
  text.resize(std::min(text.size(), kQuotable));
  for (const std::string_view mark : {kImageMark, kBreak, kLiteral}) {
    for (size_t at = text.find(mark); at != std::string::npos; at = text.find(mark, at)) {
      text.erase(at, mark.size());
    }
  }
  return text;
}

Tokens TextGuard::encode(std::string_view text) const { return encode_parts(text, false); }

Tokens TextGuard::encode_continuation(std::string_view text) const {
  return encode_parts(text, true);
}

Tokens TextGuard::encode_parts(std::string_view text, bool continues) const {
  Tokens tokens;
  while (!text.empty()) {
    const size_t mark = std::min(text.find(kBreak), text.size());
    const std::string_view rest = text.substr(std::min(mark + kBreak.size(), text.size()));
    const bool is_literal = rest.starts_with(kLiteral);
    const std::string_view part = text.substr(0, mark + (is_literal ? kBreak.size() : 0));
    if (!part.empty()) {
      append(tokens, continues ? vocab_->encode_continuation(part) : vocab_->encode(part));
      continues = true;
    }
    text = is_literal ? rest.substr(kLiteral.size()) : rest;
  }
  return tokens;
}

}  // namespace thinkcap
