#include "physics/species/species_walls.hpp"

#include "expr/derivative.hpp"

namespace tecido {

namespace {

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
        if (wall.flux) {
            gain = area() * at_wall(*wall.flux, unit * speed);
            if (has_half_voxel) gain = with_own_value_at_wall(gain);
        }
        if (wall.value) {
            outside = at_wall(*wall.value, unit);
            Expr rate = wall.transfer ? area() * at_wall(*wall.transfer, speed) : diffusion_to(*outside);
            if (wall.transfer && has_half_voxel) {
                const Expr between = own + share_of(rate, diffusion_to(*outside)) * (*outside - own);
                rate = rate * share_of(diffusion_to(between), rate);
            }
            if (!wall.transfer) value_ = outside;
            gain = rate * (*outside - own);
        }
        gain_ = gain;
        if (wall.has_outflow) gain = gain - carried_out(outside, spacing_mm);
        problem_.add_to_rate(species_, gain);
    }

    /// Between a wall with a value and its voxels, the species drifts as it does between two voxels.
    void add_taxis(std::span<WallTerms> all) {
        if (!value_) return;
        std::optional<Expr> pull;
        for (const Movement& movement : problem_.movements) {
            if (movement.species != species_ || movement.kind != kernel::Flow::taxis ||
                movement.attractant >= problem_.ode.inputs.states)
                continue;
            if (const std::optional<Expr> rise = rise_from_wall(movement.attractant, all))
                pull = pull.value_or(graph_.constant(0)) + coefficient_of(movement) * *rise;
        }
        if (!pull) return;
        const Expr own = graph_.input(species_);
        const Expr inwards = *pull * conductance();
        const Expr diffusion = diffusion_to(*value_);
        const Expr peclet = make(Op::min, make(Op::abs, inwards) / (diffusion + 1e-30), graph_.constant(50));
        problem_.add_to_rate(species_,
                             diffusion * (1.0 / make(Op::exprel, peclet) + -1) * (*value_ - own) +
                                 inwards * select(make(Op::less, graph_.constant(0), inwards), *value_, own));
    }

private:
    /// `part / (part + rest)`, or 0 if there is neither.
    static Expr share_of(Expr part, Expr rest) {
        return select(make(Op::less, part.number(0), part + rest), part / (part + rest), part.number(0));
    }

    /// What the velocity takes through the wall. The steps of a slanting outlet may face upstream, and let
    /// back in what has just left.
    Expr carried_out(const std::optional<Expr>& outside, double spacing_mm) {
        const Expr zero = graph_.constant(0);
        const std::vector<Movement> carriages = problem_.carriages_of(species_);
        Expr across = zero;
        Expr speed = zero;
        const bool slants =
            std::ranges::any_of(*contacts_, [](const auto& entry) { return entry.second.slant != Vector{}; });
        for (const Movement& carriage : slants ? carriages : std::vector<Movement>()) {
            const Expr slant =
                of_contacts([axis = carriage.axis](const Contact& each) { return each.slant[axis]; });
            across = across + formula(carriage) * slant;
            speed = speed + make(Op::abs, formula(carriage) * slant);
        }
        // With no value to let in, a flow along the wall counts as leaving.
        const Expr is_outlet = make(Op::less, outside ? zero : speed * -0.2, across);
        const Expr entering = select(is_outlet, graph_.input(species_), outside.value_or(zero));
        Expr loss = zero;
        for (const Movement& carriage : carriages) {
            const Expr outwards = formula(carriage) * (1 / spacing_mm) *
                                  of_contacts([axis = carriage.axis](const Contact& each) {
                                      return each.opening_per_mm[axis];
                                  });
            loss = loss + outwards * select(make(Op::less, zero, outwards), graph_.input(species_), entering);
        }
        return loss;
    }

    /// A flux that falls as the species rises sees the value at the wall, half a voxel away.
    Expr with_own_value_at_wall(Expr gain) {
        const std::optional<Expr> slope = differentiate(graph_, {&gain.id, 1}, species_)[0];
        if (!slope) return gain;
        const Expr inner = diffusion_to(graph_.input(species_));
        const Expr zero = graph_.constant(0);
        return gain * select(make(Op::less, zero, inner),
                             share_of(inner, make(Op::max, -*slope, inner * -0.5)), gain.number(1));
    }

    /// An attractant's value at a voxel less that at this wall. One that diffuses has a slope there only if
    /// it crosses the wall. One that does not keeps the slope with which it started.
    std::optional<Expr> rise_from_wall(int attractant, std::span<WallTerms> all) {
        std::optional<Expr> rise;
        if (std::ranges::count(problem_.movements, attractant, &Movement::species) == 0) {
            const Patchwork& initial = problem_.initial[attractant];
            if (initial.uniform_value()) return rise;
            return writer_.write(initial) - writer_.write(initial, [contacts = contacts_](const Site& site) {
                const auto found = contacts->find(site.node);
                return found == contacts->end() ? site : found->second.mean_site();
            });
        }
        const Expr zero = graph_.constant(0);
        for (WallTerms& other : all) {
            if (other.species_ != attractant) continue;
            const Expr inner = other.diffusion_to(graph_.input(attractant));
            rise =
                rise.value_or(zero) - select(make(Op::less, zero, inner), other.gain_.value() / inner, zero);
        }
        return rise;
    }

    Expr conductance() {
        if (!conductance_)
            conductance_ = of_contacts([](const Contact& each) { return each.conductance_per_mm2; });
        return *conductance_;
    }

