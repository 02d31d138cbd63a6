#include "physics/potential/source_integrals.hpp"

#include "base/host.hpp"
#include "geometry/simplex.hpp"

namespace tecido {

namespace {

/// A piece is halved while its estimated error is over this share of all sources.
constexpr double piece_tolerance = 1e-5;
constexpr std::size_t most_pieces = 500'000;
/// Of the way from a piece's centre to its corners, so that no sample lies on a border.
constexpr double sample_reach = 0.9;

using Barycentric = std::array<double, 4>;

struct SourcePiece {
    SourceCell cell;
    std::array<Barycentric, 4> corners = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}}};
    double size = 0;  ///< in SI units
    Barycentric integrals = {};
    double magnitude = 0;
    double error = 0;
};

/// Those of `exp`, other than in a denominator, where it makes a step and not a peak.
std::vector<Field> exponents_in(const Field& density) {
    const Graph& graph = density.function().graph;
    std::vector<bool> is_above_line(graph.size());
    is_above_line[density.function().outputs[0]] = true;
    std::vector<Field> found;
    for (NodeId id = graph.size(); id-- > 0;) {
        const Node& node = graph[id];
        if (!is_above_line[id]) continue;
        for (const NodeId operand : node.operands().first(node.op == Op::divide ? 1 : arity(node.op)))
            is_above_line[operand] = true;
        if (node.op == Op::exp)
            found.emplace_back(extract(graph, node.operands()), density.place(), density.sources());
    }
    return found;
}

class SourceIntegrator {
public:
    SourceIntegrator(int dimension, std::span<const Field> densities)
        : corners_(dimension + 1), densities_(densities), exponents_(densities.size()) {
        std::ranges::transform(densities, exponents_.begin(), exponents_in);
    }

    [[nodiscard]] SourcePiece whole(const SourceCell& cell) const {
        return {.cell = cell,
                .size = SimplexShape(std::span(cell.corners_mm).first(corners_)).size *
                        std::pow(metres_per_mm, corners_ - 1)};
    }

    void measure(std::span<SourcePiece> pieces) const {
        parallel_ranges(std::ssize(pieces), 512, [&](std::int64_t begin, std::int64_t end) {
            std::map<int, std::vector<SourcePiece*>> by_zone;
            for (SourcePiece& piece : pieces.subspan(begin, end - begin))
                by_zone[piece.cell.zone].push_back(&piece);
            for (const auto& [zone, own] : by_zone) {
                std::vector<Site> sites;
                for (const SourcePiece* piece : own) {
                    for (int sample = 0; sample <= corners_; ++sample)
                        sites.emplace_back(piece->cell.site).position_mm =
                            position_mm(*piece, sample_of(*piece, sample));
                }
                const std::vector<double> values = densities_[zone].finite_at(sites);
                for (std::size_t at = 0; at < own.size(); ++at)
                    weigh(*own[at], std::span(values).subspan(at * (corners_ + 1), corners_ + 1));
                for (const Field& exponent : exponents_[zone]) mark_peaks(own, exponent.at(sites));
            }
        });
    }

    /// Across its longest edge.
    void halve(SourcePiece piece, std::vector<SourcePiece>& halves) const {
        std::tuple longest(0.0, 0, 1);
        for (int one = 0; one < corners_; ++one) {
            for (int other = 0; other < one; ++other) {
                const Vector edge = difference(position_mm(piece, piece.corners.at(one)),
                                               position_mm(piece, piece.corners.at(other)));
                longest = std::max(longest, {dot(edge, edge), one, other});
            }
        }
        const auto [squared_length, one, other] = longest;
        Barycentric middle = {};
        std::ranges::transform(piece.corners.at(one), piece.corners.at(other), middle.begin(),
                               [](double a, double b) { return (a + b) / 2; });
        piece.size /= 2;
        for (const int corner : {one, other}) halves.emplace_back(piece).corners.at(corner) = middle;
    }

private:
    /// One near each corner, and then the centre.
    [[nodiscard]] Barycentric sample_of(const SourcePiece& piece, int sample) const {
        const double reach = sample < corners_ ? sample_reach : 0;
        Barycentric place = {};
        for (int corner = 0; corner < corners_; ++corner) {
            for (int at = 0; at < corners_; ++at)
                place[at] +=
                    ((1 - reach) / corners_ + (corner == sample ? reach : 0)) * piece.corners[corner][at];
        }
        return place;
    }

    [[nodiscard]] Point position_mm(const SourcePiece& piece, const Barycentric& place) const {
        Point point_mm = {};
        for (int corner = 0; corner < corners_; ++corner)
            add_times(point_mm, place[corner], piece.cell.corners_mm[corner]);
        return point_mm;
    }

