#pragma once

#include <vector>

#include "discretize/material.hpp"
#include "geometry/geometry.hpp"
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
    std::vector<double> currents_A_per_F;  ///< a single value if all are equal
};

/// A stimulus that selects no node is refused.
StimulusSites locate_stimulus(const Stimulus& stimulus, const Geometry& geometry, const MaterialMap& map);

/// Keeps the sum of all stimuli at each slot on the device, with work only when a pulse starts or ends.
class StimulusField {
public:
    StimulusField(Device& device, Precision precision, Kernel scatter, Slot slots,
                  const std::vector<StimulusSites>& stimuli);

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
