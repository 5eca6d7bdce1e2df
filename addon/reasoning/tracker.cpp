#include "reasoning/tracker.h"

#include <algorithm>

namespace thinkcap {
namespace {

using Kind = Segment::Kind;

// Templates put up to two newlines next to a tag. They are markup, and cost no budget.
constexpr size_t kMaxPadding = 2;

constexpr size_t kMismatch = 0;
constexpr size_t kUnfinished = std::string_view::npos;

// The length of `marker` at the start of `text`. SentencePiece models write a space after each
// control token, so one space after a '>' is let through.
size_t match(std::string_view text, std::string_view marker) {
  size_t at = 0;
  for (const char expected : marker) {
    if (at > 0 && at < text.size() && text[at] == ' ' && text[at - 1] == '>' && expected != ' ')
      ++at;
    if (at == text.size()) return kUnfinished;
    if (text[at++] != expected) return kMismatch;
  }
  return at;
}

}  // namespace

std::shared_ptr<const ReasoningTracker::Layout> ReasoningTracker::layout_of(
    const ReplyFormat& format) {
  std::vector<Marker> markers = {
      {Role::start, format.start_tag}, {Role::end, format.end_tag}, {Role::restart, format.restart},
      {Role::lead, format.lead},       {Role::trail, format.trail},
  };
  for (const std::string& opener : format.call_openers) markers.push_back({Role::call, opener});
  std::erase_if(markers, [](const Marker& marker) { return marker.text.empty(); });
  return std::make_shared<const Layout>(Layout{
      .markers = std::move(markers),
      .outside = format.restart.empty() ? Channel::answer : Channel::header,
      .has_reasoning = format.has_reasoning(),
      .calls_end_reasoning = format.calls_end_reasoning,
  });
}

ReasoningTracker::ReasoningTracker(const ReplyFormat& format)
    : layout_(layout_of(format)), channel_(layout_->outside) {
  if (format.block != ReplyFormat::Block::open) return;
  channel_ = Channel::reasoning;
  padding_left_ = kMaxPadding;
}

void ReasoningTracker::feed(std::string_view bytes, Segments& out) {
  held_ += bytes;
  while (!held_.empty() && settle_next(out)) {
  }
}

void ReasoningTracker::flush(Segments& out) {
  while (!held_.empty()) {
    if (!settle_next(out)) take_text(out);
  }
}

void ReasoningTracker::lock(Channel channel) {
  channel_ = channel;
  locked_ = true;
  padding_left_ = std::min(held_.find_first_not_of('\n'), held_.size());
}

bool ReasoningTracker::needs_control_token(std::string_view name) const {
  if (channel_ == Channel::header || channel_ == Channel::withheld) return true;
  return !locked_ && std::ranges::any_of(layout_->markers, [&](const Marker& marker) {
    return contains(marker.text, name);
  });
}

bool ReasoningTracker::is_active(Role role) const {
  if (locked_) return false;
  if (channel_ == Channel::withheld) return role == Role::restart;
  if (channel_ == Channel::reasoning) {
    return role == Role::end || (role == Role::call && layout_->calls_end_reasoning);
  }
  return role != Role::lead || channel_ == Channel::header || !has_answer_;
}

// Settles the first held byte or marker. Returns false if that takes more bytes.
bool ReasoningTracker::settle_next(Segments& out) {
  if (padding_left_ > 0 && held_[0] == '\n') {
    --padding_left_;
    take(1, Kind::markup, out);
    return true;
  }
  padding_left_ = 0;

  const size_t padding = std::min({held_.find_first_not_of('\n'), held_.size(), kMaxPadding});
  const std::string_view text = std::string_view(held_).substr(padding);
  bool unfinished = false;
  for (const Marker& marker : layout_->markers) {
    const size_t length = is_active(marker.role) ? match(text, marker.text) : kMismatch;
    if (length == kUnfinished) {
      unfinished = true;
    } else if (length != kMismatch) {
      enter(marker.role, padding, length, out);
      return true;
    }
  }
  if (!unfinished) take_text(out);
  return !unfinished;
}

void ReasoningTracker::enter(Role role, size_t padding, size_t length, Segments& out) {
  if (channel_ == Channel::reasoning) {
    // A call's opener stays held, to be met again outside the block.
    take(role == Role::end ? padding + length : padding, Kind::closing, out);
    channel_ = layout_->outside;
    return;
  }
  if (sealed_ && (role == Role::start || role == Role::end)) {
    take(padding, Kind::markup, out);
    take(length, Kind::stray, out);
    return;
  }
  take(padding, Kind::markup, out);
  switch (role) {
    case Role::start:
      take(length, Kind::opening, out);
      channel_ = Channel::reasoning;
      padding_left_ = kMaxPadding;
      break;
    case Role::call:
    case Role::trail:
      take(length, Kind::withheld, out);
      channel_ = Channel::withheld;
      has_answer_ = has_answer_ || role == Role::call;
      break;
    case Role::restart:
    case Role::lead:
      channel_ = role == Role::lead ? Channel::answer : Channel::header;
      [[fallthrough]];
    case Role::end:
      take(length, Kind::markup, out);
      break;
  }
}

void ReasoningTracker::take_text(Segments& out) {
  if (channel_ == Channel::reasoning) return take(1, Kind::reasoning, out);
  if (channel_ == Channel::header) channel_ = Channel::withheld;
  const bool is_leading_space = !has_answer_ && is_space(held_[0]);
  has_answer_ = !is_leading_space;
  if (channel_ == Channel::withheld) return take(1, Kind::withheld, out);
  const bool is_markup = is_leading_space && layout_->has_reasoning && !locked_;
  take(1, is_markup ? Kind::markup : Kind::answer, out);
}

void ReasoningTracker::take(size_t length, Kind kind, Segments& out) {
  if (length == 0 && kind != Kind::closing) return;
  if (out.empty() || out.back().kind != kind || kind == Kind::stray) out.push_back({kind, ""});
  out.back().text.append(held_, 0, length);
  held_.erase(0, length);
}

}  // namespace thinkcap
