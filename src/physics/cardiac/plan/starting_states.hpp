#pragma once

#include <map>
#include <vector>

#include "physics/cardiac/plan/cell_plan.hpp"
#include "physics/cardiac/plan/paced_beat.hpp"

namespace tecido {

/// What the cells of one kind in a tissue start from: the model's initial state or a prepaced one,
/// and over that the initial values that the case gives.
class StartingStates {
public:
    /// Both must outlive it.
    StartingStates(const CellPlan& plan, const Geometry& geometry) : plan_(plan), geometry_(geometry) {}

    /// A parameter that takes more values than this in one variant is prepaced at this many, evenly spaced. A
    /// cell then takes the states of the nearest, and keeps its own parameters.
    static constexpr int most_levels = 64;

    /// Paces each distinct cell.
    void prepace(Device& device, const CompilerOptions& options, const Prepacing& prepacing);

    /// Whether the cells may differ in more than V and their parameters.
    [[nodiscard]] bool states_vary() const;

    using Visit = std::function<void(std::size_t position, const std::vector<double>& inputs)>;
    /// Shows `visit` all inputs at time 0 of some cells, with their positions among those, on several threads
    /// at once. Padding is passed over.
    void for_each_start(IndexRange cells, const Visit& visit) const;

private:
    /// Of each parameter, in order.
    using Levels = std::vector<std::vector<double>>;

    void for_each_distinct(
        const std::function<void(int variant, const std::vector<double>& parameters)>& visit) const;
    [[nodiscard]] std::vector<double> nearest_levels(int variant, std::vector<double> parameters) const;
    void for_each_input(int variant, std::span<const Site> sites, const Visit& visit) const;

    const CellPlan& plan_;
    const Geometry& geometry_;
    std::map<int, Levels> levels_;                        ///< by variant; only of those that vary in space
    std::map<std::vector<double>, std::size_t> numbers_;  ///< of the paced cells, by their parameters
    std::vector<std::vector<double>> paced_;              ///< their inputs
    // Of a start from an activation map.
    Field activation_ms_;
    std::optional<PacedBeat> beat_;
};

}  // namespace tecido
