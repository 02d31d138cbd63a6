#pragma once

// For machines without a compiler, kernels are built into the program, in double precision.

#include "device/kernel_module.hpp"
#include "linalg/sparse/kernels/operators.hpp"
#include "linalg/sparse/neighbour_weights.hpp"

namespace tecido {

/// Chooses the operator when it runs, so that each kernel is built once.
struct AnyOperator {
    static inline thread_local int arms = 0;

    /// Not for the fourth-order stencil. It is a plain loop, so that each visitor is built only once.
    template <class Visit>
    static void for_each_neighbour(const kernel::OperatorData& data, kernel::Index slot, const Visit& visit) {
        using kernel::Arm, kernel::Offset, kernel::segment_width;
        if (arms == NeighbourWeights::sparse)
            return kernel::SparseRows::for_each_neighbour(data, slot, visit);
        const Offset segment = slot / segment_width;
        const double* weights = static_cast<const double*>(data.weights) +
                                Offset{data.patterns[segment]} * arms * segment_width + slot % segment_width;
        const kernel::Index* rows = data.neighbours == nullptr
                                        ? data.box_row_offsets
                                        : data.neighbours + segment * kernel::rows_reached(arms);
        for (int index = 0; index < arms; ++index) {
            const Arm arm = kernel::arm_of(arms, index);
            const Offset place = Offset{slot} + (row_of(arm) < 0 ? 0 : rows[row_of(arm)]) + arm.x;
            visit(index, kernel::load(weights + Offset{index} * segment_width),
                  [&](const auto* values) { return kernel::load(values + place); });
        }
    }

    [[gnu::noinline]] static kernel::Real rate(const kernel::OperatorData& data, const double* values,
                                               kernel::Index slot, kernel::Real centre) {
        switch (arms) {
            case 2: return kernel::Stencil<2>::rate(data, values, slot, centre);
            case 4: return kernel::Stencil<4>::rate(data, values, slot, centre);
            case 6: return kernel::Stencil<6>::rate(data, values, slot, centre);
            case 8: return kernel::Stencil<8>::rate(data, values, slot, centre);
            case kernel::long_arms:
                return kernel::Stencil<kernel::long_arms>::rate(data, values, slot, centre);
            case 18: return kernel::Stencil<18>::rate(data, values, slot, centre);
            default: return kernel::SparseRows::rate(data, values, slot, centre);
        }
    }
};

/// The `Operator` of a KernelModule, which must also say `using Operator = AnyOperator`.
inline RunTimeType operator_with(int arms) {
    const auto set_up = [arms](const HostWork& work) -> HostWork {
        return [=](const void* arguments, int begin, int end, double* sums) {
            AnyOperator::arms = arms;
            work(arguments, begin, end, sums);
        };
    };
    const std::string type =
        arms == NeighbourWeights::sparse ? "SparseRows" : "Stencil<" + std::to_string(arms) + ">";
    return {"Operator", "using Operator = " + type + ";\n", set_up};
}

}  // namespace tecido
