#include "engine/commands.h"

#include <cmath>

namespace thinkcap {
namespace {

template <typename T>
std::optional<T> optional_at(const common_json& json, const std::string& key) {
  return json.contains(key) ? std::optional<T>(json.at(key).get<T>()) : std::nullopt;
}

std::optional<Backend> parse_backend(const std::string& name) {
  for (const Backend each : {Backend::cpu, Backend::vulkan, Backend::metal, Backend::opencl}) {
    if (name_of(each) == name) return each;
  }
  return std::nullopt;
}

std::optional<SplitMode> parse_split_mode(const std::string& name) {
  if (name.empty()) return std::nullopt;
  if (name == "none") return SplitMode::none;
  return name == "layer" ? SplitMode::layer : SplitMode::row;
}

SamplingParams parse_sampling(const common_json& json) {
  return {.temperature = json.at("temp").get<float>(),
          .top_k = json.at("top_k").get<int>(),
          .top_p = json.at("top_p").get<float>(),
          .min_p = json.at("min_p").get<float>(),
          .seed = json.at("seed") == -1 ? std::nullopt : optional_at<uint32_t>(json, "seed"),
          .repeat_penalty = json.at("repeat_penalty").get<float>(),
          .presence_penalty = json.at("presence_penalty").get<float>(),
          .frequency_penalty = json.at("frequency_penalty").get<float>(),
          .repeat_last_n = json.at("repeat_last_n").get<int>()};
}

GenerationParams parse_params(const common_json& json) {
  GenerationParams params{
      .sampling = parse_sampling(json),
      .predict = json.at("predict").get<int>(),
      .stop = json.at("stop").get<std::vector<std::string>>(),
      .reasoning_budget = json.at("reasoning_budget").get<int>(),
      .ends_loops = json.at("ends_loops").get<bool>(),
      .patience = json.at("patience").get<int>(),
      .seconds_to_answer = optional_at<double>(json, "seconds_to_answer"),
      .closing_messages = json.at("closing_messages").get<std::vector<std::string>>(),
      .force_reasoning = optional_at<bool>(json, "force_reasoning"),
      .template_effort = json.value("template_effort", ""),
      .grammar = json.value("grammar", ""),
      .json_schema = json.value("json_schema", ""),
      .parallel_tool_calls = json.at("parallel_tool_calls").get<bool>(),
      .remove_thinking_from_context = json.at("remove_thinking_from_context").get<bool>(),
  };
  for (const common_json& pair : json.at("logit_bias")) {
    const float bias = pair.at(1).is_number() ? pair.at(1).get<float>() : -INFINITY;
    if (pair.front().is_string()) {
      params.text_bias.emplace_back(pair.front().get<std::string>(), bias);
    } else {
      params.sampling.logit_bias.emplace_back(pair.front().get<Token>(), bias);
    }
  }
  const common_json variables = json.value("template_variables", common_json::object());
  for (const auto& [name, value] : variables.items())
    params.template_variables[name] = value.dump();
  const common_json& choice = json.at("tool_choice");
  if (choice == "none") params.tool_choice = ToolChoice::none;
  if (choice == "required" || choice.is_object()) params.tool_choice = ToolChoice::required;
  if (choice.is_object()) params.tool_name = choice.at("name").get<std::string>();
  return params;
}

}  // namespace

LoadOptions parse_load_options(const common_json& command) {
  const common_json& config = command.at("config");
  LoadOptions options{
      .model_paths = command.at("paths").get<std::vector<std::string>>(),
      .draft_paths = command.at("draftPaths").get<std::vector<std::string>>(),
      .projector_path = command.value("projectorPath", ""),
      .wants_gpu = config.at("device") == "gpu",
      .backend = parse_backend(config.at("backend")),
      .gpu_layers = optional_at<int>(config, "gpu_layers"),
      .main_gpu = config.value("main_gpu", ""),
      .split_mode = parse_split_mode(config.value("split_mode", "")),
      .opencl_cache_dir = config.value("openclCacheDir", ""),
      .context_size = optional_at<uint32_t>(config, "ctx_size"),
      .parallel = config.at("parallel").get<uint32_t>(),
      .threads = optional_at<int>(config, "threads"),
      .batch_size = optional_at<uint32_t>(config, "batch_size"),
      .ubatch_size = optional_at<uint32_t>(config, "ubatch_size"),
      .load_mode = config.at("load_mode"),
      .flash_attention = optional_at<bool>(config, "flash_attn"),
      .cache_type_k = config.at("cache_type_k"),
      .cache_type_v = config.at("cache_type_v"),
      .n_discarded = config.at("n_discarded").get<uint32_t>(),
      .system_prompt = config.value("system_prompt", ""),
      .chat_template = config.value("chat_template", ""),
      .tools_compact = config.at("tools_compact").get<bool>(),
  };
  if (config.contains("speculative")) options.speculates = config.at("speculative") != "off";
  if (const auto tags = optional_at<std::vector<std::string>>(config, "reasoning_tags")) {
    options.reasoning_tags = {tags->at(0), tags->at(1)};
  }
  const common_json shares = config.value("tensor_split", common_json::array());
  for (const common_json& share : shares) options.tensor_split.push_back(share.get<float>());
  for (const common_json& adapter : config.value("lora", common_json::array())) {
    options.adapters.push_back({adapter.at("path"), adapter.at("scale").get<float>()});
  }
  return options;
}

TrainingOptions parse_training_options(const common_json& command) {
  using Decay = TrainingOptions::Decay;
  const common_json& json = command.at("recipe");
  const common_json& decay = json.at("lrScheduler");
  return {.train_path = command.at("trainPath"),
          .validation_path = command.at("validationPath"),
          .validation_share = json.at("validationFraction").get<double>(),
          .adapter_path = command.at("adapterPath"),
          .checkpoint_path = command.at("checkpointPath"),
          .checkpoint_steps = command.at("checkpointSteps").get<size_t>(),
          .chat_template = command.at("chatTemplate"),
          .epochs = json.at("numberOfEpochs").get<size_t>(),
          .context = json.at("contextLength").get<size_t>(),
          .batch = json.at("examplesPerStep").get<size_t>(),
          .assistant_only = json.at("assistantLossOnly").get<bool>(),
          .modules = json.at("loraModules").get<std::vector<std::string>>(),
          .rank = json.at("loraRank").get<int64_t>(),
          .alpha = json.at("loraAlpha").get<float>(),
          .init_deviation = json.at("loraInitStd").get<float>(),
          .seed = json.at("loraSeed").get<uint32_t>(),
          .learning_rate = json.at("learningRate").get<double>(),
          .final_rate = json.at("lrMin").get<double>(),
          .decay = decay == "cosine"   ? Decay::cosine
                   : decay == "linear" ? Decay::linear
                                       : Decay::constant,
          .warmup_share = json.at("warmupRatio").get<double>(),
          .warmup_steps = json.at("warmupSteps").get<size_t>(),
          .weight_decay = json.at("weightDecay").get<float>(),
          .identity = json.dump()};
}

Request parse_request(const common_json& command, Clock::time_point received) {
  return {.id = command.at("id").get<RequestId>(),
          .chat = chat_from_json(command.at("chat"), true),
          .params = parse_params(command.at("params")),
          .cache_key = command.value("cacheKey", ""),
          .saves = command.value("saveCacheToDisk", false),
          .prefill_only = command.value("prefill", false),
          .received = received};
}

}  // namespace thinkcap
