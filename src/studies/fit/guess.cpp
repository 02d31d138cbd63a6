#include "studies/fit/guess.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "case/section.hpp"
#include "studies/amount.hpp"

namespace tecido {

namespace {

std::string distance_formula(const Point& point_mm) {
    const auto offset = [&](int axis) {
        return fmt::format("({} {} {:.2f} [mm])^2", "xyz"[axis], point_mm[axis] < 0 ? '+' : '-',
                           std::abs(point_mm[axis]));
    };
    return fmt::format("sqrt({} + {} + {})", offset(0), offset(1), offset(2));
}

Setting pulse_table(const std::string& where, const std::string& start, const char* current) {
    return {.members = {{"where", Setting::of(where)},
                        {"start", Setting::of(start)},
                        {"duration", Setting::of("1 ms")},
                        {"current", Setting::of(current)}}};
}

void delay_stimuli(double delay_ms, Setting& stimuli) {
    for (auto& [name, stimulus] : stimuli.members) {
        if (stimulus.members.contains("after")) continue;
        Setting& start = stimulus.members.try_emplace("start", Setting::of("0 ms")).first->second;
        start = Setting::of(amount_of(start) ? fmt::format("{:.2f} ms", as_quantity(start, "ms") + delay_ms)
                                             : fmt::format("{:.2f} [ms] + ({})", delay_ms, as_text(start)));
    }
}

/// A name that the case does not use in one of its tables.
std::string unused_name(Setting& root, const char* table, std::string name) {
    while (Key(root, table).members().contains(name)) name += "_new";
    return name;
}

}  // namespace

Guess Guess::central(const FitSettings& fit) {
    Guess guess;
    for (const FittedKey& key : fit.keys) guess.indices.emplace_back(key.size());
    return guess;
}

void to_json(nlohmann::json& json, const Guess& guess) {
    json = {{"sites", nlohmann::json::array()},
            {"spread", guess.spread_index},
            {"indices", guess.indices},
            {"shift_ms", guess.shift_ms}};
    for (const EarlySite& site : guess.sites)
        json["sites"].push_back(
            {{"position_mm", site.position_mm}, {"start_ms", site.start_ms}, {"side", site.side}});
}

void from_json(const nlohmann::json& json, Guess& guess) {
    guess = {{}, json.at("spread"), json.at("indices"), json.at("shift_ms")};
    for (const nlohmann::json& site : json.at("sites"))
        guess.sites.push_back({site.at("position_mm"), site.at("start_ms"), site.at("side")});
}

SiteShape::SiteShape(const SiteSettings& sites, double spacing_mm)
    : where(sites.where), radius_mm(std::max(2.0, spacing_mm)) {
    // The Purkinje network does not reach the base.
    if (sites.are_endocardial)
        where = fmt::format("endocardial_depth < {:.3g} [mm] and ({})", std::max(1.1, 0.55 * spacing_mm),
                            where.empty() ? "apicobasal < 0.9" : where);
    if (where.empty()) where = "1 > 0";
}

void write_keys(const FitSettings& fit, const Guess& guess, Setting& root) {
    for (std::size_t number = 0; number < fit.keys.size(); ++number) {
        const FittedKey& key = fit.keys[number];
        const std::vector<double>& indices = guess.indices[number];
        std::string sum;
        for (std::size_t at = 0; at < key.terms.size(); ++at) {
            if (indices[at] != 0)
                sum += fmt::format(" {} {:.4f} * ({})", indices[at] < 0 ? '-' : '+', std::abs(indices[at]),
                                   key.terms[at]);
        }
        if (!sum.empty()) {
            const std::string name = unused_name(root, "define", fmt::format("fitted_field_{}", number + 1));
            root.members["define"].members[name] = {
                .kind = Setting::Kind::text, .text = "0" + sum, .place = key.place};
            key.assign(Setting::of(key.bounds[0].formula_of(name)), root);
            continue;
        }
        std::vector<Setting> items;
        items.reserve(key.bounds.size());
        for (const Bounds& bounds : key.bounds) items.push_back(bounds.setting_at(indices[items.size()]));
        key.assign(key.is_list ? Setting::of(items) : items[0], root);
    }
}

void write_sites(const FitSettings& fit, const Guess& guess, const SiteShape& shape, Setting& root) {
    if (guess.delay_ms() > 0 && root.members.contains("stimulus"))
        delay_stimuli(guess.delay_ms(), root.members["stimulus"]);
    const std::string velocity = unused_name(root, "define", "endocardial_velocity");
    std::array<std::vector<std::string>, 2> arrivals;
    for (int number = 0; const EarlySite& site : guess.sites) {
        const std::string name = fit.sites.are_endocardial
                                     ? unused_name(root, "define", fmt::format("from_site_{}", ++number))
                                     : unused_name(root, "stimulus", fmt::format("site_{}", ++number));
        const double start_ms = std::max(0.0, site.start_ms) + guess.delay_ms();
        const std::string distance = distance_formula(site.position_mm);
        if (!fit.sites.are_endocardial) {
            root.members["stimulus"].members[name] =
                pulse_table(fmt::format("{} < {:.3g} [mm]", distance, shape.radius_mm),
                            fmt::format("{:.2f} ms", start_ms), "150 A/F");
            continue;
        }
        root.members["define"].members[name] =
            Setting::of(fmt::format("{:.2f} [ms] + {} / {}", start_ms, distance, velocity));
        arrivals.at(site.side).push_back(name);
    }
    for (const int side : {0, 1}) {
        const std::vector<std::string>& own = arrivals.at(side);
        if (own.empty()) continue;
        root.members["define"].members[velocity] =
            Setting::of(fmt::format("{:.4f} [m/s]", fit.sites.spread.at(guess.spread_index)));
        const std::string name =
            unused_name(root, "stimulus", side == 0 ? "left_endocardium" : "right_endocardium");
        root.members["stimulus"].members[name] =
            pulse_table(fmt::format("{} and transventricular {} 0.5", shape.where, side == 0 ? "<" : ">="),
                        own.size() == 1 ? own[0] : "min(" + join(own) + ")", "80 A/F");
    }
}

}  // namespace tecido
