#pragma once

#include "case/case.hpp"
#include "discretize/meshless/mlpg_settings.hpp"
#include "linalg/general_solver.hpp"
#include "physics/potential/potential_system.hpp"

namespace tecido {

/// A potential problem, read and checked as far as it can be without its nodes. A layer's `tissue` may have a
/// "coefficient" and a "source", in SI units, and a "fibre" and a "sheet".
struct PotentialCase : SpatialCase {
    bool is_conductor = false;  ///< or else a dielectric
    std::vector<Boundary> boundaries;
    std::vector<Probe> electrodes;
    std::vector<PointSource> point_sources;
    bool is_fitted = false;    ///< whether elements are fitted to the formulas of its cloud or box
    bool may_coarsen = false;  ///< whether those may be larger than its voxels
    bool is_smoothed = false;  ///< whether other voxels lose their staircases
    double tolerance = 0;      ///< for their relative error of the energy
    std::optional<MlpgSettings> meshless;  ///< for any other cloud
    GeneralSettings solver;

    [[nodiscard]] bool has_sources() const;
    /// Whether any potential is fixed.
    [[nodiscard]] bool has_ground() const;
};

PotentialCase read_potential_case(CaseFile file);

}  // namespace tecido
