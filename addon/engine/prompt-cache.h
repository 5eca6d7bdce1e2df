#pragma once

#include "cache/preamble-folder.h"
#include "engine/decode-thread.h"
#include "engine/worker.h"

namespace thinkcap {

// Moves the KV state of preambles between a model and `promptCacheDir`, on a thread of its own.
class PromptCache {
 public:
  // Null if the folder's path is empty. Throws MODEL_LOAD_FAILED if the folder cannot be made.
  static std::unique_ptr<PromptCache> open(const std::string& path, std::string identity,
                                           DecodeThread& decoder, LogSink log);

  PromptCache(PreambleFolder folder, DecodeThread& decoder, LogSink log)
      : folder_(std::move(folder)), decoder_(&decoder), log_(std::move(log)) {}

  // Has the job fetch the state of as much of `preamble` as it begins with, or else store that.
  void attach(Job& job, Tokens preamble);

 private:
  void store(const std::string& scope, Slot& slot);

  PreambleFolder folder_;
  DecodeThread* decoder_;
  LogSink log_;
  Worker disk_;  // Last, as its tasks use the rest.
};

}  // namespace thinkcap
