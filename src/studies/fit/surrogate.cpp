#include "studies/fit/surrogate.hpp"

#include "base/host.hpp"

namespace tecido {

namespace {

/// A field's effect on the APD is found at so many values, evenly spaced between its bounds.
constexpr int field_levels = 5;

/// Less the fields that leave the wave as it is.
Guess of_wave(const FitSettings& fit, Guess guess) {
    for (std::size_t key = 0; key < fit.keys.size(); ++key) {
        if (fit.keys[key].shapes_repolarisation()) std::ranges::fill(guess.indices[key], 0);
    }
    guess.shift_ms = 0;
    return guess;
}

Guess of_keys(const FitSettings& fit, const Guess& guess) { return {.indices = of_wave(fit, guess).indices}; }

}  // namespace

FitProblem::FitProblem(const FitInputs& inputs, Device& device)
    : coarse(inputs.coarse_case()),
      fit(inputs.fit),
      targets(inputs.targets()),
      spacing_mm(inputs.search_spacing_mm),
      heart(make_heart(Guess::central(fit), device)) {
    check_against_nodes(targets, heart->prepared().settings().ecg, *heart->nodes_mm, spacing_mm);
    if (fit.sites.count == 0 && !heart->has_own_stimuli())
        throw InputError(fit.place, "nothing starts a wave. Add fit.sites, or a stimulus.");
    std::vector<TravellingBeat> beats;
    const auto take_beats = [&](const CoarseHeart& each) {
        if (const std::optional<CellWaves>& cells = each.prepared().plan().cells)
            std::ranges::copy_if(cells->beats, std::back_inserter(beats),
                                 [](const TravellingBeat& beat) { return beat.speed > 0; });
    };
    take_beats(*heart);
    for (const FittedKey& key : fit.keys) {
        Eigen::MatrixXf& factors =
            apd_factors.emplace_back(heart->apd90s_ms.size(), key.shapes_repolarisation() ? field_levels : 0);
        for (int level = 0; level < factors.cols(); ++level) {
            CaseFile uniform = coarse;
            write_keys(fit, Guess::central(fit), uniform.settings);
            const double share = static_cast<double>(level) / (field_levels - 1);
            key.assign(key.bounds[0].setting_at(std::log(share / (1 - share))), uniform.settings);
            const CoarseHeart other(std::move(uniform), fit, targets, spacing_mm, device);
            take_beats(other);
            for (int node = 0; node < factors.rows(); ++node)
                factors(node, level) = other.apd90s_ms[node] / std::max(heart->apd90s_ms[node], 1.0F);
        }
    }
    if (!targets.leads.empty()) synthesis.emplace(beats, targets.times.count);
    if (inputs.final_physics(false) != "eikonal") coupling.emplace(*heart->nodes_mm);
}

std::unique_ptr<CoarseHeart> FitProblem::make_heart(const Guess& guess, Device& device) const {
    CaseFile file = coarse;
    write_keys(fit, of_wave(fit, guess), file.settings);
    return std::make_unique<CoarseHeart>(std::move(file), fit, targets, spacing_mm, device);
}

TimeSpan FitProblem::site_times(const Guess& guess) const {
    if (!targets.beat)
        return {0, targets.points_ms.size() > 0 ? targets.points_ms.maxCoeff() - targets.points_ms.minCoeff()
                                                : 100};
    const auto [from_ms, to_ms] = targets.beat->qrs;
    return {std::max(0.0, from_ms + guess.shift_ms - 10), std::lerp(from_ms, to_ms, 0.7) + guess.shift_ms};
}

Surrogate::Kept& Surrogate::heart_of(const Guess& guess) {
    const Guess keys = of_keys(problem_.fit, guess);
    if (const auto found = std::ranges::find(hearts_, keys, &Kept::keys); found != hearts_.end()) {
        hearts_.splice(hearts_.begin(), hearts_, found);
        return hearts_.front();
    }
    if (hearts_.size() > 2) hearts_.pop_back();
    std::unique_ptr<CoarseHeart> heart = problem_.make_heart(keys, device_);
    if (*heart->nodes_mm != *problem_.heart->nodes_mm)
        throw InputError(
            problem_.fit.place,
            "its keys change the heart's shape. Remove those, and compare shapes in fits of their own.");
    return hearts_.emplace_front(Kept{keys, std::move(heart)});
}

std::vector<float> Surrogate::apd90s_ms(const Kept& kept, const Guess& guess,
                                        std::span<const float> activation_ms) const {
    std::vector<float> own_ms = kept.heart->apd90s_ms;
    for (std::size_t key = 0; key < problem_.fit.keys.size(); ++key) {
        const Eigen::MatrixXf& factors = problem_.apd_factors[key];
        if (factors.size() == 0) continue;
        const Eigen::VectorXf indices =
            kept.heart->terms[key] *
            Eigen::Map<const Eigen::VectorXd>(guess.indices[key].data(), kept.heart->terms[key].cols())
                .cast<float>();
        for (int node = 0; node < indices.size(); ++node) {
            const float place = (field_levels - 1.001F) / (1 + std::exp(-indices[node]));
            const auto level = static_cast<int>(place);
            const auto near = factors.row(node);
            own_ms[node] *=
                near[level] + (place - static_cast<float>(level)) * (near[level + 1] - near[level]);
        }
    }
    return problem_.coupling ? problem_.coupling->apd90s_ms(activation_ms, own_ms) : own_ms;
}

std::vector<Prediction> Surrogate::predict(std::span<const Guess> guesses, const SampleTimes& times) {
    const FitSettings& fit = problem_.fit;
    std::vector<Prediction> all(guesses.size());
    for (std::size_t first = 0; first < guesses.size(); ++first) {
        if (all[first].nodes_mm) continue;
        const Kept& kept = heart_of(guesses[first]);
        std::vector<Guess> waves;
        std::vector<std::pair<std::size_t, std::size_t>> members;  // each guess with its wave
        for (std::size_t at = first; at < guesses.size(); ++at) {
            if (of_keys(fit, guesses[at]) != kept.keys) continue;
            const Guess wave = of_wave(fit, guesses[at]);
            members.emplace_back(at, std::ranges::find(waves, wave) - waves.begin());
            if (members.back().second == waves.size()) waves.push_back(wave);
        }
        const std::vector<std::vector<float>> activations_ms = kept.heart->activate(waves);
        parallel_ranges(std::ssize(members), 1, [&](std::int64_t member, std::int64_t) {
            const Guess& guess = guesses[members[member].first];
            const std::vector<float>& activation_ms = activations_ms[members[member].second];
            Prediction& own = all[members[member].first] = {{},
                                                            kept.heart->at_points(activation_ms),
                                                            kept.heart->nodes_mm,
                                                            activation_ms,
                                                            apd90s_ms(kept, guess, activation_ms)};
            if (problem_.synthesis)
                own.ecg_mV =
                    problem_.synthesis->ecg_mV(kept.heart->lead_weights, activation_ms, own.apd90s_ms,
                                               {times.first_ms + guess.shift_ms, times.count});
            if (!correction_) return;
            own.ecg_mV += correction_->ecg_mV.topRows(own.ecg_mV.rows());
            own.points_ms += correction_->points_ms;
        });
    }
    return all;
}

void Surrogate::correct(const Guess& guess, const Prediction& truth) {
    correction_.reset();
    const Prediction own = predict(guess);
    correction_ = {truth.ecg_mV - own.ecg_mV, truth.points_ms - own.points_ms};
}

Guess Surrogate::without_idle_sites(Guess guess) {
    const std::vector<float> times_ms = predict(guess).activation_ms;
    const CoarseHeart& heart = *heart_of(guess).heart;
    std::erase_if(guess.sites, [&, whole = guess](const EarlySite& site) {
        return !heart.has_effect(whole, site, times_ms);
    });
    std::ranges::sort(guess.sites, {}, &EarlySite::start_ms);
    return guess;
}

}  // namespace tecido
