#include "physics/cardiac/front/resolution.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "base/log.hpp"
#include "base/text.hpp"
#include "physics/cardiac/front/stand_in.hpp"

namespace tecido {

namespace {

/// How closely waves are resolved on one kind of geometry.
struct Standard {
    FrontGoal front;
    /// The share of a zone's places that may be coupled more weakly than is resolved. A wave feels the mean
    /// of the elements of a mesh, so that is high there.
    double unresolved_share;
    /// The error that a mesh may have beyond the correction's reach.
    double residual_error;
};

Standard standard_for(Resolution kind, bool is_mesh) {
    // The negative couplings of a mesh are stable only as long as the positive ones are not lowered.
    const double least_gain = is_mesh ? 0 : -0.75;
    const double unresolved_share = is_mesh ? 0.35 : 0.005;
    if (kind == Resolution::quick) return {{0.3, 9, 0.15, least_gain}, unresolved_share, 0.15};
    return {{is_mesh ? 0.72 : 0.57, 4.3, 0.027, least_gain}, unresolved_share, 0.035};
}

/// Each costs trials, and most differ little at the front.
constexpr std::size_t most_tried_cells = 4;
/// Tissue that is coupled less than this share of the median is meant to block, and is not resolved.
constexpr double blocking_share = 0.01;

/// A place of one zone at which its waves are about the hardest to resolve.
struct WeakPlace {
    Slot node = 0;
    double rate_per_ms = 0;
    std::array<double, 2> residuals_ms = {};  ///< the zone's means
    double intracellular_share = 1;           ///< of that conductivity, which a wave feels
};

/// Without the few most extreme places, which are slivers.
double mean_residual_ms(std::span<const WeakPlace> places, std::size_t direction) {
    std::vector<double> values_ms;
    for (const WeakPlace& place : places)
        values_ms.push_back(place.residuals_ms.at(direction) / place.intracellular_share);
    std::ranges::sort(values_ms);
    const auto trimmed = std::ssize(values_ms) / 100;
    return std::reduce(values_ms.begin() + trimmed, values_ms.end() - trimmed) /
           static_cast<double>(std::ssize(values_ms) - 2 * trimmed);
}

/// The weakest first.
std::vector<WeakPlace> find_weak_places(const Zones& zones, std::span<const Conduction> inside,
                                        std::span<const Conduction> outside, double unresolved_share) {
    std::map<int, double> outside_S_per_m;
    for (const Conduction& each : outside) outside_S_per_m[each.place] = each.conductivity_S_per_m;
    std::vector<WeakPlace> places;
    for (const Conduction& each : inside) {
        if (!(each.rate_per_ms > 0)) continue;
        const double share =
            outside.empty() ? 1 : 1 / (1 + each.conductivity_S_per_m / outside_S_per_m.at(each.place));
        places.push_back({each.node, share * each.rate_per_ms, each.residuals_ms, share});
    }
    std::ranges::stable_sort(places, {}, &WeakPlace::rate_per_ms);
    std::map<int, std::vector<WeakPlace>> by_zone;
    for (const WeakPlace& place : places) {
        if (place.rate_per_ms >= blocking_share * places[places.size() / 2].rate_per_ms)
            by_zone[zones.zone_of(place.node)].push_back(place);
    }
    places.clear();
    for (const auto& [zone, own] : by_zone) {
        places.push_back(own[static_cast<std::size_t>(unresolved_share * static_cast<double>(own.size()))]);
        places.back().residuals_ms = {mean_residual_ms(own, 0), mean_residual_ms(own, 1)};
    }
    std::ranges::stable_sort(places, {}, &WeakPlace::rate_per_ms);
    return places;
}

/// The different cells, from the weakest place that carries a wave on.
struct WaveCarriers {
    std::vector<TrialCell> cells;
    WeakPlace weakest;
    PlaneWave wave;  ///< there
};

WaveCarriers find_carriers(std::span<const WeakPlace> places, std::size_t most, const TrialSettings& trials,
                           const CardiacProblem& problem, const Geometry& geometry, const Zones& zones) {
    WaveCarriers found;
    std::set<std::pair<int, int>> tried;
    for (const WeakPlace& place : places) {
        const ZoneCells& cells = problem.cells_of_zone[zones.zone_of(place.node)];
        if (found.cells.size() == most || tried.size() == 4 * most_tried_cells) break;
        if (!tried.emplace(cells.kind, cells.variant).second) continue;
        TrialCell cell = choose_stand_in(trial_cell_at(problem, cells, geometry.site(place.node)),
                                         problem.cells[cells.kind], trials);
        if (std::ranges::count(found.cells, cell) > 0) continue;
        if (found.cells.empty()) {
            found = {{}, place, measure_plane_wave(cell, trials)};
            if (found.wave.speed == 0) continue;
        }
        found.cells.push_back(std::move(cell));
    }
    return found;
}

void warn_of_unresolved(std::span<const Conduction> sample, double least_rate_per_ms,
                        const Geometry& geometry) {
    // A mesh's few odd elements do a wave no harm, so only a low conductivity counts.
    const double highest_S_per_m =
        std::ranges::max(sample, {}, &Conduction::conductivity_S_per_m).conductivity_S_per_m;
    const auto found = std::ranges::find_if(sample, [&](const Conduction& each) {
        return each.rate_per_ms > 0 && each.rate_per_ms < least_rate_per_ms &&
               each.conductivity_S_per_m < 0.5 * highest_S_per_m;
    });
    if (found == sample.end()) return;
    warn(fmt::format(
        "some tissue, as at {}, conducts so much less than the rest that waves there are not resolved. They "
        "may be too slow, or stop. If it is meant to block, make it scar; otherwise use a finer grid.",
        format_point(geometry.position_mm(found->node))));
}

}  // namespace

TrialCell trial_cell_at(const CardiacProblem& problem, const ZoneCells& cells, const Site& site) {
    const CellSpec& spec = problem.cells[cells.kind];
    return {&spec.ode, spec.parameters_at(cells.variant, std::array{site})[0]};
}

ResolutionPlan plan_resolution(const ResolutionSettings& settings, const TrialSettings& trials,
                               const CardiacProblem& problem, const Domain& domain, const Zones& zones,
                               std::span<const Conduction> inside, std::span<const Conduction> outside) {
    ResolutionPlan plan{.kind = settings.kind, .factor = 1.0 * settings.factor.value_or(1)};
    const bool is_mesh = dynamic_cast<const VoxelGrid*>(&domain.geometry()) == nullptr;
    const Standard standard = standard_for(settings.kind, is_mesh);
    const bool is_plain = settings.kind == Resolution::grid;
    const auto [cells, weakest, wave] =
        find_carriers(find_weak_places(zones, inside, outside, standard.unresolved_share),
                      is_plain ? 1 : most_tried_cells, trials, problem, domain.geometry(), zones);
    if (cells.empty()) return plan;
    const auto plain_error = [&, &own = wave, rate_per_ms = weakest.rate_per_ms] {
        return std::abs(1 - own.plain_share(rate_per_ms * plan.factor * plan.factor));
    };
    if (is_plain) {
        plan.error = plain_error();
        return plan;
    }
    FrontCalibration found = calibrate_front(cells, trials, standard.front);
    const double residual_rate_per_ms =
        1 / std::max(std::abs(weakest.residuals_ms[0]), std::abs(weakest.residuals_ms[1]));
    const auto residual_error = [&, &own = wave](double factor) {
        return std::abs(1 - own.plain_share(residual_rate_per_ms * factor * factor));
    };
    double needed = std::sqrt(found.least_rate_per_ms / weakest.rate_per_ms);
    while (residual_error(needed) > standard.residual_error) needed *= 1.02;
    if (!settings.factor) plan.factor = domain.possible_factor(needed);
    if (settings.kind == Resolution::quick) {
        // On a grid that is fine enough for it, the accurate correction costs no more.
        const FrontCalibration accurate =
            calibrate_front(cells, trials, standard_for(Resolution::automatic, is_mesh).front);
        if (accurate.least_rate_per_ms <= weakest.rate_per_ms * plan.factor * plan.factor) found = accurate;
    }
    if (plan.factor >= needed)
        warn_of_unresolved(inside,
                           (is_mesh ? 0.03 : 0.6) * found.least_rate_per_ms /
                               (plan.factor * plan.factor * weakest.intracellular_share),
                           domain.geometry());
    plan.correction = found.correction;
    plan.correction.strength = weakest.intracellular_share;
    plan.error = std::hypot(found.error, residual_error(plan.factor));
    if (plan.factor < needed) {
        plan.error = std::max(found.error, plain_error());
        warn(
            fmt::format("this case needs nodes {:.2g} times as close as its checkpoint has, so its slowest "
                        "waves may be up to {:.0f}% off. To resolve them, run it from its start.",
                        needed / plan.factor, 100 * *plan.error));
    }
    return plan;
}

std::string ResolutionPlan::describe(const Geometry& solved) const {
    if (!error) return "";
    if (kind == Resolution::grid)
        return fmt::format(
            "front    the plain scheme; {}\n",
            *error < 1
                ? fmt::format("the slowest wave is about {:.2g}% slower than on a fine grid", 100 * *error)
                : "the slowest wave stops, though it would not on a fine grid");
    const std::string nodes =
        factor == 1 ? "the given nodes"
                    : fmt::format("{} nodes {:.3g} mm apart",
                                  format_count(static_cast<double>(solved.nodes())), solved.spacing_mm());
    return fmt::format("front    corrected, on {}; conduction velocities are within about {:.2g}%\n", nodes,
                       100 * *error);
}

}  // namespace tecido
