#pragma once

#include "case/zoning.hpp"
#include "physics/cardiac/tuned_layers.hpp"
#include "run/physics.hpp"

namespace tecido {

extern const Physics monodomain_physics;
extern const Physics bidomain_physics;
extern const Physics pseudo_bidomain_physics;

/// The zones of a domain's nodes, and their cells.
struct ZonedTissue {
    MaterialMap map;
    CardiacProblem problem;
    std::vector<Unit> recorded_units;
};

ZonedTissue cut_into_zones(const CardiacCase& source, const Domain& nodes, Zoning& zoning);

/// Cardiac tissue with its nodes numbered and its models compiled to programs.
class PreparedTissue : public PreparedCase {
public:
    /// A part of a team plans only its own nodes.
    PreparedTissue(CardiacCase source, const Part& part);

    [[nodiscard]] const Case& source() const override { return case_; }
    [[nodiscard]] std::string describe() const override;
    [[nodiscard]] std::string kernel_source(const Device& device) const override;
    [[nodiscard]] std::unique_ptr<Simulation> simulate(Run& run) const override;
    [[nodiscard]] Observers observers() const override;

    [[nodiscard]] const CardiacCase& settings() const { return case_; }
    [[nodiscard]] const CardiacPlan& plan() const { return plan_; }
    [[nodiscard]] const std::vector<Unit>& recorded_units() const { return recorded_units_; }
    /// Those of the user's nodes.
    [[nodiscard]] const Zones& user_zones() const { return user_zones_.value(); }
    [[nodiscard]] const TunedConductivities& tuned() const { return tuned_; }
    /// The fewest that reach the end.
    [[nodiscard]] std::int64_t steps() const;
    /// The time after them.
    [[nodiscard]] double last_ms() const { return static_cast<double>(steps()) * plan_.step_ms; }
    [[nodiscard]] double device_bytes() const { return device_bytes_; }
    [[nodiscard]] const ResolutionPlan& resolution() const { return resolution_; }

private:
    void choose_resolution(ZonedTissue& zoned, Zoning& zoning, Device& device);
    void subdivide();
    void plan_on_solved_nodes(ZonedTissue zoned, Zoning& zoning, const Scope& scope, Device& device);
    [[nodiscard]] TrialSettings trial_settings(Device& device) const {
        return {device, case_.method.compiler.scheme, case_.step_ms, case_.prepacing};
    }

    CardiacCase case_;
    std::optional<Zones> user_zones_;
    ResolutionPlan resolution_;
    CardiacPlan plan_;
    std::vector<Unit> recorded_units_;
    TunedConductivities tuned_;
    double device_bytes_ = 0;
};

}  // namespace tecido
