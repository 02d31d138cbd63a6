#pragma once

// One stage of reaction, diffusion and chemotaxis for all species in one trip through memory.

#include "physics/species/kernels/species_flows.hpp"

namespace tecido::kernel {

TECIDO_INLINE FailureCode place_code(Index slot, int species) {
    return static_cast<FailureCode>(slot) << trouble_slot_shift | static_cast<FailureCode>(species);
}

TECIDO_INLINE void watch_for_trouble(const SpeciesArguments& arguments, Index slot, int species, Real value,
                                     Mask is_stiff) {
    const Mask is_finite = abs(value) < splat(infinity);
    const Mask is_wrong = is_stiff | !is_finite | (value < number(arguments, number_lowest + species));
    if (!any(is_wrong)) return;
    for (int at = 0; at < lanes; ++at) {
        if (!lane(is_wrong, at)) continue;
        const Trouble kind = lane(is_stiff, at)    ? Trouble::too_stiff
                             : lane(is_finite, at) ? Trouble::negative
                                                   : Trouble::not_finite;
        lower_atomically(&arguments.record->trouble,
                         arguments.step_code | static_cast<FailureCode>(kind) << trouble_kind_shift |
                             place_code(slot + at, species));
    }
}

/// The estimated relative error of a step in a value that grows at this rate. A stage weighs half a step.
TECIDO_INLINE Real growth_error(const SpeciesArguments& arguments, Real rate_per_ms) {
    const Real half = rate_per_ms * number(arguments, number_weight_ms);
    return half * half * half * splat(1.0 / 3);
}

/// `relaxation` is that of the species' reaction. An error in a small value counts only as far as it may
/// grow.
template <class Species>
TECIDO_INLINE void watch_error(const SpeciesArguments& arguments, Index slot, int species, Mask is_free,
                               Real value, Real error, Real relaxation) {
    Real growing = growth_error(arguments, -relaxation);
    if (Species::growth_per_ms(species) > 0) {
        const Real fastest = max(abs(relaxation), splat(Species::growth_per_ms(species)));
        growing = max(growing, min(abs(error / value), growth_error(arguments, fastest)));
    }
    const Real level = number(arguments, number_levels + species);
    growing =
        select((abs(value) > splat(1e-30)) & (level < splat(infinity)), min(growing, splat(1)), splat(0));
    const Real share = select(is_free, max(abs(error) / (abs(value) + level), growing), splat(0));
    const Mask is_large = share > splat(arguments.least_error);
    const Mask is_peak = abs(value) > number(arguments, number_sizes + species);
    if (!any(is_large | is_peak)) return;
    for (int at = 0; at < lanes; ++at) {
        const FailureCode leading =
            ~bits_of(static_cast<float>(lane(share, at))) >> (trouble_kind_shift - 32);
        if (lane(is_large, at))
            lower_atomically(&arguments.record->error,
                             leading << trouble_kind_shift | place_code(slot + at, species));
        if (lane(is_peak, at))
            lower_atomically(&arguments.record->peaks[species],
                             ~bits_of(static_cast<double>(lane(abs(value), at))));
    }
}

/// A processor follows only a few streams by itself, and each species has four.
TECIDO_INLINE void fetch_ahead([[maybe_unused]] const SpeciesArguments& arguments,
                               [[maybe_unused]] Offset at) {
#ifndef __CUDACC__
    constexpr int ahead = 256 / sizeof(Scalar);
    TECIDO_UNROLL
    for (int row = 1; row < 4; ++row)
        __builtin_prefetch(static_cast<const Scalar*>(arguments.input) + at + ahead +
                           arguments.weights[0].box_row_offsets[row]);
    __builtin_prefetch(static_cast<Scalar*>(arguments.output) + at + ahead, 1);
#endif
}

/// output = input + keep (start - input) + weight rate(input)
template <class Species, class Operator, bool IsEuler>
TECIDO_INLINE void species_stage(const SpeciesArguments& arguments, Index item) {
    const Index slot = item * lanes;
    const int count = Species::count();
    Real word[Species::capacity];
    load_own_words<Species>(arguments, arguments.input, slot, word);
    Real rate[2 * Species::capacity];
    const Real* relaxation = rate + count;
    Real outflow[Species::capacity] = {};
    Species::react(word, number(arguments, number_time_ms), arguments.cell, rate);
    add_flows<Species, Operator>(arguments, slot, word, rate, outflow);

    Real back[Species::capacity] = {};
    if (!IsEuler && arguments.start != nullptr) {
        TECIDO_UNROLL
        for (int species = 0; species < count; ++species)
            back[species] = load(row_in(arguments, arguments.start, species) + slot) - word[species];
    }
    Real values[Species::capacity];
    Mask are_free[Species::capacity];
    TECIDO_UNROLL
    for (int species = 0; species < count; ++species)
        are_free[species] = free_lanes(arguments, Species::mask_row(species), slot);
    TECIDO_UNROLL
    for (int species = 0; species < count; ++species) {
        fetch_ahead(arguments, species * arguments.stride + slot);
        const Mask is_free = are_free[species];
        Real change = number(arguments, number_weight_ms) * rate[species];
        if (!IsEuler) change += number(arguments, number_keep) * back[species];
        Real value = word[species];
        add_dithered(value, change, select(change == splat(0), splat(0), number(arguments, number_dither)));
        value = select(is_free, max(value, number(arguments, number_clamps + species)), word[species]);
        store_in(arguments, arguments.output, species, slot, value);
        if (IsEuler) {
            const Real fastest = number(arguments, number_levels + species);
            watch_for_trouble(arguments, slot, species, value,
                              is_free & (relaxation[species] + outflow[species] > fastest));
        }
        values[species] = value;
        // The embedded solution is twice the input less the start, so this becomes the error.
        back[species] += change;
    }
    if (IsEuler || !(arguments.least_error > 0)) return;
    TECIDO_UNROLL
    for (int species = 0; species < count; ++species) {
        watch_for_trouble(arguments, slot, species, values[species], Mask{});
        watch_error<Species>(arguments, slot, species, are_free[species], values[species], back[species],
                             relaxation[species]);
    }
}

/// Writes the recorded variables, which are the first formulas, into the rows after the species'.
template <class Species>
TECIDO_INLINE void record_variables(const SpeciesArguments& arguments, Index item) {
    const Index slot = item * lanes;
    Real word[Species::capacity];
    load_own_words<Species>(arguments, arguments.output, slot, word);
    const int recorded = Species::recorded();
    TECIDO_UNROLL
    for (int index = 0; index < recorded; ++index) {
        const Real value = Species::formula(index, word, number(arguments, number_time_ms), arguments.cell);
        store_in(arguments, arguments.output, Species::count() + index, slot,
                 select(free_lanes(arguments, 0, slot), value, splat(0)));
    }
}

struct WeightedTotal {
    static constexpr int count = 2;

    TECIDO_INLINE static void add(const MeanArguments& arguments, Index item, Real* sums) {
        const Real value = load_at(arguments.values, item * lanes);
        add_compensated(
            sums[0], sums[1],
            arguments.weights == nullptr ? value : value * load_at(arguments.weights, item * lanes));
    }

    TECIDO_INLINE static void finish(const MeanArguments& arguments, const double* totals) {
        *arguments.total = totals[0] + totals[1];
    }
};

}  // namespace tecido::kernel
