#pragma once

#include "case/domain/scar_finder.hpp"
#include "physics/cardiac/purkinje/purkinje_settings.hpp"

namespace tecido {

/// Finds the nodes of muscle that are nearest to many points.
class MuscleFinder {
public:
    /// The first two must outlive it. `has_cells` may be empty.
    MuscleFinder(const Geometry& geometry, const ScarFinder& scar, std::function<bool(Slot)> has_cells = {});

    /// Empty if there is none within about two spacings.
    [[nodiscard]] std::optional<Slot> nearest(const Point& point_mm) const;
    [[nodiscard]] bool is_in_scar(const Point& point_mm) const;
    [[nodiscard]] const Geometry& geometry() const { return geometry_; }
    [[nodiscard]] bool has_cells(Slot slot) const { return !has_cells_ || has_cells_(slot); }

private:
    const Geometry& geometry_;
    const ScarFinder& scar_;
    std::function<bool(Slot)> has_cells_;
    double reach_mm_;
    // Of a mesh.
    std::vector<Slot> slots_;
    std::vector<Point> points_mm_;
    std::optional<PointTree> tree_;
};

/// A tree in its heart.
struct PlacedTree {
    struct Junction {
        int node;
        Slot slot;  ///< the nearest of the muscle
    };

    std::vector<Site> sites;   ///< by node: its own position, and the data of the muscle near it
    std::vector<bool> is_cut;  ///< by edge
    std::vector<Junction> junctions;
    std::vector<std::vector<int>> stimulated;  ///< the nodes under each stimulus
};

/// Refuses a tree that lies away from the muscle, and a condition that selects none of it.
PlacedTree place_tree(const PurkinjeSettings& settings, const MuscleFinder& muscle);

/// A line for `tecido check`.
std::string describe_tree(const PurkinjeSettings& settings, const PlacedTree& placed);

}  // namespace tecido
