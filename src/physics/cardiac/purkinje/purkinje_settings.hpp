#pragma once

#include "case/case.hpp"
#include "case/pulse_train.hpp"
#include "physics/cardiac/purkinje/tree.hpp"

namespace tecido {

struct JunctionSettings {
    /// From the activation of one side to that of the other.
    double anterograde_ms = 0;
    double retrograde_ms = 0;
    /// If it is given, the delays are estimates that only eikonal waves take.
    std::optional<double> resistance_kohm;
    std::optional<Field> where;
};

struct TreeStimulus {
    PulseTrain pulses;
    std::optional<Field> where;            ///< or else it is at the root
    std::optional<Field> current_A_per_F;  ///< one that fires the cells, if empty
};

/// A `[purkinje.NAME]`.
struct PurkinjeSettings {
    Layer layer;  ///< its name and its model
    Place place;
    Tree tree;
    std::optional<double> file_unit_mm;  ///< empty if it was grown
    double velocity_m_per_s = 0;
    double radius_mm = 0;
    JunctionSettings junction;
    std::set<int> blocked_tags;
    std::vector<Field> blocked_places;
    std::vector<TreeStimulus> stimuli;

    [[nodiscard]] const std::string& name() const { return layer.name; }
};

}  // namespace tecido
