#pragma once

#include <barrier>
#include <functional>
#include <stdexcept>
#include <thread>
#include <vector>

#include "core/decoder.h"

namespace thinkcap {

// Lets each slot of a decoder be used by plain sequential code, on a thread of its own. Every
// decode takes one token from each, as llama.cpp needs a pass of its own for each other length.
class Lockstep {
 public:
  class Lane {
   public:
    // Returns the logits after the last token. They last until the next call.
    std::span<float> feed(TokenSpan tokens) {
      for (size_t i = 0; i < tokens.size(); ++i) {
        tokens_.push_back(tokens[i]);
        wants_logits_ = i + 1 == tokens.size();
        owner_->barrier_.arrive_and_wait();
      }
      return logits_;
    }

    void rewind(size_t length) { tokens_.resize(length); }
    [[nodiscard]] const Tokens& tokens() const { return tokens_; }

   private:
    friend Lockstep;

    Lockstep* owner_ = nullptr;
    Tokens tokens_;
    std::span<float> logits_;
    bool wants_logits_ = false;
    bool is_done_ = false;
  };

  // Every lane begins with `prefix`, which is evaluated once.
  Lockstep(Decoder& decoder, const Tokens& prefix)
      : decoder_(&decoder), lanes_(decoder.shape().slots), barrier_(std::ssize(lanes_), {this}) {
    for (size_t at = 0; at < prefix.size(); at += decoder.shape().batch) {
      const size_t count = std::min(decoder.shape().batch, prefix.size() - at);
      decode({{0, at, TokenSpan(prefix).subspan(at, count), false, {}}});
    }
    const Bytes state = decoder.save(0, Decoder::StatePart::whole);
    for (int slot = 0; slot < std::ssize(lanes_); ++slot) {
      decoder.restore(slot, state, Decoder::StatePart::whole);
      lanes_[slot].owner_ = this;
      lanes_[slot].tokens_ = prefix;
    }
  }

  // Returns when `work` has returned for every lane.
  void run(const std::function<void(Lane&)>& work) {
    std::vector<std::thread> threads;
    threads.reserve(lanes_.size());
    for (Lane& lane : lanes_) {
      threads.emplace_back([&] {
        work(lane);
        lane.is_done_ = true;
        barrier_.arrive_and_drop();
      });
    }
    for (std::thread& thread : threads) thread.join();
  }

 private:
  struct Step {
    Lockstep* owner;
    // NOLINTNEXTLINE(bugprone-exception-escape): a failed decode is to end the program.
    void operator()() const noexcept { owner->step(); }
  };

  void decode(const std::vector<BatchEntry>& batch) {
    if (decoder_->decode(batch, false) != Decoder::Outcome::ok) {
      throw std::runtime_error("A decode failed.");
    }
  }

  void step() {
    std::vector<BatchEntry> batch;
    for (int slot = 0; slot < std::ssize(lanes_); ++slot) {
      const Lane& lane = lanes_[slot];
      if (lane.is_done_) continue;
      const size_t position = lane.tokens_.size() - 1;
      decoder_->truncate(slot, position);
      batch.push_back({slot, position, TokenSpan(lane.tokens_).last(1), lane.wants_logits_, {}});
    }
    if (!batch.empty()) decode(batch);
    for (size_t i = 0; i < batch.size(); ++i) {
      if (batch[i].wants_logits) lanes_[batch[i].slot].logits_ = decoder_->logits(i, 0);
    }
  }

  Decoder* decoder_;
  std::vector<Lane> lanes_;
  std::barrier<Step> barrier_;
};

}  // namespace thinkcap
