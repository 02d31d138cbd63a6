#pragma once

#include "device/kernels/dialect.hpp"
#include "linalg/sparse/kernels/operator_data.hpp"

namespace tecido::kernel {

// A module sets it if its nodes were numbered for another precision.
#ifndef TECIDO_SEGMENT_WIDTH
#define TECIDO_SEGMENT_WIDTH (lanes > 8 ? lanes : 8)
#endif
constexpr int segment_width = TECIDO_SEGMENT_WIDTH;

/// Weights between the voxels of a grid.
template <int Arms>
struct Stencil {
    static constexpr int arms = Arms;
    static constexpr int rows = rows_reached(Arms);

    TECIDO_INLINE static void find_offsets(const OperatorData& data, Offset segment, Index* offsets) {
#ifdef __CUDACC__
        if (rows == 8 && data.neighbours != nullptr) {
            TECIDO_UNROLL
            for (int row = 0; row < rows; row += 4) {
                const int4 four =
                    __ldg(reinterpret_cast<const int4*>(data.neighbours + segment * rows + row));
                offsets[row] = four.x;
                offsets[row + 1] = four.y;
                offsets[row + 2] = four.z;
                offsets[row + 3] = four.w;
            }
            return;
        }
#endif
        TECIDO_UNROLL
        for (int row = 0; row < rows; ++row)
            offsets[row] = data.neighbours == nullptr ? data.box_row_offsets[row]
                                                      : data.neighbours[segment * rows + row];
    }

    /// Calls `visit(arm, weight, at)` for each neighbour of the `lanes` slots from `slot` on. `at(values)`
    /// gives an array's values there.
    template <class Visit>
    TECIDO_INLINE static void for_each_neighbour(const OperatorData& data, Index slot, const Visit& visit) {
        const auto segment = static_cast<Offset>(static_cast<unsigned>(slot) / segment_width);
        const Offset pattern = static_cast<Offset>(data.patterns[segment]) * (Offset{Arms} * segment_width);
        const auto lane = static_cast<int>(static_cast<unsigned>(slot) % segment_width);
        Index offsets[rows + 1] = {};
        find_offsets(data, segment, offsets + 1);
        const auto visit_all = [&](const auto& weight_of) {
            TECIDO_UNROLL
            for (int index = 0; index < Arms; ++index) {
                const Arm arm = arm_of(Arms, index);
                visit(index, weight_of(index), [&](const auto* values) {
                    return load(values + (slot + offsets[row_of(arm) + 1]) + arm.x);
                });
            }
        };
#ifdef __CUDACC__
        if (is_single && Arms == halved_arms && data.half_unit != 0) {
            const auto* halves = static_cast<const unsigned short*>(data.weights) + pattern;
            const uint4 first = __ldg(reinterpret_cast<const uint4*>(halves + half_place(0, lane)));
            const uint4 second = __ldg(reinterpret_cast<const uint4*>(halves + half_place(8, lane)));
            const unsigned pairs[] = {
                first.x,  first.y,  first.z,
                first.w,  second.x, second.y,
                second.z, second.w, __ldg(reinterpret_cast<const unsigned*>(halves + half_place(16, lane)))};
            return visit_all(
                [&](int arm) { return data.half_unit * from_half(pairs[arm / 2] >> arm % 2 * 16); });
        }
#endif
        const Scalar* weights = static_cast<const Scalar*>(data.weights) + pattern + lane;
        visit_all([&](int arm) { return load_constant(weights + Offset{arm} * segment_width); });
    }

    /// The sum of the weights times the differences in `values`, at those slots, where they are `centre`.
    template <class Number>
    TECIDO_INLINE static Lanes<Number> rate(const OperatorData& data, const Number* values, Index slot,
                                            Lanes<Number> centre) {
        // Sums of differences leave a uniform field exactly as it is.
        Lanes<Number> sums[2] = {};
        for_each_neighbour(data, slot, [&](int arm, Real weight, const auto& at) {
            sums[arm % 2] += convert<Number>(weight) * (at(values) - centre);
        });
        return sums[0] + sums[1];
    }
};

/// The same on any geometry. The rows of a segment are padded to one length, and lie side by side.
struct SparseRows {
    static constexpr int arms = 0;

    template <class Visit>
    TECIDO_INLINE static void for_each_neighbour(const OperatorData& data, Index slot, const Visit& visit) {
        const auto segment = static_cast<unsigned>(slot) / segment_width;
        for (Index entry = data.patterns[segment]; entry < data.patterns[segment + 1]; ++entry) {
            const Offset at = Offset{entry} * segment_width + static_cast<unsigned>(slot) % segment_width;
            visit(0, load_constant(static_cast<const Scalar*>(data.weights) + at),
                  [&](const auto* values) { return load_each(values, data.neighbours + at); });
        }
    }

    template <class Number>
    TECIDO_INLINE static Lanes<Number> rate(const OperatorData& data, const Number* values, Index slot,
                                            Lanes<Number> centre) {
        const auto segment = static_cast<unsigned>(slot) / segment_width;
        const Offset first = static_cast<Offset>(data.patterns[segment]) * segment_width +
                             static_cast<unsigned>(slot) % segment_width;
        const Scalar* weights = static_cast<const Scalar*>(data.weights) + first;
        const Index* slots = data.neighbours + first;
        const int end = (data.patterns[segment + 1] - data.patterns[segment]) * segment_width;
        const auto term = [&](int at) {
            return convert<Number>(load_constant(weights + at)) * (load_each(values, slots + at) - centre);
        };
        Lanes<Number> sum = {};
#ifdef __CUDACC__
        // A thread waits for each value in turn unless it asks for several at once.
        constexpr int group = 8;
#pragma unroll 1
        for (int at = 0; at < end; at += group * segment_width) {
            Number terms[group];
            TECIDO_UNROLL
            for (int index = 0; index < group; ++index)
                terms[index] = term(::min(at + index * segment_width, end - segment_width));
            TECIDO_UNROLL
            for (int index = 0; index < group; ++index)
                sum += at + index * segment_width < end ? terms[index] : 0;
        }
#else
        for (int at = 0; at < end; at += segment_width) sum += term(at);
#endif
        return sum;
    }
};

}  // namespace tecido::kernel
