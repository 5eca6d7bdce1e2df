#include "grammar/constraint.h"

namespace thinkcap {

std::string Constraint::calls_at_end_of(std::string_view text) const {
  if (calls_instead) return calls_instead->calls_at_end_of(text);
  if (triggers.empty() || triggers_are_recipients) return "";
  constexpr int kMostCalls = 16;
  std::string_view longest;
  size_t start = text.size();
  for (int tried = 0; tried < kMostCalls && start > 0; ++tried) {
    start = text.rfind(triggers.front(), start - 1);
    if (start == std::string_view::npos) break;
    Grammar calls = grammar;
    if (calls.accept(text.substr(start)) && calls.is_complete()) longest = text.substr(start);
  }
  return longest.empty() ? "" : lead + std::string(longest);
}

}  // namespace thinkcap
