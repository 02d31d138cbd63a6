#include "model/cellml_reader.hpp"

#include <algorithm>
#include <numeric>

#include "base/log.hpp"
#include "expr/derivative.hpp"
#include "model/cellml_library.hpp"
#include "model/mathml.hpp"

namespace tecido {

namespace {

constexpr std::size_t most_variables = 200'000;

/// Reads in three stages: every use of a component gets its own variables, connections join
/// variables into sets, and equations give one member of each set the value that the rest copy.
class CellmlReader {
public:
    Model read(const CellmlDocument& document) {
        model_.source = document.file();
        model_.metadata["name"] = attribute(document.root(), "name");
        instantiate(document, document.components(), {}, 0);
        for (const Component& component : components_) read_equations(component);
        for (const Component& component : components_) read_initial_values(component);
        assign_equations();
        define_copies();
        return std::move(model_);
    }

private:
    struct Component {
        const CellmlDocument* document;
        pugi::xml_node element;
        std::string name;
        std::map<std::string, int> variables;
    };
    struct Equation {
        Expr left;
        Expr right;
        Place place;
    };
    /// What is known of a set of connected variables.
    struct Set {
        std::optional<int> source;  ///< the member that an equation defines
        std::optional<std::pair<int, Expr>> initial;
        bool is_state = false;
    };
    using Instances = std::map<std::string, int>;

    /// Adds the named components of a file and their connections. The first takes `alias` if given.
    Instances instantiate(const CellmlDocument& document, const std::vector<std::string>& names,
                          const std::string& alias, int depth) {
        Instances instances;
        for (const std::string& name : names) {
            const pugi::xml_node element = document.find("component", name);
            if (element.empty()) {
                throw InputError({document.file()},
                                 "there is no component \"{}\". Check the name that asks for it.", name);
            }
            const std::string& own_name = name == names.front() && !alias.empty() ? alias : name;
            if (local_name(element.parent()) != "import") {
                instances[name] = add_component(document, element, own_name);
                continue;
            }
            if (depth > CellmlLibrary::deepest_reference) {
                throw InputError(document.place(element), "\"{}\" imports itself. Break the circle.", name);
            }
            const CellmlDocument& origin = library_.imported(document, element.parent());
            const std::string reference = attribute(element, "component_ref");
            instances[name] =
                instantiate(origin, origin.with_descendants(reference), own_name, depth + 1).at(reference);
        }
        for (const pugi::xml_node connection : children(document.root(), "connection")) {
            connect(document, connection, instances);
        }
        return instances;
    }

    int add_component(const CellmlDocument& document, pugi::xml_node element, const std::string& name) {
        for (const char* unsupported : {"reset", "reaction"}) {
            for (const pugi::xml_node found : children(element, unsupported)) {
                throw InputError(document.place(found),
                                 "the component \"{}\" has a <{}>, which tecido cannot solve. Write it as "
                                 "differential equations.",
                                 name, unsupported);
            }
        }
        if (model_.variables.size() + components_.size() > most_variables) {
            throw InputError(document.place(element), "the model has over {} variables. Check its imports.",
                             format_count(most_variables));
        }
        const int uses = ++uses_of_name_[name];
        Component component{&document, element, uses == 1 ? name : fmt::format("{}_{}", name, uses)};
        for (const pugi::xml_node variable : children(element, "variable")) {
            const int index = static_cast<int>(model_.variables.size());
            const std::string short_name = attribute(variable, "name");
            if (!component.variables.try_emplace(short_name, index).second) {
                throw InputError(document.place(variable), "\"{}\" is declared twice in \"{}\". Remove one.",
                                 short_name, name);
            }
            model_.variables.push_back(
                {.name = component.name + "." + short_name,
                 .line = document.place(variable).line,
                 .file = document.file(),
                 .unit = library_.unit(document, variable, attribute(variable, "units")),
                 .labels = document.annotations(variable)});
            parent_.push_back(index);
        }
        components_.push_back(std::move(component));
        return static_cast<int>(components_.size()) - 1;
    }

    static int variable_in(const Component& component, std::string_view name, const Place& place) {
        const auto found = component.variables.find(std::string(trim(name)));
        if (found != component.variables.end()) return found->second;
        std::vector<std::string> known;
        for (const auto& entry : component.variables) known.push_back(entry.first);
        throw InputError(place, "the component \"{}\" has no variable \"{}\". {}", component.name, trim(name),
                         suggestion(trim(name), known, "Declare it there."));
    }

