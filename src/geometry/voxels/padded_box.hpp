#pragma once

#include "base/host.hpp"
#include "base/large_vector.hpp"
#include "geometry/voxels/voxel_grid.hpp"

namespace tecido {

/// Numbers the voxels of a grid's box, with one more to each side, so that a neighbour is a fixed step away.
/// A corner has the number of the first of its eight voxels.
class PaddedBox {
public:
    using Number = std::int64_t;

    /// The grid must outlive it.
    explicit PaddedBox(const VoxelGrid& grid)
        : grid_(grid),
          strides_{1, grid.size()[0] + 2, (grid.size()[0] + Number{2}) * (grid.size()[1] + 2)},
          slots_(strides_[2] * (grid.size()[2] + 2)) {
        parallel_ranges(std::ssize(slots_) / strides_[1], 64, [&](std::int64_t begin, std::int64_t end) {
            for (Number first = begin * strides_[1]; first < end * strides_[1]; first += strides_[1])
                grid.find_slots(voxel_at(first), std::span(slots_).subspan(first, strides_[1]));
        });
    }

    [[nodiscard]] const VoxelGrid& grid() const { return grid_; }
    [[nodiscard]] Number voxels() const { return std::ssize(slots_); }
    /// All corners of the grid's voxels have lower numbers.
    [[nodiscard]] Number corners() const { return voxels() - offset(7); }
    [[nodiscard]] Number stride(int axis) const { return strides_[axis]; }
    /// From the first of eight to the one whose bits are its steps along x, y and z.
    [[nodiscard]] Number offset(int which) const {
        return (which & 1) + (which >> 1 & 1) * strides_[1] + (which >> 2) * strides_[2];
    }
    [[nodiscard]] Number corner_of(Number voxel, int which) const { return voxel - offset(7 - which); }

    /// -1 outside the tissue.
    [[nodiscard]] Slot slot_at(Number voxel) const { return slots_[voxel]; }
    [[nodiscard]] Number number_of(const Voxel& voxel) const {
        return voxel[0] + 1 + (voxel[1] + 1) * strides_[1] + (voxel[2] + 1) * strides_[2];
    }
    [[nodiscard]] Voxel voxel_at(Number number) const {
        return {static_cast<int>(number % strides_[1]) - 1,
                static_cast<int>(number % strides_[2] / strides_[1]) - 1,
                static_cast<int>(number / strides_[2]) - 1};
    }

private:
    const VoxelGrid& grid_;
    std::array<Number, 3> strides_;
    LargeVector<Slot> slots_;
};

/// Of some of the eight voxels around a corner, given by their bits, those that faces join to the first.
inline unsigned first_joined_piece(unsigned members) {
    unsigned piece = members & -members;
    for (unsigned before = 0; piece != before;) {
        before = piece;
        piece |= members & ((piece & 0x55U) << 1 | (piece & 0xAAU) >> 1 | (piece & 0x33U) << 2 |
                            (piece & 0xCCU) >> 2 | piece << 4 | piece >> 4);
    }
    return piece;
}

}  // namespace tecido
