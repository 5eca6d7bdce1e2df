#include "prompt/long-numbers.h"

#include <algorithm>
#include <cstdlib>
#include <string_view>

namespace thinkcap {
namespace {

// A stand-in is this, and then nine digits that count from `kFirst`.
constexpr std::string_view kMark = "718293645";
constexpr size_t kFirst = 100'000'000;
constexpr size_t kLongestSafe = 18;

}  // namespace

std::string LongNumbers::hide(const std::string& json) {
  std::string out;
  bool in_string = false;
  for (size_t at = 0; at < json.size();) {
    const bool is_number = !in_string && json[at] >= '0' && json[at] <= '9';
    const size_t end =
        is_number ? std::min(json.find_first_not_of("0123456789.eE+-", at), json.size()) : at;
    const size_t size = in_string && json[at] == '\\' ? 2 : std::max<size_t>(end - at, 1);
    std::string word = json.substr(at, size);
    if (word == "\"") in_string = !in_string;
    if (is_number && (size > kLongestSafe || word.find_first_of(".eE") != std::string::npos)) {
      hidden_.push_back(std::move(word));
      word = std::string(kMark) + std::to_string(kFirst + hidden_.size() - 1);
    }
    out += word;
    at += size;
  }
  return out;
}

std::string LongNumbers::restore(const std::string& text) const {
  std::string out;
  size_t done = 0;
  for (size_t at = text.find(kMark); at != std::string::npos;
       at = text.find(kMark, std::max(at + 1, done))) {
    const size_t index =
        std::strtoull(text.substr(at + kMark.size(), 9).c_str(), nullptr, 10) - kFirst;
    if (index >= hidden_.size()) continue;
    out.append(text, done, at - done).append(hidden_[index]);
    done = at + kLongestSafe;
  }
  return out.append(text, done);
}

}  // namespace thinkcap
