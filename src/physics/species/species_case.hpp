#pragma once

#include "case/case.hpp"
#include "geometry/boundary_choice.hpp"
#include "physics/species/step_counts.hpp"

namespace tecido {

/// What a named boundary does to one species.
struct SpeciesWall {
    BoundaryClaim claim;
    Named species;
    std::optional<DimensionedField> value;  ///< at the wall or, with a transfer coefficient, beyond it
    std::optional<DimensionedField> transfer;
    std::optional<DimensionedField> flux;  ///< inwards
    bool has_outflow = false;              ///< whether the species' velocity takes it out
};

/// A case of reaction and diffusion, read and checked as far as it can be without a device. Its coefficients
/// and walls may use the model's variables; see ModelVariable.
struct SpeciesCase : SpatialCase {
    std::vector<Named> listed;    ///< all names that stand for species
    std::vector<Named> recorded;  ///< other variables of the model
    std::vector<SpeciesWall> walls;
    std::array<bool, 3> is_periodic = {};
    StepControl control;
    bool tempers_slivers = true;
    bool is_upwind = false;

    /// 0 if the axis is not periodic.
    [[nodiscard]] double period_mm(int axis) const {
        return is_periodic.at(axis) ? anatomy.shape.voxels.at(axis) * anatomy.shape.spacing_mm : 0;
    }
};

SpeciesCase read_species_case(CaseFile file);

}  // namespace tecido
