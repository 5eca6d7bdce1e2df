#pragma once

#include <functional>
#include <string>

#include "schema/string-rules.h"

namespace thinkcap {

// Writes the grammar of the values that fit a schema. It borrows `gbnf` and `schema`, and must live
// until the grammar is finished.
class ValueRules {
 public:
  // Optional properties may always come anywhere.
  enum class Order : uint8_t { any, required_as_declared };

  ValueRules(Gbnf& gbnf, StringRules& strings, const Schema& schema, Notation notation,
             Order order = Order::any);

  std::string value(const Schema::Node& node);

  // The values of a leaf, except for strings.
  std::string other_than_string(const Schema::Node& leaf);

  // The items of an array without its brackets. `item` writes one.
  std::string items(const Schema::Node& array, const std::string& separator,
                    const std::function<std::string(const Schema::Node&)>& item);

 private:
  std::string body_of(const Schema::Node& node);
  std::string object(const Schema::Node& object);
  std::string exactly(const Schema::Node& value);
  std::string word(const std::string& json, const std::string& python) const;
  std::string key(const std::string& name);
  std::string key_except(const std::vector<std::string>& names);
  std::string member(const std::string& key, const std::string& value);
  std::string comma();
  std::string enclosed(const char* open, const std::string& body, const char* close);

  Gbnf* gbnf_;
  StringRules* strings_;
  const Schema* schema_;
  Notation notation_;
  Order order_;
};

// The grammar of an answer in JSON. Throws INVALID_GRAMMAR.
std::string grammar_of_schema(const std::string& json_schema);

// Whether the grammar of `node` would let a model write this JSON.
bool fits(const Schema& schema, const Schema::Node& node, const std::string& json);

}  // namespace thinkcap
