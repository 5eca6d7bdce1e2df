#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "config/facts.h"
#include "llama/gguf-file.h"

namespace thinkcap {

struct ModelFile {
  std::vector<std::string> paths;  // Every shard, in order.
  ModelFacts facts;
  uint64_t fingerprint = 0;        // Of the headers, and a sample of each tensor's weights.
  std::optional<Pooling> pooling;  // Set for an embedding model or a reranker.
  bool lacks_pooler = false;       // A BERT reranker whose converter has dropped that layer.
  bool is_head_alone = false;      // It drafts for another model, and cannot run by itself.
  uint64_t table_bytes = 0;        // Of a table that stays on the disk. See table-on-disk.h.
  size_t vocabulary_size = 0;
};

// Reads a model's headers, given all of its shards in any order, or any one of them.
// Throws MODEL_LOAD_FAILED, naming the cause, unless the files are whole.
std::vector<GgufFile> open_shards(const std::vector<std::string>& paths);

// Throws the same unless they are a model.
ModelFile inspect_model(const std::vector<GgufFile>& shards);

}  // namespace thinkcap
