#pragma once

#include "linalg/elliptic_solver.hpp"
#include "physics/cardiac/plan/extracellular_plan.hpp"
#include "physics/cardiac/tissue/tissue_kernels.hpp"

namespace tecido {

/// The extracellular potential of a bidomain problem on a device.
class ExtracellularSpace {
public:
    /// The plan must outlive it.
    ExtracellularSpace(const Share& share, const ExtracellularPlan& plan, const TissueKernels& tissue,
                       const EllipticKernels& elliptic);

    ExtracellularSpace(const ExtracellularSpace&) = delete;
    ExtracellularSpace& operator=(const ExtracellularSpace&) = delete;
    virtual ~ExtracellularSpace() = default;

    /// The tissue at the start of a step.
    struct Moment {
        std::int64_t step;
        double step_ms;
        const void* voltage_mV;
        kernel::OperatorData rates;
    };
    /// Collective. Brings the potential up to date, if that is due or an electrode switches.
    virtual void update(const Moment& now);

    /// After a jump of V: the next update is due, and does not follow the earlier ones.
    virtual void start_afresh() {
        active_->solver.forget_trend();
        next_step_ = 0;
    }

    virtual void save(StateSink& sink, double step_ms) const;
    virtual void restore(const StateSource& source, double step_ms);

    /// Collective. An update may move it to another array.
    virtual const ScalarArray& potential_mV() { return solution_mV(); }

    /// How the next step feels this space: by one of two arrays, or not at all.
    struct Coupling {
        const void* potential_mV = nullptr;
        const void* current = nullptr;
    };
    [[nodiscard]] virtual Coupling coupling() const { return {solution_mV().data()}; }

    [[nodiscard]] const IterationCounts& counts() const { return counts_; }
    /// The first, with its step.
    [[nodiscard]] const std::optional<std::pair<SolveReport, std::int64_t>>& failed_solve() const {
        return failed_solve_;
    }

protected:
    /// The moment's rates are those inside the cells, and the kernel is for them.
    void solve(const Kernel<kernel::SourceArguments>& find_sources, const Moment& now, const void* electrodes,
               double interval);
    [[nodiscard]] const ScalarArray& solution_mV() const { return active_->solver.solution(); }

private:
    struct DeviceCircuit {
        DeviceCircuit(const Share& share, const Circuit& circuit, const EllipticKernels& kernels)
            : capacitances_uF(share.array_of(circuit.capacitances_uF)),
              solver(share, circuit.elliptic, kernels) {}

        ScalarArray capacitances_uF;
        EllipticSolver solver;
    };

    const ExtracellularPlan& plan_;
    Launch launch_;
    Kernel<kernel::SourceArguments> find_sources_;
    StimulusField electrodes_;
    std::map<ExtracellularPlan::Contacts, DeviceCircuit> circuits_;
    DeviceCircuit* active_;
    IterationCounts counts_;
    std::optional<std::pair<SolveReport, std::int64_t>> failed_solve_;
    std::int64_t next_step_ = 0;
    std::int64_t pulse_step_ = 0;  ///< whose electrodes the potential is for
};

}  // namespace tecido
