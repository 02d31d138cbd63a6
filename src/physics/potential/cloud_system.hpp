#pragma once

#include "discretize/meshless/kernels/mlpg_data.hpp"
#include "discretize/meshless/mlpg.hpp"
#include "geometry/cloud/cloud_shape.hpp"
#include "physics/potential/potential_system.hpp"

namespace tecido {

/// Seconds, with the device synchronised.
struct CloudTimes {
    double compile_s = 0;
    double cloud_s = 0;
    double neighbours_s = 0;
    double boundary_s = 0;  ///< with the materials; on the host
    double assembly_s = 0;
};

/// A potential problem on a cloud of points. Its rows are the nodes.
class CloudSystem final : public PotentialSystem {
public:
    /// Nothing lies where `level_set` is not negative, or where `scar` holds.
    CloudSystem(Device& device, const CloudShape& shape, const std::optional<Field>& level_set,
                const std::optional<Field>& scar, const PotentialProblem& problem,
                const MlpgSettings& settings);

    [[nodiscard]] int dimension() const override { return shape_.box.dimension; }
    [[nodiscard]] std::int64_t nodes() const override { return std::ssize(nodes_); }
    [[nodiscard]] Slot output_slots() const override { return static_cast<Slot>(nodes()); }
    [[nodiscard]] double spacing_mm() const override { return shape_.box.spacing_mm; }
    [[nodiscard]] const std::vector<Facet>& facets() const override { return facets_; }
    [[nodiscard]] const FacetConditions& conditions() const override { return conditions_; }

    [[nodiscard]] const DeviceMatrix& matrix() const override { return mlpg_->matrix(); }
    [[nodiscard]] std::optional<std::array<double, 2>> source_totals() const override { return std::nullopt; }
    [[nodiscard]] DeviceArray<double> right_side(const FacetConditions& conditions) const override;

    [[nodiscard]] std::vector<LocalValue> at_probes(const DeviceArray<double>& solution,
                                                    const FacetConditions& conditions) const override;
    [[nodiscard]] FacetValues at_facets(const DeviceArray<double>& solution,
                                        const FacetConditions& conditions) const override;
    void visit_nodes(const DeviceArray<double>& solution, const FacetConditions& conditions,
                     const NodeVisitor& visit) const override;

    [[nodiscard]] const CloudTimes& stage_times() const { return times_; }
    [[nodiscard]] std::vector<kernel::CloudNode> read_nodes() const { return nodes_.read(); }
    /// kernel::outside, or a bit for each region.
    [[nodiscard]] const Field& zones() const { return zones_; }

private:
    void find_supports(const PotentialProblem& problem);
    void find_facets();
    void assemble(const std::vector<kernel::NodeMedium>& media);
    void locate_probes(Device& device, const std::vector<PotentialProbe>& probes);

    CloudShape shape_;
    Field zones_;
    CloudTimes times_;
    std::optional<Mlpg> mlpg_;
    DeviceArray<kernel::CloudNode> nodes_;
    DeviceArray<kernel::Index> boundary_rows_;
    std::vector<Facet> facets_;
    std::vector<int> owners_;  ///< of the facets, in `boundary_rows_`
    FacetConditions conditions_;
    std::vector<kernel::Search> probes_;
};

/// One medium for all nodes, or one for each side of each. Generated nodes know their zones; for the user's
/// own points, the regions are tested.
std::vector<kernel::NodeMedium> find_media(const DeviceArray<kernel::CloudNode>& nodes,
                                           const PotentialProblem& problem, bool are_own_points);

}  // namespace tecido
