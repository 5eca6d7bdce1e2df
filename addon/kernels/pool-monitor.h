#pragma once

#include <cstdint>

// Measures a thread pool for its governor. vendor/patches/0028-adaptive-threads.patch has ggml
// compute a graph in stretches of a few milliseconds, and call these functions.
namespace thinkcap::kernels {

class PoolMonitor;

extern "C" {

PoolMonitor* thinkcap_monitor_new(int threads);
void thinkcap_monitor_free(PoolMonitor* monitor);

// These three are for the thread that was given the graph. The first returns how many threads are
// to compute the stretch.
int thinkcap_begin_stretch(PoolMonitor* monitor, int most);
bool thinkcap_is_stretch_over(const PoolMonitor* monitor);
void thinkcap_end_stretch(PoolMonitor* monitor);

// Each thread reads its clock when it joins a stretch, and reports that reading when it leaves.
int64_t thinkcap_thread_clock();
void thinkcap_note_running(PoolMonitor* monitor, int64_t since);

// A thread calls this every few microseconds of one wait. Both times are 0 at the first call.
void thinkcap_note_waiting(PoolMonitor* monitor, int64_t* first_look, int64_t* last_look);
}

}  // namespace thinkcap::kernels
