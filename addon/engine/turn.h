#pragma once

#include "engine/conversation-files.h"
#include "schedule/job-builder.h"

namespace thinkcap {

// The job for a run that is a turn of a conversation. It starts from the KV state in the
// conversation's file if that is better than its slot's, and ends by sending `caller` a TurnRecord.
// Null if the file has other messages than the turn expects.
std::unique_ptr<Job> build_turn(Request request, const TurnInput& input, const JobBuilder& builder,
                                ConversationFiles& files, Caller caller, EventSink emit);

}  // namespace thinkcap
