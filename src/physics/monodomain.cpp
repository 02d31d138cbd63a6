#include "physics/monodomain.hpp"

#include <algorithm>

#include "base/log.hpp"

namespace tecido {

MonodomainKernels::MonodomainKernels(Device& device, const MonodomainPlan& plan)
    : tissue(load_tissue_kernels(device, plan.precision, plan.stencil.arms)) {
    for (const CellPlan& cells : plan.cells)
        steps.push_back(load_step_kernel(device, cells.program, plan.stencil.arms));
}

Monodomain::Monodomain(Device& device, const MonodomainPlan& plan, const Geometry& geometry,
                       const MonodomainKernels& kernels)
    : device_(device),
      plan_(plan),
      geometry_(geometry),
      diffuse_(kernels.tissue.diffuse),
      stencil_(device, plan.precision, plan.stencil),
      stimulus_(device, plan.precision, kernels.tissue.scatter, geometry.numbering().owned, plan.stimuli),
      beats_(device, plan.precision, kernels.tissue.sample_rest, geometry.numbering().owned, plan.beats),
      failure_(upload_array(device, std::vector{kernel::no_failure})) {
    std::vector<StartingStates> starts(plan.cells.begin(), plan.cells.end());
    for (std::size_t kind = 0; kind < plan.cells.size(); ++kind) {
        if (plan.prepacing) starts[kind].prepace(device, geometry, plan.compiler, *plan.prepacing);
        groups_.emplace_back(device, plan.cells[kind], starts[kind], geometry, kernels.steps[kind],
                             kernels.tissue.repeat);
    }
    // Sub-steps alternate between two arrays, while the measurements still need the step's first.
    for (int count = plan.diffusion_substeps > 1 ? 3 : 2; count > 0; --count) {
        voltages_.emplace_back(device, plan.precision, geometry.numbering().owned,
                               geometry.numbering().ghosts_each_side);
    }
    set_initial_voltage(starts);
    device.synchronize();
}

void Monodomain::set_initial_voltage(const std::vector<StartingStates>& starts) {
    constexpr Slot part = 1 << 16;
    const Slot slots = geometry_.numbering().owned;
    for (Slot first = 0; first < slots; first += part) {
        // Padding rests too, since vector lanes advance cells there.
        std::vector<double> voltages_mV(std::min(part, slots - first),
                                        plan_.cells[0].kind.inputs[CellInputs::voltage]);
        for (std::size_t kind = 0; kind < starts.size(); ++kind) {
            const CellPlan& cells = plan_.cells[kind];
            const bool uniform = cells.spec.is_uniform();
            std::vector<Slot> own;
            std::vector<Point> points_mm(uniform ? 1 : 0);
            for (Slot at = 0; at < std::ssize(voltages_mV); ++at) {
                if (cells.layout.cell_of(first + at) < 0) continue;
                own.push_back(at);
                if (!uniform) points_mm.push_back(geometry_.position_mm(first + at));
            }
            const std::vector<std::vector<double>> inputs = starts[kind].inputs_at(points_mm);
            for (std::size_t at = 0; at < own.size(); ++at)
                voltages_mV[own[at]] = inputs[uniform ? 0 : at][CellInputs::voltage];
        }
        if (plan_.beats.from_ms == 0 && std::ranges::max(voltages_mV) > plan_.beats.threshold_mV) {
            warn(
                "some nodes start above output.activation_threshold, and count as activated only when they "
                "next cross it.");
        }
        for (ScalarArray& array : voltages_) array.write(first, voltages_mV);
        beats_.start(first, voltages_mV);
    }
}

void Monodomain::step() {
    const double diffusion_step_ms = plan_.step_ms / plan_.diffusion_substeps;
    const int start = current_;
    const auto next_after = [&](int array) {
        const int next = (array + 1) % static_cast<int>(voltages_.size());
        return next == start ? (next + 1) % static_cast<int>(voltages_.size()) : next;
    };
    for (int substep = 1; substep < plan_.diffusion_substeps; ++substep) {
        const int next = next_after(current_);
        const kernel::DiffuseArguments arguments{voltages_[current_].data(), voltages_[next].data(),
                                                 diffusion_step_ms, stencil_.data()};
        const int items = geometry_.numbering().owned / device_.shape(plan_.precision).lanes;
        diffuse_(&arguments, {items, substep % 2 == 0, 3 * plan_.stencil.arms});
        current_ = next;
    }
    const int last = next_after(current_);
    const kernel::StepArguments arguments{
        .before = voltages_[start].data(),
        .input = voltages_[current_].data(),
        .after = voltages_[last].data(),
        .stimulus = stimulus_.for_step(steps_, plan_.step_ms),
        .step = static_cast<unsigned>(steps_),
        .start_ms = time_ms(),
        .step_ms = plan_.step_ms,
        .steps_per_ms = 1 / plan_.step_ms,
        .diffusion_share = 1.0 / plan_.diffusion_substeps,
        .failure = reinterpret_cast<kernel::FailureCode*>(failure_.get()),
        .step_code = static_cast<kernel::FailureCode>(steps_ - checked_steps_) << kernel::failure_step_shift,
        .stencil = stencil_.data(),
        .beats = beats_.data(),
    };
    for (const CellGroup& group : groups_) group.step(arguments, steps_ % 2 == 1);
    beats_.after_step(steps_, plan_.step_ms, arguments.before, arguments.after);
    previous_ = start;
    current_ = last;
    ++steps_;
}

std::optional<Failure> Monodomain::check() {
    kernel::FailureCode code = 0;
    device_.download(&code, failure_.get(), sizeof code);
    if (code == kernel::no_failure) {
        checked_steps_ = steps_;
        return std::nullopt;
    }
    const auto step = checked_steps_ + static_cast<std::int64_t>(code >> kernel::failure_step_shift);
    const auto slot = static_cast<Slot>(code >> kernel::failure_slot_shift & 0x7FFFFFFFU);
    const std::size_t state = code & ((1U << kernel::failure_slot_shift) - 1);
    const Ode& ode = std::ranges::find_if(plan_.cells, [&](const CellPlan& cells) {
                         return cells.layout.cell_of(slot) >= 0;
                     })->spec.ode;
    return Failure{static_cast<double>(step + 1) * plan_.step_ms, geometry_.position_mm(slot),
                   ode.state_names[state], ode.source};
}

}  // namespace tecido
