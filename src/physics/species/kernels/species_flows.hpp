#pragma once

// What moves along the links between nodes. A flux is the same seen from either end, so nothing is lost.
//
// `Species` is generated; see species_kernels.cpp.

#include "codegen/kernels/cell.hpp"
#include "device/kernels/scalar.hpp"
#include "linalg/sparse/kernels/operators.hpp"
#include "physics/species/kernels/species_data.hpp"

namespace tecido::kernel {

TECIDO_INLINE Real number(const SpeciesArguments& arguments, int index) {
    return splat(is_single ? arguments.single[index] : arguments.full[index]);
}

TECIDO_INLINE const Scalar* row_in(const SpeciesArguments& arguments, const void* rows, int index) {
    return static_cast<const Scalar*>(rows) + index * arguments.stride;
}

TECIDO_INLINE void store_in(const SpeciesArguments& arguments, void* rows, int index, Index slot,
                            Real value) {
    store(static_cast<Scalar*>(rows) + index * arguments.stride + slot, value);
}

/// A node's species, and then its parameters. `at(row)` gives a row's value there.
template <class Species, class At>
TECIDO_INLINE void load_words(const SpeciesArguments& arguments, const void* state, const At& at,
                              Real* word) {
    const int count = Species::count();
    const int words = count + Species::parameters();
    TECIDO_UNROLL
    for (int index = 0; index < words; ++index)
        word[index] = at(index < count ? row_in(arguments, state, index)
                                       : row_in(arguments, arguments.fields, index - count));
}

template <class Species>
TECIDO_INLINE void load_own_words(const SpeciesArguments& arguments, const void* state, Index slot,
                                  Real* word) {
    load_words<Species>(arguments, state, [&](const Scalar* row) { return load(row + slot); }, word);
}

/// The lanes that are tissue, and in which a species is not held.
TECIDO_INLINE Mask free_lanes(const SpeciesArguments& arguments, int mask_row, Index slot) {
    const auto own = static_cast<unsigned>(slot);
    const unsigned mask =
        arguments.masks[mask_row * (arguments.stride / segment_width) + own / segment_width];
    return lanes_in(mask >> own % segment_width);
}

/// Two halves of a path in series. Nothing passes if either is closed, or if they pull opposite ways.
TECIDO_INLINE Real in_series(Real own, Real other) {
    const Real low = min(own, other);
    const Real high = max(own, other);
    return select((low > splat(0)) | (high < splat(0)), splat(2) * low * (high / (low + high)), splat(0));
}

/// The share of diffusion that, beside upwind drift, gives the flux of Scharfetter and Gummel. It is
/// x / (exp(x) - 1) of the link's Peclet number.
template <class Species>
TECIDO_INLINE Real fitted_share(Real peclet, Real weight) {
    const Real share = splat(1) / exponential_series<1, 6, splat>(peclet);
    if (!Species::has_negative_weights) return share;
    return select(weight < splat(0), splat(1) + min(splat(0.5) * peclet, splat(1)), share);
}

/// A coefficient that the model's variables decide. `own` and `other` are the words at the link's ends.
template <class Species>
TECIDO_INLINE Real link_coefficient(const SpeciesArguments& arguments, const Flow& flow, const Real* own,
                                    const Real* other) {
    const auto at = [&](const Real* word) {
        return Species::formula(flow.formula, word, number(arguments, number_time_ms), arguments.cell);
    };
    if (flow.kind == Flow::carriage) return splat(0.5) * (at(own) + at(other));
    if (flow.kind == Flow::taxis) return in_series(at(own), at(other));
    // Each half has its own parameters but the mean species, so that a front can enter where there are none.
    Real halves[2][Species::capacity];
    const int words = Species::count() + Species::parameters();
    TECIDO_UNROLL
    for (int index = 0; index < words; ++index) {
        const Real mean = splat(0.5) * (own[index] + other[index]);
        halves[0][index] = index < Species::count() ? mean : own[index];
        halves[1][index] = index < Species::count() ? mean : other[index];
    }
    return max(in_series(at(halves[0]), at(halves[1])), splat(0));
}

/// For a link of unit weight, the share of the other end that a flow pulls in per ms; if negative, that of
/// this end which it pulls out.
template <class Species>
TECIDO_INLINE Real link_pull(const SpeciesArguments& arguments, const Flow& flow, Real scale, Real coupling,
                             const Real* own, const Real* other) {
    const auto attractant = [&](const Real* word) {
        return flow.attractant < Species::count()
                   ? word[flow.attractant]
                   : Species::formula(flow.attractant - Species::count(), word,
                                      number(arguments, number_time_ms), arguments.cell);
    };
    const Real rise = attractant(own) - attractant(other);
    if (flow.kind == Flow::carriage)
        return coupling * select(scale > splat(0), rise - scale * floor(rise / scale + splat(0.5)), rise);
    return scale * coupling * rise;
}

/// For each link of a node, calls `drift(flow, pull, at)` once for each species that drifts, and
/// `diffuse(index, flow, coupling, at)` for each that diffuses. The coupling lacks the flow's scale.
template <class Species, class Operator, class Drift, class Diffuse>
TECIDO_INLINE void for_each_flux(const SpeciesArguments& arguments, const void* state, Index slot,
                                 const Real* word, const Drift& drift, const Diffuse& diffuse) {
    const int flows = Species::flows();
    const int link_sets = Species::links();
    TECIDO_UNROLL
    for (int links = 0; links < link_sets; ++links) {
        const auto visit = [&](int arm, Real weight, const auto& at) {
            // Away from walls, most arms to the edges have no link.
            if (arm >= (Operator::arms == 8 ? 4 : 6) && !any(weight != splat(0))) return;
            Real other[Species::capacity];
            load_words<Species>(arguments, state, at, other);
            Real pull = splat(0);
            bool is_pulled = false;
            TECIDO_UNROLL
            for (int index = 0; index < flows; ++index) {
                const Flow flow = Species::flow(index);
                if (flow.links != links) continue;
                const Real scale = number(arguments, number_scales + index);
                Real coupling = splat(flow.sign);
                if (flow.field >= 0) {
                    const Scalar* field = row_in(arguments, arguments.fields, flow.field);
                    coupling = in_series(load(field + slot), at(field));
                }
                // Beyond a wall, a formula may give anything.
                const auto within = [&](Real value) { return select(weight == splat(0), splat(0), value); };
                if (flow.formula >= 0)
                    coupling = within(link_coefficient<Species>(arguments, flow, word, other));
                if (flow.kind == Flow::diffusion) {
                    if (flow.is_fitted)
                        coupling *= fitted_share<Species>(
                            abs(pull) * (splat(1) / max(scale * coupling, splat(1e-30))), weight);
                    diffuse(index, flow, weight * coupling, at);
                    continue;
                }
                Real own_pull = link_pull<Species>(arguments, flow, scale, coupling, word, other);
                if (flow.attractant >= Species::count()) own_pull = within(own_pull);
                pull = is_pulled ? pull + own_pull : own_pull;
                is_pulled = !flow.ends_drift;
                if (flow.ends_drift) drift(flow, weight * pull, at);
            }
        };
        Operator::for_each_neighbour(arguments.weights[links], slot, visit);
    }
}

/// How far the value on a link may move from its upwind end towards the middle, if the species rises along
/// it and if it falls. This is Koren's limiter, with the slopes summed over a node's links as in Kuzmin and
/// Turek (2004), so that it serves any mesh.
template <class Species, class Operator>
TECIDO_INLINE void limit_slopes(const SpeciesArguments& arguments, Index item) {
    const Index slot = item * lanes;
    Real word[Species::capacity];
    load_own_words<Species>(arguments, arguments.input, slot, word);
    Real upwind[2 * Species::capacity] = {};
    Real downwind[2 * Species::capacity] = {};
    const auto drift = [&](const Flow& flow, Real pull, const auto& at) {
        if (flow.slopes < 0) return;
        const Real rise = pull * (word[flow.species] - at(row_in(arguments, arguments.input, flow.species)));
        TECIDO_UNROLL
        for (int way = 0; way < 2; ++way) {
            const Real part = max(way == 0 ? rise : -rise, splat(0));
            upwind[flow.slopes + way] += select(pull > splat(0), part, splat(0));
            downwind[flow.slopes + way] += select(pull > splat(0), splat(0), part);
        }
    };
    for_each_flux<Species, Operator>(arguments, arguments.input, slot, word, drift,
                                     [](int, const Flow&, Real, const auto&) {});
    const int rows = Species::slope_rows();
    TECIDO_UNROLL
    for (int row = 0; row < rows; ++row) {
        const Real ratio = select(downwind[row] > splat(0), upwind[row] / downwind[row], splat(0));
        store_in(arguments, arguments.slopes, row, slot,
                 min(min(splat(2) * ratio, (splat(2) + ratio) * splat(1.0 / 3)), splat(2)));
    }
}

/// Adds what moves to each species' rate, and to its rate of relaxation all that the host cannot foresee.
template <class Species, class Operator>
TECIDO_INLINE void add_flows(const SpeciesArguments& arguments, Index slot, const Real* word, Real* rate,
                             Real* relaxation) {
    Real gain[Species::flow_capacity] = {};
    Real loss[Species::capacity] = {};
    const auto drift = [&](const Flow& flow, Real pull, const auto& at) {
        const Real other = at(row_in(arguments, arguments.input, flow.species));
        const Real inwards = max(pull, splat(0));
        rate[flow.species] += inwards * other;
        loss[flow.species] += inwards - pull;
        if (flow.slopes < 0) return;
        const Real rise = pull * (word[flow.species] - other);
        const auto upwind = [&](int way) {
            const Scalar* row = row_in(arguments, arguments.slopes, flow.slopes + way);
            return select(pull > splat(0), at(row), -load(row + slot));
        };
        rate[flow.species] += splat(0.5) * rise * select(rise > splat(0), upwind(0), upwind(1));
        relaxation[flow.species] += inwards;
    };
    const auto diffuse = [&](int index, const Flow& flow, Real coupling, const auto& at) {
        const Real own = word[flow.species];
        const Real other = at(row_in(arguments, arguments.input, flow.species));
        Real rise = other - own;
        if (Species::has_negative_weights) {
            // An obtuse element takes from the lower node, which must not give more than it has.
            const Real reach = splat(antidiffusion_reach) *
                               (min(own, other) - number(arguments, number_lowest + flow.species));
            rise = select(coupling < splat(0), max(min(rise, reach), -reach), rise);
        }
        gain[index] += coupling * rise;
        if (flow.formula >= 0)
            relaxation[flow.species] += max(coupling, splat(-antidiffusion_reach) * coupling);
    };
    for_each_flux<Species, Operator>(arguments, arguments.input, slot, word, drift, diffuse);
    const int flows = Species::flows();
    TECIDO_UNROLL
    for (int index = 0; index < flows; ++index) {
        const Flow flow = Species::flow(index);
        if (flow.kind == Flow::diffusion)
            rate[flow.species] += number(arguments, number_scales + index) * gain[index];
        if (!flow.ends_drift) continue;
        rate[flow.species] -= loss[flow.species] * word[flow.species];
        relaxation[flow.species] += loss[flow.species];
    }
}

}  // namespace tecido::kernel
