#include "schema/schema.h"

#include <algorithm>
#include <set>

namespace thinkcap {
namespace {

using Node = Schema::Node;

const Node& every_type() {
  static const Node types = Node::parse(R"([{"type": "string"}, {"type": "number"},
      {"type": "boolean"}, {"type": "null"}, {"type": "array"}, {"type": "object"}])");
  return types;
}

const Node* find(const Node& node, const std::string& key) {
  return node.contains(key) ? &node.at(key) : nullptr;
}

bool has_value(const Node& leaf, bool is_string) {
  const Node& values = leaf.at("enum");
  return std::any_of(values.begin(), values.end(),
                     [&](const Node& value) { return value.is_string() == is_string; });
}

bool is_container(const Node& value) { return value.is_object() || value.is_array(); }

Node schema_of_constant(const Node& value) {
  if (!is_container(value)) return {{"enum", Node::array({value})}};
  Node parts = value.is_array() ? Node::array() : Node::object();
  Node names = Node::array();
  for (const auto& [key, part] : value.items()) {
    value.is_array() ? parts.push_back(schema_of_constant(part))
                     : parts.set({key, schema_of_constant(part)});
    names.push_back(key);
  }
  if (value.is_array()) return {{"type", "array"}, {"prefixItems", parts}};
  return {{"type", "object"}, {"properties", parts}, {"required", names}};
}

// Makes a choice of schemas of each `enum` that has objects or arrays.
void spell_out_constants(Node& node) {
  if (!node.is_object()) return;
  for (const char* keyword : {"$defs", "properties", "anyOf", "prefixItems"}) {
    if (!node.contains(keyword)) continue;
    for (Node& each : node.at(keyword)) spell_out_constants(each);
  }
  for (const char* keyword : {"items", "additionalProperties"}) {
    if (node.contains(keyword)) spell_out_constants(node.at(keyword));
  }
  const Node* values = find(node, "enum");
  if (values == nullptr || std::none_of(values->begin(), values->end(), is_container)) return;
  Node choices = Node::array();
  for (const Node& value : *values) choices.push_back(schema_of_constant(value));
  node["anyOf"] = std::move(choices);
}

}  // namespace

Schema::Schema(const std::string& json) : root_(Node::parse(json)) {
  spell_out_constants(root_);
  if (!root_.contains("$defs")) return;
  for (const auto& [name, node] : root_.at("$defs").items())
    definitions_["#/$defs/" + name] = &node;
}

Schema::Nodes Schema::choices_of(const Node& node) const {
  if (const Node* reference = find(node, "$ref")) {
    return {definitions_.at(reference->get<std::string>())};
  }
  const Node* choices = find(node, "anyOf");
  if (choices == nullptr && (node.contains("enum") || node.contains("type"))) return {};
  Nodes nodes;
  for (const Node& each : choices != nullptr ? *choices : every_type()) nodes.push_back(&each);
  return nodes;
}

Schema::Nodes Schema::leaves_of(const Node& node) const {
  Nodes leaves;
  std::set<const Node*> seen;
  for (Nodes open = {&node}; !open.empty();) {
    const Node* next = open.back();
    open.pop_back();
    if (!seen.insert(next).second) continue;
    const Nodes choices = choices_of(*next);
    if (choices.empty()) leaves.push_back(next);
    open.insert(open.end(), choices.rbegin(), choices.rend());
  }
  return leaves;
}

const Node& any_value() {
  static const Node empty = Node::object();
  return empty;
}

bool has_type(const Node& leaf, const char* type) {
  return !leaf.contains("enum") && leaf.at("type") == type;
}

bool allows_string(const Node& leaf) {
  return leaf.contains("enum") ? has_value(leaf, true) : has_type(leaf, "string");
}

bool allows_other_than_string(const Node& leaf) {
  return leaf.contains("enum") ? has_value(leaf, false) : !has_type(leaf, "string");
}

std::vector<Property> properties_of(const Node& object) {
  std::set<std::string> required;
  for (const Node& name : object.value("required", Node::array())) required.insert(name);
  std::vector<Property> properties;
  if (!object.contains("properties")) return properties;
  for (const auto& [name, node] : object.at("properties").items()) {
    properties.push_back({name, &node, required.contains(name)});
  }
  return properties;
}

const Node* additional_properties_of(const Node& object) {
  const Node* others = find(object, "additionalProperties");
  if (others == nullptr) return object.contains("properties") ? nullptr : &any_value();
  return *others == false ? nullptr : others;
}

const Node* property_of(const Node& object, const std::string& name) {
  const Node* declared = find(object, "properties");
  if (declared != nullptr && declared->contains(name)) return &declared->at(name);
  return additional_properties_of(object);
}

const Node* item_of(const Node& array, size_t index) {
  const Node* tuple = find(array, "prefixItems");
  if (tuple != nullptr && index < tuple->size()) return &tuple->at(index);
  const Node* rest = find(array, "items");
  return rest == nullptr && tuple == nullptr ? &any_value() : rest;
}

}  // namespace thinkcap
