#include "case/zoning.hpp"

#include <algorithm>

#include "base/log.hpp"

namespace tecido {

namespace {

void check_layer(const Layer& layer, std::size_t most_values) {
    if (most_values == 0) {
        warn(fmt::format("{}: the region selects no node of the tissue, so it has no effect.",
                         layer.where.place().text()));
    } else if (most_values < 3 && layer.tissue.contains("sheet")) {
        throw InputError(layer.tissue.at("sheet")[0].place(),
                         "sheets would not be used. Give three conductivities (fibre, "
                         "sheet, normal), or remove this key.");
    } else if (most_values < 2 && layer.tissue.contains("fibre")) {
        warn(fmt::format("{}: with a single conductivity the tissue is isotropic, so fibres have no effect.",
                         layer.tissue.at("fibre")[0].place().text()));
    }
}

}  // namespace

Zoning::Zoning(const SpatialCase& source) : case_(source) {
    std::ranges::transform(source.regions, std::back_inserter(conditions_), &Layer::where);
}

Zones Zoning::cut(const Sites& sites) {
    Zones zones(sites, conditions_);
    // The physics judges any fibres itself.
    most_values_[&case_.whole] = 2;
    for (const Zones::Zone& zone : zones.all()) {
        for (const int region : zone.regions) most_values_[&case_.regions[region]] = 2;
    }
    return zones;
}

MaterialMap Zoning::map(const Sites& sites, LayerStack::Space space) {
    MaterialMap result{{sites, conditions_}};
    for (const Zones::Zone& zone : result.zones.all()) {
        const LayerStack stack = stack_of(zone, sites);
        const std::size_t values =
            result.materials.emplace_back(stack.material(space)).conductivity_S_per_m.size();
        const Layer* bath =
            stack.winner("bath", [](const Layer& layer) { return layer.tissue.contains("bath"); });
        const bool is_bath = bath != nullptr && !bath->tissue.at("bath").empty();
        for (const Layer* layer : stack.layers()) {
            if (!is_bath || layer->tissue.contains("bath") || layer == &case_.whole)
                most_values_[layer] = std::max({most_values_[layer], values, std::size_t{1}});
        }
    }
    return result;
}

void Zoning::check_use() {
    check_layer(case_.whole, most_values_[&case_.whole]);
    for (const Layer& region : case_.regions) check_layer(region, most_values_[&region]);
}

}  // namespace tecido
