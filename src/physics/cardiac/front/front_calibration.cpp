#include "physics/cardiac/front/front_calibration.hpp"

#include <cmath>
#include <cstring>
#include <deque>

#include "base/side_work.hpp"
#include "device/compile_together.hpp"
#include "device/cpu_device.hpp"
#include "device/disk_cache.hpp"
#include "linalg/least_squares.hpp"

namespace tecido {

namespace {

/// Raise it with any change to the trials, to their cells' steps or prepacing, or to the correction's
/// formula.
constexpr int trials_format = 3;
constexpr double rung_ratio = 1.3;
/// The height at which an upstroke is steepest, in the unit of FrontCorrection.
constexpr double steepest_height = 0.55;
/// Of the errors of a premature wave, against those of a rested one.
constexpr double premature_weight = 0.5;
/// They suit the common models of working muscle, and the fit stays near them where the trials do not decide.
constexpr std::array<double, kernel::front_terms> usual_gains = {5, -1, 0, 4, 11, 6};

/// The device and the options of trials.
class Bench {
public:
    explicit Bench(const TrialSettings& settings)
        : device_(cpu_->can_compile() || !settings.device.can_compile() ? *cpu_ : settings.device),
          options_{settings.scheme, device_.can_compile() ? Precision::mixed : Precision::full} {}

