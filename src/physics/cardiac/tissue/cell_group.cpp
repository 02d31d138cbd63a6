#include "physics/cardiac/tissue/cell_group.hpp"

#include <algorithm>

namespace tecido {

CellGroup::CellGroup(const Share& share, const CellPlan& plan, const StartingStates& start,
                     const Geometry& geometry, StepKernel step, const Kernel<kernel::RepeatArguments>& repeat)
    : plan_(plan),
      shape_(share.device().shape(plan.program.precision)),
      slots_(share.own()),
      cells_(plan.layout.cells_in(slots_)),
      step_(std::move(step)),
      store_(share.device(), plan.program, cells_) {
    if (cells_.empty()) return;
    Device& device = share.device();
    const IndexRange stored = store_.range();
    const int width = geometry.numbering().segment_width;
    if (!plan.layout.segments().empty())
        segments_ = upload_range(device, plan.layout.segments(), cells_.begin / width, cells_.end / width);
    // Padding is advanced along with real cells, so it starts as a copy of one.
    int real_cell = cells_.begin;
    while (plan.layout.slot_of(real_cell) < 0) ++real_cell;
    std::vector<double> inputs;
    start.for_each_start({real_cell, real_cell + 1},
                         [&](std::size_t, const std::vector<double>& own) { inputs = own; });
    const ScalarArray tile(device, plan.program.precision, store_.pack(std::vector(shape_.tile, inputs)));
    const kernel::RepeatArguments arguments{store_.words().data(), tile.data(),
                                            static_cast<kernel::Index>(tile.size())};
    repeat(arguments, {.items = store_.cells() / shape_.tile,
                       .cost = arguments.period,
                       .first = stored.begin / shape_.tile});
    device.synchronize();
    write_varying_words(start, plan.program.words_from(inputs));
}

void CellGroup::write_varying_words(const StartingStates& start, std::span<const double> usual) {
    const CellProgram& program = plan_.program;
    const int first_word = start.states_vary() ? 1 : program.changing_words();
    const int words = program.words() - first_word;
    if (words == 0) return;
    const int round_cells = 4 * program.words() / words * CellStore::part_cells;
    for (int first = store_.range().begin; first < store_.range().end; first += round_cells) {
        const IndexRange cells = store_.range().within({first, first + round_cells});
        std::vector<std::vector<double>> columns;
        for (const double value : usual.subspan(first_word)) columns.emplace_back(cells.size(), value);
        start.for_each_start(cells, [&](std::size_t at, const std::vector<double>& inputs) {
            const std::vector<double> own = program.words_from(inputs);
            for (int word = 0; word < words; ++word) columns[word][at] = own[first_word + word];
        });
        for (int word = 0; word < words; ++word) store_.write_word(first_word + word, first, columns[word]);
    }
}

void CellGroup::complete(kernel::StepArguments& arguments) const {
    arguments.cells = store_.words().data();
    arguments.segments = reinterpret_cast<const kernel::GroupSegment*>(segments_.get());
    arguments.count = plan_.layout.cells();
    arguments.cell = store_.shared();
}

int CellGroup::cost() const {
    return static_cast<int>(
        std::min(1e6, 40 + 1.0 * plan_.program.increments.graph.size() * plan_.program.substeps));
}

Launch CellGroup::launch(IndexRange slots, bool backwards) const {
    const IndexRange cells = plan_.layout.cells_in(slots);
    return {.items = (cells.size() + shape_.lanes - 1) / shape_.lanes,
            .backwards = backwards,
            .cost = cost(),
            .first = cells.begin / shape_.lanes};
}

void CellGroup::step(const kernel::StepArguments& common, IndexRange slots) const {
    kernel::StepArguments own = common;
    complete(own);
    if (const Launch some = launch(slots, common.step % 2 == 1); some.items > 0) step_(own, some);
}

void CellGroup::read_recorded(std::span<const float> voltage_mV, double time_ms,
                              std::span<std::vector<float>> fields) const {
    const Ode& ode = plan_.spec.ode;
    Interpreter interpreter(ode.recorded, ode.inputs.count());
    const IndexRange stored = store_.range();
    for (int first = stored.begin; first < stored.end; first += CellStore::part_cells) {
        int cell = first;
        for (std::vector<double>& words :
             store_.read(first, std::min(CellStore::part_cells, stored.end - first))) {
            const Slot slot = plan_.layout.slot_of(cell++);
            if (!slots_.contains(slot)) continue;
            words[0] = voltage_mV[slot - slots_.begin];
            interpreter.set_inputs(plan_.program.inputs_from(words, plan_.kind.inputs, time_ms));
            interpreter.run();
            for (int index = 0; index < std::ssize(fields); ++index)
                fields[index][slot - slots_.begin] = static_cast<float>(interpreter.output(index)[0]);
        }
    }
}

}  // namespace tecido
