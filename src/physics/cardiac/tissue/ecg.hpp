#pragma once

#include "discretize/diffusion_operator.hpp"
#include "geometry/geometry.hpp"

namespace tecido {

/// Each channel of an ECG is the sum of the membrane currents times its lead field.
struct EcgChannel {
    std::string name;
    Place place;
    Point position_mm = {};                ///< of a point in an infinite conductor, unless there is a field
    std::optional<Field> lead_field_kohm;  ///< the potential that a unit current through the lead would give
    bool is_in_grid = false;

    /// Whether it is an electrode, and none of the standard ten.
    [[nodiscard]] bool gives_electrogram() const;
};

/// A weighted sum of channels.
struct EcgLead {
    std::string name;
    std::vector<std::pair<int, double>> terms;
    bool is_bipole = false;  ///< made from neighbouring electrodes, and not named by the case
};

struct EcgSettings {
    double conductivity_S_per_m = 0;   ///< of the infinite conductor
    double radius_mm = 0;              ///< of the electrodes in it
    std::vector<EcgChannel> channels;  ///< the electrodes, and then the lead fields
    std::vector<EcgLead> leads;

    /// The arrays by node that a monodomain needs for them.
    [[nodiscard]] double monodomain_arrays() const;
};

/// I, II, III, aVR, aVL, aVF and V1 to V6, if the channels have RA, LA, LL and V1 to V6; otherwise none.
std::vector<EcgLead> standard_leads(const std::vector<EcgChannel>& channels);

/// How each channel is found. The channels of the three kinds follow each other in this order.
struct EcgPlan {
    /// In a bidomain, each reads the potential at a node.
    std::vector<Slot> nodes;

    /// Many electrodes share the nodes' currents and positions, and work out their lead fields at each
    /// sample.
    struct Shared {
        std::vector<Point> electrodes_mm;  ///< like the positions, from the middle of the tissue
        std::array<Slab<double>, 3> positions_mm;
        Slab<double> masses_uF;
        double radius_mm;
        double kohm_mm;  ///< the lead field times the distance

        /// With V and the currents.
        static constexpr int arrays = 6;
    };
    std::optional<Shared> shared;

    /// A few electrodes, and all lead fields, have a weight for each slot, which multiplies its V.
    std::vector<Slab<float>> weights;

    [[nodiscard]] double arrays() const {
        return static_cast<double>(weights.size()) + (shared ? Shared::arrays : 0);
    }
};

/// Of a monodomain.
EcgPlan weigh_voltages(const EcgSettings& settings, const Geometry& geometry, const Discretisation& tissue,
                       const DiffusionOperator& rates, IndexRange slots);

/// The weights of some of its channels, however many they are.
std::vector<Slab<float>> weigh_channels(const EcgSettings& settings, std::span<const EcgChannel> channels,
                                        const Geometry& geometry, const Discretisation& tissue,
                                        const DiffusionOperator& rates, IndexRange slots);

/// In a bidomain, each channel is the potential at its nearest node.
EcgPlan find_electrode_nodes(const EcgSettings& settings, const Geometry& geometry);

}  // namespace tecido
