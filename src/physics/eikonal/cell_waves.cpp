#include "physics/eikonal/cell_waves.hpp"

#include "base/host.hpp"
#include "linalg/least_squares.hpp"

namespace tecido {

namespace {

using Parameters = std::vector<double>;

double phase_ms_at(int index) {
    const double root =
        static_cast<double>(index - kernel::phases_before_upstroke) / kernel::phases_per_root_ms;
    return root * std::abs(root);
}

TravellingBeat try_on_cable(const TrialCell& cell, const TrialSettings& trials) {
    constexpr double hinge_share = 0.1;
    TravellingBeat beat{.speed = measure_plane_wave(cell, trials).speed};
    kernel::BeatShape& shape = beat.shape;
    const RecordedBeat recorded =
        beat.speed > 0 ? record_plane_wave(cell, trials) : RecordedBeat{.activation_ms = NAN};
    if (std::isnan(recorded.activation_ms)) {
        std::ranges::fill(shape.voltages_mV,
                          static_cast<float>(cell.ode->initial_inputs(cell.parameters)[CellInputs::voltage]));
        return {shape};
    }
    const std::vector<float>& voltages_mV = recorded.voltages_mV;
    for (int index = 0; index < kernel::beat_phases; ++index) {
        const double place = std::clamp((recorded.activation_ms + phase_ms_at(index)) / recorded.step_ms, 0.0,
                                        static_cast<double>(voltages_mV.size()) - 1.001);
        const auto below = static_cast<std::size_t>(place);
        shape.voltages_mV[index] =
            std::lerp(voltages_mV[below], voltages_mV[below + 1], static_cast<float>(std::fmod(place, 1)));
        if (index == 0) continue;
        const double height_mV =
            (shape.voltages_mV[index] + shape.voltages_mV[index - 1]) / 2 - shape.voltages_mV[0];
        shape.integrals[index] =
            shape.integrals[index - 1] +
            static_cast<float>(height_mV * (phase_ms_at(index) - phase_ms_at(index - 1)));
    }
    beat.stimulus_A_per_F = recorded.stimulus_A_per_F;
    beat.apd90_ms = beat.duration_ms(90);
    shape.hinge_ms = static_cast<float>(hinge_share * beat.apd90_ms);
    return beat;
}

/// Interpolates between some cells of one kind, by their distances in units of each parameter's range. Along
/// one parameter it is piecewise linear.
class CellFamily {
public:
    /// `cells` are a sample of the tissue's.
    explicit CellFamily(const std::vector<Parameters>& cells) : chosen_{cells[0]} {
        constexpr std::size_t most_cells = 12;
        constexpr double near_enough = 0.07;
        for (std::size_t index = 0; index < cells[0].size(); ++index) {
            const auto [low, high] =
                std::ranges::minmax_element(cells, {}, [&](const Parameters& cell) { return cell[index]; });
            if (const double range = (*high)[index] - (*low)[index]; range > 0)
                per_range_.emplace_back(index, 1 / range);
        }
        std::vector<double> gaps(cells.size(), HUGE_VAL);
        while (chosen_.size() < most_cells) {
            for (std::size_t at = 0; at < cells.size(); ++at)
                gaps[at] = std::min(gaps[at], distance(cells[at], chosen_.back()));
            const auto widest = std::ranges::max_element(gaps);
            if (*widest < near_enough) break;
            chosen_.push_back(cells[widest - gaps.begin()]);
        }
    }

    [[nodiscard]] const std::vector<Parameters>& chosen() const { return chosen_; }

    /// Takes the beats of the chosen cells.
    void fit(std::span<const TravellingBeat> beats) {
        const std::size_t count = chosen_.size();
        std::vector<std::vector<double>> rows(count + 1, std::vector(count + 1, 1.0));
        rows[count][count] = 0;
        std::array<std::vector<double>, 2> values;
        const double longest_ms = std::ranges::max(beats, {}, [](const TravellingBeat& beat) {
                                      return std::fmax(beat.apd90_ms, 0);
                                  }).apd90_ms;
        for (std::size_t row = 0; row < count; ++row) {
            for (std::size_t column = 0; column < count; ++column)
                rows[row][column] = distance(chosen_[row], chosen_[column]);
            values[0].push_back(beats[row].speed);
            values[1].push_back(beats[row].speed > 0 ? beats[row].apd90_ms : longest_ms);
        }
        for (std::size_t which = 0; which < 2; ++which) {
            values.at(which).push_back(0);
            weights_.at(which) = solve_dense(rows, values.at(which));
        }
    }

    struct Blend {
        int nearest;
        double speed;
        double apd90_ms;
    };
    [[nodiscard]] Blend at(const Parameters& cell) const {
        Blend blend{0, weights_[0].back(), weights_[1].back()};
        double least = HUGE_VAL;
        for (int index = 0; index < std::ssize(chosen_); ++index) {
            const double own = distance(cell, chosen_[index]);
            blend.speed += weights_[0][index] * own;
            blend.apd90_ms += weights_[1][index] * own;
            if (own < least) std::tie(least, blend.nearest) = std::pair(own, index);
        }
        return blend;
    }

private:
    [[nodiscard]] double distance(const Parameters& one, const Parameters& other) const {
        double sum = 0;
        for (const auto& [index, factor] : per_range_)
            sum += std::pow((one[index] - other[index]) * factor, 2);
        return std::sqrt(sum);
    }

