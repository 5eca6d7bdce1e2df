#pragma once

#include <chrono>
#include <string>

namespace thinkcap {

// What the clock on the wall shows, as "2026-12-26T23:59:00". It names no time zone, so it reads
// the same after a journey.
std::string local_time_now();

// The moment at which the clock here shows `text`. Throws std::invalid_argument for other text.
std::chrono::system_clock::time_point parse_local_time(const std::string& text);

}  // namespace thinkcap
