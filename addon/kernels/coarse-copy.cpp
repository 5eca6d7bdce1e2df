// The two operations behind addon/output/coarse-copy.h, which says what they are for. Both are
// GGML_OP_CUSTOM, and are known by their names.

#include "kernel.h"
#include "lanes.h"

#if defined(THINKCAP_LANES)

#include <string_view>

#include "interleaved-buffer.h"
#include "real-weights.h"
#include "rotation.h"

namespace thinkcap::kernels {
namespace {

constexpr int kBlockValues = 4 * TQ2_0::kQuads;

// A thread's vectors, one in each lane, and their rotation.
struct Workspace {
  static size_t bytes(size_t size) { return size * sizeof(Reals) + Rotation::scratch_size(size); }

  Workspace(const ggml_compute_params& params, int64_t width)
      : size(width),
        values(reinterpret_cast<Reals*>(scratch_of(params, params.ith, bytes(size)))),
        rotation(size, reinterpret_cast<char*>(values + size)) {}

  // The values from `used` on are padding.
  void rotate(int64_t used) const {
    std::fill(values + used, values + size, splat_real(0));
    rotation.apply(values);
  }

  int64_t size;
  Reals* values;
  Rotation rotation;
};

// The last rows of a matrix, which make no whole group, are in the file's layout.
void read_last_rows(const ggml_tensor& weights, int64_t first, const Workspace& work) {
  constexpr int64_t kPiece = 256;  // A multiple of every format's block.
  for (int64_t at = 0; at < weights.ne[0]; at += kPiece) {
    const int64_t count = std::min(kPiece, weights.ne[0] - at);
    float columns[kPiece][kGroupRows] = {};
    for (int64_t row = first; row < weights.ne[1]; ++row) {
      float piece[kPiece];
      const auto* bytes = reinterpret_cast<const char*>(row_of(weights, row));
      read_floats(weights.type, bytes + ggml_row_size(weights.type, at), piece, count);
      for (int64_t i = 0; i < count; ++i) columns[i][row - first] = piece[i];
    }
    std::memcpy(static_cast<void*>(work.values + at), columns, count * sizeof(Reals));
  }
}

Reals sum_of_squares(const Workspace& work) {
  Reals sums[4] = {};
  for (int64_t at = 0; at < work.size; at += 4) {
    THINKCAP_UNROLL for (int i = 0; i < 4; ++i)
      sums[i] = multiply_add(work.values[at + i], work.values[at + i], sums[i]);
  }
  return add(add(sums[0], sums[1]), add(sums[2], sums[3]));
}

// Rounds a group of rotated rows to the levels -1.5, -0.5, 0.5 and 1.5, times a step for each row.
// TQ2_0 reads the levels as -1 to 2, which is the same to an input whose values add up to 0.
class GroupRounder {
 public:
  explicit GroupRounder(const Workspace& work) : work_(work), squares_(sum_of_squares(work)) {
    // For values with a normal distribution, the best step is about their standard deviation.
    float inverses[kGroupRows];
    for (int lane = 0; lane < kGroupRows; ++lane) {
      const float variance = lane_of(squares_, lane) / static_cast<float>(work.size);
      inverses[lane] = 1 / std::sqrt(variance + kTiny);
    }
    inverse_step_ = load_reals(inverses);
  }

  // Also writes the length of each row's error.
  void write(char* group, float* errors) {
    const int64_t blocks = work_.size / kBlockValues;
    for (int64_t block = 0; block < blocks; ++block) {
      round_block(work_.values + block * kBlockValues, group + block * TQ2_0::kBytes);
    }
    // This step leaves an error at right angles to the row. So a token's score is not too low just
    // where the input points the way of its row, which is where the token is likely.
    ggml_fp16_t steps[kGroupRows];
    for (int lane = 0; lane < kGroupRows; ++lane) {
      const float squares = lane_of(squares_, lane);
      const float step = squares / (lane_of(agreement_, lane) + kTiny);
      steps[lane] = ggml_fp32_to_fp16(step);
      errors[lane] = std::sqrt(std::abs(step * step * lane_of(level_squares_, lane) - squares));
    }
    for (int64_t block = 1; block <= blocks; ++block) {
      std::memcpy(group + block * TQ2_0::kBytes - sizeof steps, steps, sizeof steps);
    }
  }

 private:
  static constexpr float kTiny = 1e-30F;

