#include "geometry/fitted/surface_set.hpp"

#include <numeric>
#include <set>

#include "base/random.hpp"

namespace tecido {

namespace {

/// A value as the least, the greatest or one of two others.
struct Fork {
    Op op;
    Expr first;
    Expr second;
    std::optional<Expr> condition;
};

/// A case's comparison first makes its sides equal if they are within rounding of each other.
Expr without_tie(Expr side, Expr other) {
    return side.op() == Op::select && side.arg(1).id == other.id ? side.arg(2) : side;
}

/// Looks through sums and constant factors.
std::optional<Fork> find_fork(Expr value, int depth = 0) {
    const Op op = value.op();
    if (op == Op::min || op == Op::max) return Fork{op, value.arg(0), value.arg(1)};
    if (op == Op::abs) return Fork{Op::max, value.arg(0), -value.arg(0)};
    if (op == Op::select) return Fork{op, value.arg(1), value.arg(2), value.arg(0)};
    const bool is_sum = op == Op::add || op == Op::subtract;
    for (int position = 0; position < arity(op) && depth < 12; ++position) {
        const bool is_scaled = (op == Op::multiply || (op == Op::divide && position == 0)) &&
                               value.arg(1 - position).is_constant();
        if (!is_sum && !is_scaled && op != Op::negate) continue;
        std::optional<Fork> fork = find_fork(value.arg(position), depth + 1);
        if (!fork) continue;
        for (Expr* part : {&fork->first, &fork->second}) {
            Node node = (*value.graph)[value.id];
            node.args.at(position) = part->id;
            *part = value.graph->add(node);
        }
        const bool is_turned = op == Op::negate || (op == Op::subtract && position == 1) ||
                               (is_scaled && value.arg(1 - position).value() < 0);
        if (is_turned && !fork->condition) fork->op = fork->op == Op::min ? Op::max : Op::min;
        return fork;
    }
    return std::nullopt;
}

bool is_comparison(Op op) { return op == Op::less || op == Op::less_equal; }

}  // namespace

struct SurfaceSet::Parts {
    const Field& whole;
    std::map<NodeId, Expr> truths;
    int forks_left = 200;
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
        const Expr level = is_comparison(op) ? without_tie(condition.arg(0), condition.arg(1)) -
                                                   without_tie(condition.arg(1), condition.arg(0))
                                             : 0.5 - make(Op::not_equal, condition, condition.number(0));
        return make(Op::less, sign_of(level, parts), logic.constant(0));
    };
    return parts.truths.emplace(condition.id, find()).first->second;
}

Expr SurfaceSet::sign_of(Expr level, Parts& parts) {
    const std::optional<Fork> fork = parts.forks_left > 0 ? find_fork(level) : std::nullopt;
    if (!fork)
        return add_surface(
            {extract(*level.graph, {&level.id, 1}), parts.whole.place(), parts.whole.sources()});
    --parts.forks_left;
    const Expr first = sign_of(fork->first, parts);
    const Expr second = sign_of(fork->second, parts);
    return fork->condition ? select(truth_of(*fork->condition, parts), first, second)
                           : make(fork->op, first, second);
}

Expr SurfaceSet::add_surface(const Field& level) {
    if (level.is_uniform()) return logic.constant(level.at(Point{}) < 0 ? -1 : 1);
    // Two fields are one surface if they are proportional.
    const CounterRandom random(1, "surfaces");
    std::vector<Site> sites(16, {box_mm_[0]});
    for (std::size_t at = 0; at < 3 * sites.size(); ++at)
        sites[at / 3].position_mm[at % 3] += random.uniform(at) * (box_mm_[1][at % 3] - box_mm_[0][at % 3]);
    std::vector<double> sample = level.at(sites);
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
