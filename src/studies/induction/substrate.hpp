#pragma once

#include "physics/cardiac/live_tissue.hpp"
#include "physics/cardiac/reentry/tissue_graph.hpp"
#include "studies/induction/induction_settings.hpp"

namespace tecido {

/// The tissue that one round of an induction paces, as all its trials share it.
class Substrate {
public:
    /// The protocol must outlive it.
    Substrate(CaseFile paced, const InductionSettings& settings, Device& device);

    [[nodiscard]] const Geometry& geometry() const { return prepared->geometry(); }
    /// Those of the protocol, in order.
    [[nodiscard]] std::vector<Probe> find_sites() const;
    /// The nearest node with a cell.
    [[nodiscard]] Slot node_near(const Point& point_mm) const;

    const InductionSettings& protocol;
    const std::shared_ptr<const PreparedTissue> prepared;
    const VoltageRecord::Scale scale;
    const TissueGraph graph;
    std::vector<Slot> cells;  ///< in an order that is the same on every device
};

}  // namespace tecido
