#include "case/layer_stack.hpp"

#include <algorithm>

namespace tecido {

namespace {

Material in_series(Material inside, const Material& outside) {
    if (inside.is_absent) return inside;
    std::vector<Field>& values = inside.conductivity_S_per_m;
    const std::vector<Field>& others = outside.conductivity_S_per_m;
    values.resize(std::max(values.size(), others.size()), Field(values.back()));
    for (std::size_t axis = 0; axis < values.size(); ++axis)
        values[axis] = Field::combine(
            std::array{values[axis], others[std::min(axis, others.size() - 1)]},
            [](std::span<const Expr> both) { return both[0] * both[1] / (both[0] + both[1]); },
            values[axis].place());
    return inside;
}

}  // namespace

LayerStack::LayerStack(const SpatialCase& whole, const std::vector<int>& regions, const Point& example_mm)
    : example_mm_(example_mm) {
    for (const int region : regions) layers_.push_back(&whole.regions[region]);
    std::ranges::stable_sort(layers_, std::greater(), &Layer::priority);
    layers_.push_back(&whole.whole);
}

const Layer* LayerStack::winner(const std::string& setting,
                                const std::function<bool(const Layer&)>& sets) const {
    const Layer* first = nullptr;
    for (const Layer* layer : layers_) {
        if (!sets(*layer)) continue;
        if (first == nullptr) {
            first = layer;
        } else if (layer != layers_.back() && layer->priority == first->priority) {
            throw InputError(
                layer->where.place(),
                "the regions \"{}\" and \"{}\" overlap, at {} for one, and both set {} with priority "
                "{}. Give one of them a higher priority.",
                first->name, layer->name, format_point(example_mm_), setting, first->priority);
        }
    }
    return first;
}

Material LayerStack::material(Space space) const {
    if (space == Space::in_series) return in_series(material(Space::inside), material(Space::outside));
    const auto find = [&](const std::string& key) {
        const Layer* layer = winner((key == "bath"                                       ? ""
                                     : key == "conductance" || key == "cell_capacitance" ? "network."
                                                                                         : "tissue.") +
                                        key,
                                    [&](const Layer& each) { return each.tissue.contains(key); });
        return layer == nullptr ? std::vector<Field>{} : layer->tissue.at(key);
    };
    Material material;
    for (const char* key :
         {"conductivity", "cytoplasm", space == Space::inside ? "intracellular" : "extracellular"}) {
        if (material.conductivity_S_per_m.empty()) material.conductivity_S_per_m = find(key);
    }
    const bool is_scar =
        std::ranges::any_of(layers_, [](const Layer* layer) { return layer->tissue.contains("scar"); });
    const std::vector<Field> bath = find("bath");
    if (!bath.empty()) material.conductivity_S_per_m = bath;
    material.is_absent = (is_scar || !bath.empty()) && space == Space::inside;
    material.may_insulate = space == Space::inside;
    const auto take = [&](const std::string& key, auto& into) {
        if (const std::vector<Field> values = find(key); !values.empty()) into = values[0];
    };
    if (space == Space::inside) {
        take("surface_to_volume", material.surface_to_volume_per_mm);
        take("capacitance", material.capacitance_uF_per_mm2);
    }
    take("thickness", material.thickness_mm);
    take("cross_section", material.cross_section_mm2);
    take("strand_section", material.strand_section_mm2);
    take("conductance", material.conductance_mS);
    take("cell_capacitance", material.cell_capacitance_uF);
    take("plicate", material.junction_mS[0]);
    take("interplicate", material.junction_mS[1]);
    take("combined_plicate", material.junction_mS[2]);
    const std::vector<Field> sheet = find("sheet");
    if (sheet.empty() && material.conductivity_S_per_m.size() == 3) {
        throw InputError(
            material.conductivity_S_per_m[0].place(),
            "three values need the direction of the sheets. Add tissue.sheet, as in sheet = [0, 1, 0].");
    }
    std::ranges::copy(find("fibre"), material.fibre.begin());
    std::ranges::copy(sheet, material.sheet.begin());
    return material;
}

}  // namespace tecido
