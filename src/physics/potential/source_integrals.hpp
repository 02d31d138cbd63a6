#pragma once

// What the sources give each node.

#include "physics/potential/potential_system.hpp"

namespace tecido {

/// A simplex, which shares its source among the rows of its corners by their shape functions.
struct SourceCell {
    std::array<Point, 4> corners_mm;
    std::array<Slot, 4> rows;
    Site site;  ///< that has its data
    int zone = 0;
};

struct SourceCells {
    int dimension = 3;
    int items = 0;
    std::function<int(int item)> zone_of;  ///< -1 if the item is not in use
    std::function<void(int item, std::vector<SourceCell>& cells)> append;
};

/// Adds the integrals of each zone's density. Cells are halved wherever that is not resolved, so a source may
/// be far narrower than they are.
void add_densities(const SourceCells& cells, std::span<const Field> densities, std::span<double> sources_A);

/// `weights_at` gives the rows that share a point, or none if it is outside. A dipole's poles lie `gap_mm`
/// apart.
void add_point_sources(std::span<const PointSource> points,
                       const std::function<SparseRow(const Point&)>& weights_at, double gap_mm,
                       std::span<double> sources_A);

}  // namespace tecido
