#include "discretize/ventricles/face_graph.hpp"

namespace tecido {

FaceGraph::FaceGraph(const Wall& wall) : corners_(wall.faces.size()) {
    std::int64_t highest = 0;
    for (const WallFace& face : wall.faces) highest = std::max(highest, std::ranges::max(face.corners));
    std::vector<int> numbers(highest + 1, -1);
    int count = 0;
    for (std::size_t face = 0; face < corners_.size(); ++face) {
        for (int corner = 0; corner < 4; ++corner) {
            int& number = numbers[wall.faces[face].corners[std::min(corner, wall.faces[face].size - 1)]];
            if (number < 0) number = count++;
            corners_[face][corner] = number;
        }
    }
    faces_at_ = IndexLists::collect(count, [&](const auto& put) {
        for (int face = 0; face < std::ssize(corners_); ++face) {
            for (const int corner : corners_[face]) put(corner, face);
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
    std::vector<int> parents(faces_at_.size());
    std::iota(parents.begin(), parents.end(), 0);
    const auto root_of = [&](int corner) {
        while (parents[corner] != corner) corner = parents[corner] = parents[parents[corner]];
        return corner;
    };
    for (const int face : faces) {
        for (const int corner : corners_[face]) {
            const auto [low, high] = std::minmax({root_of(corner), root_of(corners_[face][0])});
            parents[high] = low;
        }
    }
    std::vector<int> numbers(parents.size(), -1);
    std::vector<std::vector<int>> pieces;
    for (const int face : faces) {
        int& number = numbers[root_of(corners_[face][0])];
        if (number < 0) number = static_cast<int>(pieces.size());
        if (number == std::ssize(pieces)) pieces.emplace_back();
        pieces[number].push_back(face);
    }
    return pieces;
}

}  // namespace tecido
