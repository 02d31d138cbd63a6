#pragma once

// See FrontCorrection for the method.

#include "device/kernels/dialect.hpp"
#include "physics/cardiac/kernels/arguments.hpp"

namespace tecido::kernel {

/// What the correction adds to the current from a neighbour, in mV/ms. It is odd in the two voltages.
TECIDO_INLINE Real front_flux(const FrontData& front, Real weight, Real own_mV, Real other_mV) {
    const auto gain = [&](int term) { return splat(front.gains[term]); };
    const Real drop = abs(other_mV - own_mV) * splat(front.per_mV);
    const Real height =
        max((max(own_mV, other_mV) - splat(front.rest_mV)) * splat(front.per_mV), max(drop, splat(0.02)));
    const Real steepness = drop / height;
    const Real square = steepness * steepness;
    const Real has_fired = min(max((height - splat(0.45)) * splat(8), splat(0)), splat(1));
    const Real to_rise = max(splat(1) - height, splat(0));
    const Real of_fired = gain(1) + to_rise * gain(2) +
                          square * (to_rise * gain(3) + square * square * (gain(4) + to_rise * gain(5)));
    const Real share =
        max(square * (height * to_rise * gain(0) + has_fired * of_fired), splat(front.least_gain));
    const Real most = splat(front.most_per_ms);
    return min(max(weight * share * splat(front.strength), -most), most) * (other_mV - own_mV);
}

/// The current of the correction, in mV/ms.
template <class Operator>
TECIDO_INLINE Real front_current(const FrontData& front, const void* voltages, Index slot) {
    Real sum = splat(0);
    if (front.strength == 0) return sum;
    const Real own = load_at(voltages, slot);
    Operator::for_each_neighbour(front.rates, slot, [&](int, Real weight, const auto& at) {
        sum += front_flux(front, weight, own, at(static_cast<const Scalar*>(voltages)));
    });
    return sum;
}

/// The same in the field of an electrode, whose polarisation of the tissue must see the physical
/// conductivity. In a front, V lies between rest and its peak, and differs by more than phi_e does.
template <class Operator>
TECIDO_INLINE Real front_current_in_field(const FrontData& front, const void* voltages,
                                          const void* potentials, Index slot) {
    Real sum = splat(0);
    if (front.strength == 0) return sum;
    const Real own = load_at(voltages, slot);
    const Real own_potential = load_at(potentials, slot);
    Operator::for_each_neighbour(front.rates, slot, [&](int, Real weight, const auto& at) {
        const Real other = at(static_cast<const Scalar*>(voltages));
        const auto height = [&](Real voltage) {
            return (voltage - splat(front.rest_mV)) * splat(front.per_mV);
        };
        const Real field = abs(at(static_cast<const Scalar*>(potentials)) - own_potential) /
                           (abs(other - own) + splat(1e-3));
        const Real margin = min(splat(0.9) - field, min(height(min(own, other)) + splat(0.2),
                                                        splat(1.7) - height(max(own, other))));
        sum += front_flux(front, weight * min(max(margin * splat(8), splat(0)), splat(1)), own, other);
    });
    return sum;
}

/// The same within a local step, where V is `starts` plus `rises`. It flows only between nodes that have both
/// risen, so that calm nodes need not know of it.
template <class Operator>
TECIDO_INLINE Real front_current(const FrontData& front, const void* starts, const void* rises, Index slot) {
    Real sum = splat(0);
    if (front.strength == 0) return sum;
    const Real own_rise = load_at(rises, slot);
    const Real own = load_at(starts, slot) + own_rise;
    Operator::for_each_neighbour(front.rates, slot, [&](int, Real weight, const auto& at) {
        const Real rise = at(static_cast<const Scalar*>(rises));
        sum += front_flux(front, select(rise == splat(0), splat(0), weight), own,
                          at(static_cast<const Scalar*>(starts)) + rise);
    });
    return select(own_rise == splat(0), splat(0), sum);
}

}  // namespace tecido::kernel
