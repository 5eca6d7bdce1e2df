#pragma once

#include <numeric>

#include "speculation/drafter.h"

namespace thinkcap {

// Takes a free drafter's guesses where they promise about as much as a costly one's.
class EitherDrafter final : public Drafter {
 public:
  EitherDrafter(std::unique_ptr<Drafter> free, std::unique_ptr<Drafter> costly)
      : free_(std::move(free)), costly_(std::move(costly)) {}

  void restart(const DraftScope& scope) override {
    free_->restart(scope);
    costly_->restart(scope);
  }

  Chances forecast(TokenSpan sequence, size_t limit) override {
    const Chances of_free = free_->forecast(sequence, limit);
    const Chances of_costly = costly_->forecast(sequence, limit);
    is_free_better_ = gain(of_free, 0) >= gain(of_costly, costly_->cost());
    return is_free_better_ ? of_free : of_costly;
  }

  Tokens guess(TokenSpan sequence, size_t count) override {
    Tokens costly = costly_->guess(sequence, is_free_better_ ? 0 : count);
    return is_free_better_ ? free_->guess(sequence, count) : costly;
  }

  void move_to(int slot) override {
    free_->move_to(slot);
    costly_->move_to(slot);
  }

  // The planner measures what the drafts that it gets really cost.
  [[nodiscard]] double cost() const override { return 0; }

 private:
  // The steps that the tokens save, less those that guessing them takes.
  static double gain(const Chances& chances, double cost) {
    const auto add = [cost](double sum, double chance) {
      return sum + std::max(0.0, chance - cost);
    };
    return std::accumulate(chances.begin(), chances.end(), 0.0, add);
  }

  std::unique_ptr<Drafter> free_;
  std::unique_ptr<Drafter> costly_;
  bool is_free_better_ = true;
};

}  // namespace thinkcap
