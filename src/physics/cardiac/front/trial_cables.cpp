#include "physics/cardiac/front/trial_cables.hpp"

#include <cmath>

#include "base/host.hpp"
#include "base/job.hpp"
#include "discretize/lattice_links.hpp"

namespace tecido {

namespace {

/// Places along a cable, in roots of the upstroke's duration. A wave covers about one in an upstroke.
constexpr double stimulated_length = 12;
constexpr double timed_from = 34;
constexpr double timed_to = 66;
constexpr double cable_length = 78;
/// In upstrokes. A wave that reaches no node for so long has failed.
constexpr double patience = 30;

/// The cables are too short to share out.
class OneThread {
public:
    OneThread() { set_thread_count(1); }
    OneThread(const OneThread&) = delete;
    OneThread& operator=(const OneThread&) = delete;
    ~OneThread() { set_thread_count(before_); }

private:
    int before_ = thread_count();
};

VoxelGrid row_of_nodes(int count, const VectorShape& shape) {
    return {{.dimension = 1, .voxels = {1.0 * count, 1, 1}}, segment_width_for(shape)};
}

double steepest_voltage_mV(const std::vector<double>& voltages_mV) {
    std::pair<double, double> steepest;
    for (std::size_t at = 1; at < voltages_mV.size(); ++at)
        steepest = std::max(
            steepest, {voltages_mV[at - 1] - voltages_mV[at], (voltages_mV[at - 1] + voltages_mV[at]) / 2});
    return steepest.second;
}

}  // namespace

/// Some cables end to end, with no coupling between them.
class CableRow final : public Discretisation {
public:
    CableRow(std::span<const TrialCable> cables, double upstroke_ms, const VectorShape& shape)
        : cables_(cables), unit_(std::sqrt(upstroke_ms)), width_(segment_width_for(shape)) {
        for (std::size_t cable = 0; cable < cables.size(); ++cable)
            first_.push_back(slot_at(cable, cable_length) + 1);
    }

    [[nodiscard]] int nodes() const { return first_.back(); }
    [[nodiscard]] IndexRange slots_of(std::size_t cable) const { return {first_[cable], first_[cable + 1]}; }
    [[nodiscard]] Slot slot_at(std::size_t cable, double place) const {
        return first_[cable] + static_cast<int>(std::lround(place * unit_ / cables_[cable].spacing));
    }

