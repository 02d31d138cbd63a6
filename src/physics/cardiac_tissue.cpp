#include "physics/cardiac_tissue.hpp"

#include <algorithm>

#include "base/log.hpp"

namespace tecido {

CardiacKernels::CardiacKernels(Device& device, const CardiacPlan& plan)
    : tissue(load_tissue_kernels(device, plan.precision(), plan.diffusion.rates.arms)) {
    if (plan.diffusion.is_implicit())
        implicit = load_implicit_kernels(device, plan.precision(), plan.diffusion.rates.arms);
    if (plan.extracellular)
        elliptic = load_elliptic_kernels(device, plan.precision(),
                                         plan.extracellular->elliptic.levels[0].couplings.arms);
    for (const CellPlan& cells : plan.cells)
        steps.push_back(load_step_kernel(device, cells.program, plan.fused_arms()));
}

CardiacTissue::CardiacTissue(Device& device, const CardiacPlan& plan, const Geometry& geometry,
                             const CardiacKernels& kernels)
    : device_(device),
      plan_(plan),
      geometry_(geometry),
      stages_(device, plan.precision(), plan.diffusion, geometry.numbering(), plan.step_ms,
              kernels.tissue.diffuse),
      rates_(device, plan.precision(), plan.diffusion.rates),
      stimulus_(device, plan.precision(), kernels.tissue.scatter, geometry.numbering().owned, plan.stimuli),
      beats_(device, plan.precision(), kernels.tissue.sample_rest, geometry.numbering().owned, plan.beats),
      failure_(upload_array(device, std::vector{kernel::no_failure})) {
    std::vector<StartingStates> starts(plan.cells.begin(), plan.cells.end());
    for (std::size_t kind = 0; kind < plan.cells.size(); ++kind) {
        if (plan.prepacing) starts[kind].prepace(device, geometry, plan.compiler, *plan.prepacing);
        groups_.emplace_back(device, plan.cells[kind], starts[kind], geometry, kernels.steps[kind],
                             kernels.tissue.repeat);
    }
    if (plan.diffusion.is_implicit())
        implicit_.emplace(device, plan.precision(), plan.diffusion, geometry.numbering(), plan.step_ms,
                          kernels.implicit);
    for (int count = 2; count > 0; --count) {
        voltages_.emplace_back(device, plan.precision(), geometry.numbering().owned,
                               geometry.numbering().ghosts_each_side);
    }
    set_initial_voltage(starts);
    if (plan.extracellular)
        extracellular_.emplace(device, plan.precision(), *plan.extracellular, kernels.tissue,
                               kernels.elliptic);
    update_potential();
    device.synchronize();
}

void CardiacTissue::set_initial_voltage(const std::vector<StartingStates>& starts) {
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
            std::vector<Site> sites(uniform ? 1 : 0);
            for (Slot at = 0; at < std::ssize(voltages_mV); ++at) {
                if (cells.layout.cell_of(first + at) < 0) continue;
                own.push_back(at);
                if (!uniform) sites.push_back(geometry_.site(first + at));
            }
            const std::vector<std::vector<double>> inputs = starts[kind].inputs_at(sites);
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

void CardiacTissue::step() {
    if (!failed_solve_) queue_step();
    ++steps_;
    update_potential();
}

void CardiacTissue::update_potential() {
    if (extracellular_ && !failed_solve_)
        note(extracellular_->update(steps_, plan_.step_ms, voltage_mV().data(), rates_.data()),
             "the extracellular potential", steps_);
}

void CardiacTissue::note(const SolveReport& solve, const char* name, std::int64_t step) {
    if (!solve.converged)
        failed_solve_ = {
            .time_ms = static_cast<double>(step) * plan_.step_ms, .variable = name, .solve = solve};
}

void CardiacTissue::queue_step() {
    const void* before = voltage_mV().data();
    current_ = 1 - current_;
    const kernel::StepArguments arguments{
        .before = before,
        .after = voltage_mV().data(),
        .stimulus = stimulus_.for_step(steps_, plan_.step_ms),
        .step = static_cast<unsigned>(steps_),
        .start_ms = time_ms(),
        .step_ms = plan_.step_ms,
        .failure = reinterpret_cast<kernel::FailureCode*>(failure_.get()),
        .step_code = static_cast<kernel::FailureCode>(steps_ - checked_steps_) << kernel::failure_step_shift,
        .diffusion = implicit_
                         ? kernel::StageData{.input = implicit_->current().data(), .rates = rates_.data()}
                         : stages_.queue_early_stages(before, rates_.data()),
        .beats = beats_.data(),
    };
    for (const CellGroup& group : groups_) group.step(arguments, steps_ % 2 == 1);
    if (implicit_)
        note(implicit_->finish_step(arguments,
                                    extracellular_ ? extracellular_->potential_mV().data() : nullptr),
             "implicit diffusion", steps_ + 1);
    beats_.after_step(steps_, plan_.step_ms, arguments.before, arguments.after);
}

std::optional<Failure> CardiacTissue::check() {
    kernel::FailureCode code = 0;
    device_.download(&code, failure_.get(), sizeof code);
    if (code == kernel::no_failure) {
        checked_steps_ = steps_;
        return failed_solve_;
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
