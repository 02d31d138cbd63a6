#include "physics/species/species_resolver.hpp"

#include <algorithm>

#include "base/log.hpp"
#include "base/text.hpp"
#include "case/section.hpp"

namespace tecido {

namespace {

using Kind = SpeciesSetting::Kind;

std::string last_name(const std::string& name) { return name.substr(name.rfind('.') + 1); }

/// The model's own initial value, which may follow from parameters.
Field own_initial(const SpeciesProblem& problem, int species, std::size_t zone) {
    const Ode& ode = problem.ode;
    std::vector<Field> parameters = {0.0};  // so that there is one to make constants with
    for (const Patchwork& parameter : problem.parameters) parameters.push_back(*parameter.by_zone[zone]);
    const auto formula = [&](std::span<const Expr> values) {
        return substitute(ode.initial.graph, ode.initial.outputs[species], *values[0].graph,
                          [&](int input) { return values[1 + input - ode.inputs.parameter(0)]; });
    };
    return Field::combine(parameters, formula, {ode.source, 0, ode.state_names[species]});
}

Field in_mm2_per_ms(const DimensionedField& value) { return in_unit(value, parse_unit("mm^2/ms")); }

/// Of the two values of diffusion, one over the larger; 0 where both are 0.
Field share_of_larger(const std::vector<DimensionedField>& values, int which) {
    const std::array both = {in_mm2_per_ms(values[0]), in_mm2_per_ms(values.back())};
    const auto share = [&](std::span<const Expr> each) {
        const Expr larger = make(Op::max, make(Op::abs, each[0]), make(Op::abs, each[1]));
        return select(make(Op::equal, larger, larger.number(0)), larger, each[which] / larger);
    };
    const Field ratio = Field::combine(both, share, both.at(which).place());
    // The variables must cancel, whichever values stand for them.
    const auto with = [&](double scale) {
        return with_variables(ratio, [&](int variable) { return scale / (1.7 + variable); });
    };
    Field fixed = with(1e-3);
    const Point somewhere_mm = {0.37, 0.59, 0.83};
    if (uses_model(ratio) && std::abs(fixed.at(somewhere_mm) - with(0.61).at(somewhere_mm)) > 1e-9)
        throw InputError(ratio.place(),
                         "the ratio of the two values depends on the model's variables. Give both the same "
                         "factor of those, as in [\"D * (1 - u)\", \"0.1 * D * (1 - u)\"].");
    return fixed;
}

/// A coordinate from the domain's corner, in spacings, so that floats hold those of voxels exactly.
Field coordinate_of(const Geometry& geometry, int axis) {
    Function function;
    function.outputs = {function.graph.input(axis).id};
    const double per_mm = 1 / geometry.spacing_mm();
    return Field(function, {}).scaled(per_mm, -per_mm * geometry.bounds_mm()[0].at(axis));
}

}  // namespace

SpeciesResolver::SpeciesResolver(const SpeciesCase& source)
    : source_(source), cells_(source, false), model_(cells_.model(source.whole.model.source.value())) {
    for (int index = 0; index < std::ssize(model_.variables); ++index) {
        if (model_.variables[index].is_state()) variables_.push_back(index);
    }
    species_ = static_cast<int>(variables_.size());
    if (species_ > kernel::most_species) {
        throw InputError({model_.source},
                         "the model has {} states, and the limit for species is {}. Use a smaller one.",
                         species_, kernel::most_species);
    }
    for (const auto& [name, place] : source.recorded) {
        if (const int variable = model_.find(name, place); std::ranges::count(variables_, variable) == 0)
            variables_.push_back(variable);
    }
    for (const int variable : variables_) {
        const std::string& full = model_.variables[variable].name;
        const auto rivals =
            std::span(variables_).first(std::ssize(names_) < species_ ? species_ : variables_.size());
        const auto namesakes = std::ranges::count(
            rivals, last_name(full), [&](int other) { return last_name(model_.variables[other].name); });
        names_.push_back(namesakes == 1 ? last_name(full) : full);
    }
    for (const Named& named : source.listed) static_cast<void>(find(named));
}

int SpeciesResolver::find(const Named& species) const {
    const std::vector<std::string> names(names_.begin(), names_.begin() + species_);
    if (const auto found = std::ranges::find(names, species.name); found != names.end())
        return static_cast<int>(found - names.begin());
    if (model_.has(species.name)) {
        const auto found = std::ranges::find(variables_, model_.find(species.name, species.place));
        if (found < variables_.begin() + species_) return static_cast<int>(found - variables_.begin());
    }
    throw InputError(species.place, "\"{}\" is no state of {}. {}", species.name, model_.source,
                     suggestion(species.name, names, "Its states are " + join(names) + "."));
}

/// One kernel serves all zones, so it takes every parameter that any of them adjusts.
void SpeciesResolver::merge_parameters(const CellResolver::Cells& cells, SpeciesProblem& problem) {
    // By variable, kind, and position among those of the same, since a variable may have several factors.
    std::map<std::tuple<int, Adjustment::Kind, int>, Patchwork> merged;
    for (std::size_t zone = 0; zone < cells.of_zone.size(); ++zone) {
        const CellSpec& spec = cells.kinds[cells.of_zone[zone].kind];
        std::map<std::pair<int, Adjustment::Kind>, int> seen;
        for (const auto& [index, field] : spec.variants[cells.of_zone[zone].variant].parameters) {
            const auto [variable, kind] = spec.ode.adjustments[index];
            Patchwork& parameter = merged[{variable, kind, seen[{variable, kind}]++}];
            parameter.by_zone.resize(cells.of_zone.size());
            parameter.by_zone[zone] = field;
        }
    }
    for (auto& [key, parameter] : merged) {
        const auto [variable, kind, position] = key;
        const std::optional<double> usual =
            kind == Adjustment::Kind::scale ? 1 : constant_value(model_, variable);
        const Place place =
            (*std::ranges::find_if(parameter.by_zone, &std::optional<Field>::has_value))->place();
        for (std::optional<Field>& field : parameter.by_zone) {
            if (!field && !usual)
                throw InputError(
                    place, "{} is no constant, so it cannot be set in a region alone. Use model.scale there.",
                    model_.variables[variable].name);
            if (!field) field = *usual;
        }
        options_.adjustments.push_back({variable, kind});
        problem.parameters.push_back(std::move(parameter));
    }
    problem.ode = make_ode(model_, options_);
}

Field SpeciesResolver::convert(const Target& target, const SpeciesSetting& setting, int axis) const {
    const auto [kind, species, variable] = target;
    const std::vector<DimensionedField>& values = setting.values;
    if (kind == Kind::fixed) return in_unit(values[0], unit_of(species));
    if (kind == Kind::velocity) {
        const bool is_still = axis >= std::ssize(values) ||
                              (values[axis].field.is_uniform() && values[axis].field.at(Point{}) == 0);
        return is_still ? Field() : in_unit(values[axis], parse_unit("mm/ms"));
    }
    if (kind == Kind::diffusion) {
        if (values.size() == 1) return in_mm2_per_ms(values[0]);
        return Field::combine(
            std::array{in_mm2_per_ms(values[0]), in_mm2_per_ms(values[1])},
            [](std::span<const Expr> each) { return make(Op::max, each[0], each[1]); },
            values[0].field.place());
    }
    const Unit spreading = parse_unit("mm^2/ms");
    const Unit attractant = model_.variables[variable].unit;
    if (attractant.is_dimensionless() || !values[0].unit.converts_to(spreading))
        return in_unit(values[0], spreading / attractant);
    warn(values[0].field.place(), "it is taken to be per {}, the unit of {}.", format_unit(attractant),
         setting.attractant.name);
    return in_mm2_per_ms(values[0]);
}

std::map<SpeciesResolver::Target, const SpeciesSetting*> SpeciesResolver::choose_settings(
    const LayerStack& stack) const {
    const auto attractant_of = [&](const Named& named) {
        const bool is_computed = std::ranges::count(names_, named.name) == 0 && model_.has(named.name);
        const auto listed = std::ranges::find(names_, named.name);
        return is_computed ? model_.find(named.name, named.place)
                           : variables_[listed == names_.end() ? find(named) : listed - names_.begin()];
    };
    std::map<Target, std::map<const Layer*, const SpeciesSetting*>> offers;
    for (const Layer* layer : stack.layers()) {
        for (const SpeciesSetting& setting : layer->species) {
            const Target key{setting.kind, find(setting.species),
                             setting.kind == Kind::chemotaxis ? attractant_of(setting.attractant) : -1};
            if (const auto [other, is_new] = offers[key].emplace(layer, &setting); !is_new)
                throw InputError(setting.values[0].field.place(), "this is also set at {}. Remove one.",
                                 other->second->values[0].field.place().text());
        }
    }
    std::map<Target, const SpeciesSetting*> chosen;
    for (const auto& [key, offer] : offers) {
        const std::string what = fmt::format("species.{}.{}", names_[std::get<1>(key)],
                                             std::array{"diffusion", "chemotaxis", "fixed", "velocity"}.at(
                                                 static_cast<std::size_t>(std::get<0>(key))));
        chosen[key] = offer.at(
            stack.winner(what, [&given = offer](const Layer& each) { return given.contains(&each); }));
    }
    return chosen;
}

Material SpeciesResolver::anisotropy(const LayerStack& stack, int species) const {
    const SpeciesSetting* setting = choose_settings(stack)[{Kind::diffusion, species, -1}];
    Material material{.conductivity_S_per_m = {0.0}};
    if (setting == nullptr) return material;
    material.conductivity_S_per_m = {share_of_larger(setting->values, 0)};
    if (setting->values.size() == 1) return material;
    material.conductivity_S_per_m.push_back(share_of_larger(setting->values, 1));
    const Layer* layer =
        stack.winner("tissue.fibre", [](const Layer& each) { return each.tissue.contains("fibre"); });
    std::ranges::copy(layer->tissue.at("fibre"), material.fibre.begin());
    return material;
}

void SpeciesResolver::add_settings(const std::vector<LayerStack>& stacks, const Geometry& geometry,
                                   SpeciesProblem& problem) const {
    // Each with the axis of a velocity.
    std::map<std::pair<Target, int>, Movement> chosen;
    for (std::size_t zone = 0; zone < stacks.size(); ++zone) {
        for (const auto& [target, setting] : choose_settings(stacks[zone])) {
            if (setting->kind == Kind::fixed) {
                problem.initial[std::get<1>(target)].by_zone[zone] = convert(target, *setting, 0);
                problem.is_held[std::get<1>(target)][zone] = true;
                continue;
            }
            for (int axis = 0; axis < (setting->kind == Kind::velocity ? 3 : 1); ++axis) {
                Movement& movement = chosen[{target, axis}];
                movement.coefficient_mm2_per_ms.by_zone.resize(stacks.size());
                movement.coefficient_mm2_per_ms.by_zone[zone] = convert(target, *setting, axis);
                movement.is_anisotropic |= setting->kind == Kind::diffusion && setting->values.size() > 1;
            }
        }
    }
    FormulaWriter writer = writer_for(problem);
    for (const int variable : std::span(variables_).subspan(species_))
        writer.add_formula(writer.variable(variable));
    std::map<int, int> coordinates;
    for (auto& [key, movement] : chosen) {
        const auto [kind, species, variable] = key.first;
        const Patchwork& coefficient = movement.coefficient_mm2_per_ms;
        movement.species = species;
        if (kind == Kind::velocity) {
            const int axis = key.second;
            if (coefficient.uniform_value() == 0.0) continue;
            if (!coordinates.contains(axis))
                coordinates[axis] = writer.add_formula(writer.write(coordinate_of(geometry, axis)));
            movement.kind = kernel::Flow::carriage;
            movement.attractant = species_ + coordinates[axis];
            movement.period = source_.period_mm(axis) / geometry.spacing_mm();
            movement.formula = writer.add_formula(writer.write(coefficient) * geometry.spacing_mm());
            movement.axis = axis;
        } else if (uses_model(coefficient)) {
            movement.formula = writer.add_formula(writer.write(coefficient));
        }
        if (kind == Kind::chemotaxis) {
            movement.kind = kernel::Flow::taxis;
            movement.attractant =
                static_cast<int>(std::ranges::find(variables_, variable) - variables_.begin());
            if (movement.attractant == std::ssize(variables_))
                movement.attractant = species_ + writer.add_formula(writer.variable(variable));
        }
        problem.movements.push_back(std::move(movement));
    }
}

SpeciesProblem SpeciesResolver::resolve(const std::vector<LayerStack>& stacks, const Geometry& geometry) {
    for (const LayerStack& stack : stacks) cells_.add_zone(stack);
    const CellResolver::Cells cells = cells_.finish();

    SpeciesProblem problem{.recorded = static_cast<int>(variables_.size()) - species_,
                           .initial = std::vector<Patchwork>(species_),
                           .is_held = std::vector(species_, std::vector<bool>(stacks.size())),
                           .held_by_walls = std::vector<std::map<Slot, double>>(species_)};
    merge_parameters(cells, problem);
    for (int species = 0; species < species_; ++species) {
        for (std::size_t zone = 0; zone < stacks.size(); ++zone) {
            const auto [kind, variant] = cells.of_zone[zone];
            const std::map<int, Field>& initial = cells.kinds[kind].variants[variant].initial;
            const auto given = initial.find(species);
            problem.initial[species].by_zone.emplace_back(
                given == initial.end() ? own_initial(problem, species, zone) : given->second);
        }
    }
    add_settings(stacks, geometry, problem);
    return problem;
}

}  // namespace tecido
