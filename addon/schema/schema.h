#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "json.h"

namespace thinkcap {

// A JSON Schema in the few forms that lib/schema leaves: a `$ref` into `$defs`, an `anyOf`, an
// `enum`, one `type` with its keywords, or nothing. A pattern is the body of a GBNF rule between
// `^` and `$`, and `x-gbnf` is one for the numbers within some bounds.
class Schema {
 public:
  using Node = common_json;
  using Nodes = std::vector<const Node*>;

  explicit Schema(const std::string& json);
  Schema(const Schema&) = delete;
  Schema& operator=(const Schema&) = delete;

  [[nodiscard]] const Node& root() const { return root_; }

  // What a reference, a choice or an empty schema stands for. Empty for a `type`, and for an
  // `enum`, which has no objects or arrays.
  [[nodiscard]] Nodes choices_of(const Node& node) const;

  // The same, followed until each is an `enum` or a `type`.
  [[nodiscard]] Nodes leaves_of(const Node& node) const;

 private:
  Node root_;
  std::unordered_map<std::string, const Node*> definitions_;  // By their `$ref`.
};

const Schema::Node& any_value();

// Whether a leaf allows a string, and whether it allows anything else.
bool allows_string(const Schema::Node& leaf);
bool allows_other_than_string(const Schema::Node& leaf);

bool has_type(const Schema::Node& leaf, const char* type);

struct Property {
  std::string name;
  const Schema::Node* schema;
  bool is_required;
};

std::vector<Property> properties_of(const Schema::Node& object);

// These are null where the schema allows no such property or item.
const Schema::Node* additional_properties_of(const Schema::Node& object);
const Schema::Node* property_of(const Schema::Node& object, const std::string& name);
const Schema::Node* item_of(const Schema::Node& array, size_t index);

}  // namespace thinkcap
