#pragma once

#include <span>
#include <vector>

#include "core/chat.h"
#include "core/decoder.h"

namespace thinkcap {

// The recurrent or sliding-window part of a KV cache, as it was after `length` tokens. That part
// cannot be truncated, so a slot can go back only to a length at which it has a checkpoint.
struct Checkpoint {
  size_t length;
  Bytes state;
  // Taken after a tool's result. Such checkpoints are evicted first.
  bool is_in_tool_chain = false;
  bool is_for_trial = false;  // Kept only until the trial ends.
  bool is_for_step = false;   // Kept only until more tokens are committed.
};

// Everything needed to restore a slot's KV cache, in this process or another.
struct Snapshot {
  Tokens tokens;
  Bytes state;
  std::vector<Checkpoint> checkpoints;
};

// Says whose cached tokens a run may reuse. Runs share cached tokens only if their scopes have the
// same name. Otherwise the time that a prompt takes would tell one user what another has written.
struct CacheScope {
  std::string name;
  // How many of the prompt's first tokens come from the app and not from a user. All scopes may
  // share these tokens.
  size_t public_tokens = 0;
  std::string conversation;  // The path of the run's cacheKey, if it has one.
};

// A slot is the KV cache of one sequence, together with the list of tokens that the cache holds. A
// run has a slot to itself, and leaves its tokens there for later runs to reuse.
//
// The list and the cache always agree. If tokens must be removed from a cache that cannot be
// truncated, the slot goes back to a checkpoint. If no checkpoint fits, the slot is cleared.
class Slot {
 public:
  Slot(Decoder& decoder, int id) : decoder_(&decoder), id_(id) {}

  [[nodiscard]] int id() const { return id_; }
  [[nodiscard]] const Tokens& tokens() const { return tokens_; }

  // The next token's position. Some models give an image fewer positions than tokens.
  [[nodiscard]] size_t position() const { return tokens_.size() - lag_; }

  // How many of the first tokens of `sequence` this slot has cached, so that they need no
  // evaluation. If the slot is not in `scope`, only the public tokens count.
  [[nodiscard]] size_t reusable(TokenSpan sequence) const;
  [[nodiscard]] size_t reusable(TokenSpan sequence, const CacheScope& scope) const;

  [[nodiscard]] bool is_in(const CacheScope& scope) const { return scope_ == scope.name; }

  // Whether the slot's tokens belong to the conversation whose file has this path.
  [[nodiscard]] bool holds(const std::string& conversation) const {
    return !conversation.empty() && conversation == conversation_;
  }

  void give_to(const std::string& conversation) { conversation_ = conversation; }

  // Call this after the app has removed messages from the slot's conversation. Until the slot's
  // next run, its tokens must not be put on the shelf.
  void withdraw() { is_withdrawn_ = true; }
  [[nodiscard]] bool is_withdrawn() const { return is_withdrawn_; }

  // Both functions give the slot to `scope`, and `copy` first replaces the slot's contents with
  // those of `source`. If the contents come from another scope, only the public tokens are kept.
  void enter(const CacheScope& scope);
  void copy(const Slot& source, const CacheScope& scope);

  // Whether `sequence` begins with the history of this slot's last prompt. If so, reusing the slot
  // for `sequence` overwrites at most the last reply, and no other chat.
  [[nodiscard]] bool is_continued_by(TokenSpan sequence) const;

  // Prepares the slot for evaluating `sequence`. Keeps the tokens that `sequence` can reuse, and
  // plans the checkpoints that later turns will need.
  void begin(TokenSpan sequence, const Prompt& prompt);

  // If `sequence` is the slot's tokens with a range removed, as after old turns were dropped,
  // removes that range from the KV cache too. Returns whether a range was removed.
  bool shift_to(TokenSpan sequence);

  // Keeps at most the first `length` tokens.
  void rewind(size_t length);

  // Drops the last reply.
  void rewind_to_history_end() { rewind(history_end_); }

  // The most tokens that the next decode may add, so as to stop at a planned checkpoint.
  [[nodiscard]] size_t room_before_checkpoint() const;

  // Records that a decode has added these tokens to the KV cache, and takes any checkpoint that is
  // planned at the new length.
  void commit(TokenSpan added);

  // A draft is a guess of the next tokens, which a decode adds to the KV cache after the real ones.
  // Call `hold_draft` after such a decode. `commit_drafted` then commits the draft's next token if
  // it equals `token`, and otherwise returns false. `drop_draft` removes the rest of the draft, and
  // must be called before anything else is done with the slot.
  void hold_draft(TokenSpan draft) { draft_.assign(draft.rbegin(), draft.rend()); }
  bool commit_drafted(Token token);
  void drop_draft();

  // A trial is tokens that are evaluated only to read their logits. They are committed like any
  // others, and `end_trial` removes all tokens from `start` on. If the cache cannot be truncated,
  // `begin_trial` takes a checkpoint where the trial starts, so that only the trial's tokens are
  // lost.
  void begin_trial();
  void end_trial(size_t start);

  // Call this before a decode that may be interrupted. It takes a checkpoint if `recover` would
  // need one to keep every token. Returns false if that checkpoint cannot be taken.
  [[nodiscard]] bool prepare_for_interruption();

  // Makes the KV cache agree with the list of tokens again. Call this after a decode that failed or
  // was interrupted, as that decode may have added some of its tokens.
  void recover();

  // Empties the slot, after the decoder has started afresh and lost its KV caches. A run that is
  // using the slot then evaluates its tokens again.
  void note_loss();

  // Keeps the logits that follow the first `length` tokens, at a prompt's end, so that the same
  // prompt and seed give the same reply. Evaluating the last token again, alone, would round
  // differently.
  void keep_logits(std::span<const float> logits, size_t length);
  [[nodiscard]] std::vector<float> kept_logits() const { return logits_; }

  [[nodiscard]] Snapshot snapshot() const;
  bool restore(Snapshot snapshot);

  // `set_aside` copies the slot's contents out of the decoder, and `take_back` replaces the slot's
  // contents with such a copy. SetAside is defined below.
  struct SetAside;
  [[nodiscard]] SetAside set_aside() const;
  void take_back(Slot record, const Bytes& state);

  // The bytes that the slot's KV cache, checkpoints and kept logits take.
  [[nodiscard]] size_t size() const;

  // Swaps the two slots' places in the decoder. Each slot keeps its contents, and gets the other's
  // id.
  void trade_places(Slot& other);

 private:
  // A checkpoint that is to be taken when the slot has `length` tokens.
  struct Plan {
    size_t length;
    bool is_in_tool_chain;
  };

  // The most tokens that the slot can keep, if it must keep no more than `length`.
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
  Tokens draft_;            // The draft that follows `tokens_` in the KV cache, in reverse order.
  size_t lag_ = 0;          // How many more tokens than positions the slot has, because of images.
  size_t history_end_ = 0;  // The Prompt::history_end of the last prompt.
  std::vector<Checkpoint> checkpoints_;  // Shortest first.
  std::vector<Plan> planned_;
  std::vector<float> logits_;
  size_t logits_length_ = 0;
};

// A slot's contents, held outside the decoder.
struct Slot::SetAside {
  // A copy of the slot, which tells what `state` holds. The copy still points at the decoder, so it
  // must not be used to change a KV cache.
  Slot record;
  Bytes state;
};

}  // namespace thinkcap
