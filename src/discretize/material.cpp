#include "discretize/material.hpp"

#include <algorithm>
#include <cmath>

#include "base/log.hpp"

namespace tecido {

namespace {

bool all_uniform(std::span<const Field> fields) { return std::ranges::all_of(fields, &Field::is_uniform); }

/// Unit vectors along a field, less their parts along `against`. A fibre may stand upright on a surface,
/// but no sheet may lie along its fibre. Where a mesh's own data have no direction, the result is zero.
std::vector<Vector> unit_vectors(const DirectionField& field, std::span<const Site> sites,
                                 std::span<const Vector> against, bool is_sheet) {
    std::vector<Vector> vectors(sites.size());
    const std::vector<std::vector<double>> values = Field::all_finite_at(field, sites);
    for (std::size_t at = 0; at < vectors.size(); ++at) {
        vectors[at] = {values[0][at], values[1][at], values[2][at]};
        std::optional<Vector> unit = unit_across(vectors[at], against.empty() ? Vector{} : against[at]);
        if (!unit && !is_sheet) unit = unit_across(vectors[at], {});
        if (!unit && !field[0].has_sources()) {
            const bool is_zero = vectors[at] == Vector{};
            throw InputError(field[0].place(), "the direction {} at {}. Give one that {}.",
                             is_zero ? "is zero" : "lies along the fibre",
                             format_point(sites[at].position_mm),
                             is_zero ? "is nowhere zero in the tissue" : "crosses it");
        }
        if (!unit) {
            warn(
                fmt::format("{}: the data give no direction in some places. The tissue conducts there as if "
                            "all directions crossed it.",
                            field[0].place().text()));
        }
        vectors[at] = unit.value_or(Vector{});
    }
    return vectors;
}

}  // namespace

std::vector<double> positive_values(const Field& field, std::span<const Site> sites, bool may_be_zero) {
    std::vector<double> values = field.finite_at(sites);
    for (std::size_t at = 0; at < values.size(); ++at) {
        if (values[at] > 0 || (may_be_zero && values[at] == 0)) continue;
        throw InputError(field.place(), "it is {}{}. Give a positive value.",
                         values[at] < 0 ? "negative" : "zero",
                         field.is_uniform() ? "" : " at " + format_point(sites[at].position_mm));
    }
    return values;
}

Tensor Tensor::inverse() const {
    const auto& [xx, yy, zz, xy, xz, yz] = entries;
    Tensor result{{yy * zz - yz * yz, xx * zz - xz * xz, xx * yy - xy * xy, xz * yz - xy * zz,
                   xy * yz - xz * yy, xy * xz - xx * yz}};
    const double determinant = xx * result(0, 0) + xy * result(0, 1) + xz * result(0, 2);
    for (double& entry : result.entries) entry /= determinant;
    return result;
}

bool Material::is_uniform() const {
    const std::size_t count = conductivity_S_per_m.size();
    if (is_absent) return true;
    return all_uniform(conductivity_S_per_m) && (count < 2 || all_uniform(fibre)) &&
           (count < 3 || all_uniform(sheet)) && surface_to_volume_per_mm.is_uniform() &&
           capacitance_uF_per_mm2.is_uniform();
}

std::vector<Coefficients> evaluate_material(const Material& material, std::span<const Site> sites,
                                            std::span<const Vector> normals) {
    if (material.is_absent) return std::vector<Coefficients>(sites.size(), {{}, 0});
    // The tensor is the last conductivity in all directions, plus each other's excess along its own.
    const std::vector<double> least =
        positive_values(material.conductivity_S_per_m.back(), sites, material.may_insulate);
    if (const auto odd =
            std::ranges::find_if(least, [](double value) { return value < 1e-9 || value > 1e9; });
        !material.may_insulate && odd != least.end()) {
        throw InputError(
            material.conductivity_S_per_m.back().place(),
            "{:.3g} S/m is beyond any material. Give 1e-9 to 1e9 S/m; for an insulator, use scar.", *odd);
    }
    const std::vector<double> surface = positive_values(material.surface_to_volume_per_mm, sites, false);
    const std::vector<double> capacitance = positive_values(material.capacitance_uF_per_mm2, sites, false);
    std::vector<Coefficients> result(sites.size());
    for (std::size_t at = 0; at < result.size(); ++at) {
        result[at] = {{{least[at], least[at], least[at]}}, surface[at] * capacitance[at]};
    }
    std::vector<Vector> directions(normals.begin(), normals.end());
    for (std::size_t which = 0; which + 1 < material.conductivity_S_per_m.size(); ++which) {
        directions = unit_vectors(which == 0 ? material.fibre : material.sheet, sites, directions, which > 0);
        const std::vector<double> along =
            positive_values(material.conductivity_S_per_m[which], sites, material.may_insulate);
        for (std::size_t at = 0; at < result.size(); ++at) {
            for (int row = 0; row < 3; ++row) {
                for (int column = row; column < 3; ++column) {
                    result[at].conductivity_S_per_m(row, column) +=
                        (along[at] - least[at]) * (directions[at][row] * directions[at][column]);
                }
            }
        }
    }
    return result;
}

CoefficientField::CoefficientField(const Sites& geometry, const Zones& zones,
                                   const std::vector<Material>& materials, std::optional<IndexRange> slots)
    : zones_(zones), by_zone_(std::ranges::all_of(materials, &Material::is_uniform)) {
    if (by_zone_) {
        for (std::size_t zone = 0; zone < materials.size(); ++zone) {
            values_.values.push_back(evaluate_material(
                materials[zone], std::array{geometry.site(zones.all()[zone].first_slot)})[0]);
        }
        return;
    }
    values_ = Slab<Coefficients>(slots.value_or(IndexRange{0, geometry.numbering().owned}));
    zones.for_each_part(SitesWithin(geometry, values_.range()), [&](int zone, const SiteBatch& part) {
        const std::vector<Coefficients> values = evaluate_material(materials[zone], part.sites);
        for (std::size_t at = 0; at < values.size(); ++at) values_[part.slots[at]] = values[at];
    });
}

bool CoefficientField::insulates() const {
    return std::ranges::any_of(
        values_.values, [](const Coefficients& value) { return value.conductivity_S_per_m.trace() == 0; });
}

bool CoefficientField::is_oblique(int dimension) const {
    return std::ranges::any_of(values_.values, [&](const Coefficients& value) {
        const Tensor& tensor = value.conductivity_S_per_m;
        // Far above the cosine of a right angle in doubles, and far below any effect on a wave.
        const double negligible = 1e-14 * (tensor(0, 0) + tensor(1, 1) + tensor(2, 2));
        return (dimension > 1 && std::abs(tensor(0, 1)) > negligible) ||
               (dimension > 2 && std::abs(tensor(0, 2)) + std::abs(tensor(1, 2)) > negligible);
    });
}

}  // namespace tecido
