#include "physics/cardiac/tuned_layers.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "physics/cardiac/plan/velocity_tuning.hpp"

namespace tecido {

namespace {

/// A layer that wins no node may still win elements, so it takes the plainest of all.
std::size_t plainest_zone(const CardiacCase& source, const Layer& layer, const Zones& zones,
                          const Geometry& geometry) {
    const auto rank_of = [&](const Zones::Zone& zone) {
        const Layer* winner = LayerStack(source, zone.regions, geometry.position_mm(zone.first_slot))
                                  .winner("tissue.conductivity", [](const Layer& each) {
                                      return each.tissue.contains("conductivity");
                                  });
        return std::pair(winner != &layer, zone.regions.size());
    };
    return std::ranges::min_element(zones.all(), {}, rank_of) - zones.all().begin();
}

/// In mm^2/ms.
double physical_diffusivity_for(const Field& velocity, const TrialCell& cell, const TrialSettings& trials) {
    const double speed = measure_plane_wave(cell, trials).speed;
    if (speed == 0)
        throw InputError(velocity.place(),
                         "{} does not fire, or carries no wave, so it has no velocity. Give a conductivity.",
                         cell.ode->source);
    return std::pow(velocity.at(Point{}) / speed, 2);
}

}  // namespace

TunedConductivities tune_layers(CardiacCase& source, const CardiacProblem& problem, const MaterialMap& map,
                                const Geometry& geometry, const TrialSettings& trials) {
    TunedConductivities tuned;
    const auto tune = [&](Layer& layer) {
        if (!layer.tissue.contains("velocity")) return;
        const std::size_t zone = plainest_zone(source, layer, map.zones, geometry);
        const Site site = geometry.site(map.zones.all()[zone].first_slot);
        Material isotropic = map.materials[zone];  // a mesh has no fibres at its nodes
        isotropic.conductivity_S_per_m = {1.0};
        const double capacity_uF_per_mm3 =
            evaluate_material(isotropic, std::array{site})[0].capacity_uF_per_mm3;
        const ZoneCells& cells = problem.cells_of_zone[zone];
        std::optional<VelocityTuner> on_grid;
        if (source.resolution.kind == Resolution::grid)
            on_grid.emplace(problem, cells, site, geometry.spacing_mm());
        std::vector<double>& values =
            tuned[layer.name.empty() ? "tissue.velocity"
                                     : fmt::format("region.{}.tissue.velocity", layer.name)];
        for (const Field& velocity : layer.tissue.at("velocity")) {
            values.push_back(
                capacity_uF_per_mm3 *
                (on_grid ? on_grid->diffusivity_for(velocity)
                         : physical_diffusivity_for(velocity, trial_cell_at(problem, cells, site), trials)));
            layer.tissue.at("conductivity")[values.size() - 1] = {values.back(), velocity.place()};
        }
    };
    tune(source.whole);
    std::ranges::for_each(source.regions, tune);
    return tuned;
}

std::string describe_tuning(const TunedConductivities& tuned) {
    std::string text;
    for (const auto& [key, values] : tuned) {
        std::vector<std::string> numbers(values.size());
        std::ranges::transform(values, numbers.begin(),
                               [](double value) { return fmt::format("{:.4g}", value); });
        text += fmt::format("tuned    {} takes a conductivity of {} S/m\n", key, join(numbers, ", "));
    }
    return text;
}

}  // namespace tecido
