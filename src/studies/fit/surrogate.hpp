#pragma once

#include <list>

#include "studies/fit/coarse_heart.hpp"
#include "studies/fit/coupling.hpp"
#include "studies/fit/fit_inputs.hpp"

namespace tecido {

/// What all searches of one fit share. It does not change.
struct FitProblem {
    /// Both must outlive it.
    FitProblem(const FitInputs& inputs, Device& device);

    /// That of a guess's keys, but for its fields of repolarisation.
    [[nodiscard]] std::unique_ptr<CoarseHeart> make_heart(const Guess& guess, Device& device) const;
    /// When sites may start.
    [[nodiscard]] TimeSpan site_times(const Guess& guess) const;

    const CaseFile coarse;
    const FitSettings& fit;
    const Targets& targets;
    const double spacing_mm;
    std::unique_ptr<CoarseHeart> heart;  ///< in the middle of all bounds
    /// By fitted key, and by its node and some levels of a field's index: the factor of the APD.
    std::vector<Eigen::MatrixXf> apd_factors;
    std::optional<EcgSynthesis> synthesis;
    std::optional<Coupling> coupling;  ///< unless the result is an eikonal case
};

/// The cheap model of one search: eikonal waves on a coarse grid, plus what it was last found to miss.
class Surrogate {
public:
    /// Both must outlive it.
    Surrogate(const FitProblem& problem, Device& device) : problem_(problem), device_(device) {}

    [[nodiscard]] const FitProblem& problem() const { return problem_; }
    /// Guesses that differ only in their sites are one batch.
    std::vector<Prediction> predict(std::span<const Guess> guesses, const SampleTimes& times);
    Prediction predict(const Guess& guess) { return predict({&guess, 1}, problem_.targets.times)[0]; }
    /// From now on, it gives this truth for this guess, and nearly the truth for others near it.
    void correct(const Guess& guess, const Prediction& truth);
    Guess without_idle_sites(Guess guess);

private:
    struct Kept {
        Guess keys;
        std::unique_ptr<CoarseHeart> heart;
    };

    Kept& heart_of(const Guess& guess);
    [[nodiscard]] std::vector<float> apd90s_ms(const Kept& kept, const Guess& guess,
                                               std::span<const float> activation_ms) const;

    const FitProblem& problem_;
    Device& device_;
    std::list<Kept> hearts_;  ///< the latest first
    std::optional<Prediction> correction_;
};

}  // namespace tecido
