#pragma once

#include "geometry/geometry.hpp"
#include "physics/cardiac/reentry/reentry_settings.hpp"
#include "physics/cardiac/reentry/rise_log.hpp"

namespace tecido {

struct CellPlan;

/// V of every node at the multiples of an interval, on the host, in a byte each. A level is a 127th of an
/// action potential, and level 0 starts at the threshold.
class VoltageRecord {
public:
    using Level = RiseLog::Level;
    static constexpr Level no_cell = -128;

    struct Scale {
        double every_ms = 5;
        double threshold_mV = -40;
        double amplitude_mV = 125;
        double rest_mV = -85;
        double delay_ms = 10;  ///< between the two values of V that give a phase
    };

    /// The geometry must outlive it.
    VoltageRecord(const Geometry& geometry, const Scale& scale, double from_ms);

    [[nodiscard]] double every_ms() const { return scale_.every_ms; }
    [[nodiscard]] int samples() const { return static_cast<int>(samples_.size()); }
    [[nodiscard]] double time_ms(int sample) const {
        return static_cast<double>(first_ + sample) * every_ms();
    }
    [[nodiscard]] Slot slots() const { return geometry_.numbering().owned; }
    /// In samples.
    [[nodiscard]] int delay() const;
    [[nodiscard]] Level rest_level() const { return level_of(scale_.rest_mV); }
    /// By slot.
    [[nodiscard]] std::span<const Level> operator[](int sample) const { return samples_[sample]; }
    [[nodiscard]] RiseLog::Samples all_samples() const { return samples_; }
    [[nodiscard]] const RiseLog& rises() const { return rises_; }

    /// Shows `visit`, on several threads, batches of slots with a copy of their levels: all samples of one
    /// slot, and then those of the next.
    void for_each_series(
        const std::function<void(IndexRange slots, std::span<const Level> levels)>& visit) const;

    /// The next sample, by slot, with NaN in a bath.
    void add(std::span<const float> voltage_mV);

    // A run's history holds the signature, the amplitude, and then each sample under a name of its own.

    [[nodiscard]] std::vector<double> signature() const;
    [[nodiscard]] double amplitude_mV() const { return scale_.amplitude_mV; }
    [[nodiscard]] std::string name_of(int sample) const;
    /// A byte for each node.
    [[nodiscard]] std::string packed(int sample) const;
    /// The next sample as it was packed under a signature and an amplitude, unless it is of other nodes or of
    /// another interval.
    void add_packed(std::string_view bytes, std::span<const double> signature, double amplitude_mV);

private:
    [[nodiscard]] Level level_of(double voltage_mV) const;

    const Geometry& geometry_;
    Scale scale_;
    std::int64_t first_;
    std::vector<Slot> used_;
    std::vector<std::vector<Level>> samples_;
    RiseLog rises_{slots(), rest_level()};
};

/// A scale that holds the action potentials of all these cells, with samples that miss none.
VoltageRecord::Scale choose_record_scale(const ReentrySettings& settings, const std::vector<CellPlan>& cells,
                                         double step_ms);

}  // namespace tecido
