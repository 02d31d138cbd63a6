#include "physics/starting_states.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "physics/cell_store.hpp"

namespace tecido {

void StartingStates::for_each_cell(const Geometry& geometry,
                                   const std::function<void(const std::vector<double>&)>& visit) const {
    if (plan_.kind.varying_parameters.empty()) {
        visit(plan_.spec.parameters_at(std::vector<Site>(1))[0]);
        return;
    }
    for (int first = 0; first < plan_.layout.cells(); first += CellStore::part_cells) {
        std::vector<Site> sites;
        for (int cell = first; cell < first + CellStore::part_cells; ++cell) {
            if (const Slot slot = plan_.layout.slot_of(cell); slot >= 0) sites.push_back(geometry.site(slot));
        }
        std::ranges::for_each(plan_.spec.parameters_at(sites), visit);
    }
}

std::vector<double> StartingStates::nearest_levels(std::vector<double> parameters) const {
    for (std::size_t index = 0; index < parameters.size(); ++index) {
        const std::vector<double>& levels = levels_[index];
        auto above = std::min(std::ranges::lower_bound(levels, parameters[index]), levels.end() - 1);
        if (above != levels.begin() && parameters[index] - above[-1] < *above - parameters[index]) --above;
        parameters[index] = *above;
    }
    return parameters;
}

void StartingStates::prepace(Device& device, const Geometry& geometry, const CompilerOptions& options,
                             const Prepacing& prepacing) {
    std::vector<std::set<double>> seen(plan_.spec.parameters.size());
    for_each_cell(geometry, [&](const std::vector<double>& parameters) {
        for (std::size_t index = 0; index < seen.size(); ++index) {
            seen[index].insert(parameters[index]);
            // Once there are too many, only the two ends matter.
            if (seen[index].size() > most_levels + 1) seen[index].erase(std::next(seen[index].begin()));
        }
    });
    for (const std::set<double>& values : seen) {
        std::vector<double>& levels = levels_.emplace_back(values.begin(), values.end());
        if (levels.size() <= most_levels) continue;
        levels.resize(most_levels);
        for (int at = 0; at < most_levels; ++at)
            levels[at] = std::lerp(*values.begin(), *values.rbegin(), at / (most_levels - 1.0));
    }
    for_each_cell(geometry, [&](const std::vector<double>& parameters) {
        paced_.try_emplace(nearest_levels(parameters));
    });

    std::vector<std::vector<double>> cells;
    cells.reserve(paced_.size());
    for (const auto& entry : paced_) cells.push_back(plan_.spec.ode.initial_inputs(entry.first));
    cells = tecido::prepace(device, plan_.kind, plan_.analysis, options, prepacing, cells);
    auto next = cells.begin();
    for (auto& entry : paced_) entry.second = std::move(*next++);
}

std::vector<std::vector<double>> StartingStates::inputs_at(std::span<const Site> sites) const {
    const CellSpec& spec = plan_.spec;
    std::vector<std::vector<double>> cells = spec.parameters_at(sites);
    for (std::vector<double>& cell : cells) {
        const std::vector<double> parameters = std::move(cell);
        cell = spec.ode.initial_inputs(parameters);
        if (!paced_.empty())
            std::copy_n(paced_.at(nearest_levels(parameters)).begin(), spec.ode.inputs.states, cell.begin());
    }
    for (const auto& [state, field] : spec.initial) {
        const std::vector<double> given = field.finite_at(sites);
        for (std::size_t at = 0; at < cells.size(); ++at) cells[at][state] = given[at];
    }
    return cells;
}

}  // namespace tecido
