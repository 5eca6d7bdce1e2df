#include "llama/gguf-file.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <fstream>

#include "core/checksum.h"
#include "core/files.h"
#include "core/log.h"
#include "core/path.h"
#include "core/text.h"

namespace thinkcap {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kDownloadAgain = " Download it again.";

bool is_safetensors(const std::string& head) {
  return head.size() > 9 && head[7] == 0 && head[8] == '{';
}

// Recognizes the usual results of a failed download.
std::string describe_other_file(const std::string& head) {
  if (head.empty()) return "the file is empty." + std::string(kDownloadAgain);
  const size_t first = head.find_first_not_of("\xEF\xBB\xBF \t\r\n");
  if (first != std::string::npos && head[first] == '<') {
    return "it is an HTML page, not a GGUF file. Download the file itself, not the page about it.";
  }
  if (head.starts_with("version https://git-lfs")) {
    return "it is a Git LFS pointer, not a GGUF file. Run `git lfs pull`.";
  }
  if (is_safetensors(head)) {
    return "it is a safetensors file, not a GGUF file. Convert it, or download a GGUF.";
  }
  return "it is not a GGUF file.";
}

template <typename T>
std::vector<uint32_t> widened(const void* data, size_t count) {
  const std::span values(static_cast<const T*>(data), count);
  return {values.begin(), values.end()};
}

}  // namespace

GgufFile::GgufFile(std::string path) : path_(std::move(path)) {
  check_beginning();
  const LogCapture log;
  header_.reset(gguf_init_from_file(path_.c_str(), {.no_alloc = true, .ctx = nullptr}));
  if (!header_) {
    // ggml has checked each size against the file's, so the memory is what is too small.
    if (contains(log.first_error(), "bad_alloc")) throw std::bad_alloc();
    throw error(LoadFailure::damaged, "its GGUF header is cut off or damaged (" +
                                          log.first_error() + ")." + std::string(kDownloadAgain));
  }
  const uint64_t size = size_of(path_of(path_));
  const uint64_t needed = gguf_get_data_offset(header_.get()) + weight_bytes();
  if (weight_bytes() > 0 && size < needed) {
    throw error(LoadFailure::damaged, "the file is cut off, with " + std::to_string(size) + " of " +
                                          std::to_string(needed) + " bytes." +
                                          std::string(kDownloadAgain));
  }
  check_fractions();
}

// ggml asserts on these only once it computes, when nothing can catch that.
void GgufFile::check_fractions() const {
  for (int64_t id = 0; id < gguf_get_n_kv(header_.get()); ++id) {
    const std::string key = gguf_get_key(header_.get(), id);
    if (gguf_get_kv_type(header_.get(), id) != GGUF_TYPE_FLOAT32 || !key.ends_with("epsilon"))
      continue;
    const float value = gguf_get_val_f32(header_.get(), id);
    if (value >= 0 && std::isfinite(value)) continue;
    throw damaged_at(key);
  }
}

Error GgufFile::error(LoadFailure reason, const std::string& cause) const {
  return {reason, "Cannot load " + path_ + ": " + cause};
}

Error GgufFile::damaged_at(const std::string& name) const {
  return error(LoadFailure::damaged,
               "its header is damaged at " + name + "." + std::string(kDownloadAgain));
}

void GgufFile::check_beginning() const {
  std::error_code failure;
  const fs::file_status status = fs::status(path_of(path_), failure);
  if (status.type() == fs::file_type::not_found)
    throw error(LoadFailure::not_found, "no such file. Check the path.");
  if (failure) throw error(LoadFailure::not_found, failure.message() + ".");
  if (fs::is_directory(status))
    throw error(LoadFailure::not_found, "it is a directory. Name the .gguf file in it.");
  if (!fs::is_regular_file(status))
    throw error(LoadFailure::not_found, "it is not a regular file.");

  std::ifstream file(path_of(path_), std::ios::binary);
  if (!file)
    throw error(LoadFailure::not_found, "it cannot be opened for reading. Check its permissions.");
  std::string head(64, '\0');
  head.resize(file.read(head.data(), std::ssize(head)).gcount());
  if (!head.starts_with(GGUF_MAGIC))
    throw error(is_safetensors(head) ? LoadFailure::unsupported : LoadFailure::damaged,
                describe_other_file(head));
}

