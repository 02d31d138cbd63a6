#pragma once

#include <optional>
#include <string>

#include "device/array.hpp"
#include "physics/cardiac/tissue/sparing_space.hpp"
#include "physics/cardiac/tissue/stepper.hpp"
#include "physics/cardiac/tissue/transient_watch.hpp"

namespace tecido {

struct PurkinjeKernels;
class PurkinjeSystem;

/// The loaded kernels of a plan.
struct CardiacKernels {
    CardiacKernels(const Part& part, const CardiacPlan& plan);

    TissueKernels tissue;
    std::optional<ImplicitKernels> implicit;  ///< empty if diffusion is explicit
    std::optional<EllipticKernels> elliptic;  ///< empty in a monodomain
    std::optional<SparingSpace::Kernels> sparing;

    // On the cells' device. Each kind of cell has a step, or else the kernels of local steps.
    Kernel<kernel::RepeatArguments> repeat;
    std::vector<StepKernel> steps;
    std::vector<LocalStepKernels> local_steps;
    std::vector<TransientKernel> transients;  ///< empty if none are measured

    std::shared_ptr<const PurkinjeKernels> purkinje;
};

/// Where a solution first stopped being finite, or when a solve failed.
struct Failure {
    double time_ms = 0;
    Point position_mm = {};
    std::string variable;
    std::string model;
    std::optional<SolveReport> solve;  ///< of the `variable`, which then is a name for it
};

/// One part of a monodomain or bidomain problem, on its device. All parts make the same calls.
///
/// The cells always advance from the old V, with diffusion as a steady current: that of this step's
/// explicit stages, or that of the last step, which an implicit solve then corrects. Cells that started from
/// the diffused V instead would open their gates early, and waves would run 5% too fast at 0.02 ms.
/// In a bidomain, the extracellular potential then follows the new V.
class CardiacTissue {
public:
    /// Starts from a saved state, or else prepaces the cells if the plan says so. The device, the plan and
    /// the geometry must outlive it.
    CardiacTissue(const Part& part, const CardiacPlan& plan, const Geometry& geometry,
                  const CardiacKernels& kernels, const StateSource* saved = nullptr);
    CardiacTissue(const CardiacTissue&) = delete;
    CardiacTissue& operator=(const CardiacTissue&) = delete;
    ~CardiacTissue();

    void save(StateSink& sink) const;
    /// Goes on from a saved state as a new tissue would, with these stimuli besides the plan's.
    void restart(const CardiacKernels& kernels, const StateSource& saved, std::vector<StimulusSites> stimuli);

    /// Set V, or another state of the cells, by own slot. A slot whose value is NaN keeps its own.
    void set_voltage(std::span<const double> values_mV);
    void set_state(const std::string& name, std::span<const double> values);

    /// Queues one step.
    void step();

    /// Waits for the steps so far and says if any failed. Call it at least every `most_unchecked_steps`.
    std::optional<Failure> check();
    [[nodiscard]] std::int64_t most_unchecked_steps() const { return std::max(1, (1 << 16) / short_steps()); }

    [[nodiscard]] const Share& share() const { return share_; }
    [[nodiscard]] std::int64_t steps() const { return steps_; }
    [[nodiscard]] double time_ms() const { return static_cast<double>(steps_) * plan_.step_ms; }
    [[nodiscard]] const CardiacPlan& plan() const { return plan_; }

    [[nodiscard]] const ScalarArray& voltage_mV() const { return voltages_[current_]; }
    /// At the start of the last step.
    [[nodiscard]] const ScalarArray& previous_voltage_mV() const { return voltages_[1 - current_]; }
    [[nodiscard]] const std::vector<CellGroup>& groups() const { return groups_; }
    [[nodiscard]] const kernel::OperatorData& rates() const { return rates_.data(); }
    [[nodiscard]] const BeatMaps& beats() const { return beats_; }
    /// Null in a monodomain.
    [[nodiscard]] ExtracellularSpace* extracellular() const { return extracellular_.get(); }
    /// Null without trees.
    [[nodiscard]] const PurkinjeSystem* purkinje() const { return purkinje_.get(); }
    // See TissueStepper. The second is collective.
    kernel::CurrentInlet open_inlet(const DeviceArray<Slot>& slots) { return stepper_->open_inlet(slots); }
    [[nodiscard]] StepShares step_shares() const { return stepper_->step_shares(); }
    [[nodiscard]] IterationCounts iterations() const { return stepper_->iterations(); }

private:
    void set_initial_voltage(const std::vector<StartingStates>& starts);
    [[nodiscard]] int short_steps() const { return plan_.local_steps ? plan_.local_steps->short_steps : 1; }
    /// For the step from the previous V to the present one, which starts at `start_ms`.
    [[nodiscard]] kernel::StepArguments step_arguments(std::int64_t step, double start_ms) const;
    void start(const CardiacKernels& kernels, const StateSource* saved);
    void restore(const StateSource& source);
    void wake_cells() { stepper_->wake(steps_, step_arguments(steps_ - 1, time_ms() - plan_.step_ms)); }
    void update_potential();
    void note_extracellular_failure();
    void note(const SolveReport& solve, const char* name, std::int64_t step);

    Share share_;
    Share cell_share_;
    const CardiacPlan& plan_;
    const Geometry& geometry_;
    DeviceOperator rates_;
    std::optional<DeviceOperator> front_rates_;
    BeatMaps beats_;
    std::vector<CellGroup> groups_;
    std::unique_ptr<TissueStepper> stepper_;
    std::unique_ptr<ExtracellularSpace> extracellular_;
    std::optional<TransientWatch> transients_;
    std::array<ScalarArray, 2> voltages_;
    int current_ = 0;
    DeviceArray<kernel::FailureCode> failure_;
    std::optional<Failure> failed_solve_;
    std::int64_t steps_ = 0;
    std::int64_t checked_steps_ = 0;
    std::unique_ptr<PurkinjeSystem> purkinje_;
};

}  // namespace tecido
