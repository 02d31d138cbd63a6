#include "discretize/ventricles/meridians.hpp"

namespace tecido {

namespace {

std::vector<int> nodes_under(const CoarseWall& coarse, const Wall& wall, std::span<const int> faces) {
    std::vector<int> nodes;
    for (const int number : faces) {
        const WallFace& face = wall.faces[number];
        // A mesh's face may span several cells.
        for (const int corner : std::span(face.nodes).first(wall.is_of_voxels ? 1 : face.size)) {
            const Vector ray_mm = difference(wall.sites[corner].position_mm, face.centre_mm);
            const auto steps = static_cast<int>(std::ceil(2 * length_of(ray_mm) / coarse.spacing_mm));
            for (int step = 0; step <= steps; ++step) {
                Point point_mm = face.centre_mm;
                add_times(point_mm, 1.0 * step / std::max(steps, 1), ray_mm);
                nodes.push_back(coarse.node_at(point_mm));
            }
        }
    }
    std::erase(nodes, -1);
    return nodes;
}

/// Those around the line through the wall at the apex.
std::vector<int> apical_nodes(const CoarseWall& coarse, const VentricleAxes& axes) {
    const Vector line_mm = difference(axes.tip_mm, axes.apex_mm);
    std::vector<int> nodes;
    for (int node = 0; node < coarse.nodes(); ++node) {
        Vector offset_mm = difference(coarse.sites[node].position_mm, axes.apex_mm);
        add_times(offset_mm,
                  -std::clamp(dot(offset_mm, line_mm) / (dot(line_mm, line_mm) + 1e-30), -0.2, 1.2), line_mm);
        if (length_of(offset_mm) < coarse.spacing_mm) nodes.push_back(node);
    }
    return nodes;
}

}  // namespace

Meridians::Meridians(const Wall& wall, const WallLattice& lattice, const VentricleSurfaces& surfaces,
                     const VentricleAxes& axes)
    // The wider wall also joins voxels that share only an edge.
    : coarse_(lattice, [&](int cell) {
          const auto reaches_wall = [&](int step) { return lattice.is_solid(cell + step); };
          return !lattice.is_on_border(cell) &&
                 (lattice.is_solid(cell) || std::ranges::any_of(lattice.steps(), reaches_wall));
      }) {
    const std::array<WallBoundary, 2> ends = {
        {{.nodes = nodes_under(coarse_, wall, surfaces.base)},
         {.nodes = surfaces.apical_cut.empty() ? apical_nodes(coarse_, axes)
                                               : nodes_under(coarse_, wall, surfaces.apical_cut)}}};
    const std::vector<float> potential = std::move(solve_laplace(coarse_, ends)[0]);
    gradients_ = gradient_of(coarse_, potential);
    shares_ = share_of_path(coarse_, potential, gradients_, ends[1].nodes, ends[0].nodes);
}

Vector Meridians::to_base(const Point& point_mm) const {
    Vector sum = {};
    coarse_.interpolate(point_mm,
                        [&](int node, double weight) { add_times(sum, weight, widened(gradients_[node])); });
    return sum;
}

}  // namespace tecido
