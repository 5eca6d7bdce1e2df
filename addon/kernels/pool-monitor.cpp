#include "pool-monitor.h"

#include <atomic>
#include <chrono>
#include <cstdint>

#ifdef _WIN32
#include <intrin.h>
#include <windows.h>
#else
#include <ctime>
#endif

#include "thread-governor.h"

namespace thinkcap::kernels {
namespace {

// In nanoseconds.
constexpr int64_t kSampleLength = 8'000'000;
constexpr int64_t kUsualWait = 100'000;    // Threads that all have a core seldom wait longer.
constexpr int64_t kLongestLook = 500'000;  // A longer gap in a wait means that the waiter slept.

int64_t now() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

double in_seconds(int64_t nanoseconds) { return static_cast<double>(nanoseconds) / 1e9; }

#ifdef _WIN32
// Windows counts a thread's time exactly only in cycles of the time stamp counter. Wine does not,
// and then a thread seems always to have its core.
int64_t thread_clock() {
  ULONG64 cycles = 0;
  return static_cast<int64_t>(QueryThreadCycleTime(GetCurrentThread(), &cycles) ? cycles
                                                                                : __rdtsc());
}
int64_t wall_in_thread_units() { return static_cast<int64_t>(__rdtsc()); }
#else
int64_t thread_clock() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return int64_t{time.tv_sec} * 1'000'000'000 + time.tv_nsec;
}
int64_t wall_in_thread_units() { return now(); }
#endif

}  // namespace

class PoolMonitor {
 public:
  explicit PoolMonitor(int threads) : governor_(threads) {}

  int begin_stretch(int most) {
    is_governed_ = most >= governor_.threads();
    stretch_start_ = now();
    elapsed_in_thread_units_ -= wall_in_thread_units();
    return std::min(governor_.threads(), most);
  }

  [[nodiscard]] bool is_stretch_over() const {
    return elapsed_ + now() - stretch_start_ >= kSampleLength;
  }

  void end_stretch() {
    const int64_t end = now();
    elapsed_ += end - stretch_start_;
    elapsed_in_thread_units_ += wall_in_thread_units();
    if (is_governed_ && elapsed_ < kSampleLength) return;
    const double cores = static_cast<double>(running.exchange(0)) /
                         static_cast<double>(std::max<int64_t>(elapsed_in_thread_units_, 1));
    const ThreadGovernor::Sample sample = {.end = in_seconds(end),
                                           .seconds = in_seconds(elapsed_),
                                           .running = cores * in_seconds(elapsed_),
                                           .stalled = in_seconds(stalled.exchange(0))};
    if (is_governed_) governor_.observe(sample);
    elapsed_ = elapsed_in_thread_units_ = 0;
  }

  // Every thread adds to these.
  std::atomic<int64_t> running = 0;  // In the units of thread_clock.
  std::atomic<int64_t> stalled = 0;

 private:
  ThreadGovernor governor_;
  bool is_governed_ = true;  // False if the graph has work for fewer threads than were chosen.
  int64_t stretch_start_ = 0;
  int64_t elapsed_ = 0;
  int64_t elapsed_in_thread_units_ = 0;
};

PoolMonitor* thinkcap_monitor_new(int threads) { return new PoolMonitor(threads); }
void thinkcap_monitor_free(PoolMonitor* monitor) { delete monitor; }

int thinkcap_begin_stretch(PoolMonitor* monitor, int most) { return monitor->begin_stretch(most); }
bool thinkcap_is_stretch_over(const PoolMonitor* monitor) { return monitor->is_stretch_over(); }
void thinkcap_end_stretch(PoolMonitor* monitor) { monitor->end_stretch(); }

int64_t thinkcap_thread_clock() { return thread_clock(); }
void thinkcap_note_running(PoolMonitor* monitor, int64_t since) {
  monitor->running += thread_clock() - since;
}

void thinkcap_note_waiting(PoolMonitor* monitor, int64_t* first_look, int64_t* last_look) {
  const int64_t time = now();
  if (*first_look == 0) *first_look = time;
  if (time - *first_look > kUsualWait && time - *last_look < kLongestLook) {
    monitor->stalled += time - *last_look;
  }
  *last_look = time;
}

}  // namespace thinkcap::kernels