    std::vector<std::pair<std::size_t, double>> per_range_;  ///< of the parameters that vary
    std::vector<Parameters> chosen_;
    std::array<std::vector<double>, 2> weights_;  ///< of the distances and of 1, for the speed and the APD
};

/// By kind. Each zone's first cell is among them.
std::vector<std::vector<Parameters>> sample_cells(const CardiacProblem& problem, const Zones& zones,
                                                  const Geometry& geometry) {
    constexpr int sampled_nodes = 20000;
    std::vector<std::vector<Site>> sites;
    for (const Zones::Zone& zone : zones.all()) sites.push_back({geometry.site(zone.first_slot)});
    // The sample is by the nodes' own numbers, so that every device tries the same cells.
    const std::int64_t stride = (geometry.nodes() / sampled_nodes) | 1;
    for (Slot slot = 0; slot < geometry.numbering().owned; ++slot) {
        const ZoneCells& cells = problem.cells_of_zone[zones.zone_of(slot)];
        if (!problem.cells[cells.kind].variants[cells.variant].is_uniform() && geometry.is_used(slot) &&
            geometry.number_of(slot) % stride == 0)
            sites[zones.zone_of(slot)].push_back(geometry.site(slot));
    }
    std::vector<std::vector<Parameters>> by_kind(problem.cells.size());
    for (std::size_t zone = 0; zone < sites.size(); ++zone) {
        const auto [kind, variant] = problem.cells_of_zone[zone];
        std::ranges::move(problem.cells[kind].parameters_at(variant, sites[zone]),
                          std::back_inserter(by_kind[kind]));
    }
    return by_kind;
}

}  // namespace

double TravellingBeat::duration_ms(int level) const {
    const std::span<const float> voltages_mV = shape.voltages_mV;
    auto next = std::ranges::max_element(voltages_mV);
    const double level_mV = *next - 0.01 * level * (*next - voltages_mV[0]);
    next = std::find_if(next, voltages_mV.end(), [&](float own_mV) { return own_mV < level_mV; });
    if (next == voltages_mV.end()) return phase_ms_at(kernel::beat_phases - 1);
    const auto index = static_cast<int>(next - voltages_mV.begin());
    return std::lerp(phase_ms_at(index), phase_ms_at(index - 1), (level_mV - next[0]) / (next[-1] - next[0]));
}

double TravellingBeat::stretch_to(double own_apd90_ms) const {
    return speed > 0 ? std::max(0.01, (own_apd90_ms - shape.hinge_ms) / (apd90_ms - shape.hinge_ms)) : 1;
}

CellWaves::CellWaves(const CardiacProblem& problem, const Zones& zones, const Geometry& geometry,
                     const TrialSettings& trials) {
    std::vector<CellFamily> families;
    std::vector<int> first_beats;
    for (std::size_t kind = 0;
         const std::vector<Parameters>& cells : sample_cells(problem, zones, geometry)) {
        const std::vector<Parameters>& chosen = families.emplace_back(cells).chosen();
        const int first = first_beats.emplace_back(static_cast<int>(beats.size()));
        const auto try_cell = [&](std::int64_t at) {
            beats[first + at] = try_on_cable({&problem.cells[kind].ode, chosen[at]}, trials);
        };
        beats.resize(first + chosen.size());
        // The first compiles the kernels that the others use.
        try_cell(0);
        parallel_ranges(std::ssize(chosen) - 1, 1, [&](std::int64_t at, std::int64_t) { try_cell(at + 1); });
        families.back().fit(std::span(beats).subspan(first));
        ++kind;
    }
    const Slot slots = geometry.numbering().owned;
    beat_of.resize(slots);
    speeds.assign(slots, static_cast<float>(beats[0].speed));
    apd90s_ms.assign(slots, static_cast<float>(beats[0].apd90_ms));
    if (beats.size() == 1) return;
    zones.for_each_part(geometry, [&](int zone, const SiteBatch& part) {
        const auto [kind, variant] = problem.cells_of_zone[zone];
        const bool is_uniform = problem.cells[kind].variants[variant].is_uniform();
        const std::vector<Parameters> cells = problem.cells[kind].parameters_at(
            variant, std::span(part.sites).first(is_uniform ? 1 : part.sites.size()));
        for (std::size_t at = 0; at < part.slots.size(); ++at) {
            const CellFamily::Blend blend = families[kind].at(cells[is_uniform ? 0 : at]);
            const Slot slot = part.slots[at];
            beat_of[slot] = first_beats[kind] + blend.nearest;
            speeds[slot] =
                beats[beat_of[slot]].speed > 0 ? static_cast<float>(std::max(0.0, blend.speed)) : 0;
            apd90s_ms[slot] = static_cast<float>(blend.apd90_ms);
        }
    });
}

}  // namespace tecido
