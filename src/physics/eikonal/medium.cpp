#include "physics/eikonal/medium.hpp"

namespace tecido {

Tensor VelocityLaw::squares(const Coefficients& coefficients, std::span<const Slot> slots) const {
    Tensor tensor = coefficients.conductivity_S_per_m;
    if (speeds.empty()) return tensor;
    double sum = 0;
    for (const Slot slot : slots) sum += speeds[slot] * speeds[slot];
    // An element conducts only if all its cells do.
    if (std::ranges::any_of(slots, [&](Slot slot) { return speeds[slot] == 0; })) sum = 0;
    for (double& entry : tensor.entries)
        entry *= sum / (static_cast<double>(slots.size()) * coefficients.capacity_uF_per_mm3);
    return tensor;
}

kernel::Metric metric_of(const Tensor& squares, std::span<const Vector> within) {
    // Floats cannot hold a metric whose velocities differ by much more than the root of this.
    constexpr double least_share = 1e-4;
    const int dimension = static_cast<int>(within.size());
    Tensor own;
    for (int row = 0; row < dimension; ++row) {
        for (int column = row; column < dimension; ++column)
            own(row, column) = squares.between(within[row], within[column]);
    }
    const double size = own.trace();
    if (!(size > 1e-24)) return {};
    for (int axis = dimension; axis < 3; ++axis) own(axis, axis) = size;
    Tensor inverse = own.inverse();
    if (!(inverse.trace() > 0 && least_share * inverse.trace() * size < 1)) {
        for (int axis = 0; axis < 3; ++axis) own(axis, axis) += least_share * size;
        inverse = own.inverse();
    }
    std::array<float, 6> entries = {};
    for (int row = 0; row < 3; ++row) {
        for (int column = row; column < 3; ++column) {
            // Across the space, where no step goes, any positive value serves.
            double sum = row == column && dimension < 3 ? 1 / size : 0;
            for (int a = 0; a < dimension; ++a) {
                for (int b = 0; b < dimension; ++b)
                    sum += within[a][row] * within[b][column] *
                           (inverse(a, b) - (a == b && dimension < 3 ? 1 / size : 0));
            }
            entries.at(Tensor::index(row, column)) = static_cast<float>(sum);
        }
    }
    return std::bit_cast<kernel::Metric>(entries);
}

}  // namespace tecido