    [[nodiscard]] double mass_uF(Slot /*slot*/) const override { return 1; }
    DiffusionOperator assemble() override {
        DiffusionOperator rates{pack_rows(nodes(), width_, [&](Slot slot, SparseRow& entries) {
            const std::size_t cable = std::ranges::upper_bound(first_, slot) - first_.begin() - 1;
            for (const auto& [places, rate_per_ms] : cables_[cable].rates_per_ms) {
                for (const Slot other : {slot - places, slot + places}) {
                    if (slots_of(cable).contains(other)) entries.push_back({other, rate_per_ms});
                }
            }
        })};
        for (Slot slot = 0; slot < nodes(); ++slot)
            rates.fastest_rate_per_ms = std::max(rates.fastest_rate_per_ms, 2 * rates.row_sum(slot));
        return rates;
    }

private:
    std::span<const TrialCable> cables_;
    double unit_;
    int width_;
    std::vector<Slot> first_ = {0};  ///< of each cable, and the end
};

namespace {

std::vector<CableTrials::Wave> time_waves(CardiacTissue& tissue, const CableRow& row,
                                          std::span<const TrialCable> cables, double upstroke_ms) {
    using Wave = CableTrials::Wave;
    std::vector<Wave> waves(cables.size());
    const auto is_under_way = [](const Wave& wave) { return wave.speed == 0; };
    for (double last_ms = 1.5;
         std::ranges::any_of(waves, is_under_way) && tissue.time_ms() < last_ms + patience * upstroke_ms;) {
        stop_if_asked();
        for (const double until_ms = tissue.time_ms() + 2 * upstroke_ms; tissue.time_ms() < until_ms;)
            tissue.step();
        if (tissue.check()) break;
        last_ms = std::max(last_ms, tissue.beats().totals().last_ms);
        const std::vector<double> arrivals_ms = tissue.beats().activation_ms().read_all();
        for (std::size_t cable = 0; cable < cables.size(); ++cable) {
            const Slot from = row.slot_at(cable, timed_from);
            const Slot to = row.slot_at(cable, timed_to);
            if (!is_under_way(waves[cable]) || !(arrivals_ms[to] > arrivals_ms[from])) continue;
            waves[cable] = {
                (to - from) * cables[cable].spacing / (arrivals_ms[to] - arrivals_ms[from]),
                steepest_voltage_mV(tissue.voltage_mV().read(from, row.slots_of(cable).end - from))};
        }
    }
    return waves;
}

}  // namespace

TrialCable TrialCable::straight(double rate_per_ms) {
    return {1 / std::sqrt(rate_per_ms), {{1, rate_per_ms}}};
}

TrialCable TrialCable::oblique(double rate_per_ms, int run, double ratio) {
    const double excess = (ratio - 1) / (run * run + 1);
    const Tensor tensor{{1 + excess, 1 + excess * run * run, 1, -excess * run}};
    TrialCable cable{1 / std::sqrt(rate_per_ms * (run * run + 1))};
    for (const auto& [offset, share] : selling_links(tensor, 2)) {
        if (const int places = std::abs(run * offset[0] + offset[1]); places > 0 && share > 0)
            cable.rates_per_ms[places] += share * rate_per_ms;
    }
    return cable;
}

CableTrials::CableTrials(Device& device, const TrialCell& cell, const CompilerOptions& options)
    : part_{device}, plan_{.compiler = options} {
    CellSpec spec{.ode = *cell.ode, .usual_parameters = cell.parameters, .variants = {CellVariant()}};
    for (int state = 0; state < spec.ode.inputs.states; ++state) spec.variants[0].initial[state] = 0.0;
    const VoxelGrid node = row_of_nodes(1, device.shape(options.precision));
    plan_.cells.push_back(plan_cells(spec, {node, [](Slot) { return true; }}, {}, node, options));
    plan_.beats.threshold_mV = survey().lowest_mV() + 0.42 * survey().amplitude_mV();
}

std::vector<double> CableTrials::starting_state(const std::optional<Prepacing>& prepacing) const {
    const CellPlan& cells = plan_.cells[0];
    return prepacing ? prepace(part_.device, cells.kind, cells.analysis, plan_.compiler, *prepacing,
                               {cells.kind.inputs})[0]
                     : cells.kind.inputs;
}

void CableTrials::prepare_step(double step_ms) {
    if (by_step_.contains(step_ms)) return;
    CellPlan& cells = plan_.cells[0];
    cells.program = compile_cell(cells.kind, cells.analysis, step_ms, plan_.compiler);
    by_step_.emplace(step_ms, Compiled{cells.program, {part_, plan_}});
}

void CableTrials::stimulate(std::span<const TrialCable> cables, const std::vector<double>& state,
                            double step_ms, const FrontCorrection& correction,
                            const std::function<void(CardiacTissue&, const CableRow&)>& watch) const {
    const OneThread alone;
    // Its warnings would not be of the user's tissue, and only a run with an empty cache would give them.
    Job unheard(false, Job::current());
    const Job::Scope scope(&unheard);
    CardiacPlan plan = plan_;
    plan.step_ms = step_ms;
    const VectorShape shape = part_.device.shape(plan.precision());
    CableRow row(cables, survey().upstroke_ms(), shape);
    const VoxelGrid nodes = row_of_nodes(row.nodes(), shape);
    CellPlan& cells = plan.cells[0];
    cells.program = by_step_.at(step_ms).program;
    cells.layout = {nodes, [](Slot) { return true; }};
    for (auto& [index, value] : cells.spec.variants[0].initial) value = state[index];
    plan.diffusion = plan_diffusion(row, row.assemble(), nodes, step_ms, 1.5,
                                    {.scheme = DiffusionScheme::explicit_stages}, Scope::whole(nodes));
    plan.front = correction;
    plan.stimuli = {{.values = {survey().stimulus_A_per_F}, .members = {{{.duration_ms = 1.5}, 1}}}};
    for (std::size_t cable = 0; cable < cables.size(); ++cable) {
        for (Slot slot = row.slot_at(cable, 0); slot < row.slot_at(cable, stimulated_length); ++slot)
            plan.stimuli[0].slots.push_back(slot);
    }

    CardiacTissue tissue(part_, plan, nodes, by_step_.at(step_ms).kernels);
    watch(tissue, row);
}

std::vector<CableTrials::Wave> CableTrials::send(std::span<const TrialCable> cables,
                                                 const std::vector<double>& state, double step_ms,
                                                 const FrontCorrection& correction) const {
    std::vector<Wave> waves;
    stimulate(cables, state, step_ms, correction, [&](CardiacTissue& tissue, const CableRow& row) {
        waves = time_waves(tissue, row, cables, survey().upstroke_ms());
    });
    return waves;
}

RecordedBeat CableTrials::record(const std::vector<double>& state, double step_ms) const {
    constexpr double coupling_in_upstroke = 3;
    constexpr double longest_ms = 2100;
    constexpr double durations_recorded = 1.5;
    RecordedBeat beat{static_cast<float>(step_ms), NAN, static_cast<float>(survey().stimulus_A_per_F)};
    const TrialCable cable = TrialCable::straight(coupling_in_upstroke / survey().upstroke_ms());
    stimulate({&cable, 1}, state, step_ms, {}, [&](CardiacTissue& tissue, const CableRow& row) {
        const Slot slot = row.slot_at(0, (timed_from + timed_to) / 2);
        for (double until_ms = longest_ms; tissue.time_ms() < until_ms && !tissue.check();) {
            stop_if_asked();
            for (int step = 0; step < 256; ++step, tissue.step())
                beat.voltages_mV.push_back(static_cast<float>(tissue.voltage_mV().read(slot, 1)[0]));
            beat.activation_ms = static_cast<float>(tissue.beats().activation_ms().read(slot, 1)[0]);
            until_ms =
                std::fmin(until_ms, beat.activation_ms +
                                        durations_recorded * tissue.beats().apd90_ms().read(slot, 1)[0]);
        }
    });
    return beat;
}

}  // namespace tecido
