#include "physics/potential/corner_facets.hpp"

#include "base/gather_ranges.hpp"
#include "geometry/outer_facets.hpp"

namespace tecido {

namespace {

/// A corner's part of a voxel's outer face.
struct FaceShare {
    const Facet* face;
    int choice;
    Vector corner;  ///< in spacings from the voxel's centre
    Vector area;    ///< times the normal
    double conductivity;
    bool is_metal;
};

struct MergedFacet : Facet {
    int choice = -1;
    double depth_ohm_m2 = 0;
    double value = 0;
};

/// The current peaks at the rim of a metal, and held corners would put that rim a third of a spacing too far
/// out. So they are joined to the metal by a resistance, which grows with the bare share of the surface
/// around them.
double rim_resistivity_ohm_m(const Facet& metal, double conductivity, std::span<const FaceShare> around) {
    constexpr double fitted_to_discs = 0.42;
    // A metal that ends at an outer edge, or at an insulator, has no peak.
    constexpr double least_cosine = 0.7;
    double whole = 1e-300;
    double bare = 0;
    for (const FaceShare& share : around) {
        const double area = length_of(share.area);
        if (dot(share.area, metal.normal) < least_cosine * area) continue;
        whole += area;
        if (!share.is_metal) bare += area * std::min(1.0, share.conductivity / conductivity);
    }
    return fitted_to_discs * bare / whole / conductivity;
}

/// A potential is that at the corner. Anything else is that of the whole face, which is sure to lie where the
/// boundary was asked for.
double value_of(const Boundary& boundary, const FaceShare& share, const Point& corner_mm) {
    const Site& face = share.face->site;
    if (boundary.value.is_uniform()) return boundary.value.at(Point{});
    const double at_corner =
        boundary.kind == Boundary::Kind::potential ? boundary.value.at(Site{corner_mm, face.node}) : NAN;
    return std::isfinite(at_corner) ? at_corner : boundary.value.finite_at({&face, 1})[0];
}

void merge_shares(const VoxelGrid& grid, std::span<const Boundary> boundaries, Slot row,
                  std::span<const FaceShare> shares, std::vector<MergedFacet>& found) {
    for (const FaceShare& first : shares) {
        if (&*std::ranges::find(shares, first.choice, &FaceShare::choice) != &first) continue;
        MergedFacet facet{{row, grid.site(first.face->row), first.face->sample}, first.choice};
        for (int axis = 0; axis < grid.dimension(); ++axis)
            facet.site.position_mm[axis] += grid.spacing_mm() * first.corner[axis];
        for (const FaceShare& share : shares) {
            if (share.choice != first.choice) continue;
            const double area = length_of(share.area);
            facet.area += area;
            if (first.choice >= 0 && area > 0)
                facet.value +=
                    area / facet.area *
                    (value_of(boundaries[first.choice], share, facet.site.position_mm) - facet.value);
            add_times(facet.normal, 1, share.area);
        }
        facet.normal = times(1 / std::max(length_of(facet.normal), 1e-300), facet.normal);
        if (first.is_metal)
            facet.depth_ohm_m2 =
                grid.spacing_mm() * metres_per_mm * rim_resistivity_ohm_m(facet, first.conductivity, shares);
        if (facet.area > 0) found.push_back(facet);
    }
}

}  // namespace

CornerFacets find_corner_facets(const SurfaceNet& net, const CornerRows& rows,
                                std::span<const Boundary> boundaries,
                                const std::function<double(Slot)>& conductivity_of) {
    const VoxelGrid& grid = net.box().grid();
    const std::vector<Facet> faces = outer_facets(grid);
    const std::vector<int> choices = choose_boundaries(claims_of(boundaries), faces);
    const auto voxel_of = [&](const Facet& face) { return net.box().number_of(grid.voxel_of(face.row)); };
    const IndexLists codes = IndexLists::collect(rows.numbering().owned, [&](const auto& put) {
        for (int at = 0; at < std::ssize(faces); ++at) {
            const PaddedBox::Number voxel = voxel_of(faces[at]);
            for (int corner = 0; corner < 8; ++corner) {
                if (dot(Hexahedron::cube_corner(corner), faces[at].normal) > 0)
                    put(rows.row_at(voxel, corner), 8 * at + corner);
            }
        }
    });
    const auto merge = [&](std::int64_t begin, std::int64_t end, std::vector<MergedFacet>& found) {
        std::vector<FaceShare> shares;
        for (auto row = static_cast<Slot>(begin); row < end; ++row) {
            shares.clear();
            for (const int code : codes[row]) {
                const Facet& face = faces[code / 8];
                const int choice = choices[code / 8];
                const Hexahedron shape = net.shape_of(voxel_of(face));
                shares.push_back({&face, choice, shape.corners[code % 8],
                                  times(face.area, shape.face_share(code % 8, axis_across(face))),
                                  conductivity_of(face.row), choice >= 0 && boundaries[choice].is_metal()});
            }
            merge_shares(grid, boundaries, row, shares, found);
        }
    };
    CornerFacets outer;
    const LargeVector<MergedFacet> merged = gather_ranges<MergedFacet>(codes.size(), merge);
    outer.facets.assign(merged.begin(), merged.end());
    std::vector<int> of_facets(merged.size());
    for (int at = 0; at < std::ssize(merged); ++at) {
        // A site goes by the number of its facet.
        outer.facets[at].site.element = at;
        of_facets[at] = merged[at].choice;
        outer.depths_ohm_m2.push_back(merged[at].depth_ohm_m2);
    }
    std::vector<Boundary> averaged(boundaries.begin(), boundaries.end());
    for (Boundary& each : averaged)
        each.value = Field::from_source([&](const Site& site) { return merged[site.element].value; },
                                        each.value.place());
    outer.conditions = assign_boundaries(averaged, outer.facets, std::move(of_facets), grid.dimension());
    return outer;
}

}  // namespace tecido
