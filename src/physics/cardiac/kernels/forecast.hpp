#pragma once

// See SparingSpace for the method. Untyped pointers are to Scalar on the device.

#include "linalg/sparse/kernels/operators.hpp"

namespace tecido::kernel {

/// A field at the last solve, and its change in each step before that.
struct Trend {
    void* last;
    void* slope;
};

TECIDO_INLINE Real forecast_of(const Trend& trend, double steps, Index slot) {
    return load_at(trend.last, slot) + splat(steps) * load_at(trend.slope, slot);
}

struct ForecastArguments {
    Trend of_voltage;
    Trend of_potential;
    const void* voltage;
    const void* solution;
    void* potential;
    double steps;  ///< since the last solve; 0 if that shows no trend
    double tolerance_mV;
    double* departed;
};

/// Forecasts the potential, and counts the nodes whose V has left its own forecast.
struct Forecast {
    static constexpr int count = 1;

    TECIDO_INLINE static void add(const ForecastArguments& arguments, Index item, Real* sums) {
        const Index slot = item * lanes;
        const Real error =
            load_at(arguments.voltage, slot) - forecast_of(arguments.of_voltage, arguments.steps, slot);
        sums[0] += select(abs(error) > splat(arguments.tolerance_mV), splat(1), splat(0));
        store_at(arguments.potential, slot, forecast_of(arguments.of_potential, arguments.steps, slot));
    }

    TECIDO_INLINE static void finish(const ForecastArguments& arguments, const double* totals) {
        *arguments.departed = totals[0];
    }
};

TECIDO_INLINE void renew_trends(const ForecastArguments& arguments, Index item) {
    const Index slot = item * lanes;
    const auto renew = [&](const Trend& trend, Real now) {
        store_at(
            trend.slope, slot,
            arguments.steps > 0 ? (now - load_at(trend.last, slot)) * splat(1 / arguments.steps) : splat(0));
        store_at(trend.last, slot, now);
    };
    renew(arguments.of_voltage, load_at(arguments.voltage, slot));
    renew(arguments.of_potential, load_at(arguments.solution, slot));
    store_at(arguments.potential, slot, load_at(arguments.solution, slot));
}

struct OutsideCurrentArguments {
    const void* voltage;
    const void* potential;
    void* current;
    void* excess;  ///< of the step before, and then of this
    double lead;   ///< in steps
    OperatorData rates;
};

/// With the operator inside the cells: the whole current of diffusion.
template <class Operator>
TECIDO_INLINE void find_inside_current(const OutsideCurrentArguments& arguments, Index item) {
    const Index slot = item * lanes;
    const Real centre = load_at(arguments.voltage, slot) + load_at(arguments.potential, slot);
    Real sum = splat(0);
    Operator::for_each_neighbour(arguments.rates, slot, [&](int, Real weight, const auto& at) {
        sum += weight * (at(static_cast<const Scalar*>(arguments.voltage)) +
                         at(static_cast<const Scalar*>(arguments.potential)) - centre);
    });
    store_at(arguments.current, slot, sum);
}

/// With the stepper's operator: leaves what that lacks, extrapolated by the lead.
template <class Operator>
TECIDO_INLINE void keep_excess_current(const OutsideCurrentArguments& arguments, Index item) {
    const Index slot = item * lanes;
    const Real excess = load_at(arguments.current, slot) -
                        Operator::rate(arguments.rates, static_cast<const Scalar*>(arguments.voltage), slot,
                                       load_at(arguments.voltage, slot));
    store_at(arguments.current, slot,
             excess + splat(arguments.lead) * (excess - load_at(arguments.excess, slot)));
    store_at(arguments.excess, slot, excess);
}

}  // namespace tecido::kernel
