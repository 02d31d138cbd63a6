#pragma once

#include <map>
#include <vector>

#include "physics/cell_plan.hpp"
#include "physics/prepacing.hpp"

namespace tecido {

/// What the cells of one kind in a tissue start from: the model's initial state or a prepaced one,
/// and over that the initial values that the case gives.
class StartingStates {
public:
    /// The plan must outlive it.
    explicit StartingStates(const CellPlan& plan) : plan_(plan) {}

    /// A parameter that takes more values than this is prepaced at this many, evenly spaced. A cell
    /// then takes the states of the nearest, and keeps its own parameters.
    static constexpr int most_levels = 64;

    /// Paces each distinct cell.
    void prepace(Device& device, const Geometry& geometry, const CompilerOptions& options,
                 const Prepacing& prepacing);

    /// All inputs of the cells at some points at time 0, point by point.
    [[nodiscard]] std::vector<std::vector<double>> inputs_at(std::span<const Site> sites) const;

private:
    void for_each_cell(const Geometry& geometry,
                       const std::function<void(const std::vector<double>& parameters)>& visit) const;
    [[nodiscard]] std::vector<double> nearest_levels(std::vector<double> parameters) const;

    const CellPlan& plan_;
    std::vector<std::vector<double>> levels_;                   ///< of each parameter, in order
    std::map<std::vector<double>, std::vector<double>> paced_;  ///< inputs, by parameters
};

}  // namespace tecido
