#include "geometry/places/mesh_march.hpp"

#include <utility>

#include "geometry/places/marching.hpp"

namespace tecido {

namespace {

class MeshMarch {
public:
    MeshMarch(SharedMesh tissue, SharedPlace place, std::vector<bool> is_open)
        : tissue_(std::move(tissue)),
          mesh_(tissue_->mesh()),
          place_(std::move(place)),
          is_open_(std::move(is_open)),
          march_(place_->shape, mesh_.nodes(), tissue_->spacing_mm()) {
        for (int node = 0; node < mesh_.nodes(); ++node) {
            if (!place_->nodes[node]) continue;
            place_->is_hollow ? march_.enclose(node) : march_.seed(node, mesh_.points[node]);
            for_each_beside(node, [&](int, int other) {
                if (!place_->nodes[other]) march_.seed(other, mesh_.points[other]);
            });
        }
        const double behind_mm = 0.3 * tissue_->spacing_mm();
        std::vector<int> last_told(mesh_.nodes(), -1);
        for (int node = march_.next(); node >= 0; node = march_.next()) {
            tissue_->prefetch_corners(tissue_->elements_at(node));
            for_each_beside(node, [&](int element, int other) {
                // Even in an obtuse element, a node hardly helps one that is well behind it.
                if (march_[other].is_fixed ||
                    march_[other].distance_mm < march_[node].distance_mm - behind_mm)
                    return;
                if (std::exchange(last_told[other], node) != node || march_[node].visits > 1)
                    march_.offer_edge(other, mesh_.points[other], node, mesh_.points[node]);
                update_through(element, other, node);
            });
        }
    }

    [[nodiscard]] double at(const Site& site) const {
        auto node = static_cast<int>(site.node);
        if (site.element >= 0) {
            if (place_->is_hollow && place_->has(site)) return 0;
            if (!is_open_[site.element]) return HUGE_VAL;
            node = std::ranges::min(mesh_.corners_of(site.element), {}, [&](int corner) {
                return length_of(difference(mesh_.points[corner], site.position_mm));
            });
        }
        if (node < 0) return HUGE_VAL;
        return march_.distance_near(node, mesh_.points[node], site.position_mm);
    }

private:
    template <class Visit>
    void for_each_beside(int node, const Visit& visit) const {
        for (const int element : tissue_->elements_at(node)) {
            if (!is_open_[element]) continue;
            for (const int other : mesh_.corners_of(element)) {
                if (other != node) visit(element, other);
            }
        }
    }

    /// Tries the triangles and tetrahedra that a node makes with `from` and the element's other known
    /// corners.
    void update_through(int element, int node, int from) {
        std::array<int, most_corners> corners = {from};
        int count = 1;
        for (const int other : mesh_.corners_of(element)) {
            if (other != node && other != from && march_[other].visits > 0) corners[count++] = other;
        }
        if (count == 1) return;
        std::array<Marching::Corner, most_corners> known;
        for (int at = 0; at < count; ++at)
            known[at] =
                march_.corner(node, corners[at], difference(mesh_.points[corners[at]], mesh_.points[node]));
        const bool is_solid = dimension_of(mesh_.shapes[element]) == 3;
        for (int second = 1; second < count; ++second) {
            march_.offer_front(node, known[0], known[second], nullptr);
            for (int third = second + 1; is_solid && third < count; ++third)
                march_.offer_front(node, known[0], known[second], &known[third]);
        }
    }

    SharedMesh tissue_;
    const Mesh& mesh_;
    SharedPlace place_;
    std::vector<bool> is_open_;
    Marching march_;
};

}  // namespace

Source march_through_mesh(const SharedMesh& tissue, const SharedPlace& place, std::vector<bool> is_open) {
    return [march = std::make_shared<const MeshMarch>(tissue, place, std::move(is_open))](const Site& site) {
        return march->at(site);
    };
}

}  // namespace tecido
