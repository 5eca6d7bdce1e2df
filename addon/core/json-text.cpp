#include "core/json-text.h"

#include "core/limits.h"

namespace thinkcap {

common_json parse_json(const std::string& text) {
  int depth = 0;
  bool in_string = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char byte = text[i];
    if (byte == '"') in_string = !in_string;
    if (in_string && byte == '\\') ++i;
    if (!in_string && (byte == ']' || byte == '}')) --depth;
    if (!in_string && (byte == '[' || byte == '{') && ++depth > limits::kJsonDepth) {
      throw std::invalid_argument("it is nested more than " + std::to_string(limits::kJsonDepth) +
                                  " levels deep");
    }
  }
  return common_json::parse(text);
}

}  // namespace thinkcap