    /// The rule is exact for quadratics.
    void weigh(SourcePiece& piece, std::span<const double> values) const {
        const double outer_weight = 1 / (corners_ * (corners_ + 1) * sample_reach * sample_reach);
        piece.integrals = {};
        piece.magnitude = 0;
        double excess = 0;
        for (int sample = 0; sample <= corners_; ++sample) {
            const double part = piece.size * values[sample] *
                                (sample < corners_ ? outer_weight : 1 - corners_ * outer_weight);
            for (int at = 0; const double share : sample_of(piece, sample))
                piece.integrals[at++] += share * part;
            piece.magnitude += std::abs(part);
            excess += (values[sample] - values.back()) / corners_;
        }
        piece.error = piece.size * std::abs(excess);
    }

    /// The exponent shows a narrow peak between the samples, where the density itself is 0 or is swamped.
    void mark_peaks(std::span<SourcePiece* const> pieces, std::span<const double> exponents) const {
        for (std::size_t at = 0; at < pieces.size(); ++at) {
            const auto [lowest, highest] =
                std::ranges::minmax(exponents.subspan(at * (corners_ + 1), corners_ + 1));
            const double spread = highest - lowest;
            if (spread > 5 && highest + 2 * spread > -5) pieces[at]->error = HUGE_VAL;
        }
    }

    int corners_;
    std::span<const Field> densities_;
    std::vector<std::vector<Field>> exponents_;  ///< by zone
};

}  // namespace

void add_densities(const SourceCells& cells, std::span<const Field> densities, std::span<double> sources_A) {
    const auto is_absent = [](const Field& density) {
        return density.is_uniform() && density.at(Point{}) == 0;
    };
    std::vector<char> are_absent(densities.size());
    std::ranges::transform(densities, are_absent.begin(), is_absent);
    if (std::ranges::count(are_absent, 0) == 0) return;
    const SourceIntegrator integrator(cells.dimension, densities);
    const auto for_each_cell = [&](const std::function<void(const SourcePiece&)>& visit) {
        std::vector<SourceCell> own;
        std::vector<SourcePiece> pieces;
        for (int item = 0; item < cells.items; ++item, own.clear()) {
            if (const int zone = cells.zone_of(item); zone >= 0 && are_absent[zone] == 0)
                cells.append(item, own);
            for (const SourceCell& cell : own) pieces.push_back(integrator.whole(cell));
            if (pieces.size() < 1 << 14 && item + 1 < cells.items) continue;
            integrator.measure(pieces);
            std::ranges::for_each(pieces, visit);
            pieces.clear();
        }
    };
    double total = 0;
    for_each_cell([&](const SourcePiece& piece) { total += piece.magnitude; });
    double settled = 0;
    std::vector<SourcePiece> halves;
    int depth = 0;
    const auto settle = [&](const SourcePiece& piece) {
        if (piece.error > piece_tolerance * total && halves.size() < most_pieces &&
            depth < 20 * cells.dimension)
            return integrator.halve(piece, halves);
        for (int corner = 0; corner <= cells.dimension; ++corner)
            sources_A[piece.cell.rows.at(corner)] += piece.integrals.at(corner);
        settled += piece.magnitude;
    };
    for_each_cell(settle);
    for (; !halves.empty(); ++depth) {
        std::vector<SourcePiece> pieces = std::exchange(halves, {});
        integrator.measure(pieces);
        total = settled;
        for (const SourcePiece& piece : pieces) total += piece.magnitude;
        std::ranges::for_each(pieces, settle);
    }
}

void add_point_sources(std::span<const PointSource> points,
                       const std::function<SparseRow(const Point&)>& weights_at, double gap_mm,
                       std::span<double> sources_A) {
    for (const PointSource& point : points) {
        const auto add = [&](double shift, double total) {
            Point position_mm = point.position_mm;
            add_times(position_mm, shift, point.moment);
            const SparseRow weights = weights_at(position_mm);
            if (weights.empty())
                throw InputError(point.place, "{} is outside the domain. Move the source inside.",
                                 format_point(position_mm));
            for (const auto& [row, weight] : weights) sources_A[row] += weight * total;
        };
        add(0, point.total);
        const double moment = length_of(point.moment);
        if (moment == 0) continue;
        for (const double sign : {-1, 1})
            add(sign * gap_mm / (2 * moment), sign * moment / (gap_mm * metres_per_mm));
    }
}

}  // namespace tecido
