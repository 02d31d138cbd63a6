// A species of an SBML model becomes a variable with the value that its symbol has in the file's formulas:
// its concentration, or its amount if it has only substance units.

#include <sbml/Model.h>
#include <sbml/SBMLDocument.h>
#include <sbml/SBMLReader.h>

#include <mutex>

#include "base/log.hpp"
#include "base/text.hpp"
#include "model/load.hpp"
#include "model/sbml/sbml_math.hpp"

namespace tecido {

namespace {

template <class Item>
std::vector<Item*> items_of(ListOf* list) {
    std::vector<Item*> items(list->size());
    for (unsigned at = 0; at < items.size(); ++at) items[at] = static_cast<Item*>(list->get(at));
    return items;
}

/// Dimensionless if the file leaves it open.
Unit sbml_unit(const UnitDefinition* definition) {
    Unit unit;
    for (unsigned at = 0; definition != nullptr && at < definition->getNumUnits(); ++at) {
        const ::Unit& part = *definition->getUnit(at);
        const std::optional<Unit> base =
            part.isItem() || part.isDimensionless() ? Unit{} : find_unit(UnitKind_toString(part.getKind()));
        if (!base) return {};
        unit = unit * base->scaled(part.getMultiplier() * std::pow(10.0, part.getScale()))
                          .power(part.getExponentAsDouble());
    }
    return std::isnormal(unit.scale) ? unit : Unit{};
}

class SbmlReader {
public:
    SbmlReader(::Model& source, const std::string& file)
        : source_(source), file_(file), model_{.source = file} {}

    Model read() {
        refuse_what_cannot_be_solved();
        declare_time();
        for (Compartment* each : items_of<Compartment>(source_.getListOfCompartments()))
            declare(*each, each->getId(), unit_of(*each).value_or(Unit{}),
                    each->isSetSize() ? each->getSize() : 1);
        for (Parameter* each : items_of<Parameter>(source_.getListOfParameters()))
            declare(*each, each->getId(), unit_named(each->getUnits()).value_or(Unit{}),
                    each->isSetValue() ? std::optional(each->getValue()) : std::nullopt);
        for (Species* each : items_of<Species>(source_.getListOfSpecies())) declare_species(*each);
        const std::vector<Reaction*> reactions = items_of<Reaction>(source_.getListOfReactions());
        for (Reaction* each : reactions) declare_reaction(*each);
        for (const InitialAssignment* each :
             items_of<InitialAssignment>(source_.getListOfInitialAssignments()))
            starts_[find(each->getSymbol(), *each)] = formula(each->getMath(), *each).id;
        for (Reaction* each : reactions) read_reaction(*each);
        for (const Rule* each : items_of<Rule>(source_.getListOfRules())) read_rule(*each);
        for (Species* each : items_of<Species>(source_.getListOfSpecies())) write_balance(*each);
        define_rate_variables();
        settle_starts();
        return std::move(model_);
    }

private:
    [[nodiscard]] Place place_of(const SBase& element) const {
        return {file_, static_cast<int>(element.getLine()), element.getId()};
    }

    void refuse_what_cannot_be_solved() const {
        const auto refuse = [&](const SBase& element, const char* what, const char* remedy) {
            throw InputError(place_of(element), "tecido cannot solve a model with {}. {}", what, remedy);
        };
        if (source_.getNumEvents() > 0)
            refuse(*source_.getEvent(0), "events",
                   "Remove them. A switch at a given time can be an assignment rule with piecewise.");
        for (const Rule* rule : items_of<Rule>(source_.getListOfRules())) {
            if (rule->isAlgebraic())
                refuse(*rule, "algebraic rules", "Solve each for a variable, as an assignment rule.");
        }
        for (const Reaction* reaction : items_of<Reaction>(source_.getListOfReactions())) {
            if (reaction->isSetFast() && reaction->getFast())
                refuse(*reaction, "fast reactions",
                       "Remove that attribute, and give them large rate constants.");
            if (!reaction->isSetKineticLaw())
                refuse(*reaction, "reactions that have no kinetic law", "Give each a rate.");
        }
        if (source_.getNumConstraints() > 0)
            warn(place_of(*source_.getConstraint(0)), "the model's constraints are not checked.");
    }

