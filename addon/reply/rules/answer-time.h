#pragma once

#include "reply/rule.h"
#include "reply/sentence-ends.h"

namespace thinkcap {

// Stops an answer at the end of a sentence, once the reply's time is nearly over. If no sentence
// ends in time, the job stops the reply where it stands.
class AnswerTimeRule final : public Rule {
 public:
  Verdict after_draw(Token drawn, const ReplyState& state) override {
    // Text that a grammar shapes is of no use unless it is whole, so it gets all of the time.
    const bool is_in_free_answer = state.phase() == ReasoningPhase::answering &&
                                   state.tracker().channel() == ReasoningTracker::Channel::answer &&
                                   !state.tracker().locked();
    if (!state.is_end_near() || !is_in_free_answer || state.ends_reply(drawn)) return GoOn();
    const bool ends_sentence =
        is_at_line_start_ || sentences_.ends_before(state.visible_bytes(drawn));
    return ends_sentence ? Verdict(EndReply{StopReason::time_limit}) : GoOn();
  }

  Verdict after_token(const AddedToken& added, const ReplyState& /*state*/) override {
    for (const auto& [kind, text] : added.segments) {
      if (kind != Segment::Kind::answer || text.empty()) continue;
      sentences_.feed(text);
      is_at_line_start_ = text.ends_with('\n');
    }
    return GoOn();
  }

 private:
  SentenceEnds sentences_;
  bool is_at_line_start_ = false;
};

}  // namespace thinkcap
