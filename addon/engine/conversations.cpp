#include "engine/conversations.h"

#include "cache/conversation-file.h"
#include "cache/durable-file.h"
#include "cache/history.h"
#include "core/local-time.h"
#include "core/path.h"

namespace thinkcap {
namespace {

namespace fs = std::filesystem;

// One conversation per file, however its path is spelled.
fs::path canonical_path(const std::string& cache_key) {
  std::error_code failure;
  const fs::path absolute = fs::absolute(path_of(cache_key), failure);
  const fs::path resolved = fs::weakly_canonical(absolute, failure);
  return failure ? absolute.lexically_normal() : resolved;
}

auto stamp_of(const fs::path& path) {
  std::error_code missing;
  return std::pair(fs::last_write_time(path, missing), fs::file_size(path, missing));
}

}  // namespace

Conversations::Conversations(Scheduler& scheduler, const JobBuilder& builder, Inbox& inbox,
                             Settings settings)
    : scheduler_(&scheduler), builder_(&builder), inbox_(&inbox), settings_(std::move(settings)) {}

void Conversations::submit(Request request, EventSink emit) {
  const std::string cache_key = request.cache_key;
  enqueue(cache_key, {.request = std::move(request), .emit = std::move(emit)});
}

Request Conversations::with_history(Request request) const {
  if (request.cache_key.empty()) return request;
  Conversation copy{.path = canonical_path(request.cache_key)};
  if (const auto known = conversations_.find(copy.path); known != conversations_.end()) {
    copy.chat = known->second.chat;
    copy.stamp = known->second.stamp;
  }
  refresh(copy);
  request.chat = extended(std::move(copy.chat), request.chat);
  return request;
}

void Conversations::forget(const std::string& cache_key, std::function<void()> on_done) {
  enqueue(cache_key, {.on_forgotten = std::move(on_done)});
}

void Conversations::enqueue(const std::string& cache_key, Turn turn) {
  const Path path = canonical_path(cache_key);
  Conversation& conversation = conversations_[path];
  conversation.path = path;
  conversation.waiting.push_back(std::move(turn));
  if (!conversation.current) start_next(conversation);
}

void Conversations::start_next(Conversation& conversation) {
  while (!conversation.current && !conversation.waiting.empty()) {
    Turn turn = std::move(conversation.waiting.front());
    conversation.waiting.pop_front();
    if (turn.on_forgotten) {
      conversation = {.path = conversation.path, .waiting = std::move(conversation.waiting)};
      turn.on_forgotten();
      continue;
    }
    conversation.current = std::move(turn);
    try {
      start(conversation);
      ++active_;
    } catch (const std::exception& cause) {
      conversation.current->emit(Error::from(cause, ErrorCode::invalid_argument));
      conversation.current.reset();
    }
  }
  if (!conversation.current && conversation.chat.messages.empty() &&
      conversation.chat.tools.empty()) {
    conversations_.erase(Path(conversation.path));
  }
}

// The file rules whenever someone else has written, replaced or removed it.
void Conversations::refresh(Conversation& conversation) const {
  const FileStamp stamp = stamp_of(conversation.path);
  if (conversation.stamp == stamp) return;
  SavedConversation saved = read_conversation(conversation.path, settings_.identity);
  if (!conversation.stamp) remove_abandoned_writes(conversation.path);
  conversation.chat = std::move(saved.chat);
  conversation.saved_tokens = std::move(saved.tokens);
  conversation.stamp = stamp;
}

void Conversations::start(Conversation& conversation) {
  refresh(conversation);
  Turn& turn = *conversation.current;
  Chat& chat = turn.request.chat;
  chat = extended(conversation.chat, chat);
  if (!chat.header) chat.header = {local_time_now(), turn.request.params.reasoning_budget != 0};

  JobHooks hooks;
  hooks.on_start = [this, &conversation](Slot& slot, TokenSpan sequence) {
    resume(conversation, slot, sequence);
  };
  hooks.on_end = [this, &conversation](Slot& slot, const Message* reply, StopReason stop) {
    record(conversation, slot, reply, stop);
  };
  hooks.emit = [this, &conversation](const Event& event) {
    const Stats* stats = std::get_if<Stats>(&event);
    if (stats != nullptr && conversation.outcome && conversation.current->request.saves) {
      save(conversation, *stats);
    } else if (stats != nullptr || std::holds_alternative<Error>(event)) {
      // Later, as this may start the next run, and we are inside the scheduler.
      inbox_->post([this, &conversation, event] { conclude(conversation, event); });
    } else {
      conversation.current->emit(event);
    }
  };
  std::unique_ptr<Job> job = builder_->build(turn.request, std::move(hooks));
  if (turn.finishes_reasoning) job->finish_reasoning();
  scheduler_->submit(std::move(job));
}

void Conversations::resume(const Conversation& conversation, Slot& slot, TokenSpan sequence) const {
  const size_t in_memory = common_prefix(slot.tokens(), sequence);
  if (common_prefix(conversation.saved_tokens, sequence) <= in_memory) return;
  if (std::optional<Snapshot> snapshot = read_snapshot(conversation.path, settings_.identity)) {
    slot.restore(std::move(*snapshot));
  }
}

void Conversations::record(Conversation& conversation, Slot& slot, const Message* reply,
                           StopReason stop) const {
  Request request = conversation.current->request;
  if (reply == nullptr && stop == StopReason::cancelled) return;

  if (reply != nullptr) {
    request.chat.messages.push_back(*reply);
    const bool drops_thought =
        request.params.remove_thinking_from_context && !reply->reasoning.empty();
    if (drops_thought) request.chat.messages.back().reasoning.clear();
    const bool drops_tools =
        settings_.compacts_tools && stop != StopReason::cancelled && compact_tools(request.chat);
    // What left the messages leaves the memory too, and so stays out of the file.
    if (drops_tools) {
      request.prefill_only = true;
      slot.rewind(common_prefix(slot.tokens(), builder_->prompt_of(request).tokens));
    } else if (drops_thought) {
      slot.rewind_to_anchor();
    }
  }
  if (request.saves) conversation.snapshot = slot.snapshot();
  conversation.outcome = std::move(request.chat);
}

// On a thread of its own, so that other runs stream on while the disk is busy.
void Conversations::save(Conversation& conversation, const Stats& stats) {
  conversation.saving = std::async(std::launch::async, [this, &conversation, stats] {
    Event last = stats;
    try {
      write_conversation(conversation.path, *conversation.outcome, settings_.identity,
                         conversation.snapshot);
    } catch (const Error& error) {
      last = error;
    }
    inbox_->post([this, &conversation, last] { conclude(conversation, last); });
  });
}

void Conversations::conclude(Conversation& conversation, const Event& last) {
  const bool was_saving = conversation.saving.valid();
  if (was_saving) conversation.saving.get();
  if (std::holds_alternative<Stats>(last) && conversation.outcome) {
    conversation.chat = std::move(*conversation.outcome);
    if (was_saving) {
      conversation.stamp = stamp_of(conversation.path);
      conversation.saved_tokens = std::move(conversation.snapshot.tokens);
    }
  }
  conversation.current->emit(last);
  conversation.current.reset();
  conversation.outcome.reset();
  conversation.snapshot = {};
  --active_;
  start_next(conversation);
}

void Conversations::cancel(RequestId id) {
  for (auto& [path, conversation] : conversations_) {
    std::erase_if(conversation.waiting, [&](const Turn& turn) {
      const bool is_cancelled = turn.emit && (id == kEveryRequest || turn.request.id == id);
      if (is_cancelled) turn.emit(cancelled_error());
      return is_cancelled;
    });
  }
}

void Conversations::finish_reasoning(RequestId id) {
  for (auto& [path, conversation] : conversations_) {
    for (Turn& turn : conversation.waiting) turn.finishes_reasoning |= turn.request.id == id;
  }
}

}  // namespace thinkcap
