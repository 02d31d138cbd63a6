#pragma once

#include "physics/cardiac/cardiac_case.hpp"

namespace tecido {

/// A `[batch.NAME]`: the case's first beat again, with more sites or other velocities.
struct WaveSet {
    struct Start {
        Point position_mm;
        double start_ms;
        Place place;
    };

    std::string name;
    std::vector<Start> sites;
    std::vector<double> velocities_m_per_s;  ///< in place of `tissue.velocity`, if there are any

    [[nodiscard]] std::string map_name() const { return "batch_" + name + "_activation_ms"; }
};

/// A `[scan]`: one more lead, tried all over a place.
struct LeadScan {
    Field where;
    double spacing_mm;
    std::vector<double> delays_ms;  ///< after the case's first pulse
};

struct EikonalCase : CardiacCase {
    std::vector<WaveSet> batch;
    std::optional<LeadScan> scan;

    [[nodiscard]] bool has_cells() const { return whole.model.source.has_value(); }
    [[nodiscard]] bool has_voltage() const { return has_cells() && has_end; }
};

/// Of either eikonal physics. What a monodomain case asks for and it cannot give is left out, with a warning.
EikonalCase read_eikonal_case(CaseFile file);

}  // namespace tecido
