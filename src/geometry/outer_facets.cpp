#include "geometry/outer_facets.hpp"

#include "base/host.hpp"
#include "geometry/mesh/shape_faces.hpp"

namespace tecido {

namespace {

constexpr int most_sides = 6;
/// Of the way from a node to the centre of its side. Much further would leave a curved boundary.
constexpr double sample_depth = 0.25;

/// What `find(slot, found)` appends for all slots, in their order.
template <class Item, class Find>
std::vector<Item> gather(Slot slots, const Find& find) {
    std::vector<std::vector<Item>> parts(slots / Sites::batch_slots + 1);
    parallel_ranges(slots, Sites::batch_slots, [&](std::int64_t begin, std::int64_t end) {
        for (auto slot = static_cast<Slot>(begin); slot < end; ++slot)
            find(slot, parts[begin / Sites::batch_slots]);
    });
    std::vector<Item> items;
    for (const std::vector<Item>& part : parts) items.insert(items.end(), part.begin(), part.end());
    return items;
}

const std::vector<std::vector<int>>& side_rings(Shape shape) {
    static const std::array<std::vector<std::vector<int>>, 3> rings = {
        {{{0}, {1}}, {{0, 1}, {1, 2}, {2, 0}}, {{0, 1}, {1, 2}, {2, 3}, {3, 0}}}};
    return dimension_of(shape) == 3 ? face_rings(shape) : rings[static_cast<int>(shape)];
}

/// Less the nodes that a collapsed element repeats.
ElementSide side_of(const Mesh& mesh, int element, int index) {
    ElementSide side{element};
    for (const int corner : side_rings(mesh.shapes[element])[index]) {
        const int node = mesh.corners_of(element)[corner];
        if (std::ranges::count(side.nodes, node) == 0) side.nodes[side.size++] = node;
    }
    return side;
}

/// The integral of a corner's shape function times the normal that is on the side of `outwards`.
Vector share_of(const Mesh& mesh, const ElementSide& side, int corner, Vector outwards) {
    const auto edge = [&](int from, int to) {
        return difference(mesh.points[side.nodes[(corner + to) % side.size]],
                          mesh.points[side.nodes[(corner + from) % side.size]]);
    };
    Vector along = edge(0, 1);
    if (side.size == 1) return times(1 / length_of(outwards), outwards);
    if (side.size == 2) {
        add_times(outwards, -dot(outwards, along) / dot(along, along), along);
        return times(length_of(along) / 2 / length_of(outwards), outwards);
    }
    Vector across = edge(0, side.size - 1);
    if (side.size == 4) {
        // The normal is linear, so its value a third of the way along both axes gives the integral.
        add_times(along, 0.5, edge(3, 2));
        add_times(across, 0.5, edge(1, 2));
    }
    const Vector share = times(side.size == 4 ? 1.0 / 9 : 1.0 / 6, cross(along, across));
    return dot(share, outwards) < 0 ? times(-1, share) : share;
}

Facet facet_of(const MeshNodes& nodes, const ElementSide& side, int corner) {
    const Mesh& mesh = nodes.tissue().mesh();
    const Site site = nodes.tissue().node_site(side.nodes[corner]);
    Vector to_centre = {};
    for (int other = 0; other < side.size; ++other)
        add_times(to_centre, 1.0 / side.size, difference(mesh.points[side.nodes[other]], site.position_mm));
    Site sample = site;
    add_times(sample.position_mm, sample_depth, to_centre);
    const Vector outwards = difference(to_centre, difference(mesh.centre_of(side.element), site.position_mm));
    const Vector share = share_of(mesh, side, corner, outwards);
    return {nodes.slots_of_nodes()[site.node], site, sample, times(1 / length_of(share), share),
            length_of(share)};
}

}  // namespace

std::vector<Facet> outer_facets(const VoxelGrid& grid) {
    const double area = std::pow(grid.spacing_mm(), grid.dimension() - 1);
    return gather<Facet>(grid.numbering().owned, [&](Slot slot, std::vector<Facet>& facets) {
        if (!grid.is_used(slot)) return;
        const Voxel voxel = grid.voxel_of(slot);
        for (int axis = 0; axis < grid.dimension(); ++axis) {
            for (const int step : {-1, 1}) {
                Voxel beyond = voxel;
                beyond[axis] += step;
                if (grid.slot_of(beyond) >= 0) continue;
                Site site = grid.site_of(voxel);
                site.position_mm[axis] =
                    grid.origin_mm()[axis] + std::max(voxel[axis], beyond[axis]) * grid.spacing_mm();
                Vector normal = {};
                normal[axis] = step;
                facets.push_back({slot, site, site, normal, area});
            }
        }
    });
}

std::vector<ElementSide> outer_sides(const MeshNodes& nodes) {
    const Mesh& mesh = nodes.tissue().mesh();
    // Both copies of an inner side come to the same node, so only short lists need sorting.
    const IndexLists by_slot = IndexLists::collect(nodes.numbering().owned, [&](const auto& put) {
        for (const int element : nodes.elements()) {
            const Shape shape = mesh.shapes[element];
            for (int index = 0; index < std::ssize(side_rings(shape)); ++index) {
                const ElementSide side = side_of(mesh, element, index);
                if (side.size >= dimension_of(shape))
                    put(nodes.slots_of_nodes()[std::ranges::max(side.nodes)], element * most_sides + index);
            }
        }
    });
    return gather<ElementSide>(by_slot.size(), [&](Slot slot, std::vector<ElementSide>& outer) {
        std::vector<std::pair<std::array<int, 4>, int>> keys;
        keys.reserve(by_slot[slot].size());
        for (const int code : by_slot[slot]) {
            keys.emplace_back(side_of(mesh, code / most_sides, code % most_sides).nodes, code);
            std::ranges::sort(keys.back().first);
        }
        std::ranges::sort(keys);
        for (std::size_t at = 0; at < keys.size(); ++at) {
            const auto& [key, code] = keys[at];
            if ((at == 0 || keys[at - 1].first != key) &&
                (at + 1 == keys.size() || keys[at + 1].first != key))
                outer.push_back(side_of(mesh, code / most_sides, code % most_sides));
        }
    });
}

MeshFacets outer_facets(const MeshNodes& nodes) {
    const std::vector<ElementSide> sides = outer_sides(nodes);
    const IndexLists by_slot = IndexLists::collect(nodes.numbering().owned, [&](const auto& put) {
        for (int at = 0; at < std::ssize(sides); ++at) {
            for (int corner = 0; corner < sides[at].size; ++corner)
                put(nodes.slots_of_nodes()[sides[at].nodes[corner]], 4 * at + corner);
        }
    });
    MeshFacets outer;
    for (const int code : by_slot.entries) {
        const Facet facet = facet_of(nodes, sides[code / 4], code % 4);
        if (!std::isnormal(facet.area)) continue;  // between nodes that coincide
        outer.facets.push_back(facet);
        outer.sides.push_back(sides[code / 4]);
    }
    return outer;
}

}  // namespace tecido
