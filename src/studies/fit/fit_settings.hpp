#pragma once

#include "case/case.hpp"
#include "studies/fit/typical_beat.hpp"

namespace tecido {

/// The values that a fit may give something. An unbounded *index* chooses one, and has a standard normal
/// prior.
struct Bounds {
    double low = 0;
    double high = 0;
    std::string unit;

    /// Geometric between positive bounds, and otherwise linear.
    [[nodiscard]] double at(double index) const;
    [[nodiscard]] Setting setting_at(double index) const;
    /// The same in an expression.
    [[nodiscard]] std::string formula_of(const std::string& index) const;
};

/// A key of the case that is fitted.
struct FittedKey {
    std::vector<std::string> path;
    Place place;
    std::vector<Bounds> bounds;  ///< one for each item of a list
    bool is_list = false;
    /// Of a field, whose index at each place is a weighted sum of these expressions.
    std::vector<std::string> terms;

    [[nodiscard]] std::string key() const;
    /// How many numbers describe it.
    [[nodiscard]] std::size_t size() const { return terms.empty() ? bounds.size() : terms.size(); }
    /// Whether it is a field that acts on the action potential's duration, and hardly on the wave.
    [[nodiscard]] bool shapes_repolarisation() const;
    void assign(Setting value, Setting& root) const;
};

/// The places where activation may begin.
struct SiteSettings {
    int count = 0;
    /// From an endocardial site, activation spreads quickly over the lining of its ventricle. Any other is
    /// paced.
    bool are_endocardial = true;
    std::string where;  ///< a condition; by default that lining, or all tissue
    Place place;
    Bounds spread;  ///< in m/s
};

/// A case's `[fit]`.
struct FitSettings {
    /// It fills the defaults into the table.
    explicit FitSettings(CaseFile& file);

    std::optional<Setting> ecg;
    std::optional<double> rate_Hz;
    std::vector<Named> leads;
    std::vector<Named> left_out;
    std::optional<TimeSpan> qrs;
    std::optional<TimeSpan> t_wave;
    std::optional<Setting> activation;

    SiteSettings sites;
    std::vector<FittedKey> keys;  ///< and fields

    int members = 0;
    std::uint64_t seed = 0;
    std::optional<double> spacing_mm;
    std::string physics;  ///< of the last beats, or "auto"
    int beats = 0;
    Place place;
};

}  // namespace tecido
