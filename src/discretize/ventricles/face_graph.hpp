#pragma once

#include "discretize/ventricles/wall.hpp"

namespace tecido {

/// Which faces of a wall touch each other.
class FaceGraph {
public:
    explicit FaceGraph(const Wall& wall);

    /// Calls `visit` for each face that shares a corner with this one, perhaps more than once.
    template <class Visit>
    void around(int face, const Visit& visit) const {
        for (const int corner : corners_[face]) {
            for (const int other : faces_at_[corner]) visit(other);
        }
    }

    /// Adds to a list each face that touches one of its own, if `takes(from, face)`. That must hold only
    /// once for each face.
    void grow(std::vector<int>& faces, const std::function<bool(int from, int face)>& takes) const;
    /// Some faces, in the pieces that hang together.
    [[nodiscard]] std::vector<std::vector<int>> pieces_of(std::span<const int> faces) const;

private:
    std::vector<std::array<int, 4>> corners_;  ///< numbered without gaps; a triangle repeats its last
    IndexLists faces_at_;
};

}  // namespace tecido
