#include "physics/cell_plan.hpp"

#include <algorithm>

namespace tecido {

namespace {

/// Of some sets of parameters, those in which any one is lowest or highest, each once.
std::vector<std::vector<double>> keep_extremes(const std::vector<std::vector<double>>& sets) {
    std::set<std::vector<double>> extremes;
    for (std::size_t index = 0; !sets.empty() && index < sets[0].size(); ++index) {
        const auto [lowest, highest] =
            std::ranges::minmax_element(sets, {}, [&](const auto& each) { return each[index]; });
        if ((*lowest)[index] != (*highest)[index]) extremes.insert({*lowest, *highest});
    }
    if (extremes.empty() && !sets.empty()) extremes.insert(sets[0]);
    return {extremes.begin(), extremes.end()};
}

/// The parameters of the cells that stand for all. A value that is not finite at some node is refused.
std::vector<std::vector<double>> find_extreme_cells(const CellSpec& spec, const CellLayout& layout,
                                                    const Geometry& geometry) {
    if (spec.is_uniform()) return spec.parameters_at(std::vector<Site>(1));
    std::vector<std::vector<std::vector<double>>> by_batch(geometry.batches());
    geometry.for_each_batch([&](const SiteBatch& batch) {
        const SiteBatch own =
            batch.subset([&](std::size_t at) { return layout.cell_of(batch.slots[at]) >= 0; });
        by_batch[batch.index] = keep_extremes(spec.parameters_at(own.sites));
        for (const auto& entry : spec.initial) static_cast<void>(entry.second.finite_at(own.sites));
    });
    std::vector<std::vector<double>> candidates;
    for (const auto& sets : by_batch) candidates.insert(candidates.end(), sets.begin(), sets.end());
    return keep_extremes(candidates);
}

}  // namespace

std::vector<std::vector<double>> CellSpec::parameters_at(std::span<const Site> sites) const {
    std::vector<std::vector<double>> cells(sites.size());
    for (const Field& parameter : parameters) {
        const std::vector<double> values = parameter.finite_at(sites);
        for (std::size_t at = 0; at < cells.size(); ++at) cells[at].push_back(values[at]);
    }
    return cells;
}

bool CellSpec::is_uniform() const {
    return std::ranges::all_of(parameters, &Field::is_uniform) &&
           std::ranges::all_of(initial, [](const auto& entry) { return entry.second.is_uniform(); });
}

CellLayout::CellLayout(const Geometry& geometry, const std::function<bool(Slot)>& includes)
    : width_(geometry.numbering().segment_width) {
    const Numbering numbering = geometry.numbering();
    bool are_first = numbering.owned - geometry.nodes() < width_;
    for (int segment = 0; segment < numbering.segments(); ++segment) {
        unsigned members = geometry.members(segment);
        for (int lane = 0; lane < width_; ++lane) {
            if ((members >> lane & 1U) != 0 && !includes(segment * width_ + lane)) members &= ~(1U << lane);
        }
        if (members != 0) segments_.push_back({segment, members});
        are_first = are_first && members == numbering.packed_members(geometry.nodes(), segment);
    }
    cells_ = are_first ? static_cast<int>(geometry.nodes()) : static_cast<int>(segments_.size()) * width_;
    if (are_first) segments_ = std::vector<kernel::GroupSegment>();
}

Slot CellLayout::slot_of(int cell) const {
    if (cell >= cells_) return -1;
    if (segments_.empty()) return cell;
    const kernel::GroupSegment& entry = segments_[cell / width_];
    return (entry.members >> (cell % width_) & 1U) != 0 ? entry.segment * width_ + cell % width_ : -1;
}

int CellLayout::cell_of(Slot slot) const {
    const auto entry = std::ranges::lower_bound(segments_, slot / width_, {}, &kernel::GroupSegment::segment);
    const int cell =
        segments_.empty() ? slot : static_cast<int>(entry - segments_.begin()) * width_ + slot % width_;
    return slot_of(cell) == slot ? cell : -1;
}

IndexRange CellLayout::cells_in(IndexRange slots) const {
    const auto first_from = [&](Slot slot) {
        if (segments_.empty()) return std::min(slot, cells_);
        return static_cast<int>(
                   std::ranges::lower_bound(segments_, slot / width_, {}, &kernel::GroupSegment::segment) -
                   segments_.begin()) *
               width_;
    };
    return {first_from(slots.begin), first_from(slots.end)};
}

double CellPlan::device_bytes(const VectorShape& shape) const {
    const double numbers = static_cast<double>(layout.cells()) * (program.words() - 1) +
                           2.0 * VoltageTable::rows * program.table.padded_columns(shape.table_group);
    return numbers * static_cast<double>(scalar_bytes(program.precision)) +
           static_cast<double>(layout.segments().size() * sizeof(kernel::GroupSegment));
}

CellPlan plan_cells(const CellSpec& spec, CellLayout layout, const Geometry& geometry,
                    const CompilerOptions& options) {
    CellPlan plan{.spec = spec, .layout = std::move(layout), .kind = {.ode = spec.ode}};
    const std::vector<std::vector<double>> examples = find_extreme_cells(spec, plan.layout, geometry);
    for (int index = 0; index < std::ssize(spec.parameters); ++index) {
        if (!spec.parameters[index].is_uniform()) plan.kind.varying_parameters.push_back(index);
    }
    // The model's own initial state is surveyed, since a given one may be halfway through a beat.
    plan.kind.inputs = spec.ode.initial_inputs(examples[0]);
    for (const std::vector<double>& parameters : std::span(examples).subspan(1))
        plan.kind.extreme_inputs.push_back(spec.ode.initial_inputs(parameters));
    plan.kind.initial_states_vary = spec.sets_initial_states();
    plan.analysis = analyse_cell(plan.kind, options);
    return plan;
}

}  // namespace tecido
