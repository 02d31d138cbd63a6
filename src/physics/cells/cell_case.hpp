#pragma once

#include <optional>
#include <vector>

#include "case/case.hpp"
#include "physics/cells/population.hpp"

namespace tecido {

struct PacingSettings {
    std::optional<double> current_A_per_F;  ///< one that fires the cell, if empty
    double start_ms = 0;
    double duration_ms = 0;
    double period_ms = 0;  ///< for a single beat, the time from its start to the end
    int beats = 1;
};

struct RestitutionSettings {
    enum class Protocol { s1s2, dynamic };

    Protocol protocol = Protocol::s1s2;
    std::vector<double> intervals_ms;  ///< from the longest down
    int beats = 0;                     ///< at each, if dynamic
};

struct RestitutionDefaults {
    int decrements = 100;  ///< in the longest interval
    int beats = 30;
    const char* s1_key = "pacing.beats";
};

RestitutionSettings read_restitution(Setting& table, const PacingSettings& pacing,
                                     RestitutionDefaults usual = {});

/// A case of `physics = "cell"`: one cell, or a population, outside tissue.
struct CellCase : Case {
    Layer cell;  ///< its model, with the population's variables as functions of x
    PacingSettings pacing;
    std::optional<Population> population;
    std::optional<RestitutionSettings> restitution;
    /// The names and the units of the integrals that its model has gained.
    std::vector<std::pair<std::string, std::string>> biomarkers;

    double trace_from_ms = 0;

    /// Whether no pulse sets the beats, so that the cells' own are measured.
    [[nodiscard]] bool has_own_beats() const {
        return !restitution && (pacing.duration_ms == 0 || pacing.current_A_per_F == 0.0);
    }
    void set_population(Population members);
    [[nodiscard]] double size() const { return population ? static_cast<double>(population->size) : 1; }
};

CellCase read_cell_case(CaseFile file);

}  // namespace tecido
