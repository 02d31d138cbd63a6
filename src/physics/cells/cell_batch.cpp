#include "physics/cells/cell_batch.hpp"

#include <algorithm>
#include <climits>
#include <cmath>
#include <utility>

#include "base/host.hpp"
#include "base/job.hpp"
#include "base/log.hpp"
#include "case/pulse_train.hpp"

namespace tecido {

namespace {

constexpr double longest_adaptive_step_ms = 0.1;
constexpr double shortest_adaptive_step_ms = 5e-5;
/// Keeps times within a span accurate as floats, and the rows of a trace few.
constexpr double longest_span_ms = 1000;
/// A GPU that drives a display ends a kernel after a few seconds.
constexpr double gpu_launch_s = 0.2;
// Of the usual action potential's height, and of its width at half that.
constexpr double least_ead_share = 0.01;
constexpr double earliest_ead_share = 0.4;

double longest_step_ms(const CellKind& kind, const CellAnalysis& analysis, std::optional<double> step_ms,
                       const CompilerOptions& options) {
    // The classic methods have stiff explicit states all the time, so step control cannot relieve them.
    if (!step_ms && options.scheme == Scheme::automatic) return longest_adaptive_step_ms;
    const double wanted_ms = step_ms.value_or(longest_adaptive_step_ms);
    return wanted_ms / count_substeps(kind, analysis, wanted_ms, options);
}

}  // namespace

BatchPlan::BatchPlan(const CellKind& kind, const CellAnalysis& analysis, std::optional<double> step_ms,
                     const CompilerOptions& options)
    : program(compile_adaptive_cell(kind, analysis, longest_step_ms(kind, analysis, step_ms, options),
                                    options, step_ms.has_value())),
      typical_inputs(kind.inputs),
      shortest_step_ms(step_ms ? program.substep_ms
                               : std::min(shortest_adaptive_step_ms, program.substep_ms)),
      polarity(analysis.survey.stimulus_A_per_F < 0 ? -1 : 1),
      amplitude_mV(analysis.survey.amplitude_mV()),
      half_width_ms(analysis.survey.half_width_ms(polarity)),
      integrals(kind.ode.integrals) {}

CellBatch::CellBatch(Device& device, const BatchPlan& plan, BatchKernel kernel,
                     const std::vector<std::vector<double>>& inputs)
    : device_(device),
      plan_(plan),
      kernel_(std::move(kernel)),
      cells_(static_cast<int>(inputs.size())),
      shape_(device.shape(plan.program.precision)),
      store_(device, plan.program, {0, cells_}),
      marks_(device, plan.program.precision, static_cast<std::size_t>(store_.cells()) * kernel::mark_count) {
    if (plan.splits_beats)
        ended_beats_ = ScalarArray(device, plan.program.precision,
                                   static_cast<std::size_t>(cells_) * kept_beats() * kernel::mark_count);
    restore(inputs, 0);
    if (device.is_gpu()) pause_every(gpu_launch_s);
}

void CellBatch::pause_every(double launch_s) {
    launch_s_ = launch_s;
    pauses_ = ScalarArray(device_, plan_.program.precision,
                          store_.cells() * (kernel::pause_rates + plan_.program.watched.size()));
    pause_record_ = {device_, 1};
}

void CellBatch::restore(const std::vector<std::vector<double>>& inputs, double time_ms) {
    steps_before_restoring_ = mean_steps();
    std::vector<std::vector<double>> padded = inputs;
    padded.resize(store_.cells(), inputs.back());
    store_.write(0, padded);
    std::vector<double> marks(marks_.size());
    for (int cell = 0; cell < store_.cells(); ++cell) {
        marks[tiled_offset(cell, kernel::mark_voltage, kernel::mark_count, shape_.tile)] =
            padded[cell][CellInputs::voltage];
    }
    marks_.write(0, marks);
    time_ms_ = time_ms;
    begin_beat();
}

void CellBatch::trace(double from_ms, double every_ms, bool all_states, TraceSink sink) {
    sink_ = std::move(sink);
    trace_words_ = all_states ? plan_.program.words() : 1;
    trace_every_ms_ = every_ms;
    next_row_ = static_cast<std::int64_t>(std::ceil(in_steps(from_ms, every_ms)));
}

void CellBatch::begin_beat(double pulse_mV) {
    least_rise_mV_ =
        std::clamp(1.02 * std::abs(pulse_mV), 0.4 * plan_.amplitude_mV, 0.65 * plan_.amplitude_mV);
    begins_beat_ = true;
    beat_start_ms_ = time_ms_;
    lone_beats_.clear();
    take_offs_mV_.clear();
    for (const int state : plan_.integrals) {
        for (const int word : words_of(state))
            store_.write_word(word, 0, std::vector<double>(store_.cells()));
    }
}

std::vector<int> CellBatch::words_of(int state) const {
    const std::vector<int>& compensated = plan_.program.slow_states.compensated;
    const auto found = std::ranges::find(compensated, state);
    if (found == compensated.end()) return {state};
    return {state, plan_.program.inputs.states + static_cast<int>(found - compensated.begin())};
}

void CellBatch::find_rests() {
    CellBatch quiet(device_, plan_, kernel_, inputs());
    const auto voltages_at = [&](double time_ms) {
        quiet.advance_to(time_ms, 0);
        std::vector<double> voltages_mV;
        for (const auto& mark : quiet.read_marks())
            voltages_mV.push_back(plan_.polarity * mark[kernel::mark_voltage]);
        return voltages_mV;
    };
    rests_mV_ = voltages_at(0);
    const std::vector<double> early_mV = voltages_at(700);
    const std::vector<double> late_mV = voltages_at(900);
    for (int cell = 0; cell < cells_; ++cell) {
        const double shift = (late_mV[cell] - rests_mV_[cell]) / plan_.amplitude_mV;
        const bool is_calm = std::abs(late_mV[cell] - early_mV[cell]) < 1e-3 * plan_.amplitude_mV;
        // The weight leaves the usual definition to cells near their rest, without a jump.
        if (is_calm && shift < 0.36)
            rests_mV_[cell] =
                std::lerp(rests_mV_[cell], late_mV[cell], std::clamp(100 * shift - 1, 0.0, 1.0));
    }
}

void CellBatch::take_rests() {
    std::vector<double> marks = marks_.read_all();
    for (int cell = 0; cell < cells_; ++cell)
        std::swap(marks[tiled_offset(cell, kernel::mark_rest, kernel::mark_count, shape_.tile)],
                  rests_mV_[cell]);
    marks_.write(0, marks);
    take_offs_mV_ = std::exchange(rests_mV_, {});
}

void CellBatch::advance_to(double end_ms, double stimulus_A_per_F) {
    while (end_ms - time_ms_ > 1e-12 * end_ms)
        advance_span(std::min(end_ms, time_ms_ + longest_span_ms), stimulus_A_per_F);
}

void CellBatch::advance_span(double end_ms, double stimulus_A_per_F) {
    const auto last_row = static_cast<std::int64_t>(in_steps(end_ms, trace_every_ms_));
    const std::size_t rows = sink_ ? std::max<std::int64_t>(0, last_row + 1 - next_row_) : 0;
    if (rows * trace_words_ > trace_.size())
        trace_ = ScalarArray(device_, plan_.program.precision, rows * trace_words_);
    const kernel::BatchArguments arguments{
        .cells = store_.words().data(),
        .marks = marks_.data(),
        .cell = store_.shared(),
        .start_ms = time_ms_,
        .duration_ms = end_ms - time_ms_,
        .stimulus = stimulus_A_per_F,
        .seed = 7919 * spans_++,
        .pauses = pauses_.data(),
        .record = pause_record_.data(),
        .steps_before = 0,
        .most_steps = UINT_MAX,
        .shortest_step_ms = plan_.shortest_step_ms,
        .longest_step_ms = plan_.program.substep_ms,
        .begins_beat = begins_beat_ ? 1 : 0,
        .beat_ms = time_ms_ - beat_start_ms_,
        .polarity = plan_.polarity,
        .least_rise_mV = least_rise_mV_,
        .earliest_ead_ms = earliest_ead_share * plan_.half_width_ms,
        .least_ead_mV = least_ead_share * plan_.amplitude_mV,
        .ended_beats = ended_beats_.data(),
        .kept_beats = kept_beats(),
        .count = cells_,
        .trace = trace_.data(),
        .trace_words = trace_words_,
        .trace_rows = static_cast<int>(rows),
        .first_row_ms = row_time_ms(next_row_) - time_ms_,
        .row_every_ms = trace_every_ms_,
    };
    if (pauses_.size() > 0) {
        launch_with_pauses(arguments);
    } else {
        launch_in_pieces(arguments);
    }
    if (!rests_mV_.empty()) take_rests();
    if (plan_.splits_beats && cells_ == 1)
        read_ended_beats(ended_beats_.read_all(), static_cast<int>(lone_beats_.size()),
                         static_cast<int>(read_marks()[0][kernel::mark_ended_beats]), time_ms_, lone_beats_);
    time_ms_ = end_ms;
    begins_beat_ = false;
    if (rows == 0) return;

    const std::vector<double> values = trace_.read(0, rows * trace_words_);
    const std::optional<CellFailure> failure = failures()[0];
    for (std::size_t row = 0; row < rows; ++row) {
        const double time_ms = row_time_ms(next_row_++);
        if (failure && time_ms > failure->time_ms - plan_.program.substep_ms) continue;
        const std::span words(&values[row * trace_words_], trace_words_);
        if (trace_words_ < plan_.program.words()) {
            sink_(time_ms, words);
        } else {
            std::vector<double> inputs = plan_.program.inputs_from(words, plan_.typical_inputs, time_ms);
            inputs[plan_.program.inputs.stimulus()] = stimulus_A_per_F;
            sink_(time_ms, inputs);
        }
    }
}

void CellBatch::launch_in_pieces(const kernel::BatchArguments& arguments) {
    // A CPU may take minutes over one beat of a population, which is too long for a job to go unheard.
    const int piece = Job::current() == nullptr ? items() : 8 * thread_count();
    for (int first = 0; first < items(); first += piece) {
        stop_if_asked();
        kernel_(arguments, {.items = std::min(piece, items() - first), .cost = 100000, .first = first});
    }
}

void CellBatch::launch_with_pauses(kernel::BatchArguments arguments) {
    constexpr double most_growth = 4;
    for (int paused = items(); paused > 0; arguments.steps_before += arguments.most_steps) {
        stop_if_asked();
        const Stopwatch clock;
        paused = 0;
        device_.upload(&pause_record_.data()->paused_items, &paused, sizeof paused);
        arguments.most_steps = static_cast<unsigned>(steps_each_launch_);
        kernel_(arguments, {.items = items(), .cost = 100000});
        paused = pause_record_.at(0).paused_items;
        // A launch in which most cells got through says little of how long a full one takes.
        const double growth = std::min(launch_s_ / clock.elapsed_s(), paused > items() / 2 ? most_growth : 1);
        steps_each_launch_ = std::max(1.0, growth * steps_each_launch_);
    }
}

std::vector<std::array<double, kernel::mark_count>> CellBatch::read_marks() const {
    const std::vector<double> stored = marks_.read(0, marks_.size());
    std::vector<std::array<double, kernel::mark_count>> marks(cells_);
    for (int cell = 0; cell < cells_; ++cell) {
        for (int index = 0; index < kernel::mark_count; ++index)
            marks[cell][index] = stored[tiled_offset(cell, index, kernel::mark_count, shape_.tile)];
    }
    return marks;
}

std::vector<std::vector<double>> CellBatch::inputs() const {
    std::vector<std::vector<double>> cells = store_.read(0, store_.cells());
    cells.resize(cells_);
    const auto marks = read_marks();
    for (int cell = 0; cell < cells_; ++cell) {
        cells[cell][0] = marks[cell][kernel::mark_voltage];
        cells[cell] = plan_.program.inputs_from(cells[cell], plan_.typical_inputs, time_ms_);
    }
    return cells;
}

Biomarkers CellBatch::measure(std::span<const double> mark, double span_start_ms) const {
    using namespace kernel;
    Biomarkers beat{
        .rest_mV = plan_.polarity * mark[mark_rest],
        .peak_mV = plan_.polarity * mark[mark_peak],
        .start_ms = plan_.splits_beats ? span_start_ms - mark[mark_age_ms] : beat_start_ms_,
        .ead_mV = mark[mark_rebound] > least_ead_share * plan_.amplitude_mV ? mark[mark_rebound] : 0,
        .ead_beats = static_cast<int>(mark[mark_ead_beats])};
    if (mark[mark_peak] - mark[mark_rest] <= least_rise_mV_) return beat;
    beat.upstroke_ms = mark[mark_upstroke_ms];
    beat.upstroke_mV_per_ms = plan_.polarity * mark[mark_upstroke];
    if (mark[mark_half_ms] >= 0) beat.apd50_ms = mark[mark_half_ms] - mark[mark_upstroke_ms];
    if (mark[mark_ninety_ms] >= 0) beat.apd90_ms = mark[mark_ninety_ms] - mark[mark_upstroke_ms];
    if (plan_.splits_beats && mark[mark_lead_ms] >= 0)
        beat.cycle_length_ms = mark[mark_lead_ms] + mark[mark_upstroke_ms];
    return beat;
}

std::vector<Biomarkers> CellBatch::biomarkers() const {
    std::vector<Biomarkers> all;
    for (const auto& mark : read_marks()) all.push_back(measure(mark, time_ms_));
    for (std::size_t cell = 0; cell < take_offs_mV_.size(); ++cell)
        all[cell].rest_mV = plan_.polarity * take_offs_mV_[cell];
    for (const int state : plan_.integrals) {
        // A remainder is below the last digit.
        const std::vector<double> values = store_.read_word(state, store_.range());
        for (int cell = 0; cell < cells_; ++cell) all[cell].integrals.push_back(values[cell]);
    }
    return all;
}

void CellBatch::read_ended_beats(std::span<const double> ring, int first, int ended, double span_start_ms,
                                 std::vector<Biomarkers>& into) const {
    for (int beat = std::max(first, ended - kept_beats()); beat < ended; ++beat) {
        const auto place = static_cast<std::size_t>(beat % kept_beats());
        into.push_back(measure(ring.subspan(place * kernel::mark_count), span_start_ms));
    }
}

void CellBatch::for_each_own_beats(const BeatsVisit& visit) const {
    const std::vector<double> rings = ended_beats_.read_all();
    const auto marks = read_marks();
    for (int cell = 0; cell < cells_; ++cell) {
        const auto ended = static_cast<int>(marks[cell][kernel::mark_ended_beats]);
        std::vector<Biomarkers> last = lone_beats_;
        read_ended_beats(std::span(rings).subspan(rings.size() / cells_ * cell),
                         static_cast<int>(last.size()), ended, time_ms_, last);
        last.push_back(measure(marks[cell], time_ms_));
        visit(cell, ended + 1, last);
    }
}

std::int64_t CellBatch::mean_steps() const {
    double steps = 0;
    for (const auto& mark : read_marks()) steps += mark[kernel::mark_steps];
    return steps_before_restoring_ + std::llround(steps / cells_);
}

std::vector<std::optional<CellFailure>> CellBatch::failures() const {
    std::vector<std::optional<CellFailure>> all;
    for (const auto& mark : read_marks()) {
        const auto state = static_cast<int>(mark[kernel::mark_failed_state]) - 1;
        all.push_back(state < 0 ? std::nullopt
                                : std::optional(CellFailure{state, mark[kernel::mark_failed_ms]}));
    }
    return all;
}

}  // namespace tecido
