#include "prompt/history-fixes.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "calls/as-text.h"
#include "core/text.h"

namespace thinkcap {
namespace {

using Messages = std::vector<Message>;

// For a turn that the template demands and the history lacks. Some refuse an empty one.
constexpr const char* kFiller = "...";

void join(Message& first, Message second) {
  for (std::string Message::* text : {&Message::content, &Message::reasoning}) {
    if (!(first.*text).empty() && !(second.*text).empty()) first.*text += "\n\n";
    first.*text += second.*text;
  }
  std::ranges::move(second.images, std::back_inserter(first.images));
  first.tool_calls = std::move(second.tool_calls);
}

void put_system_in_parts(Messages& messages) {
  for (Message& message : messages) message.is_in_parts = is_system(message);
}

void rename_developer(Messages& messages) {
  for (Message& message : messages) {
    if (is_system(message)) message.role = "system";
  }
}

// The call that a result answers: the one with its id, or else the first that is still open.
std::vector<ToolCall>::iterator call_of(const Message& result, std::vector<ToolCall>& open) {
  const auto named = std::ranges::find(open, result.tool_call_id, &ToolCall::id);
  return named == open.end() ? open.begin() : named;
}

void number_calls(Messages& messages) {
  int count = 0;
  const auto next_id = [&] { return "c" + std::to_string(100'000'000 + ++count).substr(1); };
  std::vector<ToolCall> open;  // With the old id, and the new one as the name.
  for (Message& message : messages) {
    if (message.role == "tool") {
      const auto call = call_of(message, open);
      message.tool_call_id = call == open.end() ? next_id() : call->name;
      if (call != open.end()) open.erase(call);
      continue;
    }
    open.clear();
    for (ToolCall& call : message.tool_calls) {
      std::string id = is_plain_call_id(call.id) ? call.id : next_id();
      open.push_back({std::exchange(call.id, id), id, ""});
    }
  }
}

// Each call gets a message of its own, just before its result.
void separate_calls(Messages& messages) {
  std::vector<ToolCall> open;
  const auto add_call = [&](const std::vector<ToolCall>::iterator& call) {
    Message& last = messages.back();
    if (last.role != "assistant" || !last.tool_calls.empty()) messages.push_back({"assistant"});
    messages.back().tool_calls = {std::move(*call)};
    open.erase(call);
  };
  for (Message& message : std::exchange(messages, {})) {
    if (message.role == "tool" && !open.empty()) add_call(call_of(message, open));
    while (message.role != "tool" && !open.empty()) add_call(open.begin());
    if (message.tool_calls.size() > 1) open = std::exchange(message.tool_calls, {});
    messages.push_back(std::move(message));
  }
  while (!open.empty()) add_call(open.begin());
}

void separate_text_from_calls(Messages& messages) {
  for (Message& message : std::exchange(messages, {})) {
    if (!message.tool_calls.empty() && !is_blank(message.content)) {
      messages.push_back({.role = "assistant",
                          .content = std::exchange(message.content, ""),
                          .images = std::exchange(message.images, {})});
    }
    messages.push_back(std::move(message));
  }
}

void gather_system(Messages& messages) {
  const auto others = std::stable_partition(messages.begin(), messages.end(), is_system);
  if (others == messages.begin()) return;
  for (auto each = messages.begin() + 1; each != others; ++each)
    join(messages[0], std::move(*each));
  messages.erase(messages.begin() + 1, others);
}

void write_out_calls(Messages& messages, const CallWriter& write_call) {
  for (Message& message : messages) {
    for (const ToolCall& call : message.tool_calls) append_call(message, write_call(call));
    message.tool_calls.clear();
  }
}

void write_out_results(Messages& messages) {
  for (Message& message : messages) {
    if (message.role == "tool") result_as_text(message);
  }
}

void give_system_to_user(Messages& messages) {
  bool follows_system = false;
  for (Message& message : std::exchange(messages, {})) {
    const bool joins = follows_system && message.role == "user";
    follows_system = is_system(message);
    if (follows_system) message.role = "user";
    message.is_in_parts = false;
    joins ? join(messages.back(), std::move(message)) : messages.push_back(std::move(message));
  }
}

void join_runs_of_one_role(Messages& messages) {
  for (Message& message : std::exchange(messages, {})) {
    const bool joins = !messages.empty() && messages.back().role == message.role &&
                       message.role != "tool" && messages.back().tool_calls.empty();
    joins ? join(messages.back(), std::move(message)) : messages.push_back(std::move(message));
  }
}

void fill_missing_turns(Messages& messages) {
  bool has_question = false;
  for (Message& message : std::exchange(messages, {})) {
    if (!has_question && !is_system(message) && message.role != "user") {
      messages.push_back({"user", kFiller});
    }
    if (message.role == "user" && has_question &&
        (messages.back().role == "tool" || !messages.back().tool_calls.empty())) {
      messages.push_back({"assistant", kFiller});
    }
    has_question = has_question || !is_system(message);
    if (is_blank(message.content) && message.tool_calls.empty()) message.content = kFiller;
    messages.push_back(std::move(message));
  }
  if (!has_question) messages.push_back({"user", kFiller});
}

}  // namespace

bool is_plain_call_id(const std::string& id) {
  return id.size() == 9 && std::ranges::all_of(id, [](char each) {
           return std::isalnum(static_cast<uint8_t>(each));
         });
}

std::vector<HistoryFix> history_fixes(const CallWriter& write_call) {
  return {
      {rename_developer, 0},
      {number_calls, 1},
      {separate_calls, 2},
      {separate_text_from_calls, 3, true},
      {gather_system, 4},
      {put_system_in_parts, 5},
      {[write_call](Messages& messages) { write_out_calls(messages, write_call); }, 9},
      {write_out_results, 10},
      {give_system_to_user, 8},
      {join_runs_of_one_role, 6},
      {fill_missing_turns, 7},
  };
}

}  // namespace thinkcap
