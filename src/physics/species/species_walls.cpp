#include "physics/species/species_walls.hpp"

#include <unordered_map>

#include "geometry/cloud/cloud_generator.hpp"
#include "geometry/crossings.hpp"

namespace tecido {

namespace {

/// A wall that passes closer to a voxel's centre, in spacings, would make it needlessly stiff.
constexpr double least_reach = 0.05;

/// A node's facets on one wall, each over the node's volume.
struct Contact {
    double area_per_mm = 0;
    double conductance_per_mm2 = 0;  ///< from the wall to the node, for a unit coefficient
    Vector opening_per_mm = {};      ///< the areas times the normals
    Site site;                       ///< their mean position
    double weight = 0;               ///< of that mean
};

/// By the number of the node.
using Contacts = std::unordered_map<std::int64_t, Contact>;

struct OuterFaces {
    MeshFacets outer;
    std::vector<WallPoint> points;  ///< empty on a mesh, whose nodes lie on its walls
};

OuterFaces find_outer_faces(const SpeciesCase& settings, const Geometry& geometry) {
    if (settings.anatomy.mesh) return {outer_facets(dynamic_cast<const MeshNodes&>(geometry))};
    const auto& grid = dynamic_cast<const VoxelGrid&>(geometry);
    const auto is_in_box = [&](const Facet& facet, bool with_periods) {
        Voxel beyond = grid.voxel_of(facet.row);
        for (int axis = 0; axis < 3; ++axis) {
            beyond[axis] += static_cast<int>(facet.normal[axis]);
            if (with_periods && settings.is_periodic[axis])
                beyond[axis] = (beyond[axis] + grid.size()[axis]) % grid.size()[axis];
        }
        return with_periods ? grid.slot_of(beyond) >= 0 : grid.number_at(beyond) >= 0;
    };
    OuterFaces faces{{outer_facets(grid)}};
    std::vector<Facet>& facets = faces.outer.facets;
    std::erase_if(facets, [&](const Facet& facet) { return is_in_box(facet, true); });
    const Field zones = zone_field(grid.shape().level_set, grid.shape().scar, {});
    const bool has_formula = !zones.has_sources() && !zones.is_uniform();
    faces.points = has_formula ? find_walls(zones, facets, grid.spacing_mm(), grid.dimension())
                               : std::vector<WallPoint>(facets.size());
    for (std::size_t at = 0; at < facets.size(); ++at) {
        if (!has_formula || (!is_in_box(facets[at], false) && faces.points[at].reach > 0.5))
            faces.points[at] = {facets[at].site.position_mm};
    }
    return faces;
}

/// Writes one wall's terms of one species' rate.
class WallTerms {
public:
    WallTerms(Contacts contacts, int species, FormulaWriter& writer, SpeciesProblem& problem)
        : contacts_(std::make_shared<const Contacts>(std::move(contacts))),
          species_(species),
          writer_(writer),
          problem_(problem),
          graph_(problem.ode.rates.graph) {}

    void add(const SpeciesWall& wall, const Unit& unit, double spacing_mm, bool has_half_voxel) {
        const Expr own = graph_.input(species_);
        const Expr zero = graph_.constant(0);
        const Unit speed = parse_unit("mm/ms");
        const auto area = [&] { return of_contacts([](const Contact& each) { return each.area_per_mm; }); };
        Expr gain = zero;
        std::optional<Expr> outside;
        if (wall.flux) gain = area() * at_wall(*wall.flux, unit * speed);
        if (wall.value) {
            outside = at_wall(*wall.value, unit);
            Expr rate = wall.transfer ? area() * at_wall(*wall.transfer, speed) : diffusion_to(*outside);
            if (wall.transfer && has_half_voxel) {
                const Expr inner = diffusion_to(own);
                rate = select(make(Op::less, zero, rate + inner), rate * (inner / (rate + inner)), zero);
            }
            gain = rate * (*outside - own);
        }
        for (const Movement& movement : problem_.movements) {
            if (!wall.has_outflow || movement.species != species_ || movement.kind != kernel::Flow::carriage)
                continue;
            const Expr outwards = formula(movement) * (1 / spacing_mm) *
                                  of_contacts([axis = movement.axis](const Contact& each) {
                                      return each.opening_per_mm[axis];
                                  });
            gain = gain - outwards * select(make(Op::less, zero, outwards), own, outside.value_or(zero));
        }
        NodeId& rate = problem_.ode.rates.outputs[species_];
        rate = (graph_.at(rate) + gain).id;
    }

private:
    Expr of_contacts(const std::function<double(const Contact&)>& pick) {
        return writer_.write(Field::from_source(
            [contacts = contacts_, pick](const Site& site) {
                const auto found = contacts->find(site.node);
                return found == contacts->end() ? 0 : pick(found->second);
            },
            {}));
    }

    /// Nodes that are not on the wall get some value of it, so that all are finite.
    Expr at_wall(const DimensionedField& value, const Unit& unit) {
        if (value.field.is_uniform() && value.field.at(Point{}) == 0 && !value.has_units)
            return graph_.constant(0);
        return writer_.write(in_unit(value, unit), [contacts = contacts_](const Site& site) {
            const auto found = contacts->find(site.node);
            return (found == contacts->end() ? contacts->begin() : found)->second.site;
        });
    }

    Expr formula(const Movement& movement) {
        return graph_.at(problem_.ode.rates.outputs[problem_.ode.inputs.states + movement.formula.value()]);
    }

