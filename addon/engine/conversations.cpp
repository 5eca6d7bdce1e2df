#include "engine/conversations.h"

#include "cache/durable-file.h"
#include "cache/history.h"

namespace thinkcap {

Conversations::Conversations(DecodeThread& decoder, const JobBuilder& builder, Inbox& inbox,
                             Options options)
    : decoder_(&decoder), builder_(&builder), inbox_(&inbox), options_(std::move(options)) {}

void Conversations::submit(Request request, EventSink emit) {
  const std::string cache_key = request.cache_key;
  enqueue(cache_key, {.request = std::move(request), .emit = std::move(emit)});
}

void Conversations::after_runs(const std::string& cache_key, Caller caller, Action action) {
  enqueue(cache_key, {.emit = [caller](const Event& event) { caller.emit(event); },
                      .action = std::move(action)});
}

void Conversations::forget(Conversation& conversation) const {
  conversation = Conversation(conversation.path(), options_.identity);
}

Request Conversations::with_history(Request request) const {
  if (request.cache_key.empty()) return request;
  const std::filesystem::path path = conversation_path(request.cache_key);
  const auto known = queues_.find(path);
  Conversation copy =
      known == queues_.end() ? Conversation(path, options_.identity) : known->second.conversation;
  copy.refresh();
  request.chat = extended(copy.chat(), request.chat);
  return request;
}

void Conversations::enqueue(const std::string& cache_key, Waiting waiting) {
  const std::filesystem::path path = conversation_path(cache_key);
  const auto [entry, is_new] = queues_.try_emplace(path, Queue{{path, options_.identity}});
  if (is_new) remove_abandoned_write(path);
  entry->second.waiting.push_back(std::move(waiting));
  start_next(entry->second);
}

void Conversations::start_next(Queue& queue) {
  while (!queue.is_busy && !queue.waiting.empty()) {
    Waiting next = std::move(queue.waiting.front());
    queue.waiting.pop_front();
    try {
      next.action ? next.action(queue.conversation) : start(queue, next);
    } catch (const std::exception& cause) {
      next.emit(Error::from(cause, ErrorCode::invalid_argument));
    }
  }
  if (!queue.is_busy && queue.conversation.is_blank()) {
    queues_.erase(queues_.find(queue.conversation.path()));
  }
}

void Conversations::start(Queue& queue, Waiting& run) {
  Request& request = run.request;
  const auto turn = std::make_shared<Turn>(Turn{
      .queue = &queue,
      .emit = run.emit,
      .saving = request.saving,
      .drops_thought = request.params.remove_thinking_from_context,
      .outcome = {.added = std::move(request.chat)},
  });
  Chat& added = turn->outcome.added;
  const size_t context = builder_->sliding_context();
  queue.conversation.refresh();
  request.chat = extended(visible_part(queue.conversation.chat(), context), added);
  request.chat.header = builder_->header_of(request);

  std::unique_ptr<Job> job = builder_->build(request, hooks_for(turn, request.id));
  if (run.finishes_reasoning) job->reply().finish_reasoning();
  if (request.continues_reply) {
    turn->outcome.begun = builder_->prompt_of(request).begun.value_or(BegunReply());
  }
  added.header = request.chat.header;
  added.window = {context, request.chat.window.skipped + job->dropped_messages()};
  if (options_.compacts_tools && compact_tools(request.chat)) {
    turn->prompt_without_tools = builder_->prompt_of(request).tokens;
  }
  decoder_->submit(std::move(job));
  queue.is_busy = true;
  ++active_;
}

// The hooks run on the decode thread.
JobHooks Conversations::hooks_for(const std::shared_ptr<Turn>& turn, RequestId id) {
  JobHooks hooks;
  hooks.fetch_state = [this, turn, id](TokenSpan sequence, size_t cached) {
    const Conversation& conversation = turn->queue->conversation;
    if (common_prefix(*conversation.saved_tokens(), sequence) <= cached) return false;
    disk_.post([this, id, path = conversation.path()] {
      decoder_->restore(id, read_snapshot(path, options_.identity));
    });
    return true;
  };
  hooks.on_end = [turn](Slot& slot, const Message* reply, StopReason stop) {
    record(*turn, slot, reply, stop);
  };
  hooks.emit = [this, turn, id](const Event& event) {
    if (!is_last(event)) return turn->emit(event);
    decoder_->note_end(id);
    if (!turn->has_outcome) return conclude(*turn, event, [](Conversation&) {});
    if (turn->saving != Saving::nothing)
      return disk_.post([this, turn, event] { save(*turn, event); });
    conclude(*turn, event,
             [turn](Conversation& conversation) { conversation.add(std::move(turn->outcome)); });
  };
  return hooks;
}

void Conversations::record(Turn& turn, Slot& slot, const Message* reply, StopReason stop) {
  if (reply != nullptr) {
    Message& kept = turn.outcome.reply.emplace(*reply);
    if (turn.drops_thought) kept.reasoning.clear();
    turn.outcome.compacts_tools =
        turn.prompt_without_tools && stop != StopReason::cancelled && kept.tool_calls.empty();
    // Messages that are compacted away also leave the KV cache, so that the file has no trace of
    // them.
    if (turn.outcome.compacts_tools) {
      slot.rewind(common_prefix(slot.tokens(), *turn.prompt_without_tools));
    } else if (kept.reasoning != reply->reasoning) {
      slot.rewind_to_history_end();
    }
  }
  if (turn.saving == Saving::everything) turn.snapshot = slot.snapshot();
  turn.has_outcome = true;
}

void Conversations::save(Turn& turn, const Event& stats) {
  try {
    Conversation::Save saved =
        turn.queue->conversation.write(std::move(turn.outcome), std::move(turn.snapshot));
    conclude(turn, stats, [saved = std::move(saved)](Conversation& conversation) mutable {
      conversation.adopt(std::move(saved));
    });
  } catch (const std::exception& cause) {
    conclude(turn, Error::from(cause, ErrorCode::cache_failed), [](Conversation&) {});
  }
}

// The last event does not wait for the engine's thread, which may be busy with another run.
// The change is posted first, so it is applied before anything that the app sends after that event.
void Conversations::conclude(const Turn& turn, const Event& last, Action change) {
  const std::lock_guard lock(concluding_);
  inbox_->post([this, queue = turn.queue, change = std::move(change)] {
    {
      const std::lock_guard wait_for_last_event(concluding_);
    }
    change(queue->conversation);
    queue->is_busy = false;
    --active_;
    start_next(*queue);
  });
  turn.emit(last);
}

void Conversations::cancel(const Cancellation& cancellation) {
  for (auto& [path, queue] : queues_) {
    std::erase_if(queue.waiting, [&](const Waiting& each) {
      const bool is_cancelled = !each.action && cancellation.covers(each.request.id);
      if (is_cancelled) each.emit(cancelled_error());
      return is_cancelled;
    });
  }
}

void Conversations::finish_reasoning(RequestId id) {
  for (auto& [path, queue] : queues_) {
    for (Waiting& each : queue.waiting) each.finishes_reasoning |= each.request.id == id;
  }
}

}  // namespace thinkcap
