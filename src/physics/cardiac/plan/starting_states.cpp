#include "physics/cardiac/plan/starting_states.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <utility>

#include "base/host.hpp"
#include "physics/cells/cell_store.hpp"

namespace tecido {

void StartingStates::for_each_distinct(
    const std::function<void(int, const std::vector<double>&)>& visit) const {
    if (plan_.kind.varying_parameters.empty()) {
        const CellInputs& layout = plan_.spec.ode.inputs;
        visit(0, {plan_.kind.inputs.begin() + layout.parameter(0), plan_.kind.inputs.end()});
        return;
    }
    std::vector<int> cells(CellStore::part_cells);
    for (int first = 0; first < plan_.layout.cells(); first += CellStore::part_cells) {
        std::iota(cells.begin(), cells.end(), first);
        plan_.for_each_variant(
            cells, geometry_, [&](int variant, auto /*positions*/, std::span<const Site> sites) {
                for (const std::vector<double>& parameters : plan_.spec.parameters_at(variant, sites))
                    visit(variant, parameters);
            });
    }
}

std::vector<double> StartingStates::nearest_levels(int variant, std::vector<double> parameters) const {
    const auto own = levels_.find(variant);
    for (std::size_t index = 0; own != levels_.end() && index < parameters.size(); ++index) {
        const std::vector<double>& levels = own->second[index];
        auto above = std::min(std::ranges::lower_bound(levels, parameters[index]), levels.end() - 1);
        if (above != levels.begin() && parameters[index] - above[-1] < *above - parameters[index]) --above;
        parameters[index] = *above;
    }
    return parameters;
}

void StartingStates::prepace(Device& device, const CompilerOptions& options, const Prepacing& prepacing) {
    std::map<int, std::vector<std::set<double>>> seen_in;
    for_each_distinct([&](int variant, const std::vector<double>& parameters) {
        if (plan_.spec.variants[variant].is_uniform()) return;
        std::vector<std::set<double>>& seen = seen_in.try_emplace(variant, parameters.size()).first->second;
        for (std::size_t index = 0; index < seen.size(); ++index) {
            seen[index].insert(parameters[index]);
            // Once there are too many, only the two ends matter.
            if (seen[index].size() > most_levels + 1) seen[index].erase(std::next(seen[index].begin()));
        }
    });
    for (const auto& [variant, seen] : seen_in) {
        for (const std::set<double>& values : seen) {
            std::vector<double>& levels = levels_[variant].emplace_back(values.begin(), values.end());
            if (levels.size() <= most_levels) continue;
            levels.resize(most_levels);
            for (int at = 0; at < most_levels; ++at)
                levels[at] = std::lerp(*values.begin(), *values.rbegin(), at / (most_levels - 1.0));
        }
    }
    for_each_distinct([&](int variant, const std::vector<double>& parameters) {
        numbers_.try_emplace(nearest_levels(variant, parameters));
    });

    std::vector<std::vector<double>> cells;
    cells.reserve(numbers_.size());
    for (auto& [parameters, number] : numbers_) {
        number = cells.size();
        cells.push_back(plan_.spec.ode.initial_inputs(parameters));
    }
    paced_ = tecido::prepace(device, plan_.kind, plan_.analysis, options, prepacing, cells);
    if (!prepacing.activation_ms) return;
    activation_ms_ = *prepacing.activation_ms;
    beat_.emplace(device, plan_.kind, plan_.analysis, options, prepacing, paced_);
}

bool StartingStates::states_vary() const {
    const Ode& ode = plan_.spec.ode;
    const auto shapes_start = [&](int index) {
        return !paced_.empty() || uses_input(ode.initial, ode.inputs.parameter(index));
    };
    return beat_ || plan_.kind.initial_states_vary ||
           std::ranges::any_of(plan_.kind.varying_parameters, shapes_start);
}

void StartingStates::for_each_input(int variant, std::span<const Site> sites, const Visit& visit) const {
    const CellSpec& spec = plan_.spec;
    const CellInputs& layout = spec.ode.inputs;
    const auto values_of = [&](const std::map<int, Field>& fields) {
        std::vector<std::pair<int, std::vector<double>>> columns;
        columns.reserve(fields.size());
        for (const auto& [index, field] : fields) columns.emplace_back(index, field.finite_at(sites));
        return columns;
    };
    const auto own_parameters = values_of(spec.variants[variant].parameters);
    const auto own_states = values_of(spec.variants[variant].initial);
    const bool shape_start = !paced_.empty() || std::ranges::any_of(own_parameters, [&](const auto& own) {
        return uses_input(spec.ode.initial, layout.parameter(own.first));
    });
    const std::vector<double> activations_ms = activation_ms_.at(sites);
    std::vector<double> parameters = spec.usual_parameters;
    std::vector<double> inputs;
    std::size_t number = 0;
    for (std::size_t at = 0; at < sites.size(); ++at) {
        bool have_changed = false;
        for (const auto& [index, values] : own_parameters)
            have_changed = std::exchange(parameters[index], values[at]) != values[at] || have_changed;
        if (at == 0 || (have_changed && shape_start)) {
            inputs = spec.ode.initial_inputs(parameters);
            if (!paced_.empty()) {
                number = numbers_.at(nearest_levels(variant, parameters));
                std::copy_n(paced_[number].begin(), layout.states, inputs.begin());
            }
        }
        for (const auto& [index, values] : own_parameters) inputs[layout.parameter(index)] = values[at];
        if (beat_) beat_->states_at(number, activations_ms[at], std::span(inputs).first(layout.states));
        for (const auto& [state, values] : own_states) inputs[state] = values[at];
        visit(at, inputs);
    }
}

void StartingStates::for_each_start(IndexRange cells, const Visit& visit) const {
    parallel_ranges(cells.size(), Sites::batch_slots, [&](std::int64_t begin, std::int64_t end) {
        std::vector<int> some(end - begin);
        std::iota(some.begin(), some.end(), cells.begin + begin);
        plan_.for_each_variant(
            some, geometry_,
            [&](int variant, std::span<const std::size_t> positions, std::span<const Site> sites) {
                if (sites.size() < positions.size() && !beat_)
                    return for_each_input(variant, sites,
                                          [&](std::size_t, const std::vector<double>& inputs) {
                                              for (const std::size_t position : positions)
                                                  visit(begin + position, inputs);
                                          });
                // The cells of a uniform variant still differ in their phases.
                std::vector<Site> all_sites(beat_ ? positions.size() : 0);
                for (std::size_t at = 0; at < all_sites.size(); ++at)
                    all_sites[at] = geometry_.site(plan_.layout.slot_of(some[positions[at]]));
                for_each_input(variant, beat_ ? all_sites : sites,
                               [&](std::size_t at, const std::vector<double>& inputs) {
                                   visit(begin + positions[at], inputs);
                               });
            });
    });
}

}  // namespace tecido
