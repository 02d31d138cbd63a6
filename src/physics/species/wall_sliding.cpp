#include "linalg/general_solver.hpp"
#include "physics/species/species_walls.hpp"

namespace tecido {

namespace {

/// What a velocity does at a species' walls, by slot.
struct Damming {
    std::vector<double> gains_per_ms;  ///< that the steps add, beyond what the true wall would
    std::vector<double> exits;         ///< the faces through which the species leaves
    double fastest_mm_per_ms = 0;

    [[nodiscard]] bool is_slight(double spacing_mm) const {
        return std::ranges::all_of(gains_per_ms, [&](double gain) {
            return std::abs(gain) * spacing_mm <= 1e-4 * fastest_mm_per_ms;
        });
    }
};

/// In mm/ms, at a point near a voxel.
using Velocity = std::function<Vector(Slot, const Point&)>;

/// The wall's normal over its part along a face's. An estimated wall has ripples, in which a species would
/// pile up. So it is taken to follow a flow that nearly follows it.
Vector outwards_of(const OuterFaces& faces, std::size_t at, const Vector& flow) {
    constexpr double steepest_ripple = 0.25;
    Vector outwards = difference(faces.outer.facets[at].normal, faces.points[at].slopes);
    const double across = dot(outwards, flow);
    if (faces.are_estimated && std::abs(across) < steepest_ripple * length_of(outwards) * length_of(flow))
        add_times(outwards, -across / dot(flow, flow), flow);
    return outwards;
}

/// `flow_at` is the species' own velocity, or one like it. If the velocity `may_turn`, the species may leave
/// through any open face.
Damming measure_damming(const Velocity& velocity_at, const Velocity& flow_at, bool may_turn,
                        const OuterFaces& faces, const std::vector<bool>& is_open, const Geometry& geometry,
                        std::span<const CutLink> cuts) {
    Damming damming{std::vector<double>(geometry.numbering().owned),
                    std::vector<double>(geometry.numbering().owned)};
    const std::vector<const CutLink*> of_faces = cuts_by_face(faces, cuts);
    for (std::size_t at = 0; at < faces.points.size(); ++at) {
        const Facet& face = faces.outer.facets[at];
        const WallPoint& wall = faces.points[at];
        const bool lets_through = !is_open.empty() && is_open[at];
        if (!lets_through && wall.slopes == Vector{} && of_faces[at]->receivers.size() == 1) continue;
        const Vector velocity = velocity_at(face.row, face.site.position_mm);
        if (lets_through) {
            damming.exits[face.row] += may_turn || dot(velocity, face.normal) > 0 ? 1 : 0;
            continue;
        }
        const Vector outwards = outwards_of(faces, at, flow_at(face.row, wall.position_mm));
        double dammed = dot(velocity, face.normal) -
                        dot(velocity_at(face.row, wall.position_mm), outwards) / dot(outwards, outwards);
        const Point centre_mm = geometry.position_mm(face.row);
        for (const auto& [slot, way, share] : of_faces[at]->receivers) {
            if (slot != face.row)
                dammed -= share / 2 *
                          (dot(way, velocity_at(face.row, centre_mm)) +
                           dot(way, velocity_at(slot, geometry.position_mm(slot))));
        }
        // A formula need have no value beyond the wall.
        if (!std::isfinite(dammed)) continue;
        damming.gains_per_ms[face.row] += dammed / geometry.spacing_mm();
        damming.fastest_mm_per_ms = std::max(damming.fastest_mm_per_ms, length_of(velocity));
    }
    return damming;
}

/// In mm^2/ms. Its flow undoes the gains, and what is left of them takes the exits.
std::vector<double> solve_flow(const Damming& damming, const DiffusionOperator& weights,
                               const Geometry& geometry, Device& device) {
    const double spacing_mm = geometry.spacing_mm();
    const auto [low_mm, high_mm] = geometry.bounds_mm();
    // This holds the level in a closed vessel, and is too slight to matter otherwise.
    const double leak_per_mm2 = 1e-3 / std::pow(length_of(difference(high_mm, low_mm)), 2);
    const int slots = geometry.numbering().owned;
    const auto fill = [&](Slot slot, SparseRow& row) {
        if (geometry.is_used(slot)) weights.append_row(slot, -1, row);
        double diagonal = leak_per_mm2 + damming.exits[slot] / (spacing_mm * spacing_mm);
        for (const SparseMatrix::Entry& entry : row) diagonal -= entry.value;
        row.push_back({slot, diagonal});
    };
    const DeviceMatrix matrix = upload_matrix(device, build_matrix(slots, slots, fill));
    GeneralSolver solver({device}, {.tolerance = 1e-7});
    solver.set_matrix(matrix);
    const DeviceArray<double> potentials(device, slots);
    if (!(solver.solve({device, damming.gains_per_ms}, potentials).residual < 1e-4))
        throw InputError({.key = "species"},
                         "no flow was found that takes the velocity along the voxels' walls. Use a mesh, or "
                         "another spacing.");
    return potentials.read();
}

Velocity typical_velocity(std::vector<Movement> carriages, const Geometry& geometry, const Zones& zones) {
    for (Movement& each : carriages)
        each.coefficient_mm2_per_ms = with_typical_variables(each.coefficient_mm2_per_ms);
    return [&, carriages = std::move(carriages)](Slot slot, const Point& point_mm) {
        Vector velocity = {};
        for (const Movement& carriage : carriages) {
            if (const auto& field = carriage.coefficient_mm2_per_ms.by_zone[zones.zone_of(slot)])
                velocity[carriage.axis] = field->at(Site{point_mm, geometry.site(slot).node});
        }
        return velocity;
    };
}

/// Writes the flows round the steps for one species.
struct Sliding {
    int species;
    const OuterFaces& faces;
    const std::vector<bool>& is_open;
    const Geometry& geometry;
    const DiffusionOperator& weights;
    std::span<const CutLink> cuts;
    Device& device;
    FormulaWriter& writer;
    SpeciesProblem& problem;
    Velocity flow_at;

