#include "geometry/mesh/welding.hpp"

#include <bit>
#include <set>
#include <unordered_map>
#include <utility>

#include "geometry/mesh/tissue_mesh.hpp"

namespace tecido {

namespace {

std::uint64_t hash_of_cell(const Vector& cell) {
    std::uint64_t hash = 0;
    // Adding 0 turns -0 into 0.
    for (const double index : cell)
        hash = std::rotl((hash ^ std::bit_cast<std::uint64_t>(index + 0.0) >> 20) * 0x9E3779B97F4A7C15, 27);
    return hash;
}

bool is_mostly_loose(const Mesh& mesh) {
    std::vector<int> uses(mesh.nodes());
    for (const int node : mesh.corners) ++uses[node];
    std::int64_t loose = 0;
    for (int element = 0; element < mesh.elements(); ++element)
        loose += std::ranges::all_of(mesh.corners_of(element), [&](int node) { return uses[node] == 1; });
    return 2 * loose > mesh.elements();
}

/// Whether welding would lay one element on another, as it would the two layers of a bilayer.
bool would_stack_elements(const Mesh& mesh, const std::vector<int>& twins) {
    std::vector<bool> is_welded(mesh.nodes());
    for (int node = 0; node < mesh.nodes(); ++node) {
        if (twins[node] != node) is_welded[node] = is_welded[twins[node]] = true;
    }
    const int highest = dimension_of(std::ranges::max(mesh.shapes, {}, dimension_of));
    std::set<CornerKey> seen;
    std::int64_t all = 0;
    std::int64_t stacked = 0;
    for (int element = 0; element < mesh.elements(); ++element) {
        if (dimension_of(mesh.shapes[element]) != highest) continue;
        ++all;
        std::vector<int> nodes(mesh.corners_of(element).begin(), mesh.corners_of(element).end());
        if (!std::ranges::all_of(nodes, [&](int node) { return is_welded[node]; })) continue;
        for (int& node : nodes) node = twins[node];
        stacked += !seen.insert(corner_key(nodes)).second;
    }
    return 10 * stacked > all;
}

}  // namespace

std::vector<int> find_twins(std::span<const Point> points, double tolerance) {
    const double side = std::max(8 * tolerance, 1e-100);
    std::unordered_multimap<std::uint64_t, int> firsts_in_cell;
    std::vector<int> twins(points.size());
    for (int node = 0; node < std::ssize(points); ++node) {
        const Point& point = points[node];
        const auto cell = [&](double shift) {
            return Vector{std::round((point[0] + shift) / side), std::round((point[1] + shift) / side),
                          std::round((point[2] + shift) / side)};
        };
        const std::array<Vector, 2> ends = {cell(-tolerance), cell(tolerance)};
        const int straddled =
            (ends[0][0] != ends[1][0]) + 2 * (ends[0][1] != ends[1][1]) + 4 * (ends[0][2] != ends[1][2]);
        twins[node] = node;
        for (int corner = 0; corner < 8; ++corner) {
            if ((corner & ~straddled) != 0) continue;
            auto [entry, end] = firsts_in_cell.equal_range(
                hash_of_cell({ends[corner & 1][0], ends[corner >> 1 & 1][1], ends[corner >> 2][2]}));
            for (; entry != end; ++entry) {
                if (length_of(difference(points[entry->second], point)) <= tolerance)
                    twins[node] = std::min(twins[node], entry->second);
            }
        }
        if (twins[node] == node) firsts_in_cell.emplace(hash_of_cell(cell(0)), node);
    }
    return twins;
}

std::vector<int> find_twins(const Mesh& mesh) { return find_twins(mesh.points, 1e-3 * median_edge(mesh)); }

std::vector<int> find_accidental_twins(const Mesh& mesh) {
    std::vector<int> unchanged(mesh.nodes());
    std::iota(unchanged.begin(), unchanged.end(), 0);
    if (is_mostly_loose(mesh)) return find_twins(mesh);
    if (mesh.piece_starts.size() < 2 || mesh.shapes.empty()) return unchanged;

    std::vector<int> twins = find_twins(mesh);
    std::vector<bool> is_used(mesh.nodes());
    for (const int node : mesh.corners) is_used[node] = true;
    // A place that one piece has twice is doubled on purpose.
    std::vector<std::ptrdiff_t> last_piece(mesh.nodes(), -1);
    std::vector<bool> is_meant(mesh.nodes());
    for (int node = 0; node < mesh.nodes(); ++node) {
        if (!is_used[node]) continue;
        const std::ptrdiff_t piece =
            std::ranges::upper_bound(mesh.piece_starts, node) - mesh.piece_starts.begin();
        if (std::exchange(last_piece[twins[node]], piece) == piece) is_meant[twins[node]] = true;
    }
    for (int node = 0; node < mesh.nodes(); ++node) {
        if (is_meant[twins[node]]) twins[node] = node;
    }
    return would_stack_elements(mesh, twins) ? unchanged : twins;
}

void weld_nodes(Mesh& mesh, const std::vector<int>& twins) {
    std::vector<int> kept;
    std::vector<int> new_number(mesh.nodes());
    for (int node = 0; node < mesh.nodes(); ++node) {
        new_number[node] = twins[node] == node ? static_cast<int>(kept.size()) : new_number[twins[node]];
        if (twins[node] == node) kept.push_back(node);
        mesh.points[new_number[node]] = mesh.points[twins[node] == node ? node : new_number[node]];
    }
    for (DataArray& array : mesh.node_data) {
        DataArray welded = pick_items(array, kept);
        const std::size_t width = array.components;
        for (std::size_t at = 0; array.kind == DataArray::Kind::set && at < array.values.size(); ++at) {
            if (array.values[at] == 1) welded.values[new_number[at / width] * width + at % width] = 1;
        }
        array = std::move(welded);
    }
    mesh.points.resize(kept.size());
    for (int& node : mesh.corners) node = new_number[node];
    mesh.piece_starts.clear();
}

CornerKey corner_key(std::span<const int> corners) {
    CornerKey key;
    key.fill(-1);
    std::ranges::partial_sort_copy(corners, key);
    return key;
}

void keep_elements(Mesh& mesh, std::span<const int> elements) {
    Mesh kept;
    for (const int element : elements)
        kept.add_element(mesh.shapes[element], mesh.corners_of(element), mesh.tags[element]);
    mesh.shapes = std::move(kept.shapes);
    mesh.corners = std::move(kept.corners);
    mesh.first_corner = std::move(kept.first_corner);
    mesh.tags = std::move(kept.tags);
    for (DataArray& array : mesh.element_data) array = pick_items(array, elements);
}

}  // namespace tecido
