#include "geometry/places/place_shape.hpp"

#include "geometry/mesh/shape_faces.hpp"

namespace tecido {

namespace {

double squared_gap(const Point& a, const Point& b) { return dot(difference(a, b), difference(a, b)); }

Point foot_on_segment(Point from, const Point& to, const Point& point) {
    const Vector edge = difference(to, from);
    const double along = dot(difference(point, from), edge);
    if (along > 0) add_times(from, std::min(along / dot(edge, edge), 1.0), edge);
    return from;
}

Point foot_on_triangle(const std::array<Point, 3>& corners, const Point& point) {
    const Vector normal = cross(difference(corners[1], corners[0]), difference(corners[2], corners[0]));
    Point foot = point;
    double least = HUGE_VAL;
    for (int side = 0; side < 3; ++side) {
        const Point& from = corners[side];
        const Point& to = corners[(side + 1) % 3];
        if (dot(cross(difference(to, from), difference(point, from)), normal) > 0) continue;
        const Point own = foot_on_segment(from, to, point);
        if (const double square = squared_gap(own, point); square < least) {
            least = square;
            foot = own;
        }
    }
    if (least == HUGE_VAL)
        add_times(foot, dot(difference(corners[0], point), normal) / dot(normal, normal), normal);
    return foot;
}

Point foot_on_tetrahedron(const std::array<Point, 4>& corners, const Point& point) {
    Point foot = point;
    double least = HUGE_VAL;
    for (int apex = 0; apex < 4; ++apex) {
        const std::array face = {corners[(apex + 1) % 4], corners[(apex + 2) % 4], corners[(apex + 3) % 4]};
        const Vector normal = cross(difference(face[1], face[0]), difference(face[2], face[0]));
        if (dot(difference(point, face[0]), normal) * dot(difference(corners[apex], face[0]), normal) > 0)
            continue;
        const Point own = foot_on_triangle(face, point);
        if (const double square = squared_gap(own, point); square < least) {
            least = square;
            foot = own;
        }
    }
    return foot;
}

}  // namespace

void add_simplices(const Mesh& mesh, int element, std::vector<Simplex>& into) {
    const std::span<const int> nodes = mesh.corners_of(element);
    const Shape shape = mesh.shapes[element];
    if (shape == Shape::line) into.push_back({{nodes[0], nodes[1]}, 2, element});
    for (std::size_t at = 2; dimension_of(shape) == 2 && at < nodes.size(); ++at)
        into.push_back({{nodes[0], nodes[at - 1], nodes[at]}, 3, element});
    for (const std::vector<int>& ring : face_rings(shape)) {
        if (std::ranges::count(ring, 0) > 0) continue;
        for (std::size_t at = 2; at < ring.size(); ++at)
            into.push_back({{nodes[0], nodes[ring[0]], nodes[ring[at - 1]], nodes[ring[at]]}, 4, element});
    }
}

PlaceShape::PlaceShape(std::vector<Point> points_mm, std::vector<Simplex> pieces, const Vector& half_side_mm)
    : points_mm_(std::move(points_mm)),
      pieces_(std::move(pieces)),
      half_side_mm_(half_side_mm),
      dimension_(std::ranges::max(pieces_, {}, &Simplex::size).size - 1),
      tree_(static_cast<int>(pieces_.size()), [this](int piece) {
          PointBounds box;
          for (int at = 0; at < pieces_[piece].size; ++at)
              box.include(points_mm_[pieces_[piece].corners[at]]);
          add_times(box.low, -1, half_side_mm_);
          add_times(box.high, 1, half_side_mm_);
          return box;
      }) {}

Point PlaceShape::foot_mm(int piece, const Point& point_mm) const {
    const Simplex& own = pieces_[piece];
    const auto corner = [&](int at) -> const Point& { return points_mm_[own.corners[at]]; };
    if (own.size == 4) return foot_on_tetrahedron({corner(0), corner(1), corner(2), corner(3)}, point_mm);
    if (own.size == 3) return foot_on_triangle({corner(0), corner(1), corner(2)}, point_mm);
    if (own.size == 2) return foot_on_segment(corner(0), corner(1), point_mm);
    Point foot = corner(0);
    for (int axis = 0; axis < 3; ++axis)
        foot[axis] = std::min(std::max(point_mm[axis], foot[axis] - half_side_mm_[axis]),
                              foot[axis] + half_side_mm_[axis]);
    return foot;
}

PlaceShape::Nearest PlaceShape::nearest(const Point& point_mm, double reach_mm, int guess) const {
    int best = -1;
    double limit = reach_mm * reach_mm;
    const auto visit = [&](int piece) {
        const double square = squared_gap(foot_mm(piece, point_mm), point_mm);
        if (square >= limit) return;
        limit = square;
        best = piece;
    };
    if (guess >= 0 && guess < std::ssize(pieces_)) visit(guess);
    tree_.search(point_mm, limit, visit);
    return {best, best < 0 ? HUGE_VAL : std::sqrt(limit)};
}

bool PlaceShape::is_within(const Point& point_mm, double reach_mm) const {
    double limit = reach_mm * reach_mm;
    tree_.search(point_mm, limit, [&](int piece) {
        if (squared_gap(foot_mm(piece, point_mm), point_mm) <= limit) limit = -1;
    });
    return limit < 0;
}

SharedShape shape_of_mesh(const Mesh& mesh) {
    std::vector<Simplex> pieces;
    for (int element = 0; element < mesh.elements(); ++element) add_simplices(mesh, element, pieces);
    for (int node = 0; mesh.elements() == 0 && node < mesh.nodes(); ++node) pieces.push_back({{node}});
    return std::make_shared<PlaceShape>(mesh.points, std::move(pieces));
}

Source straight_distance(SharedShape shape) {
    return [shape = std::move(shape)](const Site& site) {
        // Sites come in order, so the last one's piece is nearly the nearest.
        thread_local int last = -1;
        const PlaceShape::Nearest found = shape->nearest(site.position_mm, HUGE_VAL, last);
        last = found.piece;
        // Pieces that tie differ by rounding, which must not let the order of the sites show.
        return std::round(found.distance_mm * 1e9) / 1e9;
    };
}

}  // namespace tecido
