// marked-steps MODEL TOKENS: evaluates a prompt of that many tokens on one thread, and then two
// single tokens. Each step begins and ends with a system call that count-instructions.c looks for.
#include <numeric>
#include <string>
#include <vector>

#include "core/log.h"
#include "llama-cpp.h"
#include "llama/backend-libraries.h"

#ifdef __linux__
#include <unistd.h>
#endif

namespace {

void mark() {
#ifdef __linux__
  getppid();
#endif
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 3) return 2;
  const thinkcap::LogCapture silence(thinkcap::LogCapture::kMuted);
  thinkcap::load_backends({});
  const llama_model_ptr model(
      llama_model_load_from_file(arguments[1], llama_model_default_params()));
  if (model == nullptr) return 1;
  llama_context_params params = llama_context_default_params();
  params.n_threads = params.n_threads_batch = 1;
  const llama_context_ptr context(llama_init_from_model(model.get(), params));
  std::vector<llama_token> tokens(std::stoul(arguments[2]));
  std::iota(tokens.begin(), tokens.end(), 0);
  // The third step can reuse the second one's graph, as most of a reply's steps do.
  for (const int size : {static_cast<int>(tokens.size()), 1, 1}) {
    mark();
    if (llama_decode(context.get(), llama_batch_get_one(tokens.data(), size)) != 0) return 1;
  }
  mark();
}
