#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "schema/gbnf.h"
#include "schema/notation.h"
#include "schema/schema.h"
#include "schema/text-set.h"

namespace thinkcap {

// Writes the grammar of strings. Where it would be very large, it leaves a string's maximum length
// to the check of the finished value, then its minimum, and then its pattern.
class StringRules {
 public:
  StringRules(Gbnf& gbnf, Notation notation) : gbnf_(&gbnf), notation_(std::move(notation)) {}

  // With their quotes or delimiters.
  std::string fitting(const Schema::Node& string);
  std::string exactly(const std::string& text);
  std::string any_except(const std::vector<std::string>& texts);

  // Strings without quotes or escapes. `end` follows them, and so is in none.
  std::string raw(const Schema::Node& string, const std::string& end);

  // Those that match a GBNF expression too, which may be none.
  std::string raw_matching(const Schema::Node& string, const std::string& expression);

  // Names without quotes that match `expression`, and are none of `taken`.
  std::string raw_name(const std::string& expression, const std::vector<std::string>& taken);

 private:
  static constexpr char kNoQuote = '\0';

  [[nodiscard]] std::string quotes() const;
  [[nodiscard]] std::optional<TextSet> narrowed(TextSet set, const Schema::Node& string) const;
  std::string inside(const Schema::Node& string, char quote);
  std::string with_escapes(const std::string& pattern, char quote);
  std::string character(const CharacterSet& characters, char quote);
  std::string rules_of(const TextSet& set, char quote);

  Gbnf* gbnf_;
  Notation notation_;
  std::map<std::string, std::string> known_;  // Equal schemas share their rules.
};

}  // namespace thinkcap
