#pragma once

#include <bit>
#include <map>
#include <vector>

#include "base/index_range.hpp"
#include "codegen/compiler.hpp"
#include "geometry/geometry.hpp"
#include "physics/cardiac/kernels/arguments.hpp"
#include "physics/cells/cell_spec.hpp"

namespace tecido {

/// Which slots the cells of one kind take. Cells are stored a whole segment at a time, so a segment
/// that two kinds share is stored by both.
class CellLayout {
public:
    /// `includes` says whether a node's cells are of this kind, on several threads at once.
    CellLayout(const Geometry& geometry, const std::function<bool(Slot)>& includes);

    /// Padding included.
    [[nodiscard]] int cells() const { return cells_; }
    /// Empty if the cells are simply the first slots.
    [[nodiscard]] const std::vector<kernel::GroupSegment>& segments() const { return segments_; }

    /// -1 for padding.
    [[nodiscard]] Slot slot_of(int cell) const {
        if (cell >= cells_) return -1;
        if (segments_.empty()) return cell;
        const int lane = cell & (width_ - 1);
        const kernel::GroupSegment& entry =
            segments_[cell >> std::countr_zero(static_cast<unsigned>(width_))];
        return (entry.members >> lane & 1U) != 0 ? entry.segment * width_ + lane : -1;
    }
    /// -1 for a slot of another kind.
    [[nodiscard]] int cell_of(Slot slot) const;
    /// Those in some whole segments of slots.
    [[nodiscard]] IndexRange cells_in(IndexRange slots) const;

private:
    int width_;
    int cells_ = 0;
    std::vector<kernel::GroupSegment> segments_;
};

/// One kind of cell, ready to be placed on a device.
struct CellPlan {
    CellSpec spec;
    CellLayout layout;
    std::vector<int> variant_of_cell;  ///< empty if there is one variant
    CellKind kind;
    CellAnalysis analysis;
    CellProgram program;                      ///< once the step is known
    std::optional<CellProgram> long_program;  ///< for local steps; it has the same words

    /// Some cells of one variant, by their positions in a list. If it is uniform, one site stands for all.
    using VariantVisit =
        std::function<void(int variant, std::span<const std::size_t> positions, std::span<const Site> sites)>;
    /// Sorts a list of cells into their variants. Padding is passed over.
    void for_each_variant(std::span<const int> cells, const Geometry& geometry,
                          const VariantVisit& visit) const;

    [[nodiscard]] double device_bytes(const VectorShape& shape) const;
};

/// Plans everything but the program. `variant_of` gives that of a slot.
CellPlan plan_cells(const CellSpec& spec, CellLayout layout, const std::function<int(Slot)>& variant_of,
                    const Geometry& geometry, const CompilerOptions& options);

}  // namespace tecido
