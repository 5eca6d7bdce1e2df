#include "reply/stop-filter.h"

#include <algorithm>
#include <utility>

namespace thinkcap {

std::string StopFilter::feed(std::string_view text) {
  if (found_) return "";
  held_ += text;

  size_t first = std::string::npos;
  for (const std::string& stop : stops_) {
    if (held_.find(stop) >= first) continue;
    first = held_.find(stop);
    found_ = stop;
  }
  if (found_) return flush().substr(0, first);

  size_t safe = 0;
  const auto begins_here = [&](const std::string& stop) {
    return stop.starts_with(std::string_view(held_).substr(safe));
  };
  while (safe < held_.size() && std::ranges::none_of(stops_, begins_here)) ++safe;
  std::string released = held_.substr(0, safe);
  held_.erase(0, safe);
  return released;
}

std::string StopFilter::flush() { return std::exchange(held_, ""); }

}  // namespace thinkcap
