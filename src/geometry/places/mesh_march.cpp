#include "geometry/places/mesh_march.hpp"

#include "geometry/places/marching.hpp"

namespace tecido {

namespace {

/// A corner whose distance is known, as another corner of its element sees it.
struct KnownCorner {
    Vector offset_mm;
    double distance_mm;
};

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
        std::vector<int> last_told(mesh_.nodes(), -1);
        for (int node = march_.next(); node >= 0; node = march_.next()) {
            tissue_->prefetch_corners(tissue_->elements_at(node));
            for_each_beside(node, [&](int element, int other) {
                if (march_[other].is_fixed) return;
                if (std::exchange(last_told[other], node) != node || march_[node].visits > 1)
                    update_along_edge(other, node);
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

    void update_along_edge(int node, int from) {
        march_.inherit(node, mesh_.points[node], from);
        const Vector edge_mm = difference(mesh_.points[node], mesh_.points[from]);
        const double length_mm = length_of(edge_mm);
        march_.offer(node, march_[from].distance_mm + length_mm,
                     times(length_mm > 0 ? 1 / length_mm : 0, edge_mm));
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
        std::array<KnownCorner, most_corners> known;
        for (int at = 0; at < count; ++at) {
            const Vector offset_mm = difference(mesh_.points[corners[at]], mesh_.points[node]);
            known[at] = {offset_mm, march_.flattened_mm(node, corners[at], offset_mm)};
        }
        const bool is_solid = dimension_of(mesh_.shapes[element]) == 3;
        for (int second = 1; second < count; ++second) {
            update_from(node, known[0], known[second], nullptr);
            for (int third = second + 1; is_solid && third < count; ++third)
                update_from(node, known[0], known[second], &known[third]);
        }
    }

    /// Offers the plane front that has two or three corners' distances, if it reaches the node from between
    /// them.
    void update_from(int node, const KnownCorner& a, const KnownCorner& b, const KnownCorner* c) {
        const Vector normal = cross(a.offset_mm, b.offset_mm);
        const Vector& third = c != nullptr ? c->offset_mm : normal;
        const double volume = dot(normal, third);
        if (volume * volume <= 1e-12 * dot(normal, normal) * dot(third, third)) return;
        // The gradients of the corners' linear shape functions, times the volume.
        const std::array duals = {cross(b.offset_mm, third), cross(third, a.offset_mm),
                                  c != nullptr ? normal : Vector{}};
        Vector gradient = times((b.distance_mm - a.distance_mm) / volume, duals[1]);
        if (c != nullptr) add_times(gradient, (c->distance_mm - a.distance_mm) / volume, duals[2]);
        Vector own = {};
        for (const Vector& dual : duals) add_times(own, -1 / volume, dual);
        const double half = dot(gradient, own);
        const double discriminant = half * half - dot(own, own) * (dot(gradient, gradient) - 1);
        if (discriminant < 0) return;
        const double rise_mm = (std::sqrt(discriminant) - half) / dot(own, own);
        add_times(gradient, rise_mm, own);
        if (std::ranges::all_of(duals, [&](const Vector& dual) { return dot(gradient, dual) * volume <= 0; }))
            march_.offer(node, a.distance_mm + rise_mm, gradient);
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
