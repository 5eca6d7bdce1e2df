// The backend defaults, over tables of devices.
#include "config/settings.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "core/error.h"
#include "core/text.h"

namespace thinkcap::test {
namespace {

using Kind = DeviceKind;
constexpr uint64_t kGiB = uint64_t{1} << 30;

DeviceFacts gpu(Backend backend, Kind kind, const std::string& name, uint64_t memory = 8 * kGiB) {
  DeviceFacts device{backend, kind,   name_of(backend) + name,           name,
                     memory,  memory, {kKvTypes.begin(), kKvTypes.end()}};
  if (backend == Backend::opencl) device.kv_types.erase("bf16");
  return device;
}

const DeviceFacts kCpu = gpu(Backend::cpu, Kind::cpu, "CPU");
const DeviceFacts kIris = gpu(Backend::vulkan, Kind::integrated, "Iris Xe", 16 * kGiB);
const DeviceFacts kRadeon = gpu(Backend::vulkan, Kind::dedicated, "Radeon");
const DeviceFacts kGeForce = gpu(Backend::vulkan, Kind::dedicated, "GeForce", 12 * kGiB);
const ModelFacts kModel = {"qwen3", false, 32768, 28, 128, 128, 8, kGiB};

DeviceFacts on(Backend backend, const std::string& name) {
  return gpu(backend, Kind::integrated, name);
}

Error refusal(const LoadOptions& options, const ModelFacts& model,
              const std::vector<DeviceFacts>& devices) {
  try {
    resolve_settings(options, model, devices);
  } catch (const Error& error) {
    return error;
  }
  return {ErrorCode::not_loaded, "accepted"};
}

std::string chosen(const LoadOptions& options, const std::vector<DeviceFacts>& devices,
                   const ModelFacts& model = kModel) {
  const Placement placement = resolve_settings(options, model, devices).placement;
  std::string names;
  for (const DeviceFacts& each : placement.gpus) names += (names.empty() ? "" : "+") + each.id;
  return names.empty() ? "cpu" : names;
}

std::vector<ModelFacts> bitnets() {
  std::vector<ModelFacts> models(2, kModel);
  models[0].architecture = "bitnet";
  models[1].has_ternary_weights = true;
  return models;
}

TEST(Drafts, AreMadeOnTheCpuByDefaultAndOnAGpuWhenAskedFor) {
  const auto drafts = [](const LoadOptions& options, const std::vector<DeviceFacts>& devices) {
    return resolve_settings(options, kModel, devices).draft_length > 0;
  };
  EXPECT_TRUE(drafts({}, {kCpu}));
  EXPECT_FALSE(drafts({.speculates = false}, {kCpu}));
  EXPECT_FALSE(drafts({}, {kRadeon, kCpu}));
  EXPECT_TRUE(drafts({.speculates = true}, {kRadeon, kCpu}));
  EXPECT_TRUE(drafts({.draft_paths = {"draft.gguf"}}, {kRadeon, kCpu}));
}

TEST(FlashAttention, IsOnUnlessBitNetOrFinetuningAndAnExplicitSettingWins) {
  std::vector<ModelFacts> models = bitnets();
  models.push_back(kModel);
  for (const ModelFacts& model : models) {
    for (const DeviceFacts& device :
         {kCpu, kRadeon, on(Backend::metal, "M2"), on(Backend::opencl, "Adreno 830")}) {
      for (const bool is_finetuning : {false, true}) {
        for (const std::optional<bool> setting : {std::optional<bool>(), {true}, {false}}) {
          LoadOptions options{.flash_attention = setting, .is_finetuning = is_finetuning};
          const bool expected = setting.value_or(!model.is_bitnet() && !is_finetuning);
          EXPECT_EQ(resolve_settings(options, model, {device}).attention.flash_attention, expected);
          if (expected) continue;
          options.cache_type_v = "q8_0";
          const Error error = refusal(options, model, {kCpu});
          EXPECT_TRUE(contains(error.what(), "cache-type-v") &&
                      contains(error.what(), "flash-attn"));
        }
      }
    }
  }
}

TEST(KvType, WorksOrIsRefusedOnEveryBackend) {
  for (const Backend backend : {Backend::cpu, Backend::vulkan, Backend::metal, Backend::opencl}) {
    for (const std::string type : {"f32", "f16", "bf16", "q8_0", "q4_0", "q4_1", "q5_0", "q5_1",
                                   "iq4_nl", "tbq3_0", "tbq4_0", "pq3_0", "pq4_0", "q4_k"}) {
      for (const auto side : {&LoadOptions::cache_type_k, &LoadOptions::cache_type_v}) {
        LoadOptions options{.backend = backend};
        options.*side = type;
        const Error error = refusal(options, kModel, {on(backend, "device")});
        const bool is_known = std::ranges::count(kKvTypes, type) > 0;
        const bool is_refused_by_opencl = backend == Backend::opencl && contains(type, "q");
        EXPECT_EQ(error.code() == ErrorCode::unsupported_kv_cache_type,
                  !is_known || is_refused_by_opencl);
        for (const char* offer : {"f32, f16 or bf16", "Vulkan", "CPU"}) {
          EXPECT_EQ(contains(error.what(), offer), is_refused_by_opencl) << error.what();
        }
      }
    }
  }
}

TEST(KvType, IsCheckedForOpenClWithOrWithoutADeviceAndWhenItIsChosenAutomatically) {
  const auto kRefused = ErrorCode::unsupported_kv_cache_type;
  EXPECT_EQ(refusal({.backend = Backend::opencl, .cache_type_k = "q8_0"}, kModel, {kCpu}).code(),
            kRefused);
  EXPECT_EQ(refusal({.cache_type_k = "q8_0"}, kModel, {on(Backend::opencl, "Adreno 750")}).code(),
            kRefused);
}

TEST(KvType, Bf16BecomesF16WithAWarningWhereTheDeviceCannotWriteIt) {
  const LoadOptions options{.cache_type_k = "bf16", .cache_type_v = "bf16"};
  const Settings settings = resolve_settings(options, kModel, {on(Backend::opencl, "Adreno 750")});
  EXPECT_EQ(settings.attention.cache_type_k, "f16");
  EXPECT_EQ(settings.attention.cache_type_v, "f16");
  EXPECT_EQ(settings.warnings.size(), 2);
  EXPECT_EQ(resolve_settings(options, kModel, {kRadeon}).attention.cache_type_k, "bf16");
}

TEST(KvType, IsRefusedIfTheDeviceOrTheHeadSizeRulesItOut) {
  DeviceFacts limited = kRadeon;
  limited.kv_types.erase("q5_0");
  EXPECT_TRUE(contains(refusal({.cache_type_k = "q5_0"}, kModel, {limited}).what(), "Radeon"));
  ModelFacts narrow = kModel;
  narrow.key_size = 80;
  EXPECT_TRUE(contains(refusal({.cache_type_k = "q8_0"}, narrow, {kCpu}).what(), "80"));
}

TEST(DeviceChoice, PrefersTheLargestDedicatedGpu) {
  EXPECT_EQ(chosen({}, {kIris, kRadeon, kGeForce, kCpu}), "vulkanGeForce");
  EXPECT_EQ(chosen({}, {kIris, kCpu}), "vulkanIris Xe");
  EXPECT_EQ(chosen({}, {kRadeon, on(Backend::metal, "M2")}), "metalM2");
}

TEST(DeviceChoice, TakesOpenClOnlyOnAdreno700AndLaterAndNeverForBitNet) {
  for (const auto& [name, backend] : std::initializer_list<std::pair<std::string, std::string>>{
           {"QUALCOMM Adreno(TM) 660", "vulkan"},
           {"QUALCOMM Adreno(TM) 730", "opencl"},
           {"Adreno (TM) 830", "opencl"},
           {"Qualcomm(R) Adreno(TM) X1-85 GPU", "opencl"},
           {"Intel(R) Arc 770", "vulkan"}}) {
    const std::vector devices = {on(Backend::opencl, name), on(Backend::vulkan, name)};
    EXPECT_EQ(chosen({}, devices), backend + name);
    for (const ModelFacts& model : bitnets()) {
      EXPECT_EQ(chosen({}, devices, model), "vulkan" + name);
      EXPECT_EQ(refusal({.backend = Backend::opencl}, model, devices).code(),
                ErrorCode::unsupported);
    }
  }
}

TEST(DeviceChoice, FallsBackToTheCpuWithAWarningUnlessABackendIsNamed) {
  EXPECT_EQ(resolve_settings({}, kModel, {kCpu}).warnings.size(), 1);
  EXPECT_EQ(resolve_settings({.wants_gpu = false}, kModel, {kCpu}).warnings.size(), 0);
  EXPECT_EQ(chosen({.backend = Backend::cpu}, {kRadeon}), "cpu");
  EXPECT_EQ(chosen({.gpu_layers = 0}, {kRadeon}), "cpu");
  EXPECT_EQ(refusal({.backend = Backend::metal}, kModel, {kRadeon}).code(),
            ErrorCode::backend_unavailable);
  EXPECT_EQ(refusal({.wants_gpu = false, .backend = Backend::vulkan}, kModel, {kRadeon}).code(),
            ErrorCode::invalid_argument);
}

TEST(DeviceChoice, FollowsMainGpuSplitModeAndTensorSplit) {
  const std::vector devices = {kIris, kRadeon, kGeForce};
  EXPECT_EQ(chosen({.main_gpu = "1"}, devices), "vulkanRadeon");
  EXPECT_EQ(chosen({.main_gpu = "integrated"}, devices), "vulkanIris Xe");
  EXPECT_EQ(chosen({.split_mode = SplitMode::layer}, devices), "vulkanRadeon+vulkanGeForce");
  EXPECT_EQ(resolve_settings({.split_mode = SplitMode::row}, kModel, devices).placement.main_gpu,
            1);
  EXPECT_EQ(chosen({.tensor_split = {1, 2, 2}}, devices),
            "vulkanIris Xe+vulkanRadeon+vulkanGeForce");
  EXPECT_EQ(refusal({.main_gpu = "3"}, kModel, devices).code(), ErrorCode::invalid_argument);
  EXPECT_EQ(refusal({.tensor_split = {1, 1, 1, 1}}, kModel, devices).code(),
            ErrorCode::invalid_argument);
}

TEST(GpuLayers, AreCutToWhatFitsWithAWarningUnlessGiven) {
  const DeviceFacts small = gpu(Backend::vulkan, Kind::dedicated, "Small", kGiB);
  const Settings cut = resolve_settings({}, kModel, {small});
  EXPECT_EQ(cut.gpu_layers, 9);  // 512 MiB free, at 35 MiB of weights and 16 MiB of cache each.
  EXPECT_EQ(cut.warnings.size(), 1);
  EXPECT_EQ(resolve_settings({.gpu_layers = 99}, kModel, {small}).gpu_layers, 99);
  EXPECT_EQ(resolve_settings({}, kModel, {kRadeon}).gpu_layers, -1);
}

TEST(Sizes, SplitTheContextAndGiveEverySlotATokenOfTheBatch) {
  EXPECT_EQ(resolve_settings({.parallel = 4}, kModel, {}).slot_context, 4096);
  EXPECT_EQ(resolve_settings({.context_size = 4096, .parallel = 4}, kModel, {}).slot_context, 1024);
  EXPECT_EQ(resolve_settings({.context_size = 0}, kModel, {}).slot_context, 32768);
  EXPECT_EQ(resolve_settings({.parallel = 8, .batch_size = 1}, kModel, {}).batch_size, 8);
  EXPECT_EQ(refusal({.context_size = 16, .parallel = 8}, kModel, {}).code(),
            ErrorCode::invalid_argument);
}

}  // namespace
}  // namespace thinkcap::test
