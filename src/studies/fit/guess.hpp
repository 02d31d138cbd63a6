#pragma once

#include <nlohmann/json.hpp>

#include "studies/fit/fit_settings.hpp"

namespace tecido {

/// A place and time of early activation.
struct EarlySite {
    Point position_mm = {};
    double start_ms = 0;
    int side = 0;  ///< 1 for an endocardial site of the right ventricle

    bool operator==(const EarlySite&) const = default;
};

/// Values for all that a fit may change.
struct Guess {
    std::vector<EarlySite> sites;
    double spread_index = 0;
    std::vector<std::vector<double>> indices;  ///< by fitted key: of its items, or the weights of its terms
    double shift_ms = 0;                       ///< the time of the case as written, less the recording's

    bool operator==(const Guess&) const = default;

    /// The fitted case takes the recording's time, and so starts this much later.
    [[nodiscard]] double delay_ms() const { return std::max(0.0, -shift_ms); }
    /// No stimulus can start before 0, so its time may still be ahead by this.
    [[nodiscard]] double lead_ms() const { return std::max(0.0, shift_ms); }

    /// With no sites, and all else in the middle of its bounds.
    static Guess central(const FitSettings& fit);
};

void to_json(nlohmann::json& json, const Guess& guess);
void from_json(const nlohmann::json& json, Guess& guess);

/// How sites are stimulated on a grid of some spacing.
struct SiteShape {
    SiteShape(const SiteSettings& sites, double spacing_mm);

    std::string where;  ///< the condition that a site's nodes meet
    double radius_mm;   ///< of a focal site
};

/// Gives a case the values of the fitted keys and fields.
void write_keys(const FitSettings& fit, const Guess& guess, Setting& root);
/// Adds the stimuli of the sites, and delays all stimuli.
void write_sites(const FitSettings& fit, const Guess& guess, const SiteShape& shape, Setting& root);

}  // namespace tecido
