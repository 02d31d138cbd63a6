#pragma once

// The support of a point, and the shape functions on it. Both kinds reproduce polynomials up to their order.

#include "geometry/cloud/kernels/neighbours.hpp"

#ifndef TECIDO_MOST_TERMS
#define TECIDO_MOST_TERMS 10
#endif

namespace tecido::kernel {

/// 1, x, y, xx, xy, yy, and in three dimensions z, xz, yz, zz. Those that are not in use are 0.
constexpr int terms = TECIDO_MOST_TERMS;

constexpr int packed_size(int size) { return size * (size + 1) / 2; }

/// Cholesky's, in place, of a lower triangle stored row by row, with the inverses on the diagonal. Gives the
/// least share that a pivot is of its diagonal entry.
TECIDO_INLINE double factorise(double* matrix, int size) {
    double least = 1;
    for (int row = 0; row < size; ++row) {
        double* own = matrix + packed_size(row);
        for (int column = 0; column <= row; ++column) {
            const double* other = matrix + packed_size(column);
            double sum = own[column];
            for (int at = 0; at < column; ++at) sum -= own[at] * other[at];
            if (column == row && !(sum > 0)) return 0;
            if (column == row) least = lesser(least, sum / own[row]);
            own[column] = column == row ? 1 / square_root(sum) : sum * other[column];
        }
    }
    return least;
}

TECIDO_INLINE void solve_lower(const double* factor, int size, double* values) {
    for (int row = 0; row < size; ++row) {
        double sum = values[row];
        for (int at = 0; at < row; ++at) sum -= factor[packed_size(row) + at] * values[at];
        values[row] = sum * factor[packed_size(row) + row];
    }
}

TECIDO_INLINE void solve_upper(const double* factor, int size, double* values) {
    for (int row = size - 1; row >= 0; --row) {
        const double value = values[row] *= factor[packed_size(row) + row];
        for (int at = 0; at < row; ++at) values[at] -= factor[packed_size(row) + at] * value;
    }
}

struct Terms {
    double at[terms];

    [[nodiscard]] TECIDO_INLINE double times(const Terms& other) const {
        double sum = 0;
        for (int term = 0; term < terms; ++term) sum += at[term] * other.at[term];
        return sum;
    }
    TECIDO_INLINE void add(double factor, const Terms& other) {
        for (int term = 0; term < terms; ++term) at[term] += factor * other.at[term];
    }
};

/// A sum of the outer products of terms.
struct Moments {
    double entries[packed_size(terms)];

    TECIDO_INLINE void add(double weight, const Terms& values) {
        TECIDO_UNROLL
        for (int row = 0; row < terms; ++row) {
            TECIDO_UNROLL
            for (int column = 0; column <= row; ++column)
                entries[packed_size(row) + column] += weight * values.at[row] * values.at[column];
        }
    }
    [[nodiscard]] TECIDO_INLINE Terms solve(Terms values) const {
        solve_lower(entries, terms, values.at);
        solve_upper(entries, terms, values.at);
        return values;
    }
};

/// Some nodes around a point, at offsets from it in spacings.
struct Support {
    int dimension;
    int order;
    int count;
    double square_radius;  ///< to the first node that is left out
    Neighbours neighbours;
    Vec offsets[most_neighbours];

    /// Takes the `wanted` nearest, less any that tie with the next, so that a regular lattice stays
    /// symmetric.
    TECIDO_INLINE void gather(const CloudData& cloud, const Search& search, int wanted) {
        dimension = cloud.dimension;
        find_neighbours(cloud, search, wanted + 1, neighbours);
        const double last = neighbours.count == 0 ? 1 : neighbours.squares[neighbours.count - 1];
        const double square = neighbours.count > wanted ? last : 1.2 * last;
        square_radius = square / (search.spacing * search.spacing);
        for (count = 0; count < neighbours.count && neighbours.squares[count] < square * (1 - 1e-6); ++count)
            offsets[count] =
                1 / search.spacing * (cloud.nodes[neighbours.nodes[count]].position - search.centre);
    }

    [[nodiscard]] TECIDO_INLINE double taper(int node) const {
        const double rest = 1 - inner(offsets[node], offsets[node]) / square_radius;
        return rest * rest;
    }

    /// `value` times the terms at a point, plus their gradients along `slope`.
    [[nodiscard]] TECIDO_INLINE Terms terms_at(const Vec& point, double value = 1,
                                               const Vec& slope = {}) const {
        const double square = order > 1 ? 1 : 0;
        const auto linear = [&](int a) { return value * point[a] + slope[a]; };
        const auto product = [&](int a, int b) {
            return square * (linear(a) * point[b] + point[a] * slope[b]);
        };
        const double all[] = {value,         linear(0), linear(1),     product(0, 0), product(0, 1),
                              product(1, 1), linear(2), product(0, 2), product(1, 2), product(2, 2)};
        Terms result;
        TECIDO_UNROLL
        for (int term = 0; term < terms; ++term) result.at[term] = all[term];
        return result;
    }

    /// With ones for the terms that are not in use.
    [[nodiscard]] TECIDO_INLINE Moments empty_moments() const {
        Moments moments = {};
        TECIDO_UNROLL
        for (int term = 3; term < terms; ++term) {
            if ((order == 1 && term != 6) || (dimension == 2 && term >= 6))
                moments.entries[packed_size(term) + term] = 1;
        }
        return moments;
    }