    [[nodiscard]] CableTrials trials_of(const TrialCell& cell) const { return {device_, cell, options_}; }
    /// Calls `work` with each number below a count. A GPU takes work from one thread alone.
    void for_each(std::int64_t count, const auto& work) const {
        if (!device_.is_gpu()) return compile_together(count, work);
        for (std::int64_t number = 0; number < count; ++number) work(number);
    }
    /// With threads to spare, fills the cache with the kernels that a calibration of this cell will need.
    [[nodiscard]] std::future<void> compile_ahead(CableTrials trials) const {
        if (device_.is_gpu() || !can_compile_at_once(4)) return {};
        return start_beside([own = std::make_shared<CableTrials>(std::move(trials))] {
            own->prepare_step(short_step_for(own->survey().upstroke_ms()));
        });
    }

private:
    std::unique_ptr<Device> cpu_ = make_cpu_device({.vector_bytes = 32});
    Device& device_;
    CompilerOptions options_;
};

std::string key_of(std::span<const TrialCell> cells, const TrialSettings& settings) {
    std::string key = fmt::format("front {} {}", trials_format, static_cast<int>(settings.scheme));
    if (const auto& pacing = settings.prepacing)
        key += fmt::format(" {} {} {} {} {}", pacing->period_ms, pacing->beats.value_or(0), pacing->tolerance,
                           pacing->current_A_per_F.value_or(0), pacing->duration_ms);
    for (const auto& [ode, parameters] : cells)
        key += identity_of(ode->rates, ode->initial_inputs(parameters));
    return key;
}

template <class Find>
auto found_once(const std::string& key, const Find& find) {
    decltype(find()) result;
    const std::string bytes = cached(fmt::format("{} {}", sizeof(result), key), [&] {
                                  result = find();
                                  return std::string(reinterpret_cast<const char*>(&result), sizeof(result));
                              }).content;
    std::memcpy(static_cast<void*>(&result), bytes.data(), sizeof(result));
    return result;
}

double reference_step_ms(const CableTrials& trials) {
    return short_step_for(trials.survey().upstroke_ms()) / 4;
}
/// About the most that one stage of diffusion takes.
double reference_rate_per_ms(const CableTrials& trials) { return 0.37 / reference_step_ms(trials); }

/// Extrapolated from two fine cables, with a speed of 0 unless they nearly agree.
CableTrials::Wave converged_wave(CableTrials& trials, const std::vector<double>& state) {
    const double rate_per_ms = reference_rate_per_ms(trials);
    trials.prepare_step(reference_step_ms(trials));
    const std::vector<CableTrials::Wave> waves =
        trials.send(std::array{TrialCable::straight(rate_per_ms), TrialCable::straight(rate_per_ms / 4)},
                    state, reference_step_ms(trials));
    // Cells that fire by themselves, one just after another, are far faster than any that excite each other.
    constexpr double fastest_in_an_upstroke = 6;
    if (waves[0].speed * std::sqrt(trials.survey().upstroke_ms()) > fastest_in_an_upstroke) return {};
    const double change = waves[0].speed - waves[1].speed;
    return {std::abs(change) < 0.1 * waves[0].speed ? waves[0].speed + change / 3 : 0, waves[0].steepest_mV};
}

PlaneWave climb_ladder(CableTrials& trials, const std::vector<double>& state, double speed, double step_ms) {
    PlaneWave wave{speed, trials.survey().upstroke_ms()};
    std::array<TrialCable, PlaneWave::rungs> ladder;
    for (int rung = 0; rung < PlaneWave::rungs; ++rung)
        ladder.at(rung) = TrialCable::straight(wave.rate_of(rung));
    std::ranges::transform(trials.send(ladder, state, step_ms), wave.plain_shares.begin(),
                           [&](const CableTrials::Wave& plain) { return plain.speed / speed; });
    return wave;
}

/// The surveyed cell, some share of its action potential's duration after that has ended.
std::vector<double> state_after_beat(const Survey& survey, double share) {
    const auto voltage_of = [](const CellSample& sample) { return sample.inputs[CellInputs::voltage]; };
    auto sample = std::ranges::max_element(survey.samples, {}, voltage_of);
    const double recovered_mV = survey.lowest_mV() + 0.1 * survey.amplitude_mV();
    double duration_ms = 0;
    for (; sample + 1 != survey.samples.end() && voltage_of(*sample) > recovered_mV; ++sample)
        duration_ms += sample->duration_ms;
    for (double left_ms = share * duration_ms; sample + 1 != survey.samples.end() && left_ms > 0; ++sample)
        left_ms -= sample->duration_ms;
    return sample->inputs;
}

/// Waves whose converged speed is known, and how far a correction leaves them from it.
class KnownWaves {
public:
    KnownWaves(std::span<const TrialCell> cells, const TrialSettings& settings, double least_gain)
        : bench_(settings) {
        for (const TrialCell& cell : cells) {
            const Survey& survey = trials_.emplace_back(bench_.trials_of(cell)).survey();
            if (survey.stimulus_A_per_F > 0)
                step_ms_ = std::min(step_ms_, short_step_for(survey.upstroke_ms()));
        }
        // A longer step spoils a wave on any grid, which is no matter for the correction.
        const double given_ms = settings.step_ms.value_or(step_ms_);
        step_ms_ = std::clamp(given_ms, step_ms_ / 4, step_ms_);
        std::vector<std::vector<double>> starts(trials_.size());
        bench_.for_each(std::ssize(trials_), [&](std::int64_t at) {
            if (trials_[at].survey().stimulus_A_per_F <= 0) return;
            trials_[at].prepare_step(step_ms_);
            starts[at] = trials_[at].starting_state(settings.prepacing);
        });
        for (auto start = starts.begin(); CableTrials& trials : trials_) {
            const std::vector<double>& state = *start++;
            if (state.empty()) continue;
            add(trials, state, 1);
            // Some models start far from rest.
            add(trials, trials.survey().samples.back().inputs, 1);
            for (const double share : {0.15, 0.3}) {
                if (add(trials, state_after_beat(trials.survey(), share), premature_weight)) break;
            }
        }
        scale_.least_gain = least_gain;
    }

    [[nodiscard]] const FrontCorrection& scale() const { return scale_; }
    [[nodiscard]] double step_ms() const { return step_ms_; }
    void use_step(double step_ms) {
        step_ms_ = step_ms;
        for (const Known& known : known_) known.trials->prepare_step(step_ms);
    }

