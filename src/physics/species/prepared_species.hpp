#pragma once

#include "physics/species/species_case.hpp"
#include "physics/species/species_plan.hpp"
#include "run/physics.hpp"

namespace tecido {

extern const Physics species_physics;

/// A case of reaction and diffusion. Each species is a map.
struct PreparedSpecies final : PreparedCase {
    PreparedSpecies(SpeciesCase source, const Part& part);

    [[nodiscard]] const Case& source() const override { return settings; }
    [[nodiscard]] std::string describe() const override;
    [[nodiscard]] std::string kernel_source(const Device& device) const override;
    [[nodiscard]] std::unique_ptr<Simulation> simulate(Run& run) const override;
    [[nodiscard]] Observers observers() const override;

    [[nodiscard]] double device_bytes() const { return plan->device_bytes(geometry().numbering()); }

    SpeciesCase settings;
    std::vector<std::string> names;  ///< of the species, and then of the recorded variables
    std::optional<SpeciesPlan> plan;

private:
    void check_diffusion_limit() const;
    void require_memory_to_run(const Device& device) const;
};

}  // namespace tecido
