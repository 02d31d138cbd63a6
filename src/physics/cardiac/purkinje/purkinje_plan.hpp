#pragma once

#include "geometry/mesh/mesh_nodes.hpp"
#include "physics/cardiac/cardiac_case.hpp"
#include "physics/cardiac/kernels/junctions.hpp"
#include "physics/cardiac/purkinje/junction_patches.hpp"

namespace tecido {

/// The nodes on one side of the junctions, and what drives each.
struct JunctionSide {
    std::map<Slot, std::vector<kernel::JunctionLink>> links;
    kernel::JunctionPulse pulse = {};
};

/// The cells of all of a case's trees, as one tissue beside the muscle.
struct PurkinjePlan {
    std::unique_ptr<TissueMesh> lattice;
    std::unique_ptr<MeshNodes> nodes;
    CardiacPlan fibres;
    JunctionSide into_muscle;
    JunctionSide into_fibres;
    std::vector<PlacedTree> trees;
    std::vector<std::vector<Slot>> slots_of;          ///< for each node of each tree
    std::vector<std::vector<JunctionPatch>> patches;  ///< for each junction of each tree

    [[nodiscard]] std::string describe(const CardiacCase& source) const;
};

/// `plan` is that of the muscle.
PurkinjePlan plan_purkinje(const CardiacCase& source, const CardiacPlan& plan, const JunctionMuscle& muscle,
                           const TrialSettings& trials);

}  // namespace tecido
