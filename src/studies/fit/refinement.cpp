#include "studies/fit/refinement.hpp"

#include <Eigen/Cholesky>
#include <unsupported/Eigen/LevenbergMarquardt>

#include "base/job.hpp"

namespace tecido {

namespace {

/// A number of a guess that a descent changes.
struct Unknown {
    double* value;
    double unit;
    double difference;  ///< in units, for derivatives
};

std::vector<Unknown> unknowns_of(Guess& guess, const FitProblem& problem, const Descent& descent) {
    std::vector<Unknown> all;
    for (EarlySite& site : descent.sites ? std::span(guess.sites) : std::span<EarlySite>()) {
        for (double& along_mm : site.position_mm) all.push_back({&along_mm, 10, 0.06});
        all.push_back({&site.start_ms, 10, 0.04});
    }
    if (descent.sites && problem.fit.sites.are_endocardial && !guess.sites.empty())
        all.push_back({&guess.spread_index, 1, 0.05});
    if (descent.sites && problem.heart->has_own_stimuli() && problem.targets.beat)
        all.push_back({&guess.shift_ms, 10, 0.04});
    for (std::size_t key = 0; key < guess.indices.size(); ++key) {
        if (!(problem.fit.keys[key].shapes_repolarisation() ? descent.repolarisation : descent.keys))
            continue;
        // A wide difference passes over the small jumps of a tree or a voxel.
        for (double& index : guess.indices[key]) all.push_back({&index, 1, 0.1});
    }
    return all;
}

/// The standard deviation over the tissue.
double dispersion_ms(std::span<const float> apd90s_ms) {
    const Eigen::Map<const Eigen::ArrayXf> all(apd90s_ms.data(), std::ssize(apd90s_ms));
    const auto count = static_cast<float>((all > 0).count());
    return count > 0 ? std::sqrt((all > 0).select(all - all.sum() / count, 0).square().sum() / count) : 0;
}

std::vector<double> residuals_with_priors(const FitProblem& problem, const Guess& guess,
                                          const Prediction& prediction, const Comparison& comparison) {
    constexpr double usual_dispersion_ms = 8;
    std::vector<double> residuals = problem.targets.residuals(prediction, comparison);
    if (std::ranges::any_of(problem.fit.keys, &FittedKey::shapes_repolarisation))
        residuals.push_back(dispersion_ms(prediction.apd90s_ms) / usual_dispersion_ms);
    const auto [earliest_ms, latest_ms] = problem.site_times(guess);
    const double leeway_mm = problem.fit.sites.are_endocardial ? 1.5 : 0.2;
    for (const EarlySite& site : guess.sites) {
        residuals.push_back(std::max(0.0, problem.heart->distance_off_mm(site) - 0.7 * problem.spacing_mm) /
                            leeway_mm);
        residuals.push_back(2 * std::max(0.0, earliest_ms - site.start_ms));
    }
    residuals.push_back(guess.spread_index);
    for (const std::vector<double>& indices : guess.indices)
        residuals.insert(residuals.end(), indices.begin(), indices.end());
    return residuals;
}

/// The residuals as a function of the unknowns' changes, in their units.
class Misfit : public Eigen::DenseFunctor<double> {
public:
    Misfit(Surrogate& surrogate, Guess start, const Descent& descent)
        : DenseFunctor(0, 0), surrogate_(surrogate), start_(std::move(start)), descent_(descent) {
        for (const Unknown& unknown : unknowns_of(start_, surrogate.problem(), descent))
            differences_.push_back(unknown.difference);
        values_ = static_cast<int>(residuals_at({Eigen::VectorXd::Zero(inputs())}).rows());
    }

    [[nodiscard]] Guess guess_at(const Eigen::VectorXd& changes) const {
        Guess guess = start_;
        for (int at = 0; const Unknown& unknown : unknowns_of(guess, surrogate_.problem(), descent_))
            *unknown.value += unknown.unit * changes[at++];
        return guess;
    }

    // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): the base must know them when it is made
    [[nodiscard]] int inputs() const { return static_cast<int>(differences_.size()); }
    [[nodiscard]] int values() const { return values_; }
    // NOLINTEND(bugprone-derived-method-shadowing-base-method)

