#include "engine/turn.h"

#include "base64.hpp"

namespace thinkcap {
namespace {

// What the decode thread needs when the turn ends.
struct Turn {
  std::string path;
  KeepsState keeps_state;
  bool drops_thought;
  std::optional<PromptHeader> header;
  std::optional<BegunReply> begun;
  std::optional<Tokens> prompt_without_tools;
  TurnRecord record;
};

Message whole_reply(Message reply, const BegunReply& begun) {
  reply.reasoning.insert(0, begun.reasoning);
  reply.content.insert(0, begun.answer + (reply.tool_calls.empty() ? begun.call : ""));
  return reply;
}

std::map<std::string, std::string> images_read_from_files(const Chat& chat) {
  std::map<std::string, std::string> images;
  for (const Message& message : chat.messages) {
    for (const Attachment& each : message.images) {
      if (!each.path.empty()) images[each.path] = base64::encode(each.image->bytes);
    }
  }
  return images;
}

// Removes from the KV cache what the saved messages will not keep: the tools under `tools_compact`,
// or a dropped thought. The KV state in the conversation's file then has no trace of them.
void trim_cache(const Turn& turn, Slot& slot, const Message& reply, StopReason stop) {
  if (turn.prompt_without_tools && stop != StopReason::cancelled && reply.tool_calls.empty()) {
    slot.rewind(common_prefix(slot.tokens(), *turn.prompt_without_tools));
  } else if (turn.drops_thought && !reply.reasoning.empty()) {
    slot.rewind_to_history_end();
  }
}

bool keeps_state(const Turn& turn, const Message* reply) {
  const bool has_calls = reply != nullptr && !reply->tool_calls.empty();
  return turn.keeps_state == KeepsState::always ||
         (turn.keeps_state == KeepsState::after_answer && !has_calls);
}

}  // namespace

std::unique_ptr<Job> build_turn(Request request, const TurnInput& input, const JobBuilder& builder,
                                ConversationFiles& files, Caller caller, EventSink emit) {
  std::optional<Tokens> saved = files.saved_tokens(input);
  if (!saved) return nullptr;
  request.chat.header = builder.header_of(request);
  request.conversation = input.path;
  request.lacks_old_turns = input.lacks_old_turns;
  const auto turn = std::make_shared<Turn>(Turn{
      .path = input.path,
      .keeps_state = input.keeps_state,
      .drops_thought = request.params.remove_thinking_from_context,
      .header = request.chat.header,
      .record = {.images = images_read_from_files(request.chat)},
  });

  JobHooks hooks{.emit = std::move(emit)};
  hooks.fetch_state = [&files, turn, caller, saved = std::move(*saved)](TokenSpan sequence,
                                                                        size_t cached) {
    const bool is_better = common_prefix(saved, sequence) > cached;
    if (is_better) files.restore(caller.id(), turn->path);
    return is_better;
  };
  hooks.on_end = [&files, turn, caller](Slot& slot, const Message* reply, StopReason stop) {
    Chat added{.header = turn->header};
    if (reply != nullptr) {
      added.messages = {whole_reply(*reply, turn->begun.value_or(BegunReply()))};
      trim_cache(*turn, slot, added.messages.front(), stop);
    }
    if (keeps_state(*turn, reply)) files.keep_state(turn->path, slot.snapshot());
    turn->record.chat = to_json(added);
    caller.update(turn->record);
  };

  std::unique_ptr<Job> job = builder.build(request, std::move(hooks));
  if (input.finishes_reasoning) job->reply().finish_reasoning();
  turn->record.dropped_messages = job->dropped_messages();
  if (request.continues_reply) turn->begun = builder.prompt_of(request).begun;
  if (input.without_tools) {
    request.chat = chat_from_json(*input.without_tools, true);
    request.chat.header = turn->header;
    turn->prompt_without_tools = builder.prompt_of(request).tokens;
  }
  return job;
}

}  // namespace thinkcap
