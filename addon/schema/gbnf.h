#pragma once

#include <deque>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "grammar/compiled-grammar.h"

namespace thinkcap {

// Code points, as ranges that include both ends.
using CharacterSet = std::vector<std::pair<Symbol, Symbol>>;
inline constexpr Symbol kLastCharacter = kFirstToken - 1;

// Collects the rules of a grammar. The functions that add one return its name.
class Gbnf {
 public:
  struct Member {
    Occurrence occurrence;
    std::string body;
  };

  // Equal bodies share a rule.
  std::string rule(const std::string& body);

  // For rules that refer to one another.
  std::string new_name();
  void define(const std::string& name, const std::string& body);

  // The one rule that `writer` has for `subject`. Its body is asked for later, so that a subject
  // can contain itself, and a long chain of them does not overflow the stack.
  std::string rule_for(const void* writer, const void* subject, std::function<std::string()> body);

  // The members in any order that their occurrences allow, with `separator` between them.
  std::string members(const std::vector<Member>& members, const std::string& separator);

  // The whitespace that may stand between two words, and is often nothing.
  std::string gap();

  // A rule that no text fits.
  std::string nothing();

  // Bytes so far.
  [[nodiscard]] size_t size() const { return text_.size(); }

  // All the rules. Throws a std::exception if they are too many.
  std::string finish();

  static std::string literal(std::string_view text);
  static std::string any_of(const CharacterSet& characters);
  static std::string choice(const std::vector<std::string>& bodies);

 private:
  std::string text_;
  size_t names_ = 0;
  std::unordered_map<std::string, std::string> by_body_;
  std::map<std::pair<const void*, const void*>, std::string> by_subject_;
  std::deque<std::pair<std::string, std::function<std::string()>>> unwritten_;
};

}  // namespace thinkcap
