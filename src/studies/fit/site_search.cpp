#include "studies/fit/site_search.hpp"

#include <numeric>

#include "base/job.hpp"
#include "base/quantile.hpp"
#include "base/random.hpp"
#include "geometry/vectors.hpp"

namespace tecido {

SiteSearch::SiteSearch(const FitProblem& problem) : problem_(problem), central_(Guess::central(problem.fit)) {
    CoarseHeart& heart = *problem.heart;
    own_wave_ms_ = heart.activate({&central_, 1})[0];
    if (const std::optional<TypicalBeat>& beat = problem.targets.beat) {
        const double own_onset_ms = quantile(own_wave_ms_, 0.01).value_or(kernel::never);
        central_.shift_ms = own_onset_ms < kernel::never ? own_onset_ms - beat->qrs.from_ms
                                                         : std::max(0.0, std::ceil(-beat->qrs.from_ms - 5));
    }
    if (problem.fit.sites.count == 0) return;
    choose_candidates();
    std::vector<Guess> alone(candidates_.size(), central_);
    for (std::size_t at = 0; at < alone.size(); ++at) alone[at].sites = {candidates_[at]};
    waves_ms_ = heart.activate(alone, false);
}

// Each is as far from the earlier ones as can be.
void SiteSearch::choose_candidates() {
    constexpr std::size_t most_candidates = 500;
    constexpr std::size_t near_ones = 10;
    const CoarseHeart& heart = *problem_.heart;
    std::vector<std::pair<int, EarlySite>> allowed;
    for (const int side : {0, 1}) {
        for (const int node : heart.site_nodes.at(side))
            allowed.push_back({node, {(*heart.nodes_mm)[node], 0, side}});
    }
    const auto square_mm2 = [](const EarlySite& one, const EarlySite& other) {
        const Vector offset_mm = difference(one.position_mm, other.position_mm);
        return dot(offset_mm, offset_mm);
    };
    std::vector<double> gaps_mm2(allowed.size(), HUGE_VAL);
    while (candidates_.size() < std::min(most_candidates, allowed.size())) {
        const auto& [node, site] = allowed[std::ranges::max_element(gaps_mm2) - gaps_mm2.begin()];
        nodes_.push_back(node);
        candidates_.push_back(site);
        for (std::size_t at = 0; at < allowed.size(); ++at)
            gaps_mm2[at] = std::min(gaps_mm2[at], square_mm2(allowed[at].second, site));
    }
    for (const EarlySite& site : candidates_) {
        std::vector<int>& others = neighbours_.emplace_back(candidates_.size());
        std::iota(others.begin(), others.end(), 0);
        std::ranges::stable_sort(others, {}, [&](int other) { return square_mm2(candidates_[other], site); });
        others.resize(std::min(near_ones, others.size()));
    }
}

void SiteSearch::lay(const Choice& choice, std::vector<float>& times_ms) const {
    Eigen::Map<Eigen::ArrayXf> times(times_ms.data(), std::ssize(times_ms));
    times = times.min(Eigen::Map<const Eigen::ArrayXf>(waves_ms_[choice.candidate].data(), times.size()) +
                      choice.start_ms);
}

double SiteSearch::cost_of(Prediction& trial, const Comparison& comparison) const {
    const CoarseHeart& heart = *problem_.heart;
    SampleTimes times = problem_.targets.times_of(comparison);
    times.first_ms += central_.shift_ms;
    if (problem_.synthesis)
        trial.ecg_mV = problem_.synthesis->ecg_mV(heart.lead_weights, trial.activation_ms, {}, times);
    trial.points_ms = heart.at_points(trial.activation_ms);
    const std::vector<double> residuals = problem_.targets.residuals(trial, comparison);
    return Eigen::Map<const Eigen::VectorXd>(residuals.data(), std::ssize(residuals)).squaredNorm();
}

Guess SiteSearch::search(const Comparison& comparison, const std::string& stream) const {
    constexpr int visits_each = 150;
    constexpr int trials_a_visit = 20;
    const CounterRandom random(problem_.fit.seed, stream);
    std::uint64_t drawn = 0;
    const auto uniform = [&] { return random.uniform(drawn++); };
    const auto any_below = [&](std::size_t count) {
        return static_cast<int>(uniform() * static_cast<double>(count));
    };
    const auto [earliest_ms, latest_ms] = problem_.site_times(central_);
    const auto allowed = [&, low = earliest_ms, high = latest_ms](double time_ms) {
        return static_cast<float>(std::clamp(time_ms, low, std::max(low, high)));
    };
    std::vector<Choice> choices(problem_.fit.sites.count);
    for (Choice& choice : choices)
        choice = {any_below(candidates_.size()), allowed(std::lerp(earliest_ms, latest_ms, uniform() / 2))};

    Prediction trial{.nodes_mm = problem_.heart->nodes_mm, .apd90s_ms = problem_.heart->apd90s_ms};
    double cost = HUGE_VAL;
    const int visits = visits_each * static_cast<int>(choices.size());
    for (int visit = 0; visit < visits; ++visit) {
        stop_if_asked();
        // As a share of the cost, which may be of any size.
        const double temperature = 0.08 * std::pow(0.02, static_cast<double>(visit) / visits);
        Choice& own = choices[visit % choices.size()];
        std::vector<float> others_ms = own_wave_ms_;
        for (const Choice& other : choices) {
            if (&other != &own) lay(other, others_ms);
        }
        for (int left = trials_a_visit; left > 0; --left) {
            Choice next = own;
            if (const double kind = uniform(); kind < 0.25) {
                // A site has an effect only if it comes before the wave of the others.
                next.candidate = any_below(candidates_.size());
                next.start_ms = allowed(std::min<double>(others_ms[nodes_[next.candidate]], latest_ms) -
                                        (latest_ms - earliest_ms) * std::pow(uniform(), 2));
            } else {
                if (kind < 0.75)
                    next.candidate = neighbours_[own.candidate][any_below(neighbours_[own.candidate].size())];
                next.start_ms = allowed(own.start_ms + 3 * random.normal(drawn++ + (1ULL << 40)));
            }
            trial.activation_ms = others_ms;
            lay(next, trial.activation_ms);
            if (const double next_cost = cost_of(trial, comparison);
                next_cost < cost * (1 - temperature * std::log(uniform())))
                std::tie(own, cost) = std::pair(next, next_cost);
        }
    }
    Guess guess = central_;
    for (const Choice& choice : choices)
        guess.sites.emplace_back(candidates_[choice.candidate]).start_ms = choice.start_ms;
    return guess;
}

}  // namespace tecido