    void connect(const CellmlDocument& document, pugi::xml_node connection, const Instances& instances) {
        const std::vector<pugi::xml_node> in_version_1 = children(connection, "map_components");
        const pugi::xml_node ends = in_version_1.empty() ? connection : in_version_1[0];
        const std::array names{attribute(ends, "component_1"), attribute(ends, "component_2")};
        for (const std::string& name : names) {
            if (!document.find("component", name).empty()) continue;
            throw InputError(document.place(ends), "the connection names \"{}\", which is no component. {}",
                             name, suggestion(name, document.components(), "Check the name."));
        }
        if (!instances.contains(names[0]) || !instances.contains(names[1])) return;
        for (const pugi::xml_node pair : children(connection, "map_variables")) {
            const Place place = document.place(pair);
            const int first =
                variable_in(components_[instances.at(names[0])], attribute(pair, "variable_1"), place);
            const int second =
                variable_in(components_[instances.at(names[1])], attribute(pair, "variable_2"), place);
            if (!model_.variables[first].unit.converts_to(model_.variables[second].unit)) {
                warn(fmt::format(
                    "{}: {} and {} are connected but differ in dimension; the number is passed as it is.",
                    place.text(), model_.variables[first].name, model_.variables[second].name));
            }
            const std::array roots{root(first), root(second)};
            parent_[std::ranges::max(roots)] = std::ranges::min(roots);
        }
    }

    int root(int variable) {
        while (parent_[variable] != variable) variable = parent_[variable] = parent_[parent_[variable]];
        return variable;
    }

    Set& set_of(int variable) { return sets_[root(variable)]; }

    double factor(int from, int to) const {
        const Unit& source = model_.variables[from].unit;
        const Unit& target = model_.variables[to].unit;
        return source.converts_to(target) ? conversion_factor(source, target) : 1;
    }

    Expr converted(Expr value, int from, int to) const {
        const Unit& source = model_.variables[from].unit;
        const Unit& target = model_.variables[to].unit;
        if (factor(from, to) != 1) value = value * factor(from, to);
        return source.offset == target.offset ? value : value + convert(0, source, target);
    }

    void read_equations(const Component& component) {
        const CellmlDocument& document = *component.document;
        const auto find = [&](pugi::xml_node name) {
            return variable_in(component, name.text().get(), document.place(name));
        };
        const auto rate_of = [&](pugi::xml_node variable, pugi::xml_node by) {
            const int time = find(by);
            if (!model_.time) model_.time = root(time);
            if (root(time) != model_.time) {
                throw InputError(document.place(by),
                                 "derivatives are taken by both {} and {}. Connect the two.",
                                 model_.variables[*model_.time].name, model_.variables[time].name);
            }
            set_of(find(variable)).is_state = true;
            const Expr rate = model_.rate_of(find(variable));
            return factor(time, *model_.time) == 1 ? rate : rate * factor(time, *model_.time);
        };
        const MathmlReader reader{document, model_.graph,
                                  [&](pugi::xml_node name) { return model_.value_of(find(name)); }, rate_of};

        for (const pugi::xml_node math : children(component.element, "math")) {
            for (const pugi::xml_node statement : children(math)) {
                const std::vector<pugi::xml_node> parts = children(without_semantics(statement));
                if (parts.size() != 3 || local_name(parts[0]) != "eq") {
                    throw InputError(document.place(statement),
                                     "this is no equation. Write <apply><eq/> and two sides.");
                }
                equations_.push_back(
                    {reader.read(parts[1]), reader.read(parts[2]), document.place(statement)});
            }
        }
    }

    void read_initial_values(const Component& component) {
        for (const pugi::xml_node element : children(component.element, "variable")) {
            const std::string text = attribute(element, "initial_value");
            const int variable = component.variables.at(attribute(element, "name"));
            if (text.empty()) continue;
            const Place place = component.document->place(element);
            Set& set = set_of(variable);
            if (set.initial) {
                throw InputError(
                    place, "{} has an initial value, and so has {}, which it is connected to. Remove one.",
                    model_.variables[variable].name, model_.variables[set.initial->first].name);
            }
            if (const std::optional<double> number = parse_number(text)) {
                set.initial = {variable, model_.graph.constant(*number)};
            } else {
                const int named = variable_in(component, text, place);
                set.initial = {variable, converted(model_.value_of(named), named, variable)};
            }
        }
    }

