#include "discretize/ventricles/surfaces.hpp"

#include <numbers>

#include "base/quantile.hpp"
#include "discretize/ventricles/face_graph.hpp"
#include "geometry/nearest_points.hpp"

namespace tecido {

namespace {

/// At most about so many of some faces, evenly by their order.
std::vector<int> sample_of(std::span<const int> faces, std::size_t most) {
    std::vector<int> sample;
    for (std::size_t at = 0; at < faces.size(); at += faces.size() / most | 1) sample.push_back(faces[at]);
    return sample;
}

/// Of the thinner part of the wall behind an endocardium, since both ventricles share the septum.
double thickness_behind(const Wall& wall, std::span<const int> inner, std::span<const int> outer) {
    const std::vector<Point> known = wall.centres_of(sample_of(outer, 20000));
    const std::vector<Point> wanted = wall.centres_of(sample_of(inner, 2000));
    const Matching matching = match_points(known, wanted);
    std::vector<double> distances_mm(wanted.size());
    for (std::size_t at = 0; at < wanted.size(); ++at)
        distances_mm[at] = length_of(difference(wanted[at], known[matching.nearest[at]]));
    return quantile(distances_mm, 0.25).value();
}

double extent_of(const Wall& wall, std::span<const int> faces) {
    const auto [low, high] = bounds_of(wall.centres_of(faces));
    return length_of(difference(high, low));
}

/// The faces that lie within a depth of the plane that touches some from one side.
std::vector<int> outermost_faces(const Wall& wall, std::span<const int> faces, const Vector& outwards,
                                 double depth_mm) {
    double furthest_mm = -HUGE_VAL;
    for (const int face : faces)
        furthest_mm = std::max(furthest_mm, dot(wall.faces[face].centre_mm, outwards));
    std::vector<int> found;
    for (const int face : faces) {
        if (dot(wall.faces[face].centre_mm, outwards) > furthest_mm - depth_mm) found.push_back(face);
    }
    return found;
}

/// The faces of a cavity's lining where it ends, around one hole in the wall.
struct Opening {
    std::vector<int> ring;
    std::int8_t cavity = 0;
    Point centre_mm = {};
    double radius_mm = 0;
};

/// Gives each face the space that it looks into, and then takes the rims of the openings away.
class SurfaceFinder {
public:
    SurfaceFinder(const Wall& wall, const WallLattice& lattice, const Cavities& cavities)
        : wall_(wall),
          graph_(wall),
          cell_mm_(lattice.spacing_mm()),
          labels_(wall.faces.size(), Cavities::unknown) {
        for_each_row({0, static_cast<int>(labels_.size())}, [&](int face) {
            Point point_mm = wall.faces[face].centre_mm;
            for (int step = 0; step < 3; ++step) {
                add_times(point_mm, 0.55 * cell_mm_, wall.faces[face].outwards);
                const int cell = lattice.cell_at(point_mm);
                labels_[face] = cavities.of_cell[cell];
                if (!lattice.is_solid(cell)) break;
            }
        });
        fill_unknown();
        // A patch that looks out through a wide opening, or into a groove, belongs to the surface around it.
        for (const std::int8_t label : {0, 1, 2}) {
            const std::vector<int> faces = faces_with(label);
            const double patch_mm2 = 0.1 * wall.area_of(faces);
            for (const std::vector<int>& piece : graph_.pieces_of(faces)) {
                if (wall.area_of(piece) > patch_mm2) continue;
                for (const int face : piece) labels_[face] = Cavities::unknown;
            }
        }
        fill_unknown();
    }

