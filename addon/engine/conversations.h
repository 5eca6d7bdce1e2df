#pragma once

#include <deque>
#include <map>

#include "cache/conversation.h"
#include "engine/decode-thread.h"
#include "engine/worker.h"
#include "schedule/job-builder.h"

namespace thinkcap {

// Runs the turns of each cacheKey one at a time, in order. It owns no KV state: the slots keep what
// was used last, and the file what was saved. It lives on the engine's thread, whose inbox it gets.
class Conversations {
 public:
  struct Options {
    std::string identity;
    bool compacts_tools = false;
  };

  Conversations(DecodeThread& decoder, const JobBuilder& builder, Inbox& inbox, Options options);

  void submit(Request request, EventSink emit);

  // Calls `action` once the runs that the conversation has now have ended. `caller` gets its error.
  using Action = std::function<void(Conversation&)>;
  void after_runs(const std::string& cache_key, Caller caller, Action action);

  // Drops the messages from memory.
  void forget(Conversation& conversation) const;

  // The request with the messages that its cacheKey has so far, if it has one.
  [[nodiscard]] Request with_history(Request request) const;

  // These reach the runs that wait for their turn. The decode thread has the others.
  void cancel(const Cancellation& cancellation);
  void finish_reasoning(RequestId id);

  [[nodiscard]] bool is_idle() const { return active_ == 0; }

 private:
  // One entry in a conversation's queue: an action if `action` is set, and else a run.
  struct Waiting {
    Request request;
    EventSink emit;
    bool finishes_reasoning = false;
    Action action;
  };

  struct Queue {
    Conversation conversation;
    std::deque<Waiting> waiting;
    bool is_busy = false;  // While it is, other threads read the conversation, and none writes it.
  };

  // The run in progress. It passes from this thread to the decode thread, and on to the disk's.
  struct Turn {
    Queue* queue;
    EventSink emit;
    Saving saving = Saving::nothing;
    bool drops_thought = false;
    std::optional<Tokens> prompt_without_tools;
    TurnOutcome outcome;
    bool has_outcome = false;
    Snapshot snapshot;
  };

  void enqueue(const std::string& cache_key, Waiting waiting);
  void start_next(Queue& queue);
  void start(Queue& queue, Waiting& run);
  JobHooks hooks_for(const std::shared_ptr<Turn>& turn, RequestId id);
  static void record(Turn& turn, Slot& slot, const Message* reply, StopReason stop);
  void save(Turn& turn, const Event& stats);
  void conclude(const Turn& turn, const Event& last, Action change);

  DecodeThread* decoder_;
  const JobBuilder* builder_;
  Inbox* inbox_;
  Options options_;
  std::map<std::filesystem::path, Queue> queues_;
  size_t active_ = 0;
  std::mutex concluding_;  // Keeps a run's last event ahead of the next run's first.
  Worker disk_;            // Reads and writes KV state. Last, as its tasks use the rest.
};

}  // namespace thinkcap
