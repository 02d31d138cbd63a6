#include "physics/cell_plan.hpp"

#include <algorithm>
#include <cmath>

#include "base/log.hpp"

namespace tecido {

std::vector<std::vector<double>> CellSpec::inputs_at(std::span<const Point> points_mm) const {
    std::vector<std::vector<double>> values;
    values.reserve(parameters.size());
    for (const Field& parameter : parameters) values.push_back(parameter.finite_at(points_mm));
    std::vector<std::vector<double>> inputs;
    std::vector<double> own(parameters.size());
    for (std::size_t at = 0; at < points_mm.size(); ++at) {
        for (std::size_t index = 0; index < own.size(); ++index) own[index] = values[index][at];
        inputs.push_back(ode.initial_inputs(own));
    }
    for (const auto& [state, field] : initial) {
        const std::vector<double> given = field.finite_at(points_mm);
        for (std::size_t at = 0; at < points_mm.size(); ++at) inputs[at][state] = given[at];
    }
    return inputs;
}

bool CellSpec::is_uniform() const {
    return std::ranges::all_of(parameters, &Field::is_uniform) &&
           std::ranges::all_of(initial, [](const auto& entry) { return entry.second.is_uniform(); });
}

CellLayout::CellLayout(const Geometry& geometry, const Zones& zones, const std::vector<bool>& includes)
    : width_(geometry.numbering().segment_width) {
    const Numbering numbering = geometry.numbering();
    const unsigned last = geometry.members(numbering.segments() - 1);
    const std::int64_t padding = numbering.owned - geometry.nodes();
    if (std::ranges::count(includes, false) == 0 && padding < width_ &&
        last == (1U << (width_ - padding)) - 1) {
        cells_ = static_cast<int>(geometry.nodes());
        return;
    }
    for (int segment = 0; segment < numbering.segments(); ++segment) {
        unsigned members = geometry.members(segment);
        for (int lane = 0; lane < width_; ++lane) {
            if (!includes[zones.zone_of(segment * width_ + lane)]) members &= ~(1U << lane);
        }
        if (members != 0) segments_.push_back({segment, members});
    }
    cells_ = static_cast<int>(segments_.size()) * width_;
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

double CellPlan::device_bytes(const VectorShape& shape) const {
    const double numbers = static_cast<double>(layout.cells()) * (program.words() - 1) +
                           2.0 * VoltageTable::rows * program.table.padded_columns(shape.table_group);
    return numbers * static_cast<double>(scalar_bytes(program.precision)) +
           static_cast<double>(layout.segments().size() * sizeof(kernel::GroupSegment));
}

CellPlan plan_cells(const CellSpec& spec, CellLayout layout, const Geometry& geometry,
                    const CompilerOptions& options) {
    CellPlan plan{.spec = spec, .layout = std::move(layout), .kind = {.ode = spec.ode}};
    // Where parameters vary, cells spread through the tissue stand for the rest.
    constexpr int most_examples = 256;
    std::vector<Point> examples_mm;
    for (std::int64_t cell = 0; cell < plan.layout.cells(); cell += 1 + plan.layout.cells() / most_examples) {
        while (cell < plan.layout.cells() && plan.layout.slot_of(static_cast<int>(cell)) < 0) ++cell;
        if (cell < plan.layout.cells())
            examples_mm.push_back(geometry.position_mm(plan.layout.slot_of(static_cast<int>(cell))));
    }
    std::vector<double> typical;
    std::vector<std::size_t> extremes;
    std::vector<std::vector<double>> values;
    for (int index = 0; index < std::ssize(spec.parameters); ++index) {
        values.push_back(spec.parameters[index].finite_at(examples_mm));
        typical.push_back(values.back()[examples_mm.size() / 2]);
        if (spec.parameters[index].is_uniform()) continue;
        plan.kind.varying_parameters.push_back(index);
        extremes.push_back(std::ranges::min_element(values.back()) - values.back().begin());
        extremes.push_back(std::ranges::max_element(values.back()) - values.back().begin());
    }
    // The model's own initial state is surveyed, since a given one may be halfway through a beat.
    plan.kind.inputs = spec.ode.initial_inputs(typical);
    for (const std::size_t example : std::set(extremes.begin(), extremes.end())) {
        std::vector<double> parameters;
        parameters.reserve(values.size());
        for (const std::vector<double>& each : values) parameters.push_back(each[example]);
        plan.kind.extreme_inputs.push_back(spec.ode.initial_inputs(parameters));
    }
    for (int state = 0; state < spec.ode.inputs.states; ++state) {
        if (state != CellInputs::voltage && spec.initial.contains(state))
            plan.kind.initial_states_vary = true;
        if (!std::isfinite(plan.kind.inputs[state])) {
            throw InputError({spec.ode.source, 0, spec.ode.state_names[state]},
                             "the initial value is not finite. Correct it.");
        }
    }
    plan.analysis = analyse_cell(plan.kind, options);
    if (uses_input(plan.analysis.rates, spec.ode.inputs.time())) {
        warn(fmt::format(
            "{}: the equations still depend on time. If the model has a stimulus of its own, name it in "
            "model.stimulus to switch it off.",
            spec.ode.source));
    }
    return plan;
}

}  // namespace tecido