    std::optional<VentricleSurfaces> find(const std::optional<Vector>& given_upwards) {
        const std::vector<int> outside = faces_with(Cavities::open_air);
        std::array<Point, 3> centres_mm = {};
        for (const std::int8_t cavity : {1, 2}) {
            const std::vector<int> lining = faces_with(cavity);
            if (lining.empty() || outside.empty()) continue;
            thicknesses_mm_.at(cavity) = thickness_behind(wall_, lining, outside);
            centres_mm.at(cavity) = wall_.centroid_of(lining);
        }
        const std::int8_t left = thicknesses_mm_[1] >= thicknesses_mm_[2] ? 1 : 2;
        std::vector<Opening> openings = find_openings();
        if (openings.empty() || openings[0].radius_mm < 0.04 * wall_.size_mm()) return std::nullopt;
        const auto bearing = [&](const Opening& opening) {
            return unit_across(difference(opening.centre_mm, centres_mm.at(opening.cavity)), {})
                .value_or(Vector{0, 0, 1});
        };
        Vector upwards = bearing(openings[0]);
        const auto is_opposite = [&](const Opening& opening) {
            return opening.radius_mm > 0.1 * openings[0].radius_mm && dot(bearing(opening), upwards) < -0.7;
        };
        if (const auto other = std::ranges::find_if(openings, is_opposite); other != openings.end()) {
            const bool is_wide =
                other->cavity == openings[0].cavity && other->radius_mm > 0.6 * openings[0].radius_mm;
            if (given_upwards ? dot(*given_upwards, upwards) < 0
                              : is_wide && narrows_towards(openings[0], other->centre_mm))
                upwards = bearing(*other);
        }
        std::vector<Opening> basal;
        std::vector<Opening> apical;
        for (const Opening& opening : openings) {
            const double share = opening.radius_mm / openings[0].radius_mm;
            const double height = dot(bearing(opening), upwards);
            const Opening& widest = *std::ranges::find(openings, opening.cavity, &Opening::cavity);
            if (share > 0.2 && opening.radius_mm > 0.33 * widest.radius_mm && height > 0.2)
                basal.push_back(opening);
            if (share > 0.1 && height < -0.7) apical.push_back(opening);
        }
        if (!cut_flat(basal, upwards, base_label)) cut_rims(basal, base_label);
        const auto is_left = [&](const Opening& opening) { return opening.cavity == left; };
        // The right ventricle may end well above the apex.
        if (!cut_flat(apical, times(-1, upwards), apex_label)) {
            for (const Opening& opening : apical)
                cut_rims({&opening, 1}, is_left(opening) ? apex_label : hole_label);
        }
        VentricleSurfaces found{faces_with(base_label), faces_with(Cavities::open_air), faces_with(left),
                                faces_with(static_cast<std::int8_t>(3 - left))};
        // A wall that is more holes than surface has no base to speak of.
        if (found.endocardium.empty() || wall_.area_of(found.base) > wall_.area_of(found.epicardium))
            return std::nullopt;
        if (const auto open = std::ranges::find_if(apical, is_left); open != apical.end()) {
            found.apical_cut = faces_with(apex_label);
            found.apical_opening_mm = open->centre_mm;
        }
        std::erase_if(basal, std::not_fn(is_left));
        if (basal.size() == 2) found.aorta_mm = basal[1].centre_mm;
        return found;
    }

private:
    static constexpr std::int8_t base_label = 3;
    static constexpr std::int8_t apex_label = 4;
    static constexpr std::int8_t hole_label = 5;

    [[nodiscard]] std::vector<int> faces_with(std::int8_t label) const {
        std::vector<int> faces;
        for (int face = 0; face < std::ssize(labels_); ++face) {
            if (labels_[face] == label) faces.push_back(face);
        }
        return faces;
    }

    /// Those for which `is_other(own label, a neighbour's label)` holds.
    [[nodiscard]] std::vector<int> faces_beside(bool (*is_other)(std::int8_t, std::int8_t)) const {
        std::vector<std::uint8_t> is_beside(labels_.size());
        for_each_row({0, static_cast<int>(labels_.size())}, [&](int face) {
            graph_.around(face, [&](int other) {
                if (labels_[other] != labels_[face] && is_other(labels_[face], labels_[other]))
                    is_beside[face] = 1;
            });
        });
        std::vector<int> faces;
        for (int face = 0; face < std::ssize(labels_); ++face) {
            if (is_beside[face] != 0) faces.push_back(face);
        }
        return faces;
    }

    /// Each such face joins the nearest surface, along the surface. Those of closed voids join none.
    void fill_unknown() {
        std::vector<int> known = faces_beside([](std::int8_t own, std::int8_t other) {
            return other == Cavities::unknown && own < base_label;
        });
        graph_.grow(known, [&](int from, int face) {
            if (labels_[face] != Cavities::unknown) return false;
            labels_[face] = labels_[from];
            return true;
        });
    }

