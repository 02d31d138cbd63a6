#pragma once

#include "geometry/fitted/fitted_mesh.hpp"
#include "geometry/index_lists.hpp"
#include "physics/potential/balance_system.hpp"

namespace tecido {

/// Linear elements that are fitted to the formulas of a cloud or a box.
class FittedSystem final : public BalanceSystem {
public:
    /// With `voxels`, which must outlive it, results are at their centres. Otherwise they are at the domain's
    /// points, or at all its own nodes.
    FittedSystem(Device& device, const MeshFitter& fitter, const PotentialProblem& problem,
                 const VoxelGrid* voxels);

    [[nodiscard]] std::int64_t nodes() const override {
        return voxels_ == nullptr ? output_slots_ : voxels_->nodes();
    }
    [[nodiscard]] double spacing_mm() const override { return mesh_.spacing_mm; }
    [[nodiscard]] std::string describe() const override;
    [[nodiscard]] std::vector<Point> points_mm() const {
        return {mesh_.points_mm.begin(), mesh_.points_mm.begin() + output_slots_};
    }
    /// The side of the cube that each point stands for, roughly.
    [[nodiscard]] std::vector<double> spacings_mm() const;
    [[nodiscard]] const FittedMesh& mesh() const { return mesh_; }

    /// Of the energy, and so of a resistance or a capacitance.
    struct Errors {
        std::vector<float> by_element;  ///< on some common scale
        double relative = 0;
    };
    /// It leaves out the surroundings of `poles_mm`, where the energy is infinite.
    [[nodiscard]] Errors estimate_errors(const DeviceArray<double>& solution,
                                         std::span<const Point> poles_mm) const;

private:
    using Element = FittedMesh::Element;

    /// Whose data it has. Where a value has data, the cells are the voxels.
    [[nodiscard]] std::int64_t voxel_of(const Element& element) const {
        return voxels_ == nullptr ? -1 : element.cell;
    }
    void list_elements_at_nodes();
    void find_facets(const PotentialProblem& problem);
    void find_sources(const PotentialProblem& problem);
    [[nodiscard]] Vector flux_in(int element, const Vector& gradient) const;
    void append_conductances(Slot node, SparseRow& entries) const;

    /// The mean gradient, by volume, of a node's elements in one zone.
    [[nodiscard]] Vector gradient_at(int node, int zone, const Solved& solved) const;
    void recover_gradients(Solved& solved) const override;
    [[nodiscard]] LocalValue interpolate(const Point& position_mm, const Element& element,
                                         const Solved& solved) const;
    [[nodiscard]] LocalValue at_probe(int probe, const Solved& solved) const override;
    [[nodiscard]] LocalValue at_node(Slot slot, const Solved& solved) const override;

    const VoxelGrid* voxels_;
    FittedMesh mesh_;
    std::optional<Media> media_;
    std::optional<CoefficientField> coefficients_;  ///< by element
    IndexLists elements_at_;
    std::vector<std::array<int, 2>> zones_at_;  ///< by node, the first and the last
    std::vector<std::pair<Point, const Element*>> probes_;
    mutable Solved estimated_;  ///< the last whose error was, since the results need its gradients too
};

}  // namespace tecido
