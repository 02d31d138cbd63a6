#include "studies/fit/typical_beat.hpp"

#include <algorithm>
#include <cmath>

#include "base/quantile.hpp"
#include "studies/fit/artefacts.hpp"

namespace tecido {

namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// In ms around the steepest moment of a QRS complex.
constexpr Index beat_reach = 180;

/// At each ms from `first_ms` on: the mean of the samples around it, or else the line between two.
MatrixXd resample(const RecordedEcg& ecg, std::span<const std::string> leads, double first_ms) {
    const std::vector<double>& times_ms = ecg.times_ms;
    MatrixXd even(static_cast<Index>(times_ms.back() - first_ms) + 1, std::ssize(leads));
    const auto first_from = [&](double time_ms) {
        return std::ranges::lower_bound(times_ms, time_ms) - times_ms.begin();
    };
    for (Index row = 0; row < even.rows(); ++row) {
        const double time_ms = first_ms + static_cast<double>(row);
        const Index begin = first_from(time_ms - 0.5);
        const Index count = first_from(time_ms + 0.5) - begin;
        const Index next = std::clamp<Index>(first_from(time_ms), 1, std::ssize(times_ms) - 1);
        const double share = (time_ms - times_ms[next - 1]) / (times_ms[next] - times_ms[next - 1]);
        for (Index lead = 0; lead < even.cols(); ++lead) {
            const std::vector<double>& own = ecg.leads_mV.at(leads[lead]);
            even(row, lead) = count > 2 ? Eigen::Map<const VectorXd>(&own[begin], count).mean()
                                        : std::lerp(own[next - 1], own[next], share);
        }
    }
    return even;
}

/// Beyond its ends, a signal keeps its values there.
MatrixXd excerpt(const MatrixXd& signal, Index first, Index rows) {
    MatrixXd part(rows, signal.cols());
    for (Index row = 0; row < rows; ++row)
        part.row(row) = signal.row(std::clamp<Index>(first + row, 0, signal.rows() - 1));
    return part;
}

MatrixXd smoothed(const MatrixXd& signal, Index reach) {
    MatrixXd sum = MatrixXd::Zero(signal.rows(), signal.cols());
    for (Index shift = -reach; shift <= reach; ++shift) sum += excerpt(signal, shift, signal.rows());
    return sum / static_cast<double>(2 * reach + 1);
}

/// How quickly all leads together change.
VectorXd spatial_speed(const MatrixXd& signal) {
    const MatrixXd calm = smoothed(signal, 3);
    return (excerpt(calm, 3, calm.rows()) - excerpt(calm, -3, calm.rows())).rowwise().norm();
}

std::vector<Index> find_complexes(const MatrixXd& signal) {
    constexpr Index refractory = 220;
    const VectorXd speed = smoothed(spatial_speed(signal), 20);
    std::vector<Index> peaks;
    for (Index row = 0; row < speed.size(); ++row) {
        const Index first = std::max<Index>(0, row - refractory);
        if (speed[row] == speed.segment(first, std::min(row + refractory, speed.size()) - first).maxCoeff() &&
            (peaks.empty() || row > peaks.back() + refractory))
            peaks.push_back(row);
    }
    std::vector<double> heights;
    heights.reserve(peaks.size());
    for (const Index peak : peaks) heights.push_back(speed[peak]);
    const double least = 0.5 * quantile(heights, 0.85).value_or(0);
    std::erase_if(peaks, [&](Index peak) { return speed[peak] < least; });
    return peaks;
}

/// Those that are like the most others, each moved to where it matches best.
std::vector<Index> keep_usual(const MatrixXd& signal, const std::vector<Index>& peaks) {
    constexpr double least_likeness = 0.9;
    const auto shape_at = [&](Index peak) -> MatrixXd {
        const MatrixXd part = excerpt(signal, peak - 70, 140);
        return (part.rowwise() - part.colwise().mean()).normalized();
    };
    std::vector<Index> most;
    for (const Index model : std::span(peaks).first(std::min<std::size_t>(peaks.size(), 6))) {
        const MatrixXd shape = shape_at(model);
        std::vector<Index> alike;
        for (const Index peak : peaks) {
            std::pair<double, Index> best = {-1, peak};
            for (Index at = peak - 25; at <= peak + 25; ++at)
                best = std::max(best, {shape.cwiseProduct(shape_at(at)).sum(), at});
            if (best.first > least_likeness) alike.push_back(best.second);
        }
        if (alike.size() > most.size()) most = alike;
    }
    return most;
}

/// In rows from the peaks.
std::pair<Index, Index> find_qrs(const MatrixXd& signal, std::span<const Index> peaks) {
    MatrixXd sum = MatrixXd::Zero(2 * beat_reach, signal.cols());
    for (const Index peak : peaks) sum += excerpt(signal, peak - beat_reach, sum.rows());
    const VectorXd speed = spatial_speed(sum);
    const double noise = quantile(std::vector(speed.begin(), speed.end()), 0.3).value_or(0);
    const double top = speed.segment(beat_reach - 50, 100).maxCoeff();
    // A complex may pause in a notch, but not for long.
    const auto end_towards = [&](Index step, double share, Index longest_pause) {
        Index end = beat_reach;
        for (Index row = end;
             row > 0 && row < speed.size() && std::abs(row - end) < (end == beat_reach ? 50 : longest_pause);
             row += step) {
            if (speed[row] > share * top + noise && (speed[row] > 0.2 * top || std::abs(row - end) < 8))
                end = row;
        }
        return end - beat_reach;
    };
    return {end_towards(-1, 0.04, 40) + 2, end_towards(1, 0.08, 45)};
}

/// Subtracts the lines between the levels just before the complexes.
void remove_baseline(MatrixXd& signal, std::span<const Index> onsets) {
    std::vector<Eigen::RowVectorXd> levels;
    for (const Index onset : onsets) levels.emplace_back(excerpt(signal, onset - 16, 12).colwise().mean());
    std::size_t knot = 0;
    for (Index row = 0; row < signal.rows(); ++row) {
        if (knot + 2 < onsets.size() && row + 10 >= onsets[knot + 1]) ++knot;
        signal.row(row) -= levels[knot];
        if (onsets.size() > 1)
            signal.row(row) -= (levels[knot + 1] - levels[knot]) *
                               static_cast<double>(row + 10 - onsets[knot]) /
                               static_cast<double>(onsets[knot + 1] - onsets[knot]);
    }
}

}  // namespace

