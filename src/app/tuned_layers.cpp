#include "app/tuned_layers.hpp"

#include <algorithm>

#include "physics/velocity_tuning.hpp"

namespace tecido {

namespace {

std::optional<std::size_t> plainest_zone(const Case& source, const Layer& layer, const Zones& zones,
                                         const Geometry& geometry) {
    std::optional<std::size_t> found;
    for (std::size_t at = 0; at < zones.all().size(); ++at) {
        const Zones::Zone& zone = zones.all()[at];
        const Layer* winner = LayerStack(source, zone.regions, geometry.position_mm(zone.first_slot))
                                  .winner("tissue.conductivity", [](const Layer& each) {
                                      return each.tissue.contains("conductivity");
                                  });
        if (winner == &layer && (!found || zone.regions.size() < zones.all()[*found].regions.size()))
            found = at;
    }
    return found;
}

}  // namespace

TunedConductivities tune_layers(Case& source, const CardiacProblem& problem, const MaterialMap& map,
                                const Geometry& geometry) {
    TunedConductivities tuned;
    const auto tune = [&](Layer& layer) {
        if (!layer.tissue.contains("velocity")) return;
        // A layer that wins no node may still win elements.
        const std::size_t zone = plainest_zone(source, layer, map.zones, geometry).value_or(0);
        const Site site = geometry.site(map.zones.all()[zone].first_slot);
        const double capacity_uF_per_mm3 =
            evaluate_material(map.materials[zone], std::array{site})[0].capacity_uF_per_mm3;
        const VelocityTuner tuner(problem, problem.cells[problem.cells_of_zone[zone]], site,
                                  geometry.spacing_mm());
        std::vector<double>& values =
            tuned[layer.name.empty() ? "tissue.velocity"
                                     : fmt::format("region.{}.tissue.velocity", layer.name)];
        for (const Field& velocity : layer.tissue.at("velocity")) {
            values.push_back(capacity_uF_per_mm3 * tuner.diffusivity_for(velocity));
            layer.tissue.at("conductivity")[values.size() - 1] = {values.back(), velocity.place()};
        }
    };
    tune(source.whole);
    std::ranges::for_each(source.regions, tune);
    return tuned;
}

}  // namespace tecido
