#pragma once

#include <optional>
#include <vector>

#include "device/device.hpp"
#include "discretize/kernels/operator_data.hpp"
#include "geometry/sites.hpp"

namespace tecido {

/// Diffusion divided by the mass, in the layout of OperatorData: the rate of change at a node is the sum
/// of its weights times the differences to its neighbours.
struct DiffusionOperator {
    static constexpr int sparse = 0;

    int arms = sparse;  ///< of a stencil
    std::vector<double> weights_per_ms;
    std::vector<kernel::Index> patterns;
    std::vector<kernel::Index> neighbours;  ///< of one segment alone, for a full box
    bool is_full_box = false;
    /// No eigenvalue is larger than this in size.
    double fastest_rate_per_ms = 0;
    /// Nodes whose stiff elements are treated implicitly within the weights.
    int softened_nodes = 0;

    [[nodiscard]] double device_bytes(Precision precision) const;
    /// The sum of a node's weights.
    [[nodiscard]] double own_rate_per_ms(Slot slot, int segment_width) const;
    /// The mean number of weights at a node.
    [[nodiscard]] int row_length() const {
        return arms != sparse ? arms : patterns.back() / (static_cast<int>(patterns.size()) - 1);
    }
};

/// A geometry with its materials, reduced to what diffusion needs.
class Discretisation {
public:
    virtual ~Discretisation() = default;

    /// To be called ahead of the others.
    virtual DiffusionOperator assemble() = 0;
    /// A node's capacitance, in any one unit.
    [[nodiscard]] virtual double mass(Slot slot) const = 0;
    /// An operator that is no faster than this, if it is enough to treat small clusters of elements
    /// implicitly.
    [[nodiscard]] virtual std::optional<DiffusionOperator> soften(double /*rate_per_ms*/) const {
        return std::nullopt;
    }
};

/// An operator's copy on a device.
class DeviceOperator {
public:
    DeviceOperator(Device& device, Precision precision, const DiffusionOperator& source);

    [[nodiscard]] const kernel::OperatorData& data() const { return data_; }

private:
    ScalarArray weights_;
    Buffer patterns_;
    Buffer neighbours_;
    kernel::OperatorData data_ = {};
};

}  // namespace tecido
