#pragma once

#include <cstdint>
#include <filesystem>

namespace thinkcap {

// In bytes, within the limits of this process: a container's, its own, or iOS's allowance.
struct SystemMemory {
  uint64_t available;  // What can be taken at nobody's cost.
  uint64_t most;       // What can be taken once the system has swapped out, or ended, what it can.
};

SystemMemory system_memory();

// Throws std::bad_alloc if a new thread's stack would take the last of the process's memory.
// JavaScript's engine ends the process when one of its own allocations fails.
void require_room_for_thread();

// Memory that has been allocated and not yet written to, such as a KV cache that is still empty.
// Linux counts that as free, so while a claim lives, `available` leaves it out.
class MemoryClaim {
 public:
  MemoryClaim() = default;
  ~MemoryClaim() { set(0); }
  MemoryClaim(const MemoryClaim&) = delete;
  MemoryClaim& operator=(const MemoryClaim&) = delete;

  void set(uint64_t bytes);

 private:
  uint64_t bytes_ = 0;
};

// As the /proc and /sys under `root` have it. `free_heap` is memory that the process already holds
// and can use again, such as what an unloaded model has left.
SystemMemory linux_memory(const std::filesystem::path& root, uint64_t free_heap = 0);

}  // namespace thinkcap
