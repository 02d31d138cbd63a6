#include "geometry/voxels/surface_net.hpp"

#include <atomic>
#include <bit>

#include "base/gather_ranges.hpp"

namespace tecido {

namespace {

using Number = PaddedBox::Number;
constexpr std::int64_t grain = 1 << 13;

/// The labels of a box's voxels, with -1 outside the tissue.
class Labels {
public:
    Labels(const PaddedBox& box, const std::function<int(Slot)>& label_of)
        : box_(box), labels_(box.voxels()) {
        parallel_ranges(box.voxels(), 1 << 18, [&](Number begin, Number end) {
            for (Number voxel = begin; voxel < end; ++voxel)
                labels_[voxel] = box.slot_at(voxel) < 0 ? -1 : label_of(box.slot_at(voxel));
        });
    }

    /// The bits of the voxels around a corner that are like one of them.
    [[nodiscard]] unsigned alike(Number corner, int which) const {
        unsigned members = 0;
        for (int other = 0; other < 8; ++other)
            members |= labels_[corner + box_.offset(other)] == labels_[corner + box_.offset(which)]
                           ? 1U << other
                           : 0;
        return members;
    }

    /// Whether two voxels of one label touch only there, or along one of its edges.
    [[nodiscard]] bool is_pinched(Number corner) const {
        for (unsigned rest = 0xFF; rest != 0;) {
            const unsigned members = alike(corner, std::countr_zero(rest));
            if (first_joined_piece(members) != members) return true;
            rest &= ~members;
        }
        return false;
    }

    [[nodiscard]] bool has_three(Number corner) const {
        const unsigned first = alike(corner, 0);
        return first != 0xFF && (first | alike(corner, std::countr_one(first))) != 0xFF;
    }

    enum class Edge : std::uint8_t { buried, smooth, sharp };

    /// Of the edge that leaves a corner along an axis, in the negative or the positive direction.
    [[nodiscard]] Edge edge_from(Number corner, int axis, bool is_up) const {
        const Number first = corner + (is_up ? box_.stride(axis) : 0);
        const Number one = box_.stride((axis + 1) % 3);
        const Number other = box_.stride((axis + 2) % 3);
        const std::array ring = {first, first + one, first + one + other, first + other};
        const auto has_face = [&](int at) { return labels_[ring[at % 4]] != labels_[ring[(at + 1) % 4]]; };
        int faces = 0;
        for (int at = 0; at < 4; ++at) faces += has_face(at) ? 1 : 0;
        if (faces != 2) return faces == 0 ? Edge::buried : Edge::sharp;
        for (int at = 0; at < 4; ++at) {
            if (!has_face(at) || !has_face(at + 3)) continue;
            const Number forwards = ring[(at + 1) % 4] - ring[at];
            const Number backwards = ring[(at + 3) % 4] - ring[at];
            return is_riser(ring[at], forwards, backwards) || is_riser(ring[at], backwards, forwards)
                       ? Edge::smooth
                       : Edge::sharp;
        }
        return Edge::smooth;
    }

private:
    /// Whether a voxel's face is the one between two terraces of a staircase.
    [[nodiscard]] bool is_riser(Number voxel, Number outwards, Number upwards) const {
        return labels_[voxel - upwards] == labels_[voxel] &&
               labels_[voxel - upwards + outwards] == labels_[voxel];
    }

