#include "engine/inspection.h"

#include "config/memory-plan.h"
#include "embedding/embedding-model.h"
#include "gpu/check.h"
#include "gpu/records.h"
#include "llama-arch.h"
#include "llama/abort-guard.h"
#include "llama/backend-libraries.h"
#include "llama/footprint.h"

namespace thinkcap {
namespace {

// Returns the kind of a file whose header shows that it is not a model that we can run. Returns
// nullopt if the file may be such a model.
std::optional<FileKind> kind_of_other_file(const GgufFile& file) {
  const std::string name = file.text("general.architecture");
  if (name == "clip") return FileKind::projector;
  if (file.text("general.type") == "adapter") return FileKind::adapter;
  const llm_arch architecture = llm_arch_from_string(name);
  const bool can_run = architecture != LLM_ARCH_UNKNOWN && !llm_arch_is_diffusion(architecture);
  return can_run ? std::nullopt : std::optional(FileKind::other);
}

FileKind kind_of(const ModelFile& file, const llama_model* model) {
  if (llama_model_has_encoder(model) || !llama_model_has_decoder(model)) return FileKind::other;
  if (!file.pooling) return FileKind::chat;
  return file.pooling == Pooling::rank ? FileKind::reranker : FileKind::embedding;
}

// Compares the memory that a load needs with the memory that is free. An integrated GPU shares the
// CPU's memory, so its bytes count against the CPU.
MemoryEstimate estimate_of(const Footprint& bytes, const std::vector<DeviceFacts>& gpus,
                           const DeviceFacts& cpu) {
  MemoryEstimate own{.needed = 0, .available = 0, .fits = true};
  uint64_t shared = bytes.host;
  for (size_t i = 0; i < gpus.size(); ++i) {
    if (gpus[i].kind != DeviceKind::dedicated) {
      shared += bytes.gpus[i];
      continue;
    }
    const uint64_t free = gpus[i].free_memory == 0 ? gpus[i].total_memory : gpus[i].free_memory;
    own = {own.needed + bytes.gpus[i], own.available + free, own.fits && bytes.gpus[i] <= free};
  }
  return {own.needed + shared, own.available + cpu.free_memory,
          own.fits && shared <= cpu.free_memory};
}

Inspection describe_header(const std::vector<GgufFile>& shards) {
  const GgufFile& first = shards[0];
  Inspection found{.architecture = first.text("general.architecture"),
                   .name = first.text("general.name")};
  found.trained_context = first.number(found.architecture + ".context_length").value_or(0);
  if (const std::optional<uint32_t> type = first.number("general.file_type")) {
    found.quantization = llama_ftype_name(static_cast<llama_ftype>(*type));
  }
  for (const GgufFile& shard : shards) {
    found.parameters += shard.parameters();
    found.bytes += shard.weight_bytes();
  }
  return found;
}

}  // namespace

Inspection inspect(LoadOptions options) {
  const AbortGuard guard;
  const std::vector<GgufFile> shards = open_shards(options.model_paths);
  Inspection found = describe_header(shards);
  std::vector<DeviceFacts> devices = devices_for(options);
  std::erase_if(devices, [&](const DeviceFacts& each) {
    return has_crashed_before(each, records_folder(options));
  });
  found.memory = estimate_of({.host = found.bytes}, {}, cpu_among(devices));
  const std::optional<FileKind> other_kind = kind_of_other_file(shards[0]);
  found.kind = other_kind.value_or(FileKind::other);
  if (other_kind) return found;
  const ModelFile file = inspect_model(shards);
  if (file.is_head_alone) return found;

  if (file.pooling) options.context_size = embedder_context(options, file.facts);
  const std::shared_lock held = hold_backends();
  const LoadSettings settings = resolve_settings(options, file.facts, devices,
                                                 gpu_memory_meter(file, options.projector_path));
  const llama_model_ptr model = load_without_weights(file, settings);
  found.kind = kind_of(file, model.get());
  found.quantization = llama_ftype_name(llama_model_ftype(model.get()));
  found.bytes = llama_model_size(model.get());
  found.context_size = settings.slot_context * settings.slots;
  found.memory = estimate_of(footprint_of(model.get(), file, options.projector_path, settings),
                             settings.placement.gpus, cpu_among(devices));
  try {
    with_weights_fitted(settings, file.facts, cpu_among(devices));
  } catch (const Error&) {
    found.memory.fits = false;  // A load would refuse these weights.
  }
  return found;
}

}  // namespace thinkcap
