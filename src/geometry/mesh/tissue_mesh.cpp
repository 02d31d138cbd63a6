#include "geometry/mesh/tissue_mesh.hpp"

#include <algorithm>

#include "base/host.hpp"
#include "base/quantile.hpp"
#include "geometry/mesh/shape_functions.hpp"

namespace tecido {

namespace {

/// Whether an element is no thicker than the rounding of its corners, which many files hold as floats.
bool is_flat(double thickness, double extent, double distance_from_origin) {
    return !(thickness > std::clamp(5e-7 * distance_from_origin, 1e-9 * extent, 1e-3 * extent));
}

}  // namespace

double median_edge(const Mesh& mesh) {
    std::vector<double> lengths;
    const int stride = 1 + mesh.elements() / 50000;
    for (int element = 0; element < mesh.elements(); element += stride) {
        // In every shape, each of the first three corners has an edge to the next.
        const std::span<const int> nodes = mesh.corners_of(element);
        for (std::size_t corner = 1; corner < std::min<std::size_t>(nodes.size(), 3); ++corner) {
            const double length =
                length_of(difference(mesh.points[nodes[corner]], mesh.points[nodes[corner - 1]]));
            if (length > 0) lengths.push_back(length);
        }
    }
    return quantile(lengths, 0.5).value_or(0);
}

TissueMesh::TissueMesh(Mesh mesh, bool is_network, const std::vector<bool>& left_out)
    : mesh_(std::move(mesh)),
      is_network_(is_network),
      roles_(mesh_.elements(), Role::tissue),
      sizes_(mesh_.elements(), 1),
      dimensions_(mesh_.nodes()),
      spacing_mm_(median_edge(mesh_)) {
    elements_of_node_ = mesh_.elements_at_nodes([](int /*element*/) { return true; });
    if (!is_network) measure_elements();
    for (std::size_t element = 0; element < left_out.size(); ++element) {
        if (left_out[element]) roles_[element] = Role::left_out;
    }
    find_labels_and_joints();
}

void TissueMesh::prefetch_corners(std::span<const int> elements) const {
    for (const int element : elements) {
        __builtin_prefetch(&mesh_.first_corner[element]);
        __builtin_prefetch(&mesh_.shapes[element]);
    }
    for (const int element : elements) __builtin_prefetch(&mesh_.corners[mesh_.first_corner[element]]);
}

void TissueMesh::measure_elements() {
    constexpr int grain = 1 << 14;
    std::vector<std::vector<int>> twisted(mesh_.elements() / grain + 1);
    parallel_ranges(mesh_.elements(), grain, [&](std::int64_t begin, std::int64_t end) {
        for (auto element = static_cast<int>(begin); element < end; ++element) {
            const std::span<const int> nodes = mesh_.corners_of(element);
            for (const int node : mesh_.corners_of(std::min(element + 6, mesh_.elements() - 1)))
                __builtin_prefetch(&mesh_.points[node]);
            double extent = 0;
            for (const int node : nodes)
                extent = std::max(extent, length_of(difference(mesh_.points[node], mesh_.points[nodes[0]])));
            const ElementSamples samples(mesh_, element);
            sizes_[element] = samples.size();
            if (is_flat(samples.thickness(), extent, extent + length_of(mesh_.points[nodes[0]]))) {
                roles_[element] = Role::flat;
            } else if (samples.is_twisted()) {
                twisted[begin / grain].push_back(element);
            }
        }
    });
    for (const std::vector<int>& part : twisted) twisted_.insert(twisted_.end(), part.begin(), part.end());
}

bool TissueMesh::lies_on_another(int element) const {
    const std::span<const int> nodes = mesh_.corners_of(element);
    return std::ranges::any_of(elements_at(nodes[0]), [&](int other) {
        // What the user keeps is tissue, even if it lies on what they leave out.
        return (roles_[other] != Role::left_out || roles_[element] == Role::left_out) &&
               dimension_of(mesh_.shapes[other]) > dimension_of(mesh_.shapes[element]) &&
               std::ranges::all_of(
                   nodes, [&](int node) { return std::ranges::count(mesh_.corners_of(other), node) > 0; });
    });
}

void TissueMesh::find_labels_and_joints() {
    for (int element = 0; element < mesh_.elements(); ++element) {
        const auto dimension = static_cast<std::uint8_t>(dimension_of(mesh_.shapes[element]));
        if (dimension < 3 && !is_network_ && lies_on_another(element)) roles_[element] = Role::label;
        if (roles_[element] != Role::tissue) continue;
        for (const int node : mesh_.corners_of(element))
            dimensions_[node] = std::max(dimensions_[node], dimension);
    }
    for (int element = 0; element < mesh_.elements(); ++element) {
        if (mesh_.shapes[element] != Shape::line ||
            (roles_[element] != Role::tissue && roles_[element] != Role::flat))
            continue;
        // A line of zero length between two nodes is meant to tie them, as where layers coincide.
        const std::span<const int> ends = mesh_.corners_of(element);
        const int least = roles_[element] == Role::flat ? 1 : 2;
        if (ends[0] != ends[1] && dimensions_[ends[0]] >= least && dimensions_[ends[1]] >= least)
            roles_[element] = Role::joint;
    }
}

bool TissueMesh::is_bulk_at(int element, int node) const {
    return roles_[element] == Role::tissue && dimension_of(mesh_.shapes[element]) == dimensions_[node];
}

double TissueMesh::area_at(int node) const {
    double share = 0;
    for (const int element : elements_at(node)) {
        if (is_bulk_at(element, node)) share += sizes_[element] / corner_count(mesh_.shapes[element]);
    }
    return std::pow(share, 2.0 / dimensions_[node]);
}

}  // namespace tecido
