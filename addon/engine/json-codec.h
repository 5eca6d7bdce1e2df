#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "json.h"

// Reads and writes the types of addon/protocol as JSON.
namespace thinkcap::codec {

template <typename T>
concept Optional = std::is_same_v<T, std::optional<typename T::value_type>>;
template <typename T>
concept List = std::is_same_v<T, std::vector<typename T::value_type>>;
template <typename T>
concept Map = std::is_same_v<T, std::map<std::string, typename T::mapped_type>>;
template <typename T>
concept Plain =
    std::is_arithmetic_v<T> || std::is_same_v<T, std::string> || std::is_same_v<T, common_json>;

// Converts JSON to a T. A field that the JSON lacks keeps its default. Throws if the JSON has an
// unknown field, or a value of the wrong type.
template <typename T>
T read(const common_json& json) {
  T value{};
  if constexpr (Plain<T>) {
    value = json.get<T>();
  } else if constexpr (std::is_enum_v<T>) {
    const auto names = names_of(value);
    const auto found = std::ranges::find(names, json.get<std::string>());
    if (found == names.end()) throw std::invalid_argument("Unknown value " + json.dump());
    value = static_cast<T>(found - names.begin());
  } else if constexpr (Optional<T>) {
    if (!json.is_null()) value = read<typename T::value_type>(json);
  } else if constexpr (List<T>) {
    for (const common_json& item : json) value.push_back(read<typename T::value_type>(item));
  } else if constexpr (Map<T>) {
    for (const auto& [key, item] : json.items()) value[key] = read<typename T::mapped_type>(item);
  } else {
    size_t known = 0;
    T::visit_fields(value, [&]<typename Field>(const char* key, Field& field, auto... /*null*/) {
      if (!json.contains(key)) return;
      field = read<Field>(json.at(key));
      ++known;
    });
    if (known < json.size()) throw std::invalid_argument("A command has an unknown field.");
  }
  return value;
}

// Converts a T to JSON. An empty optional field is left out, unless lib/protocol declares the field
// with `| null`: then it is written as null.
template <typename T>
common_json write(const T& value) {
  if constexpr (Plain<T>) {
    return common_json::make(value);
  } else if constexpr (std::is_enum_v<T>) {
    const std::string_view name = names_of(value).at(static_cast<size_t>(value));
    return name.empty() ? common_json(nullptr) : common_json::make(name);
  } else if constexpr (Optional<T>) {
    return value ? write(*value) : common_json(nullptr);
  } else if constexpr (List<T>) {
    common_json list = common_json::array();
    for (const auto& item : value) list.push_back(write(item));
    return list;
  } else if constexpr (Map<T>) {
    common_json object = common_json::object();
    for (const auto& [key, item] : value) object[key] = write(item);
    return object;
  } else {
    common_json object = common_json::object();
    if constexpr (requires { T::kType; }) object["type"] = T::kType;
    T::visit_fields(
        value, [&]<typename Field, typename... Null>(const char* key, const Field& field, Null...) {
          if constexpr (Optional<Field>) {
            if (!field && sizeof...(Null) == 0) return;
          }
          object[key] = write(field);
        });
    return object;
  }
}

}  // namespace thinkcap::codec
