#pragma once

#include "base/index_range.hpp"
#include "base/large_vector.hpp"
#include "device/device.hpp"
#include "linalg/sparse/kernels/operator_data.hpp"
#include "linalg/sparse/sparse_matrix.hpp"

namespace tecido {

/// A weight from each node to each of its neighbours, as a stencil on voxels or as sparse rows, in the layout
/// of kernel::OperatorData. Kernels sum the weights times the differences to the neighbours. Rows lie side by
/// side in segments, so that vector units and GPU threads read adjacent memory.
struct NeighbourWeights {
    static constexpr int sparse = 0;

    int arms = sparse;  ///< of a stencil
    int segment_width = 8;
    LargeVector<double> weights;
    std::vector<kernel::Index> patterns;
    std::vector<kernel::Index> neighbours;  ///< of one segment alone, for a full box
    bool is_full_box = false;
    double half_unit = 0;  ///< see `allow_halving`

    [[nodiscard]] int slots() const {
        return (static_cast<int>(patterns.size()) - (arms == sparse ? 1 : 0)) * segment_width;
    }
    /// The mean number of weights at a node.
    [[nodiscard]] int row_length() const {
        return arms != sparse ? arms : patterns.back() / std::max(1, slots() / segment_width);
    }
    [[nodiscard]] double device_bytes(Precision precision) const;

    /// Lets a GPU keep a large stencil's weights in 16 bits each, of which 11 are significant.
    void allow_halving(double largest_weight);

    /// Only for a stencil.
    [[nodiscard]] double arm_weight(int slot, int arm) const {
        return weights[(std::int64_t{patterns[slot / segment_width]} * arms + arm) * segment_width +
                       slot % segment_width];
    }
    /// Appends a node's weights, times a factor, and leaves out zeros.
    void append_row(int slot, double factor, SparseRow& entries) const;
    /// The sum of a node's weights.
    [[nodiscard]] double row_sum(int slot) const;
    /// Gershgorin's bound on the eigenvalues that a node's row can give.
    [[nodiscard]] double row_bound(int slot) const;
    /// The slots that the rows of some whole segments read. A stencil's may pass the ends.
    [[nodiscard]] IndexRange reach_of(IndexRange rows) const;
};

/// Sparse rows, padded to whole segments, and empty but for those `held`. `fill` appends a row's entries; it
/// is called twice for each, on several threads at once.
NeighbourWeights pack_rows(int rows, int segment_width, const std::function<void(int row, SparseRow&)>& fill,
                           std::optional<IndexRange> held = {});
NeighbourWeights pack_rows(const SparseMatrix& matrix, int segment_width);

/// Some rows of a NeighbourWeights, copied to a device.
class DeviceOperator {
public:
    DeviceOperator(Device& device, Precision precision, const NeighbourWeights& source, IndexRange rows);

    [[nodiscard]] const kernel::OperatorData& data() const { return data_; }

private:
    /// Copies only the stencil's patterns that the rows use.
    void upload_patterns(Device& device, Precision precision, const NeighbourWeights& source,
                         IndexRange rows);
    void upload_weights(Device& device, Precision precision, const NeighbourWeights& source,
                        std::span<const double> weights);

    ScalarArray weights_;
    Buffer halves_;
    Buffer patterns_;
    Buffer neighbours_;
    kernel::OperatorData data_ = {};
};

}  // namespace tecido
