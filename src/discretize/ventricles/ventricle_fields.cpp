#include "discretize/ventricles/ventricle_fields.hpp"

#include <algorithm>
#include <utility>

#include "base/log.hpp"

namespace tecido {

namespace {

constexpr std::array names = {"transmural", "right_ventricle", "fibre_x", "fibre_y",
                              "fibre_z",    "sheet_x",         "sheet_y", "sheet_z"};

constexpr int first_direction = 2;

struct TooEarly : InputError {
    using InputError::InputError;
};

void provide_source(FieldReader& fields, const char* name, const Source& source,
                    const std::optional<Unit>& unit = {}) {
    fields.provide(name, [source, unit] { return NamedData{source, unit}; });
}

}  // namespace

Source VentricleFields::source_of(Coordinate coordinate, double outside) const {
    return [=, self = shared_from_this()](const Site& site) {
        return self->coordinate_at(coordinate, site, outside);
    };
}

void VentricleFields::provide_names(FieldReader& fields) const {
    const std::shared_ptr<const VentricleFields> self = shared_from_this();
    for (int which = 0; which < std::ssize(names); ++which)
        provide_source(fields, names[which],
                       [self, which](const Site& site) { return self->value_at(site, which); });
    provide_source(fields, "apicobasal",
                   [self](const Site& site) { return self->solved().apicobasal({{}, site.position_mm}); });
    provide_source(fields, "endocardial_depth", source_of(&Ventricles::endocardial_depth_mm),
                   parse_unit("mm"));
}

void VentricleFields::provide_coordinates(FieldReader& fields) const {
    provide_source(fields, "transventricular", source_of(&Ventricles::transventricular));
    provide_source(fields, "wall_transmural", source_of(&Ventricles::wall_transmural));
    provide_source(fields, "wall_apicobasal", source_of(&Ventricles::wall_apicobasal));
    for (const auto& [name, source] : {std::pair{"rotational", source_of(&Ventricles::rotational)},
                                       {"aha", source_of(&Ventricles::aha, 0)}}) {
        fields.provide(name, [self = shared_from_this(), own = source] {
            self->need_septum();
            return NamedData{own};
        });
    }
}

void VentricleFields::solve(Wall wall, WallLattice lattice, const VentricleSurfaces& surfaces,
                            const FibreRule& rule, const Landmarks& given) {
    solution_ = solve_wall(std::move(wall), std::move(lattice), surfaces, rule, given, mesh_.get());
    if (std::exchange(needs_septum_, false)) need_septum();
    is_open_at_apex_ = !surfaces.apical_cut.empty();
}

void VentricleFields::need_septum() const {
    if (std::exchange(needs_septum_, true) || !solution_ || !axes().is_rightwards_assumed) return;
    warn(place_,
         "nothing shows where this single ventricle has its septum, so its segments may be turned. Give a "
         "point in it as ventricles.septum.");
}

bool VentricleFields::is_named_in(const Field& field) const {
    try {
        static_cast<void>(field.at(mesh_ ? mesh_->element_site(0) : Site{.node = 0}));
        return false;
    } catch (const TooEarly&) {
        return true;
    } catch (const InputError&) {
        return false;  // other mistakes are named when the field is used
    }
}

std::string VentricleFields::description() const {
    const VentricleAxes& own = axes();
    std::string text =
        fmt::format("fibres   by rule in {}, from the {}apex at {} to the base at {}\n",
                    own.has_right_ventricle ? "two ventricles" : "one ventricle",
                    is_open_at_apex_ ? "open " : "", format_point(own.apex_mm), format_point(own.base_mm));
    if (!own.has_right_ventricle) {
        text += fmt::format("         the septum {} towards ({:.2f}, {:.2f}, {:.2f}){}\n",
                            own.is_rightwards_assumed ? "is taken to lie" : "lies", own.rightwards[0],
                            own.rightwards[1], own.rightwards[2],
                            own.is_rightwards_assumed ? "; ventricles.septum sets it" : "");
    }
    if (own.handedness < 0)
        text += "         the geometry is taken as a mirror image; ventricles.mirrored sets that\n";
    return text;
}

const Ventricles& VentricleFields::solved() const {
    if (!solution_)
        throw TooEarly(place_,
                       "the geometry or a surface is given by a name that follows from them, such as "
                       "transmural. Use x, y, z, tags or data there.");
    return solution_->ventricles;
}

std::span<const int> VentricleFields::nodes_of(const Site& site, std::array<int, most_corners>& room) const {
    static_cast<void>(solved());
    return solution_->nodes_of(site, mesh_.get(), room);
}

double VentricleFields::value_at(const Site& site, int which) const {
    std::array<int, most_corners> room = {};
    const std::span<const int> nodes = nodes_of(site, room);
    if (nodes.empty()) return which < first_direction ? NAN : 0;
    return site.element < 0 ? solution_->by_node[nodes[0]][which]
                            : solution_->by_element[site.element][which];
}

double VentricleFields::coordinate_at(Coordinate coordinate, const Site& site, double outside) const {
    std::array<int, most_corners> room = {};
    const std::span<const int> nodes = nodes_of(site, room);
    return nodes.empty() ? outside : (solved().*coordinate)({nodes, site.position_mm});
}

}  // namespace tecido