    /// libSBML derives units too, but crashes on a definition that is empty.
    [[nodiscard]] std::optional<Unit> unit_named(const std::string& name) const {
        static const std::map<std::string, const char*> built_in = {
            {"substance", "mol"}, {"volume", "L"}, {"area", "m^2"},       {"length", "m"},
            {"time", "s"},        {"item", "1"},   {"dimensionless", "1"}};
        if (const UnitDefinition* defined = source_.getUnitDefinition(name)) return sbml_unit(defined);
        if (built_in.contains(name)) return parse_unit(built_in.at(name));
        return name.empty() ? std::nullopt : find_unit(name);
    }

    [[nodiscard]] std::optional<Unit> unit_of(const Compartment& compartment) const {
        if (compartment.isSetUnits()) return unit_named(compartment.getUnits());
        const double dimensions = compartment.getSpatialDimensionsAsDouble();
        const bool is_old = source_.getLevel() < 3;
        if (dimensions == 3) return unit_named(is_old ? "volume" : source_.getVolumeUnits());
        if (dimensions == 2) return unit_named(is_old ? "area" : source_.getAreaUnits());
        return dimensions == 1 ? unit_named(is_old ? "length" : source_.getLengthUnits()) : std::nullopt;
    }

    [[nodiscard]] Unit unit_of(const Species& species) const {
        const std::optional<Unit> amount =
            unit_named(species.isSetSubstanceUnits() ? species.getSubstanceUnits()
                       : source_.getLevel() < 3      ? "substance"
                                                     : source_.getSubstanceUnits());
        const std::optional<Unit> size = !is_concentration(species) ? Unit{}
                                         : species.isSetSpatialSizeUnits()
                                             ? unit_named(species.getSpatialSizeUnits())
                                             : unit_of(*source_.getCompartment(species.getCompartment()));
        const Unit unit = amount && size ? *amount * size->power(-1) : Unit{};
        return std::isnormal(unit.scale) ? unit : Unit{};
    }

    int declare(const SBase& element, const std::string& name, const Unit& unit,
                std::optional<double> value) {
        const auto index = static_cast<int>(model_.variables.size());
        if (!indices_.emplace(name, index).second)
            throw InputError(place_of(element), "another element has this id. Give each its own.");
        model_.variables.push_back({.name = name,
                                    .line = static_cast<int>(element.getLine()),
                                    .file = file_,
                                    .unit = unit,
                                    .description = element.getName()});
        if (value) starts_[index] = model_.graph.constant(*value).id;
        return index;
    }

    void declare_time() {
        const std::string name = source_.getLevel() < 3 ? "time" : source_.getTimeUnits();
        model_.time = 0;
        model_.variables.push_back({.name = "model.time",
                                    .line = static_cast<int>(source_.getLine()),
                                    .file = file_,
                                    .unit = source_.getUnitDefinition(name) != nullptr || name == "second"
                                                ? unit_named(name).value()
                                                : Unit{}});
        if (model_.variables[0].unit.is_dimensionless()) model_.metadata[usual_time_unit_key] = "s";
    }

    [[nodiscard]] bool is_concentration(const Species& species) const {
        const Compartment* compartment = source_.getCompartment(species.getCompartment());
        return !species.getHasOnlySubstanceUnits() && compartment != nullptr &&
               compartment->getSpatialDimensionsAsDouble() != 0;
    }

    void declare_species(Species& species) {
        const int index = declare(species, species.getId(), unit_of(species), std::nullopt);
        const Expr size = model_.value_of(find(species.getCompartment(), species));
        if (species.isSetInitialAmount()) {
            const Expr amount = model_.graph.constant(species.getInitialAmount());
            starts_[index] = (is_concentration(species) ? amount / size : amount).id;
        } else if (species.isSetInitialConcentration()) {
            const Expr concentration = model_.graph.constant(species.getInitialConcentration());
            starts_[index] = (is_concentration(species) ? concentration : concentration * size).id;
        }
    }

    static std::vector<std::pair<SpeciesReference*, double>> references_of(Reaction& reaction) {
        std::vector<std::pair<SpeciesReference*, double>> references;
        for (SpeciesReference* each : items_of<SpeciesReference>(reaction.getListOfReactants()))
            references.emplace_back(each, -1);
        for (SpeciesReference* each : items_of<SpeciesReference>(reaction.getListOfProducts()))
            references.emplace_back(each, 1);
        return references;
    }

