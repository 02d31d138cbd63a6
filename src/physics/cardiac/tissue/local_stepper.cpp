#include <algorithm>
#include <cmath>
#include <utility>

#include "physics/cardiac/tissue/fixed_stepper.hpp"
#include "physics/cardiac/tissue/rest_strides.hpp"

namespace tecido {

namespace {

/// A state's change in a span, as a share of its size, times that span, is held below the tolerance times
/// this. So the errors of a beat add up to the least for their cost.
constexpr double state_time_ms = 10;
/// About what the largest GPUs run at once. More would lengthen the launches that find no node busy.
constexpr int busy_threads = 1 << 16;
/// No dV/dt comes near it, so a node that has it for its last becomes busy.
constexpr double alarming_slope = 1e20;

/// Takes each step in short ones where V bends sharply, and skips most reactions where it does not.
///
/// *Busy* nodes go first, through the short steps, while their calm neighbours stand still. *Calm* nodes then
/// take one step, and see the busy ones at their mean over it, so each coupling carries the same charge both
/// ways (Osher and Sanders 1983). A calm node's cell is advanced only once in its *period*, or when its
/// current departs from the forecast; in between, V takes the cell's last rate.
///
/// A *stiff* node is coupled too strongly for a whole step. While it is calm it still takes the short steps
/// of diffusion, at its cell's last rate. Its step then repeats their sum, from its own mean and those around
/// it.
///
/// A node decides from its own values alone, so the result is the same in every partition. A CPU decides for
/// a vector of nodes at a time. See RestStrides for a tissue that is all at rest.
class LocalStepper final : public FixedStepper {
public:
    LocalStepper(const SteppedTissue& tissue, std::span<const LocalStepKernels> kernels);

    SolveReport step(std::int64_t step, kernel::StepArguments arguments,
                     const void* extracellular_mV) override;
    /// Leaves V alone, and makes all nodes busy.
    void wake(std::int64_t step, const kernel::StepArguments& last) override;
    void start(std::int64_t step, const ScalarArray& voltage_mV) override;
    kernel::CurrentInlet open_inlet(const DeviceArray<Slot>& slots) override {
        const kernel::CurrentInlet inlet = FixedStepper::open_inlet(slots);
        return {inlet.field, inlet.currents, paces_.data(), slopes_.data(), alarming_slope};
    }
    void save(StateSink& sink) const override;
    /// Leaves all nodes busy if the source took other steps.
    void restore(const StateSource& source) override;
    [[nodiscard]] int last_span() const override { return span_; }
    [[nodiscard]] StepShares step_shares() const override;

private:
    /// A group that has cells in this part, with the arrays of its kernel::BusyList.
    struct PacedGroup {
        const CellGroup* cells;
        LocalStepKernels kernels;
        CellConstants constants;  ///< of its long program
        int items;
        DeviceArray<kernel::Index> list;
        DeviceArray<kernel::Index> counts;
        DeviceArray<kernel::Offset> total;
        int packed_cells;
        ScalarArray packed;
    };

    [[nodiscard]] kernel::BusyList busy_list(const PacedGroup& group) const {
        return {group.list.data(), group.counts.data() + steps_taken_ % 2,
                group.counts.data() + (steps_taken_ + 1) % 2, group.total.data()};
    }
    /// With several short steps, the front's correction moves to those after the first, when the busy nodes
    /// can tell each other by their rises.
    kernel::FrontData take_front(kernel::StepArguments& whole) const {
        if (plan_.short_steps == 1) return {};
        kernel::FrontData front = std::exchange(whole.diffusion.front, {});
        const double gain = plan_.short_steps / (plan_.short_steps - 1.0);
        front.strength *= gain;
        front.most_per_ms *= gain;
        return front;
    }
    void end_stride_before(std::int64_t step, kernel::StepArguments arguments);
    /// Moves V through `span` steps, of which `step` is the last. It changes the arguments.
    void queue_span(std::int64_t step, int span, kernel::StepArguments& arguments,
                    const kernel::RestTest& test);
    void queue_short_steps(std::int64_t step, const kernel::StepArguments& whole,
                           const kernel::FrontData& front);
    void queue_sweep(std::int64_t step, const kernel::StepArguments& whole, const void* calm_before,
                     const kernel::RestTest& test);
    /// The current of diffusion over a stride.
    [[nodiscard]] kernel::StageData queue_stride_stages(kernel::StepArguments last) const {
        last.step_ms *= span_;
        last.diffusion.front = {};
        return queue_early_stages(last, plan_.stages_of_stride(span_));
    }

