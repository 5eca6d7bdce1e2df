#pragma once

#include <string>
#include <vector>

namespace thinkcap {

// llama.cpp parses a call's arguments before a template writes them, and so rounds a fraction to
// six digits, and an integer that does not fit 63 bits. While a chat is rendered, short numbers
// stand in for those.
class LongNumbers {
 public:
  [[nodiscard]] std::string hide(const std::string& json);
  [[nodiscard]] std::string restore(const std::string& text) const;

 private:
  std::vector<std::string> hidden_;
};

}  // namespace thinkcap
