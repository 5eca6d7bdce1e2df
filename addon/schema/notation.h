#pragma once

#include <cstdint>
#include <string>

namespace thinkcap {

// How values are spelled.
struct Notation {
  enum class Kind : uint8_t {
    json,
    python,     // JSON, and also `'text'`, `True`, `False` and `None`.
    delimited,  // Gemma's `{key:<|"|>text<|"|>}`, with bare keys and no escapes.
  };

  Kind kind = Kind::json;
  std::string delimiter;

  bool operator==(const Notation&) const = default;
};

}  // namespace thinkcap
