#include "physics/potential/corner_rows.hpp"

#include <limits>

#include "base/gather_ranges.hpp"

namespace tecido {

namespace {

constexpr float least_contrast = 1.5F;

/// It is fitted to shells of about one voxel. It grows towards the least contrast, so no result jumps there.
float tie_between(float poor, float good) {
    return 1.7F * poor / std::max(1e-3F, 1 - least_contrast * poor / good);
}

std::array<float, 8> around(const PaddedBox& box, PaddedBox::Number corner, std::span<const float> by_voxel) {
    std::array<float, 8> values = {};
    for (int which = 0; which < 8; ++which) values[which] = by_voxel[corner + box.offset(which)];
    return values;
}

}  // namespace

CornerRows::CornerRows(const PaddedBox& box, const std::function<double(Slot)>& conductivity_of)
    : box_(box), upper_bit_(box.grid().dimension() == 3 ? 0 : 4), codes_(box.corners()) {
    LargeVector<float> conductivities(box.voxels());
    parallel_ranges(box.voxels(), 1 << 18, [&](Number begin, Number end) {
        for (Number voxel = begin; voxel < end; ++voxel)
            conductivities[voxel] =
                box.slot_at(voxel) < 0
                    ? 0
                    : static_cast<float>(std::clamp(conductivity_of(box.slot_at(voxel)), 1e-37, 1e37));
    });
    const Number first_corner = upper_bit_ == 0 ? 0 : box.stride(2);
    // At first, the codes count the rows.
    splits_ = gather_ranges<Split>(box.corners(), [&](Number begin, Number end, std::vector<Split>& found) {
        for (Number corner = begin; corner < end; ++corner) {
            const auto [lowest, highest] = std::ranges::minmax(around(box, corner, conductivities));
            codes_[corner] = highest > 0 && corner >= first_corner ? 1 : 0;
            if (codes_[corner] == 0 || highest <= least_contrast * lowest) continue;
            if (const Split split = split_of(corner, conductivities); split.sides > 1)
                codes_[corner] = found.emplace_back(split).sides;
        }
    });
    corners_ =
        gather_ranges<Number>(box.corners(), [&](Number begin, Number end, std::vector<Number>& found) {
            for (Number corner = begin; corner < end; ++corner) {
                for (int side = 0; side < codes_[corner]; ++side) found.push_back(corner);
            }
        });
    if (corners_.size() > std::numeric_limits<int>::max() - 8) throw std::bad_alloc();
    parallel_ranges(std::ssize(corners_), 1 << 16, [&](std::int64_t begin, std::int64_t end) {
        for (auto row = static_cast<Slot>(begin); row < end; ++row) {
            if (row > 0 && corners_[row - 1] == corners_[row]) continue;
            int& code = codes_[corners_[row]];
            code = code == 1 ? row : -1 - row;
        }
    });
}

bool CornerRows::is_thin_conductor(Number corner, std::span<const float> conductivities, float level) const {
    int good = 0;
    int poor = 0;
    for (int near = 0; near < 64; ++near) {
        const Number voxel =
            corner - box_.offset(7) + near % 4 + near / 4 % 4 * box_.stride(1) + near / 16 * box_.stride(2);
        if (voxel >= 0 && voxel < box_.voxels() && conductivities[voxel] > 0)
            ++(conductivities[voxel] > level ? good : poor);
    }
    return 4 * good < 3 * poor;
}

CornerRows::Split CornerRows::split_of(Number corner, std::span<const float> by_voxel) const {
    const std::array<float, 8> conductivities = around(box_, corner, by_voxel);
    std::array<float, 8> falling = conductivities;
    std::ranges::sort(falling, std::greater());
    for (int at = 1; at < 8; ++at) {
        if (falling[at - 1] <= least_contrast * falling[at]) continue;
        const int own_sides = falling[at] > 0 ? 1 : 0;
        Split split{
            .corner = corner, .sides = own_sides, .tie_S_per_m = tie_between(falling[at], falling[at - 1])};
        unsigned rest = 0;
        for (int which = 0; which < 8; ++which) rest |= conductivities[which] > falling[at] ? 1U << which : 0;
        for (; rest != 0; ++split.sides) {
            const unsigned piece = first_joined_piece(rest);
            for (int which = 0; which < 8; ++which) {
                if ((piece >> which & 1U) != 0) split.side_of_voxel[which] = split.sides;
            }
            rest &= ~piece;
        }
        if (split.sides > own_sides + 1 && !is_thin_conductor(corner, by_voxel, falling[at])) return split;
    }
    return {};
}

Site CornerRows::site(Slot row) const {
    Point point_mm = box_.grid().centre_mm(box_.voxel_at(corners_[row]));
    for (int axis = 0; axis < box_.grid().dimension(); ++axis) point_mm[axis] += box_.grid().spacing_mm() / 2;
    return {point_mm};
}

CornerRows::Sides CornerRows::sides_of(Slot row) const {
    const int code = codes_[corners_[row]];
    if (code >= 0) return {{row, row + 1}};
    const Split& split = split_at(corners_[row]);
    return {{-code - 1, -code - 1 + split.sides}, split.tie_S_per_m};
}

}  // namespace tecido
