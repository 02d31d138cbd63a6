#include "studies/fit/targets.hpp"

#include <algorithm>

#include "base/log.hpp"
#include "base/quantile.hpp"
#include "base/text.hpp"
#include "case/section.hpp"
#include "formats/tables/geometry_tables.hpp"
#include "geometry/vectors.hpp"
#include "studies/fit/coarse_heart.hpp"

namespace tecido {

namespace {

// The costs of a wave whose leads do not correlate at all, and of one whose error is as large as itself.
constexpr double shape_cost = 2000;
constexpr double amplitude_cost = 500;
/// Of an error of 1 ms at every mapped point.
constexpr double mapped_cost = 10;
constexpr double usual_map_error_ms = 5;

std::filesystem::path path_in(const Setting& file, const CaseFile& source) {
    return file.from_command_line ? std::filesystem::path(as_text(file))
                                  : source.file.parent_path() / as_text(file);
}

/// The other limb leads follow from I and II.
std::vector<std::string> independent_leads(const EcgSettings& ecg) {
    std::vector<std::string> names;
    for (const EcgLead& lead : ecg.leads) {
        if (!lead.is_bipole) names.push_back(lead.name);
    }
    if (std::ranges::count(names, "I") + std::ranges::count(names, "II") == 2)
        std::erase_if(names, [](const std::string& name) { return is_in_list(name, "III aVR aVL aVF"); });
    return names;
}

std::string known_lead(const Named& given, const std::vector<std::string>& names) {
    if (const std::optional<std::string> name = lead_named(given.name, names)) return *name;
    throw InputError(given.place, "\"{}\" is none of the leads here. Choose from {}.", given.name,
                     join(names));
}

void choose_waves(const FitSettings& fit, const std::string& file, TypicalBeat& beat) {
    if (const double width_ms = beat.qrs.to_ms - beat.qrs.from_ms;
        !fit.qrs && (width_ms < 30 || width_ms > 300))
        throw InputError(
            {file},
            "its QRS complex seems to last from {} to {} ms. Check the unit of its times, or give fit.qrs.",
            beat.qrs.from_ms, beat.qrs.to_ms);
    const auto lies_after = [&](const TimeSpan& span, double from_ms) {
        return span.from_ms >= from_ms && span.to_ms <= beat.last_ms();
    };
    beat.qrs = fit.qrs.value_or(beat.qrs);
    if (!lies_after(beat.qrs, beat.first_ms + 1) || (fit.t_wave && !lies_after(*fit.t_wave, beat.qrs.to_ms)))
        throw InputError(
            fit.place,
            "fit.qrs and then fit.t_wave must lie in the recording's first whole beat, from {} to {} ms.",
            beat.first_ms + 1, beat.last_ms());
    beat.t_wave = fit.t_wave ? fit.t_wave : find_t_wave(beat);
}

/// Whether no plane that is tried parts a point from the nodes.
bool is_among(const Point& point_mm, const std::vector<Point>& nodes_mm) {
    std::vector<Vector> normals = {difference(point_mm, nodes_mm[nearest_nodes(nodes_mm, {point_mm})[0]])};
    for (int number = 0; number < 125; ++number) {
        const auto digit = [&](int place) { return number / place % 5 - 2.0; };
        normals.push_back({digit(1), digit(5), digit(25)});
    }
    return std::ranges::none_of(normals, [&](const Vector& normal) {
        return std::ranges::all_of(
            nodes_mm, [&](const Point& node_mm) { return dot(normal, difference(point_mm, node_mm)) > 0; });
    });
}

}  // namespace

Targets::Targets(const FitSettings& fit, const CardiacCase& source, OwnCost own_cost)
    : own_cost_(std::move(own_cost)) {
    if (!fit.ecg && !fit.activation && !own_cost_)
        throw InputError(fit.place, "there is no measurement to fit. Add fit.ecg or fit.activation.");
    if (fit.ecg || own_cost_) leads = independent_leads(source.ecg);
    if (!leads.empty())
        times.count = static_cast<int>(std::min(source.end_ms, 2000.0) / SampleTimes::step_ms);
    if (fit.ecg) read_recording(fit, source);
    if (fit.activation) read_map(*fit.activation, source);
}

void Targets::read_recording(const FitSettings& fit, const CardiacCase& source) {
    if (leads.empty()) {
        std::vector<std::string> missing;
        for (const std::string_view name : split("RA LA LL V1 V2 V3 V4 V5 V6", ' ')) {
            if (std::ranges::count(source.ecg.channels, name, &EcgChannel::name) == 0)
                missing.emplace_back(name);
        }
        throw InputError(
            fit.ecg.value().place,
            "the case has no leads to compare it with. Give ecg.electrodes {}, or give ecg.leads.",
            join(missing));
    }
    std::vector<std::string> all;
    std::ranges::transform(source.ecg.leads, std::back_inserter(all), &EcgLead::name);
    if (!fit.leads.empty()) leads.clear();
    for (const Named& name : fit.leads) leads.push_back(known_lead(name, all));
    for (const Named& name : fit.left_out)
        left_out.push_back(
            static_cast<int>(std::ranges::find(leads, known_lead(name, leads)) - leads.begin()));
    if (std::set(left_out.begin(), left_out.end()).size() == leads.size())
        throw InputError(fit.left_out[0].place, "no lead is left to fit. Leave out fewer.");

    const RecordedEcg recording =
        read_ecg(path_in(fit.ecg.value(), source), fit.ecg->place, leads, fit.rate_Hz);
    std::vector<std::string> missing = leads;
    std::erase_if(missing, [&](const std::string& name) { return recording.leads_mV.contains(name); });
    if (!missing.empty())
        throw InputError(
            {recording.file},
            "it lacks the lead{} {}; its headings are {}. Add {}, or list those that it has in fit.leads.",
            missing.size() > 1 ? "s" : "", join(missing), join(recording.headings).substr(0, 300),
            missing.size() > 1 ? "them" : "that");
    choose_waves(fit, recording.file, beat.emplace(find_typical_beat(recording, leads)));
    const TypicalBeat& own = *beat;
    times.first_ms = std::max(own.first_ms + 1, std::floor(own.qrs.from_ms) - 4);
    times.count = static_cast<int>((std::min(std::max(own.qrs.to_ms, own.t_wave.value_or(own.qrs).to_ms),
                                             own.last_ms() - 1) -
                                    times.first_ms) /
                                   SampleTimes::step_ms) +
                  1;
    measured_mV.resize(times.count, std::ssize(leads));
    for (int sample = 0; sample < times.count; ++sample)
        measured_mV.row(sample) =
            Eigen::RowVector3d(0.25, 0.5, 0.25) *
            own.leads_mV.middleRows(std::lround(times.at(sample) - own.first_ms) - 1, 3);
}

void Targets::read_map(const Setting& file, const CardiacCase& source) {
    const TextTable table(path_in(file, source), file.place, {"x"});
    table.require_rows("point");
    std::optional<std::size_t> column;
    for (const char* name : {"activation", "lat", "activation time", "time", "t"}) {
        if (!column) column = table.find_column(name);
    }
    if (!column) column = table.required_column("activation", "x_mm,y_mm,z_mm,activation_ms");
    const Place place = table.heading_place(*column);
    const Unit unit = spelt_unit(table.header()[*column], place).value_or(parse_unit("ms"));
    if (!unit.converts_to(parse_unit("ms"))) throw InputError(place, "this is no time. Give it in ms.");
    std::vector<double> times_ms = table.numbers(*column);
    for (double& time : times_ms) time *= conversion_factor(unit, parse_unit("ms"));
    // Mapping systems mark a point without a time by a value such as -10000.
    constexpr double furthest_ms = 2000;
    const double median_ms = quantile(times_ms, 0.5).value_or(0);
    std::vector<double> kept_ms;
    for (std::size_t row = 0; const Point& point_mm : read_coordinates(table, 1)) {
        const double time_ms = times_ms[row++];
        if (std::abs(time_ms - median_ms) > furthest_ms || time_ms == -10000) continue;
        points_mm.push_back(point_mm);
        kept_ms.push_back(time_ms);
    }
    if (kept_ms.size() < times_ms.size())
        warn(place, "{} points are left out, since their times are -10000 ms, or over 2 s from the others.",
             times_ms.size() - kept_ms.size());
    points_ms = Eigen::Map<const Eigen::VectorXd>(kept_ms.data(), std::ssize(kept_ms));
    points_place = table.header_place();
    if (constexpr std::size_t most_points = 20'000; points_mm.size() < 3 || points_mm.size() > most_points)
        throw InputError(points_place, "it has {} points. Give 3 to {}.", points_mm.size(), most_points);
}

Eigen::MatrixXd Targets::rows_in(const Eigen::MatrixXd& ecg, const TimeSpan& span) const {
    const auto sample_at = [&](double time_ms) {
        return std::clamp<Eigen::Index>(std::lround((time_ms - times.first_ms) / SampleTimes::step_ms), 0,
                                        times.count - 1);
    };
    return ecg.middleRows(sample_at(span.from_ms), sample_at(span.to_ms) - sample_at(span.from_ms) + 1);
}

SampleTimes Targets::times_of(const Comparison& comparison) const {
    if (!beat || comparison.has_t_wave || own_cost_) return times;
    return {times.first_ms, static_cast<int>(rows_in(measured_mV, {times.first_ms, beat->qrs.to_ms}).rows())};
}

double Targets::gain_of(const Prediction& prediction, const Comparison& comparison) const {
    Eigen::MatrixXd simulated = rows_in(prediction.ecg_mV, beat.value().qrs);
    for (const int lead : comparison.left_out) simulated.col(lead).setZero();
    Eigen::MatrixXd measured = rows_in(measured_mV, beat->qrs);
    for (const int lead : comparison.left_out) measured.col(lead).setZero();
    // With a gain of 0, nothing would lead away from leads of the wrong polarity.
    return std::max(simulated.cwiseProduct(measured).sum(), 0.7 * simulated.norm() * measured.norm()) /
           (simulated.squaredNorm() + 1e-30);
}

void Targets::compare_waves(const Prediction& prediction, const Comparison& comparison, const TimeSpan& span,
                            double gain, std::vector<double>& into) const {
    const Eigen::MatrixXd simulated = rows_in(prediction.ecg_mV, span);
    const Eigen::MatrixXd measured = rows_in(measured_mV, span);
    const Eigen::MatrixXd centred = measured.rowwise() - measured.colwise().mean();
    const auto count = static_cast<double>(leads.size());
    const double of_amplitude = std::sqrt(amplitude_cost) / (measured.norm() + 1e-30);
    for (int lead = 0; lead < std::ssize(leads); ++lead) {
        if (std::ranges::count(comparison.left_out, lead) > 0) continue;
        // The shape of a nearly flat lead is that of its noise.
        const double of_shape =
            std::sqrt(shape_cost / 2 / count) *
            std::min(1.0, centred.col(lead).norm() / (0.15 * centred.norm() / std::sqrt(count) + 1e-30));
        const Eigen::VectorXd own = simulated.col(lead).array() - simulated.col(lead).mean();
        const Eigen::VectorXd shape = of_shape * (own.normalized() - centred.col(lead).normalized());
        const Eigen::VectorXd amplitude = of_amplitude * (gain * simulated.col(lead) - measured.col(lead));
        into.insert(into.end(), shape.begin(), shape.end());
        into.insert(into.end(), amplitude.begin(), amplitude.end());
    }
}

Eigen::VectorXd Targets::point_errors_ms(const Prediction& prediction) const {
    const Eigen::VectorXd errors_ms = prediction.points_ms - points_ms;
    // A few wrong points must not move the reference.
    const double median_ms = quantile(std::vector(errors_ms.begin(), errors_ms.end()), 0.5).value_or(0);
    return errors_ms.array() - median_ms -
           (errors_ms.array() - median_ms).cwiseMin(usual_map_error_ms).cwiseMax(-usual_map_error_ms).mean();
}

std::vector<double> Targets::residuals(const Prediction& prediction, const Comparison& comparison) const {
    std::vector<double> all = own_cost_ ? own_cost_(prediction, leads, times) : std::vector<double>();
    if (beat) {
        const double gain = gain_of(prediction, comparison);
        compare_waves(prediction, comparison, beat->qrs, gain, all);
        if (comparison.has_t_wave && beat->t_wave)
            compare_waves(prediction, comparison, *beat->t_wave, gain, all);
    }
    if (points_mm.empty()) return all;
    // Some points of any map are annotated on the wrong deflection, so large errors count only linearly.
    for (const double error_ms : point_errors_ms(prediction))
        all.push_back(error_ms * std::sqrt(mapped_cost / static_cast<double>(points_mm.size()) /
                                           std::hypot(1, error_ms / usual_map_error_ms)));
    return all;
}

Targets::Score Targets::score(const Prediction& prediction, double gain, int lead,
                              const TimeSpan& span) const {
    const Eigen::VectorXd simulated = rows_in(prediction.ecg_mV, span).col(lead);
    const Eigen::VectorXd measured = rows_in(measured_mV, span).col(lead);
    const auto shape_of = [](const Eigen::VectorXd& wave) {
        return Eigen::VectorXd(wave.array() - wave.mean()).normalized();
    };
    const double root = std::sqrt(measured.size());
    return {shape_of(simulated).dot(shape_of(measured)), (gain * simulated - measured).norm() / root,
            measured.norm() / root};
}

void check_against_nodes(const Targets& targets, const EcgSettings& ecg, const std::vector<Point>& nodes_mm,
                         double spacing_mm) {
    const auto gaps_mm = [&](const std::vector<Point>& points_mm) {
        std::vector<double> gaps;
        for (const int node : nearest_nodes(nodes_mm, points_mm))
            gaps.push_back(length_of(difference(nodes_mm[node], points_mm[gaps.size()])));
        return gaps;
    };
    PointBounds bounds;
    for (const Point& node_mm : nodes_mm) bounds.include(node_mm);
    const double size_mm = length_of(difference(bounds.high, bounds.low));
    const std::string box =
        fmt::format("whose box runs from {} to {}", format_point(bounds.low), format_point(bounds.high));
    PointBounds of_electrodes;
    const EcgChannel* standard = nullptr;
    const EcgChannel* chest = nullptr;  // the nearest
    double chest_gap_mm = 0;
    for (const EcgChannel& channel : ecg.channels) {
        if (!targets.beat || channel.lead_field_kohm || channel.gives_electrogram()) continue;
        of_electrodes.include((standard = &channel)->position_mm);
        const double gap_mm = gaps_mm({channel.position_mm})[0];
        if (channel.name.starts_with('V') && (chest == nullptr || gap_mm < chest_gap_mm))
            std::tie(chest, chest_gap_mm) = std::pair(&channel, gap_mm);
        if (gap_mm < std::max(spacing_mm, 0.02 * size_mm) || is_among(channel.position_mm, nodes_mm) ||
            gap_mm > 15 * size_mm)
            throw InputError(channel.place,
                             "the electrode {} at {} lies {} the heart, {}. Give both in the same frame, and "
                             "state the electrodes' unit, as in x [cm].",
                             channel.name, format_point(channel.position_mm),
                             gap_mm < size_mm ? "in" : "far from", box);
    }
    if (const double span_mm = length_of(difference(of_electrodes.high, of_electrodes.low));
        standard != nullptr && ecg.channels.size() > 8 && span_mm < size_mm)
        throw InputError(standard->place,
                         "all electrodes lie within {:.3g} mm, which is less than the heart, {}. State their "
                         "unit, as in x [cm].",
                         span_mm, box);
    if (constexpr double deepest_heart_mm = 120; chest_gap_mm > std::max(deepest_heart_mm, 0.7 * size_mm))
        throw InputError(chest->place,
                         "the nearest chest electrode, {}, is {:.0f} mm from the heart, {}. Give both in the "
                         "same frame and unit; RAS and LPS differ in the signs of x and y.",
                         chest->name, chest_gap_mm, box);
    const double usual_gap_mm = quantile(gaps_mm(targets.points_mm), 0.75).value_or(0);
    if (usual_gap_mm > std::max(0.07 * size_mm, 2 * spacing_mm))
        throw InputError(targets.points_place,
                         "a quarter of its points lie over {:.3g} mm from the tissue, {}. Register them to "
                         "it, and state their unit, as in x [cm].",
                         usual_gap_mm, box);
}

}  // namespace tecido
