#pragma once

#include "case/domain/domain.hpp"
#include "physics/cardiac/front/front_calibration.hpp"
#include "physics/cardiac/purkinje/placed_tree.hpp"

namespace tecido {

/// The muscle that a junction excites: enough to start a wave, whatever the spacing.
struct JunctionPatch {
    struct Node {
        Slot slot;
        double travel_ms;  ///< of a plane wave, from the junction
    };

    std::vector<Node> nodes;  ///< the nearest first
    std::vector<Slot> around;
};

/// The muscle on the nodes that are solved.
struct JunctionMuscle {
    const MuscleFinder& finder;
    Domain::Mapper map_of;
    std::function<PlaneWave(Slot)> wave_at;
};

/// One for each of a tree's junctions.
std::vector<JunctionPatch> find_patches(const PlacedTree& tree, const JunctionMuscle& muscle);

}  // namespace tecido