    /// The potential of the flow that a velocity needs, if any. With the velocity at a `strength`, it also
    /// adds what that flow takes through the exits.
    std::optional<Expr> potential_for(const Velocity& velocity, const std::optional<Expr>& strength) const {
        const Damming damming =
            measure_damming(velocity, flow_at, strength.has_value(), faces, is_open, geometry, cuts);
        if (damming.is_slight(geometry.spacing_mm())) return std::nullopt;
        const Expr potential = by_slot(solve_flow(damming, weights, geometry, device));
        if (std::ranges::max(damming.exits) == 0) return potential;
        const Expr loss = potential * by_slot(damming.exits) * std::pow(geometry.spacing_mm(), -2) *
                          problem.ode.rates.graph.input(species);
        problem.add_to_rate(species, -(strength ? *strength * loss : loss));
        return potential;
    }

    [[nodiscard]] Expr by_slot(std::vector<double> values) const {
        return writer.write(Field::from_source(
            [&grid = dynamic_cast<const VoxelGrid&>(geometry),
             values = std::make_shared<const std::vector<double>>(std::move(values))](const Site& site) {
                return (*values)[grid.slot_of(grid.voxel_at(site.node))];
            },
            {}));
    }

    /// For a velocity that is known beforehand.
    void add_flow(int links, const Zones& zones) const {
        const std::optional<Expr> potential = potential_for(flow_at, std::nullopt);
        if (!potential) return;
        problem.movements.push_back(
            {.kind = kernel::Flow::taxis,
             .species = species,
             .attractant = problem.ode.inputs.states + writer.add_formula(*potential),
             .coefficient_mm2_per_ms = {std::vector(zones.all().size(), std::optional<Field>(-1.0))},
             .links = links});
    }

    /// For one that the model decides. Each component then climbs a coordinate that bends round the steps.
    void bend_coordinate(Movement& carriage) const {
        const int states = problem.ode.inputs.states;
        const auto output = [&](int index) {
            return problem.ode.rates.graph.at(problem.ode.rates.outputs[index]);
        };
        const double per_mm = 1 / geometry.spacing_mm();
        const std::optional<Expr> bend_mm =
            potential_for([&](Slot, const Point&) { return unit_axes.at(carriage.axis); },
                          output(states + carriage.formula.value()) * per_mm);
        if (bend_mm)
            carriage.attractant =
                states + writer.add_formula(output(carriage.attractant) - *bend_mm * per_mm);
    }
};

}  // namespace

void add_sliding(int species, const OuterFaces& faces, const std::vector<bool>& is_open,
                 const Geometry& geometry, const Zones& zones, const SpeciesLinks& links, Device& device,
                 FormulaWriter writer, SpeciesProblem& problem) {
    const std::vector<Movement> carriages = problem.carriages_of(species);
    if (carriages.empty() || links.cuts.empty()) return;
    const Sliding sliding{species,
                          faces,
                          is_open,
                          geometry,
                          links.links[carriages[0].links],
                          links.cuts[carriages[0].links],
                          device,
                          writer,
                          problem,
                          typical_velocity(carriages, geometry, zones)};
    if (std::ranges::none_of(carriages,
                             [](const Movement& each) { return uses_model(each.coefficient_mm2_per_ms); }))
        return sliding.add_flow(carriages[0].links, zones);
    for (Movement& movement : problem.movements) {
        if (movement.species == species && movement.kind == kernel::Flow::carriage)
            sliding.bend_coordinate(movement);
    }
}

}  // namespace tecido
