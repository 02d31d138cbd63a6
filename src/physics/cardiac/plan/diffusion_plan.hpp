#pragma once

#include "discretize/diffusion_operator.hpp"
#include "linalg/krylov/conjugate_gradient.hpp"

namespace tecido {

enum class DiffusionScheme { automatic, explicit_stages, backward_euler, crank_nicolson };

struct DiffusionSettings {
    DiffusionScheme scheme = DiffusionScheme::automatic;
    SolverSettings solver;
    std::optional<Place> fourth_order;  ///< where that stencil is asked for
    bool resolves_fronts = false;
};

/// How each step diffuses.
struct DiffusionPlan {
    DiffusionOperator rates;
    DiffusionScheme scheme = DiffusionScheme::explicit_stages;
    int stages = 1;       ///< if explicit
    Slab<double> masses;  ///< if implicit or in a bidomain: by slot, in any unit, and 0 in padding
    SolverSettings solver;

    [[nodiscard]] bool is_implicit() const { return scheme != DiffusionScheme::explicit_stages; }
    [[nodiscard]] double device_bytes(const Numbering& numbering, Precision precision) const;
    /// As in a case: "explicit", "backward-euler" or "crank-nicolson".
    [[nodiscard]] std::string name() const;
};

/// `rates` are the discretisation's own. `single_reach` is the largest product of step and rate that one
/// stage may take.
DiffusionPlan plan_diffusion(const Discretisation& discretisation, DiffusionOperator rates,
                             const Sites& nodes, double step_ms, double single_reach,
                             const DiffusionSettings& settings, const Scope& scope);

/// Collective. The iterations that a backward Euler step of some noise takes on the host, if they are no more
/// than `most`.
std::optional<int> trial_iterations(const DiffusionOperator& rates, const Slab<double>& masses,
                                    double step_ms, double tolerance, int most, Team& team);

/// How many explicit stages a product of step and rate needs. One serves up to `single_reach`.
double stages_for(double product, double single_reach);

}  // namespace tecido
