#include "geometry/fitted/cut_mesh.hpp"

#include <mutex>
#include <set>

#include "expr/interpreter.hpp"
#include "geometry/crossings.hpp"

namespace tecido {

namespace {

/// A surface that passes closer to a node, as a share of an edge, is taken to pass through it.
constexpr double least_cut = 2e-3;
/// Surfaces that are closer to each other, as a share of an edge, are one.
constexpr double least_gap = 1e-6;
constexpr int logic_batch = 128;

bool are_opposite(float one, float other) { return (one < 0 && other > 0) || (one > 0 && other < 0); }

std::vector<int> inputs_used(const Function& function) {
    std::set<int> inputs;
    for (const NodeId output : function.outputs)
        std::ranges::copy(inputs_of(function.graph, output), std::inserter(inputs, inputs.end()));
    return {inputs.begin(), inputs.end()};
}

double sum_of_levels(std::span<const float> levels, std::span<const int> nodes) {
    double sum = 0;
    for (const int node : nodes) sum += levels[node];
    return sum;
}

template <class Visit>
void for_each_edge(std::span<const int> nodes, const Visit& visit) {
    for (std::size_t one = 0; one < nodes.size(); ++one) {
        for (std::size_t other = 0; other < one; ++other) visit(std::minmax(nodes[one], nodes[other]));
    }
}

template <class Items>
void keep_distinct(Items& items) {
    std::ranges::sort(items);
    items.erase(std::unique(items.begin(), items.end()), items.end());
}

}  // namespace

void CutMesh::add_levels(const Field& surface) {
    std::vector<double> values = values_at_points(surface, points_mm);
    double largest = 1e-300;
    for (const double value : values)
        largest = std::isfinite(value) ? std::max(largest, std::abs(value)) : largest;
    std::vector<float>& own = levels.emplace_back(values.size());
    // A formula may have no value where another condition guards it.
    std::ranges::transform(values, own.begin(), [&](double value) {
        return static_cast<float>(std::isnan(value) ? 1 : std::clamp(value / largest, -1.0, 1.0));
    });
    scales_.push_back(largest);
}

bool CutMesh::crosses(int surface, std::span<const int> nodes) const {
    float lowest = 0;
    float highest = 0;
    for (const int node : nodes) {
        lowest = std::min(lowest, levels[surface][node]);
        highest = std::max(highest, levels[surface][node]);
    }
    return lowest < 0 && highest > 0;
}

void CutMesh::cut_elements(int surface, const Function& logic, const Field* exact) {
    const std::vector<int> inputs = inputs_used(logic);
    if (std::ranges::count(inputs, surface) == 0) return;
    const auto find_edges = [&](std::int64_t begin, std::int64_t end, std::vector<Edge>& edges) {
        std::optional<Interpreter> flipped;
        for (const Element& element : std::span(elements).subspan(begin, end - begin)) {
            const std::span<const int> nodes = nodes_of(element);
            if (!crosses(surface, nodes)) continue;
            if (!flipped) flipped.emplace(logic, static_cast<int>(levels.size()), 2);
            bool matters = false;
            for (const int input : inputs) {
                std::ranges::fill(flipped->input(input), sum_of_levels(levels[input], nodes) < 0 ? -1 : 1);
                matters = matters || (input != surface && crosses(input, nodes));
            }
            flipped->input(surface)[0] *= -1;
            flipped->run();
            for (int output = 0; output < std::ssize(logic.outputs); ++output)
                matters = matters || flipped->output(output)[0] != flipped->output(output)[1];
            for_each_edge(nodes, [&](const Edge& edge) {
                if (matters && are_opposite(levels[surface][edge.first], levels[surface][edge.second]))
                    edges.push_back(edge);
            });
        }
        keep_distinct(edges);
    };
    split(surface, gather_ranges<Edge>(std::ssize(elements), find_edges), exact);
}

void CutMesh::cut_boundary(int surface) {
    const auto find_edges = [&](std::int64_t begin, std::int64_t end, std::vector<Edge>& edges) {
        for (const Element& element : std::span(elements).subspan(begin, end - begin)) {
            if (!crosses(surface, nodes_of(element))) continue;
            for_each_edge(nodes_of(element), [&](const Edge& edge) {
                // An allowance for rounding must keep its sign at the nodes, however small it is.
                const float one = levels[surface][edge.first];
                const double share = one / (one - levels[surface][edge.second]);
                if (may_be_outer[edge.first] != 0 && may_be_outer[edge.second] != 0 &&
                    share > 2 * least_cut && share < 1 - 2 * least_cut)
                    edges.push_back(edge);
            });
        }
    };
    split(surface, gather_ranges<Edge>(std::ssize(elements), find_edges), nullptr);
}

std::vector<double> CutMesh::find_shares(int surface, std::span<const Edge> edges, const Field* exact) const {
    // Each is a bracket of shares along its edge, with the levels there.
    struct Bracket {
        std::array<double, 2> shares = {0, 1};
        std::array<double, 2> levels;

        [[nodiscard]] double root() const {
            return std::lerp(shares[0], shares[1], levels[0] / (levels[0] - levels[1]));
        }
    };
    std::vector<Bracket> brackets(edges.size());
    std::vector<Point> added_mm(edges.size());
    std::vector<double> shares(edges.size());
    std::ranges::transform(edges, brackets.begin(), [&](const Edge& edge) {
        return Bracket{.levels = {levels[surface][edge.first], levels[surface][edge.second]}};
    });
    std::vector<double> margins(edges.size());
    std::ranges::transform(brackets, margins.begin(), [](const Bracket& bracket) {
        return std::min({least_cut, bracket.root(), 1 - bracket.root()}) / 2;
    });
    for (int rounds = exact == nullptr ? 0 : 6;; --rounds) {
        for (std::size_t at = 0; at < edges.size(); ++at) {
            shares[at] = std::clamp(brackets[at].root(), margins[at], 1 - margins[at]);
            added_mm[at] = points_mm[edges[at].first];
            add_times(added_mm[at], shares[at], difference(points_mm[edges[at].second], added_mm[at]));
        }
        if (rounds == 0) break;
        for (std::size_t at = 0; const double level : values_at_points(*exact, added_mm)) {
            Bracket& bracket = brackets[at];
            const int end = (level < 0) == (bracket.levels[0] < 0) ? 0 : 1;
            if (std::isfinite(level))
                std::tie(bracket.shares.at(end), bracket.levels.at(end)) =
                    std::pair(shares[at], level / scales_[surface]);
            ++at;
        }
    }
    return shares;
}

void CutMesh::add_nodes(std::span<const Edge> edges, std::span<const double> shares) {
    const std::size_t first = points_mm.size();
    if (first + edges.size() > 1'000'000'000) throw std::bad_alloc();
    for (auto share = shares.begin(); const auto& [one, other] : edges) {
        Point point_mm = points_mm[one];
        add_times(point_mm, *share++, difference(points_mm[other], point_mm));
        points_mm.push_back(point_mm);
    }
    parallel_ranges(std::ssize(levels), 1, [&](std::int64_t each, std::int64_t) {
        std::vector<float>& own = levels[each];
        own.resize(points_mm.size());
        for (std::size_t at = 0; at < edges.size(); ++at)
            own[first + at] =
                static_cast<float>(std::lerp(own[edges[at].first], own[edges[at].second], shares[at]));
    });
    if (may_be_outer.empty()) return;
    for (const auto& [one, other] : edges)
        may_be_outer.push_back(static_cast<char>(may_be_outer[one] & may_be_outer[other]));
}

void CutMesh::move_on_to(const Field& surface, std::span<const int> nodes) {
    const std::array<Point, 2> bounds_mm = lattice.bounds_mm();
    const double aside_mm = 1e-6 * lattice.step_mm[0];
    std::vector<Point> samples_mm;
    for (const int node : nodes) {
        for (int axis = 0; axis < 3; ++axis) {
            // A node stays on its sides of the box.
            double& place_mm = samples_mm.emplace_back(points_mm[node])[axis];
            if (place_mm != bounds_mm[0][axis] && place_mm != bounds_mm[1][axis]) place_mm += aside_mm;
        }
        samples_mm.push_back(points_mm[node]);
    }
    const std::vector<double> values = values_at_points(surface, samples_mm);
    for (const double* own = values.data(); const int node : nodes) {
        const Vector rise = {own[0] - own[3], own[1] - own[3], own[2] - own[3]};
        const Vector move_mm = times(-own[3] * aside_mm / dot(rise, rise), rise);
        own += 4;
        const bool is_on_another =
            std::ranges::any_of(levels, [&](const auto& each) { return each[node] == 0; });
        if (!is_on_another && length_of(move_mm) < 4 * least_cut * lattice.step_mm[0])
            add_times(points_mm[node], 1, move_mm);
    }
}

template <class Filter>
void CutMesh::split_edges(std::span<const Edge> edges, int first, const Filter& may_be_split) {
    // All elements split their edges in one order, so neighbours agree on the faces between them.
    const auto halve = [&](Element& element) -> std::optional<Element> {
        auto chosen = edges.end();
        for_each_edge(nodes_of(element), [&](const Edge& edge) {
            if (!may_be_split(edge)) return;
            if (const auto found = std::lower_bound(edges.begin(), chosen, edge);
                found != chosen && *found == edge)
                chosen = found;
        });
        if (chosen == edges.end()) return std::nullopt;
        Element other = element;
        const int node = first + static_cast<int>(chosen - edges.begin());
        *std::ranges::find(element.nodes, chosen->first) = *std::ranges::find(other.nodes, chosen->second) =
            node;
        return other;
    };
    const LargeVector<Element> added =
        gather_ranges<Element>(std::ssize(elements), [&](std::int64_t begin, std::int64_t end, auto& found) {
            for (Element& element : std::span(elements).subspan(begin, end - begin)) {
                std::size_t next = found.size();
                while (const std::optional<Element> half = halve(element)) found.push_back(*half);
                for (; next < found.size(); ++next) {
                    while (const std::optional<Element> half = halve(found[next])) found.push_back(*half);
                }
            }
        });
    elements.resize(elements.size() + added.size());
    parallel_ranges(std::ssize(added), 1 << 16, [&](std::int64_t begin, std::int64_t end) {
        std::copy(added.begin() + begin, added.begin() + end, elements.end() - std::ssize(added) + begin);
    });
}

bool CutMesh::bounds_thin_layer(int surface, int near, int far) const {
    const auto share_of = [&](const std::vector<float>& own) {
        return own[near] / (static_cast<double>(own[near]) - own[far]);
    };
    const double share = share_of(levels[surface]);
    const auto is_beside = [&](double other) {
        return std::abs(other - share) > least_gap && std::abs(other - share) < 300 * share;
    };
    const std::array<Point, 2> bounds_mm = lattice.bounds_mm();
    for (int axis = 0; axis < lattice.dimension; ++axis) {
        const double place_mm = points_mm[near][axis];
        const bool is_on_side = place_mm == bounds_mm[0][axis] || place_mm == bounds_mm[1][axis];
        if (is_on_side && points_mm[far][axis] != place_mm && is_beside(0)) return true;
    }
    return std::ranges::any_of(levels, [&](const auto& own) { return is_beside(share_of(own)); });
}

std::vector<int> CutMesh::find_touched(int surface, std::span<const Edge> edges) const {
    std::set<int> touched;
    std::set<int> spared;
    std::set<int> hit;
    for (auto [near, far] : edges) {
        const std::vector<float>& own = levels[surface];
        if (std::abs(own[far]) < std::abs(own[near])) std::swap(near, far);
        const double share = own[near] / (own[near] - own[far]);
        if (share < least_cut)
            (share < least_gap ? hit : bounds_thin_layer(surface, near, far) ? spared : touched).insert(near);
    }
    std::ranges::set_difference(touched, spared, std::inserter(hit, hit.end()));
    return {hit.begin(), hit.end()};
}

void CutMesh::split(int surface, LargeVector<Edge> edges, const Field* exact) {
    keep_distinct(edges);
    const std::vector<int> touched = find_touched(surface, edges);
    if (exact != nullptr) move_on_to(*exact, touched);
    for (const int node : touched) levels[surface][node] = 0;
    std::erase_if(edges, [&](const Edge& edge) {
        return levels[surface][edge.first] == 0 || levels[surface][edge.second] == 0;
    });
    if (edges.empty()) return;
    const auto first = static_cast<int>(points_mm.size());
    add_nodes(edges, find_shares(surface, edges, exact));
    std::fill(levels[surface].begin() + first, levels[surface].end(), 0);
    split_edges(edges, first, [own = levels[surface].data()](const Edge& edge) {
        return are_opposite(own[edge.first], own[edge.second]);
    });
}

void CutMesh::refine_around(std::span<const int> nodes) {
    std::vector<bool> is_chosen(points_mm.size());
    for (const int node : nodes) is_chosen[node] = true;
    const std::vector<bool> is_given = is_chosen;
    for (const Element& element : elements) {
        if (std::ranges::none_of(nodes_of(element), [&](int node) { return is_given[node]; })) continue;
        for (const int node : nodes_of(element)) is_chosen[node] = true;
    }
    const auto length_mm = [&](const Edge& edge) {
        return length_of(difference(points_mm[edge.first], points_mm[edge.second]));
    };
    std::vector<Edge> edges;
    for (const Element& element : elements) {
        if (std::ranges::none_of(nodes_of(element), [&](int node) { return is_chosen[node]; })) continue;
        double longest_mm = 0;
        for_each_edge(nodes_of(element),
                      [&](const Edge& edge) { longest_mm = std::max(longest_mm, length_mm(edge)); });
        for_each_edge(nodes_of(element), [&](const Edge& edge) {
            if (length_mm(edge) > 0.55 * longest_mm) edges.push_back(edge);
        });
    }
    keep_distinct(edges);
    const auto first = static_cast<int>(points_mm.size());
    add_nodes(edges, std::vector(edges.size(), 0.5));
    std::vector<bool> is_end(points_mm.size());
    for (const auto& [one, other] : edges) is_end[one] = is_end[other] = true;
    split_edges(edges, first, [&](const Edge& edge) { return is_end[edge.first] && is_end[edge.second]; });
}

LargeVector<int> CutMesh::classify(std::int64_t count,
                                   const std::function<std::span<const int>(std::int64_t)>& nodes_at,
                                   const Function& logic, std::vector<std::vector<bool>>& classes,
                                   const std::function<double(int, const Point&)>& tie_of) const {
    const std::vector<int> inputs = inputs_used(logic);
    LargeVector<int> numbers(count);
    std::map<std::vector<bool>, int> known;
    std::mutex noting;
    parallel_ranges(count, 64L * logic_batch, [&](std::int64_t begin, std::int64_t end) {
        Interpreter interpreter(logic, static_cast<int>(levels.size()), logic_batch);
        std::vector<bool> holds(logic.outputs.size());
        std::vector<std::pair<std::vector<bool>, int>> met;  // spares the threads a queue at the lock
        int number = -1;
        for (std::int64_t first = begin; first < end; first += logic_batch) {
            const auto size = static_cast<int>(std::min<std::int64_t>(logic_batch, end - first));
            for (int at = 0; at < size; ++at) {
                const std::span<const int> nodes = nodes_at(first + at);
                for (const int input : inputs) {
                    const double sum = sum_of_levels(levels[input], nodes);
                    interpreter.input(input)[at] =
                        (sum == 0 && tie_of ? tie_of(input, centre_mm(nodes)) : sum) < 0 ? -1 : 1;
                }
            }
            interpreter.run(size);
            for (int at = 0; at < size; ++at) {
                for (int output = 0; output < std::ssize(holds); ++output) {
                    if (holds[output] == (interpreter.output(output)[at] != 0)) continue;
                    holds[output].flip();
                    number = -1;
                }
                for (auto each = met.rbegin(); number < 0 && each != met.rend(); ++each)
                    number = each->first == holds ? each->second : -1;
                if (number < 0) {
                    const std::scoped_lock lock(noting);
                    number = known.try_emplace(holds, known.size()).first->second;
                    met.emplace_back(holds, number);
                }
                numbers[first + at] = number;
            }
        }
    });
    // The order in which threads met them must not matter.
    std::vector<int> places(known.size());
    classes.clear();
    for (const auto& [holds, number] : known) {
        places[number] = static_cast<int>(classes.size());
        classes.push_back(holds);
    }
    parallel_ranges(count, 1 << 16, [&](std::int64_t begin, std::int64_t end) {
        for (int& number : std::span(numbers).subspan(begin, end - begin)) number = places[number];
    });
    return numbers;
}

}  // namespace tecido
