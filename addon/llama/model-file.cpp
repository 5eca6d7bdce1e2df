#include "llama/model-file.h"

#include <algorithm>
#include <numeric>

#include "llama-arch.h"
#include "llama.h"

namespace thinkcap {
namespace {

std::vector<std::string> sibling_shards(const GgufFile& shard, int count) {
  std::string prefix(shard.path().size() + 1, '\0');
  const int index = static_cast<int>(shard.number("split.no").value_or(0));
  if (llama_split_prefix(prefix.data(), prefix.size(), shard.path().c_str(), index, count) == 0) {
    throw shard.error(LoadFailure::not_found, "it is one of " + std::to_string(count) +
                                                  " shards. List them all in files.model.");
  }
  std::vector<std::string> paths;
  for (int i = 0; i < count; ++i) {
    std::string path(shard.path().size() + 32, '\0');
    path.resize(llama_split_path(path.data(), path.size(), prefix.c_str(), i, count));
    paths.push_back(std::move(path));
  }
  return paths;
}

void check_is_model(const GgufFile& file, const std::string& architecture) {
  if (architecture.empty())
    throw file.error(LoadFailure::damaged, "its header names no architecture.");
  if (architecture == "clip" || file.text("general.type") == "adapter") {
    throw file.error(
        LoadFailure::unsupported,
        "it is a projector or an adapter. Name the language model that it belongs to.");
  }
  if (llm_arch_is_diffusion(llm_arch_from_string(architecture))) {
    throw file.error(LoadFailure::unsupported,
                     "it is a diffusion model (" + architecture +
                         "), which does not write token by token. Use a chat model.");
  }
}

// llama.cpp divides by the interval, and cannot run a hybrid in which no layer attends.
void check_attention_interval(const GgufFile& file, const ModelFacts& facts) {
  const std::string key = facts.architecture + ".full_attention_interval";
  const std::optional<uint32_t> interval = file.number(key);
  if (!interval) return;
  const uint64_t head_layers =
      file.number(facts.architecture + ".nextn_predict_layers").value_or(0);
  if (*interval == 0 || *interval + head_layers > facts.layers) throw file.damaged_at(key);
}

// Many published rerankers, and some embedding models, do not name their pooling.
std::optional<Pooling> pooling_of(const GgufFile& file, const std::string& architecture,
                                  bool has_classifier) {
  const uint32_t named = file.number(architecture + ".pooling_type").value_or(0);
  const bool is_encoder = file.number(architecture + ".attention.causal") == 0U ||
                          architecture.find("bert") != std::string::npos;
  if (named == LLAMA_POOLING_TYPE_RANK || (is_encoder && has_classifier)) return Pooling::rank;
  if (named == LLAMA_POOLING_TYPE_CLS) return Pooling::cls;
  if (named == LLAMA_POOLING_TYPE_LAST) return Pooling::last;
  if (named == LLAMA_POOLING_TYPE_MEAN || is_encoder) return Pooling::mean;
  return std::nullopt;
}

uint64_t cached_heads_of(const GgufFile& file, const ModelFacts& facts) {
  const std::string prefix = facts.architecture + ".";
  std::vector<uint32_t> heads = file.numbers(prefix + "attention.head_count_kv");
  if (heads.empty()) heads = file.numbers(prefix + "attention.head_count");
  if (heads.size() != 1) return std::reduce(heads.begin(), heads.end(), uint64_t{0});
  const uint32_t interval = file.number(prefix + "full_attention_interval").value_or(1);
  return uint64_t{heads[0]} * facts.layers / std::max(interval, 1U);
}

ModelFacts facts_of(const GgufFile& file) {
  ModelFacts facts{.architecture = file.text("general.architecture")};
  const auto number = [&](const char* key, uint32_t fallback) {
    return file.number(facts.architecture + "." + key).value_or(fallback);
  };
  const uint32_t file_type = file.number("general.file_type").value_or(0);
  facts.has_ternary_weights =
      file_type == LLAMA_FTYPE_MOSTLY_TQ1_0 || file_type == LLAMA_FTYPE_MOSTLY_TQ2_0;
  facts.trained_context = number("context_length", 0);
  facts.layers = number("block_count", 0);
  const uint32_t heads = number("attention.head_count", 0);
  const uint32_t head_size = heads == 0 ? 0 : number("embedding_length", 0) / heads;
  facts.key_size = number("attention.key_length", head_size);
  facts.value_size = number("attention.value_length", head_size);
  facts.cached_heads = cached_heads_of(file, facts);
  return facts;
}

}  // namespace

std::vector<GgufFile> open_shards(const std::vector<std::string>& paths) {
  std::vector<GgufFile> shards(paths.begin(), paths.end());
  const uint32_t count = std::max(1U, shards[0].number("split.count").value_or(1));
  if (shards.size() == 1 && count > 1) {
    const std::vector<std::string> all = sibling_shards(shards[0], static_cast<uint16_t>(count));
    shards = std::vector<GgufFile>(all.begin(), all.end());
  }
  if (shards.size() != count) {
    throw shards[0].error(LoadFailure::not_found, "the model has " + std::to_string(count) +
                                                      " file(s), but files.model lists " +
                                                      std::to_string(shards.size()) + ".");
  }
  std::ranges::sort(shards, {}, [](const GgufFile& each) { return each.number("split.no"); });
  return shards;
}

ModelFile inspect_model(const std::vector<GgufFile>& shards) {
  ModelFile model{.facts = facts_of(shards[0])};
  check_is_model(shards[0], model.facts.architecture);
  check_attention_interval(shards[0], model.facts);
  const auto has_tensor = [&](const char* name) {
    return std::ranges::any_of(shards, [&](const GgufFile& each) { return each.has_tensor(name); });
  };
  const bool has_pooler = has_tensor("cls.weight");
  const bool has_classifier = has_tensor("cls.output.weight");
  model.pooling = pooling_of(shards[0], model.facts.architecture, has_pooler || has_classifier);
  model.lacks_pooler = model.facts.architecture == "bert" && has_classifier && !has_pooler;
  const std::string head =
      "blk." + std::to_string(model.facts.layers - 1) + ".nextn.eh_proj.weight";
  model.facts.has_head = model.facts.architecture.starts_with("qwen35") && has_tensor(head.c_str());
  model.is_head_alone = model.facts.architecture == "gemma4-assistant" ||
                        (model.facts.has_head && !has_tensor("blk.0.attn_norm.weight"));
  uint64_t weight_bytes = 0;
  for (const GgufFile& shard : shards) {
    model.paths.push_back(shard.path());
    weight_bytes += shard.weight_bytes();
    model.table_bytes += shard.bytes_of_tensor("per_layer_token_embd.weight");
    model.fingerprint = shard.fingerprint(model.fingerprint);
  }
  if (weight_bytes == 0)
    throw shards[0].error(LoadFailure::damaged, "it has a header but no weights.");
  model.facts.weight_bytes = weight_bytes - model.table_bytes;
  model.vocabulary_size = shards[0].vocabulary_size();
  return model;
}

}  // namespace thinkcap
