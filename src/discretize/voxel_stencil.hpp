#pragma once

#include "discretize/diffusion_operator.hpp"
#include "discretize/material.hpp"
#include "geometry/voxels/myocyte_layout.hpp"
#include "geometry/voxels/voxel_grid.hpp"

namespace tecido {

/// Sets the weight of each arm of one voxel. Each thread has a copy of its own.
using VoxelWeights = std::function<void(Slot slot, std::span<double> weights_per_ms)>;

/// Segments with equal weights share one pattern, so uniform tissue stores almost none. Outside the scope
/// all weights are 0.
DiffusionOperator assemble_stencil(const VoxelGrid& grid, int arms, const VoxelWeights& weights_of,
                                   const Scope& scope);

DiffusionOperator assemble_stencil(const VoxelGrid& grid, const CoefficientField& coefficients,
                                   const Scope& scope);

/// Whether links may pass round a wall from a voxel. Without one, they may from all.
using WallPassage = std::function<bool(Slot)>;

/// Each tensor as conductivities along directions of the lattice, so that no weight is negative and nothing
/// leaks from along the fibres to across them. It is symmetric. It is sparse rows if some links are longer
/// than a stencil's arms. The coefficients must reach `monotone_reach` layers beyond the scope.
DiffusionOperator assemble_monotone_stencil(const VoxelGrid& grid, const CoefficientField& coefficients,
                                            const Scope& scope, const WallPassage& may_pass = {});
inline constexpr int monotone_reach = 8;

/// A link of that stencil that ends outside the tissue, or any outer face of a voxel.
struct CutLink {
    struct Receiver {
        Slot slot;
        Vector way;  ///< to it, in steps
        double share;
    };

    Slot slot;
    Voxel step;
    /// The conductivities times the steps that the voxel's other links have too many of, for lack of this
    /// one.
    Vector excess;
    /// For a face, the voxels among which the links share what comes through it.
    std::vector<Receiver> receivers;
};

/// In the order of their slots.
std::vector<CutLink> find_cut_links(const VoxelGrid& grid, const CoefficientField& coefficients,
                                    const WallPassage& may_pass);

/// The grid and the map must outlive it.
std::unique_ptr<Discretisation> discretise_voxels(const VoxelGrid& grid, const MaterialMap& map,
                                                  const Scope& scope);

/// For tensors that lie along the grid. Along each axis, with K the usual stencil's matrix and W the larger
/// of a voxel's two couplings, it is K + K W^-1 K / 12. So it is symmetric and never amplifies, at any wall
/// or jump; it is of fourth order where the tissue is uniform, walls included.
DiffusionOperator assemble_fourth_order_stencil(const VoxelGrid& grid, const CoefficientField& coefficients,
                                                const Scope& scope);

/// Finite volumes whose faces conduct by their kind. A junction's conductance is that of the whole face,
/// from one centre to the next. The grid and the layout must outlive the result.
std::unique_ptr<Discretisation> discretise_myocytes(const VoxelGrid& grid, const MyocyteLayout& layout,
                                                    double depth_mm, const MaterialMap& map,
                                                    const Scope& scope);

}  // namespace tecido
