// The backend defaults, over tables of devices.
#include "config/settings.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "core/error.h"
#include "core/text.h"
#include "llama/devices.h"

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
const ModelFacts kModel = {"qwen3", false, 32768, 28, 128, 128};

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

TEST(Drafts, AreMadeByDefaultOnEveryDevice) {
  const auto drafts = [](const LoadOptions& options, const std::vector<DeviceFacts>& devices) {
    return resolve_settings(options, kModel, devices).draft_length > 0;
  };
  EXPECT_TRUE(drafts({}, {kCpu}));
  EXPECT_FALSE(drafts({.speculates = false}, {kCpu}));
  EXPECT_TRUE(drafts({}, {kRadeon, kCpu}));
  EXPECT_FALSE(drafts({.speculates = false}, {kRadeon, kCpu}));
}

TEST(Drafts, ComeFromAModelsHeadOnAGpuOnlyWhenAskedFor) {
  ModelFacts model = kModel;
  model.has_head = true;
  const auto loads = [&](std::optional<bool> speculates, const std::vector<DeviceFacts>& devices) {
    return resolve_settings({.speculates = speculates, .uses_own_head = true}, model, devices)
        .loads_head;
  };
  EXPECT_TRUE(loads({}, {kCpu}));
  EXPECT_FALSE(loads({}, {kRadeon, kCpu}));
  EXPECT_TRUE(loads(true, {kRadeon, kCpu}));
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
  const LoadSettings settings =
      resolve_settings(options, kModel, {on(Backend::opencl, "Adreno 750")});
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

TEST(Phones, TakeOnlyAGpuThatIsKnownToWorkUnlessOneIsNamed) {
  const auto backend_of = [](const std::vector<DeviceFacts>& devices, Platform platform,
                             const LoadOptions& options = {}) {
    const Placement placement = resolve_settings(options, kModel, devices, {}, platform).placement;
    return placement.gpus.empty() ? Backend::cpu : placement.gpus[0].backend;
  };
  const auto adreno = [](const std::string& number) {
    return std::vector{on(Backend::vulkan, "Adreno (TM) " + number),
                       on(Backend::opencl, "QUALCOMM Adreno(TM) " + number)};
  };
  EXPECT_EQ(backend_of(adreno("750"), Platform::android), Backend::opencl);
  EXPECT_EQ(backend_of(adreno("650"), Platform::android), Backend::cpu);
  for (const char* name : {"Mali-G715", "Samsung Xclipse 940", "PowerVR B-Series BXM-8-256"}) {
    const std::vector devices = {on(Backend::vulkan, name)};
    EXPECT_EQ(backend_of(devices, Platform::android), Backend::cpu) << name;
    EXPECT_EQ(backend_of(devices, Platform::android, {.backend = Backend::vulkan}),
              Backend::vulkan);
  }
  EXPECT_EQ(backend_of({on(Backend::metal, "Apple A17 Pro GPU")}, Platform::ios), Backend::metal);
  EXPECT_EQ(backend_of({on(Backend::metal, "Apple iOS simulator GPU")}, Platform::ios_simulator),
            Backend::cpu);
}

TEST(Phones, UseTheCpuBeforeTheA14) {
  DeviceFacts old = on(Backend::metal, "Apple A13 GPU");
  old.has_flash_attention = [](const AttentionShape& /*shape*/) { return false; };
  EXPECT_TRUE(resolve_settings({}, kModel, {old, kCpu}).placement.gpus.empty());
  EXPECT_STREQ(refusal({.backend = Backend::metal}, kModel, {old, kCpu}).what(),
               "Metal needs an A14 or a later chip. Use backend: 'auto' to fall back to the CPU.");
}

TEST(FlashAttention, ThatADeviceLacksIsOffOrOnTheCpuWithAWarning) {
  DeviceFacts metal = on(Backend::metal, "Apple A15 GPU");
  metal.has_flash_attention = [](const AttentionShape& shape) {
    return shape.key_type == shape.value_type;
  };
  const auto outcome = [&](const LoadOptions& options) {
    const LoadSettings settings = resolve_settings(options, kModel, {metal});
    return std::pair(settings.attention.flash_attention, settings.warnings.size());
  };
  EXPECT_EQ(outcome({}), std::pair(true, size_t{0}));
  EXPECT_EQ(outcome({.cache_type_k = "q8_0"}), std::pair(false, size_t{1}));
  EXPECT_EQ(outcome({.flash_attention = true, .cache_type_k = "q8_0"}), std::pair(true, size_t{1}));
  EXPECT_EQ(outcome({.cache_type_v = "q8_0"}), std::pair(true, size_t{1}));
  EXPECT_TRUE(list_devices({}).back().has_flash_attention({128, 64, "q8_0", "f16"}));
}

TEST(SplitMode, OfRowsBecomesOneOfLayers) {
  const LoadSettings settings =
      resolve_settings({.split_mode = SplitMode::row}, kModel, {kRadeon, kGeForce});
  EXPECT_EQ(settings.placement.split_mode, SplitMode::layer);
  EXPECT_EQ(settings.warnings.size(), 1);
}

// Each of kModel's 29 layers takes 100 MiB, shared evenly by the GPUs. The projector takes 1 GiB.
std::vector<uint64_t> measure(const LoadSettings& settings) {
  const size_t gpus = settings.placement.gpus.size();
  const uint64_t layers = settings.gpu_layers < 0 ? 29 : settings.gpu_layers;
  std::vector<uint64_t> bytes(gpus, (layers * 100 << 20) / gpus);
  if (settings.is_projector_on_gpu) bytes[settings.placement.main_gpu] += kGiB;
  return bytes;
}

LoadSettings fitted(const LoadOptions& options, const std::vector<uint64_t>& free_mib) {
  std::vector<DeviceFacts> devices;
  devices.reserve(free_mib.size());
  for (const uint64_t each : free_mib) {
    devices.push_back(gpu(Backend::vulkan, Kind::dedicated, std::to_string(each), each << 20));
  }
  return resolve_settings(options, kModel, devices, measure);
}

TEST(GpuLayers, AreTheMostThatFitWithAWarningUnlessGiven) {
  for (int layers = 0; layers < 29; ++layers) {
    const LoadSettings cut = fitted({}, {256 + 100 * static_cast<uint64_t>(layers) + 50});
    EXPECT_EQ(cut.gpu_layers, layers);
    EXPECT_EQ(cut.warnings.size(), 1);
    EXPECT_EQ(cut.placement.gpus.empty(), layers == 0);
  }
  EXPECT_EQ(fitted({}, {256 + 2900}).gpu_layers, -1);
  EXPECT_EQ(fitted({}, {0}).gpu_layers, -1);  // The driver does not say.
  EXPECT_EQ(fitted({.gpu_layers = 99}, {1024}).gpu_layers, 99);
}

TEST(GpuLayers, MustFitOnEachGpuAndNotJustInTheirSum) {
  EXPECT_EQ(fitted({.split_mode = SplitMode::layer}, {8192, 256 + 500}).gpu_layers, 10);
}

TEST(GpuLayers, StayWhenOnlyTheProjectorDoesNotFit) {
  LoadOptions options;
  options.projector_path = "mmproj.gguf";
  EXPECT_TRUE(fitted(options, {8192}).is_projector_on_gpu);
  const LoadSettings tight = fitted(options, {3500});
  EXPECT_FALSE(tight.is_projector_on_gpu);
  EXPECT_EQ(tight.gpu_layers, -1);
  EXPECT_EQ(tight.warnings.size(), 1);
  options.gpu_layers = 99;
  EXPECT_TRUE(fitted(options, {3500}).is_projector_on_gpu);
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
