#pragma once

#include "studies/fit/surrogate.hpp"

namespace tecido {

/// Finds sites by simulated annealing among some hundred candidates.
///
/// The wave of several sites is, at each node, the earliest of their own waves. So each candidate's wave is
/// solved once, in batches on the device, and a trial then takes only a minimum and an ECG.
class SiteSearch {
public:
    /// The problem must outlive it.
    explicit SiteSearch(const FitProblem& problem);

    /// The same for the same seed and stream. It may be called from several threads at once.
    [[nodiscard]] Guess search(const Comparison& comparison, const std::string& stream) const;

private:
    struct Choice {
        int candidate;
        float start_ms;
    };

    void choose_candidates();
    /// Lowers times to those of a site's wave.
    void lay(const Choice& choice, std::vector<float>& times_ms) const;
    [[nodiscard]] double cost_of(Prediction& trial, const Comparison& comparison) const;

    const FitProblem& problem_;
    Guess central_;
    std::vector<EarlySite> candidates_;
    std::vector<int> nodes_;                    ///< of each
    std::vector<std::vector<int>> neighbours_;  ///< the nearest others
    std::vector<std::vector<float>> waves_ms_;  ///< of each alone, from the time 0
    std::vector<float> own_wave_ms_;            ///< of the case's stimuli
};

}  // namespace tecido
