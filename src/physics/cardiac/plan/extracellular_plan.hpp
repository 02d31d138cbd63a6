#pragma once

#include <map>
#include <set>

#include "discretize/diffusion_operator.hpp"
#include "linalg/elliptic_plan.hpp"
#include "physics/cardiac/tissue/stimulus.hpp"

namespace tecido {

/// Something that acts on the space outside the cells.
struct Electrode {
    enum class Kind {
        density,  ///< uA/mm^3 into that space
        current,  ///< uA in all, shared by volume
        voltage,  ///< mV during its pulses; between them it floats
        ground,   ///< 0 mV at all times; it has no pulses
    };

    Field where = 1.0;
    PulseTrain pulses;
    Field strength;
    Kind kind = Kind::voltage;
    int group = 0;  ///< as for a Stimulus
};

/// div((inside + outside) grad phi) = -div(inside grad V) - the electrodes' current density
struct ExtracellularProblem {
    std::vector<Electrode> electrodes;
    EllipticSettings elliptic;
    int solve_every = 1;  ///< steps
    double end_ms = 0;    ///< of the run
    bool may_be_spared =
        false;  ///< whether the case leaves the method open, and has no electrode but grounds
    bool is_only_shown = false;  ///< as in a pseudo-bidomain
};

/// See SparingSpace.
struct SparingPlan {
    DiffusionOperator inside_rates;
    double tolerance_mV = 0;
    double lead = 0;  ///< in steps: how far ahead the current for a step is extrapolated
    bool is_only_shown = false;

    static constexpr int arrays = 7;
};

/// The elliptic problem while some nodes are held at given potentials.
struct Circuit {
    EllipticPlan elliptic;
    /// Turn the rate of intracellular diffusion into a current; 0 without cells and at the nodes that are
    /// held.
    Slab<double> capacitances_uF;
};

/// By itself it is the circuit in which only the grounds are held.
struct ExtracellularPlan : Circuit {
    /// The pulses of a voltage electrode. Those that hold the same nodes have the same `contact`.
    struct Switch {
        PulseTrain pulses;
        int contact;
    };
    using Contacts = std::set<int>;

    std::vector<StimulusSites> electrodes;  ///< by group; in uA, or at held nodes in mV
    std::vector<Switch> switches;
    /// A multigrid is only good for the nodes that it was made to hold, so each set of contacts that are ever
    /// closed together has its own.
    std::map<Contacts, Circuit> shocks;
    int solve_every = 1;
    double end_ms = 0;
    std::optional<SparingPlan> sparing;  ///< if the tissue is stepped with both spaces in series

    /// Those that are closed for any part of a step.
    [[nodiscard]] Contacts closed_in(std::int64_t step, double step_ms) const;
    /// Whether an electrode is on in a step, or the polarisation from one has yet to fade.
    [[nodiscard]] bool polarises(double start_ms, double step_ms) const;
    [[nodiscard]] double device_bytes(Precision precision) const;
};

/// About as many as the plan will have, before the electrodes have been located.
int estimate_circuits(const ExtracellularProblem& problem);

/// `inside` has been assembled into `inside_rates`. `outside` has a capacity of 1, so its masses are volumes.
/// Refuses currents that have no way back.
ExtracellularPlan plan_extracellular(const ExtracellularProblem& problem, const Geometry& geometry,
                                     const Discretisation& inside, const DiffusionOperator& inside_rates,
                                     const Discretisation& outside, const DiffusionOperator& outside_rates,
                                     double step_ms, const Scope& scope);

}  // namespace tecido
