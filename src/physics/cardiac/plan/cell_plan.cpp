#include "physics/cardiac/plan/cell_plan.hpp"

#include <algorithm>
#include <numeric>

#include "base/host.hpp"
#include "linalg/sparse/sparse_matrix.hpp"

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
std::vector<std::vector<double>> find_extreme_cells(const CellPlan& plan, const Geometry& geometry) {
    const CellSpec& spec = plan.spec;
    if (spec.is_uniform()) return spec.parameters_at(0, std::vector<Site>(1));
    std::vector<std::vector<std::vector<double>>> by_batch(plan.layout.cells() / Sites::batch_slots + 1);
    parallel_ranges(plan.layout.cells(), Sites::batch_slots, [&](std::int64_t begin, std::int64_t end) {
        std::vector<int> cells(end - begin);
        std::iota(cells.begin(), cells.end(), begin);
        std::vector<std::vector<double>> sets;
        plan.for_each_variant(
            cells, geometry, [&](int variant, auto /*positions*/, std::span<const Site> sites) {
                std::ranges::move(spec.parameters_at(variant, sites), std::back_inserter(sets));
                for (const auto& entry : spec.variants[variant].initial)
                    static_cast<void>(entry.second.finite_at(sites));
            });
        by_batch[begin / Sites::batch_slots] = keep_extremes(sets);
    });
    std::vector<std::vector<double>> candidates;
    for (const auto& sets : by_batch) candidates.insert(candidates.end(), sets.begin(), sets.end());
    return keep_extremes(candidates);
}

bool varies(int parameter, const CellSpec& spec, const std::vector<std::vector<double>>& extremes) {
    const auto has_formula = [&](const CellVariant& variant) {
        return variant.parameters.contains(parameter) && !variant.parameters.at(parameter).is_uniform();
    };
    const auto differs = [&](const std::vector<double>& each) {
        return each[parameter] != extremes[0][parameter];
    };
    return std::ranges::any_of(spec.variants, has_formula) || std::ranges::any_of(extremes, differs);
}

}  // namespace

CellLayout::CellLayout(const Geometry& geometry, const std::function<bool(Slot)>& includes)
    : width_(geometry.numbering().segment_width) {
    const Numbering numbering = geometry.numbering();
    bool are_first = numbering.owned - geometry.nodes() < width_;
    std::vector<unsigned> included(numbering.segments());
    for_each_row({0, numbering.segments()}, [&](int segment) {
        unsigned members = geometry.members(segment);
        for (int lane = 0; lane < width_; ++lane) {
            if ((members >> lane & 1U) != 0 && !includes(segment * width_ + lane)) members &= ~(1U << lane);
        }
        included[segment] = members;
    });
    for (int segment = 0; segment < numbering.segments(); ++segment) {
        const unsigned members = included[segment];
        if (members != 0) segments_.push_back({segment, members});
        are_first = are_first && members == numbering.packed_members(geometry.nodes(), segment);
    }
    cells_ = are_first ? static_cast<int>(geometry.nodes()) : static_cast<int>(segments_.size()) * width_;
    if (are_first) segments_ = std::vector<kernel::GroupSegment>();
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

void CellPlan::for_each_variant(std::span<const int> cells, const Geometry& geometry,
                                const VariantVisit& visit) const {
    std::map<int, std::vector<std::size_t>> by_variant;
    auto latest = by_variant.end();
    for (std::size_t at = 0; at < cells.size(); ++at) {
        if (cells[at] < 0 || layout.slot_of(cells[at]) < 0) continue;
        const int variant = variant_of_cell.empty() ? 0 : variant_of_cell[cells[at]];
        if (latest == by_variant.end() || latest->first != variant)
            latest = by_variant.try_emplace(variant).first;
        latest->second.push_back(at);
    }
    for (const auto& [variant, positions] : by_variant) {
        std::vector<Site> sites(spec.variants[variant].is_uniform() ? 1 : positions.size());
        for (std::size_t at = 0; at < sites.size(); ++at)
            sites[at] = geometry.site(layout.slot_of(cells[positions[at]]));
        visit(variant, positions, sites);
    }
}

double CellPlan::device_bytes(const VectorShape& shape) const {
    const double numbers = static_cast<double>(layout.cells()) * (program.words() - 1) +
                           2.0 * VoltageTable::rows * program.table.padded_columns(shape.table_group);
    return numbers * static_cast<double>(scalar_bytes(program.precision)) +
           static_cast<double>(layout.segments().size() * sizeof(kernel::GroupSegment));
}

CellPlan plan_cells(const CellSpec& spec, CellLayout layout, const std::function<int(Slot)>& variant_of,
                    const Geometry& geometry, const CompilerOptions& options) {
    CellPlan plan{.spec = spec, .layout = std::move(layout), .kind = {.ode = spec.ode}};
    plan.variant_of_cell.resize(spec.variants.size() > 1 ? plan.layout.cells() : 0);
    for (int cell = 0; cell < std::ssize(plan.variant_of_cell); ++cell) {
        if (const Slot slot = plan.layout.slot_of(cell); slot >= 0)
            plan.variant_of_cell[cell] = variant_of(slot);
    }
    const std::vector<std::vector<double>> examples = find_extreme_cells(plan, geometry);
    for (int index = 0; index < spec.ode.inputs.parameters; ++index) {
        if (varies(index, spec, examples)) plan.kind.varying_parameters.push_back(index);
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
