#include "llama/checked-settings.h"

#include <algorithm>

#include "config/memory-plan.h"
#include "gpu/check.h"
#include "gpu/records.h"
#include "llama/backend-libraries.h"
#include "llama/devices.h"
#include "llama/footprint.h"

namespace thinkcap {
namespace {

Workload workload_of(const ModelFile& model, const AttentionSettings& attention) {
  const ModelFacts& facts = model.facts;
  Workload workload{.has_flash_attention = attention.flash_attention};
  if (facts.key_size > 0 && facts.value_size > 0) {
    workload.attention = {facts.key_size, facts.value_size, attention.cache_type_k,
                          attention.cache_type_v};
  }
  const std::vector<GgufFile> shards = open_shards(model.paths);
  for (const GgufFile& shard : shards) {
    std::ranges::move(shard.sample_weights(), std::back_inserter(workload.weights));
    if (shard.has_tensor_like(".ssm_conv1d.") || shard.has_tensor_like(".shortconv.")) {
      workload.has_convolutions = true;
    }
    if (shard.has_tensor_like(".ssm_beta.") || shard.has_tensor_like(".ssm_ba.")) {
      workload.delta_net_size =
          shards[0].number(facts.architecture + ".ssm.state_size").value_or(0);
    }
  }
  // A delta net has the same tensor for its time steps, and no scan.
  const auto has = [&](const char* name) {
    return std::ranges::any_of(shards, [&](auto& shard) { return shard.has_tensor_like(name); });
  };
  if (workload.delta_net_size == 0 && has(".ssm_dt.")) {
    const auto size_of = [&](const char* key) -> int64_t {
      return std::max(1U, shards[0].number(facts.architecture + ".ssm." + key).value_or(1));
    };
    const int64_t head_size =
        has(".ssm_x.") ? 1 : size_of("inner_size") / size_of("time_step_rank");
    constexpr int64_t kLargest = 512;  // A damaged header must not make the check huge.
    workload.scan = {std::min(size_of("state_size"), kLargest),
                     std::clamp<int64_t>(head_size, 1, kLargest)};
  }
  return workload;
}

// The GPUs that a load has had to pass over.
class Refusals {
 public:
  explicit Refusals(const LoadOptions& options) : is_named_(options.backend.has_value()) {}

  void add(const std::string& name, const GpuVerdict& verdict) {
    const std::string reason = name + " is not used, as " + verdict.problem + ".";
    if (is_named_) {
      throw Error(ErrorCode::backend_unavailable, reason + " Use backend: 'auto' to fall back.");
    }
    warnings_.push_back(reason + " `thinkcap doctor` gives a report.");
    last_ = verdict.check;
  }

  void note_in(LoadSettings& settings) const {
    settings.warnings.insert(settings.warnings.begin(), warnings_.begin(), warnings_.end());
    settings.gpu_check = settings.placement.gpus.empty() ? last_ : GpuCheck::passed;
  }

 private:
  bool is_named_;
  std::vector<std::string> warnings_;
  std::optional<GpuCheck> last_;
};

}  // namespace

LoadSettings checked_settings(LoadOptions options, const ModelFile& file,
                              std::vector<DeviceFacts> devices) {
  Refusals refusals(options);
  for (const Backend backend : backends_for(options)) {
    // Under 'auto', a machine without some driver is nothing to speak of.
    const std::optional<StartFailure> failure = start_failure_of(backend);
    if (!failure || !(options.backend || failure->has_crashed_before)) continue;
    refusals.add("Backend '" + name_of(backend) + "'",
                 {GpuCheck::crashed_before, failure->problem});
  }

  const std::shared_lock held = hold_backends();
  const auto refuse_one = [&] {
    const LoadSettings candidate = resolve_settings(options, file.facts, devices);
    if (candidate.placement.gpus.empty()) return false;
    const Workload workload = workload_of(file, candidate.attention);
    for (const DeviceFacts& gpu : candidate.placement.gpus) {
      const GpuVerdict verdict = check_gpu(gpu, workload, records_folder(options));
      if (verdict.check == GpuCheck::passed) continue;
      refusals.add(gpu.name, verdict);
      std::erase_if(devices, [&](const DeviceFacts& each) { return each.id == gpu.id; });
      return true;
    }
    return false;
  };
  while (refuse_one()) {
    // These count devices, of which one is gone.
    options.main_gpu.clear();
    options.tensor_split.clear();
  }

  LoadSettings settings = resolve_settings(options, file.facts, devices,
                                           gpu_memory_meter(file, options.projector_path));
  refusals.note_in(settings);
  return with_weights_fitted(std::move(settings), file.facts, cpu_among(devices));
}

}  // namespace thinkcap