    /// At which a goal lets a correction be tried for every rested wave.
    double least_rate_per_ms(const FrontGoal& goal) {
        double highest_per_ms = 0;
        for (const Known& known : known_) {
            if (known.weight < 1) continue;
            const PlaneWave wave = climb_ladder(*known.trials, known.state, known.speed, step_ms_);
            double rate_per_ms = wave.rate_of(PlaneWave::rungs - 1);
            while (wave.plain_share(rate_per_ms / 1.02) >= goal.least_plain_share) rate_per_ms /= 1.02;
            highest_per_ms =
                std::max({highest_per_ms, rate_per_ms, std::pow(known.speed / goal.most_feet_apart, 2)});
        }
        return highest_per_ms;
    }

    /// Weighted, on cables as coarse as a rate, on finer ones, and at angles to the grid.
    std::vector<double> errors(double rate_per_ms, std::span<const double> gains) const {
        std::vector<TrialCable> cables = {TrialCable::oblique(rate_per_ms, 4, 5),
                                          TrialCable::oblique(rate_per_ms, 2, 3)};
        // The finest resolves the front by itself.
        const double range = std::max(20.0, 4 / (known_[0].trials->survey().upstroke_ms() * rate_per_ms));
        for (const double power : {0.0, 0.15, 0.35, 0.65, 1.0})
            cables.push_back(TrialCable::straight(rate_per_ms * std::pow(range, power)));
        FrontCorrection correction = scale_;
        std::ranges::copy(gains, correction.gains.begin());
        std::vector<double> result;
        for (const Known& known : known_) {
            for (const CableTrials::Wave& wave :
                 known.trials->send(cables, known.state, step_ms_, correction))
                result.push_back(known.weight * (wave.speed / known.speed - 1));
        }
        return result;
    }

private:
    struct Known {
        CableTrials* trials;
        std::vector<double> state;
        double speed;
        double rough_speed;  ///< on one cheap cable
        double weight;
    };

    /// Says whether there is a wave. One that is much like a known one is left out.
    bool add(CableTrials& trials, const std::vector<double>& state, double weight) {
        const double upstroke_ms = trials.survey().upstroke_ms();
        const double rough_speed =
            trials.send(std::array{TrialCable::straight(3 / upstroke_ms)}, state, step_ms_)[0].speed;
        const double rest_mV = state[CellInputs::voltage];
        const auto is_alike = [&](const Known& known) {
            return std::abs(known.rough_speed / rough_speed - 1) < 0.08 &&
                   std::abs(known.state[CellInputs::voltage] - rest_mV) < 0.03 * scale_.span_mV &&
                   std::abs(known.trials->survey().upstroke_ms() / upstroke_ms - 1) < 0.3;
        };
        if (std::ranges::any_of(known_, is_alike)) return true;
        const CableTrials::Wave wave = converged_wave(trials, state);
        if (wave.speed == 0) return false;
        if (known_.empty())
            scale_ = {
                .rest_mV = rest_mV, .span_mV = (wave.steepest_mV - rest_mV) / steepest_height, .strength = 1};
        known_.push_back({&trials, state, wave.speed, rough_speed, weight});
        return true;
    }

