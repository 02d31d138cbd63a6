#pragma once

#include <array>
#include <bit>

#include "geometry/geometry.hpp"

namespace tecido {

using Voxel = std::array<int, 3>;

inline Point as_vector(const Voxel& steps) { return {1.0 * steps[0], 1.0 * steps[1], 1.0 * steps[2]}; }

/// A box of cubic voxels with a node at each centre, and the shape that is cut from it.
struct VoxelShape {
    int dimension = 3;
    Point origin_mm = {};
    /// As doubles, since a mistaken spacing can ask for more than any integer holds.
    std::array<double, 3> voxels = {1, 1, 1};
    double spacing_mm = 1;
    std::optional<Field> level_set;  ///< tissue where negative
    std::optional<Field> scar;       ///< a condition that takes tissue away
    /// In a subdivided shape, the number of the user's voxel whose data a voxel has, or -1 if it is no
    /// tissue.
    std::function<std::int64_t(const Voxel&)> parent_of;
    /// Likewise, whether a voxel is tissue whatever the formulas say.
    std::function<std::optional<bool>(const Voxel&)> given_tissue;

    [[nodiscard]] double box_voxels() const { return voxels[0] * voxels[1] * voxels[2]; }
    /// The number of tissue voxels, scar included, from a sample: quick at any size.
    [[nodiscard]] double estimate_nodes() const;
};

/// The tissue voxels of a shape. The user's order has x fastest, then y, then z.
///
/// A full box is stored in that order. Otherwise each row along x keeps only its runs of tissue,
/// padded to whole segments, with gaps shorter than a segment left in. Either way the neighbours of
/// a segment in another row lie side by side, so that a stencil needs no index for each node.
class VoxelGrid final : public Geometry {
public:
    VoxelGrid(VoxelShape shape, int segment_width);

    [[nodiscard]] int dimension() const { return shape_.dimension; }
    [[nodiscard]] std::int64_t nodes() const override { return nodes_; }
    [[nodiscard]] Numbering numbering() const override { return numbering_; }
    [[nodiscard]] unsigned members(int segment) const override;
    [[nodiscard]] bool is_used(Slot slot) const override {
        return is_full_box() ? slot < nodes_ : (segment_of(slot).members >> lane_of(slot) & 1U) != 0;
    }
    [[nodiscard]] std::int64_t number_of(Slot slot) const override { return number_at(voxel_of(slot)); }
    /// Its node is the voxel's number in the box, or that of its parent.
    [[nodiscard]] Site site(Slot slot) const override { return site_of(voxel_of(slot)); }
    [[nodiscard]] std::optional<Slot> nearest(const Point& point_mm) const override;
    [[nodiscard]] double spacing_mm() const override { return shape_.spacing_mm; }
    [[nodiscard]] std::array<Point, 2> bounds_mm() const override;

    [[nodiscard]] std::int64_t scarred_voxels() const { return scarred_; }
    [[nodiscard]] const Voxel& size() const { return size_; }
    [[nodiscard]] const Point& origin_mm() const { return shape_.origin_mm; }
    [[nodiscard]] bool is_full_box() const { return segments_.empty(); }
    [[nodiscard]] Point centre_mm(const Voxel& voxel) const;
    [[nodiscard]] Site site_of(const Voxel& voxel) const;

    [[nodiscard]] Voxel voxel_of(Slot slot) const;
    /// The voxel with this number in the user's order of the whole box.
    [[nodiscard]] Voxel voxel_at(std::int64_t number) const;
    /// -1 outside the box.
    [[nodiscard]] std::int64_t number_at(const Voxel& voxel) const;
    /// -1 outside the tissue.
    [[nodiscard]] Slot slot_of(const Voxel& voxel) const;
    /// The same for some voxels in a row along x, which may pass the box.
    void find_slots(const Voxel& first, std::span<Slot> slots) const;

    /// What to add to the slots of a segment to reach the same x in the row `dy` and `dz` away.
    /// Where that row has no tissue, the sum is still a slot that may be read.
    [[nodiscard]] int row_offset(int segment, int dy, int dz) const;

    /// Whole segments that hold some and all the voxels up to so many steps from them.
    [[nodiscard]] IndexRange around(IndexRange slots, int steps = 1) const;

    /// For two voxels that share only an edge: whether the shape's formula has a thin wall that runs through
    /// it.
    [[nodiscard]] bool is_joined_at_edge(const Voxel& one, const Voxel& other) const;
    [[nodiscard]] const VoxelShape& shape() const { return shape_; }

private:
    struct Run {
        int begin_x;
        int end_x;
        Slot first;
    };
    struct Segment {
        Voxel start;
        unsigned members;
    };

    [[nodiscard]] const Segment& segment_of(Slot slot) const {
        return segments_[slot >> std::countr_zero(static_cast<unsigned>(numbering_.segment_width))];
    }
    [[nodiscard]] int lane_of(Slot slot) const { return slot & (numbering_.segment_width - 1); }
    [[nodiscard]] std::vector<bool> find_tissue();
    void store_runs(const std::vector<bool>& tissue);
    /// The run of a row that has a slot for any x from `from_x` to `to_x`.
    [[nodiscard]] const Run* find_run(int from_x, int to_x, int y, int z) const;
    [[nodiscard]] std::optional<Slot> nearest_within(const Point& point_mm, double radius_mm) const;

    VoxelShape shape_;
    Voxel size_;
    std::int64_t nodes_ = 0;
    std::int64_t scarred_ = 0;
    Numbering numbering_;
    std::vector<Run> runs_;
    std::vector<int> first_run_of_row_;
    std::vector<Segment> segments_;
};

}  // namespace tecido
