#include "geometry/fitted/surface_set.hpp"

#include <numeric>
#include <set>

#include "base/random.hpp"
#include "geometry/fitted/level_forks.hpp"

namespace tecido {

namespace {

constexpr double most_steps = 64;

/// A case's comparison first makes its sides equal if they are within rounding of each other.
Expr without_tie(Expr side, Expr other) {
    return side.op() == Op::select && side.arg(1).id == other.id ? side.arg(2) : side;
}

bool is_comparison(Op op) { return op == Op::less || op == Op::less_equal; }

}  // namespace

struct SurfaceSet::Parts {
    const Field& whole;
    std::map<NodeId, Expr> truths;
    int forks_left = 500;

    [[nodiscard]] Field field_of(Expr part) const {
        return {extract(*part.graph, {&part.id, 1}), whole.place(), whole.sources()};
    }
};

NodeId SurfaceSet::add(const Field& condition) {
    Function copy = condition.function();
    Parts parts{condition};
    return truth_of(copy.graph.at(copy.outputs[0]), parts).id;
}

Expr SurfaceSet::truth_of(Expr condition, Parts& parts) {
    if (const auto known = parts.truths.find(condition.id); known != parts.truths.end()) return known->second;
    const Op op = condition.op();
    const auto find = [&] {
        if (op == Op::constant) return logic.constant(condition.value());
        if (op == Op::logical_not || op == Op::logical_and || op == Op::logical_or || op == Op::select) {
            Node node{.op = op};
            for (int position = 0; position < arity(op); ++position)
                node.args.at(position) = truth_of(condition.arg(position), parts).id;
            return logic.add(node);
        }
        const auto excess = [&] {
            return without_tie(condition.arg(0), condition.arg(1)) -
                   without_tie(condition.arg(1), condition.arg(0));
        };
        const Expr level = is_comparison(op)     ? excess()
                           : op == Op::equal     ? make(Op::abs, excess()) + -1e-9
                           : op == Op::not_equal ? 1e-9 - make(Op::abs, excess())
                                                 : 0.5 - make(Op::not_equal, condition, condition.number(0));
        return make(Op::less, sign_of(level, parts), logic.constant(0));
    };
    return parts.truths.emplace(condition.id, find()).first->second;
}

Expr SurfaceSet::sign_of(Expr level, Parts& parts) {
    if (parts.forks_left <= 0) return add_surface(parts.field_of(level));
    if (const std::optional<Fork> fork = find_fork(level)) {
        --parts.forks_left;
        const Expr first = sign_of(fork->first, parts);
        const Expr second = sign_of(fork->second, parts);
        return fork->condition ? select(truth_of(*fork->condition, parts), first, second)
                               : make(fork->op, first, second);
    }
    const auto has_few_values = [&](Expr floor) {
        const auto [lowest, highest] = values_of(floor, parts);
        return highest - lowest < most_steps;
    };
    if (const std::optional<Expr> floor = find_floor(level); floor && has_few_values(*floor))
        return sign_by_steps(level, *floor, parts);
    if (const std::optional<Expr> plainer = restate(level, has_few_values)) return sign_of(*plainer, parts);
    return add_surface(parts.field_of(level));
}

std::array<double, 2> SurfaceSet::values_of(Expr floor, const Parts& parts) const {
    std::array range = {HUGE_VAL, -HUGE_VAL};
    for (const double value : parts.field_of(floor.arg(0)).at(sample_sites(2000))) {
        if (std::isnan(value)) continue;
        range = {std::min(range[0], value), std::max(range[1], value)};
    }
    // The samples fall a little short of the extremes.
    const double margin = 0.15 * (range[1] - range[0]);
    return {std::floor(range[0] - margin), std::floor(range[1] + margin)};
}

Expr SurfaceSet::sign_by_steps(Expr level, Expr floor, Parts& parts) {
    const auto [lowest, highest] = values_of(floor, parts);
    const auto steps = static_cast<int>(highest - lowest);
    parts.forks_left -= steps;
    const auto sign_at = [&](double step) {
        return sign_of(replace_in(level, floor, level.number(step)), parts);
    };
    Expr sign = sign_at(lowest);
    for (int step = 1; step <= steps; ++step) {
        const Expr is_below = truth_of(make(Op::less, floor.arg(0), level.number(lowest + step)), parts);
        sign = select(is_below, sign, sign_at(lowest + step));
    }
    return sign;
}

std::vector<Site> SurfaceSet::sample_sites(int count) const {
    const CounterRandom random(1, "surfaces");
    std::vector<Site> sites(count, {box_mm_[0]});
    for (std::size_t at = 0; at < 3 * sites.size(); ++at)
        sites[at / 3].position_mm[at % 3] += random.uniform(at) * (box_mm_[1][at % 3] - box_mm_[0][at % 3]);
    return sites;
}

Expr SurfaceSet::add_surface(const Field& level) {
    if (level.is_uniform()) return logic.constant(level.at(Point{}) < 0 ? -1 : 1);
    // Two fields are one surface if they are proportional.
    std::vector<double> sample = level.at(sample_sites(16));
    const double size = std::sqrt(std::inner_product(sample.begin(), sample.end(), sample.begin(), 0.0));
    const bool is_telling = std::set(sample.begin(), sample.end()).size() == sample.size();
    for (double& value : sample) value /= size;
    for (int known = 0; known < std::ssize(samples_) && is_telling; ++known) {
        for (const double sign : {1, -1}) {
            const auto is_close = [&](double own, double other) {
                return std::abs(own - sign * other) < 1e-13;
            };
            if (std::ranges::equal(sample, samples_[known], is_close)) return logic.input(known) * sign;
        }
    }
    samples_.push_back(sample);
    surfaces.push_back(level);
    return logic.input(static_cast<int>(surfaces.size()) - 1);
}

std::vector<Field> comparisons_in(const Field& field) {
    const Graph& graph = field.function().graph;
    std::vector<Field> found;
    for (NodeId id = 0; id < graph.size(); ++id) {
        const bool is_tie = graph[id].op == Op::less && graph[graph[id].args[0]].op == Op::abs &&
                            graph[graph[id].args[1]].op == Op::multiply;
        if (is_comparison(graph[id].op) && !is_tie)
            found.emplace_back(extract(graph, {&id, 1}), field.place(), field.sources());
    }
    return found;
}

}  // namespace tecido
