#include "reply/call-deltas.h"

#include <random>

#include "schema/value-reader.h"

namespace thinkcap {
namespace {

// Nine letters and digits, the only form that Mistral's templates take.
std::string new_call_id() {
  constexpr std::string_view kAlphabet = "abcdefghijklmnopqrstuvwxyz0123456789";
  std::random_device random;
  std::string id;
  while (id.size() < 9) id += kAlphabet[random() % kAlphabet.size()];
  return id;
}

}  // namespace

void CallDeltas::update(const std::vector<ToolCall>& calls, std::vector<Event>& out) {
  for (size_t i = 0; i < calls.size(); ++i) {
    const ToolCall& call = calls[i];
    if (call.arguments.empty()) return;  // Its name may be unfinished.
    if (i == sent_.size())
      sent_.push_back({call.id.empty() ? new_call_id() : call.id, call.name, ""});
    ToolCall& sent = sent_[i];
    if (call.arguments == sent.arguments || !call.arguments.starts_with(sent.arguments)) continue;
    out.emplace_back(
        ToolCallDelta{sent.id, sent.name, call.arguments.substr(sent.arguments.size())});
    sent.arguments = call.arguments;
  }
}

std::vector<ToolCall> CallDeltas::finish(const std::vector<ToolCall>& calls,
                                         std::vector<Event>& out) {
  update(calls, out);
  std::vector<ToolCall> whole;
  for (size_t i = 0; i < calls.size(); ++i) {
    whole.push_back({sent_[i].id, calls[i].name, without_whitespace(calls[i].arguments)});
    out.emplace_back(whole.back());
  }
  return whole;
}

}  // namespace thinkcap
