#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "device/array.hpp"
#include "physics/cells/cell_kernel.hpp"
#include "physics/cells/cell_store.hpp"

namespace tecido {

/// The first action potential of a beat. Times are from the beat's start.
struct Biomarkers {
    double rest_mV = 0;  ///< at the start of the beat
    double peak_mV = 0;
    /// These are empty if the cell did not fire, or has not yet fallen that far.
    std::optional<double> upstroke_ms;  ///< when dV/dt was greatest, ahead of the peak
    std::optional<double> upstroke_mV_per_ms;
    std::optional<double> apd50_ms;
    std::optional<double> apd90_ms;
    double start_ms = 0;  ///< of the beat, from time 0
    /// Of a cell's own beat: from the upstroke before to this one.
    std::optional<double> cycle_length_ms;
    double ead_mV = 0;              ///< the height of its largest early afterdepolarisation
    int ead_beats = 0;              ///< how many beats have had one so far
    std::vector<double> integrals;  ///< those of the Ode
};

struct CellFailure {
    int state = 0;
    double time_ms = 0;
};

/// How cells of one kind are advanced outside tissue.
struct BatchPlan {
    /// Each cell chooses its own steps, unless `step_ms` is given.
    BatchPlan(const CellKind& kind, const CellAnalysis& analysis, std::optional<double> step_ms,
              const CompilerOptions& options);

    CellProgram program;
    std::vector<double> typical_inputs;
    double shortest_step_ms;
    double polarity;
    double amplitude_mV;         ///< of the model's usual action potential
    double half_width_ms;        ///< likewise
    std::vector<int> integrals;  ///< see Ode
    /// Whether the cells' own beats are measured, all from the last `begin_beat` on. The kernel must agree.
    bool splits_beats = false;
};

/// Cells that are coupled to nothing, on a device. One that fails stops, and the rest go on.
class CellBatch {
public:
    /// `inputs` are those of each cell at time 0. The plan must outlive the batch.
    CellBatch(Device& device, const BatchPlan& plan, BatchKernel kernel,
              const std::vector<std::vector<double>>& inputs);

    /// From now on the cells pause between launches of about this much wall time, which changes no result.
    /// On a GPU they always do.
    void pause_every(double launch_s);

    /// Is given a time and the first cell's inputs then; without `all_states`, its voltage alone.
    using TraceSink = std::function<void(double time_ms, std::span<const double> inputs)>;
    void trace(double from_ms, double every_ms, bool all_states, TraceSink sink);

    /// Biomarkers are measured from now on. A rise that `pulse_mV`, the charge of the beat's pulse,
    /// gives by itself is no action potential.
    void begin_beat(double pulse_mV = 0);
    /// The next beat repolarises to where the cells would settle, if they are still far below it.
    void find_rests();
    void advance_to(double end_ms, double stimulus_A_per_F);
    [[nodiscard]] double time_ms() const { return time_ms_; }

    [[nodiscard]] std::vector<std::vector<double>> inputs() const;
    /// Puts the cells back to inputs that they had at some time.
    void restore(const std::vector<std::vector<double>>& inputs, double time_ms);

    [[nodiscard]] std::vector<Biomarkers> biomarkers() const;
    /// Shows `visit` how many own beats each cell has begun, and the last of them: all of a lone cell, and
    /// up to three of any other. A cell without any has one all the same, in which it did not fire.
    using BeatsVisit = std::function<void(int cell, int count, std::span<const Biomarkers> last)>;
    void for_each_own_beats(const BeatsVisit& visit) const;
    [[nodiscard]] std::vector<std::optional<CellFailure>> failures() const;
    /// How many steps a cell has taken, on average.
    [[nodiscard]] std::int64_t mean_steps() const;

private:
    void advance_span(double end_ms, double stimulus_A_per_F);
    void take_rests();
    /// The words of a state: its own, and that of any remainder.
    [[nodiscard]] std::vector<int> words_of(int state) const;
    void launch_in_pieces(const kernel::BatchArguments& arguments);
    void launch_with_pauses(kernel::BatchArguments arguments);
    [[nodiscard]] int items() const { return (cells_ + shape_.lanes - 1) / shape_.lanes; }
    [[nodiscard]] double row_time_ms(std::int64_t row) const {
        return static_cast<double>(row) * trace_every_ms_;
    }
    [[nodiscard]] std::vector<std::array<double, kernel::mark_count>> read_marks() const;
    /// `span_start_ms` is the time that the marks' age refers to.
    [[nodiscard]] Biomarkers measure(std::span<const double> mark, double span_start_ms) const;
    /// Appends a cell's ended beats from the one numbered `first` on, as far as its ring still has them.
    void read_ended_beats(std::span<const double> ring, int first, int ended, double span_start_ms,
                          std::vector<Biomarkers>& into) const;
    /// A lone cell's are collected after each span.
    [[nodiscard]] int kept_beats() const { return cells_ == 1 ? 2048 : 2; }

    Device& device_;
    const BatchPlan& plan_;
    BatchKernel kernel_;
    int cells_;
    VectorShape shape_;
    CellStore store_;
    ScalarArray marks_;
    double time_ms_ = 0;
    double beat_start_ms_ = 0;
    double least_rise_mV_ = 0;
    bool begins_beat_ = true;
    std::vector<double> rests_mV_;      ///< of the next beat, like its marks; usually empty
    std::vector<double> take_offs_mV_;  ///< the marks that those replaced
    unsigned spans_ = 0;
    std::int64_t steps_before_restoring_ = 0;

    ScalarArray ended_beats_;  ///< empty unless the plan splits beats
    std::vector<Biomarkers> lone_beats_;

    ScalarArray pauses_;  ///< empty if the cells do not pause
    DeviceArray<kernel::PauseRecord> pause_record_;
    double launch_s_ = 0;
    double steps_each_launch_ = 4;

    TraceSink sink_;
    ScalarArray trace_;
    int trace_words_ = 1;
    double trace_every_ms_ = 1;
    std::int64_t next_row_ = 0;
};

}  // namespace tecido
