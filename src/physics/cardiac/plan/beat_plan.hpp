#pragma once

#include "physics/cardiac/kernels/beat_data.hpp"
#include "physics/cardiac/plan/cell_plan.hpp"

namespace tecido {

inline constexpr int most_transients = 8;

struct MappedBeat {
    int record;
    std::string prefix;  ///< of its maps and pictures
    std::string title;   ///< ends those of its pictures
};

/// What is measured of each beat, and what the beats of these cells are like.
struct BeatSettings {
    std::optional<double> threshold_mV;  ///< without one, a node activates at its upstroke
    double from_ms = 0;                  ///< the first beat from then on is the one that is mapped
    std::vector<int> levels = {90};      ///< percentages of repolarisation, in order
    std::vector<int> chosen;             ///< the numbers of more beats to map
    bool maps_last = false;
    std::map<int, std::string>
        variables;  ///< whose transients are measured, by their places among the recorded
    double variables_every_ms = 1;

    // The defaults are for cells that do not fire. Voltages are multiplied by the polarity.
    bool cells_fire = false;
    double polarity = 1;  ///< -1 in the 1952 sign convention
    double amplitude_mV = 100;
    double deepest_rest_mV = -1e30;
    double highest_rest_mV = -1e30;  ///< which every beat passes
    double shortest_beat_ms = 100;   ///< above half its amplitude

    /// The names of a record's measures: the APDs, and then each variable's amplitude and durations.
    [[nodiscard]] std::vector<std::string> measures() const;
    [[nodiscard]] std::vector<MappedBeat> mapped_beats() const;
    [[nodiscard]] int apd90_measure() const;
    [[nodiscard]] int records() const { return kernel::record_chosen + static_cast<int>(chosen.size()); }
    /// The height above its trough at which a node is taken to have left it.
    [[nodiscard]] double foot_mV() const { return 0.15 * amplitude_mV; }
    [[nodiscard]] kernel::BeatRules rules() const;
};

/// Fills in what the beats of some cells are like.
void describe_beats(std::span<const CellPlan> cells, BeatSettings& beats);

/// Where the cells of one kind come to rest, which their initial V need not show. The effects of parameters
/// that vary are taken to add up.
class RestingPotential {
public:
    explicit RestingPotential(const CellPlan& cells);

    /// For a cell with these inputs.
    [[nodiscard]] double of(std::span<const double> inputs) const;

private:
    /// Of one input, at even steps over its range.
    struct Effect {
        int input;
        double lowest;
        double highest;
        std::vector<double> shifts_mV;
    };

    double typical_mV_;
    std::vector<Effect> effects_;
};

}  // namespace tecido
