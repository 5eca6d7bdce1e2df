#include "template/plain-schema.h"

#include <sstream>

#include "json.h"

namespace thinkcap {
namespace {

// References may lead in circles, or double the schema at each step.
constexpr int kMaxDepth = 8;
constexpr int kMaxReferences = 64;

class Flattener {
 public:
  Flattener(const common_json& root, bool has_arrays) : root_(&root), has_arrays_(has_arrays) {}

  common_json properties_of(const common_json& object, int depth) {
    common_json properties = common_json::object();
    const common_json given = object.value("properties", common_json());
    if (!given.is_object() || depth > kMaxDepth) return properties;
    for (const auto& [name, property] : given.items())
      properties[name] = plain(property, depth + 1);
    return properties;
  }

 private:
  // The target of a `$ref`, or null.
  common_json resolve(const common_json& reference) {
    if (!reference.is_string() || ++references_ > kMaxReferences) return nullptr;
    const common_json* target = root_;
    std::istringstream path(reference.get<std::string>());
    for (std::string key; std::getline(path, key, '/');) {
      if (key == "#") continue;
      if (!target->is_object() || !target->contains(key)) return nullptr;
      target = &target->at(key);
    }
    return *target;
  }

  // The first branch that is not null stands for a choice.
  common_json first_branch(const common_json& schema) {
    if (schema.contains("$ref")) return resolve(schema.at("$ref"));
    for (const char* keyword : {"anyOf", "oneOf", "allOf"}) {
      for (const common_json& branch : schema.value(keyword, common_json::array())) {
        if (branch.is_object() && branch.value("type", common_json()) != "null") return branch;
      }
    }
    return nullptr;
  }

  static std::string type_of(const common_json& schema) {
    for (const common_json& type : schema.value("type", common_json())) {
      if (type.is_string() && type != "null") return type;
    }
    if (schema.contains("properties")) return "object";
    return schema.contains("items") || schema.contains("prefixItems") ? "array" : "string";
  }

  // The keywords that have no plain form, as a note for the model.
  static std::string note_on(const common_json& schema) {
    common_json rest = common_json::object();
    for (const char* keyword : {"anyOf", "oneOf", "allOf", "prefixItems", "items", "type"}) {
      if (schema.value(keyword, common_json()).is_array()) rest[keyword] = schema.at(keyword);
    }
    return rest.empty() ? "" : rest.dump();
  }

  common_json plain(const common_json& given, int depth) {
    common_json schema = given.is_object() ? given : common_json::object();
    std::string note = note_on(schema);
    for (common_json inner = first_branch(schema); inner.is_object(); inner = first_branch(inner)) {
      for (const auto& [keyword, value] : inner.items()) {
        if (!schema.contains(keyword)) schema[keyword] = value;
      }
    }
    std::string type = type_of(schema);
    if (type == "array" && !has_arrays_) {
      note = schema.dump();
      type = "object";
    }
    const common_json description = schema.value("description", common_json());
    std::string text = description.is_string() ? description.get<std::string>() : "";
    text += (text.empty() || note.empty() ? "" : " ") + note;

    const common_json items = schema.value("items", common_json());
    schema["type"] = type;
    schema["description"] = text;
    if (type == "object") schema["properties"] = properties_of(schema, depth);
    if (type == "array")
      schema["items"] = plain(depth > kMaxDepth ? common_json() : items, depth + 1);
    for (const char* keyword :
         {"$ref", "anyOf", "oneOf", "allOf", "prefixItems", "additionalProperties"}) {
      schema.erase(keyword);
    }
    return schema;
  }

  const common_json* root_;
  bool has_arrays_;
  int references_ = 0;
};

}  // namespace

std::string plain_schema(const std::string& parameters, bool has_arrays) {
  const common_json given = common_json::parse(parameters);
  common_json schema = given;
  schema["type"] = "object";
  schema["properties"] = Flattener(given, has_arrays).properties_of(given, 0);
  return schema.dump();
}

}  // namespace thinkcap
