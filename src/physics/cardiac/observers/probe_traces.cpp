#include <algorithm>
#include <cmath>
#include <utility>

#include "physics/cardiac/observers/cardiac_observers.hpp"
#include "physics/cardiac/purkinje/purkinje_system.hpp"
#include "physics/cardiac/tissue/ecg_sensors.hpp"
#include "run/run.hpp"

namespace tecido {

namespace {

/// Samples some nodes at even times. Samples wait on the device until they are taken.
class ProbeTraces {
public:
    /// Takes the row of time 0, if the tissue is at that time.
    ProbeTraces(const CardiacTissue& tissue, const CardiacKernels& kernels, const std::vector<Slot>& slots,
                double every_ms, double end_ms);

    /// Queues the rows that fall in the last step. V is interpolated to a row's time; other states
    /// and the extracellular potential are those at the end of the step.
    void after_step();

    /// Collective. The rows since the last call: the time, then each probe's V, any extracellular potential
    /// and recorded variables, then the ECG's channels. What the bath lacks is NaN.
    std::vector<std::vector<double>> take_rows();

private:
    /// The probes in one group of cells, and the words to fetch for them.
    struct GroupProbes {
        const CellGroup* group;
        std::vector<std::size_t> probes;
        Buffer offsets;
        int count;
    };

    void fetch_rows();

