#pragma once

#include "physics/eikonal/conduction.hpp"
#include "physics/eikonal/prepared_eikonal.hpp"
#include "studies/fit/guess.hpp"
#include "studies/fit/targets.hpp"

namespace tecido {

/// For each of some points, the number of the nearest node.
std::vector<int> nearest_nodes(const std::vector<Point>& nodes_mm, const std::vector<Point>& points_mm);

/// A case as an eikonal one, with some values of its keys, ready for any sites. Its nodes have numbers of
/// their own, which are the same on every device.
class CoarseHeart {
public:
    /// `file` has no sites. The others must outlive it.
    CoarseHeart(CaseFile file, const FitSettings& fit, const Targets& targets, double spacing_mm,
                Device& device);

    [[nodiscard]] const PreparedEikonal& prepared() const { return *prepared_; }
    [[nodiscard]] const std::vector<Slot>& slots() const { return slots_; }
    [[nodiscard]] bool has_own_stimuli() const { return !prepared_->plan().origins.empty(); }

    /// The times of all nodes, for the sites of each guess.
    std::vector<std::vector<float>> activate(std::span<const Guess> guesses, bool with_own_stimuli = true);
    /// Whether a site is the first to reach any node.
    [[nodiscard]] bool has_effect(const Guess& guess, const EarlySite& site,
                                  std::span<const float> times_ms) const;
    /// From a site to the nearest node where it may be.
    [[nodiscard]] double distance_off_mm(const EarlySite& site) const;
    [[nodiscard]] Eigen::VectorXd at_points(std::span<const float> times_ms) const;

    std::shared_ptr<std::vector<Point>> nodes_mm = std::make_shared<std::vector<Point>>();
    std::array<std::vector<int>, 2> site_nodes;  ///< by side, where sites may be
    Eigen::MatrixXf lead_weights;                ///< a column for each node
    std::vector<float> apd90s_ms;
    std::vector<Eigen::MatrixXf> terms;  ///< by fitted key, a column for each term

private:
    [[nodiscard]] std::vector<double> values_of(const std::string& name) const;
    void weigh_leads(const std::vector<std::string>& leads);
    [[nodiscard]] std::vector<kernel::Seed> seeds_of(const Guess& guess, const EarlySite& site) const;

    const FitSettings& fit_;
    SiteShape shape_;
    std::unique_ptr<PreparedEikonal> prepared_;
    std::optional<WaveConductor> conductor_;
    std::vector<Slot> slots_;
    std::vector<int> point_nodes_;
};

}  // namespace tecido
