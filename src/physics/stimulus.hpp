#pragma once

#include <vector>

#include "discretize/material.hpp"
#include "geometry/geometry.hpp"
#include "parallel/share.hpp"
#include "physics/pulse_train.hpp"
#include "physics/tissue_kernels.hpp"

namespace tecido {

/// A current into the cells of a region. A positive one depolarises.
struct Stimulus {
    enum class Basis {
        capacitance,  ///< A/F
        area,         ///< uA/mm^2 of membrane
        volume,       ///< uA/mm^3 of tissue
        cell,         ///< uA into each cell of a network
    };

    Field where = 1.0;
    PulseTrain pulses;
    Field current;
    Basis basis = Basis::capacitance;
};

/// A stimulus at the nodes that it selects.
struct StimulusSites {
    PulseTrain pulses;
    std::vector<Slot> slots;
    std::vector<double> values;  ///< in A/F for the cells; a single value if all are equal
};

/// Refuses a condition that selects nothing. `what` has it, and looks for a `wanted`.
[[noreturn]] void refuse_empty(const Field& where, std::string_view what, std::string_view wanted,
                               const Geometry& geometry);

/// It reaches only nodes with cells, and is refused if it selects none.
StimulusSites locate_stimulus(const Stimulus& stimulus, const Geometry& geometry, const MaterialMap& map,
                              const std::function<bool(Slot)>& has_cells);

/// Keeps the sum of all stimuli at each slot on the device, with work only when a pulse starts or ends.
class StimulusField {
public:
    StimulusField(const Share& share, Kernel scatter, const std::vector<StimulusSites>& stimuli);

    /// Whether a step differs from the one last asked for.
    [[nodiscard]] bool changes_at(std::int64_t step, double step_ms) const;
    /// Sets an array to a value at the nodes of each stimulus that switches within a step, or as it begins.
    void mark_edges(std::int64_t step, double step_ms, const ScalarArray& array, double value);
    /// The currents for a step, or null if all are 0.
    const void* for_step(std::int64_t step, double step_ms);

private:
    struct Source {
        PulseTrain pulses;
        int count;
        Buffer slots;
        ScalarArray currents;  ///< empty if all are `factor`
        double factor;
        double share = 0;
    };

    void scatter(const Source& source, double keep, double share);

    Kernel scatter_;
    ScalarArray field_;
    std::vector<Source> sources_;
};

}  // namespace tecido
