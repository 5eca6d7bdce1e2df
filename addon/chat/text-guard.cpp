#include "chat/text-guard.h"

#include <algorithm>

#include "core/text.h"
#include "core/utf8.h"

namespace thinkcap {
namespace {

// Unicode sets U+FDD0 and U+FDD1 aside for uses like this. The first marks a break; followed by the
// second, it stands for a U+FDD0 that the user wrote.
constexpr std::string_view kBreak = "\xEF\xB7\x90";
constexpr std::string_view kLiteral = "\xEF\xB7\x91";

// Some of llama.cpp's tokenizers recurse once per character of a word, and overflow the stack on
// a long one. To some, a run of whitespace, of slashes and line ends, or of words with only spaces
// between is one word too. So text is broken up once no word has surely begun for this many bytes.
constexpr size_t kMaxRun = 1024;

// Whether it begins with more than spaces of any script and slashes.
bool begins_word(std::string_view text) {
  if (text.starts_with('/')) text.remove_prefix(1);
  Utf8Character first;
  for (const char byte : text) {
    if (!first.read(byte) || first.is_whole()) break;
  }
  const uint32_t code = first.lowest();
  if (code < 0x80) return code > ' ' && code != '/';
  return code > 0xA0 && code != 0x1680 && code != 0x3000 && (code < 0x2000 || code > 0x205F);
}

size_t character_size(std::string_view text) {
  size_t size = 1;
  while (size < text.size() && is_continuation_byte(text[size])) ++size;
  return size;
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

bool TextGuard::starts_with_name(std::string_view text) const {
  if (!first_bytes_[static_cast<uint8_t>(text[0])]) return false;
  const auto after = std::upper_bound(names_.begin(), names_.end(), text);
  return after != names_.begin() && text.starts_with(*std::prev(after));
}

std::string TextGuard::protect(std::string_view text, bool breaks_names) const {
  std::string out;
  out.reserve(text.size());
  while (!text.empty()) {
    const bool is_name = breaks_names && starts_with_name(text);
    const std::string_view character = text.substr(0, character_size(text));
    text.remove_prefix(character.size());
    out += character;
    if (character == kBreak) out += kLiteral;
    if (is_name) out += kBreak;
  }
  return out;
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

size_t TextGuard::safe_length(std::string_view text) const {
  size_t run_start = 0;
  size_t last_space = 0;  // Before a word, where a break changes the tokens of few models.
  bool has_punctuation = false;
  for (size_t at = 1; at < text.size(); ++at) {
    const char before = text[at - 1];
    const bool is_word = is_space(before) && begins_word(text.substr(at));
    has_punctuation = has_punctuation || contains("\n.,;:!?", {&before, 1});
    if (is_word) last_space = at - 1;
    if ((is_word && has_punctuation) || starts_with_name(text.substr(at))) {
      run_start = at;
      has_punctuation = false;
    }
    if (at - run_start >= kMaxRun && !is_continuation_byte(text[at])) {
      return last_space > run_start ? last_space : at;
    }
  }
  return text.size();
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
    std::string_view part = text.substr(0, mark + (is_literal ? kBreak.size() : 0));
    while (!part.empty()) {
      const std::string_view piece = part.substr(0, safe_length(part));
      append(tokens, continues ? vocab_->encode_continuation(piece) : vocab_->encode(piece));
      part.remove_prefix(piece.size());
      continues = true;
    }
    text = is_literal ? rest.substr(kLiteral.size()) : rest;
  }
  return tokens;
}

}  // namespace thinkcap
