#include "studies/fit/coarse_heart.hpp"

#include "base/host.hpp"
#include "base/job.hpp"
#include "geometry/nearest_points.hpp"
#include "geometry/vectors.hpp"

namespace tecido {

namespace {

std::string term_name(std::size_t key, std::size_t term) { return fmt::format("fit_term_{}_{}", key, term); }

/// The case then gives these expressions as maps.
void ask_for_maps(const FitSettings& fit, const SiteShape& shape, Setting& root) {
    std::vector<Setting> names;
    const auto ask = [&](const std::string& name, const std::string& formula, const Place& place) {
        root.members["define"].members[name] = {.kind = Setting::Kind::text, .text = formula, .place = place};
        names.push_back(Setting::of(name));
    };
    if (fit.sites.count > 0)
        ask("fit_side",
            fmt::format("if({}, {}, -1)", shape.where,
                        fit.sites.are_endocardial ? "if(transventricular < 0.5, 0, 1)" : "0"),
            fit.sites.place);
    for (std::size_t key = 0; key < fit.keys.size(); ++key) {
        // Adding a number refuses a term that has a unit.
        for (std::size_t term = 0; term < fit.keys[key].terms.size(); ++term)
            ask(term_name(key, term), "1 + (" + fit.keys[key].terms[term] + ") - 1", fit.keys[key].place);
    }
    root.members["output"] = {.members = {{"extra_maps", Setting::of(names)},
                                          {"maps", Setting::of_flag(false)},
                                          {"pictures", Setting::of_flag(false)}}};
    root.members["physics"] = Setting::of("eikonal");
    root.members.erase("probes");
    root.members.erase("batch");
}

}  // namespace

std::vector<int> nearest_nodes(const std::vector<Point>& nodes_mm, const std::vector<Point>& points_mm) {
    if (points_mm.empty()) return {};
    return match_points(nodes_mm, points_mm).nearest;
}

CoarseHeart::CoarseHeart(CaseFile file, const FitSettings& fit, const Targets& targets, double spacing_mm,
                         Device& device)
    : fit_(fit), shape_(fit.sites, spacing_mm) {
    // The beats of the case itself give the warnings that matter.
    Job unheard(false, Job::current());
    const Job::Scope scope(&unheard);
    ask_for_maps(fit, shape_, file.settings);
    prepared_ = std::make_unique<PreparedEikonal>(read_eikonal_case(std::move(file)), Part{device});
    const WavePlan& plan = prepared_->plan();
    const Geometry& geometry = plan.geometry;
    for (Slot slot = 0; slot < geometry.numbering().owned; ++slot) {
        if (!geometry.is_used(slot)) continue;
        slots_.push_back(slot);
        nodes_mm->push_back(geometry.position_mm(slot));
        if (plan.cells) apd90s_ms.push_back(std::fmax(plan.cells->apd90s_ms[slot], 0.0F));
    }
    point_nodes_ = nearest_nodes(*nodes_mm, targets.points_mm);
    weigh_leads(targets.leads);
    for (int node = 0;
         const double side : fit.sites.count > 0 ? values_of("fit_side") : std::vector<double>()) {
        if (side >= 0 && (!plan.cells || plan.cells->speeds[slots_[node]] > 0))
            site_nodes.at(side > 0 ? 1 : 0).push_back(node);
        ++node;
    }
    if (fit.sites.count > 0 && site_nodes[0].empty() && site_nodes[1].empty())
        throw InputError(fit.sites.place, "no node is left for the sites. Widen fit.sites.where.");
    for (std::size_t key = 0; key < fit.keys.size(); ++key) {
        Eigen::MatrixXf& own = terms.emplace_back(slots_.size(), fit.keys[key].terms.size());
        for (int term = 0; term < own.cols(); ++term)
            own.col(term) =
                Eigen::Map<const Eigen::VectorXd>(values_of(term_name(key, term)).data(), own.rows())
                    .cast<float>();
    }
    conductor_.emplace(device,
                       load_kernels(device, prepared_->settings().method.compiler.precision,
                                    WaveKernels(plan.settings.anatomy.mesh != nullptr)),
                       plan, WaveConductor::choose_members(plan, device, device.is_gpu() ? 64 : 8));
}

std::vector<double> CoarseHeart::values_of(const std::string& name) const {
    std::vector<Site> sites;
    sites.reserve(slots_.size());
    for (const Slot slot : slots_) sites.push_back(prepared_->geometry().site(slot));
    return prepared_->settings().output.extra_maps.at(name).finite_at(sites);
}

void CoarseHeart::weigh_leads(const std::vector<std::string>& leads) {
    lead_weights.setZero(std::ssize(leads), std::ssize(slots_));
    for (int lead = 0; lead < std::ssize(leads); ++lead) {
        for (const auto& [channel, factor] :
             std::ranges::find(prepared_->settings().ecg.leads, leads[lead], &EcgLead::name)->terms) {
            for (int node = 0; node < std::ssize(slots_); ++node)
                lead_weights(lead, node) +=
                    static_cast<float>(factor) * prepared_->ecg_weights()[channel][slots_[node]];
        }
    }
}

std::vector<kernel::Seed> CoarseHeart::seeds_of(const Guess& guess, const EarlySite& site) const {
    const WavePlan& plan = prepared_->plan();
    const double start_ms = std::max(0.0, site.start_ms);
    const auto distance_mm = [&](int node) {
        const Vector offset_mm = difference((*nodes_mm)[node], site.position_mm);
        return std::sqrt(dot(offset_mm, offset_mm));
    };
    std::vector<kernel::Seed> seeds;
    if (fit_.sites.are_endocardial) {
        const double velocity_m_per_s = fit_.sites.spread.at(guess.spread_index);
        for (const int node : site_nodes.at(site.side))
            seeds.push_back(
                {slots_[node], static_cast<float>(start_ms + distance_mm(node) / velocity_m_per_s)});
        return seeds;
    }
    for (const WaveMedium::Reach& way : plan.medium->reach(
             site.position_mm, slots_[std::ranges::min(site_nodes[0], {}, distance_mm)], plan.tables[0])) {
        // The stimulus covers a ball, so the wave has a head start.
        kernel::Seed& seed = seeds.emplace_back(seed_along(way, plan.tables[0], 0));
        const double way_mm = std::hypot(way.back_mm.x, way.back_mm.y, way.back_mm.z);
        seed.time = static_cast<float>(
            start_ms + seed.time * std::max(0.0, 1 - 0.5 * shape_.radius_mm / (way_mm + 1e-9)));
    }
    return seeds;
}

std::vector<std::vector<float>> CoarseHeart::activate(std::span<const Guess> guesses, bool with_own_stimuli) {
    WaveConductor& conductor = conductor_.value();
    std::vector<double> origins_ms = conductor.plan().first_pulses_ms();
    if (!with_own_stimuli) std::ranges::fill(origins_ms, HUGE_VAL);
    std::vector<std::vector<float>> all;
    while (all.size() < guesses.size()) {
        std::vector<WavePlan::Set> sets(
            std::min<std::size_t>(conductor.solver().most_members(), guesses.size() - all.size()));
        parallel_ranges(std::ssize(sets), 1, [&](std::int64_t member, std::int64_t) {
            const Guess& guess = guesses[all.size() + member];
            std::vector<kernel::Seed>& own = sets[member].seeds;
            // The endocardial sites of one side have the same nodes.
            std::array<std::optional<std::size_t>, 2> firsts;
            for (const EarlySite& site : guess.sites) {
                std::optional<std::size_t>& first = firsts.at(site.side);
                const std::vector<kernel::Seed> seeds = seeds_of(guess, site);
                if (first && fit_.sites.are_endocardial) {
                    for (std::size_t at = 0; at < seeds.size(); ++at)
                        own[*first + at].time = std::min(own[*first + at].time, seeds[at].time);
                } else {
                    first = own.size();
                    own.insert(own.end(), seeds.begin(), seeds.end());
                }
            }
        });
        std::vector<WaveStart> starts;
        starts.reserve(sets.size());
        for (const WavePlan::Set& set : sets) starts.push_back({origins_ms, &set});
        for (const Activation& wave : conductor.conduct(starts))
            std::ranges::transform(slots_, std::back_inserter(all.emplace_back()),
                                   [&](Slot slot) { return wave.on_host()[slot]; });
    }
    return all;
}

bool CoarseHeart::has_effect(const Guess& guess, const EarlySite& site,
                             std::span<const float> times_ms) const {
    return std::ranges::any_of(seeds_of(guess, site), [&](const kernel::Seed& seed) {
        return seed.time < times_ms[std::ranges::lower_bound(slots_, seed.entry) - slots_.begin()] + 0.01;
    });
}

double CoarseHeart::distance_off_mm(const EarlySite& site) const {
    double least = 1e6;
    for (const int node : site_nodes.at(site.side)) {
        const Vector offset_mm = difference((*nodes_mm)[node], site.position_mm);
        least = std::min(least, dot(offset_mm, offset_mm));
    }
    return std::sqrt(least);
}

Eigen::VectorXd CoarseHeart::at_points(std::span<const float> times_ms) const {
    constexpr float never_ms = 2000;
    Eigen::VectorXd own(point_nodes_.size());
    for (int point = 0; point < own.size(); ++point)
        own[point] = std::min(times_ms[point_nodes_[point]], never_ms);
    return own;
}

}  // namespace tecido
