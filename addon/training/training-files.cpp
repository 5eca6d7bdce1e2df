#include "training/training-files.h"

#include <algorithm>
#include <array>

#include "cache/durable-file.h"
#include "core/checksum.h"
#include "core/files.h"
#include "core/json-text.h"
#include "core/path.h"
#include "llama/gguf-file.h"

namespace thinkcap {
namespace {

constexpr uint32_t kVersion = 1;
constexpr const char* kVersionKey = "thinkcap.checkpoint.version";
constexpr const char* kStateKey = "thinkcap.checkpoint.state";
constexpr const char* kChecksumKey = "thinkcap.checkpoint.checksum";

using Tensors = std::vector<ggml_tensor*>;

std::span<const uint8_t> data_of(const ggml_tensor* tensor) {
  return {static_cast<const uint8_t*>(tensor->data), ggml_nbytes(tensor)};
}

// In the order of the file.
Tensors tensors_of(const Lora& lora, bool with_moments) {
  Tensors tensors;
  for (const Lora::Parameter& each : lora.parameters()) tensors.push_back(each.value);
  for (const Lora::Parameter& each : lora.parameters()) {
    if (with_moments) tensors.insert(tensors.end(), {each.mean, each.variance});
  }
  return tensors;
}

std::string checksum_of(const std::string& state, const Tensors& tensors) {
  uint64_t sum = checksum(bytes_of(state));
  for (const ggml_tensor* tensor : tensors) sum = checksum(data_of(tensor), sum);
  return std::to_string(sum);
}

void write_file(const std::string& path, const std::vector<std::span<const uint8_t>>& parts) {
  try {
    write_durably(std::filesystem::absolute(path_of(path)), parts);
  } catch (const std::exception& cause) {
    throw Error(ErrorCode::cache_failed, "Cannot write " + path + ": " + cause.what() + ".");
  }
}

void write_gguf(const std::string& path, const gguf_context* file, const Tensors& tensors) {
  static constexpr std::array<uint8_t, GGUF_DEFAULT_ALIGNMENT> kPadding{};
  std::vector<uint8_t> header(gguf_get_meta_size(file));
  gguf_get_meta_data(file, header.data());
  std::vector<std::span<const uint8_t>> parts = {header};
  for (const ggml_tensor* tensor : tensors) {
    const size_t size = ggml_nbytes(tensor);
    parts.insert(parts.end(), {data_of(tensor),
                               std::span(kPadding).first(GGML_PAD(size, kPadding.size()) - size)});
  }
  write_file(path, parts);
}

Error unusable(const std::string& path, const std::string& reason) {
  return {ErrorCode::cache_failed, "Cannot resume from " + path + ": " + reason +
                                       ". It was left as it is. Use another checkpointSaveDir, or "
                                       "remove the file to start afresh."};
}

GgufFile open_checkpoint(const std::string& path) {
  std::optional<GgufFile> file;
  try {
    file.emplace(path);
  } catch (const Error&) {
    throw unusable(path, "it is damaged, or no checkpoint");
  }
  const std::optional<uint32_t> version = file->number(kVersionKey);
  if (version == kVersion) return std::move(*file);
  throw unusable(
      path, version ? "it has format version " + std::to_string(*version) : "it is no checkpoint");
}

}  // namespace

void check_writable(const std::string& path) {
  const std::string trial = path + ".trial";
  write_file(trial, {});
  std::error_code ignored;
  std::filesystem::remove(path_of(trial), ignored);
  remove_abandoned_write(std::filesystem::absolute(path_of(path)));
}

void write_adapter(const std::string& path, const Lora& lora) {
  write_gguf(path, lora.to_gguf().get(), tensors_of(lora, false));
}

void write_checkpoint(const std::string& path, const Lora& lora, const common_json& state) {
  const gguf_context_ptr file = lora.to_gguf();
  const Tensors tensors = tensors_of(lora, true);
  for (ggml_tensor* moment : std::span(tensors).subspan(lora.parameters().size())) {
    gguf_add_tensor(file.get(), moment);
  }
  const std::string text = state.dump();
  gguf_set_val_str(file.get(), "general.type", "checkpoint");
  gguf_set_val_u32(file.get(), kVersionKey, kVersion);
  gguf_set_val_str(file.get(), kStateKey, text.c_str());
  gguf_set_val_str(file.get(), kChecksumKey, checksum_of(text, tensors).c_str());
  write_gguf(path, file.get(), tensors);
}

std::optional<common_json> read_checkpoint_state(const std::string& path) {
  std::error_code ignored;
  if (!std::filesystem::exists(path_of(path), ignored)) return std::nullopt;
  const std::string text = open_checkpoint(path).text(kStateKey);
  try {
    return parse_json(text);
  } catch (const std::exception&) {
    throw unusable(path, "it is damaged");
  }
}

void read_checkpoint_tensors(const std::string& path, Lora& lora) {
  const GgufFile file = open_checkpoint(path);
  const Tensors tensors = tensors_of(lora, true);
  const bool is_whole =
      std::ranges::all_of(tensors, [&](auto* each) { return file.read_into(each); });
  if (!is_whole || checksum_of(file.text(kStateKey), tensors) != file.text(kChecksumKey)) {
    throw unusable(path, "it is damaged");
  }
}

}  // namespace thinkcap
