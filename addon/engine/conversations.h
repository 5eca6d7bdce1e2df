#pragma once

#include <deque>
#include <filesystem>
#include <future>
#include <map>
#include <optional>
#include <string>

#include "engine/inbox.h"
#include "schedule/job-builder.h"
#include "schedule/scheduler.h"

namespace thinkcap {

// The conversations that runs keep under a cacheKey. Each has its messages, and takes its runs one
// at a time. It owns no KV memory: the slots keep what was used last, and the file what was saved.
class Conversations {
 public:
  struct Settings {
    std::string identity;
    bool compacts_tools = false;
  };

  Conversations(Scheduler& scheduler, const JobBuilder& builder, Inbox& inbox, Settings settings);

  void submit(Request request, EventSink emit);

  // The request with the messages that its cacheKey has so far, if it has one.
  [[nodiscard]] Request with_history(Request request) const;

  // These reach the runs that wait for their turn. The scheduler has the others.
  void cancel(RequestId id);
  void finish_reasoning(RequestId id);

  // Drops a conversation from memory, after the runs that it has now.
  void forget(const std::string& cache_key, std::function<void()> on_done);

  [[nodiscard]] bool is_idle() const { return active_ == 0; }

 private:
  using Path = std::filesystem::path;
  using FileStamp = std::pair<std::filesystem::file_time_type, uintmax_t>;

  struct Turn {
    Request request;
    EventSink emit;
    bool finishes_reasoning = false;
    std::function<void()> on_forgotten;  // Set if this is no run, but a call of `forget`.
  };

  struct Conversation {
    Path path;
    Chat chat;
    std::optional<FileStamp> stamp;  // Of the file when it was last read or written.
    Tokens saved_tokens;
    std::deque<Turn> waiting;

    // The run in progress, and what it will leave behind if it succeeds.
    std::optional<Turn> current;
    std::optional<Chat> outcome;
    Snapshot snapshot;
    std::future<void> saving;
  };

  void enqueue(const std::string& cache_key, Turn turn);
  void start_next(Conversation& conversation);
  void start(Conversation& conversation);
  void refresh(Conversation& conversation) const;
  void resume(const Conversation& conversation, Slot& slot, TokenSpan sequence) const;
  void record(Conversation& conversation, Slot& slot, const Message* reply, StopReason stop) const;
  void save(Conversation& conversation, const Stats& stats);
  void conclude(Conversation& conversation, const Event& last);

  Scheduler* scheduler_;
  const JobBuilder* builder_;
  Inbox* inbox_;
  Settings settings_;
  std::map<Path, Conversation> conversations_;
  size_t active_ = 0;
};

}  // namespace thinkcap
