#include "case/waveform.hpp"

#include <algorithm>
#include <cmath>

#include "case/section.hpp"

namespace tecido {

namespace {

/// It has many divisors, so that a jump at a round time usually falls between two intervals.
constexpr int intervals = 25'200;

}  // namespace

Waveform::Waveform(const Setting& expression, double duration_ms, const FieldReader& fields)
    : interval_ms_(duration_ms / intervals) {
    if (fields.knows("t"))
        throw InputError(
            expression.place,
            "here t is the time since the pulse began, but the case defines it too. Rename that.");
    if (duration_ms <= 0) throw InputError(expression.place, "the pulse has no duration. Give it one.");
    const auto find_time = [](const std::string& name) {
        return name == "t" ? std::optional(Formula::Variable{0, parse_unit("ms")}) : std::nullopt;
    };
    const Formula factor = fields.read_formula(as_text(expression), expression.place, find_time);
    if (!factor.unit.is_dimensionless())
        throw InputError(expression.place,
                         "it is {}, but multiplies the current or the voltage. Give a plain factor, as in "
                         "exp(-t / 7 [ms]).",
                         describe_dimension(factor.unit));
    // A field's first input is x.
    std::vector<Site> middles(intervals);
    for (int at = 0; at < intervals; ++at) middles[at].position_mm[0] = (at + 0.5) * interval_ms_;
    for (auto middle = middles.begin();
         const double value : Field(factor.function, expression.place).at(middles)) {
        if (!std::isfinite(value))
            throw InputError(expression.place, "it is not finite at t = {:.4g} ms. Correct it.",
                             middle->position_mm[0]);
        integrals_ms_.push_back(integrals_ms_.back() + value * interval_ms_);
        ++middle;
    }
}

double Waveform::integral_ms(double time_ms) const {
    const double place = std::clamp<double>(time_ms / interval_ms_, 0, intervals);
    const int before = std::min(static_cast<int>(place), intervals - 1);
    return std::lerp(integrals_ms_[before], integrals_ms_[before + 1], place - before);
}

}  // namespace tecido
