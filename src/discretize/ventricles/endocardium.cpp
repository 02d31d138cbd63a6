#include "discretize/ventricles/endocardium.hpp"

#include <map>

namespace tecido {

namespace {

/// Calls `visit(point, node)` all over a triangle of a wall's nodes, with the nearest of its corners.
template <class Visit>
void cover_triangle(const Wall& wall, const std::array<int, 3>& nodes, double spacing_mm,
                    const Visit& visit) {
    const auto corner_mm = [&](int corner) { return wall.sites[nodes.at(corner % 3)].position_mm; };
    double longest_mm = 0;
    for (int corner = 0; corner < 3; ++corner)
        longest_mm = std::max(longest_mm, length_of(difference(corner_mm(corner), corner_mm(corner + 1))));
    const int rows = std::max(1, static_cast<int>(std::ceil(longest_mm / spacing_mm)));
    for (int row = 0; row < rows; ++row) {
        for (int column = 0; row + column < rows; ++column) {
            const std::array shares = {row + 1.0 / 3, column + 1.0 / 3, rows - row - column - 2.0 / 3};
            Point point_mm = {};
            for (int corner = 0; corner < 3; ++corner)
                add_times(point_mm, shares.at(corner) / rows, corner_mm(corner));
            visit(point_mm, nodes.at(std::ranges::max_element(shares) - shares.begin()));
        }
    }
}

}  // namespace

Endocardium sample_endocardium(const Wall& wall, std::span<const int> faces) {
    constexpr double samples_across = 150;
    Endocardium samples{
        .spacing_mm = std::max(wall.size_mm() / samples_across, wall.is_of_voxels ? wall.spacing_mm : 0)};
    struct Bin {
        Point sum_mm;
        Vector outwards;
        double count;
        int node;
    };
    std::map<Voxel, Bin> bins;
    for (const int index : faces) {
        const WallFace& face = wall.faces[index];
        const auto add = [&](const Point& point_mm, int node) {
            Voxel cell;
            // The offset keeps the faces of voxels off the borders of the bins.
            for (int axis = 0; axis < 3; ++axis)
                cell.at(axis) = static_cast<int>(
                    (point_mm.at(axis) - wall.bounds_mm.low.at(axis)) / samples.spacing_mm + 2.137);
            Bin& bin = bins.try_emplace(cell, Bin{.node = node}).first->second;
            add_times(bin.sum_mm, 1, point_mm);
            add_times(bin.outwards, 1, face.outwards);
            ++bin.count;
        };
        if (wall.is_of_voxels) add(face.centre_mm, face.nodes[0]);
        for (int corner = 2; corner < face.size && !wall.is_of_voxels; ++corner)
            cover_triangle(wall, {face.nodes[0], face.nodes.at(corner - 1), face.nodes.at(corner)},
                           samples.spacing_mm / 2, add);
    }
    for (const auto& [cell, bin] : bins) {
        const std::optional<Vector> normal = unit_across(bin.outwards, {});
        if (!normal) continue;
        samples.points_mm.push_back(times(1 / bin.count, bin.sum_mm));
        samples.normals.push_back(*normal);
        samples.sites.push_back(wall.sites[bin.node]);
    }
    return samples;
}

}  // namespace tecido