std::string GgufFile::text(const std::string& key) const {
  const int64_t id = gguf_find_key(header_.get(), key.c_str());
  const bool is_text = id >= 0 && gguf_get_kv_type(header_.get(), id) == GGUF_TYPE_STRING;
  return is_text ? gguf_get_val_str(header_.get(), id) : "";
}

std::optional<uint32_t> GgufFile::number(const std::string& key) const {
  const std::vector<uint32_t> all = numbers(key);
  return all.empty() ? std::nullopt : std::optional(std::ranges::max(all));
}

std::vector<uint32_t> GgufFile::numbers(const std::string& key) const {
  const gguf_context* header = header_.get();
  const int64_t id = gguf_find_key(header, key.c_str());
  if (id < 0) return {};
  const bool is_list = gguf_get_kv_type(header, id) == GGUF_TYPE_ARRAY;
  const gguf_type type = is_list ? gguf_get_arr_type(header, id) : gguf_get_kv_type(header, id);
  if (type == GGUF_TYPE_STRING) return {};
  const void* data = is_list ? gguf_get_arr_data(header, id) : gguf_get_val_data(header, id);
  const size_t count = is_list ? gguf_get_arr_n(header, id) : 1;
  switch (type) {
    case GGUF_TYPE_BOOL:
      return widened<uint8_t>(data, count);
    case GGUF_TYPE_UINT16:
      return widened<uint16_t>(data, count);
    case GGUF_TYPE_INT32:
    case GGUF_TYPE_UINT32:
      return widened<uint32_t>(data, count);
    case GGUF_TYPE_UINT64:
      return widened<uint64_t>(data, count);
    default:
      return {};
  }
}

bool GgufFile::has_other_type(const std::string& key, gguf_type type) const {
  const int64_t id = gguf_find_key(header_.get(), key.c_str());
  return id >= 0 && gguf_get_kv_type(header_.get(), id) != type;
}

bool GgufFile::holds_only_weights() const {
  for (int64_t i = 0; i < gguf_get_n_tensors(header_.get()); ++i) {
    const ggml_type type = gguf_get_tensor_type(header_.get(), i);
    if (type != GGML_TYPE_F32 && ggml_get_type_traits(type)->to_float == nullptr) return false;
  }
  return true;
}

uint64_t GgufFile::weight_bytes() const {
  const int64_t last = gguf_get_n_tensors(header_.get()) - 1;
  if (last < 0) return 0;
  return gguf_get_tensor_offset(header_.get(), last) + gguf_get_tensor_size(header_.get(), last);
}

uint64_t GgufFile::bytes_of_tensor(const char* name) const {
  const int64_t id = gguf_find_tensor(header_.get(), name);
  return id < 0 ? 0 : gguf_get_tensor_size(header_.get(), id);
}

std::optional<uint64_t> GgufFile::offset_of_tensor(const char* name) const {
  const int64_t id = gguf_find_tensor(header_.get(), name);
  if (id < 0) return std::nullopt;
  return gguf_get_data_offset(header_.get()) + gguf_get_tensor_offset(header_.get(), id);
}

size_t GgufFile::vocabulary_size() const {
  const int64_t id = gguf_find_key(header_.get(), "tokenizer.ggml.tokens");
  const bool is_list = id >= 0 && gguf_get_kv_type(header_.get(), id) == GGUF_TYPE_ARRAY;
  return is_list ? gguf_get_arr_n(header_.get(), id) : 0;
}