    Expr coefficient_of(const Movement& movement) {
        return movement.formula ? formula(movement) : writer_.write(movement.coefficient_mm2_per_ms);
    }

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
        const auto contact_at = [contacts = contacts_](const Site& site) -> const Contact& {
            const auto found = contacts->find(site.node);
            return (found == contacts->end() ? contacts->begin() : found)->second;
        };
        const Field field = in_unit(value, unit);
        if (field.is_uniform() || uses_model(field))
            return writer_.write(field,
                                 [contact_at](const Site& site) { return contact_at(site).mean_site(); });
        // At a corner, the mean site lies on neither side.
        auto means = std::make_shared<std::unordered_map<const Contact*, double>>();
        std::vector<Site> sites;
        for (const auto& entry : *contacts_)
            std::ranges::transform(entry.second.samples, std::back_inserter(sites),
                                   &std::pair<Site, double>::first);
        const std::vector<double> values = field.finite_at(sites);
        for (auto next = values.begin(); const auto& entry : *contacts_) {
            double& mean = (*means)[&entry.second];
            for (double total = 0; const auto& sample : entry.second.samples)
                mean += sample.second / (total += sample.second) * (*next++ - mean);
        }
        return writer_.write(Field::from_source(
            [contact_at, means](const Site& site) { return means->at(&contact_at(site)); }, field.place()));
    }

    Expr formula(const Movement& movement) {
        return graph_.at(problem_.ode.rates.outputs[problem_.ode.inputs.states + movement.formula.value()]);
    }

    /// The share per ms that diffuses between a voxel and a wall with this value.
    Expr diffusion_to(Expr outside) {
        const Movement* movement = problem_.find_movement(species_, kernel::Flow::diffusion);
        if (movement == nullptr) return graph_.constant(0);
        if (!diffusion_) diffusion_ = coefficient_of(*movement);
        const Function copy = extract(graph_, {&diffusion_->id, 1});
        const Expr halfway = substitute(copy.graph, copy.outputs[0], graph_, [&](int input) {
            return input == species_ ? (graph_.input(input) + outside) * 0.5 : graph_.input(input);
        });
        return make(Op::max, halfway, graph_.constant(0)) * conductance();
    }

    std::shared_ptr<const Contacts> contacts_;
    int species_;
    FormulaWriter& writer_;
    SpeciesProblem& problem_;
    Graph& graph_;
    std::optional<Expr> value_;  ///< if the wall fixes one
    std::optional<Expr> gain_;   ///< less what the velocity carries
    // Each takes a parameter, so it is written once.
    std::optional<Expr> conductance_;
    std::optional<Expr> diffusion_;
};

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

std::map<int, std::vector<bool>> add_walls(const SpeciesCase& settings, const OuterFaces& faces,
                                           const Geometry& geometry, const SpeciesLinks& links,
                                           const Zones& zones, std::span<const LayerStack> stacks,
                                           const SpeciesResolver& resolver, SpeciesProblem& problem) {
    std::map<int, std::vector<bool>> open_faces;
    std::vector<WallTerms> terms;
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
        const Movement* carriage = problem.find_movement(species, kernel::Flow::carriage);
        const Movement* diffusion = problem.find_movement(species, kernel::Flow::diffusion);
        const Movement* leading = diffusion != nullptr  ? diffusion
                                  : carriage != nullptr ? carriage
                                                        : problem.find_movement(species, kernel::Flow::taxis);
        const int own_links = leading == nullptr ? 0 : leading->links;
        const bool is_anisotropic = !is_mesh && diffusion != nullptr && diffusion->is_anisotropic;
        std::vector<Material> materials;
        for (const LayerStack& stack : stacks)
            materials.push_back(is_anisotropic ? resolver.anisotropy(stack, species) : Material{{1.0}});
        const CoefficientField tensors(geometry, zones, materials);
        for (int index = 0; index < std::ssize(walls); ++index) {
            const SpeciesWall& wall = *walls[index];
            if (wall.value && leading == nullptr)
                throw InputError(
                    wall.species.place,
                    "the species does not diffuse or drift, so it cannot cross the wall. Give it "
                    "a diffusion, or hold it in a region with fixed.");
            std::vector<int> own;
            for (int at = 0; at < std::ssize(choices); ++at) {
                if (choices[at] == index) own.push_back(at);
            }
            std::vector<bool> is_own(choices.size());
            open_faces[species].resize(choices.size());
            for (const int at : own) {
                is_own[at] = true;
                open_faces[species][at] = wall.has_outflow;
            }
            if (is_mesh && wall.value && !wall.transfer) {
                const bool is_zero = wall.value->field.is_uniform() && wall.value->field.at(Point{}) == 0;
                hold_nodes(is_zero ? Field() : in_unit(*wall.value, resolver.unit_of(species)),
                           faces.outer.facets, own, problem.held_by_walls[species]);
                continue;
            }
            const auto* grid = dynamic_cast<const VoxelGrid*>(&geometry);
            Contacts contacts = is_mesh ? contacts_of_mesh(faces, is_own, geometry, links.volumes.values)
                                : wall.value && !wall.transfer
                                    ? contacts_by_links(faces, is_own, *grid, links.cuts[own_links])
                                    : contacts_by_area(faces, is_own, *grid, links.cuts[own_links], tensors);
            if (carriage != nullptr && !is_mesh)
                add_openings(faces, is_own, *grid, links.cuts[carriage->links], contacts);
            terms.emplace_back(std::move(contacts), species, writer, problem)
                .add(wall, resolver.unit_of(species), geometry.spacing_mm(), !is_mesh);
        }
    }
    for (WallTerms& each : terms) each.add_taxis(terms);
    return open_faces;
}

}  // namespace tecido
