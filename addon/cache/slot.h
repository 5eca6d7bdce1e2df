#pragma once

#include <span>
#include <vector>

#include "core/chat.h"
#include "core/decoder.h"

namespace thinkcap {

// The recurrent or sliding-window part of a KV cache, as it was after `length` tokens.
struct Checkpoint {
  size_t length;
  Bytes state;
  bool is_in_tool_chain = false;  // These are the first to be evicted.
  bool is_for_trial = false;      // Kept only until the trial ends.
  bool is_for_step = false;       // Kept only until more tokens are committed.
};

// Everything needed to restore a slot's KV cache, in this process or another.
struct Snapshot {
  Tokens tokens;
  Bytes state;
  std::vector<Checkpoint> checkpoints;
};

// Runs share what is cached only within one scope, or how long a prompt takes would tell one user
// what another has written.
struct CacheScope {
  std::string name;
  size_t public_tokens = 0;  // The prompt's first tokens, which are the app's and no user's.
  std::string conversation;  // The path of the run's cacheKey, if it has one.
};

// One sequence's KV cache, with the list of tokens that it holds. The two always agree: where the
// cache cannot be truncated, the slot restores a checkpoint, or else is cleared.
class Slot {
 public:
  Slot(Decoder& decoder, int id) : decoder_(&decoder), id_(id) {}

  [[nodiscard]] int id() const { return id_; }
  [[nodiscard]] const Tokens& tokens() const { return tokens_; }

  // The next token's position. Some models give an image fewer positions than tokens.
  [[nodiscard]] size_t position() const { return tokens_.size() - lag_; }

  // How many of `sequence`'s tokens need no evaluation here.
  [[nodiscard]] size_t reusable(TokenSpan sequence) const;
  [[nodiscard]] size_t reusable(TokenSpan sequence, const CacheScope& scope) const;

  [[nodiscard]] bool is_in(const CacheScope& scope) const { return scope_ == scope.name; }

  // Whether the tokens are those of the conversation with this path.
  [[nodiscard]] bool holds(const std::string& conversation) const {
    return !conversation.empty() && conversation == conversation_;
  }

  void give_to(const std::string& conversation) { conversation_ = conversation; }

  // After the app has removed messages: until the next run, the tokens must not be set aside.
  void withdraw() { is_withdrawn_ = true; }
  [[nodiscard]] bool is_withdrawn() const { return is_withdrawn_; }

  // Both give the slot to `scope`. Of another scope's tokens, they keep only the public prefix.
  void enter(const CacheScope& scope);
  void copy(const Slot& source, const CacheScope& scope);

  // Whether `sequence` begins with this slot's last prompt. Reusing the slot for it then overwrites
  // at most the last reply, and no other chat.
  [[nodiscard]] bool is_continued_by(TokenSpan sequence) const;

  // Keeps what `sequence` can reuse, and plans the checkpoints that later turns will need.
  void begin(TokenSpan sequence, const Prompt& prompt);

  // If `sequence` is these tokens with a range removed, removes it from the KV cache too.
  bool shift_to(TokenSpan sequence);

  // Keeps at most the first `length` tokens.
  void rewind(size_t length);

  // Drops the last reply.
  void rewind_to_history_end() { rewind(history_end_); }

  // The most tokens that the next decode may add, so as to stop at a planned checkpoint.
  [[nodiscard]] size_t room_before_checkpoint() const;

  // After a decode has added these tokens.
  void commit(TokenSpan added);

  // After a decode that also added a draft. Its tokens are committed one by one, while they are
  // right, and the rest must be dropped before anything else is done with the slot.
  void hold_draft(TokenSpan draft) { draft_.assign(draft.rbegin(), draft.rend()); }
  bool commit_drafted(Token token);
  void drop_draft();

  // A trial's tokens are committed like any others, and `end_trial` removes all from `start` on.
  // `begin_trial` takes a checkpoint at that place, so that a cache which cannot be truncated loses
  // only the trial.
  void begin_trial();
  void end_trial(size_t start);

  // Before a decode that may be interrupted: makes sure that `recover` can keep every token.
  // False if that cannot be done.
  [[nodiscard]] bool prepare_for_interruption();

  // After a decode that failed or was interrupted, and may have added some tokens.
  void recover();

  // After the decoder has started afresh. A run that has the slot evaluates its tokens again.
  void note_loss();

  // Keeping the logits at a prompt's end makes the same prompt and seed give the same reply.
  // Evaluating the last token again, alone, would round differently.
  void keep_logits(std::span<const float> logits, size_t length);
  [[nodiscard]] std::vector<float> kept_logits() const { return logits_; }

  [[nodiscard]] Snapshot snapshot() const;
  bool restore(Snapshot snapshot);

  // A slot's contents, moved out of the decoder: see below.
  struct SetAside;
  [[nodiscard]] SetAside set_aside() const;
  void take_back(Slot record, const Bytes& state);

  // In bytes, with the KV cache.
  [[nodiscard]] size_t size() const;

  // Each slot keeps its contents, and gets the other's id.
  void trade_places(Slot& other);

 private:
  struct Plan {
    size_t length;
    bool is_in_tool_chain;
  };

  [[nodiscard]] size_t reachable(size_t length) const;
  bool load(const Bytes& state, TokenSpan tokens);
  void return_to(size_t length);
  void forget_beyond(size_t length);
  void take_checkpoint(bool is_in_tool_chain);

  Decoder* decoder_;
  int id_;
  std::string scope_;
  std::string conversation_;
  bool is_withdrawn_ = false;
  Tokens tokens_;
  Tokens draft_;  // In the KV cache after `tokens_`. In reverse order.
  size_t lag_ = 0;
  size_t history_end_ = 0;
  std::vector<Checkpoint> checkpoints_;  // Shortest first.
  std::vector<Plan> planned_;
  std::vector<float> logits_;
  size_t logits_length_ = 0;
};

struct Slot::SetAside {
  Slot record;  // A copy, which tells what the state holds. It must not be used to change a cache.
  Bytes state;
};

}  // namespace thinkcap
