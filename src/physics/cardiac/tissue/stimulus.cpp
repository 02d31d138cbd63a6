#include "physics/cardiac/tissue/stimulus.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include "base/host.hpp"

namespace tecido {

namespace {

std::vector<double> currents_at(const Stimulus& stimulus, const Field& pattern, const Material& material,
                                std::span<const Site> sites) {
    std::vector<double> currents = pattern.finite_at(sites);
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

StimulusSites locate_group(const Stimulus& stimulus, const Field& pattern, const Geometry& geometry,
                           const MaterialMap& map, const std::function<bool(Slot)>& has_cells) {
    StimulusSites sites{geometry.select(stimulus.where)};
    const bool has_bath = std::erase_if(sites.slots, std::not_fn(has_cells)) > 0;
    if (sites.slots.empty() && stimulus.has_begun) return {.values = {0}};
    if (sites.slots.empty())
        refuse_empty(stimulus.where, "stimulus", has_bath ? "node but in the bath" : "node", geometry);
    if (map.zones.all().size() > 1)
        std::ranges::stable_sort(sites.slots, {}, [&](Slot slot) { return map.zones.zone_of(slot); });
    sites.values.resize(sites.slots.size());
    if (stimulus.delay_ms) sites.delays_ms.resize(sites.slots.size());
    parallel_ranges(
        std::ssize(sites.slots), Geometry::batch_slots, [&](std::int64_t first, std::int64_t end) {
            for (std::vector<Site> nodes; first < end; first += std::ssize(nodes)) {
                const int zone = map.zones.zone_of(sites.slots[first]);
                nodes.clear();
                for (std::int64_t at = first; at < end && map.zones.zone_of(sites.slots[at]) == zone; ++at)
                    nodes.push_back(geometry.site(sites.slots[at]));
                std::ranges::copy(currents_at(stimulus, pattern, map.materials[zone], nodes),
                                  &sites.values[first]);
                if (!stimulus.delay_ms) continue;
                // The nodes of a finer grid may lie a little beyond the user's first and last.
                std::ranges::transform(
                    stimulus.delay_ms->at(nodes), &sites.delays_ms[first], [&](double delay_ms) {
                        return delay_ms > 0 ? std::min(delay_ms, stimulus.pulses.spread_ms) : 0;
                    });
            }
        });
    if (std::ranges::adjacent_find(sites.values, std::not_equal_to()) == sites.values.end()) {
        sites.values = std::vector{sites.values[0]};
    }
    return sites;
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

Field shared_pattern(const Field& strength, std::size_t members) {
    return members > 1 && strength.is_uniform() ? Field(1.0, strength.place()) : strength;
}

double own_factor(const Field& strength, std::size_t members) {
    return members > 1 && strength.is_uniform() ? strength.finite_at(std::array<Site, 1>{})[0] : 1;
}

std::vector<StimulusSites> locate_stimuli(std::span<const Stimulus> stimuli, const Geometry& geometry,
                                          const MaterialMap& map,
                                          const std::function<bool(Slot)>& has_cells) {
    std::map<int, std::size_t> sizes;
    for (const Stimulus& stimulus : stimuli) ++sizes[stimulus.group];
    std::vector<StimulusSites> located;
    std::map<int, std::size_t> position_of_group;
    for (const Stimulus& stimulus : stimuli) {
        const auto [entry, is_new] = position_of_group.try_emplace(stimulus.group, located.size());
        const std::size_t members = sizes[stimulus.group];
        if (is_new)
            located.push_back(
                locate_group(stimulus, shared_pattern(stimulus.current, members), geometry, map, has_cells));
        located[entry->second].members.push_back({stimulus.pulses, own_factor(stimulus.current, members)});
    }
    return located;
}

const std::vector<int>& PulseSchedule::move_to(std::int64_t step, double step_ms) {
    if (step == step_ && step_ms == step_ms_) return due_;
    due_.clear();
    if (step < step_ || step_ms != step_ms_) {
        visits_ = {};
        due_.resize(trains_.size());
        std::iota(due_.begin(), due_.end(), 0);
    }
    for (; !visits_.empty() && visits_.top().first <= step; visits_.pop())
        due_.push_back(visits_.top().second);
    for (const int index : due_) {
        if (const std::optional<std::int64_t> next = trains_[index].next_change(step, step_ms))
            visits_.emplace(*next, index);
    }
    step_ = step;
    step_ms_ = step_ms;
    return due_;
}

StimulusField::StimulusField(const Share& share, Kernel<kernel::ScatterArguments> scatter,
                             const std::vector<StimulusSites>& stimuli)
    : scatter_(std::move(scatter)), field_(share.array()) {
    std::vector<Slot> slots;
    std::vector<double> values;
    std::vector<PulseTrain> trains;
    for (const StimulusSites& sites : stimuli) {
        if (!sites.delays_ms.empty()) continue;
        const bool is_uniform = sites.values.size() == 1;
        for (const auto& [pulses, factor] : sites.members) {
            trains.push_back(pulses);
            sources_.push_back(
                {static_cast<int>(groups_.size()), is_uniform ? factor * sites.values[0] : factor});
        }
        Group& group = groups_.emplace_back(Group{slots.size(), 0});
        if (!is_uniform) group.first_value = values.size();
        for (std::size_t at = 0; at < sites.slots.size(); ++at) {
            if (!share.own().contains(sites.slots[at])) continue;
            ++group.count;
            slots.push_back(sites.slots[at]);
            if (!is_uniform) values.push_back(sites.values[at]);
        }
    }
    slots_ = {share.device(), slots};
    values_ = ScalarArray(share.device(), share.precision(), values);
    edges_ = currents_ = PulseSchedule(std::move(trains));
}

void StimulusField::scatter(const Group& group, const ScalarArray& array, bool has_values, double keep,
                            double factor) {
    const void* values = has_values && group.first_value ? values_.data(*group.first_value) : nullptr;
    scatter_({array.data(), slots_.data() + group.first_slot, values, keep, factor}, {.items = group.count});
}

const ScalarArray& StimulusField::open_inlet(const Share& share, DeviceArray<Slot> slots) {
    inlet_slots_ = std::move(slots);
    return inlet_currents_ = {share.device(), share.precision(), inlet_slots_.size()};
}

bool StimulusField::changes_at(std::int64_t step, double step_ms) {
    for (const int source : currents_.move_to(step, step_ms)) {
        const PulseTrain& pulses = currents_.train(source);
        const double share = pulses.strength_in_step(step, step_ms);
        // An electrode is connected even while its waveform is 0.
        const bool differs =
            pulses.share_of_step(step, step_ms) == 0
                ? shares_.erase(source) > 0
                : std::exchange(shares_.try_emplace(source, NAN).first->second, share) != share;
        is_stale_ = is_stale_ || differs;
    }
    return is_stale_;
}

void StimulusField::mark_edges(std::int64_t step, double step_ms, const ScalarArray& array, double value) {
    for (const int source : edges_.move_to(step, step_ms)) {
        const PulseTrain& pulses = edges_.train(source);
        const double share = pulses.share_of_step(step, step_ms);
        if ((share == 0 || (share == 1 && !pulses.waveform)) &&
            share == pulses.share_of_step(step - 1, step_ms))
            continue;
        scatter(groups_[sources_[source].group], array, false, 0, value);
    }
}

const void* StimulusField::for_step(std::int64_t step, double step_ms) {
    if (changes_at(step, step_ms)) {
        // Summing afresh leaves no residue of rounding from earlier pulses.
        for (const auto& entry : std::exchange(strengths_, {}))
            scatter(groups_[entry.first], field_, false, 0, 0);
        if (inlet_slots_.size() > 0)
            scatter_.run({field_.data(), inlet_slots_.data(), inlet_currents_.data(), 0, 1},
                         std::ssize(inlet_slots_), 4);
        for (const auto& [source, share] : shares_)
            strengths_[sources_[source].group] += share * sources_[source].factor;
        for (const auto& [group, strength] : strengths_) scatter(groups_[group], field_, true, 1, strength);
        is_stale_ = false;
    }
    return strengths_.empty() && inlet_slots_.size() == 0 ? nullptr : field_.data();
}

}  // namespace tecido