uint64_t GgufFile::parameters() const {
  uint64_t count = 0;
  for (int64_t i = 0; i < gguf_get_n_tensors(header_.get()); ++i) {
    const ggml_type type = gguf_get_tensor_type(header_.get(), i);
    count += gguf_get_tensor_size(header_.get(), i) / ggml_type_size(type) * ggml_blck_size(type);
  }
  return count;
}

std::vector<WeightSample> GgufFile::sample_weights() const {
  // Adreno's own kernels begin at this many rows.
  constexpr int64_t kMostRows = 512;
  constexpr int64_t kMostExperts = 4;
  constexpr int64_t kSmallestSide = 32;
  const gguf_context* header = header_.get();
  std::ifstream file(path_of(path_), std::ios::binary);
  std::vector<WeightSample> samples;
  for (int64_t id = 0; id < gguf_get_n_tensors(header); ++id) {
    const std::string_view name = gguf_get_tensor_name(header, id);
    const int64_t* sizes = gguf_get_tensor_ne(header, id);
    const int64_t experts = contains(name, "_exps.") ? std::min(sizes[2], kMostExperts) : 1;
    WeightSample sample{gguf_get_tensor_type(header, id), sizes[0],
                        std::min(sizes[1], kMostRows / std::max<int64_t>(experts, 1)), experts};
    const bool is_multiplied = name.ends_with(".weight") && !name.starts_with("per_layer_token");
    const bool is_new = std::ranges::none_of(samples, [&](const WeightSample& each) {
      return each.type == sample.type && each.experts == experts;
    });
    if (!is_multiplied || !is_new || experts < 1 || std::min(sizes[0], sizes[1]) < kSmallestSide)
      continue;
    sample.bytes.resize(ggml_row_size(sample.type, sample.width) * sample.rows * experts);
    const size_t offset = gguf_get_data_offset(header) + gguf_get_tensor_offset(header, id);
    file.seekg(static_cast<std::streamoff>(offset))
        .read(reinterpret_cast<char*>(sample.bytes.data()), std::ssize(sample.bytes));
    samples.push_back(std::move(sample));
  }
  return samples;
}

bool GgufFile::has_tensor_like(std::string_view part_of_name) const {
  for (int64_t id = 0; id < gguf_get_n_tensors(header_.get()); ++id) {
    if (contains(gguf_get_tensor_name(header_.get(), id), part_of_name)) return true;
  }
  return false;
}

bool GgufFile::read_into(ggml_tensor* tensor) const {
  const gguf_context* header = header_.get();
  const int64_t id = gguf_find_tensor(header, tensor->name);
  if (id < 0 || gguf_get_tensor_size(header, id) != ggml_nbytes(tensor)) return false;
  const size_t offset = gguf_get_data_offset(header) + gguf_get_tensor_offset(header, id);
  return std::ifstream(path_of(path_), std::ios::binary)
      .seekg(static_cast<std::streamoff>(offset))
      .read(static_cast<char*>(tensor->data), static_cast<std::streamsize>(ggml_nbytes(tensor)))
      .good();
}

uint64_t GgufFile::fingerprint(uint64_t seed) const {
  const gguf_context* header = header_.get();
  std::ifstream file;
  file.rdbuf()->pubsetbuf(nullptr, 0);
  file.open(path_of(path_), std::ios::binary);
  const auto add = [&](uint64_t offset, size_t size) {
    std::vector<uint8_t> bytes(size);
    file.seekg(static_cast<std::streamoff>(offset));
    file.read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes));
    seed = checksum(bytes, seed);
  };
  const size_t weights = gguf_get_data_offset(header);
  constexpr size_t kPiece = 1 << 16;
  for (size_t at = 0; at < weights; at += kPiece) add(at, std::min(kPiece, weights - at));
  for (int64_t i = 0; i < gguf_get_n_tensors(header); ++i) {
    const size_t size = gguf_get_tensor_size(header, i);
    const size_t sample = std::min<size_t>(size, 4096);
    add(weights + gguf_get_tensor_offset(header, i) + (size - sample) / 2, sample);
  }
  return seed;
}

}  // namespace thinkcap
