#include <algorithm>

#include "case/anatomy/anatomy_fields.hpp"
#include "case/case_sections.hpp"

namespace tecido {

namespace {

Field both(const Field& first, const Field& second) {
    return Field::combine(
        std::array{first, second},
        [](std::span<const Expr> values) { return make(Op::logical_and, values[0], values[1]); },
        first.place());
}

/// One length for all axes, or one for each; the last serves the axes that are left.
Point read_lengths(const Setting& setting) {
    const std::span<const Setting> lengths = as_list(setting, 1, 3);
    Point size_mm = {};
    for (std::size_t axis = 0; axis < 3; ++axis)
        size_mm[axis] = as_positive(lengths[std::min(axis, lengths.size() - 1)], "mm");
    return size_mm;
}

Field read_fibrosis(Setting& table, const CaseScope& scope) {
    TECIDO_KEYS(table, fraction, pattern, size, seed);
    const Field share = in_unit(as_field(fraction.required("0.3"), scope.fields), {});
    if (const double value = share.at(Point{}); share.is_uniform() && !(value >= 0 && value <= 1))
        throw InputError(share.place(), "{} is no fraction. Give a value from 0 to 1.", value);
    const bool is_patchy = as_choice(pattern.get("diffuse"), {"diffuse", "patchy"}) == 1;
    const std::uint64_t noise_seed = read_seed(seed);
    const Source noise = is_patchy ? patchy_noise(noise_seed, read_lengths(size.get("2 mm")))
                                   : diffuse_noise(noise_seed, size ? box_grain(read_lengths(*size))
                                                                    : grain_of(scope.anatomy));
    return Field::combine(
        std::array{Field::from_source(noise, table.place), share},
        [](std::span<const Expr> values) { return make(Op::less, values[0], values[1]); }, table.place);
}

/// In the order in which they win a tie.
enum class Fate { tissue, conducting_scar, insulating_scar };

struct ScarRule {
    Field where;
    std::int64_t priority;
    Fate fate;
    bool is_pattern;
};

/// Where the rule of the highest priority gives this fate.
std::optional<Field> where_fate_is(Fate fate, std::vector<ScarRule> rules) {
    const auto first = std::ranges::find(rules, fate, &ScarRule::fate);
    if (first == rules.end()) return std::nullopt;
    const Place place = first->where.place();
    std::ranges::sort(rules, {}, [](const ScarRule& rule) { return std::pair(rule.priority, rule.fate); });
    std::vector<Field> conditions;
    std::ranges::transform(rules, std::back_inserter(conditions), &ScarRule::where);
    const auto decide = [&](std::span<const Expr> inside) {
        Expr holds = inside[0].number(0);
        for (std::size_t at = 0; at < rules.size(); ++at)
            holds = select(inside[at], holds.number(rules[at].fate == fate ? 1 : 0), holds);
        return holds;
    };
    return Field::combine(conditions, decide, place);
}

/// Refuses the settings that the region's fate leaves unused.
Fate read_fate(const RegionKeys& region, const Layer& layer, bool is_bidomain) {
    const Key insulating = region.peek("insulating");
    if (!region.scar || !as_flag(*region.scar)) {
        insulating.refuse_if_given("only scar can insulate. Add scar = true, or remove this.");
        return Fate::tissue;
    }
    const bool conducts = is_bidomain && !as_flag(insulating.get_flag(false));
    if (region.peek("model") || region.peek("species") ||
        layer.tissue.size() > (conducts ? layer.tissue.count("extracellular") : 0)) {
        throw InputError(region.scar->place,
                         "scar has no cells and {}, so the region's other settings would not be used. Remove "
                         "them, or set scar = false.",
                         conducts ? "takes only tissue.extracellular" : "does not conduct");
    }
    return conducts ? Fate::conducting_scar : Fate::insulating_scar;
}

}  // namespace

Field read_extent(const ExtentKeys& extent, const CaseScope& scope, Border border) {
    if (!extent.tags)
        return extent.where ? as_condition(*extent.where, scope.fields) : Field(1.0, extent.place());
    const Field tagged = where_tagged(scope.anatomy, *extent.tags, border);
    return extent.where ? both(as_condition(*extent.where, scope.fields), tagged) : tagged;
}

BoundaryClaim read_boundary_claim(const std::string& name, ExtentKeys& extent, const CaseScope& scope) {
    TECIDO_SOME_KEYS(extent, priority);
    return {name, extent.tags || extent.where ? read_extent(extent, scope, Border::both) : Field(),
            as_integer(priority.get(0.0), -1'000'000, 1'000'000)};
}

void read_regions(const SpatialRoot& root, const CaseScope& scope,
                  const std::function<Layer(RegionKeys& region)>& read_layer, SpatialCase& into) {
    std::vector<ScarRule> rules;
    std::vector<Layer> scar_layers;
    for (auto& [name, table] : root.region.members()) {
        RegionKeys region(table);
        Layer layer = read_layer(region);
        region.refuse_other_keys();
        if (!region.fibrosis && !region.tags) region.where.required(R"("x < 1 [mm]")");

        layer.name = name;
        layer.where = read_extent(region, scope, Border::larger_share);
        layer.priority = as_integer(region.priority.get(0.0), -1'000'000, 1'000'000);
        if (region.fibrosis) {
            layer.where = both(layer.where, read_fibrosis(*region.fibrosis, scope));
            if (!region.peek("bath")) region.scar.get_flag(true);
        }
        const Fate fate = read_fate(region, layer, scope.is_bidomain);
        if (region.scar)
            rules.push_back({layer.where, layer.priority, fate, static_cast<bool>(region.fibrosis)});
        if (fate == Fate::tissue || !layer.tissue.empty())
            (fate == Fate::tissue ? into.regions : scar_layers).push_back(std::move(layer));
    }
    into.scar = where_fate_is(Fate::insulating_scar, rules);
    const std::optional<Field> conducting = where_fate_is(Fate::conducting_scar, rules);
    std::erase_if(rules, std::mem_fn(&ScarRule::is_pattern));
    for (ScarRule& rule : rules) rule.fate = rule.fate == Fate::tissue ? Fate::tissue : Fate::insulating_scar;
    into.lesions = where_fate_is(Fate::insulating_scar, rules);
    if (!conducting) return;
    // A channel that survives in a scar has the conductivity of the tissue.
    for (Layer& layer : scar_layers) {
        layer.where = both(layer.where, *conducting);
        into.regions.push_back(std::move(layer));
    }
    into.regions.push_back({.name = "scar", .where = *conducting, .tissue = {{"scar", {}}}});
}

}  // namespace tecido