    /// Whether a cavity is narrower in its third towards one opening than in that towards the other end.
    [[nodiscard]] bool narrows_towards(const Opening& opening, const Point& other_end_mm) const {
        const Vector axis_mm = difference(opening.centre_mm, other_end_mm);
        std::array<double, 2> sums = {};
        std::array<double, 2> areas_mm2 = {};
        for (const int number : faces_with(opening.cavity)) {
            const WallFace& face = wall_.faces[number];
            const Vector offset_mm = difference(face.centre_mm, other_end_mm);
            const double share = dot(offset_mm, axis_mm) / dot(axis_mm, axis_mm);
            if (std::abs(share - 0.5) < 0.17) continue;
            sums.at(share > 0.5 ? 1 : 0) += face.area_mm2 * length_of(cross(offset_mm, axis_mm));
            areas_mm2.at(share > 0.5 ? 1 : 0) += face.area_mm2;
        }
        return sums[1] * areas_mm2[0] < sums[0] * areas_mm2[1];
    }

    /// The widest first.
    [[nodiscard]] std::vector<Opening> find_openings() const {
        const std::vector<int> edges = faces_beside([](std::int8_t own, std::int8_t) { return own > 0; });
        std::vector<Opening> openings;
        for (const std::int8_t cavity : {1, 2}) {
            std::vector<int> own = edges;
            std::erase_if(own, [&](int face) { return labels_[face] != cavity; });
            for (std::vector<int>& ring : graph_.pieces_of(own)) {
                Opening opening{{}, cavity, wall_.centroid_of(ring)};
                for (const Point& point_mm : wall_.centres_of(ring))
                    opening.radius_mm +=
                        length_of(difference(point_mm, opening.centre_mm)) / static_cast<double>(ring.size());
                // A hole in the septum leads nowhere, and the cut end of a papillary muscle is no hole.
                bool leads_out = false;
                for (const int face : ring)
                    graph_.around(face, [&](int other) {
                        leads_out = leads_out || labels_[other] == Cavities::open_air;
                    });
                if (!leads_out || encircles_tissue(ring, opening.centre_mm)) continue;
                opening.ring = std::move(ring);
                openings.push_back(std::move(opening));
            }
        }
        std::ranges::sort(openings, std::greater(), &Opening::radius_mm);
        return openings;
    }

    /// The faces around a hole look towards its centre, and those around a column away from it.
    [[nodiscard]] bool encircles_tissue(std::span<const int> ring, const Point& centre_mm) const {
        double sum = 0;
        for (const int face : ring)
            sum += wall_.faces[face].area_mm2 *
                   dot(wall_.faces[face].outwards, difference(wall_.faces[face].centre_mm, centre_mm));
        return sum > 0;
    }

    /// Tilts a direction, by less and less, until the most surface lies at the very outside.
    [[nodiscard]] Vector flattest_side_near(Vector outwards, std::span<const int> faces) const {
        const std::vector<int> sample = sample_of(faces, 4000);
        for (const double depth_mm : {4 * cell_mm_, cell_mm_, std::max(0.3 * cell_mm_, step_mm())}) {
            const auto area_at = [&](const Vector& side) {
                return wall_.area_of(outermost_faces(wall_, sample, side, depth_mm));
            };
            double most_mm2 = area_at(outwards);
            for (int trial = 0; trial < 120; ++trial) {
                Vector tilted = outwards;
                tilted[trial % 3] +=
                    (trial % 2 == 0 ? 4 : -4) * depth_mm / wall_.size_mm() * std::pow(0.97, trial);
                tilted = times(1 / length_of(tilted), tilted);
                if (const double area_mm2 = area_at(tilted); area_mm2 > most_mm2)
                    std::tie(most_mm2, outwards) = std::pair(area_mm2, tilted);
            }
        }
        return outwards;
    }

    [[nodiscard]] double step_mm() const {
        return wall_.is_of_voxels ? std::numbers::sqrt2 * wall_.spacing_mm : 0;
    }

    /// If all the openings lie in the plane at which the wall was cut off, labels that plane's faces.
    bool cut_flat(std::span<const Opening> openings, const Vector& roughly, std::int8_t label) {
        if (openings.empty()) return false;
        const std::vector<Point> widest_mm = wall_.centres_of(sample_of(openings[0].ring, 100));
        Vector normal = {};
        for (const Point& one : widest_mm) {
            for (const Point& other : widest_mm) {
                const Vector own =
                    cross(difference(one, openings[0].centre_mm), difference(other, openings[0].centre_mm));
                add_times(normal, std::copysign(1, dot(own, roughly)), own);
            }
        }
        std::vector<int> all(labels_.size());
        std::iota(all.begin(), all.end(), 0);
        normal = unit_across(normal, {}).value_or(roughly);
        const Vector outwards =
            flattest_side_near(normal, outermost_faces(wall_, all, normal, 0.2 * wall_.size_mm()));
        // A cut along the voxels' faces has no steps.
        Vector axis = outwards;
        for (double& part : axis) part = std::round(part);
        if (wall_.is_of_voxels && length_of(difference(axis, outwards)) < 0.05 &&
            cut_at(openings, all, axis, 0, label))
            return true;
        return cut_at(openings, all, outwards, 0.002 * wall_.size_mm() + step_mm(), label);
    }

