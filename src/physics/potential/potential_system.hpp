#pragma once

// -div(k grad u) = f, with u in V. For currents k is in S/m and f in A/m^3; for charges, in F/m and C/m^3.

#include "discretize/material.hpp"
#include "geometry/mesh/mesh_nodes.hpp"
#include "geometry/voxels/voxel_grid.hpp"
#include "linalg/sparse/device_matrix.hpp"
#include "physics/potential/boundaries.hpp"

namespace tecido {

/// The k and f of a zone.
struct Medium {
    std::vector<Field> coefficients = {1.0};  ///< as in Material
    Field source;
    DirectionField fibre = {1.0, 0.0, 0.0};
    DirectionField sheet = {0.0, 1.0, 0.0};
};

/// A current or a charge at a point, or the moment of a dipole there. In SI units; in 2D, per m.
struct PointSource {
    Point position_mm;
    Place place;
    double total = 0;
    Vector moment = {};
};

struct PotentialProbe {
    Point position_mm;
    Place place;
};

struct PotentialProblem {
    std::vector<Field> regions;  ///< conditions
    /// The medium where just these regions overlap, at the point given for messages. Call it from one thread.
    std::function<Medium(const std::vector<int>& regions, const Point& example_mm)> medium_of;
    std::vector<Boundary> boundaries;
    std::vector<PotentialProbe> probes;
    std::vector<PointSource> point_sources;
    std::vector<Field> jumps;  ///< conditions within the media's formulas
    bool smooths_voxels = false;
    /// The rows that this part assembles; see DeviceMatrix.
    std::function<std::optional<IndexRange>(const Sites& nodes)> take_rows = [](const Sites&) {
        return std::nullopt;
    };

    /// All those across which the medium may jump.
    [[nodiscard]] std::vector<Field> zoning_conditions() const {
        std::vector<Field> conditions = regions;
        conditions.insert(conditions.end(), jumps.begin(), jumps.end());
        return conditions;
    }
};

struct LocalValue {
    double potential_V = 0;
    Vector gradient_V_per_m = {};
};

using NodeVisitor = std::function<void(Slot, const LocalValue&)>;

/// What a solution gives on each facet.
struct FacetValues {
    std::vector<double> potentials_V;
    std::vector<double> inflows;  ///< through the whole facet, in A or C; with fewer dimensions, per m or m^2
};

/// A potential problem as a linear system on a device. Making one refuses all bad input.
class PotentialSystem {
public:
    virtual ~PotentialSystem() = default;

    [[nodiscard]] virtual int dimension() const = 0;
    [[nodiscard]] virtual std::int64_t nodes() const = 0;
    /// The slots of the user's domain, or the points of a cloud.
    [[nodiscard]] virtual Slot output_slots() const = 0;
    [[nodiscard]] virtual double spacing_mm() const = 0;
    [[nodiscard]] virtual const std::vector<Facet>& facets() const = 0;
    /// The problem's own.
    [[nodiscard]] virtual const FacetConditions& conditions() const = 0;

    [[nodiscard]] virtual const DeviceMatrix& matrix() const = 0;
    /// The sum of the sources, and that with all parts counted as positive, if the method integrates them.
    [[nodiscard]] virtual std::optional<std::array<double, 2>> source_totals() const = 0;
    /// Lines for `tecido check`.
    [[nodiscard]] virtual std::string describe() const { return ""; }

    // The conditions hold the same facets as the problem's own.
    [[nodiscard]] virtual DeviceArray<double> right_side(const FacetConditions& conditions) const = 0;
    [[nodiscard]] virtual std::vector<LocalValue> at_probes(const DeviceArray<double>& solution,
                                                            const FacetConditions& conditions) const = 0;
    [[nodiscard]] virtual FacetValues at_facets(const DeviceArray<double>& solution,
                                                const FacetConditions& conditions) const = 0;
    /// Visits each of the `output_slots`, from several threads at once.
    virtual void visit_nodes(const DeviceArray<double>& solution, const FacetConditions& conditions,
                             const NodeVisitor& visit) const = 0;
};

/// Linear finite elements, all of one dimension, with fixed potentials at nodes. The nodes must outlive the
/// result.
std::unique_ptr<PotentialSystem> make_element_system(Device& device, const MeshNodes& nodes,
                                                     const PotentialProblem& problem,
                                                     std::vector<Slot> probes);

/// Finite volumes, with conditions at the voxels' outer faces. The grid must outlive the result.
std::unique_ptr<PotentialSystem> make_grid_system(Device& device, const VoxelGrid& grid,
                                                  const PotentialProblem& problem, std::vector<Slot> probes);

/// The same on thin slices of a cable's voxels, which find layers that are far thinner than those.
std::unique_ptr<PotentialSystem> make_cable_system(Device& device, const VoxelGrid& grid,
                                                   const PotentialProblem& problem, std::vector<Slot> probes);

/// The same voxels as finite elements, whose corners follow a SurfaceNet. The grid is no cable.
std::unique_ptr<PotentialSystem> make_smoothed_system(Device& device, const VoxelGrid& grid,
                                                      const PotentialProblem& problem,
                                                      std::vector<Slot> probes);

}  // namespace tecido