    /// Whether the nodes fix a polynomial well: they lie near no line, plane, conic or quadric.
    [[nodiscard]] TECIDO_INLINE bool is_sound() const {
        Moments moments = empty_moments();
        for (int node = 0; node < count; ++node) moments.add(taper(node), terms_at(offsets[node]));
        const double spread = moments.entries[packed_size(1) + 1] + moments.entries[packed_size(2) + 2];
        for (int term = 1; term < terms; ++term) {
            if (moments.entries[packed_size(term) + term] < 1e-6 * spread) return false;
        }
        return factorise(moments.entries, terms) > 0.01;
    }
};

// Each kind of shape function is made on a support. `add` takes `value` times the functions at a point, plus
// their gradients along `slope`, and `take` gives the sum since the last `take`, by node. `scale` is the
// distance, in spacings, at which nodes must be told apart.

/// Moving least squares. The weights are sharp, which keeps the functions close to interpolating.
class LeastSquares {
public:
    TECIDO_INLINE explicit LeastSquares(const Support& support) : support_(support) {}

    TECIDO_COLD void add(const Vec& point, double value, const Vec& slope, double scale = 1) {
        const double core = 0.1 * scale * scale;
        const auto closeness = [&](int node) {
            return 1 / (inner(point - support_.offsets[node], point - support_.offsets[node]) + core);
        };
        double weights[most_neighbours];
        Moments moments = support_.empty_moments();
        for (int node = 0; node < support_.count; ++node) {
            weights[node] = support_.taper(node) * closeness(node) * closeness(node);
            moments.add(weights[node], support_.terms_at(support_.offsets[node]));
        }
        factorise(moments.entries, terms);
        const Terms of_value = moments.solve(support_.terms_at(point));
        Terms wanted = support_.terms_at(point, value, slope);
        for (int node = 0; node < support_.count; ++node) {
            const Terms own = support_.terms_at(support_.offsets[node]);
            const double by_weight = -4 * inner(slope, point - support_.offsets[node]) * closeness(node) *
                                     weights[node] * own.times(of_value);
            sums_[node] += by_weight;
            wanted.add(-by_weight, own);
        }
        wanted = moments.solve(wanted);
        for (int node = 0; node < support_.count; ++node)
            sums_[node] += weights[node] * wanted.times(support_.terms_at(support_.offsets[node]));
    }

    TECIDO_INLINE void take(double* by_node) {
        for (int node = 0; node < support_.count; ++node) {
            by_node[node] = sums_[node];
            sums_[node] = 0;
        }
    }

    static constexpr bool interpolates = false;

private:
    const Support& support_;
    double sums_[most_neighbours] = {};
};

/// Radial point interpolation with a polynomial. The radial function is Wendland's C2, which is positive
/// definite, and so wide that it acts like the cube of the distance.
class RadialInterpolation {
public:
    TECIDO_INLINE explicit RadialInterpolation(const Support& support)
        : support_(support),
          per_reach_(0.25 / square_root(support.square_radius)),
          moments_(support.empty_moments()) {
        for (int node = 0; node < support.count; ++node) {
            for (int other = 0; other <= node; ++other)
                factor_[packed_size(node) + other] =
                    radial(support.offsets[node] - support.offsets[other], 1, {});
        }
        factorise(factor_, support.count);
        for (int node = 0; node < support.count; ++node) {
            Terms own = support.terms_at(support.offsets[node]);
            for (int other = 0; other < node; ++other)
                own.add(-factor_[packed_size(node) + other], reduced_[other]);
            reduced_[node] = {};
            reduced_[node].add(factor_[packed_size(node) + node], own);
            moments_.add(1, reduced_[node]);
        }
        factorise(moments_.entries, terms);
    }

    TECIDO_INLINE void add(const Vec& point, double value, const Vec& slope, double /*scale*/ = 1) {
        for (int node = 0; node < support_.count; ++node)
            radial_sums_[node] += radial(point - support_.offsets[node], value, slope);
        term_sums_.add(1, support_.terms_at(point, value, slope));
    }

    TECIDO_COLD void take(double* by_node) {
        solve_lower(factor_, support_.count, radial_sums_);
        for (int node = 0; node < support_.count; ++node) term_sums_.add(-radial_sums_[node], reduced_[node]);
        const Terms multipliers = moments_.solve(term_sums_);
        for (int node = 0; node < support_.count; ++node) {
            by_node[node] = radial_sums_[node] + multipliers.times(reduced_[node]);
            radial_sums_[node] = 0;
        }
        solve_upper(factor_, support_.count, by_node);
        term_sums_ = {};
    }

    static constexpr bool interpolates = true;

private:
    [[nodiscard]] TECIDO_INLINE double radial(const Vec& offset, double value, const Vec& slope) const {
        const double distance = norm(offset) * per_reach_;
        const double rest = greater(0.0, 1 - distance);
        return rest * rest * rest *
               (value * rest * (4 * distance + 1) - 20 * per_reach_ * per_reach_ * inner(slope, offset));
    }

    const Support& support_;
    double per_reach_;
    Moments moments_;
    double factor_[packed_size(most_neighbours)];
    Terms reduced_[most_neighbours];  ///< the nodes' terms, solved with the factor
    double radial_sums_[most_neighbours] = {};
    Terms term_sums_ = {};
};

}  // namespace tecido::kernel
