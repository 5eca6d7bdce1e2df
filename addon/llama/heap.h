#pragma once

#include <cstdint>

// Memory that the program has freed, and that glibc's allocator keeps. With any other C library,
// these functions do nothing.
namespace thinkcap {

// glibc does not give small freed blocks back to the system by itself, and a large vocabulary
// leaves 100 MB of such blocks.
void return_free_memory_to_system();

// The bytes that the allocator can hand out without asking the system for more. A limit such as
// `ulimit -d` counts these bytes as used, even after their pages have gone back to the system.
uint64_t free_heap_bytes();

}  // namespace thinkcap
