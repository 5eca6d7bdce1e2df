#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace thinkcap {

// Passes text through up to the first stop string. It holds back only text that could be the
// beginning of a stop string.
class StopFilter {
 public:
  explicit StopFilter(std::vector<std::string> stops) : stops_(std::move(stops)) {}

  // Returns the text that is safe to show.
  std::string feed(std::string_view text);

  // Returns what was held back.
  std::string flush();

  [[nodiscard]] bool has_stopped() const { return found_.has_value(); }
  [[nodiscard]] const std::optional<std::string>& found() const { return found_; }

 private:
  std::vector<std::string> stops_;
  std::string held_;
  std::optional<std::string> found_;
};

}  // namespace thinkcap