std::optional<TimeSpan> find_t_wave(const TypicalBeat& beat) {
    constexpr double st_segment_ms = 50;
    const VectorXd size = smoothed(beat.leads_mV, 10).rowwise().norm();
    const auto first = static_cast<Index>(beat.qrs.to_ms + st_segment_ms - beat.first_ms);
    if (first + 60 > size.size()) return std::nullopt;
    Index peak = 0;
    size.tail(size.size() - first).maxCoeff(&peak);
    peak += first;
    Index end = peak;
    while (end + 1 < size.size() && size[end] > 0.1 * size[peak] &&
           (size[end] > 0.4 * size[peak] || size[end + 1] < size[end]))
        ++end;
    if (size[end] > 0.6 * size[peak]) return std::nullopt;
    return TimeSpan{beat.first_ms + static_cast<double>(first),
                    std::min(beat.first_ms + static_cast<double>(end + 20), beat.last_ms())};
}

TypicalBeat find_typical_beat(const RecordedEcg& ecg, std::span<const std::string> leads) {
    constexpr Index lead_in = 40;
    const double first_ms = std::ceil(ecg.times_ms.front());
    if (!(ecg.times_ms.back() - first_ms >= 50 &&
          ecg.times_ms.back() - first_ms < 10.1 * static_cast<double>(ecg.times_ms.size())))
        throw InputError({ecg.file},
                         "its {} samples span {:.4g} ms, but a fit needs 50 ms at 100 Hz or more. Check the "
                         "unit of its times.",
                         ecg.times_ms.size(), ecg.times_ms.back() - ecg.times_ms.front());
    MatrixXd signal = resample(ecg, leads, first_ms);
    for (Index lead = 0; lead < signal.cols(); ++lead) {
        if (const double height = signal.col(lead).maxCoeff() - signal.col(lead).minCoeff();
            !(height > 1e-9 && height < 1e9))
            throw InputError({ecg.file}, "the lead {} is {}. List the others in fit.leads.", leads[lead],
                             height > 1 ? "out of all range" : "flat");
    }
    remove_hum(signal);
    remove_pacing_spikes(signal);
    const std::vector<Index> complexes = find_complexes(signal);
    std::vector<Index> onsets = keep_usual(signal, complexes);
    const auto [onset, end] = find_qrs(signal, onsets);
    if (onsets.empty() || end - onset < 5)
        throw InputError({ecg.file}, "no QRS complex was found in it. Give a whole beat.");
    Index rows = 800;
    std::vector<double> intervals;
    for (std::size_t at = 1; at < complexes.size(); ++at)
        intervals.push_back(static_cast<double>(complexes[at] - complexes[at - 1]));
    if (!intervals.empty())
        rows = std::min(rows, static_cast<Index>(0.8 * quantile(intervals, 0.5).value_or(0)));
    for (Index& row : onsets) row += onset;
    if (onsets.size() > 1 && onsets[0] < 0) onsets.erase(onsets.begin());
    remove_baseline(signal, onsets);
    while (onsets.size() > 1 && onsets.back() + rows > signal.rows()) onsets.pop_back();
    rows = std::max(end - onset + 10, std::min(rows, signal.rows() - onsets[0]));

    const double onset_ms = first_ms + static_cast<double>(onsets[0]);
    TypicalBeat beat{.first_ms = onset_ms - lead_in,
                     .leads_mV = MatrixXd(lead_in + rows, signal.cols()),
                     .beats = static_cast<int>(onsets.size()),
                     .qrs = {std::max(onset_ms, first_ms), onset_ms + static_cast<double>(end - onset)}};
    std::vector<MatrixXd> beats;
    beats.reserve(onsets.size());
    for (const Index row : onsets) beats.push_back(excerpt(signal, row - lead_in, lead_in + rows));
    for (Index at = 0; at < beat.leads_mV.size(); ++at) {
        std::vector<double> values;
        values.reserve(beats.size());
        for (const MatrixXd& each : beats) values.push_back(each(at));
        beat.leads_mV(at) = (quantile(values, 0.499).value_or(0) + quantile(values, 0.5).value_or(0)) / 2;
    }
    const Eigen::RowVectorXd heights_mV =
        beat.leads_mV.colwise().maxCoeff() - beat.leads_mV.colwise().minCoeff();
    if (Index lead = 0; heights_mV.minCoeff(&lead) < 1e-3 * heights_mV.maxCoeff())
        throw InputError({ecg.file},
                         "the lead {} is flat in its usual beats. A fit needs leads that were recorded at "
                         "the same time, and not in a 3 by 4 layout. List those in fit.leads.",
                         leads[lead]);
    beat.t_wave = find_t_wave(beat);
    return beat;
}

}  // namespace tecido
