#include "studies/fit/fit.hpp"

#include "base/random.hpp"
#include "case/provenance.hpp"
#include "discretize/ventricles/solved_wall.hpp"
#include "studies/fit/fit_results.hpp"
#include "studies/fit/refinement.hpp"
#include "studies/fit/site_search.hpp"
#include "studies/fit/true_beats.hpp"

namespace tecido {

namespace {

/// Each member but the first leaves out another lead, which then shows how well it predicts.
Comparison comparison_of(const Targets& targets, int member) {
    Comparison comparison{.left_out = targets.left_out};
    const auto leads = static_cast<int>(targets.leads.size());
    if (member > 0 && targets.beat && comparison.left_out.empty() && leads >= 4)
        comparison.left_out = {(leads % 3 == 0 ? member : 3 * member) % leads};
    return comparison;
}

Guess search_member(Surrogate& surrogate, const SiteSearch& sites, int member) {
    const FitProblem& problem = surrogate.problem();
    const Comparison whole = comparison_of(problem.targets, member);
    const Comparison of_qrs{false, whole.left_out};
    std::optional<std::pair<double, Guess>> best;
    // The first member is the result, so it gets more tries.
    for (int attempt = 0; attempt < (member == 0 ? 3 : 1); ++attempt) {
        const std::string stream = fmt::format("member {} {}", member, attempt);
        Guess guess = sites.search(of_qrs, stream);
        // Without sites, other values of the keys make the starts differ.
        const CounterRandom random(problem.fit.seed, stream);
        for (std::uint64_t drawn = 0; std::vector<double>& indices : guess.indices) {
            for (double& index : indices)
                index = guess.sites.empty() && member + attempt > 0
                            ? random.normal(drawn++) / std::sqrt(indices.size())
                            : 0;
        }
        guess = descend(surrogate, guess,
                        {.comparison = of_qrs, .sites = true, .keys = guess.sites.empty(), .most_steps = 6});
        const double cost = cost_of(problem, guess, surrogate.predict(guess), of_qrs);
        if (!best || cost < best->first) best = {cost, guess};
    }
    Guess guess = descend(surrogate, best.value().second,
                          {.comparison = of_qrs, .sites = true, .keys = true, .most_steps = 8});
    guess = descend(surrogate, guess, {.comparison = whole, .repolarisation = true, .most_steps = 25});
    guess = surrogate.without_idle_sites(descend(surrogate, guess, {whole, true, true, true, 6}));
    // An activation map tells no absolute time.
    if (!problem.targets.beat && !problem.targets.has_own_cost() && !problem.heart->has_own_stimuli() &&
        !guess.sites.empty()) {
        for (const double first_ms = guess.sites[0].start_ms; EarlySite& site : guess.sites)
            site.start_ms -= first_ms;
    }
    return guess;
}

std::string member_key(std::int64_t member) { return fmt::format("member {}", member); }

class Fitter {
public:
    Fitter(CaseFile file, const FitOptions& options)
        : options_(options),
          inputs_(std::move(file), options.own_cost),
          // Nothing tells whether a cost of the caller's is still the same.
          progress_(options.folder, inputs_.whole_case(), options.overwrite || options.own_cost) {}

    void run() {
        std::optional<OutputFolder> folder;
        if (options_.team.is_leader()) {
            folder.emplace(options_.folder);
            if (!options_.overwrite && !progress_.is_resumed()) {
                folder->refuse_results();
                OutputFolder(options_.folder / fitted_run_name).refuse_results();
            }
            for (const CaseFile whole = inputs_.whole_case();
                 const InputRecord& input : whole.inputs->files.value()) {
                std::error_code ignored;
                if (std::filesystem::equivalent(std::filesystem::path(input.path).parent_path(),
                                                options_.folder / fitted_run_name, ignored))
                    throw InputError({input.path},
                                     "the fit reads this file, and would replace it. Give another --out.");
            }
            options_.say(inputs_.describe());
        }
        const FitProblem problem(inputs_, options_.device);
        options_.team.meet();
        if (folder) progress_.start(*folder, fit_result_names(inputs_.fit), inputs_.whole_case());
        search(problem);
        if (!folder) return;
        const FitOutcome outcome = conclude(problem);
        options_.say(write_fit_results(inputs_, problem, outcome, clock_.elapsed_s(), *folder));
    }

private:
    void say_of(const std::string& what, const FitProblem& problem, const Prediction& prediction,
                double cost) const {
        const Targets& targets = problem.targets;
        std::string line = fmt::format("{:<26} cost {:7.1f}", what, cost);
        const auto add = [&](const char* wave, const TimeSpan& span) {
            double sum = 0;
            for (int lead = 0; lead < std::ssize(targets.leads); ++lead)
                sum += targets.score(prediction, 1, lead, span).correlation;
            line += fmt::format(", {} {:.3f}", wave, sum / static_cast<double>(targets.leads.size()));
        };
        if (targets.beat) add("QRS", targets.beat->qrs);
        if (targets.beat && targets.beat->t_wave) add("T wave", *targets.beat->t_wave);
        options_.say(fmt::format("{}, after {:.0f} s\n", line, clock_.elapsed_s()));
    }

