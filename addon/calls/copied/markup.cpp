#include "calls/copied/markup.h"

#include <algorithm>
#include <cctype>

#include "template/samples.h"

namespace thinkcap {
namespace {

bool is_digit(char byte) { return std::isdigit(static_cast<uint8_t>(byte)) != 0; }
bool is_in_word(char byte) { return std::isalnum(static_cast<uint8_t>(byte)) != 0 || byte == '_'; }

std::string_view leading(std::string_view text, bool (*test)(char)) {
  return text.substr(0, std::ranges::find_if_not(text, test) - text.begin());
}

}  // namespace

Markup::Markup(std::string_view text, End end) {
  const std::string trimmed = trim_end(text);
  for (size_t at = 0; at < trimmed.size();) {
    const std::string_view rest = std::string_view(trimmed).substr(at);
    const std::string_view digits = leading(rest, is_digit);
    const std::string_view space = leading(rest, is_space);
    const bool begins_word = at == 0 || !is_in_word(trimmed[at - 1]);
    const bool follows_gap = at == 0 || parts_.back().kind == Kind::gap;
    if (rest.starts_with(kSampleTool)) {
      add(Kind::name);
      at += kSampleTool.size();
    } else if (rest.starts_with(kSampleId)) {
      add(Kind::id);
      at += kSampleId.size();
    } else if (begins_word && !digits.empty() && digits == leading(rest, is_in_word)) {
      add(Kind::number);
      at += digits.size();
    } else if (!space.empty() && (follows_gap || contains(space, "\n"))) {
      add(Kind::gap);
      at += space.size();
    } else {
      add(Kind::text, rest.substr(0, 1));
      const bool ends_tag =
          rest[0] == '>' && rest.size() > 1 && (rest[1] == '<' || is_space(rest[1]));
      if (ends_tag || (rest[0] == ',' && rest.size() > 1)) add(Kind::gap);
      ++at;
    }
  }
  const std::string_view padding = text.substr(trimmed.size());
  if (end == End::exact) {
    add(Kind::text, padding);
  } else if (!padding.empty() || trimmed.ends_with('>') || trimmed.ends_with(',')) {
    add(Kind::gap);
  }
}

void Markup::add(Kind kind, std::string_view text) {
  const bool joins = !parts_.empty() && parts_.back().kind == kind && kind <= Kind::gap;
  if (!joins) parts_.push_back({kind, ""});
  parts_.back().text += text;
}

std::string Markup::grammar(Gbnf& gbnf, const std::string& name) const {
  std::string body = " ";
  for (const auto& [kind, text] : parts_) {
    if (kind == Kind::text) body += Gbnf::literal(text);
    if (kind == Kind::gap) body += gbnf.gap();
    if (kind == Kind::name) body += name;
    if (kind == Kind::id) body += gbnf.rule("[a-zA-Z0-9_]{1,40}");
    if (kind == Kind::number) body += gbnf.rule("[0-9]{1,4}");
    body += ' ';
  }
  return body;
}

bool Markup::skip(Cursor& cursor, const NameReader& skip_name) const {
  Cursor ahead = cursor;
  for (const auto& [kind, text] : parts_) {
    if (kind == Kind::text && !ahead.skip(text)) return false;
    if (kind == Kind::gap) ahead.skip_space();
    if (kind == Kind::name && !(skip_name && skip_name(ahead))) return false;
    if (kind == Kind::id && ahead.take_while(is_in_word).empty()) return false;
    if (kind == Kind::number && ahead.take_while(is_digit).empty()) return false;
  }
  cursor = ahead;
  return true;
}

void Markup::expect(Cursor& cursor, const NameReader& skip_name) const {
  if (!skip(cursor, skip_name)) throw Mismatch();
}

}  // namespace thinkcap
