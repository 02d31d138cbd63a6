#include "physics/cardiac/tissue/cardiac_tissue.hpp"

#include <algorithm>
#include <cmath>

#include "base/log.hpp"
#include "physics/cardiac/purkinje/purkinje_system.hpp"
#include "physics/cardiac/tissue/cell_checkpoint.hpp"
#include "physics/cardiac/tissue/cells_only.hpp"
#include "physics/cardiac/tissue/fixed_stepper.hpp"
#include "physics/cardiac/tissue/implicit_stepper.hpp"

namespace tecido {

CardiacKernels::CardiacKernels(const Part& part, const CardiacPlan& plan)
    : tissue(plan.diffusion.rates.arms), repeat(tissue.repeat), steps(plan.cells.size()) {
    Device& device = part.device;
    const Precision precision = plan.precision();
    const int arms = plan.diffusion.rates.arms;
    ModuleLoader loader;
    loader.add(device, precision, tissue);
    if (plan.diffusion.is_implicit()) implicit = loader.add(device, precision, ImplicitKernels(arms));
    if (plan.extracellular)
        elliptic = loader.add(device, precision,
                              EllipticKernels(plan.extracellular->elliptic.levels[0].couplings.arms));
    if (const SparingPlan* spared = plan.sparing())
        sparing = {loader.add(device, precision, SparingKernels(spared->inside_rates.arms)),
                   loader.add(device, precision, SparingKernels(arms))};
    if (part.cell_device != nullptr)
        repeat = loader.add(*part.cell_device, precision, TissueKernels(arms)).repeat;
    if (plan.purkinje) purkinje = std::make_shared<PurkinjeKernels>(device, *plan.purkinje);
    Device* for_cells = part.cell_group.empty() ? &device : part.cell_device;
    for (std::size_t kind = 0; for_cells != nullptr && kind < steps.size(); ++kind) {
        const CellPlan& cells = plan.cells[kind];
        if (!plan.beats.variables.empty())
            transients.push_back(add_transient_kernel(loader, device, cells, plan.beats));
        if (cells.long_program) {
            local_steps.push_back(
                add_local_step_kernels(loader, device, cells.program, *cells.long_program, arms));
        } else {
            steps[kind] = add_step_kernel(loader, *for_cells, cells.program, plan.fused_arms());
        }
    }
    loader.load();
}

namespace {

std::vector<PulseTrain> all_pulses(const CardiacPlan& plan, const std::vector<StimulusSites>& stimuli) {
    std::vector<PulseTrain> trains;
    const auto add = [&](const std::vector<StimulusSites>& groups) {
        for (const StimulusSites& sites : groups) {
            for (const StimulusSites::Member& member : sites.members) trains.push_back(member.pulses);
        }
    };
    add(stimuli);
    if (plan.extracellular) add(plan.extracellular->electrodes);
    // A junction may fire at any time.
    if (plan.purkinje) trains.push_back({.duration_ms = 1e15});
    return trains;
}

std::unique_ptr<TissueStepper> choose_stepper(const SteppedTissue& tissue, const CardiacKernels& kernels) {
    if (tissue.plan.local_steps) return make_local_stepper(tissue, kernels.local_steps);
    if (!kernels.implicit) return std::make_unique<FixedStepper>(tissue);
    if (!tissue.share.part().cell_group.empty()) return make_hybrid_stepper(tissue, *kernels.implicit);
    return std::make_unique<ImplicitStepper>(tissue, *kernels.implicit);
}

/// Both operators of a bidomain read the same V.
Share share_of_tissue(const Part& part, const CardiacPlan& plan, const Geometry& geometry) {
    const IndexRange own = take_slots(part, geometry);
    const IndexRange reach = plan.diffusion.rates.reach_of(own);
    return {part, plan.precision(), own,
            plan.sparing() == nullptr ? reach : reach.around(plan.sparing()->inside_rates.reach_of(own))};
}

std::unique_ptr<ExtracellularSpace> choose_space(const Share& share, const CardiacPlan& plan,
                                                 const CardiacKernels& kernels) {
    if (!plan.extracellular) return nullptr;
    const EllipticKernels& elliptic = kernels.elliptic.value();
    if (kernels.sparing)
        return std::make_unique<SparingSpace>(share, *plan.extracellular, kernels.tissue, elliptic,
                                              *kernels.sparing);
    return std::make_unique<ExtracellularSpace>(share, *plan.extracellular, kernels.tissue, elliptic);
}

}  // namespace

CardiacTissue::CardiacTissue(const Part& part, const CardiacPlan& plan, const Geometry& geometry,
                             const CardiacKernels& kernels, const StateSource* saved)
    : share_(share_of_tissue(part, plan, geometry)),
      cell_share_(part.cell_group.empty() ? share_ : hybrid_cell_share(share_)),
      plan_(plan),
      geometry_(geometry),
      rates_(part.device, plan.precision(), plan.diffusion.rates, share_.own()),
      beats_(share_, kernels.tissue, plan.beats, all_pulses(plan, plan.stimuli)),
      voltages_{share_.ghosted_array(), share_.ghosted_array()},
      failure_(cell_share_.device(), std::vector{kernel::no_failure}) {
    if (plan.front_rates)
        front_rates_.emplace(part.device, plan.precision(), *plan.front_rates, share_.own());
    std::vector<StartingStates> starts;
    for (std::size_t kind = 0; kind < plan.cells.size(); ++kind) {
        starts.emplace_back(plan.cells[kind], geometry);
        if (plan.prepacing && saved == nullptr)
            starts[kind].prepace(part.device, plan.compiler, *plan.prepacing);
        groups_.emplace_back(cell_share_, plan.cells[kind], starts[kind], geometry, kernels.steps[kind],
                             kernels.repeat);
    }
    stepper_ = choose_stepper({share_, cell_share_, plan, groups_, kernels.tissue, plan.stimuli}, kernels);
    set_initial_voltage(starts);
    extracellular_ = choose_space(share_, plan, kernels);
    if (!kernels.transients.empty()) transients_.emplace(share_, groups_, kernels.transients, plan.beats);
    if (transients_ && saved == nullptr) transients_->after_step(-1, step_arguments(0, 0));
    start(kernels, saved);
}

void CardiacTissue::start(const CardiacKernels& kernels, const StateSource* saved) {
    if (saved != nullptr) restore(*saved);
    stepper_->start(steps_, voltage_mV());
    for (const ScalarArray& array : voltages_) share_.exchange(array.data());
    update_potential();
    if (plan_.purkinje)
        purkinje_ = std::make_unique<PurkinjeSystem>(*this, *plan_.purkinje, *kernels.purkinje, saved);
    share_.device().synchronize();
}

void CardiacTissue::restart(const CardiacKernels& kernels, const StateSource& saved,
                            std::vector<StimulusSites> stimuli) {
    stimuli.insert(stimuli.begin(), plan_.stimuli.begin(), plan_.stimuli.end());
    purkinje_.reset();
    stepper_.reset();
    stepper_ = choose_stepper({share_, cell_share_, plan_, groups_, kernels.tissue, stimuli}, kernels);
    beats_.expect(all_pulses(plan_, stimuli));
    start(kernels, &saved);
}

CardiacTissue::~CardiacTissue() = default;

void CardiacTissue::save(StateSink& sink) const {
    sink.put_numbers("time_ms", std::array{time_ms()});
    sink.put("V", voltage_mV());
    save_cells(groups_, cell_share_, sink);
    beats_.save(sink);
    if (transients_) transients_->save(sink);
    stepper_->save(sink);
    if (extracellular_) extracellular_->save(sink, plan_.step_ms);
    if (purkinje_) purkinje_->save(sink);
}

void CardiacTissue::restore(const StateSource& source) {
    const double saved_ms = source.numbers("time_ms").at(0);
    const double steps = in_steps(saved_ms, plan_.step_ms);
    if (steps != std::floor(steps))
        throw InputError(
            {.key = "time.step"},
            "the checkpoint's time, {:.12g} ms, is no whole number of steps of {:.6g} ms. Give a "
            "step that divides it, or first go on unchanged to a whole millisecond.",
            saved_ms, plan_.step_ms);
    checked_steps_ = steps_ = static_cast<std::int64_t>(steps);
    restore_cells(groups_, cell_share_, geometry_, source);
    for (ScalarArray& array : voltages_) source.take("V", array);
    beats_.restore(CellsOnly(source, plan_), voltage_mV());
    if (transients_) transients_->restore(source);
    stepper_->restore(source);
    if (extracellular_) extracellular_->restore(source, plan_.step_ms);
}

void CardiacTissue::set_initial_voltage(const std::vector<StartingStates>& starts) {
    constexpr Slot part = 1 << 18;
    const Slot slots = share_.own().end;
    const bool is_mapped = plan_.prepacing && plan_.prepacing->activation_ms;
    bool starts_high = false;
    for (Slot first = share_.own().begin; first < slots; first += part) {
        // Padding rests too, since vector lanes advance cells there.
        std::vector<double> voltages_mV(std::min(part, slots - first),
                                        plan_.cells[0].kind.inputs[CellInputs::voltage]);
        std::vector<double> rests_mV = voltages_mV;
        for (std::size_t kind = 0; kind < starts.size(); ++kind) {
            const CellLayout& layout = plan_.cells[kind].layout;
            const IndexRange cells = layout.cells_in({first, first + static_cast<int>(voltages_mV.size())});
            starts[kind].for_each_start(cells, [&](std::size_t cell, const std::vector<double>& inputs) {
                const Slot at = layout.slot_of(cells.begin + static_cast<int>(cell)) - first;
                rests_mV[at] = voltages_mV[at] = inputs[CellInputs::voltage];
                const bool is_paced_to_rest =
                    plan_.prepacing && plan_.beats.polarity * rests_mV[at] < plan_.beats.highest_rest_mV;
                if (!plan_.rests.empty() && !is_paced_to_rest) rests_mV[at] = plan_.rests[kind].of(inputs);
            });
        }
        starts_high = starts_high || std::ranges::any_of(voltages_mV, [&](double own_mV) {
                          return plan_.beats.polarity * (own_mV - plan_.beats.threshold_mV.value_or(NAN)) > 0;
                      });
        for (ScalarArray& array : voltages_) array.write(first, voltages_mV);
        beats_.start(first, rests_mV);
        if (is_mapped) beats_.start_in_beats(first, voltages_mV, rests_mV);
    }
    if (share_.team().any(starts_high) && plan_.beats.from_ms == 0 && !is_mapped)
        warn(
            "some nodes start above output.activation_threshold, and count as activated only when they next "
            "cross it.");
}

void CardiacTissue::set_voltage(std::span<const double> values_mV) {
    wake_cells();
    const std::vector<double> before_mV = voltage_mV().read_all();
    std::vector<double> after_mV(before_mV.size());
    std::ranges::transform(values_mV, before_mV, after_mV.begin(),
                           [](double given, double own) { return std::isnan(given) ? own : given; });
    voltages_[1 - current_].write(share_.own().begin, after_mV);
    beats_.observe_jump(voltage_mV().data(), voltages_[1 - current_].data(), time_ms());
    voltages_[current_].write(share_.own().begin, after_mV);
    for (const ScalarArray& array : voltages_) share_.exchange(array.data());
    stepper_->start(steps_, voltage_mV());
    if (extracellular_) extracellular_->start_afresh();
    update_potential();
}

void CardiacTissue::set_state(const std::string& name, std::span<const double> values) {
    wake_cells();
    write_cell_state(groups_, cell_share_, name, values);
    stepper_->start(steps_, voltage_mV());
}

kernel::StepArguments CardiacTissue::step_arguments(std::int64_t step, double start_ms) const {
    return {.before = previous_voltage_mV().data(),
            .after = voltage_mV().data(),
            .step = static_cast<unsigned>(step),
            .start_ms = start_ms,
            .step_ms = plan_.step_ms,
            .failure = failure_.data(),
            .beats = beats_.data(),
            .diffusion = {.rates = rates_.data(),
                          .front = plan_.front.data((front_rates_ ? *front_rates_ : rates_).data(),
                                                    plan_.step_ms / short_steps())}};
}

void CardiacTissue::step() {
    if (!failed_solve_) {
        if (purkinje_) purkinje_->step();
        current_ = 1 - current_;
        beats_.before_step(steps_, plan_.step_ms);
        kernel::StepArguments arguments = step_arguments(steps_, time_ms());
        arguments.step_code = static_cast<kernel::FailureCode>((steps_ - checked_steps_) * short_steps())
                              << kernel::failure_step_shift;
        const auto outside = extracellular_ ? extracellular_->coupling() : ExtracellularSpace::Coupling();
        arguments.outside_current = outside.current;
        arguments.diffusion.front.is_in_field =
            outside.potential_mV != nullptr && plan_.extracellular.value().polarises(time_ms(), plan_.step_ms)
                ? 1
                : 0;
        note(stepper_->step(steps_, arguments, outside.potential_mV), "implicit diffusion", steps_ + 1);
        beats_.after_step(steps_, plan_.step_ms, stepper_->last_span(), arguments.before, arguments.after);
        if (transients_) transients_->after_step(steps_, arguments);
    }
    ++steps_;
    update_potential();
}

void CardiacTissue::update_potential() {
    if (extracellular_ && !failed_solve_)
        extracellular_->update({steps_, plan_.step_ms, voltage_mV().data(), rates_.data()});
    note_extracellular_failure();
}

void CardiacTissue::note_extracellular_failure() {
    if (!extracellular_ || failed_solve_) return;
    if (const auto& failed = extracellular_->failed_solve())
        note(failed->first, "the extracellular potential", failed->second);
}

void CardiacTissue::note(const SolveReport& solve, const char* name, std::int64_t step) {
    if (!solve.converged)
        failed_solve_ = {
            .time_ms = static_cast<double>(step) * plan_.step_ms, .variable = name, .solve = solve};
}

std::optional<Failure> CardiacTissue::check() {
    if (std::optional<Failure> of_trees = purkinje_ ? purkinje_->fibres().check() : std::nullopt)
        return of_trees;
    const kernel::FailureCode code = share_.team().reduce(failure_.at(0), std::ranges::min);
    if (code == kernel::no_failure) {
        checked_steps_ = steps_;
        note_extracellular_failure();
        return failed_solve_;
    }
    const auto step =
        checked_steps_ + static_cast<std::int64_t>(code >> kernel::failure_step_shift) / short_steps();
    const auto slot = static_cast<Slot>(code >> kernel::failure_slot_shift & 0x7FFFFFFFU);
    const std::size_t state = code & ((1U << kernel::failure_slot_shift) - 1);
    const Ode& ode = std::ranges::find_if(plan_.cells, [&](const CellPlan& cells) {
                         return cells.layout.cell_of(slot) >= 0;
                     })->spec.ode;
    return Failure{static_cast<double>(step + 1) * plan_.step_ms, geometry_.position_mm(slot),
                   ode.state_names[state], ode.source};
}

}  // namespace tecido
