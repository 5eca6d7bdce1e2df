#include "core/local-time.h"

#include <ctime>
#include <iomanip>
#include <sstream>
#include <stdexcept>

namespace thinkcap {
namespace {

constexpr const char* kFormat = "%Y-%m-%dT%H:%M:%S";

}  // namespace

std::string local_time_now() {
  const std::time_t now = std::time(nullptr);
  std::tm fields{};
#ifdef _WIN32
  localtime_s(&fields, &now);
#else
  localtime_r(&now, &fields);
#endif
  std::ostringstream text;
  text << std::put_time(&fields, kFormat);
  return text.str();
}

bool is_today(const std::string& local_time) {
  const std::string now = local_time_now();
  return local_time.starts_with(now.substr(0, now.find('T')));
}

std::chrono::system_clock::time_point parse_local_time(const std::string& text) {
  constexpr int kLastYear = 2200 - 1900;  // A clock of nanoseconds overflows soon after.
  std::tm fields{};
  fields.tm_isdst = -1;
  std::istringstream stream(text);
  if (!(stream >> std::get_time(&fields, kFormat)) || fields.tm_year < 0 ||
      fields.tm_year > kLastYear) {
    throw std::invalid_argument("a time is malformed");
  }
  return std::chrono::system_clock::from_time_t(std::mktime(&fields));
}

}  // namespace thinkcap
