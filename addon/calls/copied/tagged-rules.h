#pragma once

#include <string>

#include "calls/copied/argument-tags.h"
#include "schema/value-rules.h"

namespace thinkcap {

// Writes the grammar of one tool's arguments as tags. It borrows all that it is given, and must
// live until the grammar is finished.
class TaggedRules {
 public:
  TaggedRules(Gbnf& gbnf, StringRules& strings, const Schema& schema, const ArgumentTags& tags);

  std::string arguments();

 private:
  std::string members(const Schema::Node& object);
  std::string member(const std::string& key, const Schema::Node& schema);
  std::string value(const Schema::Node& node);
  std::string quoted_value(const Schema::Node& node);
  [[nodiscard]] std::string padding_after(const std::string& text) const;
  std::string bare_string(const Schema::Node& leaf);
  std::string other_than_string(const Schema::Node& leaf);

  Gbnf* gbnf_;
  StringRules* strings_;
  const Schema* schema_;
  const ArgumentTags* tags_;
  ValueRules values_;
};

}  // namespace thinkcap
