#include "reply/calls-in-thought.h"

#include <algorithm>
#include <utility>

#include "core/text.h"

namespace thinkcap {
namespace {

using Kind = Segment::Kind;

void add(Segments& out, Kind kind, const std::string& text) {
  if (text.empty()) return;
  if (out.empty() || out.back().kind != kind) out.push_back({kind, ""});
  out.back().text += text;
}

}  // namespace

CallsInThought::CallsInThought(const Vocab& vocab, const CallFormat& calls,
                               LooseFormat loose_format)
    : vocab_(&vocab),
      strict_{.lead = calls.lead, .triggers = calls.triggers, .parse = calls.parse},
      make_loose_(std::move(loose_format)) {}

Segments CallsInThought::filter(const Segments& segments, std::string_view unseen) {
  Segments out;
  if (position_ && !std::ranges::all_of(unseen, [this](char byte) { return extend(byte); })) {
    release(out);
  }
  for (const Segment& segment : segments) {
    if (segment.kind != Kind::reasoning) {
      if (is_whole_) add(out, Kind::markup, std::exchange(held_, ""));
      if (!is_whole_ || segment.kind == Kind::opening) release(out);
      out.push_back(segment);
      continue;
    }
    for (const char byte : segment.text) {
      // A byte that does not continue one call may begin another call.
      const bool goes_on = extend(byte);
      if (!goes_on) release(out);
      const bool is_held = goes_on || extend(byte);
      held_ += byte;
      if (!is_held) release(out);
    }
  }
  return out;
}

// Adds `byte` to the text, if the text may then still become calls. Otherwise returns false, and
// changes nothing.
bool CallsInThought::extend(char byte) {
  if (position_) {
    // The model may leave out whitespace that the format has, or add some.
    for (const std::string space : {"", "\n", " "}) {
      if (!position_->accept(space + byte)) continue;
      text_ += space + byte;
      is_whole_ = position_->is_complete();
      return true;
    }
    return is_space(byte);
  }
  const std::string longer = text_ + byte;
  for (const std::string& trigger : strict_.triggers) {
    const std::string opening = strict_.lead + trigger;
    if (!opening.starts_with(longer) && !trigger.starts_with(longer)) continue;
    text_ = longer == trigger ? opening : longer;
    if (text_ != opening) return true;
    if (!loose_) loose_ = make_loose_();
    if (!start_) start_.emplace(*vocab_, loose_->grammar);
    position_ = start_;
    position_->accept(trigger);
    return true;
  }
  return false;
}

void CallsInThought::release(Segments& out) {
  add(out, Kind::reasoning, std::exchange(held_, ""));
  text_.clear();
  position_.reset();
  is_whole_ = false;
}

Segments CallsInThought::flush(bool is_cut) {
  Segments out;
  if (is_cut || !is_whole_) release(out);
  add(out, Kind::markup, std::exchange(held_, ""));
  return out;
}

// The strict format is tried first. In formats whose arguments have no quotes, only the tool's own
// schema tells a string from a number.
std::vector<ToolCall> CallsInThought::calls() const {
  if (!is_whole_ || !loose_) return {};
  for (const CallFormat* format : {&strict_, &*loose_}) {
    const std::optional<ParsedReply> parsed = format->parse(trim_end(text_), Extent::whole);
    if (parsed && !parsed->calls.empty()) return parsed->calls;
  }
  return {};
}

}  // namespace thinkcap
