#pragma once

#include <array>
#include <optional>
#include <vector>

#include "base/slab.hpp"
#include "geometry/vectors.hpp"
#include "geometry/zones.hpp"

namespace tecido {

/// A direction that may vary in space. Its length and its sign do not matter.
using DirectionField = std::array<Field, 3>;

/// The passive properties of some tissue.
struct Material {
    /// One value (isotropic), two (along and across the fibre) or three (fibre, sheet, normal).
    std::vector<Field> conductivity_S_per_m;
    DirectionField fibre = {1.0, 0.0, 0.0};
    /// Only its part across the fibre counts.
    DirectionField sheet = {0.0, 1.0, 0.0};
    Field surface_to_volume_per_mm = 1.0;
    Field capacitance_uF_per_mm2 = 1.0;
    /// The inside of the cells where there are none, as in a bath: it neither conducts nor stores charge.
    bool is_absent = false;
    bool may_insulate = true;  ///< whether a conductivity of 0 is allowed

    // In a mesh: how thick its surfaces and its lines are.
    Field thickness_mm = 1.0;
    std::optional<Field> cross_section_mm2;
    Field strand_section_mm2 = 1.0;  ///< where that is not given, of lines that are no joints

    // In a network: of each edge and of each cell.
    Field conductance_mS;
    std::optional<Field> cell_capacitance_uF;

    /// Between myocytes, whose cytoplasm has the conductivity: plicate, interplicate and combined plicate.
    std::array<Field, 3> junction_mS;

    [[nodiscard]] bool is_uniform() const;
};

/// A symmetric 3 x 3 matrix.
struct Tensor {
    std::array<double, 6> entries = {};  ///< xx, yy, zz, xy, xz, yz

    static constexpr int index(int row, int column) { return row == column ? row : 2 + row + column; }
    double& operator()(int row, int column) { return entries[index(row, column)]; }
    double operator()(int row, int column) const { return entries[index(row, column)]; }

    [[nodiscard]] double trace() const { return entries[0] + entries[1] + entries[2]; }
    [[nodiscard]] Tensor inverse() const;
    /// left . tensor . right
    [[nodiscard]] double between(const auto& left, const auto& right) const {
        double sum = 0;
        for (int row = 0; row < 3; ++row) {
            for (int column = 0; column < 3; ++column)
                sum += left[row] * (*this)(row, column) * right[column];
        }
        return sum;
    }
};

/// What an operator needs at one node: capacity dV/dt = div(conductivity grad V).
/// In these units their ratio is in mm^2/ms.
struct Coefficients {
    Tensor conductivity_S_per_m;
    double capacity_uF_per_mm3 = 1;
};

/// Sites on a surface have its unit normal, and their fibres are turned into it; others have a zero one.
std::vector<Coefficients> evaluate_material(const Material& material, std::span<const Site> sites,
                                            std::span<const Vector> normals = {});

/// A field's values, with any that is negative, or zero unless it may be, refused by its position.
std::vector<double> positive_values(const Field& field, std::span<const Site> sites, bool may_be_zero);

/// Some sites cut into zones, and the material of each zone.
struct MaterialMap {
    Zones zones;
    std::vector<Material> materials;
};

/// The coefficients of all nodes, stored once for each zone where no material varies.
class CoefficientField {
public:
    /// `materials` has one entry for each zone. Only `slots` may be asked for, if they are given.
    CoefficientField(const Sites& geometry, const Zones& zones, const std::vector<Material>& materials,
                     std::optional<IndexRange> slots = {});

    [[nodiscard]] const Coefficients& at(Slot slot) const {
        return values_[by_zone_ ? zones_.zone_of(slot) : slot];
    }
    /// All that are stored, and the place of a slot's among them.
    [[nodiscard]] std::span<const Coefficients> values() const { return values_.values; }
    [[nodiscard]] int index_of(Slot slot) const {
        return by_zone_ ? zones_.zone_of(slot) : slot - values_.begin;
    }
    /// Whether any tensor is 0.
    [[nodiscard]] bool insulates() const;
    /// Whether any tensor couples two of the first `dimension` axes.
    [[nodiscard]] bool is_oblique(int dimension) const;

private:
    const Zones& zones_;
    bool by_zone_;
    Slab<Coefficients> values_;
};

}  // namespace tecido