    const LocalStepPlan& plan_;
    std::vector<PacedGroup> paced_groups_;
    ScalarArray paces_ = share_.array();
    ScalarArray slopes_ = share_.array();
    ScalarArray reactions_ = share_.array();
    // Empty if a step has one short step.
    std::array<ScalarArray, 2> rises_;
    std::array<ScalarArray, 2> means_;
    Kernel<kernel::StiffStepArguments> stiff_step_;
    DeviceArray<kernel::Index> stiff_items_;
    ScalarArray stiff_currents_;
    RestStrides strides_;
    int span_ = 1;
    std::int64_t steps_taken_ = 0;  ///< with a stride as one
    std::int64_t steps_ = 0;
    std::int64_t steps_in_strides_ = 0;
};

LocalStepper::LocalStepper(const SteppedTissue& tissue, std::span<const LocalStepKernels> kernels)
    : FixedStepper(tissue, tissue.plan.local_steps.value().most_stages()),
      plan_(tissue.plan.local_steps.value()),
      stiff_step_(tissue.kernels.stiff_step),
      strides_(tissue) {
    Device& device = share_.device();
    for (std::size_t kind = 0; kind < groups_.size(); ++kind) {
        const int items = groups_[kind].launch(share_.own()).items;
        if (items == 0) continue;
        const int packed_cells = device.is_gpu() ? plan_.packed_cells(items) : 0;
        paced_groups_.push_back(
            {&groups_[kind],
             kernels[kind],
             {device, groups_[kind].plan().long_program.value()},
             items,
             DeviceArray<kernel::Index>(device, items),
             DeviceArray<kernel::Index>(device, 2),
             DeviceArray<kernel::Offset>(device, 1),
             packed_cells,
             {device, share_.precision(),
              static_cast<std::size_t>(groups_[kind].store().offset_of(packed_cells, 1))}});
    }
    if (plan_.short_steps == 1) return;
    rises_ = {share_.ghosted_array(), share_.ghosted_array()};
    means_ = {share_.ghosted_array(), share_.ghosted_array()};
    const int lanes = device.shape(share_.precision()).lanes;
    std::vector<kernel::Index> items;
    for (const Slot slot : plan_.stiff_slots) {
        if (share_.own().contains(slot) && (items.empty() || items.back() != slot / lanes))
            items.push_back(slot / lanes);
    }
    stiff_items_ = {device, items};
    stiff_currents_ = {device, share_.precision(), items.size() * lanes};
}

SolveReport LocalStepper::step(std::int64_t step, kernel::StepArguments arguments,
                               const void* /*extracellular_mV*/) {
    ++steps_;
    if (strides_.meets_stimulus(step)) end_stride_before(step, arguments);
    if (strides_.goes_beyond(step)) {
        if (strides_.steps_owed(step) == 0) share_.copy(arguments.after, arguments.before);
        span_ = 0;
    } else {
        queue_span(step, strides_.steps_owed(step) + 1, arguments, strides_.test_for(step));
        strides_.judge(step);
    }
    if (span_ != 1) ++steps_in_strides_;
    return {.converged = true};
}

void LocalStepper::end_stride_before(std::int64_t step, kernel::StepArguments arguments) {
    const int owed = strides_.steps_owed(step);
    strides_.interrupt();
    if (owed == 0) return;
    // Both arrays hold the same V, so the step before can still be taken.
    arguments.before = std::exchange(arguments.after, const_cast<void*>(arguments.before));
    --arguments.step;
    arguments.start_ms -= plan_.step_ms;
    queue_span(step - 1, owed, arguments, {});
}

void LocalStepper::queue_span(std::int64_t step, int span, kernel::StepArguments& arguments,
                              const kernel::RestTest& test) {
    span_ = span;
    const kernel::FrontData front = take_front(arguments);
    arguments.diffusion = span_ > 1 ? queue_stride_stages(arguments) : queue_early_stages(arguments);
    queue_short_steps(step, arguments, front);
    const void* mean = plan_.short_steps > 1 && span_ == 1 ? means_.at(steps_taken_ % 2).data() : nullptr;
    if (mean != nullptr) arguments.diffusion.input = mean;
    // The nodes of a stimulus that is about to switch must be busy, so all calm ones have a steady one.
    stimulus_.mark_edges(step + 1, plan_.step_ms, slopes_, alarming_slope);
    arguments.stimulus = stimulus_.for_step((step + 1) * plan_.short_steps - 1, plan_.short_step_ms());
    queue_sweep(step, arguments, mean != nullptr && stiff_items_.size() == 0 ? mean : arguments.before, test);
    ++steps_taken_;
}

void LocalStepper::save(StateSink& sink) const {
    sink.put_numbers("local/step_ms", std::array{plan_.step_ms});
    sink.put("local/pace", paces_);
    sink.put("local/slope", slopes_);
    sink.put("local/reaction", reactions_);
    strides_.save(sink);
}

void LocalStepper::restore(const StateSource& source) {
    if (source.numbers("local/step_ms") != std::vector{plan_.step_ms}) return;
    source.take("local/pace", paces_);
    source.take("local/slope", slopes_);
    source.take("local/reaction", reactions_);
    const std::int64_t step = std::llround(source.numbers("time_ms").at(0) / plan_.step_ms);
    strides_.restore(source, step);
    if (!source.has_other_physics()) return;
    // The steps that are owed were those of other cells, at rest.
    if (strides_.steps_owed(step) > 0) paces_.fill(0);
    strides_.interrupt();
}

// The last sweep is taken again as if all cells had been due. Only the cells keep what it does.
void LocalStepper::wake(std::int64_t step, const kernel::StepArguments& last) {
    strides_.interrupt();
    kernel::StepArguments again = last;
    take_front(again);
    again.diffusion = queue_early_stages(again);
    const auto stamp = static_cast<int>(step % kernel::stamp_cycle);
    std::vector<double> paces = paces_.read_all();
    // A sweep leaves the cells of a busy node alone.
    std::ranges::replace_if(
        paces, [&](double pace) { return static_cast<int>(pace) / kernel::pace_radix == stamp; }, 0.0);
    if (std::ranges::any_of(paces, [](double pace) { return pace != 0; })) {
        paces_.write(share_.own().begin, paces);
        const ScalarArray unused = share_.array();
        ScalarArray finished = share_.array();
        finished.fill(-HUGE_VAL);
        again.after = unused.data();
        again.beats.level_mV = finished.data();
        again.stimulus = stimulus_.for_step(step * plan_.short_steps - 1, plan_.short_step_ms());
        kernel::SweepStepArguments arguments{.step = again,
                                             .calm_before = last.before,
                                             .paces = paces_.data(),
                                             .slopes = unused.data(),
                                             .reactions = unused.data(),
                                             .stamp = stamp,
                                             .due_period = kernel::pace_radix,
                                             .longest_period = plan_.longest_period,
                                             .busy_above = 1};  // never reached
        for (const PacedGroup& group : paced_groups_) {
            group.cells->complete(arguments.step);
            arguments.step.cell = group.constants.data();
            group.kernels.sweep(arguments, group.cells->launch(share_.own()));
        }
        share_.device().synchronize();
    }
    paces_.fill(0);
}

void LocalStepper::start(std::int64_t step, const ScalarArray& voltage_mV) {
    if (strides_.steps_owed(step) == 0) stimulus_.mark_edges(step, plan_.step_ms, paces_, 0);
    const std::vector<float> paces = paces_.read_floats();
    const int lanes = share_.device().shape(share_.precision()).lanes;
    for (const PacedGroup& group : paced_groups_) {
        std::vector<kernel::Index> busy;
        busy.reserve(group.items);
        group.cells->for_each_cell([&](int cell, Slot slot) {
            if (paces[slot - share_.own().begin] == 0 && (busy.empty() || busy.back() != cell / lanes))
                busy.push_back(cell / lanes);
        });
        group.list.write(0, busy);
        group.counts.write(steps_taken_ % 2, std::array{static_cast<kernel::Index>(busy.size())});
    }
    if (plan_.short_steps > 1) means_.at(steps_taken_ % 2).copy_from(voltage_mV);
}

void LocalStepper::queue_short_steps(std::int64_t step, const kernel::StepArguments& whole,
                                     const kernel::FrontData& front) {
    const int count = plan_.short_steps;
    // A calm node's last reaction is of no use to a busy one, which keeps its first current there.
    kernel::ShortStepArguments arguments{.step = whole,
                                         .first_current = reactions_.data(),
                                         .mean = means_.at(steps_taken_ % 2).data(),
                                         .mean_weight = 1.0 / count,
                                         .front = front};
    kernel::StepArguments& common = arguments.step;
    for (int index = 0; index < count; ++index) {
        common.step = static_cast<unsigned>(step * count + index);
        common.step_ms = plan_.short_step_ms();
        common.start_ms = whole.start_ms + index * common.step_ms;
        common.step_code = whole.step_code + (kernel::FailureCode{1} * index << kernel::failure_step_shift);
        common.stimulus = stimulus_.for_step(step * count + index, common.step_ms);
        arguments.rise = arguments.next_rise;
        arguments.next_rise = index + 1 == count ? nullptr : rises_.at(index % 2).data();
        if (index > 0) common.diffusion.input = arguments.rise;
        for (const PacedGroup& group : paced_groups_) {
            group.cells->complete(common);
            arguments.busy = busy_list(group);
            arguments.packed = group.packed.data();
            arguments.packed_cells = group.packed_cells;
            arguments.stride = std::min(group.items, busy_threads);
            if (!share_.device().is_gpu()) arguments.stride = std::max(1, *arguments.busy.count);
            group.kernels.short_step(arguments, {.items = arguments.stride, .cost = group.cells->cost()});
        }
        if (stiff_items_.size() > 0) {
            kernel::StiffStepArguments stiff{arguments, stiff_items_.data(), paces_.data(),
                                             reactions_.data()};
            stiff.common.first_current = stiff_currents_.data();
            stiff_step_.run(stiff, std::ssize(stiff_items_), 64);
        }
        if (count > 1) share_.exchange(index + 1 == count ? arguments.mean : arguments.next_rise);
    }
}

void LocalStepper::queue_sweep(std::int64_t step, const kernel::StepArguments& whole, const void* calm_before,
                               const kernel::RestTest& test) {
    kernel::SweepStepArguments arguments{
        .step = whole,
        .calm_before = calm_before,
        .next_mean = means_.at((steps_taken_ + 1) % 2).data(),
        .rises = {rises_[0].data(), rises_[1].data()},
        .paces = paces_.data(),
        .slopes = slopes_.data(),
        .reactions = reactions_.data(),
        .stamp = static_cast<int>((step + 1) % kernel::stamp_cycle),
        .due_period = span_ > 1 ? kernel::pace_radix
                                : static_cast<int>(
                                      std::min<std::int64_t>((step + 1) & -(step + 1), kernel::pace_radix)),
        .longest_period = plan_.longest_period,
        // A calm step costs more than a short one, so it pays only if it replaces two.
        .busy_above = plan_.short_steps > 1 ? 1 : 0.5,
        .per_slope_change = plan_.step_ms / (2 * plan_.tolerance * plan_.amplitude_mV),
        .per_slope = plan_.step_ms / (std::sqrt(plan_.tolerance) * plan_.amplitude_mV),
        .per_state_change = plan_.step_ms / (state_time_ms * plan_.tolerance),
        .span = span_,
        .rest = test};
    arguments.step.step_code += kernel::FailureCode{1} * (plan_.short_steps - 1)
                                << kernel::failure_step_shift;
    share_.produce(whole.after, [&](IndexRange slots) {
        for (const PacedGroup& group : paced_groups_) {
            group.cells->complete(arguments.step);
            arguments.busy = busy_list(group);
            arguments.step.cell = group.constants.data();
            group.kernels.sweep(arguments, group.cells->launch(slots, step % 2 == 1));
        }
    });
}

StepShares LocalStepper::step_shares() const {
    std::array<double, 2> items = {};
    for (const PacedGroup& group : paced_groups_) {
        items[0] += static_cast<double>(group.total.at(0));
        items[1] += static_cast<double>(steps_) * group.items;
    }
    share_.team().reduce_each(std::span<double>(items), std::plus());
    return {items[0] / std::max(1.0, items[1]),
            static_cast<double>(steps_in_strides_) / std::max(1.0, static_cast<double>(steps_))};
}

}  // namespace

std::unique_ptr<TissueStepper> make_local_stepper(const SteppedTissue& tissue,
                                                  std::span<const LocalStepKernels> kernels) {
    return std::make_unique<LocalStepper>(tissue, kernels);
}

}  // namespace tecido
