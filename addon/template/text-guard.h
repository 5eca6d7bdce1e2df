#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "core/vocab.h"

namespace thinkcap {

// Keeps users' text from turning into control tokens. `protect` marks a break inside each control
// token's name before the template sees the text, and `encode` tokenizes the two sides apart.
// llama.cpp's own marks on users' text do not survive `join` or `tojson`, cover the role names that
// some templates build control tokens from, and cannot stop tokens such as Qwen's <think>.
class TextGuard {
 public:
  // Stands for an image in a message. No protected text has it.
  static constexpr std::string_view kImageMark = "\xEF\xB7\x90\xEF\xB7\x90\xEF\xB7\x92";

  // Guards the control tokens, the added tokens that the template uses, and `tags`.
  TextGuard(const Vocab& vocab, std::string_view template_source, std::vector<std::string> tags);

  // Without `breaks_names`, the names of control tokens become those tokens.
  [[nodiscard]] std::string protect(std::string_view text, bool breaks_names = true) const;

  // The names that `markup` has too become their tokens.
  [[nodiscard]] std::string protect_except(std::string_view text, std::string_view markup) const;

  // The beginning of protected text as its author wrote it, to quote in an error.
  static std::string unprotect(std::string text);

  // Takes protected text, or a template's rendering of it.
  [[nodiscard]] Tokens encode(std::string_view text) const;
  [[nodiscard]] Tokens encode_continuation(std::string_view text) const;

 private:
  [[nodiscard]] std::string_view name_at(std::string_view text) const;
  [[nodiscard]] Tokens encode_parts(std::string_view text, bool continues) const;

  const Vocab* vocab_;
  std::vector<std::string> names_;  // Sorted, and none begins with another.
  std::array<bool, 256> first_bytes_{};
};

}  // namespace thinkcap
