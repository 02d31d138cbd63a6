#include <algorithm>

#include "case/anatomy/geometry.hpp"
#include "case/anatomy/ventricle_failure.hpp"
#include "discretize/ventricles/typical_electrodes.hpp"
#include "discretize/ventricles/ventricle_fields.hpp"

namespace tecido {

namespace {

struct VentricleKeys : Section {
    using Section::Section;
    TECIDO_KEYS(*this, wall, base, endocardium, right_endocardium, epicardium, apex, septum, mirrored, helix,
                sheet_angle);
};

/// The faces of the wall that a key selects; none if the key is absent.
std::vector<int> read_surface(const Key& key, const Wall& wall, const CaseScope& scope) {
    if (!key) return {};
    const ExtentKeys surface(*key);
    surface.refuse_other_keys();
    if (!surface.tags) surface.where.required(R"("z > -1 [mm]")");
    std::vector<int> faces = wall.select_faces(read_extent(surface, scope, Border::both));
    if (faces.empty())
        throw InputError(key->place, "it selects no face of the wall's surface. Widen the condition.");
    return faces;
}

VentricleSurfaces read_given_surfaces(const VentricleKeys& keys, const Wall& wall, const CaseScope& scope) {
    for (const Key& key : {keys.endocardium, keys.epicardium}) key.required("{ tags = [3] }");
    VentricleSurfaces surfaces{
        read_surface(keys.base, wall, scope), read_surface(keys.epicardium, wall, scope),
        read_surface(keys.endocardium, wall, scope), read_surface(keys.right_endocardium, wall, scope)};
    // A face that two of them claim, as where they meet, is held by neither.
    std::vector<int> claims(wall.faces.size());
    for (const auto* faces :
         {&surfaces.base, &surfaces.epicardium, &surfaces.endocardium, &surfaces.right_endocardium}) {
        for (const int face : *faces) ++claims[face];
    }
    for (const auto& [key, faces] : {std::pair{keys.epicardium, &surfaces.epicardium},
                                     {keys.endocardium, &surfaces.endocardium},
                                     {keys.right_endocardium, &surfaces.right_endocardium}}) {
        const std::size_t shared = std::erase_if(*faces, [&](int face) { return claims[face] > 1; });
        if (shared > faces->size())
            throw InputError(key->place, "most of it belongs to another surface too. Narrow one of them.");
    }
    if (!surfaces.base.empty()) return surfaces;
    for (int face = 0; face < std::ssize(claims); ++face) {
        if (claims[face] == 0) surfaces.base.push_back(face);
    }
    if (surfaces.base.empty()) keys.base.required(R"({ where = "z > -1 [mm]" })");
    return surfaces;
}

VentricleSurfaces read_surfaces(const VentricleKeys& keys, const Wall& wall, const WallLattice& lattice,
                                const Landmarks& landmarks, const CaseScope& scope) {
    if (keys.endocardium || keys.right_endocardium || keys.epicardium)
        return read_given_surfaces(keys, wall, scope);
    const std::vector<int> base = read_surface(keys.base, wall, scope);
    if (std::optional<VentricleSurfaces> found = keys.base ? find_surfaces(wall, base) : std::nullopt)
        return std::move(*found);
    Point middle_mm = times(0.5, wall.bounds_mm.low);
    add_times(middle_mm, 0.5, wall.bounds_mm.high);
    std::optional<Vector> upwards;
    if (landmarks.apex_mm) upwards = difference(middle_mm, *landmarks.apex_mm);
    if (keys.base) upwards = difference(wall.centroid_of(base), middle_mm);
    const Cavities cavities = find_cavities(lattice);
    std::optional<VentricleSurfaces> found;
    if (cavities.count == 1 || cavities.count == 2) found = find_surfaces(wall, lattice, cavities, upwards);
    if (!keys.base) {
        if (!found) refuse_cavities(keys.place(), lattice, cavities);
        return std::move(*found);
    }
    // The base may be right though an open apex or a leak joins the surfaces.
    const auto is_base = [&](int face) { return std::ranges::binary_search(base, face); };
    if (!found || 2 * std::ranges::count_if(found->base, is_base) < std::ssize(found->base))
        throw InputError(
            keys.base->place,
            "it does not cut the rest of the surface into an epicardium and one or two cavities. "
            "Remove it, so that it is looked for; or widen it over all openings; or give endocardium and "
            "epicardium too.");
    for (auto* faces : {&found->epicardium, &found->endocardium, &found->right_endocardium})
        std::erase_if(*faces, is_base);
    found->base = base;
    return std::move(*found);
}

std::optional<Point> read_landmark(const Key& key, const Wall& wall) {
    if (!key) return std::nullopt;
    const Point point_mm = read_point(*key, 3);
    const auto distance_mm = [&](const WallFace& face) {
        return length_of(difference(face.centre_mm, point_mm));
    };
    const WallFace nearest = std::ranges::min(wall.faces, {}, distance_mm);
    if (distance_mm(nearest) > 0.5 * wall.size_mm())
        throw InputError(
            key->place,
            "it is {:.3g} mm from the wall, whose nearest point is {}. Check its signs and its unit.",
            distance_mm(nearest), format_point(nearest.centre_mm));
    return point_mm;
}

/// Where the geometry is no part of the wall: outside `wall`, or else in a bath.
std::optional<Field> read_surroundings(const SpatialRoot& root, const Key& wall, const CaseScope& scope) {
    if (wall) {
        const ExtentKeys extent(*wall);
        extent.refuse_other_keys();
        if (!extent.where) extent.tags.required("[1, 2]");
        return read_extent(extent, scope, Border::larger_share).transformed([](Expr inside) {
            return select(inside, inside.number(0), inside.number(1));
        });
    }
    std::multimap<std::int64_t, std::pair<Field, bool>> by_priority;
    for (auto& [name, table] : root.region.members()) {
        const RegionKeys region(table);
        const Key bath = region.peek("bath");
        if (!bath || region.fibrosis || !(region.where || region.tags)) continue;
        const Field where = read_extent(region, scope, Border::larger_share);
        if (scope.anatomy.ventricles->is_named_in(where)) continue;
        by_priority.emplace(as_integer(region.priority.get(0.0), -1'000'000, 1'000'000),
                            std::pair(where, bath->kind != Setting::Kind::boolean));
    }
    std::optional<Field> outside;
    for (const auto& [priority, rule] : by_priority) {
        outside = Field::combine(
            std::array{rule.first, Field(rule.second ? 1 : 0), outside.value_or(0.0)},
            [](std::span<const Expr> values) { return select(values[0], values[1], values[2]); },
            rule.first.place());
    }
    return outside;
}

std::array<double, 2> read_angles(const Setting& setting) {
    const std::span<const Setting> ends = as_list(setting, 2, 2);
    std::array<double, 2> radians = {};
    for (std::size_t end = 0; end < 2; ++end) {
        if (ends[end].kind != Setting::Kind::text)
            throw InputError(ends[end].place, "an angle needs its unit. Write it like \"60 deg\".");
        if (std::abs(as_quantity(ends[end], "deg")) > 180)
            throw InputError(ends[end].place, "\"{}\" is over half a turn. Write it like \"60 deg\".",
                             ends[end].text);
        radians[end] = as_quantity(ends[end], "rad");
    }
    return radians;
}

}  // namespace

void provide_ventricle_names(const SpatialRoot& root, FieldReader& fields, Anatomy& anatomy) {
    if (!root.ventricles) return;
    const bool is_solid = anatomy.kind == Anatomy::Kind::voxels
                              ? anatomy.shape.dimension == 3
                              : anatomy.kind == Anatomy::Kind::mesh &&
                                    std::ranges::any_of(anatomy.mesh->mesh().shapes,
                                                        [](Shape shape) { return dimension_of(shape) == 3; });
    if (!is_solid)
        throw InputError(root.ventricles->place,
                         "it needs a solid of voxels or elements. Change the geometry, or remove it.");
    anatomy.ventricles = std::make_shared<VentricleFields>(root.ventricles->place, anatomy.mesh);
    anatomy.ventricles->provide_names(fields);
}

void read_ventricles(const SpatialRoot& root, FieldReader& fields, const Anatomy& anatomy) {
    if (!anatomy.ventricles) return;
    const VentricleKeys keys(*root.ventricles);
    const FibreRule rule{read_angles(keys.helix.get_list({"60 deg", "-60 deg"})),
                         read_angles(keys.sheet_angle.get_list({"0 deg", "0 deg"}))};
    if (!anatomy.mesh) {
        constexpr double bytes_a_node = 330;
        require_host_memory(anatomy.shape.box_voxels(), anatomy.size_place, sizeof(int));
        require_host_memory(anatomy.shape.estimate_nodes(), anatomy.size_place, bytes_a_node);
    }
    const CaseScope scope{fields, anatomy};
    const std::optional<Field> outside = read_surroundings(root, keys.wall, scope);
    Wall wall = anatomy.mesh ? wall_of(*anatomy.mesh, outside) : wall_of(anatomy.shape, outside);
    if (wall.faces.empty())
        throw InputError(keys.wall ? keys.wall->place : keys.place(),
                         "no tissue is left for the wall. Widen it, or narrow the bath.");
    Landmarks landmarks{read_landmark(keys.apex, wall), read_landmark(keys.septum, wall)};
    if (keys.mirrored) landmarks.is_mirrored = as_flag(*keys.mirrored);
    if (anatomy.image) landmarks.image = anatomy.image->bearings;
    WallLattice lattice(wall);
    const VentricleSurfaces surfaces = read_surfaces(keys, wall, lattice, landmarks, scope);
    if (!surfaces.right_endocardium.empty())
        keys.septum.refuse_if_given("it lies between the two cavities that were found. Remove this key.");
    anatomy.ventricles->solve(std::move(wall), std::move(lattice), surfaces, rule, landmarks);
}

Setting typical_electrodes(const Anatomy& anatomy, const Place& place) {
    if (!anatomy.ventricles)
        throw InputError(place,
                         "they are placed by the heart's axes. Add a [ventricles] table, even an empty one.");
    Setting table{.place = place};
    for (const auto& [name, position_mm] : place_typical_electrodes(anatomy.ventricles->axes())) {
        Setting& position = table.members[name] = {.kind = Setting::Kind::list, .place = place};
        for (const double mm : position_mm)
            position.items.push_back(Setting::of(fmt::format("{:.5g} mm", mm)));
    }
    return table;
}

}  // namespace tecido