    const PaddedBox& box_;
    LargeVector<int> labels_;
};

}  // namespace

SurfaceNet::SurfaceNet(const PaddedBox& box, const std::function<int(Slot)>& label_of)
    : box_(box), knot_at_(box.corners()), is_shaped_(box.voxels()) {
    find_knots(label_of);
    smooth();
    keep_volumes();
}

void SurfaceNet::find_knots(const std::function<int(Slot)>& label_of) {
    const Labels labels(box_, label_of);
    knots_ = gather_ranges<Knot>(box_.corners(), [&](Number begin, Number end, std::vector<Knot>& found) {
        for (Number corner = begin; corner < end; ++corner) {
            knot_at_[corner] = -1;
            if (labels.alike(corner, 0) == 0xFF) continue;
            unsigned on_surface = 0;
            unsigned sharp = 0;
            for (int link = 0; link < 6; ++link) {
                const Labels::Edge edge = labels.edge_from(corner, link / 2, link % 2 == 1);
                on_surface |= edge != Labels::Edge::buried ? 1U << link : 0;
                sharp |= edge == Labels::Edge::sharp ? 1U << link : 0;
            }
            // One sharp edge alone is a chance of the staircase. Two are a line, which is smoothed by itself.
            int count = std::popcount(sharp);
            // Both sides of a thin layer may pass through one corner, and must not be drawn together.
            if (labels.is_pinched(corner) || (count < 2 && labels.has_three(corner))) count = 6;
            found.push_back({corner,
                             static_cast<std::uint8_t>(count < 2    ? on_surface
                                                       : count == 2 ? sharp
                                                                    : 0),
                             count >= 2});
        }
    });
    parallel_ranges(std::ssize(knots_), grain, [&](std::int64_t begin, std::int64_t end) {
        for (auto knot = static_cast<int>(begin); knot < end; ++knot) knot_at_[knots_[knot].corner] = knot;
    });
}

// Blurring would shrink a curved surface. So what it took away is blurred and put back, several times, which
// leaves only the short waves removed.
void SurfaceNet::smooth() {
    constexpr int blurs = 12;
    constexpr int passes = 4;
    constexpr float pull = 0.7F;
    struct Links {
        std::array<int, 6> knots;
        int count;
    };
    LargeVector<Links> links(knots_.size());
    std::vector<Shift> to_mean(knots_.size());
    const auto for_each_knot = [&](const auto& visit) {
        parallel_ranges(std::ssize(knots_), grain, [&](std::int64_t begin, std::int64_t end) {
            for (std::int64_t knot = begin; knot < end; ++knot) visit(knot);
        });
    };
    for_each_knot([&](std::int64_t knot) {
        Links& own = links[knot] = {};
        for (unsigned rest = knots_[knot].links; rest != 0; rest &= rest - 1) {
            const int link = std::countr_zero(rest);
            const int sign = 2 * (link % 2) - 1;
            own.knots[own.count++] = knot_at_[knots_[knot].corner + sign * box_.stride(link / 2)];
            to_mean[knot][link / 2] +=
                static_cast<float>(sign) / static_cast<float>(std::popcount(knots_[knot].links));
        }
    });
    shifts_.resize(knots_.size());
    std::vector<Shift> blurred(knots_.size());
    std::vector<Shift> next(knots_.size());
    for (int pass = 0; pass < passes; ++pass) {
        for (int blur = 0; blur < blurs; ++blur, std::swap(blurred, next)) {
            for_each_knot([&](std::int64_t knot) {
                const auto& [others, count] = links[knot];
                if (count == 0) return;
                Shift sum = {};
                for (const int other : std::span(others).first(count)) {
                    for (int axis = 0; axis < 3; ++axis) sum[axis] += blurred[other][axis];
                }
                for (int axis = 0; axis < 3; ++axis) {
                    const float mean =
                        sum[axis] / static_cast<float>(count) + (pass == 0 ? to_mean[knot][axis] : 0);
                    next[knot][axis] = blurred[knot][axis] + pull * (mean - blurred[knot][axis]);
                }
            });
        }
        for_each_knot([&](std::int64_t knot) {
            for (int axis = 0; axis < 3; ++axis)
                blurred[knot][axis] = -(shifts_[knot][axis] += blurred[knot][axis]);
            // Nothing is to be put back into an edge, or a thin layer between its pinches would stay thinner.
            const auto rank_of = [&](std::int64_t at) {
                return knots_[at].links == 0 ? 2 : knots_[at].is_on_edge ? 1 : 0;
            };
            for (int& other : std::span(links[knot].knots).first(links[knot].count))
                other = rank_of(other) == rank_of(knot) ? other : static_cast<int>(knot);
        });
    }
    for_each_knot([&](std::int64_t knot) {
        constexpr float least_shift = 1e-3F;
        for (float& part : shifts_[knot])
            part = std::abs(part) < least_shift ? 0 : std::clamp(part, -0.5F, 0.5F);
    });
}

void SurfaceNet::keep_volumes() {
    constexpr double least_volume = 0.2;
    parallel_ranges(box_.voxels(), 1 << 20, [&](Number begin, Number end) {
        std::fill(is_shaped_.begin() + begin, is_shaped_.begin() + end, 0);
    });
    parallel_ranges(std::ssize(knots_), grain, [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t knot = begin; knot < end; ++knot) {
            for (int which = 0; which < 8 && shifts_[knot] != Shift{}; ++which)
                std::atomic_ref(is_shaped_[knots_[knot].corner + box_.offset(which)])
                    .store(1, std::memory_order_relaxed);
        }
    });
    const auto is_squashed = [&](Number voxel) {
        return !is_cube(voxel) && box_.slot_at(voxel) >= 0 &&
               !(shape_of(voxel).means().volume >= least_volume);
    };
    LargeVector<Number> squashed =
        gather_ranges<Number>(box_.voxels(), [&](Number begin, Number end, auto& found) {
            for (Number voxel = begin; voxel < end; ++voxel) {
                if (is_squashed(voxel)) found.push_back(voxel);
            }
        });
    while (!squashed.empty()) {
        const Number voxel = squashed.back();
        squashed.pop_back();
        if (!is_squashed(voxel)) continue;
        for (int which = 0; which < 8; ++which) {
            const Number corner = box_.corner_of(voxel, which);
            if (knot_at_[corner] < 0) continue;
            for (float& part : shifts_[knot_at_[corner]]) part *= 0.8F;
            for (int other = 0; other < 8; ++other) squashed.push_back(corner + box_.offset(other));
        }
    }
}

Hexahedron SurfaceNet::shape_of(Number voxel) const {
    Hexahedron shape{};
    for (int which = 0; which < 8; ++which) {
        shape.corners[which] = Hexahedron::cube_corner(which);
        if (const int knot = is_cube(voxel) ? -1 : knot_at_[box_.corner_of(voxel, which)]; knot >= 0)
            add_times(shape.corners[which], 1, {shifts_[knot][0], shifts_[knot][1], shifts_[knot][2]});
    }
    return shape;
}

}  // namespace tecido
