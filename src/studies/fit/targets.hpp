#pragma once

#include "physics/cardiac/cardiac_case.hpp"
#include "studies/fit/ecg_synthesis.hpp"
#include "studies/fit/fit_settings.hpp"

namespace tecido {

/// What a model gives for a guess.
struct Prediction {
    Eigen::MatrixXd ecg_mV;     ///< by sample and lead; it may end after the QRS complex
    Eigen::VectorXd points_ms;  ///< the activation at the mapped points
    // At the nodes of the coarse heart.
    std::shared_ptr<const std::vector<Point>> nodes_mm;
    std::vector<float> activation_ms;
    std::vector<float> apd90s_ms;
};

/// A cost of the caller's own, as numbers whose squares are added up. It may be called from several threads.
using OwnCost = std::function<std::vector<double>(const Prediction&, const std::vector<std::string>& leads,
                                                  const SampleTimes&)>;

/// What is compared in one stage of a search.
struct Comparison {
    bool has_t_wave = true;
    std::vector<int> left_out;  ///< leads
};

/// The measurements that a fit is to explain.
class Targets {
public:
    /// Reads the files. `source` is the case as it is written.
    Targets(const FitSettings& fit, const CardiacCase& source, OwnCost own_cost);

    /// The sum of their squares is the cost. The weights are such that priors of one standard deviation
    /// matter only where the measurements hardly tell.
    [[nodiscard]] std::vector<double> residuals(const Prediction& prediction,
                                                const Comparison& comparison) const;
    /// Those that a comparison needs.
    [[nodiscard]] SampleTimes times_of(const Comparison& comparison) const;
    [[nodiscard]] bool has_own_cost() const { return static_cast<bool>(own_cost_); }

    /// The one factor of all leads that brings their QRS complexes closest.
    [[nodiscard]] double gain_of(const Prediction& prediction, const Comparison& comparison) const;
    struct Score {
        double correlation;
        double error_mV;  ///< the root of its mean square, with the gain
        double size_mV;   ///< likewise of the recording
    };
    [[nodiscard]] Score score(const Prediction& prediction, double gain, int lead,
                              const TimeSpan& span) const;
    /// Less their mean, since a mapping system counts from a reference of its own.
    [[nodiscard]] Eigen::VectorXd point_errors_ms(const Prediction& prediction) const;

    std::vector<std::string> leads;
    std::vector<int> left_out;
    SampleTimes times;
    std::optional<TypicalBeat> beat;
    Eigen::MatrixXd measured_mV;  ///< by sample and lead
    std::vector<Point> points_mm;
    Eigen::VectorXd points_ms;
    Place points_place;

private:
    void read_recording(const FitSettings& fit, const CardiacCase& source);
    void read_map(const Setting& file, const CardiacCase& source);
    [[nodiscard]] Eigen::MatrixXd rows_in(const Eigen::MatrixXd& ecg, const TimeSpan& span) const;
    void compare_waves(const Prediction& prediction, const Comparison& comparison, const TimeSpan& span,
                       double gain, std::vector<double>& into) const;

    OwnCost own_cost_;
};

/// Refuses electrodes that lie in the tissue or absurdly far away, and mapped points that lie off it.
void check_against_nodes(const Targets& targets, const EcgSettings& ecg, const std::vector<Point>& nodes_mm,
                         double spacing_mm);

}  // namespace tecido