    bool cut_at(std::span<const Opening> openings, std::span<const int> all, const Vector& outwards,
                double depth_mm, std::int8_t label) {
        const double reach_mm = 3 * cell_mm_ + wall_.spacing_mm;
        const std::vector<int> near = outermost_faces(wall_, all, outwards, reach_mm);
        const std::vector<int> flat = outermost_faces(wall_, near, outwards, depth_mm + 1e-6 * cell_mm_);
        const auto is_near = [&](int face) { return std::ranges::binary_search(near, face); };
        std::int64_t rings = 0;
        for (const Opening& opening : openings) {
            if (4 * std::ranges::count_if(opening.ring, is_near) <= 3 * std::ssize(opening.ring))
                return false;
            rings += std::ssize(opening.ring);
        }
        const std::vector<std::int8_t> earlier = labels_;
        for (const int face : near) labels_[face] = Cavities::unknown;
        for (const int face : flat) labels_[face] = label;
        fill_unknown();
        // The plane must part each cavity from the outside, though not at every leak.
        const std::vector<int> left_open = faces_beside([](std::int8_t own, std::int8_t other) {
            return own > 0 && own < base_label && other < base_label;
        });
        if (5 * std::ranges::count_if(left_open, is_near) < rings) return true;
        labels_ = earlier;
        return false;
    }

    /// Labels the faces within one wall's thickness of each opening.
    void cut_rims(std::span<const Opening> openings, std::int8_t label) {
        std::vector<int> sources(labels_.size());
        for (const Opening& opening : openings) {
            std::vector<int> rim = opening.ring;
            for (const int face : rim) {
                labels_[face] = label;
                sources[face] = face;
            }
            graph_.grow(rim, [&](int from, int face) {
                const Vector offset_mm =
                    difference(wall_.faces[face].centre_mm, wall_.faces[sources[from]].centre_mm);
                if (labels_[face] != Cavities::open_air ||
                    length_of(offset_mm) > thicknesses_mm_.at(opening.cavity))
                    return false;
                labels_[face] = label;
                sources[face] = sources[from];
                return true;
            });
        }
    }

    const Wall& wall_;
    FaceGraph graph_;
    double cell_mm_;
    std::vector<std::int8_t> labels_;            ///< by face: as in Cavities, or a cut
    std::array<double, 3> thicknesses_mm_ = {};  ///< by cavity
};

}  // namespace

std::optional<VentricleSurfaces> find_surfaces(const Wall& wall, std::vector<int> base) {
    std::vector<int> rest(wall.faces.size());
    std::iota(rest.begin(), rest.end(), 0);
    const double speck_mm2 = 0.02 * wall.area_of(rest);
    std::erase_if(rest, [&](int face) { return std::ranges::binary_search(base, face); });
    std::vector<std::vector<int>> pieces = FaceGraph(wall).pieces_of(rest);
    std::erase_if(pieces, [&](const std::vector<int>& piece) { return wall.area_of(piece) <= speck_mm2; });
    if (pieces.size() < 2 || pieces.size() > 3) return std::nullopt;
    // A trabeculated endocardium can be the largest, but the epicardium goes around it.
    std::iter_swap(pieces.begin(), std::ranges::max_element(pieces, {}, [&](const auto& piece) {
                       return extent_of(wall, piece);
                   }));
    if (pieces.size() == 3 &&
        thickness_behind(wall, pieces[1], pieces[0]) < thickness_behind(wall, pieces[2], pieces[0]))
        pieces[1].swap(pieces[2]);
    pieces.resize(3);
    return VentricleSurfaces{std::move(base), std::move(pieces[0]), std::move(pieces[1]),
                             std::move(pieces[2])};
}

std::optional<VentricleSurfaces> find_surfaces(const Wall& wall, const WallLattice& lattice,
                                               const Cavities& cavities,
                                               const std::optional<Vector>& upwards) {
    return SurfaceFinder(wall, lattice, cavities).find(upwards);
}

}  // namespace tecido
