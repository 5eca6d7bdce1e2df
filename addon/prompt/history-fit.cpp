#include "prompt/history-fit.h"

#include <algorithm>
#include <set>

#include "core/error.h"
#include "core/utf8.h"
#include "template/samples.h"
#include "template/text-guard.h"

namespace thinkcap {
namespace {

using Messages = std::vector<Message>;
using Fixes = std::vector<const HistoryFix*>;

std::string name_of(const Message& message) {
  constexpr size_t kQuoted = 40;
  const std::string name = "the " + message.role + " message";
  if (is_blank(message.content)) {
    return message.tool_calls.empty() ? name + " that is empty"
                                      : name + " that calls " + message.tool_calls[0].name;
  }
  const std::string text = TextGuard::unprotect(trim(message.content));
  size_t end = std::min(text.size(), kQuoted);
  while (end < text.size() && is_continuation_byte(text[end])) ++end;
  return name + " \"" + text.substr(0, end) + (end < text.size() ? "...\"" : "\"");
}

// All that a template can tell about a message without reading its text.
std::string shape_of(const Message& message) {
  const auto form_of = [](const std::string& id) {
    return id.empty() ? '-' : is_plain_call_id(id) ? 'p' : 'o';
  };
  std::string shape = message.role + (is_blank(message.content) ? '-' : 'c') +
                      (message.reasoning.empty() ? '-' : 'r') + form_of(message.tool_call_id);
  for (const ToolCall& call : message.tool_calls) shape += form_of(call.id);
  return shape + ' ';
}

// A history with a number in place of each text. It has the first and the last turn, and one of
// each shape between them, so that a long history costs no more to try than a short one.
class Outline {
 public:
  explicit Outline(const Chat& chat) : chat_{.header = chat.header} {
    if (!chat.tools.empty()) chat_.tools = {sample_tool()};
    std::set<std::string> shapes;
    const Messages& all = chat.messages;
    for (size_t start = 0, end = 0; start < all.size(); start = end) {
      std::string shape = shape_of(all[end++]);
      while (end < all.size() && !(all[end].role == "user" && all[end - 1].role == "assistant")) {
        shape += shape_of(all[end++]);
      }
      if (start > 0 && end < all.size() && !shapes.insert(shape).second) continue;
      for (size_t i = start; i < end; ++i) add(all[i]);
    }
  }

  struct Outcome {
    bool renders = false;
    const Message* dropped = nullptr;  // The first.
    bool drops_text_beside_calls = false;

    [[nodiscard]] bool fits() const { return renders && dropped == nullptr; }
  };

  [[nodiscard]] Outcome try_with(const Fixes& fixes, const TryRender& render) const {
    Chat chat = chat_;
    for (const HistoryFix* fix : fixes) fix->apply(chat.messages);
    const std::optional<std::string> text = render(chat);
    if (!text) return {};
    // Some templates put the tools before the last question, and so need one.
    if (!chat.tools.empty() && !contains(*text, kSampleTool) &&
        contains(render(chat_with_tool()).value_or(""), kSampleTool)) {
      return {};
    }
    Outcome outcome{.renders = true};
    const std::set<std::string> shown = marks_in(*text);
    for (const Mark& mark : marks_) {
      if (shown.contains(mark.text)) continue;
      if (!mark.is_beside_calls) return {.renders = true, .dropped = mark.message};
      outcome.drops_text_beside_calls = true;
    }
    return outcome;
  }

 private:
  struct Mark {
    std::string text;
    const Message* message;
    bool is_beside_calls;
  };

  // A mark is all digits, as those come through any filter that a template may apply.
  static constexpr std::string_view kMarkStart = "90817263";
  static constexpr size_t kFirstMark = 100'000'000;
  static constexpr size_t kMarkSize = kMarkStart.size() + 9;

  static std::set<std::string> marks_in(const std::string& text) {
    std::set<std::string> marks;
    for (size_t at = text.find(kMarkStart); at != std::string::npos;
         at = text.find(kMarkStart, at + 1)) {
      marks.insert(text.substr(at, kMarkSize));
    }
    return marks;
  }

  std::string mark(const Message& message, bool is_beside_calls) {
    const std::string number = std::to_string(kFirstMark + marks_.size());
    marks_.push_back({std::string(kMarkStart) + number, &message, is_beside_calls});
    return marks_.back().text;
  }