    static double stoichiometry_of(const SpeciesReference& reference) {
        return std::isnan(reference.getStoichiometry())
                   ? 1
                   : reference.getStoichiometry() / reference.getDenominator();
    }

    void declare_reaction(Reaction& reaction) {
        declare(reaction, reaction.getId(), {}, std::nullopt);
        KineticLaw& law = *reaction.getKineticLaw();
        for (unsigned at = 0; at < law.getNumParameters(); ++at) {
            Parameter& own = *law.getParameter(at);
            declare(own, reaction.getId() + "." + own.getId(), unit_named(own.getUnits()).value_or(Unit{}),
                    own.isSetValue() ? std::optional(own.getValue()) : std::nullopt);
        }
        for (const auto& [reference, sign] : references_of(reaction)) {
            if (reference->isSetId())
                declare(*reference, reference->getId(), {}, stoichiometry_of(*reference));
        }
    }

    [[nodiscard]] int find(const std::string& id, const SBase& asker) const {
        const auto found = indices_.find(id);
        if (found == indices_.end())
            throw InputError(place_of(asker), "nothing has the id \"{}\". Declare it, or correct it.", id);
        return found->second;
    }

    /// `scope` is the reaction whose local parameters come first.
    Expr formula(const ASTNode* math, const SBase& owner, const std::string& scope = "") {
        const auto index_of = [&](const std::string& id) {
            return find(indices_.contains(scope + "." + id) ? scope + "." + id : id, owner);
        };
        return translate_sbml(math,
                              {[&](const std::string& id) { return model_.value_of(index_of(id)); },
                               [&](const std::string& id) { return rate_variable(index_of(id)); },
                               model_.value_of(0), source_.getListOfFunctionDefinitions()},
                              place_of(owner));
    }

    /// Whether it changes is known only once all is read.
    Expr rate_variable(int index) {
        const auto [entry, is_new] = rate_variables_.try_emplace(index, model_.variables.size());
        const Variable& own = model_.variables[index];
        if (is_new)
            model_.variables.push_back({.name = own.name + "_rateOf", .line = own.line, .file = file_});
        return model_.value_of(entry->second);
    }

    void define_rate_variables() {
        for (const auto& [index, rate] : rate_variables_) {
            const Variable& own = model_.variables[index];
            if (own.definition && !states_.contains(index))
                throw InputError(own.place(), "rateOf cannot take what a rule assigns. Write out its rate.");
            model_.variables[rate].definition =
                (states_.contains(index) ? model_.rate_of(index) : model_.graph.constant(0)).id;
        }
    }

    void read_reaction(Reaction& reaction) {
        const int index = find(reaction.getId(), reaction);
        model_.variables[index].definition =
            formula(reaction.getKineticLaw()->getMath(), reaction, reaction.getId()).id;
        for (const auto& [reference, sign] : references_of(reaction)) {
            const Expr count = reference->isSetStoichiometryMath()
                                   ? formula(reference->getStoichiometryMath()->getMath(), reaction)
                               : reference->isSetId() ? model_.value_of(find(reference->getId(), reaction))
                                                      : model_.graph.constant(stoichiometry_of(*reference));
            Expr& total = made_.try_emplace(find(reference->getSpecies(), reaction), model_.graph.constant(0))
                              .first->second;
            total = total + count * sign * model_.value_of(index);
        }
    }

    void read_rule(const Rule& rule) {
        const int index = find(rule.getVariable(), rule);
        model_.variables[index].definition = formula(rule.getMath(), rule).id;
        if (rule.isRate()) states_.insert(index);
    }

    /// Any species that is not constant may move in space, so it is a state even without reactions.
    void write_balance(const Species& species) {
        const int index = find(species.getId(), species);
        const int compartment = find(species.getCompartment(), species);
        if (model_.variables[index].definition) return;
        const bool is_diluted = is_concentration(species) && model_.variables[compartment].definition;
        if (is_diluted && (!states_.contains(compartment) || species.getConstant()))
            throw InputError(
                place_of(species),
                "tecido cannot solve for a concentration in a compartment with an assignment rule. "
                "Give the compartment a rate rule, or the species hasOnlySubstanceUnits.");
        if (species.getConstant() || (species.getBoundaryCondition() && !is_diluted)) return;
        Expr rate = made_.contains(index) && !species.getBoundaryCondition() ? made_.at(index)
                                                                             : model_.graph.constant(0);
        if (const std::string factor = species.isSetConversionFactor() ? species.getConversionFactor()
                                                                       : source_.getConversionFactor();
            !factor.empty())
            rate = rate * model_.value_of(find(factor, species));
        if (is_diluted) rate = rate - model_.value_of(index) * model_.rate_of(compartment);
        model_.variables[index].definition =
            (is_concentration(species) ? rate / model_.value_of(compartment) : rate).id;
        states_.insert(index);
    }

