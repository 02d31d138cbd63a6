#include "studies/fit/fit_settings.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "case/section.hpp"
#include "studies/amount.hpp"
#include "studies/sweep/sweep_axis.hpp"

namespace tecido {

namespace {

Bounds read_bounds(const Setting& from, const Setting& to) {
    const std::optional<Amount> low = amount_of(from);
    const std::optional<Amount> high = amount_of(to);
    if (!low || !high)
        throw InputError((low ? to : from).place, "a bound is a number or a quantity, such as \"0.4 m/s\".");
    Bounds bounds{low->value, high->in_unit_of(*low, to.place), low->unit()};
    if (!(bounds.high > bounds.low))
        throw InputError(to.place, "it is not above the lower bound. Give a higher one.");
    return bounds;
}

/// Smooth over both ventricles, and at the apex.
std::vector<std::string> ventricular_terms() {
    const std::string along = "(2 * apicobasal - 1)";
    // The right free wall is too thin to keep a gradient.
    const std::string across = "(2 * transmural - 1) * (1 - right_ventricle)";
    std::vector<std::string> terms = {"1", along, across, along + "^2", along + " * " + across};
    for (const std::string& factor : {std::string("1"), along})
        terms.push_back("right_ventricle * " + factor);
    for (const std::string wave : {"cos", "sin"}) {
        const std::string around = "sqrt(max(apicobasal, 0)) * " + wave + "(6.283185 * rotational)";
        for (const std::string& factor : {std::string("1"), along, across, std::string("right_ventricle")})
            terms.push_back(fmt::format("{} * {}", around, factor));
        terms.push_back("apicobasal * " + wave + "(12.56637 * rotational)");
    }
    for (std::string& term : terms) {
        if (term.ends_with(" * 1")) term.resize(term.size() - 4);
    }
    return terms;
}

FittedKey read_fitted_key(Setting& table, const std::vector<std::string>& path, bool is_field,
                          bool has_ventricles) {
    Section section(table);
    TECIDO_KEYS_IF(is_field, section, terms);
    TECIDO_KEYS(section, from, to);
    FittedKey key{path, table.place, {}, from.required("0.5").kind == Setting::Kind::list};
    const std::span<const Setting> lows = as_list(*from, 1, is_field ? 1 : 3);
    const std::span<const Setting> highs = as_list(to.required("2"), lows.size(), lows.size());
    for (std::size_t at = 0; at < lows.size(); ++at) key.bounds.push_back(read_bounds(lows[at], highs[at]));
    if (!is_field) return key;
    if (!terms && has_ventricles) key.terms = ventricular_terms();
    if (!key.terms.empty()) return key;
    for (const Setting& term : as_list(terms.required(R"(["1", "x / 10 [mm]"])"), 1, 60))
        key.terms.push_back(term.kind == Setting::Kind::number ? fmt::format("{}", term.number)
                                                               : as_text(term));
    return key;
}

void collect_fitted_keys(Setting& table, const std::vector<std::string>& path, bool is_field,
                         bool has_ventricles, std::vector<FittedKey>& into) {
    if (table.kind != Setting::Kind::table)
        throw InputError(table.place,
                         "give each key its bounds, as in model.scale.gKr = {{ from = 0.5, to = 2 }}.");
    if (!path.empty() && (table.members.contains("from") || table.members.contains("to"))) {
        into.push_back(read_fitted_key(table, path, is_field, has_ventricles));
        if (std::ranges::count(into, path, &FittedKey::path) > 1)
            throw InputError(table.place, "this key is fitted twice. Give it once.");
        return;
    }
    for (auto& [name, member] : table.members) {
        std::vector<std::string> longer = path;
        for (const std::string_view part : split(name, '.')) longer.emplace_back(part);
        collect_fitted_keys(member, longer, is_field, has_ventricles, into);
    }
}

SiteSettings read_sites(Setting& table, bool has_ventricles) {
    TECIDO_KEYS(table, count, kind, where, velocity);
    SiteSettings sites{.are_endocardial = as_choice(kind.get(has_ventricles ? "endocardial" : "focal"),
                                                    {"endocardial", "focal"}) == 0,
                       .where = where ? as_text(*where) : "",
                       .place = where ? where->place : table.place};
    sites.count = static_cast<int>(as_integer(count.get(sites.are_endocardial ? 8 : 1), 0, 40));
    if (!sites.are_endocardial) {
        velocity.refuse_if_given("only endocardial sites spread over a lining. Remove it.");
        return sites;
    }
    if (!has_ventricles)
        throw InputError(kind->place,
                         "it needs the endocardium. Add a [ventricles] table, even an empty one.");
    const std::span<const Setting> ends = as_list(velocity.get_list({"0.9 m/s", "2.5 m/s"}), 2, 2);
    sites.spread = read_bounds(
        Setting::of(as_positive(ends[0], "m/s")),
        {.kind = Setting::Kind::number, .number = as_positive(ends[1], "m/s"), .place = ends[1].place});
    sites.spread.unit = "m/s";
    return sites;
}

std::optional<TimeSpan> read_time_span(const Key& key) {
    if (!key) return std::nullopt;
    const std::span<const Setting> ends = as_list(*key, 2, 2);
    const TimeSpan span{as_quantity(ends[0], "ms"), as_quantity(ends[1], "ms")};
    if (!(span.to_ms >= span.from_ms + 10))
        throw InputError(key->place, "it must last for 10 ms or more. Give a later end.");
    return span;
}

std::vector<Named> read_lead_names(const Key& list) {
    std::vector<Named> names;
    for (const Setting& name : list ? as_list(*list, 0, 500) : std::span<const Setting>())
        names.push_back({as_text(name), name.place});
    return names;
}

}  // namespace

double Bounds::at(double index) const {
    const double share = 1 / (1 + std::exp(-index));
    return low > 0 ? low * std::pow(high / low, share) : std::lerp(low, high, share);
}

Setting Bounds::setting_at(double index) const {
    const std::string digits = fmt::format("{:.5g}", at(index));
    return unit.empty() ? Setting::of(parse_number(digits).value_or(low)) : Setting::of(digits + " " + unit);
}

std::string Bounds::formula_of(const std::string& index) const {
    const std::string in_unit = unit.empty() ? "" : " [" + unit + "]";
    return low > 0
               ? fmt::format("{}{} * exp({:.6g} / (1 + exp(-{})))", low, in_unit, std::log(high / low), index)
               : fmt::format("{}{} + {}{} / (1 + exp(-{}))", low, in_unit, high - low, in_unit, index);
}

std::string FittedKey::key() const { return join(path, "."); }

bool FittedKey::shapes_repolarisation() const {
    return !terms.empty() && (std::ranges::count(path, "model") > 0 || path.back() == "apd") &&
           lower_case(path.back()).find("gna") == std::string::npos;
}

void FittedKey::assign(Setting value, Setting& root) const {
    value.place = place;
    for (Setting& item : value.items) item.place = place;
    SweepAxis{path, {std::move(value)}, place}.assign(0, root);
}

FitSettings::FitSettings(CaseFile& file) {
    if (!is_in_list(file.physics().text, "monodomain eikonal reaction-eikonal"))
        throw InputError({file.file, 0, "physics"},
                         "a fit needs a monodomain or an eikonal case. Change it.");
    if (!file.fit)
        throw InputError({file.file},
                         "there is nothing to fit. Add a [fit] table, or start from tecido new twin.");
    place = file.fit->place;
    struct FitKeys : Section {
        using Section::Section;
        TECIDO_KEYS(*this, ecg, rate, leads, leave_out, qrs, t_wave, activation, sites, vary, field, ensemble,
                    seed, spacing, physics, beats);
    };
    const FitKeys given(*file.fit);
    if (given.ecg) ecg = *given.ecg;
    if (given.rate) rate_Hz = as_positive(*given.rate, "Hz");
    if (given.activation) activation = *given.activation;
    for (const Key& key : {given.rate, given.leads, given.leave_out, given.qrs, given.t_wave}) {
        if (!ecg) key.refuse_if_given("it describes a recording, and there is none. Add fit.ecg.");
    }
    leads = read_lead_names(given.leads);
    left_out = read_lead_names(given.leave_out);
    qrs = read_time_span(given.qrs);
    t_wave = read_time_span(given.t_wave);

    const bool has_ventricles = file.settings.members.contains("ventricles");
    if (given.sites) sites = read_sites(*given.sites, has_ventricles);
    if (given.vary) collect_fitted_keys(*given.vary, {}, false, has_ventricles, keys);
    if (given.field) collect_fitted_keys(*given.field, {}, true, has_ventricles, keys);

    members = static_cast<int>(as_integer(given.ensemble.get(5), 1, 200));
    seed = as_integer(given.seed.get(1), 0, 1'000'000'000);
    if (given.spacing.get("auto").text != "auto") spacing_mm = as_positive(*given.spacing, "mm");
    as_choice(given.physics.get("auto"), {"auto", "eikonal", "reaction-eikonal", "monodomain"});
    physics = given.physics->text;
    beats = static_cast<int>(as_integer(given.beats.get(5), 1, 100));
    if (sites.count == 0 && keys.empty())
        throw InputError(place, "nothing may change. Add fit.sites, fit.vary or fit.field.");
}

}  // namespace tecido
