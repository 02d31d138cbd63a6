#pragma once

#include "geometry/voxels/padded_box.hpp"

namespace tecido {

/// The unknowns at the corners of a grid's voxels. In a flat grid, a corner and the one above it are one.
///
/// Voxels that touch only at an edge or a corner would leak through whatever parts them, such as a thin
/// skull. Where that conducts less, each side has a row of its own, after one for what parts them.
class CornerRows final : public Sites {
public:
    using Number = PaddedBox::Number;

    /// A conductivity of 0 is no tissue. The box must outlive it.
    CornerRows(const PaddedBox& box, const std::function<double(Slot)>& conductivity_of);

    [[nodiscard]] Numbering numbering() const override { return Numbering::packed(std::ssize(corners_), 8); }
    [[nodiscard]] unsigned members(int segment) const override {
        return numbering().packed_members(std::ssize(corners_), segment);
    }
    /// Where its corner was before it moved.
    [[nodiscard]] Site site(Slot row) const override;

    [[nodiscard]] Number corner_of(Slot row) const { return corners_[row]; }
    /// Of one of the corners of a voxel of the tissue.
    [[nodiscard]] Slot row_at(Number voxel, int which) const {
        which |= upper_bit_;
        const Number corner = box_.corner_of(voxel, which);
        const int code = codes_[corner];
        return code >= 0 ? code : -code - 1 + split_at(corner).side_of_voxel[7 - which];
    }

    /// The rows of one corner, and the conductance from the first to each other, over the spacing.
    struct Sides {
        IndexRange rows;
        double tie_S_per_m = 0;
    };
    [[nodiscard]] Sides sides_of(Slot row) const;

private:
    struct Split {
        Number corner;
        std::array<std::uint8_t, 8> side_of_voxel;
        int sides;
        float tie_S_per_m;
    };

    [[nodiscard]] Split split_of(Number corner, std::span<const float> by_voxel) const;
    /// Whether what conducts better than a level is the thinner of the two there, and so runs on through the
    /// corner.
    [[nodiscard]] bool is_thin_conductor(Number corner, std::span<const float> conductivities,
                                         float level) const;
    [[nodiscard]] const Split& split_at(Number corner) const {
        return *std::ranges::lower_bound(splits_, corner, {}, &Split::corner);
    }

    const PaddedBox& box_;
    int upper_bit_;
    LargeVector<Split> splits_;
    LargeVector<Number> corners_;  ///< by row
    LargeVector<int> codes_;       ///< by corner: its row, or -1 less the first of several
};

}  // namespace tecido
