#include "llama/heap.h"

#ifdef __GLIBC__
#include <malloc.h>

#include <cstdio>
#include <cstdlib>
#include <memory>
#include <string_view>
#endif

namespace thinkcap {

#ifdef __GLIBC__

void return_free_memory_to_system() { malloc_trim(0); }

// mallinfo() leaves out the part by which a thread's heap has shrunk, so this reads malloc_info().
uint64_t free_heap_bytes() {
  char* text = nullptr;
  size_t length = 0;
  FILE* stream = open_memstream(&text, &length);
  if (stream == nullptr) return 0;
  malloc_info(0, stream);
  const bool is_written = std::fclose(stream) == 0;
  const std::unique_ptr<char, decltype(&std::free)> owner(text, &std::free);
  const std::string_view xml(text, length);
  if (!is_written || !xml.ends_with("</malloc>\n")) return 0;

  // The last element of each type is the sum over all heaps.
  const auto size_of = [&](std::string_view type) -> uint64_t {
    constexpr std::string_view kSize = "size=\"";
    const size_t at = xml.find(kSize, xml.rfind(type));
    return at == std::string_view::npos ? 0 : std::strtoull(&xml[at + kSize.size()], nullptr, 10);
  };
  const uint64_t shrunk_by = size_of("\"mprotect\"") - size_of("\"current\"");
  return shrunk_by + size_of("\"fast\"") + size_of("\"rest\"");
}

#else

void return_free_memory_to_system() {}

uint64_t free_heap_bytes() { return 0; }

#endif

}  // namespace thinkcap
