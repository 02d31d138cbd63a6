#include "physics/cell_group.hpp"

#include <algorithm>

namespace tecido {

namespace {

/// Cells moved between host and device at a time: a multiple of every tile.
constexpr int part_cells = 1 << 14;

int round_up(int count, int multiple) { return (count + multiple - 1) / multiple * multiple; }

}  // namespace

CellGroup::CellGroup(Device& device, const CellPlan& plan, const Geometry& geometry, Kernel step,
                     const Kernel& repeat)
    : plan_(plan), shape_(device.shape(plan.program.precision)), step_(std::move(step)) {
    const CellProgram& program = plan.program;
    const int cells = round_up(plan.layout.cells(), shape_.tile);
    words_ = ScalarArray(device, program.precision, offset_of(cells, 1));
    uniforms_ = ScalarArray(device, program.precision, program.uniforms);
    table_ = ScalarArray(device, program.precision, program.table.interleave(shape_.table_group));
    if (!plan.layout.segments().empty()) segments_ = upload_array(device, plan.layout.segments());

    if (plan.spec.is_uniform()) {
        const ScalarArray tile(device, program.precision,
                               pack(plan.spec.inputs_at(std::vector<Point>(shape_.tile))));
        const kernel::RepeatArguments arguments{words_.data(), tile.data(),
                                                static_cast<kernel::Index>(tile.size())};
        repeat(&arguments, {.items = cells / shape_.tile, .cost = arguments.period});
        device.synchronize();
        return;
    }
    // Padding is advanced along with real cells, so it starts as a copy of one.
    int real_cell = 0;
    while (plan.layout.slot_of(real_cell) < 0) ++real_cell;
    for (int first = 0; first < cells; first += part_cells) {
        std::vector<Point> points_mm;
        for (int cell = first; cell < std::min(first + part_cells, cells); ++cell) {
            if (plan.layout.slot_of(cell) >= 0) real_cell = cell;
            points_mm.push_back(geometry.position_mm(plan.layout.slot_of(real_cell)));
        }
        words_.write(offset_of(first, 1), pack(plan.spec.inputs_at(points_mm)));
    }
}

kernel::Offset CellGroup::offset_of(int cell, int word) const {
    const kernel::Offset tile = shape_.tile;
    return (cell / tile * (plan_.program.words() - 1) + word - 1) * tile + cell % tile;
}

std::vector<double> CellGroup::pack(const std::vector<std::vector<double>>& inputs) const {
    std::vector<double> packed(offset_of(static_cast<int>(inputs.size()), 1));
    for (int cell = 0; cell < std::ssize(inputs); ++cell) {
        const std::vector<double> words = plan_.program.words_from(inputs[cell]);
        for (int word = 1; word < std::ssize(words); ++word) packed[offset_of(cell, word)] = words[word];
    }
    return packed;
}

void CellGroup::step(kernel::StepArguments arguments, bool backwards) const {
    arguments.cells = words_.data();
    arguments.segments = reinterpret_cast<const kernel::GroupSegment*>(segments_.get());
    arguments.count = plan_.layout.cells();
    arguments.cell = {uniforms_.data(), table_.data(table_.size() / 2)};
    const int cost = static_cast<int>(
        std::min(1e6, 40 + 1.0 * plan_.program.increments.graph.size() * plan_.program.substeps));
    step_(&arguments, {round_up(arguments.count, shape_.lanes) / shape_.lanes, backwards, cost});
}

void CellGroup::read_recorded(std::span<const float> voltage_mV, double time_ms,
                              std::span<std::vector<float>> fields) const {
    const Ode& ode = plan_.spec.ode;
    const int cells = round_up(plan_.layout.cells(), shape_.tile);
    Interpreter interpreter(ode.recorded, ode.inputs.count());
    std::vector<double> words(plan_.program.words());
    for (int first = 0; first < cells; first += part_cells) {
        const int count = std::min(part_cells, cells - first);
        const std::vector<double> stored = words_.read(offset_of(first, 1), offset_of(count, 1));
        for (int cell = 0; cell < count; ++cell) {
            const Slot slot = plan_.layout.slot_of(first + cell);
            if (slot < 0) continue;
            words[0] = voltage_mV[slot];
            for (int word = 1; word < std::ssize(words); ++word) words[word] = stored[offset_of(cell, word)];
            interpreter.set_inputs(plan_.program.inputs_from(words, plan_.kind.inputs, time_ms));
            interpreter.run();
            for (int index = 0; index < std::ssize(fields); ++index)
                fields[index][slot] = static_cast<float>(interpreter.output(index)[0]);
        }
    }
}

}  // namespace tecido
