#pragma once

#include <algorithm>
#include <cmath>
#include <optional>

namespace thinkcap::kernels {

// Chooses how many of a pool's threads compute.
//
// The threads meet after every operation, so when the system takes one thread's core away, all the
// others wait. Beside a busy program, fewer threads are therefore faster. The governor tries fewer
// when the threads hold each other up, and now and then tries more again. It keeps the faster
// count.
class ThreadGovernor {
 public:
  // What the threads did during a few milliseconds of computing.
  struct Sample {
    double end;      // By a steady clock. All times are in seconds.
    double seconds;  // How long the sample is.
    double running;  // The time that the threads had a core, summed over the threads.
    double stalled;  // The part of `running` that they spent in long waits for each other.
  };

  explicit ThreadGovernor(int most) : most_(most), threads_(most), speed_(speed_at_best(most)) {}

  [[nodiscard]] int threads() const { return trial_ ? trial_->threads : threads_; }

  void observe(const Sample& sample) {
    const double working_cores = (sample.running - sample.stalled) / sample.seconds;
    const double speed = speed_at_best(threads()) * std::max(working_cores, 0.0) / threads();
    if (trial_) return continue_trial(*trial_, sample, speed);

    speed_ += (speed - speed_) * std::min(sample.seconds / kMemory, 1.0);
    if (is_held_up(sample) && speed_ < speed_at_best(threads_ - 1) && sample.end >= try_fewer_at_) {
      trial_ = Trial{std::clamp(static_cast<int>(std::lround(2 * speed_)), 1, threads_ - 1)};
    } else if (threads_ < most_ && sample.end >= try_more_at_) {
      trial_ = Trial{std::min(threads_ + stride_, most_)};
    }
  }

 private:
  struct Trial {
    int threads;
    double seconds = 0;
    double work = 0;  // Speed times seconds.
  };

  static constexpr double kMemory = 0.064;  // How far back the estimate of the speed looks.
  static constexpr double kTrialLength = 0.048;
  static constexpr double kMostLoss = 0.002;  // A trial that falls this far behind has failed.
  // After a trial fails, the next waits this many times as long as the trial lost.
  static constexpr double kPatience = 50;
  static constexpr double kShortestPause = 0.25;
  static constexpr double kLongestPause = 1.5;

  // In threads that each have a core to themselves. Two threads are not twice as fast as one, as
  // they share the memory.
  static double speed_at_best(int threads) { return std::pow(threads, 0.85); }

  // Threads also wait where an operation cannot be shared evenly. Fewer threads would not help
  // there.
  [[nodiscard]] bool is_held_up(const Sample& sample) const {
    const double without_core = threads_ * sample.seconds - sample.running;
    return threads_ > 1 && std::min(sample.stalled, without_core) > 0.1 * sample.seconds;
  }

  void continue_trial(Trial& trial, const Sample& sample, double speed) {
    trial.seconds += sample.seconds;
    trial.work += speed * sample.seconds;
    const double loss = trial.seconds - trial.work / std::max(speed_, 1e-3);
    if (loss < kMostLoss && trial.seconds < kTrialLength) return;

    const bool is_more = trial.threads > threads_;
    const bool is_faster = loss < 0;
    if (is_faster) {
      threads_ = trial.threads;
      speed_ = trial.work / trial.seconds;
      try_more_at_ = sample.end + (is_more ? 0 : kShortestPause);
      try_fewer_at_ = sample.end;
    } else {
      (is_more ? try_more_at_ : try_fewer_at_) =
          sample.end + std::clamp(kPatience * loss, kShortestPause, kLongestPause);
    }
    stride_ = is_more && is_faster ? std::min(2 * stride_, most_) : 1;
    trial_.reset();
  }

  int most_;
  int threads_;
  double speed_;    // Of `threads_`.
  int stride_ = 1;  // How many threads the next trial of more adds.
  double try_fewer_at_ = 0;
  double try_more_at_ = 0;
  std::optional<Trial> trial_;
};

}  // namespace thinkcap::kernels
