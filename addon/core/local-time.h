#pragma once

#include <chrono>
#include <string>

namespace thinkcap {

// The local time, as "2026-12-26T23:59:00". It has no time zone, so a saved prompt stays the same
// when the device changes zones.
std::string local_time_now();

bool is_today(const std::string& local_time);

// Reads such text in the current time zone. Throws std::invalid_argument for other text.
std::chrono::system_clock::time_point parse_local_time(const std::string& text);

}  // namespace thinkcap