    const CardiacTissue& tissue_;
    Kernel<kernel::GatherArguments> gather_;
    double every_ms_;
    std::int64_t total_rows_;
    std::vector<Slot> slots_;
    std::size_t fields_;  ///< that are gathered for each probe
    EcgSensors ecg_;
    std::optional<EcgSensors> ecg_of_trees_;
    Buffer voltage_offsets_;
    std::vector<GroupProbes> groups_;
    std::vector<bool> is_own_;  ///< for each value of a row, whether this part adds to it
    std::size_t capacity_;
    ScalarArray waiting_;
    std::int64_t fetched_rows_ = 0;
    std::int64_t queued_rows_ = 0;
    std::vector<std::vector<double>> rows_;
};

ProbeTraces::ProbeTraces(const CardiacTissue& tissue, const CardiacKernels& kernels,
                         const std::vector<Slot>& slots, double every_ms, double end_ms)
    : tissue_(tissue),
      gather_(kernels.tissue.gather),
      every_ms_(every_ms),
      total_rows_(static_cast<std::int64_t>(in_steps(end_ms, every_ms)) + 1),
      slots_(slots),
      fields_(tissue.extracellular() == nullptr ? 1 : 2),
      ecg_(tissue, kernels.tissue) {
    Device& device = tissue.share().device();
    const IndexRange own = tissue.share().own();
    // For another part's probe, any value is gathered, and then left out.
    std::vector<kernel::Offset> offsets;
    offsets.reserve(slots.size());
    for (const Slot slot : slots) offsets.push_back(own.contains(slot) ? slot : own.begin);
    voltage_offsets_ = upload_array(device, offsets);
    for (std::size_t at = 0; at < fields_ * slots.size(); ++at)
        is_own_.push_back(own.contains(slots[at % slots.size()]));
    for (std::size_t channel = 0; channel < ecg_.channels(); ++channel)
        is_own_.push_back(ecg_.adds_to(channel));
    if (const PurkinjeSystem* trees = tissue.purkinje())
        is_own_.insert(is_own_.end(),
                       ecg_of_trees_.emplace(trees->fibres(), kernels.purkinje->fibres.tissue).channels(),
                       tissue.share().team().is_leader());
    for (const CellGroup& group : tissue.groups()) {
        if (group.plan().spec.ode.recorded.outputs.empty()) continue;
        std::vector<std::size_t> probes;
        offsets.clear();
        for (std::size_t probe = 0; probe < slots.size(); ++probe) {
            const int cell = group.plan().layout.cell_of(slots[probe]);
            if (cell < 0) continue;
            probes.push_back(probe);
            for (int word = 1; word < group.plan().program.words(); ++word) {
                is_own_.push_back(own.contains(slots[probe]));
                offsets.push_back(
                    group.store().offset_of(is_own_.back() ? cell : group.store().range().begin, word));
            }
        }
        groups_.push_back({&group, probes, upload_array(device, offsets), static_cast<int>(offsets.size())});
    }
    capacity_ = std::clamp<std::size_t>((1 << 18) / (is_own_.size() + 1), 1, 4096);
    waiting_ = ScalarArray(device, tissue.plan().precision(), capacity_ * is_own_.size());
    device.synchronize();  // the trees write there from a queue of their own
    if (tissue.steps() > 0)
        fetched_rows_ = queued_rows_ = static_cast<std::int64_t>(in_steps(tissue.time_ms(), every_ms)) + 1;
    after_step();
}

void ProbeTraces::after_step() {
    for (; queued_rows_ < total_rows_; ++queued_rows_) {
        const double steps_ahead =
            in_steps(static_cast<double>(queued_rows_) * every_ms_, tissue_.plan().step_ms) -
            static_cast<double>(tissue_.steps());
        if (steps_ahead > 0) return;
        if (std::cmp_equal(queued_rows_ - fetched_rows_, capacity_)) fetch_rows();
        std::size_t next = (queued_rows_ - fetched_rows_) * is_own_.size();
        const auto gather = [&](const ScalarArray& first, const ScalarArray& second, const Buffer& offsets,
                                int count) {
            const kernel::GatherArguments arguments{first.data(), second.data(),
                                                    reinterpret_cast<const kernel::Offset*>(offsets.get()),
                                                    1 + steps_ahead, waiting_.data(next)};
            if (first.size() > 0) gather_(arguments, {count});
            next += count;
        };
        const auto probes = static_cast<int>(slots_.size());
        gather(tissue_.previous_voltage_mV(), tissue_.voltage_mV(), voltage_offsets_, probes);
        if (ExtracellularSpace* outside = tissue_.extracellular(); outside != nullptr && probes > 0)
            gather(outside->potential_mV(), outside->potential_mV(), voltage_offsets_, probes);
        ecg_.sample(1 + steps_ahead, waiting_, next);
        next += ecg_.channels();
        if (ecg_of_trees_) {
            ecg_of_trees_->sample(1, waiting_, next);
            next += ecg_of_trees_->channels();
        }
        for (const GroupProbes& each : groups_)
            gather(each.group->store().words(), each.group->store().words(), each.offsets, each.count);
    }
}

void ProbeTraces::fetch_rows() {
    if (ecg_of_trees_) tissue_.purkinje()->fibres().share().device().synchronize();
    std::vector<double> values = waiting_.read(0, (queued_rows_ - fetched_rows_) * is_own_.size());
    for (std::size_t at = 0; at < values.size(); ++at) {
        const std::size_t column = at % is_own_.size();
        values[at] = !is_own_[column]                                                   ? 0
                     : column < slots_.size() && tissue_.plan().is_bath(slots_[column]) ? std::nan("")
                                                                                        : values[at];
    }
    tissue_.share().team().reduce_each(std::span(values), std::plus());
    const std::size_t per_probe = fields_ + tissue_.plan().cells[0].spec.ode.recorded.outputs.size();
    for (auto next = values.begin(); fetched_rows_ < queued_rows_; ++fetched_rows_) {
        const double time_ms = static_cast<double>(fetched_rows_) * every_ms_;
        std::vector<double>& row = rows_.emplace_back(1 + slots_.size() * per_probe, std::nan(""));
        row[0] = time_ms;
        for (std::size_t field = 0; field < fields_; ++field) {
            for (std::size_t probe = 0; probe < slots_.size(); ++probe)
                row[1 + field + probe * per_probe] = *next++;
        }
        for (std::size_t channel = 0; channel < ecg_.channels(); ++channel) row.push_back(*next++);
        for (double& channel : std::span(row).last(ecg_of_trees_ ? ecg_of_trees_->channels() : 0))
            channel += *next++;
        for (const GroupProbes& each : groups_) {
            const CellPlan& cells = each.group->plan();
            for (const std::size_t probe : each.probes) {
                std::vector<double> words = {row[1 + probe * per_probe]};
                while (std::ssize(words) < cells.program.words()) words.push_back(*next++);
                std::ranges::copy(evaluate(cells.spec.ode.recorded,
                                           cells.program.inputs_from(words, cells.kind.inputs, time_ms)),
                                  &row[1 + fields_ + probe * per_probe]);
            }
        }
    }
}

std::vector<std::vector<double>> ProbeTraces::take_rows() {
    fetch_rows();
    return std::exchange(rows_, {});
}

class Traces final : public Observer {
public:
    Traces(const PreparedTissue& prepared, std::vector<std::string> columns, Rows* kept)
        : prepared_(prepared), columns_(std::move(columns)), kept_(kept) {
        std::ranges::move(ecg_columns(prepared.settings().ecg), std::back_inserter(columns_));
    }

