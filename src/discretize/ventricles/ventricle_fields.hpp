#pragma once

#include "discretize/ventricles/solved_wall.hpp"
#include "expr/field_reader.hpp"

namespace tecido {

/// What `Ventricles` knows, at the sites of a geometry. Expressions may name it before it is solved.
///
/// Outside the wall, coordinates are NaN, and directions and the AHA segment are 0.
class VentricleFields : public std::enable_shared_from_this<VentricleFields> {
public:
    using Coordinate = double (Ventricles::*)(const Ventricles::Spot&) const;

    /// `place` is blamed if a value is needed too early. Voxels have no mesh.
    VentricleFields(Place place, std::shared_ptr<const TissueMesh> mesh)
        : place_(std::move(place)), mesh_(std::move(mesh)) {}

    /// The names of the directions, and of the coordinates that they follow from.
    void provide_names(FieldReader& fields) const;
    /// The consistent coordinates. Meshes often bring arrays of these names, which should be provided first.
    void provide_coordinates(FieldReader& fields) const;
    void solve(Wall wall, WallLattice lattice, const VentricleSurfaces& surfaces, const FibreRule& rule,
               const Landmarks& given);

    /// Whether a field uses any of these names. It may be asked only until they are solved.
    [[nodiscard]] bool is_named_in(const Field& field) const;

    [[nodiscard]] const VentricleAxes& axes() const { return solved().axes(); }
    [[nodiscard]] double coordinate_at(Coordinate coordinate, const Site& site, double outside = NAN) const;
    /// The left one, and the right one, which may have no samples.
    [[nodiscard]] const std::array<Endocardium, 2>& endocardia() const { return solution_->endocardia; }
    /// Warns, once it is solved, if the septum's place is only assumed.
    void need_septum() const;
    /// Lines for `tecido check`.
    [[nodiscard]] std::string description() const;

private:
    [[nodiscard]] const Ventricles& solved() const;
    [[nodiscard]] Source source_of(Coordinate coordinate, double outside = NAN) const;
    /// The wall's nodes of a node or an element; none outside the wall.
    [[nodiscard]] std::span<const int> nodes_of(const Site& site, std::array<int, most_corners>& room) const;
    [[nodiscard]] double value_at(const Site& site, int which) const;

    Place place_;
    std::shared_ptr<const TissueMesh> mesh_;
    std::shared_ptr<const SolvedWall> solution_;
    bool is_open_at_apex_ = false;
    mutable bool needs_septum_ = false;
};

}  // namespace tecido
