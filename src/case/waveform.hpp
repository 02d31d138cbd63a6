#pragma once

#include "case/setting.hpp"
#include "expr/field_reader.hpp"

namespace tecido {

/// The factor of a pulse's strength, over the time since the pulse began.
class Waveform {
public:
    /// From an expression of `t`.
    Waveform(const Setting& expression, double duration_ms, const FieldReader& fields);

    /// From the start of the pulse until a time in it.
    [[nodiscard]] double integral_ms(double time_ms) const;

private:
    double interval_ms_;
    std::vector<double> integrals_ms_ = {0};  ///< until each multiple of that
};

}  // namespace tecido
