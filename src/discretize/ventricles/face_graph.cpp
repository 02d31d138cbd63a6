#include "discretize/ventricles/face_graph.hpp"

namespace tecido {

FaceGraph::FaceGraph(const Wall& wall) : wall_(wall), corners_(wall.faces.size()) {
    std::int64_t highest = 0;
    for (const WallFace& face : wall.faces) highest = std::max(highest, std::ranges::max(face.corners));
    std::vector<int> numbers(highest + 1, -1);
    int count = 0;
    for (std::size_t face = 0; face < corners_.size(); ++face) {
        for (int corner = 0; corner < wall.faces[face].size; ++corner) {
            int& number = numbers[wall.faces[face].corners[corner]];
            if (number < 0) number = count++;
            corners_[face][corner] = number;
        }
    }
    faces_at_ = IndexLists::collect(count, [&](const auto& put) {
        for (int face = 0; face < std::ssize(corners_); ++face) {
            for (const int corner : std::span(corners_[face]).first(wall.faces[face].size)) put(corner, face);
        }
    });
}

void FaceGraph::grow(std::vector<int>& faces, const std::function<bool(int, int)>& takes) const {
    for (std::size_t next = 0; next < faces.size(); ++next) {
        const int from = faces[next];
        around(from, [&](int face) {
            if (takes(from, face)) faces.push_back(face);
        });
    }
}

std::vector<std::vector<int>> FaceGraph::pieces_of(std::span<const int> faces) const {
    std::vector<std::uint8_t> is_free(corners_.size());
    for (const int face : faces) is_free[face] = 1;
    std::vector<std::vector<int>> pieces;
    for (const int first : faces) {
        if (std::exchange(is_free[first], 0) == 0) continue;
        grow(pieces.emplace_back(1, first),
             [&](int, int face) { return std::exchange(is_free[face], 0) != 0; });
        std::ranges::sort(pieces.back());
    }
    return pieces;
}

}  // namespace tecido
