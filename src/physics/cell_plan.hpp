#pragma once

#include <map>
#include <vector>

#include "base/index_range.hpp"
#include "codegen/compiler.hpp"
#include "geometry/geometry.hpp"
#include "physics/kernels/arguments.hpp"

namespace tecido {

/// A cell model with the values that some tissue gives it.
struct CellSpec {
    Ode ode;
    std::vector<Field> parameters;  ///< one for each of the Ode's
    std::map<int, Field> initial;   ///< by state, in place of the model's own values

    /// The parameters of the cells at some points, point by point.
    [[nodiscard]] std::vector<std::vector<double>> parameters_at(std::span<const Site> sites) const;
    [[nodiscard]] bool is_uniform() const;
    /// Whether any state but V is given its initial value.
    [[nodiscard]] bool sets_initial_states() const {
        return initial.size() > initial.count(CellInputs::voltage);
    }
};

/// Which slots the cells of one kind take. Cells are stored a whole segment at a time, so a segment
/// that two kinds share is stored by both.
class CellLayout {
public:
    /// `includes` says whether a node's cells are of this kind.
    CellLayout(const Geometry& geometry, const std::function<bool(Slot)>& includes);

    /// Padding included.
    [[nodiscard]] int cells() const { return cells_; }
    /// Empty if the cells are simply the first slots.
    [[nodiscard]] const std::vector<kernel::GroupSegment>& segments() const { return segments_; }

    /// -1 for padding.
    [[nodiscard]] Slot slot_of(int cell) const;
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
    CellKind kind;
    CellAnalysis analysis;
    CellProgram program;                      ///< once the step is known
    std::optional<CellProgram> long_program;  ///< for local steps; it has the same words

    [[nodiscard]] double device_bytes(const VectorShape& shape) const;
};

/// Plans everything but the program.
CellPlan plan_cells(const CellSpec& spec, CellLayout layout, const Geometry& geometry,
                    const CompilerOptions& options);

}  // namespace tecido
