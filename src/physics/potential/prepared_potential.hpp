#pragma once

#include "physics/potential/cloud_system.hpp"
#include "physics/potential/solved_potential.hpp"
#include "run/physics.hpp"

namespace tecido {

extern const Physics potential_physics;

/// A potential problem with one part's rows assembled on its device. Its maps are by row.
class PreparedPotential final : public PreparedCase {
public:
    PreparedPotential(PotentialCase source, const Part& part);

    [[nodiscard]] const PotentialCase& settings() const { return settings_; }
    [[nodiscard]] const PotentialSystem& system() const { return *system_; }
    /// Null unless the method is MLPG5.
    [[nodiscard]] const CloudSystem* cloud() const { return dynamic_cast<const CloudSystem*>(system_.get()); }
    /// What is taken from all of the system's potentials, so that a common bias costs no digits.
    [[nodiscard]] double reference_V() const { return reference_V_; }
    /// By electrode.
    [[nodiscard]] const std::vector<FacetConditions>& lead_conditions() const { return lead_conditions_; }
    /// Relative, of the energy. Only fitted elements have one.
    [[nodiscard]] std::optional<double> estimated_error() const { return estimated_error_; }
    [[nodiscard]] double compile_s() const { return compile_s_; }
    /// Fitting elements takes a solve, which one run need not repeat. Null otherwise.
    [[nodiscard]] std::unique_ptr<SolvedPotential> take_solution() const { return std::move(solved_); }

    [[nodiscard]] const Case& source() const override { return settings_; }
    [[nodiscard]] std::string describe() const override;
    [[nodiscard]] std::string kernel_source(const Device& device) const override;
    [[nodiscard]] std::unique_ptr<Simulation> simulate(Run& run) const override;
    [[nodiscard]] Observers observers() const override;
    [[nodiscard]] std::unique_ptr<FieldOutput> output() const override;
    [[nodiscard]] std::string map_extension() const override;

private:
    /// Refines the elements until the error is within the tolerance.
    void fit_system(PotentialProblem& problem, const Part& part);
    /// Refuses what the system shows to be wrong or too large.
    void check_system(const Part& part) const;

    PotentialCase settings_;
    double reference_V_ = 0;
    std::unique_ptr<PotentialSystem> system_;
    mutable std::unique_ptr<SolvedPotential> solved_;
    std::optional<double> estimated_error_;
    double compile_s_ = 0;
    std::vector<FacetConditions> lead_conditions_;
};

/// A problem on voxels or a mesh. Its rows are the domain's slots, padding included. The domain must outlive
/// it.
std::unique_ptr<PotentialSystem> make_domain_system(Device& device, const Anatomy& anatomy,
                                                    const Domain& domain, const PotentialProblem& problem);

/// The names of its maps. A lead field has that of its electrode.
inline constexpr const char* electric_potential_map = "potential_V";
inline constexpr const char* gradient_map = "gradient";
inline constexpr std::array gradient_part_maps = {"gradient_x", "gradient_y", "gradient_z"};

}  // namespace tecido
