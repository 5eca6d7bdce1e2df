#include "reply/call-list.h"

#include <algorithm>
#include <random>

#include "schema/value-reader.h"

namespace thinkcap {
namespace {

constexpr size_t kMostCalls = 64;
constexpr size_t kMostRepeats = 24;

// An id is nine letters and digits, which is the only form that Mistral's templates take.
std::string new_call_id() {
  constexpr std::string_view kAlphabet = "abcdefghijklmnopqrstuvwxyz0123456789";
  std::random_device random;
  std::string id;
  while (id.size() < 9) id += kAlphabet[random() % kAlphabet.size()];
  return id;
}

}  // namespace

void CallList::update(const std::vector<ToolCall>& calls, std::vector<Event>& out) {
  for (size_t i = 0; i < calls.size(); ++i) {
    const ToolCall& call = calls[i];
    if (call.arguments.empty()) return;  // The call's name may still be unfinished.
    if (i == sent_.size())
      sent_.push_back({call.id.empty() ? new_call_id() : call.id, call.name, ""});
    ToolCall& sent = sent_[i];
    if (call.arguments == sent.arguments || !call.arguments.starts_with(sent.arguments)) continue;
    out.emplace_back(
        ToolCallDelta{sent.id, sent.name, call.arguments.substr(sent.arguments.size())});
    sent.arguments = call.arguments;
  }
}

std::vector<ToolCall> CallList::finish(const std::vector<ToolCall>& calls,
                                       std::vector<Event>& out) {
  update(calls, out);
  std::vector<ToolCall> whole;
  for (size_t i = 0; i < calls.size(); ++i) {
    whole.push_back({sent_[i].id, calls[i].name, without_whitespace(calls[i].arguments)});
    out.emplace_back(whole.back());
  }
  return whole;
}

// The calls that were sent, without repeats. The last call is left out, as it may be unfinished.
std::vector<ToolCall> CallList::distinct_whole_calls() const {
  std::vector<ToolCall> distinct;
  for (size_t i = 0; i + 1 < sent_.size() && i < kMostCalls; ++i) {
    const ToolCall call = {sent_[i].id, sent_[i].name, without_whitespace(sent_[i].arguments)};
    const auto is_equal = [&](const ToolCall& each) {
      return each.name == call.name && each.arguments == call.arguments;
    };
    if (std::ranges::none_of(distinct, is_equal)) distinct.push_back(call);
  }
  return distinct;
}

bool CallList::is_endless() const {
  if (sent_.size() <= kMostRepeats) return false;
  return sent_.size() > kMostCalls || sent_.size() - distinct_whole_calls().size() > kMostRepeats;
}

std::vector<ToolCall> CallList::finish_endless(std::vector<Event>& out) const {
  std::vector<ToolCall> calls = distinct_whole_calls();
  out.insert(out.end(), calls.begin(), calls.end());
  return calls;
}

}  // namespace thinkcap