    [[nodiscard]] bool is_collective() const override { return true; }
    void declare(ResultNames& /*names*/, const SavedRun* /*saved*/) const override {}
    void start(Run& run) override {
        const auto& simulation = run.simulation_as<CardiacSimulation>();
        samples_of_probe_.clear();
        std::vector<Slot> slots;
        for (const Slot probe : prepared_.probe_slots) {
            std::vector<int>& own = samples_of_probe_.emplace_back();
            for (const Slot slot : prepared_.solved_slots(probe)) {
                own.push_back(static_cast<int>(slots.size()));
                slots.push_back(slot);
            }
        }
        traces_.emplace(simulation.tissue(), simulation.all_kernels(), slots,
                        run.settings.output.trace_every_ms, prepared_.last_ms());
        if (run.background)
            run.history.emplace(run.folder(), columns_, run.record.saved(), run.settings.end_ms);
    }
    void sample(Run& /*run*/) override { traces_.value().after_step(); }
    void observe(Run& run) override { cut_short(run, HUGE_VAL); }
    void cut_short(Run& run, double time_ms) override {
        Rows rows = traces_.value().take_rows();
        std::erase_if(rows,
                      [&](const auto& row) { return row[0] > time_ms - 0.999 * prepared_.plan().step_ms; });
        if (kept_ != nullptr)
            std::ranges::move(completed(std::exchange(rows, {})), std::back_inserter(*kept_));
        if (rows.empty() || !run.background) return;
        run.background->submit([this, &run, rows = std::move(rows)]() mutable {
            run.history.value().add_rows(completed(std::move(rows)));
        });
    }

private:
    [[nodiscard]] Rows completed(Rows rows) const {
        for (std::vector<double>& row : rows) {
            row = with_one_value_a_probe(row);
            add_leads(prepared_.settings().ecg, row);
        }
        return rows;
    }

    [[nodiscard]] std::vector<double> with_one_value_a_probe(const std::vector<double>& row) const {
        const CardiacCase& settings = prepared_.settings();
        const std::size_t variables = (settings.extracellular ? 2 : 1) + settings.output.recorded.size();
        std::vector<double> means = {row[0]};
        for (const std::vector<int>& samples : samples_of_probe_) {
            for (std::size_t variable = 0; variable < variables; ++variable)
                means.push_back(Subdivision::mean_over(
                    samples, [&](int sample) { return row[1 + sample * variables + variable]; }));
        }
        means.insert(means.end(), row.end() - std::ssize(settings.ecg.channels), row.end());
        return means;
    }

    const PreparedTissue& prepared_;
    std::vector<std::vector<int>> samples_of_probe_;  ///< their places among the sampled nodes
    std::vector<std::string> columns_;
    Rows* kept_;
    std::optional<ProbeTraces> traces_;
};

}  // namespace

std::shared_ptr<Observer> take_traces(const PreparedTissue& prepared, std::vector<std::string> columns) {
    return std::make_shared<Traces>(prepared, std::move(columns), nullptr);
}

std::shared_ptr<Observer> keep_traces(const PreparedTissue& prepared, Rows& rows) {
    return std::make_shared<Traces>(prepared, std::vector<std::string>(), &rows);
}

}  // namespace tecido
