#pragma once

#include "core/log.h"
#include "core/vocab.h"
#include "llama-cpp.h"
#include "llama/backend-libraries.h"

namespace thinkcap {

// The `main` of a program whose one argument is a model, of which it needs only the vocabulary.
inline int with_vocabulary(int count, char** arguments, void (*action)(const Vocab&)) {
  const LogCapture silence(LogCapture::kMuted);
  load_backends({});
  llama_model_params params = llama_model_default_params();
  params.vocab_only = true;
  const llama_model_ptr model(count == 2 ? llama_model_load_from_file(arguments[1], params)
                                         : nullptr);
  if (!model) return 2;
  action(Vocab(llama_model_get_vocab(model.get())));
  return 0;
}

}  // namespace thinkcap
