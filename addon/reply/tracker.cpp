#include "reply/tracker.h"

#include <algorithm>
#include <cctype>

namespace thinkcap {
namespace {

using Kind = Segment::Kind;

// Templates put up to two newlines next to a tag. This "padding" is markup, and costs no budget.
constexpr size_t kMaxPadding = 2;

constexpr size_t kMismatch = 0;
constexpr size_t kUnfinished = std::string_view::npos;

// Returns how many bytes `marker` takes at the start of `text`, or kMismatch, or kUnfinished if
// more bytes are needed to tell. SentencePiece models write a space after each control token, so
// one space after a '>' is let through.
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

// Like `match`, but accepts a tag whose end is misspelled. A model that spells a tag out in
// ordinary tokens often writes "</think >", "</thinking>" or "</think".
size_t match_loosely(std::string_view text, std::string_view tag) {
  constexpr size_t kLongestEnding = 8;
  if (tag.size() < 4 || !contains(">]", tag.substr(tag.size() - 1))) return match(text, tag);
  const size_t stem = match(text, tag.substr(0, tag.size() - 1));
  if (stem == kMismatch || stem == kUnfinished) return stem;

  const auto is_letter = [](char byte) { return std::isalpha(static_cast<uint8_t>(byte)) != 0; };
  const std::string_view ending = text.substr(stem, kLongestEnding);
  size_t at = 0;
  while (at < ending.size() && (ending[at] == ' ' || is_letter(ending[at]))) ++at;
  if (at == ending.size() && at < kLongestEnding) return kUnfinished;
  if (at < ending.size() && ending[at] == tag.back()) return stem + at + 1;
  return is_letter(ending[0]) ? kMismatch : stem;
}

}  // namespace

std::shared_ptr<const ReasoningTracker::Layout> ReasoningTracker::layout_of(
    const ReplyFormat& format) {
  std::vector<Marker> markers = {
      {Role::start, format.start_tag}, {Role::end, format.end_tag}, {Role::restart, format.restart},
      {Role::lead, format.lead},       {Role::trail, format.trail},
  };
  for (const ReasoningTags& tags : format.possible_tags)
    markers.push_back({Role::start, tags.start});
  for (const auto& [start, end] : format.wrappers) {
    markers.insert(markers.end(), {{Role::wrapper_start, start}, {Role::wrapper_end, end}});
  }
  for (Marker& marker : markers) marker.is_special = format.special_tags.contains(marker.text);
  for (const std::string& opener : format.call_openers) markers.push_back({Role::call, opener});
  std::erase_if(markers, [](const Marker& marker) { return marker.text.empty(); });
  return std::make_shared<const Layout>(Layout{
      .format = format,
      .markers = std::move(markers),
      .outside = format.restart.empty() ? Channel::answer : Channel::header,
  });
}

ReasoningTracker::ReasoningTracker(const ReplyFormat& format)
    : layout_(layout_of(format)), channel_(layout_->outside) {
  if (format.block == ReplyFormat::Block::open) {
    channel_ = Channel::reasoning;
    padding_left_ = format.is_continued ? 0 : kMaxPadding;
  } else if (format.is_continued) {
    channel_ = Channel::answer;
    has_answer_ = is_in_text_ = true;
  }
}

void ReasoningTracker::feed(std::string_view bytes, Segments& out, bool is_special) {
  if (bytes.empty()) return;
  held_ += bytes;
  begins_special_token_.push_back(is_special);
  begins_special_token_.resize(held_.size());
  while (!held_.empty() && settle_next(out)) {
  }
}

void ReasoningTracker::flush(Segments& out) {
  while (!held_.empty()) {
    if (settle_next(out)) continue;
    if (is_after_wrapper_ && is_blank(held_)) return take(held_.size(), Kind::markup, out);
    holds_unfinished_stray_tag() ? take(held_.size(), Kind::stray, out) : take_text(out);
  }
}

bool ReasoningTracker::holds_answer() const {
  ReasoningTracker ended = *this;
  Segments ignored;
  ended.flush(ignored);
  return ended.has_answer_;
}

void ReasoningTracker::lock(Channel channel) {
  channel_ = channel;
  locked_ = true;
  padding_left_ = std::min(held_.find_first_not_of('\n'), held_.size());
}

bool ReasoningTracker::needs_control_token(std::string_view name) const {
  if (channel_ == Channel::header || channel_ == Channel::withheld) return true;
  return !locked_ && std::ranges::any_of(layout_->markers, [&](const Marker& marker) {
    const bool is_too_late = marker.role == Role::start && !format().has_reasoning() && has_answer_;
    return !is_too_late && contains(marker.text, name);
  });
}

bool ReasoningTracker::is_active(Role role) const {
  if (locked_) return false;
  if (channel_ == Channel::withheld) return role == Role::restart;
  if (channel_ == Channel::reasoning) {
    return role == Role::end || (role == Role::call && format().calls_end_reasoning);
  }
  if (role == Role::start && !format().has_reasoning()) return !has_answer_;
  return role != Role::lead || channel_ == Channel::header || !has_answer_;
}

bool ReasoningTracker::is_stray(Role role) const {
  return sealed_ && !in_block() && (role == Role::start || role == Role::end);
}

// How many of the held bytes are newlines that may go with a marker.
size_t ReasoningTracker::padding() const {
  // SentencePiece models begin their reply with a space.
  const bool awaits_tag = !format().possible_tags.empty() && !has_answer_;
  return std::min({held_.find_first_not_of(awaits_tag ? " \n" : "\n"), held_.size(), kMaxPadding});
}

// The marker's length in the held bytes after their padding, or kMismatch or kUnfinished.
size_t ReasoningTracker::length_of(const Marker& marker) const {
  if (!is_active(marker.role)) return kMismatch;
  const std::string_view text = std::string_view(held_).substr(padding());
  if (text.empty()) return kUnfinished;
  if (marker.is_special)
    return begins_special_token_[padding()] ? match(text, marker.text) : kMismatch;
  return is_stray(marker.role) ? match_loosely(text, marker.text) : match(text, marker.text);
}

// It takes more than one byte, as a tag's first byte alone, such as '<', is as likely to be text.
bool ReasoningTracker::holds_unfinished_stray_tag() const {
  return held_.size() > padding() + 1 && std::ranges::any_of(layout_->markers, [&](auto& marker) {
           return is_stray(marker.role) && length_of(marker) == kUnfinished;
         });
}

// Settles the first held byte or marker. Returns false if more bytes are needed to do so.
bool ReasoningTracker::settle_next(Segments& out) {
  if (padding_left_ > 0 && held_[0] == '\n') {
    --padding_left_;
    take(1, Kind::markup, out);
    return true;
  }
  padding_left_ = 0;

  bool unfinished = false;
  for (const Marker& marker : layout_->markers) {
    const size_t length = length_of(marker);
    if (length == kUnfinished) {
      unfinished = true;
    } else if (length != kMismatch) {
      const Marker found = marker;  // A copy, as `adopt_tags` may replace the layout.
      const bool is_wrapper = found.role == Role::wrapper_start || found.role == Role::wrapper_end;
      is_wrapper ? enter_wrapper(found, padding(), length, out)
                 : enter(found.role, padding(), length, out);
      if (found.role == Role::start && !format().has_reasoning()) adopt_tags(found.text);
      return true;
    }
  }
  if (!unfinished) take_text(out);
  return !unfinished;
}

void ReasoningTracker::adopt_tags(const std::string& start_tag) {
  const auto tags = std::ranges::find(format().possible_tags, start_tag, &ReasoningTags::start);
  layout_ = layout_of(format().with_tags(*tags));
}

void ReasoningTracker::enter(Role role, size_t padding, size_t length, Segments& out) {
  if (channel_ == Channel::reasoning) {
    // If a call's opener has ended the block, the opener stays held. It is then matched again
    // outside the block.
    take(role == Role::end ? padding + length : padding, Kind::closing, out);
    channel_ = layout_->outside;
    is_in_text_ = false;
    return;
  }
  if (is_stray(role)) {
    take(padding, Kind::markup, out);
    take(length, Kind::stray, out);
    is_in_text_ = false;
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
    default:
      take(length, Kind::markup, out);
      break;
  }
}

// Handles a wrapper's tag, such as <response>. A start tag that is spelled in ordinary tokens in
// the middle of the answer is the model's own text, as in a sample of XML, and stays in the answer.
void ReasoningTracker::enter_wrapper(const Marker& marker, size_t padding, size_t length,
                                     Segments& out) {
  const bool is_start = marker.role == Role::wrapper_start;
  const bool is_quoted = !marker.is_special && (is_start ? is_in_text_ : quoted_wrappers_ > 0);
  if (is_quoted) quoted_wrappers_ += is_start ? 1 : -1;
  take(padding, is_quoted || (is_start && has_answer_) ? Kind::answer : Kind::markup, out);
  take(length, is_quoted ? Kind::answer : Kind::markup, out);
  if (!has_answer_) padding_left_ = kMaxPadding;
  is_after_wrapper_ = !is_start && !is_quoted;
  is_past_answer_ = is_after_wrapper_ && has_answer_ && marker.text == format().answer_end;
}

void ReasoningTracker::take_text(Segments& out) {
  is_after_wrapper_ = is_past_answer_ = false;
  if (channel_ == Channel::reasoning) return take(1, Kind::reasoning, out);
  if (channel_ == Channel::header) channel_ = Channel::withheld;
  const bool is_leading_space = !has_answer_ && is_space(held_[0]);
  has_answer_ = !is_leading_space;
  is_in_text_ = is_in_text_ || !is_space(held_[0]);
  if (channel_ == Channel::withheld) return take(1, Kind::withheld, out);
  const bool is_markup = is_leading_space && format().has_reasoning() && !locked_;
  take(1, is_markup ? Kind::markup : Kind::answer, out);
}

void ReasoningTracker::take(size_t length, Kind kind, Segments& out) {
  if (length == 0 && kind != Kind::closing) return;
  if (out.empty() || out.back().kind != kind || kind == Kind::stray) out.push_back({kind, ""});
  out.back().text.append(held_, 0, length);
  held_.erase(0, length);
  begins_special_token_.erase(begins_special_token_.begin(),
                              begins_special_token_.end() - std::ssize(held_));
}

}  // namespace thinkcap
