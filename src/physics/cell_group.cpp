#include "physics/cell_group.hpp"

#include <algorithm>

namespace tecido {

CellGroup::CellGroup(Device& device, const CellPlan& plan, const StartingStates& start,
                     const Geometry& geometry, Kernel step, const Kernel& repeat)
    : plan_(plan),
      shape_(device.shape(plan.program.precision)),
      step_(std::move(step)),
      store_(device, plan.program, plan.layout.cells()) {
    if (!plan.layout.segments().empty()) segments_ = upload_array(device, plan.layout.segments());
    if (plan.spec.is_uniform()) {
        const ScalarArray tile(device, plan.program.precision,
                               store_.pack(start.inputs_at(std::vector<Site>(shape_.tile))));
        const kernel::RepeatArguments arguments{store_.words().data(), tile.data(),
                                                static_cast<kernel::Index>(tile.size())};
        repeat(&arguments, {.items = store_.cells() / shape_.tile, .cost = arguments.period});
        device.synchronize();
        return;
    }
    // Padding is advanced along with real cells, so it starts as a copy of one.
    int real_cell = 0;
    while (plan.layout.slot_of(real_cell) < 0) ++real_cell;
    for (int first = 0; first < store_.cells(); first += CellStore::part_cells) {
        std::vector<Site> sites;
        for (int cell = first; cell < std::min(first + CellStore::part_cells, store_.cells()); ++cell) {
            if (plan.layout.slot_of(cell) >= 0) real_cell = cell;
            sites.push_back(geometry.site(plan.layout.slot_of(real_cell)));
        }
        store_.write(first, start.inputs_at(sites));
    }
}

void CellGroup::step(kernel::StepArguments arguments, bool backwards) const {
    arguments.cells = store_.words().data();
    arguments.segments = reinterpret_cast<const kernel::GroupSegment*>(segments_.get());
    arguments.count = plan_.layout.cells();
    arguments.cell = store_.shared();
    const int cost = static_cast<int>(
        std::min(1e6, 40 + 1.0 * plan_.program.increments.graph.size() * plan_.program.substeps));
    step_(&arguments, {(arguments.count + shape_.lanes - 1) / shape_.lanes, backwards, cost});
}

void CellGroup::read_recorded(std::span<const float> voltage_mV, double time_ms,
                              std::span<std::vector<float>> fields) const {
    const Ode& ode = plan_.spec.ode;
    Interpreter interpreter(ode.recorded, ode.inputs.count());
    for (int first = 0; first < store_.cells(); first += CellStore::part_cells) {
        int cell = first;
        for (std::vector<double>& words :
             store_.read(first, std::min(CellStore::part_cells, store_.cells() - first))) {
            const Slot slot = plan_.layout.slot_of(cell++);
            if (slot < 0) continue;
            words[0] = voltage_mV[slot];
            interpreter.set_inputs(plan_.program.inputs_from(words, plan_.kind.inputs, time_ms));
            interpreter.run();
            for (int index = 0; index < std::ssize(fields); ++index)
                fields[index][slot] = static_cast<float>(interpreter.output(index)[0]);
        }
    }
}

}  // namespace tecido
