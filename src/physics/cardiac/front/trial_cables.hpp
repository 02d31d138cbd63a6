#pragma once

#include <map>

#include "physics/cardiac/tissue/cardiac_tissue.hpp"

namespace tecido {

/// A plane wave on a lattice: nodes in a row, each coupled to those some places away. The diffusivity is 1,
/// so lengths are in roots of milliseconds.
struct TrialCable {
    double spacing = 1;
    std::map<int, double> rates_per_ms;  ///< by the places between two nodes

    /// Along an axis.
    static TrialCable straight(double rate_per_ms);
    /// Across fibres of some anisotropy ratio in a sheet, with the direction (run, 1).
    static TrialCable oblique(double rate_per_ms, int run, double ratio);
};

/// A kind of cell, with the parameters of one place.
struct TrialCell {
    const Ode* ode = nullptr;
    std::vector<double> parameters;

    bool operator==(const TrialCell&) const = default;
};

/// An action potential in the middle of a plane wave.
struct RecordedBeat {
    float step_ms = 0;
    float activation_ms = 0;
    float stimulus_A_per_F = 0;      ///< that fires its cells in 1 ms
    std::vector<float> voltages_mV;  ///< after each step, and first at rest
};

class CableRow;

/// Sends waves along cables of one kind of cell.
class CableTrials {
public:
    /// The device and the cell's equations must outlive it.
    CableTrials(Device& device, const TrialCell& cell, const CompilerOptions& options);

    [[nodiscard]] const Survey& survey() const { return plan_.cells[0].analysis.survey; }
    /// The inputs of a cell at time 0.
    [[nodiscard]] std::vector<double> starting_state(const std::optional<Prepacing>& prepacing) const;

    /// Compiles the cell for a step, unless it has been.
    void prepare_step(double step_ms);

    struct Wave {
        double speed = 0;        ///< over the root of the diffusivity; 0 if the wave fails
        double steepest_mV = 0;  ///< V where its front is steepest
    };
    /// All cables start with their cells in one state. Each wave is timed over the same stretch of its life.
    /// The step must have been prepared. It may be called from several threads at once.
    std::vector<Wave> send(std::span<const TrialCable> cables, const std::vector<double>& state,
                           double step_ms, const FrontCorrection& correction = {}) const;
    /// Until the cells have repolarised. The step must have been prepared.
    [[nodiscard]] RecordedBeat record(const std::vector<double>& state, double step_ms) const;

private:
    /// Shows the stimulated cables at time 0.
    void stimulate(std::span<const TrialCable> cables, const std::vector<double>& state, double step_ms,
                   const FrontCorrection& correction,
                   const std::function<void(CardiacTissue&, const CableRow&)>& watch) const;

    struct Compiled {
        CellProgram program;
        CardiacKernels kernels;
    };

    Part part_;
    CardiacPlan plan_;
    std::map<double, Compiled> by_step_;
};

}  // namespace tecido