  void round_block(const Reals* values, char* out) {
    Words words[kBlockValues / 16] = {};
    for (int quad = 0; quad < TQ2_0::kQuads; ++quad) {
      Words bytes = splat_word(0);
      Reals agreement = splat_real(0);
      Reals level_squares = splat_real(0);
      THINKCAP_UNROLL for (int i = 0; i < 4; ++i) {
        const Reals value = values[4 * quad + i];
        const Words code = code_of(value);
        const Reals level = subtract(integer_reals(code), splat_real(1.5F));
        agreement = multiply_add(level, value, agreement);
        level_squares = multiply_add(level, level, level_squares);
        bytes = bits_or(bytes, shift_left(code, 8 * i));
      }
      agreement_ = add(agreement_, agreement);
      level_squares_ = add(level_squares_, level_squares);
      Words& word = words[word_of_two_bits(quad)];
      word = bits_or(word, shift_left(bytes, place_of_two_bits(quad)));
    }
    std::memcpy(out, words, sizeof words);
  }

  // From 0 to 3: of the bounds -1, 0 and 1, how many the value is above, in steps.
  [[nodiscard]] Words code_of(Reals value) const {
    const Reals steps = multiply(value, inverse_step_);
    const auto is_above = [&](float bound) {
      return shift_right(as_words(subtract(splat_real(bound), steps)), 31);
    };
    return add(add(is_above(-1), is_above(0)), is_above(1));
  }

  const Workspace& work_;
  Reals squares_;
  Reals inverse_step_;
  Reals agreement_ = splat_real(0);  // The dot product of the levels and the row.
  Reals level_squares_ = splat_real(0);
};

// The sources are the weights, their mean row, a scale for each column, and the copy to fill, whose
// rows make whole groups. The result is the length of each row's error.
void make_copy(const ggml_compute_params& params, ggml_tensor& op) {
  const ggml_tensor& weights = *op.src[0];
  const float* mean = row_of(*op.src[1], 0);
  const float* scales = row_of(*op.src[2], 0);
  const ggml_tensor& copy = *op.src[3];
  const Workspace work(params, copy.ne[0]);
  constexpr int64_t kRowsInATask = 1024;
  share_tasks(divide_up(copy.ne[1], kRowsInATask), params, [&](int64_t task) {
    const int64_t end = std::min((task + 1) * kRowsInATask, copy.ne[1]);
    for (int64_t row = task * kRowsInATask; row < end; row += kGroupRows) {
      if (row + kGroupRows <= weights.ne[1]) {
        read_group(weights, row, work.values);
      } else {
        read_last_rows(weights, row, work);
      }
      for (int64_t i = 0; i < weights.ne[0]; ++i) {
        work.values[i] =
            multiply(subtract(work.values[i], splat_real(mean[i])), splat_real(scales[i]));
      }
      work.rotate(weights.ne[0]);
      GroupRounder(work).write(reinterpret_cast<char*>(row_of(copy, row)), row_of(op, 0) + row);
    }
  });
}

// The source has a row for each token. The result has it rotated, less the mean of its values.
void rotate_input(const ggml_compute_params& params, ggml_tensor& op) {
  const ggml_tensor& input = *op.src[0];
  const Workspace work(params, op.ne[0]);
  const Range share = share_of({0, op.ne[1]}, params);
  for (int64_t token = share.begin; token < share.end; ++token) {
    std::transform(row_of(input, token), row_of(input, token + 1), work.values, splat_real);
    work.rotate(input.ne[0]);
    float* out = row_of(op, token);
    float sum = 0;
    for (int64_t i = 0; i < work.size; ++i) sum += out[i] = lane_of(work.values[i], 0);
    for (int64_t i = 0; i < work.size; ++i) out[i] -= sum / static_cast<float>(work.size);
  }
}

bool is_copy(const ggml_tensor& op) {
  return std::string_view(op.name) == kCoarseCopy.name && is_interleaved(*op.src[0]);
}

bool is_input(const ggml_tensor& op) { return std::string_view(op.name) == kCoarseInput.name; }

size_t scratch_for_copy(const ggml_tensor& op) { return Workspace::bytes(op.src[3]->ne[0]); }
size_t scratch_for_input(const ggml_tensor& op) { return Workspace::bytes(op.ne[0]); }

}  // namespace

const Kernel kCoarseCopy = {"coarse-copy", is_copy, scratch_for_copy, make_copy};
const Kernel kCoarseInput = {"coarse-input", is_input, scratch_for_input, rotate_input};

}  // namespace thinkcap::kernels

#endif