    /// Collective. Leaves all members in the progress.
    void search(const FitProblem& problem) {
        std::vector<std::string> keys;
        while (std::ssize(keys) < inputs_.fit.members) keys.push_back(member_key(std::ssize(keys)));
        std::optional<SiteSearch> sites;
        if (!std::ranges::all_of(keys,
                                 [&](const std::string& key) { return progress_.find(key).has_value(); }))
            sites.emplace(problem);
        options_.share_work(progress_, keys, options_.threads, [&](std::size_t number, Device& device) {
            const auto member = static_cast<int>(number);
            Surrogate surrogate(problem, device);
            const Guess guess = search_member(surrogate, sites.value(), member);
            const Prediction prediction = surrogate.predict(guess);
            say_of(fmt::format("eikonal  member {} of {}", member + 1, inputs_.fit.members), problem,
                   prediction, cost_of(problem, guess, prediction, comparison_of(problem.targets, member)));
            return nlohmann::json(guess);
        });
    }

    /// Each beat shows what the surrogate misses near the best guess so far, and the surrogate then proposes
    /// the next.
    FitMember follow_truth(Surrogate& surrogate, TrueBeats& beats, Guess guess, const std::string& physics,
                           bool is_coarse, int count) const {
        const FitProblem& problem = surrogate.problem();
        Descent descent{comparison_of(problem.targets, 0), true, guess.sites.empty(), true, 6, 0.7};
        std::optional<std::pair<double, FitMember>> best;
        for (int beat = 1;; ++beat) {
            const Prediction truth = beats.run(guess, physics, is_coarse, surrogate.predict(guess));
            const double cost = cost_of(problem, guess, truth, descent.comparison);
            say_of(fmt::format("{} beat {}", physics, beat), problem, truth, cost);
            const bool is_settled = best && std::abs(cost / best->first - 1) < 0.02;
            if (best && cost > best->first) {
                descent.caution *= 4;
            } else {
                best = {cost, {guess, descent.comparison, truth}};
                surrogate.correct(guess, truth);
            }
            if (beat >= count || is_settled) return best.value().second;
            guess = surrogate.without_idle_sites(descend(surrogate, best.value().second.guess, descent));
        }
    }

    FitOutcome conclude(const FitProblem& problem) {
        FitOutcome outcome{.physics = inputs_.final_physics(options_.device.is_gpu())};
        Surrogate surrogate(problem, options_.device);
        for (int member = 0; member < inputs_.fit.members; ++member) {
            const Guess guess = progress_.find(member_key(member)).value();
            outcome.members.push_back(
                {guess, comparison_of(problem.targets, member), surrogate.predict(guess)});
        }
        FitMember& result = outcome.members[0];
        TrueBeats beats(inputs_, options_, progress_);
        const bool has_cheaper_truth =
            outcome.physics == "monodomain" ||
            (outcome.physics != "eikonal" && inputs_.search_spacing_mm != inputs_.own_spacing_mm);
        if (has_cheaper_truth && problem.targets.beat && problem.targets.beat->t_wave)
            result = follow_truth(surrogate, beats, result.guess, "reaction-eikonal", true,
                                  std::min(3, inputs_.fit.beats));
        result = follow_truth(surrogate, beats, result.guess, outcome.physics, false, inputs_.fit.beats);
        outcome.warnings = beats.keep(result.guess, outcome.physics, result.prediction);
        outcome.deviations = local_deviations(surrogate, result.guess, result.comparison);
        return outcome;
    }

    const Stopwatch clock_;
    const FitOptions& options_;
    const std::shared_ptr<void> kept_anatomy_ = keep_solved_walls();
    const FitInputs inputs_;
    StudyProgress progress_;
};

}  // namespace

void run_fit(CaseFile file, const FitOptions& options) { Fitter(std::move(file), options).run(); }

std::string check_fit(CaseFile file, Device& device) {
    const FitInputs inputs(std::move(file), {});
    const FitProblem problem(inputs, device);
    return inputs.describe();
}

}  // namespace tecido
