#include "physics/cardiac/plan/starting_states.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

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

std::vector<std::vector<double>> StartingStates::inputs_at(int variant, std::span<const Site> sites) const {
    const CellSpec& spec = plan_.spec;
    std::vector<std::vector<double>> cells = spec.parameters_at(variant, sites);
    const std::vector<double> activations_ms = activation_ms_.at(sites);
    std::vector<double> parameters;
    std::vector<double> inputs;
    std::size_t number = 0;
    for (std::size_t at = 0; at < cells.size(); ++at) {
        if (at == 0 || cells[at] != parameters) {
            parameters = cells[at];
            inputs = spec.ode.initial_inputs(parameters);
            if (!paced_.empty()) {
                number = numbers_.at(nearest_levels(variant, parameters));
                std::copy_n(paced_[number].begin(), spec.ode.inputs.states, inputs.begin());
            }
        }
        cells[at] = inputs;
        if (beat_)
            beat_->states_at(number, activations_ms[at], std::span(cells[at]).first(spec.ode.inputs.states));
    }
    for (const auto& [state, field] : spec.variants[variant].initial) {
        const std::vector<double> given = field.finite_at(sites);
        for (std::size_t at = 0; at < cells.size(); ++at) cells[at][state] = given[at];
    }
    return cells;
}

void StartingStates::for_each_start(
    std::span<const int> cells,
    const std::function<void(std::size_t, const std::vector<double>&)>& visit) const {
    plan_.for_each_variant(
        cells, geometry_,
        [&](int variant, std::span<const std::size_t> positions, std::span<const Site> sites) {
            // The cells of a uniform variant still differ in their phases.
            std::vector<Site> all_sites(beat_ ? positions.size() : 0);
            for (std::size_t at = 0; at < all_sites.size(); ++at)
                all_sites[at] = geometry_.site(plan_.layout.slot_of(cells[positions[at]]));
            const std::vector<std::vector<double>> inputs = inputs_at(variant, beat_ ? all_sites : sites);
            for (std::size_t at = 0; at < positions.size(); ++at)
                visit(positions[at], inputs[inputs.size() == 1 ? 0 : at]);
        });
}

}  // namespace tecido