    /// The share per ms that diffuses between a voxel and a wall with this value.
    Expr diffusion_to(Expr outside) {
        const auto movement = std::ranges::find_if(problem_.movements, [&](const Movement& each) {
            return each.species == species_ && each.kind == kernel::Flow::diffusion;
        });
        if (movement == problem_.movements.end()) return graph_.constant(0);
        const Expr at_node =
            movement->formula ? formula(*movement) : writer_.write(movement->coefficient_mm2_per_ms);
        const Function copy = extract(graph_, {&at_node.id, 1});
        const Expr halfway = substitute(copy.graph, copy.outputs[0], graph_, [&](int input) {
            return input == species_ ? (graph_.input(input) + outside) * 0.5 : graph_.input(input);
        });
        return make(Op::max, halfway, graph_.constant(0)) *
               of_contacts([](const Contact& each) { return each.conductance_per_mm2; });
    }

    std::shared_ptr<const Contacts> contacts_;
    int species_;
    FormulaWriter& writer_;
    SpeciesProblem& problem_;
    Graph& graph_;
};

/// `anisotropy_at` gives a slot's diffusion over the species' coefficient.
Contacts gather_contacts(const OuterFaces& faces, std::span<const int> own, const Geometry& geometry,
                         std::span<const double> volumes_mm3,
                         const std::function<Tensor(Slot)>& anisotropy_at) {
    Contacts contacts;
    const double spacing_mm = geometry.spacing_mm();
    for (const int at : own) {
        const Facet& facet = faces.outer.facets[at];
        const WallPoint point = faces.points.empty() ? WallPoint{facet.site.position_mm} : faces.points[at];
        const double per_mm = faces.points.empty() ? facet.area / volumes_mm3[facet.row] : 1 / spacing_mm;
        const double per_mm2 = per_mm / (std::max(point.reach, least_reach) * spacing_mm);
        Contact& contact = contacts[geometry.site(facet.row).node];
        contact.area_per_mm += per_mm * point.facing;
        contact.conductance_per_mm2 += per_mm2 * anisotropy_at(facet.row).between(facet.normal, facet.normal);
        add_times(contact.opening_per_mm, per_mm, facet.normal);
        contact.weight += per_mm2;
        contact.site.node = facet.site.node;
        add_times(contact.site.position_mm, per_mm2 / contact.weight,
                  difference(point.position_mm, contact.site.position_mm));
    }
    return contacts;
}

void hold_nodes(const Field& value, std::span<const Facet> facets, std::span<const int> own,
                std::map<Slot, double>& held) {
    if (uses_model(value))
        throw InputError(value.place(),
                         "on a mesh, a wall's value cannot follow the time or the model's variables. Give it "
                         "as outside, with a large transfer coefficient.");
    std::vector<Site> sites(own.size());
    std::ranges::transform(own, sites.begin(), [&](int at) { return facets[at].site; });
    for (auto at = own.begin(); const double found : value.finite_at(sites)) held[facets[*at++].row] = found;
}

}  // namespace

void add_walls(const SpeciesCase& settings, const Geometry& geometry, std::span<const double> volumes_mm3,
               const Zones& zones, std::span<const LayerStack> stacks, const SpeciesResolver& resolver,
               SpeciesProblem& problem) {
    if (settings.walls.empty()) return;
    const OuterFaces faces = find_outer_faces(settings, geometry);
    const bool is_mesh = settings.anatomy.mesh != nullptr;
    FormulaWriter writer = resolver.writer_for(problem);
    std::map<int, std::vector<const SpeciesWall*>> by_species;
    for (const SpeciesWall& wall : settings.walls) by_species[resolver.find(wall.species)].push_back(&wall);
    for (auto& entry : by_species) {
        const int species = entry.first;
        std::vector<const SpeciesWall*>& walls = entry.second;
        // Where two values meet at a node, that of the higher priority is written last.
        std::ranges::stable_sort(walls, {}, [](const SpeciesWall* wall) { return wall->claim.priority; });
        std::vector<BoundaryClaim> claims(walls.size());
        std::ranges::transform(walls, claims.begin(), &SpeciesWall::claim);
        const std::vector<int> choices =
            is_mesh ? choose_boundaries(claims, faces.outer) : choose_boundaries(claims, faces.outer.facets);
        const bool is_anisotropic =
            !is_mesh && std::ranges::any_of(problem.movements, [&](const Movement& each) {
                return each.species == species && each.is_anisotropic;
            });
        std::vector<Material> materials;
        for (const LayerStack& stack : stacks)
            materials.push_back(is_anisotropic ? resolver.anisotropy(stack, species) : Material{{1.0}});
        const CoefficientField tensors(geometry, zones, materials);
        for (int index = 0; index < std::ssize(walls); ++index) {
            const SpeciesWall& wall = *walls[index];
            if (wall.value && std::ranges::count(problem.movements, species, &Movement::species) == 0)
                throw InputError(
                    wall.species.place,
                    "the species does not diffuse or drift, so it cannot cross the wall. Give it "
                    "a diffusion, or hold it in a region with fixed.");
            std::vector<int> own;
            for (int at = 0; at < std::ssize(choices); ++at) {
                if (choices[at] == index) own.push_back(at);
            }
            if (is_mesh && wall.value && !wall.transfer) {
                const bool is_zero = wall.value->field.is_uniform() && wall.value->field.at(Point{}) == 0;
                hold_nodes(is_zero ? Field() : in_unit(*wall.value, resolver.unit_of(species)),
                           faces.outer.facets, own, problem.held_by_walls[species]);
                continue;
            }
            const auto anisotropy_at = [&](Slot slot) { return tensors.at(slot).conductivity_S_per_m; };
            WallTerms(gather_contacts(faces, own, geometry, volumes_mm3, anisotropy_at), species, writer,
                      problem)
                .add(wall, resolver.unit_of(species), geometry.spacing_mm(), !is_mesh);
        }
    }
}

}  // namespace tecido
