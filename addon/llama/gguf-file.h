#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/error.h"
#include "ggml-cpp.h"
#include "gpu/workload.h"

namespace thinkcap {

// The header of one GGUF file. Unlike ggml's getters, these do not abort on a value's wrong type.
class GgufFile {
 public:
  // Throws MODEL_LOAD_FAILED, and says what the file is instead, unless it is a whole GGUF file.
  explicit GgufFile(std::string path);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string text(const std::string& key) const;

  // Booleans count as numbers. Of a list with one number per layer, the largest.
  [[nodiscard]] std::optional<uint32_t> number(const std::string& key) const;

  // Such a list whole, or a single number. Empty if there is neither.
  [[nodiscard]] std::vector<uint32_t> numbers(const std::string& key) const;

  [[nodiscard]] bool has_other_type(const std::string& key, gguf_type type) const;

  [[nodiscard]] bool has_tensor(const char* name) const {
    return gguf_find_tensor(header_.get(), name) >= 0;
  }

  // Whether every tensor is of floating-point or quantized numbers.
  [[nodiscard]] bool holds_only_weights() const;

  [[nodiscard]] uint64_t weight_bytes() const;
  [[nodiscard]] uint64_t bytes_of_tensor(const char* name) const;  // 0 if there is none.
  [[nodiscard]] std::optional<uint64_t> offset_of_tensor(const char* name) const;
  [[nodiscard]] size_t vocabulary_size() const;
  [[nodiscard]] uint64_t parameters() const;
  [[nodiscard]] uint64_t fingerprint(uint64_t seed) const;

  // The first rows of one matrix of each type, and of one set of experts of each.
  [[nodiscard]] std::vector<WeightSample> sample_weights() const;

  [[nodiscard]] bool has_tensor_like(std::string_view part_of_name) const;

  // Fills a tensor from the one of its name. False if there is none of its size.
  bool read_into(ggml_tensor* tensor) const;

  [[nodiscard]] Error error(LoadFailure reason, const std::string& cause) const;
  [[nodiscard]] Error damaged_at(const std::string& name) const;

 private:
  void check_beginning() const;
  void check_fractions() const;

  std::string path_;
  gguf_context_ptr header_;
};

}  // namespace thinkcap
