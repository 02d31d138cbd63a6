#include "geometry/mesh/mesh_data.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/host.hpp"
#include "geometry/data_array.hpp"
#include "geometry/tag_arrays.hpp"

namespace tecido {

namespace {

bool are_labels(const std::vector<double>& values) {
    return std::ranges::all_of(values,
                               [](double value) { return std::isnan(value) || value == std::floor(value); });
}

/// The mean of some weighted values, or the label with the most weight. NaN counts as absent.
class Poll {
public:
    explicit Poll(bool of_labels) : of_labels_(of_labels) {}

    void add(double value, double weight) {
        if (std::isnan(value)) return;
        const auto found = std::ranges::find(votes_, value, &Vote::value);
        (found == votes_.end() ? votes_.emplace_back(Vote{value, 0}) : *found).weight += weight;
    }

    /// And starts afresh.
    double take_result() {
        Vote best{std::numeric_limits<double>::quiet_NaN(), 0};
        Vote sum{0, 0};
        std::ranges::sort(votes_, {}, &Vote::value);
        for (const Vote& vote : votes_) {
            // A tie but for rounding goes to the lower label.
            if (vote.weight > best.weight * (1 + 1e-9)) best = vote;
            sum = {sum.value + vote.value * vote.weight, sum.weight + vote.weight};
        }
        const bool is_mean = !of_labels_ && votes_.size() > 1;
        votes_.clear();
        return is_mean ? sum.value / sum.weight : best.value;
    }

private:
    struct Vote {
        double value, weight;
    };

    bool of_labels_;
    std::vector<Vote> votes_;
};

template <class Vote>
std::vector<double> poll_each(int items, bool of_labels, const Vote& vote) {
    std::vector<double> results(items);
    parallel_ranges(items, 1 << 14, [&](std::int64_t begin, std::int64_t end) {
        Poll poll(of_labels);
        for (auto item = static_cast<int>(begin); item < end; ++item) {
            vote(item, poll);
            results[item] = poll.take_result();
        }
    });
    return results;
}

std::vector<double> at_nodes(const TissueMesh& tissue, const std::vector<double>& by_element) {
    return poll_each(tissue.mesh().nodes(), are_labels(by_element), [&](int node, Poll& poll) {
        for (const int element : tissue.elements_at(node)) {
            if (tissue.is_bulk_at(element, node))
                poll.add(by_element[element],
                         tissue.size_of(element) / corner_count(tissue.mesh().shapes[element]));
        }
    });
}

template <class Values>
Source from_both(Values by_node, Values by_element) {
    const auto values =
        std::make_shared<const std::array<Values, 2>>(std::array{std::move(by_node), std::move(by_element)});
    return [values](const Site& site) -> double {
        return site.element < 0 ? (*values)[0][site.node] : (*values)[1][site.element];
    };
}

std::vector<bool> elements_touching(const TissueMesh& tissue, const std::vector<bool>& nodes) {
    std::vector<bool> elements(tissue.mesh().elements());
    for (int node = 0; node < std::ssize(nodes); ++node) {
        if (!nodes[node]) continue;
        for (const int element : tissue.elements_at(node)) elements[element] = true;
    }
    return elements;
}

}  // namespace

Source from_nodes(const SharedMesh& tissue, std::vector<double> values) {
    std::vector<double> by_element =
        poll_each(tissue->mesh().elements(), are_labels(values), [&](int element, Poll& poll) {
            for (const int node : tissue->mesh().corners_of(element)) poll.add(values[node], 1);
        });
    return from_both(std::move(values), std::move(by_element));
}

Source from_elements(const SharedMesh& tissue, std::vector<double> values) {
    std::vector<double> by_node = at_nodes(*tissue, values);
    return from_both(std::move(by_node), std::move(values));
}

Source from_node_set(const SharedMesh& tissue, std::vector<bool> members) {
    std::vector<bool> elements = elements_touching(*tissue, members);
    return from_both(std::move(members), std::move(elements));
}

Source from_tags(const SharedMesh& tissue, const std::set<int>& tags, Border border) {
    const Mesh& mesh = tissue->mesh();
    const std::vector<bool> is_tagged = items_tagged(mesh.tags, mesh.element_data, tags);
    const auto mark_corners = [&](std::vector<bool>& nodes, const auto& has_role) {
        for (int element = 0; element < mesh.elements(); ++element) {
            if (!has_role(tissue->roles()[element]) || !is_tagged[element]) continue;
            for (const int node : mesh.corners_of(element)) nodes[node] = true;
        }
    };
    std::vector<bool> nodes(mesh.nodes());
    mark_corners(nodes, [](Role role) { return role == Role::label; });
    std::vector<bool> elements = elements_touching(*tissue, nodes);
    for (int element = 0; element < mesh.elements(); ++element)
        elements[element] = elements[element] || is_tagged[element];
    if (border == Border::both) {
        mark_corners(nodes, conducts);
    } else {
        const std::vector<double> own = at_nodes(*tissue, {mesh.tags.begin(), mesh.tags.end()});
        for (int node = 0; node < mesh.nodes(); ++node)
            nodes[node] =
                nodes[node] || (!std::isnan(own[node]) && tags.contains(static_cast<int>(own[node])));
        for (const DataArray& array : mesh.element_data) {
            if (const std::optional<int> tag = tag_of_array(array); !tag || !tags.contains(*tag)) continue;
            const std::vector<double> further = at_nodes(*tissue, array.values);
            for (int node = 0; node < mesh.nodes(); ++node) nodes[node] = nodes[node] || further[node] == 1;
        }
    }
    return from_both(std::move(nodes), std::move(elements));
}

DataArray::Kind kind_of_directions(const Mesh& mesh, const DataArray& by_node) {
    // With signs by chance, half of the neighbours that lie along each other are opposed.
    constexpr double most_opposed = 0.2;
    const auto vector_at = [&](std::size_t node) {
        return Vector{by_node.values[3 * node], by_node.values[3 * node + 1], by_node.values[3 * node + 2]};
    };
    double pairs = 0;
    double opposed = 0;
    for (int element = 0; element < mesh.elements(); ++element) {
        const std::span<const int> nodes = mesh.corners_of(element);
        for (const int node : nodes.subspan(1)) {
            const double cosine = dot(vector_at(nodes[0]), vector_at(node)) /
                                  (length_of(vector_at(nodes[0])) * length_of(vector_at(node)));
            pairs += std::abs(cosine) > aligned_cosine ? 1 : 0;
            opposed += cosine < -aligned_cosine ? 1 : 0;
        }
    }
    return opposed < most_opposed * pairs ? DataArray::Kind::oriented : DataArray::Kind::direction;
}

DataArray directions_by_element(const Mesh& mesh, const DataArray& by_node) {
    DataArray directions = by_node;
    if (!directions.is_of_directions()) directions.kind = kind_of_directions(mesh, by_node);
    DataArray result = zeros_like(directions, mesh.elements());
    for (int element = 0; element < mesh.elements(); ++element) {
        const std::span<const int> nodes = mesh.corners_of(element);
        std::array<double, most_corners> weights = {};
        weights.fill(1.0 / static_cast<double>(nodes.size()));
        blend_items(directions, nodes, std::span(weights).first(nodes.size()), result, element);
    }
    return result;
}

std::vector<double> component_of(const DataArray& array, int component) {
    std::vector<double> values(array.items());
    for (std::size_t item = 0; item < values.size(); ++item)
        values[item] = array.values[item * array.components + component];
    return values;
}

}  // namespace tecido
