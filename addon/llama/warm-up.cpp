#include "llama/warm-up.h"

#include <algorithm>

#include "core/error.h"
#include "core/token.h"

// From vendor/patches/0030-rehearsal.patch. It holds for the calling thread.
extern "C" void thinkcap_set_rehearsing(bool is_rehearsing);

namespace thinkcap {
namespace {

class Rehearsal {
 public:
  explicit Rehearsal(bool is_on) { thinkcap_set_rehearsing(is_on); }
  ~Rehearsal() { thinkcap_set_rehearsing(false); }
  Rehearsal(const Rehearsal&) = delete;
  Rehearsal& operator=(const Rehearsal&) = delete;
};

// Vulkan has a shader for each size of a batch up to 8, and beyond that for each range of sizes.
// Attention has others again for a long context, which the second round reaches.
std::vector<size_t> rehearsed_sizes() {
  const std::vector<size_t> round = {1, 2, 3, 4, 5, 6, 7, 8, 9, 17, 32, 33, 64, 65, 129, 257, 512};
  std::vector<size_t> sizes = round;
  sizes.insert(sizes.end(), round.begin(), round.end());
  return sizes;
}

bool evaluate(llama_context* context, size_t count, size_t most_logits) {
  Tokens tokens(count);
  std::vector<int8_t> outputs(count, count <= most_logits ? 1 : 0);
  outputs.back() = 1;
  llama_batch batch = llama_batch_get_one(tokens.data(), static_cast<int32_t>(count));
  batch.logits = outputs.data();
  const bool is_done = llama_decode(context, batch) == 0;
  llama_synchronize(context);
  return is_done;
}

}  // namespace

bool warm_up(llama_context* context, Backend backend, size_t most_logits,
             const LoadProgress& on_progress) {
  // The other backends cannot rehearse. They have few variants, so one token and a short prompt do.
  const bool can_rehearse = backend == Backend::vulkan;
  const std::vector<size_t> sizes = can_rehearse ? rehearsed_sizes() : std::vector<size_t>{1, 32};
  const Rehearsal rehearsal(can_rehearse);
  llama_memory_t memory = llama_get_memory(context);
  const size_t room = llama_n_ctx_seq(context);
  try {
    for (size_t i = 0, used = 0; i < sizes.size(); ++i) {
      const size_t count = std::min<size_t>({sizes[i], llama_n_ubatch(context), room});
      if (used + count > room) {
        llama_memory_clear(memory, false);
        used = 0;
      }
      used += count;
      if (!evaluate(context, count, most_logits)) return false;
      if (!on_progress(static_cast<float>(i + 1) / static_cast<float>(sizes.size()))) {
        throw Error(ErrorCode::cancelled, "Loading was cancelled.");
      }
    }
    llama_memory_clear(memory, true);
    return true;
  } catch (const Error&) {
    throw;
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace thinkcap
