#include "studies/fit/targets.hpp"

#include <algorithm>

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
    TypicalBeat& own = beat.emplace(find_typical_beat(recording, leads));
    own.qrs = fit.qrs.value_or(own.qrs);
    if (fit.t_wave) own.t_wave = fit.t_wave;
    for (const TimeSpan& span : {own.qrs, own.t_wave.value_or(own.qrs)}) {
        if (span.from_ms < std::max(own.first_ms + 1, own.qrs.from_ms) || span.to_ms > own.last_ms())
            throw InputError(
                fit.place,
                "fit.qrs and then fit.t_wave must lie in the recording's first whole beat, from {} to {} ms.",
                own.first_ms + 1, own.last_ms());
    }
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
    const std::vector<double> values = table.numbers(*column);
    points_ms = conversion_factor(unit, parse_unit("ms")) *
                Eigen::Map<const Eigen::VectorXd>(values.data(), std::ssize(values));
    points_mm = read_coordinates(table, 1);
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
    return std::max(0.0, simulated.cwiseProduct(rows_in(measured_mV, beat->qrs)).sum()) /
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
    return errors_ms.array() - errors_ms.mean();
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
    constexpr double usual_ms = 5;
    for (const double error_ms : point_errors_ms(prediction))
        all.push_back(error_ms * std::sqrt(mapped_cost / static_cast<double>(points_mm.size()) /
                                           std::hypot(1, error_ms / usual_ms)));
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
    for (const EcgChannel& channel : ecg.channels) {
        if (!targets.beat || channel.lead_field_kohm || channel.gives_electrogram()) continue;
        of_electrodes.include((standard = &channel)->position_mm);
        const double gap_mm = gaps_mm({channel.position_mm})[0];
        if (gap_mm < std::max(spacing_mm, 0.02 * size_mm) || gap_mm > 15 * size_mm)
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
    const double usual_gap_mm = quantile(gaps_mm(targets.points_mm), 0.75).value_or(0);
    if (usual_gap_mm > std::max(0.07 * size_mm, 2 * spacing_mm))
        throw InputError(targets.points_place,
                         "a quarter of its points lie over {:.3g} mm from the tissue, {}. Register them to "
                         "it, and state their unit, as in x [cm].",
                         usual_gap_mm, box);
}

}  // namespace tecido