    bool is_unknown(int input) {
        const int variable = Model::variable_of(input);
        const Set& set = set_of(variable);
        if (set.source || root(variable) == model_.time) return false;
        return set.is_state ? Model::is_rate(input) : !set.initial;
    }

    void define(int input, Expr value, const Place& place) {
        const int index = Model::variable_of(input);
        set_of(index).source = index;
        Variable& variable = model_.variables[index];
        variable.definition = value.id;
        variable.line = place.line;
    }

    /// Rearranges an equation that is linear in its one unknown, such as `C * dV/dt = -I`.
    bool try_to_rearrange(const Equation& equation) {
        const Expr balance = equation.left - equation.right;
        std::vector<int> unknowns = inputs_of(model_.graph, balance.id);
        std::erase_if(unknowns, [&](int input) { return !is_unknown(input); });
        if (unknowns.size() != 1) return false;
        const std::optional<LinearForm> form = linear_form(model_.graph, balance.id, unknowns[0]);
        if (form) define(unknowns[0], -form->intercept / form->slope, equation.place);
        return form.has_value();
    }

    /// The input that stands alone on a side, if one does.
    std::optional<int> lone_input(Expr side) const {
        return side.op() == Op::input ? std::optional(model_.graph[side.id].input) : std::nullopt;
    }

    void assign_equations() {
        std::erase_if(equations_, [&](const Equation& equation) {
            const std::optional<int> input = lone_input(equation.left);
            if (!input || !is_unknown(*input)) return false;
            define(*input, equation.right, equation.place);
            return true;
        });
        while (std::erase_if(equations_,
                             [&](const Equation& equation) { return try_to_rearrange(equation); }) > 0) {
        }
        if (equations_.empty()) return;
        const Equation& unsolved = equations_.front();
        if (const std::optional<int> input = lone_input(unsolved.left)) {
            throw InputError(
                unsolved.place,
                "{} already has its value from another equation or an initial_value. Remove one.",
                model_.variables[Model::variable_of(*input)].name);
        }
        std::vector<std::string> unknowns;
        for (const int input : inputs_of(model_.graph, (unsolved.left - unsolved.right).id)) {
            if (is_unknown(input)) unknowns.push_back(model_.variables[Model::variable_of(input)].name);
        }
        if (unknowns.empty())
            throw InputError(unsolved.place,
                             "all of this equation's variables have values already. Remove it.");
        throw InputError(unsolved.place,
                         "this is an implicit equation or an algebraic loop in {}, which tecido cannot "
                         "solve. Write it as variable = expression.",
                         join(unknowns));
    }

    void define_copies() {
        for (int index = 0; index < std::ssize(model_.variables); ++index) {
            const Set& set = set_of(index);
            const bool is_time = root(index) == model_.time;
            const int source =
                set.source.value_or(set.initial && !is_time ? set.initial->first : root(index));
            Variable& variable = model_.variables[index];
            if (index != source) {
                variable.copy_of = source;
                variable.definition = converted(model_.value_of(source), source, index).id;
                model_.variables[source].labels.merge(variable.labels);
            } else if (set.is_state) {
                if (!set.initial || !set.source) {
                    throw InputError(variable.place(), "this state has no {}. Give it one.",
                                     set.source ? "initial_value" : "equation for its derivative");
                }
                variable.initial = converted(set.initial->second, set.initial->first, index).id;
            } else if (set.initial && !is_time) {
                variable.definition = set.initial->second.id;
            }
        }
    }

    CellmlLibrary library_;
    Model model_;
    std::vector<Component> components_;
    std::map<std::string, int> uses_of_name_;
    std::vector<int> parent_;  ///< a forest whose trees are the sets of connected variables
    std::map<int, Set> sets_;
    std::vector<Equation> equations_;
};

}  // namespace

Model read_cellml(std::string_view source, const std::string& file) {
    return CellmlReader().read(CellmlDocument(source, file));
}

}  // namespace tecido
