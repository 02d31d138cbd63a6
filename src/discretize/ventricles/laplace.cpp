#include "discretize/ventricles/laplace.hpp"

#include "discretize/ventricles/box_multigrid.hpp"
#include "linalg/krylov/conjugate_gradient.hpp"

namespace tecido {

namespace {

/// A mesh's nodes on a boundary's faces are held. A voxel is half a spacing from its face, and so has twice
/// the usual coupling to it.
void impose(const Wall& wall, const WallBoundary& boundary, int number, std::vector<float>& face_couplings,
            std::vector<std::int8_t>& holders) {
    for (const int node : boundary.nodes) holders[node] = static_cast<std::int8_t>(number);
    for (const int index : boundary.faces) {
        const WallFace& face = wall.faces[index];
        if (wall.is_of_voxels) {
            face_couplings[face.nodes[0]] += 2;
            continue;
        }
        for (const int node : std::span(face.nodes).first(face.size))
            holders[node] = static_cast<std::int8_t>(number);
    }
}

/// The slope that best gives some rises. Along an axis that no step has, it is 0.
class SlopeFit {
public:
    void add(const Vector& step, double rise) {
        const double weight = 1 / std::max(dot(step, step), 1e-30);
        for (int axis = 0; axis < 3; ++axis) add_times(rows_[axis], weight * step[axis], step);
        add_times(rises_, weight * rise, step);
    }

    [[nodiscard]] Vector slope() const {
        Vector slope = {};
        for (int axis = 0; axis < 3; ++axis)
            slope[axis] = dot(cross(rows_[(axis + 1) % 3], rows_[(axis + 2) % 3]), rises_);
        return times(1 / dot(rows_[0], cross(rows_[1], rows_[2])), slope);
    }

private:
    std::array<Vector, 3> rows_ = {{{1e-6, 0, 0}, {0, 1e-6, 0}, {0, 0, 1e-6}}};
    Vector rises_ = {};
};

/// The mean length of the paths to each node, where they run through the nodes in the order given. It is NaN
/// where none arrives.
std::vector<float> path_lengths(const Wall& wall, std::span<const float> potential,
                                std::span<const Gradient> gradients, std::span<const int> order,
                                std::span<const int> starts, double sign) {
    std::vector<float> lengths_mm(wall.nodes(), NAN);
    for (const int node : starts) lengths_mm[node] = 0;
    for (const int node : order) {
        const Vector gradient = widened(gradients[node]);
        if (lengths_mm[node] == 0 || length_of(gradient) == 0) continue;
        double flux = 0;
        double sum_mm = 0;
        for (const int other : wall.neighbours[node]) {
            const double own_flux = sign * (potential[node] - potential[other]);
            if (own_flux <= 0 || std::isnan(lengths_mm[other])) continue;
            const Vector step_mm = difference(wall.sites[node].position_mm, wall.sites[other].position_mm);
            flux += own_flux;
            sum_mm += own_flux * (lengths_mm[other] + sign * dot(step_mm, gradient) / length_of(gradient));
        }
        if (flux > 0) lengths_mm[node] = static_cast<float>(std::max(sum_mm / flux, 1e-9));
    }
    return lengths_mm;
}

}  // namespace

std::vector<std::vector<float>> solve_laplace(const Wall& wall, std::span<const WallBoundary> boundaries) {
    const IndexRange all{0, wall.nodes()};
    std::vector<float> diagonal(wall.nodes());
    std::vector<std::int8_t> holders(wall.nodes(), -1);
    for (auto number = static_cast<int>(boundaries.size()) - 1; number >= 0; --number)
        impose(wall, boundaries[number], number, diagonal, holders);
    for_each_row(all, [&](int node) {
        double sum = diagonal[node];
        wall.around(node, [&](int, float coupling) { sum += coupling; });
        diagonal[node] = holders[node] < 0 && sum > 0 ? static_cast<float>(sum) : 0;
    });
    BoxMultigrid multigrid(wall, diagonal);
    const auto multiply = [&](IndexRange nodes, const double* vector, double* product) {
        for (int node = nodes.begin; node < nodes.end; ++node) {
            product[node] = diagonal[node] * vector[node] - wall.pull(node, vector);
        }
    };
    const auto precondition = [&](const kernel::CgData& cg) {
        multigrid.apply(static_cast<const double*>(cg.residual), static_cast<double*>(cg.scaled));
        return cg.scaled;
    };
    HostSystem system{Slab<double>(all), Slab<double>(all), multiply, {precondition}};
    for_each_row(
        all, [&](int node) { system.inverse_diagonal[node] = diagonal[node] > 0 ? 1 / diagonal[node] : 0; });
    std::vector<std::vector<float>> solutions;
    for (int number = 0; number + 1 < std::ssize(boundaries); ++number) {
        std::vector<float>& values = solutions.emplace_back(wall.nodes());
        if (wall.is_of_voxels) {
            for (const int face : boundaries[number].faces) values[wall.faces[face].nodes[0]] += 2;
        }
        for_each_row(all, [&](int node) {
            double sum = values[node];
            wall.around(node,
                        [&](int other, float coupling) { sum += holders[other] == number ? coupling : 0; });
            system.right_side[node] = diagonal[node] > 0 ? sum : 0;
        });
        if (!solve_on_host(system, {.tolerance = 3e-5, .most_iterations = 20000}).converged) {
            throw RunError(
                "Laplace's equation for the fibres did not converge. Mend the mesh's worst elements, or turn "
                "it "
                "into voxels with geometry.spacing.");
        }
        for_each_row(all, [&](int node) {
            values[node] = holders[node] == number ? 1 : static_cast<float>(system.right_side[node]);
        });
    }
    return solutions;
}

std::vector<Gradient> gradient_of(const Wall& wall, std::span<const float> values) {
    constexpr int smoothings = 10;
    std::vector<Gradient> gradients(wall.nodes());
    for_each_row({0, wall.nodes()}, [&](int node) {
        SlopeFit fit;
        for (const int other : wall.neighbours[node])
            fit.add(difference(wall.sites[other].position_mm, wall.sites[node].position_mm),
                    values[other] - values[node]);
        std::ranges::transform(fit.slope(), gradients[node].begin(),
                               [](double part) { return static_cast<float>(part); });
    });
    if (!wall.is_of_voxels) return gradients;
    std::vector<Gradient> smoothed(wall.nodes());
    for (int pass = 0; pass < smoothings; ++pass, gradients.swap(smoothed)) {
        for_each_row({0, wall.nodes()}, [&](int node) {
            auto [x, y, z] = gradients[node];
            for (const int other : wall.neighbours[node]) {
                x += gradients[other][0];
                y += gradients[other][1];
                z += gradients[other][2];
            }
            const float share = 1 / static_cast<float>(1 + wall.neighbours[node].size());
            smoothed[node] = {share * x, share * y, share * z};
        });
    }
    return gradients;
}

std::vector<float> share_of_path(const Wall& wall, std::span<const float> potential,
                                 std::span<const Gradient> gradients, std::span<const int> from,
                                 std::span<const int> to) {
    std::vector<int> order(wall.nodes());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](int node) { return potential[node]; });
    std::vector<float> shares = path_lengths(wall, potential, gradients, order, from, 1);
    std::ranges::reverse(order);
    const std::vector<float> ahead_mm = path_lengths(wall, potential, gradients, order, to, -1);
    for (int node = 0; node < wall.nodes(); ++node) shares[node] /= shares[node] + ahead_mm[node];
    // No path runs through a dead end.
    spread(wall.neighbours, std::span(shares), [](float share) { return !std::isnan(share); });
    return shares;
}

}  // namespace tecido