  void add(const Message& message) {
    Message& copy = chat_.messages.emplace_back(Message{.role = message.role});
    if (!is_blank(message.content)) copy.content = mark(message, !message.tool_calls.empty());
    if (!message.reasoning.empty()) copy.reasoning = "Hm.";
    if (!message.name.empty()) copy.name = kSampleTool;
    copy.tool_call_id = message.tool_call_id;
    for (const ToolCall& call : message.tool_calls) {
      copy.tool_calls.push_back(
          {call.id, std::string(kSampleTool), R"({"city":")" + mark(message, false) + R"("})"});
    }
  }

  Chat chat_;
  std::vector<Mark> marks_;
};

// Adds fixes until the outline fits, and then leaves out those that it turns out not to need.
// Empty if the template raises an error at every attempt.
std::optional<Fixes> fewest_fixes(const Outline& outline, const std::vector<HistoryFix>& all,
                                  const TryRender& render) {
  Fixes fixes;
  const Message* dropped = nullptr;
  for (Outline::Outcome outcome; !(outcome = outline.try_with(fixes, render)).fits();) {
    if (outcome.renders) dropped = outcome.dropped;
    if (fixes.size() < all.size()) {
      fixes.push_back(&all[fixes.size()]);
      continue;
    }
    if (dropped == nullptr) return std::nullopt;
    throw Error(ErrorCode::invalid_argument,
                "The chat template has no place for " + name_of(*dropped) + ".");
  }
  Fixes by_harm = fixes;
  std::ranges::sort(by_harm, std::greater(), &HistoryFix::harm);
  // A fix may be needed only to mend what another has done, so a second round can find more.
  for (size_t before = 0; before != fixes.size();) {
    before = fixes.size();
    for (const HistoryFix* fix : by_harm) {
      Fixes fewer = fixes;
      if (std::erase(fewer, fix) > 0 && outline.try_with(fewer, render).fits()) fixes = fewer;
    }
  }
  return fixes;
}

// Text before a call gets its own message if the template allows. If not, that is no error.
Fixes showing_text_beside_calls(const Outline& outline, const std::vector<HistoryFix>& all,
                                const Fixes& fixes, const TryRender& render) {
  Fixes more;
  for (const HistoryFix& fix : all) {
    if (fix.shows_text_beside_calls || std::ranges::count(fixes, &fix) > 0) more.push_back(&fix);
  }
  const Outline::Outcome outcome = outline.try_with(more, render);
  return outcome.fits() && !outcome.drops_text_beside_calls ? more : fixes;
}

std::string cause_of_refusal(const Tool& tool, const TryRender& render) {
  Chat chat = sample_chat();
  chat.tools = {tool};
  if (render(chat)) return "";
  common_json schema = common_json::parse(tool.parameters);
  const common_json properties = schema.value("properties", common_json::object());
  schema["properties"] = common_json::object();
  chat.tools[0].parameters = schema.dump();
  std::string name = "the tool " + tool.name;
  if (!render(chat)) return name;
  for (const auto& [key, property] : properties.items()) {
    schema["properties"] = common_json{{key, property}};
    chat.tools[0].parameters = schema.dump();
    if (!render(chat))
      return "the property " + TextGuard::unprotect(key).append(" of ").append(name);
  }
  return name;
}

}  // namespace

void fit_history(Chat& chat, const TryRender& render, const CallWriter& write_call) {
  const Outline outline(chat);
  const Outline::Outcome as_it_is = outline.try_with({}, render);
  if (as_it_is.fits() && !as_it_is.drops_text_beside_calls) return;

  const std::vector<HistoryFix> all = history_fixes(write_call);
  std::optional<Fixes> fixes = fewest_fixes(outline, all, render);
  if (!fixes) return;  // The template may only be refusing the outline's placeholders.
  if (outline.try_with(*fixes, render).drops_text_beside_calls) {
    fixes = showing_text_beside_calls(outline, all, *fixes, render);
  }
  for (const HistoryFix* fix : *fixes) fix->apply(chat.messages);
}

std::string cause_of_refusal(const Chat& chat, const TryRender& render) {
  for (const Tool& tool : chat.tools) {
    if (std::string name = cause_of_refusal(tool, render); !name.empty()) return name;
  }
  // Few templates take a history without a question, so the search begins at the first.
  const Messages& all = chat.messages;
  const auto first = std::ranges::find(all, "user", &Message::role);
  const auto last = std::partition_point(first, all.end(), [&](const Message& message) {
    return render({Messages(all.data(), &message + 1), chat.tools}).has_value();
  });
  return last == all.end() ? "these messages" : name_of(*last);
}

}  // namespace thinkcap