    /// A formula at time 0, in which only constants are left.
    Expr at_start(NodeId root, const Place& asker, int depth) {
        if (depth > 200)
            throw InputError(asker, "initial values depend on each other in a circle. Break it.");
        const Function copy = extract(model_.graph, {&root, 1});
        return substitute(copy.graph, copy.outputs[0], model_.graph, [&](int input) {
            const int index = Model::variable_of(input);
            const Variable& variable = model_.variables[index];
            if (index == model_.time) return model_.graph.constant(0);
            if (!variable.definition) return model_.graph.input(input);
            if (const auto known = values_at_start_.find(input); known != values_at_start_.end())
                return known->second;
            const NodeId own =
                states_.contains(index) && !Model::is_rate(input) ? start_of(index) : *variable.definition;
            return values_at_start_.emplace(input, at_start(own, variable.place(), depth + 1)).first->second;
        });
    }

    [[nodiscard]] NodeId start_of(int index) const {
        if (!starts_.contains(index))
            throw InputError(model_.variables[index].place(), "it has no initial value. Give it one.");
        return starts_.at(index);
    }

    void settle_starts() {
        std::map<int, NodeId> settled;
        for (int index = 1; index < std::ssize(model_.variables); ++index) {
            if (states_.contains(index) || (!model_.variables[index].definition && starts_.contains(index)))
                settled[index] = at_start(start_of(index), model_.variables[index].place(), 0).id;
        }
        for (const auto& [index, value] : settled) {
            Variable& variable = model_.variables[index];
            (states_.contains(index) ? variable.initial : variable.definition) = value;
        }
    }

    ::Model& source_;
    const std::string& file_;
    Model model_;
    std::map<std::string, int> indices_;
    std::map<int, NodeId> starts_;
    std::map<int, Expr> values_at_start_;  ///< by input
    std::map<int, Expr> made_;             ///< the amount that reactions add to a species in a unit of time
    std::set<int> states_;
    std::map<int, int> rate_variables_;  ///< by the variable whose rate they are
};

}  // namespace

Model read_sbml(std::string_view source, const std::string& file) {
    static std::mutex mutex;  // libSBML has global state
    const std::scoped_lock lock(mutex);
    // The text is UTF-8 by now, whatever it declares. libSBML adds a line to a text that declares nothing.
    const std::size_t declared = trim(source).starts_with("<?xml") ? source.find("?>") + 2 : 0;
    const std::unique_ptr<SBMLDocument> document(
        SBMLReader().readSBMLFromString("<?xml version=\"1.0\" encoding=\"UTF-8\"?>" +
                                        std::string(source.substr(std::min(declared, source.size())))));
    for (unsigned at = 0; at < document->getNumErrors(); ++at) {
        const SBMLError& error = *document->getError(at);
        if (error.isFatal() || (error.isError() && (document->getModel() == nullptr || error.isXML() ||
                                                    error.getCategory() == LIBSBML_CAT_MATHML_CONSISTENCY ||
                                                    error.getErrorId() == RequiredPackagePresent)))
            throw InputError({file, static_cast<int>(error.getLine())},
                             "this is not valid SBML: {}. Correct it.", error.getShortMessage());
    }
    if (document->getModel() == nullptr)
        throw InputError({file}, "this SBML file has no model. Give one that has.");
    for (const char* package : {"comp", "qual", "multi", "spatial", "distrib", "arrays"}) {
        if (document->isPackageEnabled(package) && document->getLevel() > 2)
            throw InputError(
                {file}, "tecido cannot solve a model with the SBML package \"{}\". Export it as core SBML.",
                package);
    }
    return SbmlReader(*document->getModel(), file).read();
}

}  // namespace tecido