    Bench bench_;
    std::deque<CableTrials> trials_;
    std::vector<Known> known_;
    FrontCorrection scale_;
    double step_ms_ = HUGE_VAL;
};

double largest_size(const std::vector<double>& values) {
    return std::abs(std::ranges::max(values, {}, [](double value) { return std::abs(value); }));
}

FrontCalibration fit_correction(std::span<const TrialCell> cells, const TrialSettings& settings,
                                const FrontGoal& goal) {
    constexpr int most_attempts = 6;
    KnownWaves waves(cells, settings, goal.least_gain);
    double rate_per_ms = waves.least_rate_per_ms(goal);
    FrontCalibration best{waves.scale(), 0, HUGE_VAL};
    best.correction.gains = usual_gains;
    for (int attempt = 0; attempt < most_attempts && best.error > goal.tolerance;
         ++attempt, rate_per_ms *= rung_ratio) {
        // A fit in which some wave failed is no good start.
        const auto& start = best.error < 0.1 ? best.correction.gains : usual_gains;
        const LeastSquares fit = minimise_squares(
            [&](std::span<const double> gains) { return waves.errors(rate_per_ms, gains); },
            {start.begin(), start.end()}, {.difference = 0.1, .pull = 1e-3, .iterations = 4});
        // A finer grid is not worth a small gain.
        if (const double error = largest_size(fit.residuals);
            error < 0.8 * best.error || error <= goal.tolerance) {
            best = {waves.scale(), rate_per_ms, error};
            std::ranges::copy(fit.values, best.correction.gains.begin());
        }
    }
    if (settings.step_ms > waves.step_ms()) {
        waves.use_step(*settings.step_ms);
        best.error =
            std::max(best.error, largest_size(waves.errors(best.least_rate_per_ms, best.correction.gains)));
    }
    return best;
}

}  // namespace

double PlaneWave::rate_of(int rung) const { return 0.015 * std::pow(rung_ratio, rung) / upstroke_ms; }

double PlaneWave::plain_share(double rate_per_ms) const {
    const double place = std::log(rate_per_ms / rate_of(0)) / std::log(rung_ratio);
    if (!(place > 0)) return 0;
    // On fine grids the error is of second order.
    if (place >= rungs - 1) return 1 - (1 - plain_shares.back()) * rate_of(rungs - 1) / rate_per_ms;
    const auto rung = static_cast<int>(place);
    return std::lerp(plain_shares.at(rung), plain_shares.at(rung + 1), place - rung);
}

PlaneWave measure_plane_wave(const TrialCell& cell, const TrialSettings& settings) {
    return found_once(key_of({&cell, 1}, settings), [&] {
        const Bench bench(settings);
        CableTrials trials = bench.trials_of(cell);
        if (trials.survey().stimulus_A_per_F <= 0) return PlaneWave();
        [[maybe_unused]] const std::future<void> compiling = bench.compile_ahead(trials);
        const std::vector<double> state = trials.starting_state(settings.prepacing);
        const double speed = converged_wave(trials, state).speed;
        return speed > 0 ? climb_ladder(trials, state, speed, reference_step_ms(trials)) : PlaneWave();
    });
}

RecordedBeat record_plane_wave(const TrialCell& cell, const TrialSettings& settings) {
    const std::string bytes =
        cached("beat " + key_of({&cell, 1}, settings), [&] {
            const Bench bench(settings);
            CableTrials trials = bench.trials_of(cell);
            const double step_ms = short_step_for(trials.survey().upstroke_ms());
            trials.prepare_step(step_ms);
            RecordedBeat beat = trials.record(trials.starting_state(settings.prepacing), step_ms);
            std::vector<float>& all = beat.voltages_mV;
            all.insert(all.begin(), {beat.step_ms, beat.activation_ms, beat.stimulus_A_per_F});
            return std::string(reinterpret_cast<const char*>(all.data()), all.size() * sizeof(float));
        }).content;
    std::vector<float> all(bytes.size() / sizeof(float));
    std::memcpy(all.data(), bytes.data(), bytes.size());
    return {all[0], all[1], all[2], {all.begin() + 3, all.end()}};
}

double measure_hop_ms(const TrialCell& cell, const TrialSettings& settings, double rate_per_ms) {
    const double step_ms = settings.step_ms.value();
    return found_once(fmt::format("hop {} {} {}", rate_per_ms, step_ms, key_of({&cell, 1}, settings)), [&] {
        const Bench bench(settings);
        CableTrials trials = bench.trials_of(cell);
        trials.prepare_step(step_ms);
        const TrialCable cable = TrialCable::straight(rate_per_ms);
        return cable.spacing /
               trials.send({&cable, 1}, trials.starting_state(settings.prepacing), step_ms)[0].speed;
    });
}

FrontCalibration calibrate_front(std::span<const TrialCell> cells, const TrialSettings& settings,
                                 const FrontGoal& goal) {
    return found_once(
        fmt::format("{} {} {} {} {} {}", goal.most_feet_apart, goal.least_plain_share, goal.tolerance,
                    goal.least_gain, settings.step_ms.value_or(0), key_of(cells, settings)),
        [&] { return fit_correction(cells, settings, goal); });
}

}  // namespace tecido
