#include "physics/stimulus.hpp"

#include <algorithm>

#include "physics/kernels/arguments.hpp"

namespace tecido {

namespace {

std::vector<double> currents_at(const Stimulus& stimulus, const Material& material,
                                std::span<const Site> sites) {
    std::vector<double> currents = stimulus.current.finite_at(sites);
    const auto divide_by = [&](const Field& field) {
        std::ranges::transform(currents, field.at(sites), currents.begin(), std::divides());
    };
    if (stimulus.basis == Stimulus::Basis::capacitance) return currents;
    if ((stimulus.basis == Stimulus::Basis::cell) != material.cell_capacitance_uF.has_value()) {
        throw InputError(
            stimulus.current.place(), "{}, or per capacitance (\"40 A/F\").",
            material.cell_capacitance_uF
                ? "the cells of a network have no area or volume. Give the current into each (\"4 nA\")"
                : "only a network has whole cells as its nodes. Give the current per volume or per area");
    }
    divide_by(material.cell_capacitance_uF.value_or(material.capacitance_uF_per_mm2));
    if (stimulus.basis == Stimulus::Basis::volume) divide_by(material.surface_to_volume_per_mm);
    return currents;
}

}  // namespace

void refuse_empty(const Field& where, std::string_view what, std::string_view wanted,
                  const Geometry& geometry) {
    throw InputError(where.place(),
                     "the {} selects no {}. Widen it, and check its units against the geometry: nodes are "
                     "{:.6g} mm apart, in a box from {} to {}.",
                     what, wanted, geometry.spacing_mm(), format_point(geometry.bounds_mm()[0]),
                     format_point(geometry.bounds_mm()[1]));
}

StimulusSites locate_stimulus(const Stimulus& stimulus, const Geometry& geometry, const MaterialMap& map,
                              const std::function<bool(Slot)>& has_cells) {
    const auto& [zones, materials] = map;
    StimulusSites sites{stimulus.pulses, geometry.select(stimulus.where)};
    const bool has_bath = std::erase_if(sites.slots, std::not_fn(has_cells)) > 0;
    if (sites.slots.empty())
        refuse_empty(stimulus.where, "stimulus", has_bath ? "node but in the bath" : "node", geometry);
    std::ranges::stable_sort(sites.slots, {}, [&](Slot slot) { return map.zones.zone_of(slot); });
    for (std::size_t next = 0; next < sites.slots.size();) {
        const int zone = zones.zone_of(sites.slots[next]);
        std::vector<Site> nodes;
        while (next < sites.slots.size() && zones.zone_of(sites.slots[next]) == zone &&
               nodes.size() < Geometry::batch_slots) {
            nodes.push_back(geometry.site(sites.slots[next++]));
        }
        std::ranges::copy(currents_at(stimulus, materials[zone], nodes), std::back_inserter(sites.values));
    }
    if (std::ranges::adjacent_find(sites.values, std::not_equal_to()) == sites.values.end()) {
        sites.values = std::vector{sites.values[0]};
    }
    return sites;
}

StimulusField::StimulusField(const Share& share, Kernel scatter, const std::vector<StimulusSites>& stimuli)
    : scatter_(std::move(scatter)), field_(share.array()) {
    for (const StimulusSites& sites : stimuli) {
        const bool uniform = sites.values.size() == 1;
        std::vector<Slot> slots;
        std::vector<double> values;
        for (std::size_t at = 0; at < sites.slots.size(); ++at) {
            if (!share.own().contains(sites.slots[at])) continue;
            slots.push_back(sites.slots[at]);
            if (!uniform) values.push_back(sites.values[at]);
        }
        sources_.push_back({sites.pulses, static_cast<int>(slots.size()), upload_array(share.device(), slots),
                            uniform ? ScalarArray() : ScalarArray(share.device(), share.precision(), values),
                            uniform ? sites.values[0] : 1});
    }
}

void StimulusField::scatter(const Source& source, double keep, double share) {
    const kernel::ScatterArguments arguments{field_.data(),
                                             reinterpret_cast<const kernel::Index*>(source.slots.get()),
                                             source.currents.data(), keep, share * source.factor};
    scatter_(&arguments, {source.count});
}

bool StimulusField::changes_at(std::int64_t step, double step_ms) const {
    return std::ranges::any_of(sources_, [&](const Source& source) {
        return source.pulses.share_of_step(step, step_ms) != source.share;
    });
}

void StimulusField::mark_edges(std::int64_t step, double step_ms, const ScalarArray& array, double value) {
    for (const Source& source : sources_) {
        const double share = source.pulses.share_of_step(step, step_ms);
        if ((share == 0 || share == 1) && share == source.pulses.share_of_step(step - 1, step_ms)) continue;
        const kernel::ScatterArguments arguments{
            array.data(), reinterpret_cast<const kernel::Index*>(source.slots.get()), nullptr, 0, value};
        scatter_(&arguments, {source.count});
    }
}

const void* StimulusField::for_step(std::int64_t step, double step_ms) {
    if (changes_at(step, step_ms)) {
        // Summing afresh leaves no residue of rounding from earlier pulses.
        for (const Source& source : sources_) {
            if (source.share != 0) scatter(source, 0, 0);
        }
        for (Source& source : sources_) {
            source.share = source.pulses.share_of_step(step, step_ms);
            if (source.share != 0) scatter(source, 1, source.share);
        }
    }
    return std::ranges::any_of(sources_, [](const Source& source) { return source.share != 0; })
               ? field_.data()
               : nullptr;
}

}  // namespace tecido
