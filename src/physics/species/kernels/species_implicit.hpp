#pragma once

// The parts of a linearly implicit step, whose matrix is 1 / weight - J. In J the reactions are exact, and
// all movement is upwind, with its coefficients and attractants as they are at the step's start.

#include "physics/species/kernels/species_step.hpp"

namespace tecido::kernel {

TECIDO_INLINE Offset vector_place(const LinearisedArguments& arguments, int species, Index slot) {
    return Offset{species} * arguments.slots + (slot - arguments.first_slot);
}

TECIDO_INLINE Real load_given(const LinearisedArguments& arguments, int species, Index slot) {
    return load(static_cast<const Scalar*>(arguments.given) + vector_place(arguments, species, slot));
}

/// A vector's unit, from the value at the start.
TECIDO_INLINE Real vector_unit(const SpeciesArguments& arguments, int species, Real start) {
    return abs(start) + min(number(arguments, number_levels + species), splat(1e30));
}

template <class Species>
TECIDO_INLINE void store_result(const LinearisedArguments& all, int species, Index slot, Real start,
                                Real value) {
    store(static_cast<Scalar*>(all.result) + vector_place(all, species, slot),
          select(free_lanes(all.species, Species::mask_row(species), slot),
                 value / vector_unit(all.species, species, start), splat(0)));
}

/// result = weight rate(input)
template <class Species, class Operator>
TECIDO_INLINE void weigh_rates(const LinearisedArguments& all, Index item) {
    const SpeciesArguments& arguments = all.species;
    const Index slot = item * lanes;
    Real word[Species::capacity];
    load_own_words<Species>(arguments, arguments.input, slot, word);
    Real rate[2 * Species::capacity];
    const int count = Species::count();
    Species::react(word, number(arguments, number_time_ms), arguments.cell, rate);
    add_flows<Species, Operator>(arguments, slot, word, rate, rate + count);
    TECIDO_UNROLL
    for (int species = 0; species < count; ++species)
        store_result<Species>(all, species, slot, load(row_in(arguments, arguments.start, species) + slot),
                              number(arguments, number_weight_ms) * rate[species]);
}

/// Calls `visit(species, inwards, outwards, at)` with the shares that cross each link per ms.
template <class Species, class Operator, class Visit>
TECIDO_INLINE void for_each_exchange(const SpeciesArguments& arguments, Index slot, const Real* word,
                                     const Visit& visit) {
    for_each_flux<Species, Operator>(
        arguments, arguments.start, slot, word,
        [&](const Flow& flow, Real pull, const auto& at) {
            visit(flow.species, max(pull, splat(0)), max(-pull, splat(0)), at);
        },
        [&](int index, const Flow& flow, Real coupling, const auto& at) {
            const Real conductance = number(arguments, number_scales + index) * coupling;
            visit(flow.species, conductance, conductance, at);
        });
}

/// Solves each node's own equations, for `given`. The solution goes into `output`, and into any `result`.
template <class Species, class Operator>
TECIDO_INLINE void solve_nodes(const LinearisedArguments& all, Index item) {
    const SpeciesArguments& arguments = all.species;
    const Index slot = item * lanes;
    const int count = Species::count();
    Real word[Species::capacity];
    load_own_words<Species>(arguments, arguments.start, slot, word);
    const Real per_ms = splat(1) / number(arguments, number_weight_ms);
    Real column[2 * Species::capacity];
    Real* diagonal = column + count;
    TECIDO_UNROLL
    for (int species = 0; species < count; ++species) {
        column[species] =
            load_given(all, species, slot) * vector_unit(arguments, species, word[species]) * per_ms;
        diagonal[species] =
            select(free_lanes(arguments, Species::mask_row(species), slot), per_ms, splat(1e60));
    }
    for_each_exchange<Species, Operator>(
        arguments, slot, word,
        [&](int species, Real /*inwards*/, Real outwards, const auto&) { diagonal[species] += outwards; });
    Real solution[Species::capacity];
    Species::solve(word, number(arguments, number_time_ms), arguments.cell, column, solution);
    TECIDO_UNROLL
    for (int species = 0; species < count; ++species) {
        store_in(
            arguments, arguments.output, species, slot,
            select(free_lanes(arguments, Species::mask_row(species), slot), solution[species], splat(0)));
        if (all.result != nullptr)
            store_result<Species>(all, species, slot, word[species], solution[species]);
    }
}

/// result = input - weight J input, if `input` is what `solve_nodes` made of `given`. That has settled all
/// but what comes in from the neighbours.
template <class Species, class Operator>
TECIDO_INLINE void subtract_inflows(const LinearisedArguments& all, Index item) {
    const SpeciesArguments& arguments = all.species;
    const Index slot = item * lanes;
    Real word[Species::capacity];
    load_own_words<Species>(arguments, arguments.start, slot, word);
    Real inflow[Species::capacity] = {};
    for_each_exchange<Species, Operator>(
        arguments, slot, word, [&](int species, Real inwards, Real /*outwards*/, const auto& at) {
            inflow[species] += inwards * at(row_in(arguments, arguments.input, species));
        });
    const int count = Species::count();
    TECIDO_UNROLL
    for (int species = 0; species < count; ++species)
        store_result<Species>(
            all, species, slot, word[species],
            load_given(all, species, slot) * vector_unit(arguments, species, word[species]) -
                number(arguments, number_weight_ms) * inflow[species]);
}

/// Each species' equations as they would be without the others' movement. The result is the diagonal over the
/// vector's unit.
template <class Species, class Operator>
TECIDO_INLINE void list_links(const LinkListArguments& list, Index item) {
    const LinearisedArguments& all = list.linearised;
    const SpeciesArguments& arguments = all.species;
    const Index slot = item * lanes;
    const int count = Species::count();
    const auto put = [&](void* vectors, int vector, int species, Real value) {
        store(static_cast<Scalar*>(vectors) + vector_place(all, vector * count + species, slot), value);
    };
    Real word[Species::capacity];
    load_own_words<Species>(arguments, arguments.start, slot, word);
    const Real per_ms = splat(1) / number(arguments, number_weight_ms);
    Real column[2 * Species::capacity] = {};
    Real* diagonal = column + count;
    int links[Species::capacity] = {};
    for (int species = 0; species < count; ++species)
        diagonal[species] =
            select(free_lanes(arguments, Species::mask_row(species), slot), per_ms, splat(1e60));
    for_each_exchange<Species, Operator>(
        arguments, slot, word, [&](int species, Real inwards, Real outwards, const auto& at) {
            diagonal[species] += outwards;
            const int link = links[species]++;
            if (list.inflows == nullptr) return;
            put(list.inflows, link, species, inwards);
            put(list.sources, link, species, at(row_in(arguments, arguments.output, species)));
        });
    for (int species = 0; species < count; ++species) {
        if (list.inflows == nullptr || links[species] == 0) {
            put(all.result, 0, species, splat(list.inflows == nullptr ? links[species] : 1));
            continue;
        }
        Real solution[Species::capacity];
        column[species] = splat(1);
        Species::solve(word, number(arguments, number_time_ms), arguments.cell, column, solution);
        column[species] = splat(0);
        // Growth must not make the equations singular.
        const Real own = max(splat(1) / solution[species], diagonal[species] - splat(0.5) * per_ms);
        const Mask is_free = free_lanes(arguments, Species::mask_row(species), slot);
        put(list.diagonals, 0, species, select(is_free, own, splat(0)));
        put(all.result, 0, species,
            select(is_free, own / vector_unit(arguments, species, word[species]), splat(1)));
    }
}

/// output = start + given. At the end of a step, `result` holds the error of that.
template <class Species>
TECIDO_INLINE void add_to_start(const LinearisedArguments& all, Index item) {
    const SpeciesArguments& arguments = all.species;
    const Index slot = item * lanes;
    const int count = Species::count();
    Real word[Species::capacity];
    load_own_words<Species>(arguments, arguments.start, slot, word);
    Real rate[2 * Species::capacity];
    Species::react(word, number(arguments, number_time_ms), arguments.cell, rate);
    TECIDO_UNROLL
    for (int species = 0; species < count; ++species) {
        const Real unit = vector_unit(arguments, species, word[species]);
        Real value = max(word[species] + unit * load_given(all, species, slot),
                         number(arguments, number_clamps + species));
        if (arguments.least_error > 0) {
            const Mask is_free = free_lanes(arguments, Species::mask_row(species), slot);
            const Real lowest = number(arguments, number_lowest + species);
            // A value that is negative by less than its allowed error is 0.
            value =
                select((value < lowest) & (value > -number(arguments, number_keep) * unit), lowest, value);
            // A step that is longer than the time of some growth could pass a blow-up unseen.
            const Real relaxation = rate[count + species];
            watch_for_trouble(arguments, slot, species, value,
                              is_free & (abs(value) > splat(1e-30)) &
                                  (relaxation * number(arguments, number_weight_ms) < splat(-0.5)));
            const Real error =
                unit * load(static_cast<const Scalar*>(all.result) + vector_place(all, species, slot));
            watch_error<Species>(arguments, slot, species, is_free, value, error, relaxation);
        }
        store_in(arguments, arguments.output, species, slot, value);
    }
}

}  // namespace tecido::kernel
