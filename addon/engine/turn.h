#pragma once

#include "engine/conversation-files.h"
#include "schedule/job-builder.h"

namespace thinkcap {

// Builds the job for a run that is a turn of a conversation. The job starts from the KV state in
// the conversation's file if that state covers more of the prompt than the job's slot does. The job
// ends by sending `caller` a TurnRecord. Returns null if the file's messages are not the messages
// that the turn expects.
std::unique_ptr<Job> build_turn(Request request, const TurnInput& input, const JobBuilder& builder,
                                ConversationFiles& files, Caller caller, EventSink emit);

}  // namespace thinkcap
