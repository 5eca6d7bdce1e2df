#include "cache/history-window.h"

#include <utility>

namespace thinkcap {
namespace {

size_t last_with_role(const std::vector<Message>& messages, std::string_view role) {
  size_t last = 0;
  for (size_t i = 0; i < messages.size(); ++i) {
    if (messages[i].role == role) last = i;
  }
  return last;
}

}  // namespace

HistoryWindow::HistoryWindow(Chat chat, Render render)
    : chat_(std::move(chat)),
      render_(std::move(render)),
      unit_of_(chat_.messages.size()),
      prompt_(render_(chat_)) {
  const size_t question = last_with_role(chat_.messages, "user");
  const size_t latest_round = last_with_role(chat_.messages, "assistant");
  for (size_t i = 0; i < chat_.messages.size(); ++i) {
    const std::string& role = chat_.messages[i].role;
    const bool is_old_turn = i < question;
    const bool is_old_round = i > question && i < latest_round;
    if (is_system(chat_.messages[i]) || !(is_old_turn || is_old_round)) continue;
    if (units_ == 0 || role == (is_old_turn ? "user" : "assistant")) ++units_;
    unit_of_[i] = units_;
  }
}

Prompt HistoryWindow::render_without(size_t units) const {
  Chat visible{.messages = {}, .tools = chat_.tools, .header = chat_.header};
  for (size_t i = 0; i < chat_.messages.size(); ++i) {
    if (unit_of_[i] == 0 || unit_of_[i] > units) visible.messages.push_back(chat_.messages[i]);
  }
  return render_(visible);
}

size_t HistoryWindow::dropped_messages() const {
  return std::ranges::count_if(std::span(unit_of_).first(last_with_role(chat_.messages, "user")),
                               [this](size_t unit) { return unit > 0 && unit <= dropped_; });
}

size_t HistoryWindow::slide(size_t tokens) {
  if (dropped_ == units_) return 0;
  const size_t before = prompt_.tokens.size();
  size_t too_few = dropped_;
  dropped_ = units_;
  prompt_ = render_without(dropped_);
  // The search is binary, as each rendering takes time in proportion to the history's length.
  while (too_few + 1 < dropped_) {
    const size_t middle = (too_few + dropped_) / 2;
    Prompt candidate = render_without(middle);
    if (candidate.tokens.size() + tokens > before) {
      too_few = middle;
    } else {
      dropped_ = middle;
      prompt_ = std::move(candidate);
    }
  }
  return before - std::min(before, prompt_.tokens.size());
}

}  // namespace thinkcap
