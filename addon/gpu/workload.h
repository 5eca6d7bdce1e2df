#pragma once

#include <optional>
#include <vector>

#include "config/facts.h"
#include "ggml.h"

namespace thinkcap {

// Some rows of a matrix of weights, or of several experts' matrices.
struct WeightSample {
  ggml_type type;
  int64_t width;
  int64_t rows;
  int64_t experts = 1;
  std::vector<uint8_t> bytes;
};

// Of Mamba's selective scan. The first Mamba has heads of size 1.
struct ScanShape {
  int64_t state_size;
  int64_t head_size;
};

// What a model asks of a GPU.
struct Workload {
  std::vector<WeightSample> weights;  // One of each type.
  std::optional<AttentionShape> attention;
  bool has_flash_attention = true;
  bool has_convolutions = false;
  uint32_t delta_net_size = 0;  // Of a head. 0 if there is no gated delta net.
  std::optional<ScanShape> scan;
};

ggml_type tensor_type_named(const std::string& name);

}  // namespace thinkcap
