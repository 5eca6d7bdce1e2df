#pragma once

// Which tokens each matrix of a product takes. MUL_MAT has one matrix, for all of them. MUL_MAT_ID
// has one for each expert, and sends each token to a few.

#include <algorithm>
#include <span>

#include "ggml.h"

namespace thinkcap::kernels {

// A "use" is one token's product with one matrix, and so one row of the result. Here the uses are
// sorted by matrix, so that each matrix is read once.
class Routing {
 public:
  struct Share {
    int32_t matrix;
    int32_t first;  // Of its uses.
    int32_t count;
  };

  static size_t scratch_size(const ggml_tensor& op) {
    return op.src[0]->ne[2] * sizeof(Share) + ggml_nrows(&op) * sizeof(int32_t);
  }

  Routing(const ggml_tensor& op, char* scratch)
      : op_(op),
        shares_(reinterpret_cast<Share*>(scratch), op.src[0]->ne[2]),
        rows_(reinterpret_cast<int32_t*>(shares_.data() + shares_.size())) {
    const auto uses = static_cast<int32_t>(ggml_nrows(&op));
    for (int32_t matrix = 0; Share& share : shares_) share = {matrix++, 0, 0};
    for (int32_t row = 0; row < uses; ++row) ++shares_[matrix_of(row)].count;
    for (int32_t end = 0; Share& share : shares_) share.first = end += share.count;
    for (int32_t row = uses - 1; row >= 0; --row) rows_[--shares_[matrix_of(row)].first] = row;
    const auto is_idle = [](const Share& share) { return share.count == 0; };
    shares_ = {shares_.begin(), std::remove_if(shares_.begin(), shares_.end(), is_idle)};
  }

  // Of the matrices that have any use.
  [[nodiscard]] std::span<const Share> shares() const { return shares_; }

  [[nodiscard]] const Share& share_with(int64_t use) const {
    const auto is_earlier = [&](const Share& share) { return share.first + share.count <= use; };
    return *std::partition_point(shares_.begin(), shares_.end(), is_earlier);
  }

  [[nodiscard]] float* output_of(int64_t use) const {
    return static_cast<float*>(op_.data) + rows_[use] * op_.ne[0];
  }

  // Where a token's experts share their input, it has one row for them all.
  [[nodiscard]] const float* input_of(int64_t use) const {
    const ggml_tensor& input = *op_.src[1];
    const int64_t row = rows_[use];
    const int64_t plane = row / op_.ne[1];
    return reinterpret_cast<const float*>(
        static_cast<const char*>(input.data) + row % op_.ne[1] % input.ne[1] * input.nb[1] +
        plane % input.ne[2] * input.nb[2] + plane / input.ne[2] * input.nb[3]);
  }

 private:
  [[nodiscard]] int32_t matrix_of(int32_t row) const {
    if (op_.op == GGML_OP_MUL_MAT) return 0;
    const ggml_tensor& ids = *op_.src[2];
    const int32_t id = *reinterpret_cast<const int32_t*>(static_cast<const char*>(ids.data) +
                                                         row % ids.ne[0] * ids.nb[0] +
                                                         row / ids.ne[0] * ids.nb[1]);
    GGML_ASSERT(id >= 0 && id < op_.src[0]->ne[2]);
    return id;
  }

  const ggml_tensor& op_;
  std::span<Share> shares_;
  int32_t* rows_;  // Of the result, for each use.
};

}  // namespace thinkcap::kernels
