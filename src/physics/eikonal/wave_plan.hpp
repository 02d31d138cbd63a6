#pragma once

#include "physics/cardiac/prepared_tissue.hpp"
#include "physics/cardiac/purkinje/placed_tree.hpp"
#include "physics/eikonal/cell_waves.hpp"
#include "physics/eikonal/eikonal_case.hpp"
#include "physics/eikonal/medium.hpp"

namespace tecido {

/// All that can be settled about a case's eikonal waves without a device. Making it refuses any bad input.
struct WavePlan {
    /// The nodes that one stimulus starts.
    struct Origin {
        PulseTrain pulses;
        int tree = -1;  ///< or else they are slots of the muscle
        std::vector<int> nodes;
        std::vector<float> delays_ms;
    };
    struct Fibres {
        TreePaths paths;
        std::vector<std::vector<WaveMedium::Reach>> ways;  ///< into the muscle, by junction
    };
    /// One set of a batch.
    struct Set {
        int table = 0;
        std::vector<kernel::Seed> seeds;  ///< with slots for entries, and times from 0
    };

    /// It gives the case the conductivities of its velocities. The case and the domain must outlive it.
    WavePlan(EikonalCase& source, const Domain& domain, Device& device);

    /// By origin.
    [[nodiscard]] std::vector<double> first_pulses_ms() const;
    /// A node can start another beat so long after its activation.
    [[nodiscard]] double refractory_ms(Slot slot) const;
    /// Lines for `tecido check`.
    [[nodiscard]] std::string describe() const;

    const EikonalCase& settings;
    const Geometry& geometry;
    std::optional<Zones> zones;
    TunedConductivities tuned;
    std::optional<CellWaves> cells;
    std::unique_ptr<WaveMedium> medium;
    std::vector<Metrics> tables;  ///< the case's own, and then those of the batch's other velocities
    std::vector<Origin> origins;
    std::vector<PlacedTree> trees;
    std::vector<Fibres> fibres;
    std::vector<Set> sets;

private:
    void find_cells(EikonalCase& source, const Domain& domain, Zoning& zoning, Device& device);
    void find_origins();
    void place_trees(const MuscleFinder& muscle);
    void plan_sets(EikonalCase& source, Zoning& zoning, const MuscleFinder& muscle);
    [[nodiscard]] Metrics measure(Zoning& zoning) const;
};

/// A wave that comes straight from a point, which it left at `start_ms`.
kernel::Seed seed_along(const WaveMedium::Reach& way, const Metrics& metrics, double start_ms);

}  // namespace tecido
