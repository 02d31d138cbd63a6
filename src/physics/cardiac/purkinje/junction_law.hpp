#pragma once

// What a junction's resistance means. MonoAlg3D gives each of its ten muscle cells, and the Purkinje cell,
// the sum of ten currents through that resistance, so its effect depends on the size of the cells. Here the
// sizes are fixed at those of its examples, and a resistance does the same on any grid.

#include <cmath>
#include <utility>

namespace tecido {

inline double junction_conductance_mS(double resistance_kohm) { return 10 / resistance_kohm; }

/// Of a cube of 0.2 mm.
inline constexpr double junction_muscle_uF = 0.0112;
/// Of a fibre that is 0.1 mm square.
inline constexpr double junction_fibre_uF_per_mm = 0.014;

/// The anterograde and the retrograde delay, as fitted to ten Tusscher's and Trovato's cells. They are
/// infinite where the junction blocks.
inline std::pair<double, double> usual_delays_ms(double resistance_kohm) {
    const auto delay_ms = [&](double least_ms, double charging_ms, double blocking_kohm) {
        return resistance_kohm < blocking_kohm
                   ? least_ms - charging_ms * std::log(1 - resistance_kohm / blocking_kohm)
                   : HUGE_VAL;
    };
    return {delay_ms(0.1, 4, 8300), delay_ms(0, 16, 10500)};
}

}  // namespace tecido
