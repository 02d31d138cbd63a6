#include "physics/potential/fitted_domain.hpp"

#include "base/random.hpp"

namespace tecido {

namespace {

/// On so many cells, the potential in a head is within 0.1%.
constexpr double enough_cells = 400'000;

CellLattice lattice_of(const Anatomy& anatomy) {
    const CloudBox* box = anatomy.cloud ? &anatomy.cloud->box : nullptr;
    CellLattice lattice = box != nullptr ? CellLattice{box->dimension, box->origin_mm}
                                         : CellLattice{anatomy.shape.dimension, anatomy.shape.origin_mm};
    for (int axis = 0; axis < lattice.dimension; ++axis) {
        lattice.cells[axis] = static_cast<int>(
            std::clamp(box != nullptr ? box->points_along(axis) - 1 : anatomy.shape.voxels[axis], 1.0, 1e9));
        lattice.step_mm[axis] =
            box != nullptr ? box->size_mm[axis] / lattice.cells[axis] : anatomy.shape.spacing_mm;
    }
    return lattice;
}

/// Whether the potential can only be steep beside a surface or a point source.
bool is_piecewise_uniform(const PotentialCase& source) {
    const auto is_uniform = [](const Layer& layer) {
        return std::ranges::all_of(layer.tissue, [](const auto& entry) {
            return std::ranges::all_of(entry.second, &Field::is_uniform);
        });
    };
    return is_uniform(source.whole) && std::ranges::all_of(source.regions, is_uniform) &&
           std::ranges::all_of(source.boundaries, &Field::is_uniform, &Boundary::value);
}

bool may_coarsen(const PotentialCase& source) {
    return source.is_fitted && source.may_coarsen && source.anatomy.shape.dimension == 3 &&
           source.electrodes.empty() && is_piecewise_uniform(source);
}

}  // namespace

double least_share_of_rows(const PotentialCase& source) {
    if (!may_coarsen(source)) return 1;
    // Cuts and halved cells add to the larger ones.
    return std::min(1.0, 0.1 + 2 * enough_cells / source.anatomy.shape.estimate_nodes());
}

void refuse_undefined(const Field& level_set, const CloudBox& box) {
    const CounterRandom random(1, "level set");
    std::vector<Site> sites(2000, {box.origin_mm});
    for (std::size_t at = 0; at < 3 * sites.size(); ++at)
        sites[at / 3].position_mm[at % 3] += random.uniform(at) * box.size_mm[at % 3];
    static_cast<void>(level_set.finite_at(sites));
}

Field inside_of(const PotentialCase& source) {
    const Field level_set = source.anatomy.shape.level_set.value_or(-1.0);
    return Field::combine(
        std::array{level_set, source.scar.value_or(0.0)},
        [](std::span<const Expr> values) {
            return make(Op::logical_and, make(Op::less, values[0], values[0].number(0)),
                        make(Op::logical_not, values[1]));
        },
        level_set.is_uniform() && source.scar ? source.scar->place() : level_set.place());
}

FittedShape fitted_domain(const PotentialCase& source, const PotentialProblem& problem,
                          const VoxelGrid* voxels) {
    const Anatomy& anatomy = source.anatomy;
    FittedShape shape{.lattice = lattice_of(anatomy),
                      .is_inside = inside_of(source),
                      .points = anatomy.cloud ? anatomy.cloud->points.get() : nullptr};
    if (shape.points == nullptr && shape.lattice.cell_count() > 250'000'000)
        throw InputError(anatomy.size_place, "the box has over 250 million cells. Give a larger spacing.");
    if (may_coarsen(source) && static_cast<double>(voxels->nodes()) > 2 * enough_cells)
        shape.coarsening = std::cbrt(static_cast<double>(voxels->nodes()) / enough_cells);
    shape.regions = problem.zoning_conditions();
    for (const Boundary& boundary : problem.boundaries) {
        shape.boundaries.push_back(boundary.where);
        if (boundary.is_metal()) shape.electrodes.push_back(boundary.where);
    }
    for (const PointSource& point : problem.point_sources) shape.peaks_mm.push_back(point.position_mm);
    return shape;
}

}  // namespace tecido
