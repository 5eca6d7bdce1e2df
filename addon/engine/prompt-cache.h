#pragma once

#include "cache/preamble-folder.h"
#include "engine/decode-thread.h"
#include "engine/worker.h"

namespace thinkcap {

// Keeps the KV state of preambles in `promptCacheDir`, so that a later process need not evaluate
// them again. A preamble is the tokens before a chat's first user message. The files are read and
// written on a separate thread.
class PromptCache {
 public:
  // Returns null if `path` is empty. Throws MODEL_LOAD_FAILED if the folder cannot be made.
  static std::unique_ptr<PromptCache> open(const std::string& path, std::string identity,
                                           DecodeThread& decoder, const SessionHost& host);

  PromptCache(PreambleFolder folder, DecodeThread& decoder, const SessionHost& host)
      : folder_(std::move(folder)), decoder_(&decoder), log_(host.log), disk_(*host.inbox) {}

  // Sets the job up to use the cache for the part of `preamble` that the job's prompt begins with.
  // The job fetches that part's KV state if the folder has it, and otherwise stores the state after
  // evaluating that part.
  void attach(Job& job, Tokens preamble);

 private:
  void store(const std::string& scope, Slot& slot);

  PreambleFolder folder_;
  DecodeThread* decoder_;
  LogSink log_;
  Worker disk_;  // Declared last, because its tasks use the other members.
};

}  // namespace thinkcap
