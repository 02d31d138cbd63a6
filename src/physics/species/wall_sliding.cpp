#include "linalg/general_solver.hpp"
#include "physics/species/species_walls.hpp"

namespace tecido {

namespace {

/// What a velocity does at a species' walls, by slot.
struct Damming {
    std::vector<double> gains_per_ms;  ///< that the steps add, beyond what the true wall would
    std::vector<double> exits;         ///< the faces through which the species leaves
    double fastest_mm_per_ms = 0;
};

Damming measure_damming(std::span<const Movement> carriages, const OuterFaces& faces,
                        const std::vector<bool>& is_open, const Geometry& geometry, const Zones& zones) {
    Damming damming{std::vector<double>(geometry.numbering().owned),
                    std::vector<double>(geometry.numbering().owned)};
    for (std::size_t at = 0; at < faces.points.size(); ++at) {
        const Facet& face = faces.outer.facets[at];
        const WallPoint& wall = faces.points[at];
        const bool lets_through = !is_open.empty() && is_open[at];
        if (!lets_through && wall.slopes == Vector{}) continue;
        const auto velocity_at = [&](const Point& point_mm) {
            Vector velocity = {};
            for (const Movement& carriage : carriages) {
                if (const auto& field = carriage.coefficient_mm2_per_ms.by_zone[zones.zone_of(face.row)])
                    velocity[carriage.axis] = field->at(Site{point_mm, geometry.site(face.row).node});
            }
            return velocity;
        };
        const Vector velocity = velocity_at(face.site.position_mm);
        if (lets_through) {
            damming.exits[face.row] += dot(velocity, face.normal) > 0 ? 1 : 0;
            continue;
        }
        const Vector outwards = difference(face.normal, wall.slopes);
        const double dammed = dot(velocity, face.normal) -
                              dot(velocity_at(wall.position_mm), outwards) / dot(outwards, outwards);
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

}  // namespace

void add_sliding(int species, const OuterFaces& faces, const std::vector<bool>& is_open,
                 const Geometry& geometry, const Zones& zones, const SpeciesLinks& links, Device& device,
                 FormulaWriter writer, SpeciesProblem& problem) {
    std::vector<Movement> carriages;
    std::ranges::copy_if(problem.movements, std::back_inserter(carriages), [&](const Movement& each) {
        return each.species == species && each.kind == kernel::Flow::carriage;
    });
    if (carriages.empty() || std::ranges::any_of(carriages, [](const Movement& each) {
            return uses_model(each.coefficient_mm2_per_ms);
        }))
        return;
    const Damming damming = measure_damming(carriages, faces, is_open, geometry, zones);
    if (std::ranges::all_of(damming.gains_per_ms, [&](double gain) {
            return std::abs(gain) * geometry.spacing_mm() <= 1e-4 * damming.fastest_mm_per_ms;
        }))
        return;
    const std::vector<double> potentials =
        solve_flow(damming, links.links[carriages[0].links], geometry, device);
    const auto& grid = dynamic_cast<const VoxelGrid&>(geometry);
    const auto by_slot = [&](std::vector<double> values) {
        return writer.write(Field::from_source(
            [&grid, values = std::make_shared<const std::vector<double>>(std::move(values))](
                const Site& site) { return (*values)[grid.slot_of(grid.voxel_at(site.node))]; },
            {}));
    };
    problem.movements.push_back(
        {.kind = kernel::Flow::taxis,
         .species = species,
         .attractant = problem.ode.inputs.states + writer.add_formula(by_slot(potentials)),
         .coefficient_mm2_per_ms = {std::vector(zones.all().size(), std::optional<Field>(-1.0))},
         .links = carriages[0].links});
    if (std::ranges::max(damming.exits) == 0) return;
    std::vector<double> losses_per_ms(potentials.size());
    std::ranges::transform(potentials, damming.exits, losses_per_ms.begin(),
                           [&](double potential, double exits) {
                               return potential * exits / std::pow(geometry.spacing_mm(), 2);
                           });
    const Expr loss = by_slot(std::move(losses_per_ms)) * problem.ode.rates.graph.input(species);
    problem.add_to_rate(species, -loss);
}

}  // namespace tecido
