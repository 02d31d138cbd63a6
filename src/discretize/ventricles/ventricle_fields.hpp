#pragma once

#include "discretize/ventricles/ventricles.hpp"
#include "expr/field_reader.hpp"

namespace tecido {

/// What `Ventricles` knows, at the sites of a geometry. Expressions may name it before it is solved.
class VentricleFields : public std::enable_shared_from_this<VentricleFields> {
public:
    /// `place` is blamed if a value is needed too early. Voxels have no mesh.
    VentricleFields(Place place, std::shared_ptr<const TissueMesh> mesh)
        : place_(std::move(place)), mesh_(std::move(mesh)) {}

    void provide_names(FieldReader& fields) const;
    void solve(Wall wall, const VentricleSurfaces& surfaces, const FibreRule& rule,
               std::optional<Point> apex_mm);

    [[nodiscard]] const VentricleAxes& axes() const { return solved().axes(); }
    /// A line for `tecido check`.
    [[nodiscard]] const std::string& description() const { return description_; }

private:
    using Values = std::array<float, 8>;

    [[nodiscard]] const Ventricles& solved() const;
    /// The wall's nodes of a node or an element; none outside the tissue.
    [[nodiscard]] std::span<const int> nodes_of(const Site& site, std::array<int, most_corners>& room) const;
    [[nodiscard]] double value_at(const Site& site, int which) const;
    [[nodiscard]] double depth_at(const Site& site) const;

    Place place_;
    std::shared_ptr<const TissueMesh> mesh_;
    std::optional<Ventricles> ventricles_;
    std::vector<int> node_of_site_;
    std::vector<Values> by_node_;
    std::vector<Values> by_element_;
    std::vector<float> depths_mm_;
    std::string description_;
};

}  // namespace tecido