    int operator()(const Eigen::VectorXd& changes, Eigen::VectorXd& residuals) const {
        residuals = residuals_at({changes}).col(0);
        return 0;
    }

    int df(const Eigen::VectorXd& changes, Eigen::MatrixXd& derivatives) const {
        std::vector<Eigen::VectorXd> near(inputs() + 1, changes);
        for (int at = 0; at < inputs(); ++at) near[at + 1][at] += differences_[at];
        const Eigen::MatrixXd residuals = residuals_at(near);
        derivatives = residuals.rightCols(inputs()).colwise() - residuals.col(0);
        for (int at = 0; at < inputs(); ++at) derivatives.col(at) /= differences_[at];
        return 0;
    }

private:
    [[nodiscard]] Eigen::MatrixXd residuals_at(const std::vector<Eigen::VectorXd>& changes) const {
        stop_if_asked();
        const FitProblem& problem = surrogate_.problem();
        std::vector<Guess> guesses;
        guesses.reserve(changes.size());
        for (const Eigen::VectorXd& each : changes) guesses.push_back(guess_at(each));
        Eigen::MatrixXd all;
        for (int at = 0; const Prediction& prediction :
                         surrogate_.predict(guesses, problem.targets.times_of(descent_.comparison))) {
            std::vector<double> own =
                residuals_with_priors(problem, guesses[at], prediction, descent_.comparison);
            for (const double change : changes[at]) own.push_back(descent_.caution * change);
            if (at == 0) all.resize(values_ > 0 ? values_ : std::ssize(own), std::ssize(guesses));
            if (std::ssize(own) != all.rows())
                throw InputError({"cost"},
                                 "it gave another number of values than before. Always give as many.");
            all.col(at++) = Eigen::Map<const Eigen::VectorXd>(own.data(), all.rows());
        }
        return all;
    }

    Surrogate& surrogate_;
    Guess start_;
    const Descent& descent_;
    std::vector<double> differences_;
    int values_ = 0;
};

}  // namespace

Guess descend(Surrogate& surrogate, const Guess& start, const Descent& descent) {
    Guess unchanged = start;
    if (unknowns_of(unchanged, surrogate.problem(), descent).empty()) return start;
    Misfit misfit(surrogate, start, descent);
    Eigen::VectorXd changes = Eigen::VectorXd::Zero(misfit.inputs());
    Eigen::LevenbergMarquardt<Misfit> solver(misfit);
    solver.setExternalScaling(true);
    solver.diag().setOnes(misfit.inputs());
    solver.setFactor(1.5);
    solver.setFtol(3e-3);
    solver.setXtol(2e-3);
    solver.setMaxfev(Eigen::Index{3} * descent.most_steps);
    solver.minimizeInit(changes);
    for (int step = 0; step < descent.most_steps; ++step) {
        if (solver.minimizeOneStep(changes) != Eigen::LevenbergMarquardtSpace::Running) break;
    }
    return misfit.guess_at(changes);
}

double cost_of(const FitProblem& problem, const Guess& guess, const Prediction& prediction,
               const Comparison& comparison) {
    const std::vector<double> residuals = residuals_with_priors(problem, guess, prediction, comparison);
    return Eigen::Map<const Eigen::VectorXd>(residuals.data(), std::ssize(residuals)).squaredNorm();
}

Guess local_deviations(Surrogate& surrogate, const Guess& guess, const Comparison& comparison) {
    const Descent all{comparison, true, true, true};
    const Misfit misfit(surrogate, guess, all);
    Eigen::MatrixXd derivatives;
    misfit.df(Eigen::VectorXd::Zero(misfit.inputs()), derivatives);
    const Eigen::MatrixXd covariance =
        (derivatives.transpose() * derivatives)
            .ldlt()
            .solve(Eigen::MatrixXd::Identity(misfit.inputs(), misfit.inputs()));
    Guess deviations = guess;
    for (int at = 0; const Unknown& unknown : unknowns_of(deviations, surrogate.problem(), all)) {
        *unknown.value = std::sqrt(covariance(at, at));
        ++at;
    }
    return deviations;
}

}  // namespace tecido
