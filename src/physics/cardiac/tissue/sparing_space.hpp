#pragma once

#include "physics/cardiac/kernels/forecast.hpp"
#include "physics/cardiac/tissue/extracellular_space.hpp"

namespace tecido {

/// Those of SparingSpace, for one of its two operators.
struct SparingKernels : KernelModule {
    using Operator = AnyOperator;
    explicit SparingKernels(int arms)
        : KernelModule({"physics/cardiac/kernels/cardiac_step.hpp", "physics/cardiac/kernels/forecast.hpp"},
                       {operator_with(arms)}) {}

    TECIDO_DECLARE_KERNEL(find_sources, SourceArguments, find_sources<Operator>);
    TECIDO_DECLARE_SUMMING_KERNEL(forecast, ForecastArguments, Forecast);
    TECIDO_DECLARE_KERNEL(renew_trends, ForecastArguments, renew_trends);
    TECIDO_DECLARE_KERNEL(find_inside_current, OutsideCurrentArguments, find_inside_current<Operator>);
    TECIDO_DECLARE_KERNEL(keep_excess_current, OutsideCurrentArguments, keep_excess_current<Operator>);
};

/// The extracellular space of a tissue that is stepped as a monodomain, with both spaces in series.
///
/// The potential is linear in V. So while V at every node stays on the line through its values at the last
/// two solves, the potential does too, and needs no solve.
///
/// In a bidomain, the stepper's operator lacks only a small part of the current, which it is given for each
/// step. A pseudo-bidomain goes without that, and finds the potential only when it is asked for.
class SparingSpace final : public ExtracellularSpace {
public:
    struct Kernels {
        SparingKernels inside;
        SparingKernels in_series;
    };

    /// The plan must outlive it.
    SparingSpace(const Share& share, const ExtracellularPlan& plan, const TissueKernels& tissue,
                 const EllipticKernels& elliptic, Kernels kernels);

    void update(const Moment& now) override;
    void start_afresh() override;
    const ScalarArray& potential_mV() override;
    [[nodiscard]] Coupling coupling() const override { return {.current = current_.data()}; }

    void save(StateSink& sink, double step_ms) const override;
    void restore(const StateSource& source, double step_ms) override;

private:
    void bring_up_to_date();
    [[nodiscard]] std::map<std::string, ScalarArray> saved_arrays() const;

    const SparingPlan& sparing_;
    Share share_;
    Kernels kernels_;
    DeviceOperator inside_rates_;
    std::array<ScalarArray, 4> trends_;
    ScalarArray potential_mV_ = share_.ghosted_array();
    // Empty in a pseudo-bidomain.
    ScalarArray current_;
    ScalarArray excess_;
    DeviceArray<double> departed_{share_.device(), 1};
    Moment now_ = {};
    // Steps, or -1 after a jump.
    std::int64_t solved_ = -1;
    std::int64_t updated_ = -1;
};

}  // namespace tecido
