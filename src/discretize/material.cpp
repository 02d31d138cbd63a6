#include "discretize/material.hpp"

#include <algorithm>
#include <cmath>

namespace tecido {

namespace {

using Vector = std::array<double, 3>;

double dot(const Vector& a, const Vector& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

bool all_uniform(std::span<const Field> fields) { return std::ranges::all_of(fields, &Field::is_uniform); }

/// Unit vectors along a field, less their parts along `against` if that is given.
std::vector<Vector> unit_vectors(const DirectionField& field, std::span<const Point> points_mm,
                                 std::span<const Vector> against = {}) {
    std::vector<Vector> vectors(points_mm.size());
    for (int axis = 0; axis < 3; ++axis) {
        const std::vector<double> values = field[axis].finite_at(points_mm);
        for (std::size_t at = 0; at < vectors.size(); ++at) vectors[at][axis] = values[at];
    }
    for (std::size_t at = 0; at < vectors.size(); ++at) {
        Vector& vector = vectors[at];
        const double given_length = std::sqrt(dot(vector, vector));
        const double along = against.empty() ? 0 : dot(vector, against[at]);
        for (int axis = 0; axis < 3 && !against.empty(); ++axis) vector[axis] -= along * against[at][axis];
        const double length = std::sqrt(dot(vector, vector));
        if (!(length > 1e-6 * given_length)) {
            throw InputError(field[0].place(), "the direction {} at {}. Give one that {}.",
                             given_length > 0 ? "lies along the fibre" : "is zero",
                             format_point(points_mm[at]),
                             given_length > 0 ? "crosses it" : "is nowhere zero in the tissue");
        }
        for (double& component : vector) component /= length;
    }
    return vectors;
}

std::vector<double> positive_values(const Field& field, std::span<const Point> points_mm, bool may_be_zero) {
    std::vector<double> values = field.finite_at(points_mm);
    for (std::size_t at = 0; at < values.size(); ++at) {
        if (values[at] > 0 || (may_be_zero && values[at] == 0)) continue;
        throw InputError(field.place(), "it is {}{}. Give a positive value.",
                         values[at] < 0 ? "negative" : "zero",
                         field.is_uniform() ? "" : " at " + format_point(points_mm[at]));
    }
    return values;
}

}  // namespace

bool Material::is_uniform() const {
    const std::size_t count = conductivity_S_per_m.size();
    return all_uniform(conductivity_S_per_m) && (count < 2 || all_uniform(fibre)) &&
           (count < 3 || all_uniform(sheet)) && surface_to_volume_per_mm.is_uniform() &&
           capacitance_uF_per_mm2.is_uniform();
}

std::vector<Coefficients> evaluate_material(const Material& material, std::span<const Point> points_mm) {
    // The tensor is the last conductivity in all directions, plus each other's excess along its own.
    const std::vector<double> least = positive_values(material.conductivity_S_per_m.back(), points_mm, true);
    const std::vector<double> surface = positive_values(material.surface_to_volume_per_mm, points_mm, false);
    const std::vector<double> capacitance =
        positive_values(material.capacitance_uF_per_mm2, points_mm, false);
    std::vector<Coefficients> result(points_mm.size());
    for (std::size_t at = 0; at < result.size(); ++at) {
        result[at] = {{{least[at], least[at], least[at]}}, surface[at] * capacitance[at]};
    }
    std::vector<Vector> directions;
    for (std::size_t which = 0; which + 1 < material.conductivity_S_per_m.size(); ++which) {
        directions = unit_vectors(which == 0 ? material.fibre : material.sheet, points_mm, directions);
        const std::vector<double> along =
            positive_values(material.conductivity_S_per_m[which], points_mm, true);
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

CoefficientField::CoefficientField(const Geometry& geometry, const Zones& zones,
                                   const std::vector<Material>& materials)
    : zones_(zones), by_zone_(std::ranges::all_of(materials, &Material::is_uniform)) {
    if (by_zone_) {
        for (std::size_t zone = 0; zone < materials.size(); ++zone) {
            values_.push_back(evaluate_material(materials[zone], std::array<Point, 1>{geometry.position_mm(
                                                                     zones.all()[zone].first_slot)})[0]);
        }
        return;
    }
    values_.resize(geometry.numbering().owned);
    geometry.for_each_batch([&](const NodeBatch& batch) {
        for (int zone = 0; zone < std::ssize(materials); ++zone) {
            const NodeBatch part =
                batch.subset([&](std::size_t at) { return zones.zone_of(batch.slots[at]) == zone; });
            const std::vector<Coefficients> values = evaluate_material(materials[zone], part.points_mm);
            for (std::size_t at = 0; at < values.size(); ++at) values_[part.slots[at]] = values[at];
        }
    });
}

bool CoefficientField::is_oblique(int dimension) const {
    return std::ranges::any_of(values_, [&](const Coefficients& value) {
        const Tensor& tensor = value.conductivity_S_per_m;
        // Far above the cosine of a right angle in doubles, and far below any effect on a wave.
        const double negligible = 1e-14 * (tensor(0, 0) + tensor(1, 1) + tensor(2, 2));
        return (dimension > 1 && std::abs(tensor(0, 1)) > negligible) ||
               (dimension > 2 && std::abs(tensor(0, 2)) + std::abs(tensor(1, 2)) > negligible);
    });
}

}  // namespace tecido
