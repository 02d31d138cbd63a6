#include <algorithm>

#include "base/log.hpp"
#include "base/text.hpp"
#include "model/ode.hpp"

namespace tecido {

namespace {

/// "membrane.I_Stim" becomes "istim".
std::string plain_name(const Variable& variable) {
    std::string name = lower_case(variable.name.substr(variable.name.rfind('.') + 1));
    std::erase(name, '_');
    return name;
}

bool has_stimulus_name(const Variable& variable) {
    return is_in_list(plain_name(variable),
                      "istim ist stim stimulus istimulus jstim istimc iapp iext ipulse");
}

bool has_stimulus_label(const Variable& variable) {
    return variable.labels.contains("membrane_stimulus_current") ||
           variable.labels.contains("stimulus_current");
}

bool has_voltage_label(const Variable& variable) {
    return variable.labels.contains("membrane_voltage") || variable.labels.contains("membrane_potential");
}

using Test = std::function<bool(int variable)>;

/// What a model's variables depend on, and what follows from that for its voltage and stimulus.
class Membrane {
public:
    explicit Membrane(const Model& model) : model_(model), users_(model.variables.size()) {
        for (int index = 0; index < std::ssize(model.variables); ++index) {
            if (at(index).is_state()) continue;
            for (const int named : model.named_by(index)) users_[named].push_back(index);
        }
        uses_state_ = dependents([&](int v) { return at(v).is_state(); });
        uses_time_ = dependents([&](int v) { return v == model.time; });
        uses_pace_ = dependents([&](int v) { return at(v).binding == "pace"; });
        node_uses_state_ = nodes_using(
            model.graph, [&](int input) -> bool { return uses_state_[Model::variable_of(input)]; });
    }

    [[nodiscard]] std::vector<int> where(const Test& test) const {
        std::vector<int> found;
        for (int index = 0; index < std::ssize(model_.variables); ++index) {
            if (!at(index).copy_of && test(index)) found.push_back(index);
        }
        return found;
    }

    /// The states that are left when each clue in turn has narrowed them; none if no clue fits any.
    [[nodiscard]] std::vector<int> voltage_candidates() const {
        std::vector<int> left = where([&](int v) { return at(v).is_state() && has_voltage_label(at(v)); });
        bool has_clue = !left.empty();
        if (!has_clue) left = possible_voltages();
        const std::set<int> behind_label =
            states_behind(where([&](int v) { return has_voltage_label(at(v)); }));
        const std::vector<Test> clues = {
            [&](int v) { return behind_label.contains(v); },
            [&](int v) { return at(v).unit.converts_to(volt_); },
            [&](int v) { return !drives_of(v).empty(); },
            [&](int v) { return is_in_list(plain_name(at(v)), "v vm vmem em voltage"); },
            [&](int v) { return lower_case(at(v).name).starts_with("membrane."); },
        };
        for (const Test& clue : clues) {
            std::vector<int> fitting;
            std::ranges::copy_if(left, std::back_inserter(fitting), clue);
            if (fitting.empty()) continue;
            left = std::move(fitting);
            has_clue = true;
        }
        return has_clue ? left : std::vector<int>{};
    }

    [[nodiscard]] std::vector<int> own_stimulus() const {
        std::vector<int> labelled =
            where([&](int v) { return !at(v).is_state() && has_stimulus_label(at(v)); });
        if (!labelled.empty()) return labelled;

        // Pacemaker models call their sustained inward current i_st; unlike a stimulus, it depends on the
        // states.
        const std::vector<int> named = where([&](int v) { return has_stimulus_name(at(v)) && is_timed(v); });
        std::set<int> found(named.begin(), named.end());
        // A model with a pace input says by that what its stimulus is, and its constant currents are meant.
        const bool is_paced = std::ranges::find(uses_pace_, true) != uses_pace_.end();
        for (const int voltage : voltage_candidates()) {
            for (const int drive : drives_of(voltage)) {
                if (uses_pace_[drive] || (is_paced && !is_timed(drive))) continue;
                if (found.insert(drive).second && !has_stimulus_name(at(drive))) {
                    warn(at(drive).place(),
                         "it depends on time alone, so it is taken for the model's own stimulus and switched "
                         "off. Set model.stimulus if that is another variable.");
                }
            }
        }
        return {found.begin(), found.end()};
    }

    [[nodiscard]] std::vector<int> current_inlets(int voltage) const {
        std::vector<int> found;
        for (const int drive : drives_of(voltage)) {
            if (uses_pace_[drive] && at(drive).binding.empty()) found.push_back(drive);
        }
        for (const char* binding : {"pace", "diffusion_current"})
            std::ranges::copy(where([&](int v) { return at(v).binding == binding; }),
                              std::back_inserter(found));
        if (const Node& rate = model_.graph[*at(voltage).definition]; rate.op == Op::input) {
            const int named = Model::variable_of(rate.input);
            const int original = at(named).copy_of.value_or(named);
            if (uses_state_[original] && !at(original).is_state()) found.push_back(original);
        }
        for (int& variable : found) variable *= 2;
        found.push_back(2 * voltage + 1);
        return found;
    }

private:
    [[nodiscard]] const Variable& at(int variable) const { return model_.variables[variable]; }

    [[nodiscard]] std::vector<int> possible_voltages() const {
        return where([&](int v) {
            return at(v).is_state() && (at(v).unit.converts_to(volt_) || at(v).unit.is_dimensionless());
        });
    }

    [[nodiscard]] bool is_timed(int variable) const {
        return uses_time_[variable] && !uses_state_[variable] && variable != model_.time;
    }

    /// Which variables pass a test or are computed from one that does.
    [[nodiscard]] std::vector<bool> dependents(const Test& test) const {
        std::vector<bool> marked(model_.variables.size());
        for (std::vector<int> pending = where(test); !pending.empty();) {
            const int next = pending.back();
            pending.pop_back();
            if (marked[next]) continue;
            marked[next] = true;
            pending.insert(pending.end(), users_[next].begin(), users_[next].end());
        }
        return marked;
    }

    /// The states that some variables are computed from.
    /// An example is V_ode behind `V = if(clamp, V_clamp, V_ode)`.
    [[nodiscard]] std::set<int> states_behind(std::vector<int> pending) const {
        std::set<int> seen;
        while (!pending.empty()) {
            const int next = pending.back();
            pending.pop_back();
            if (!seen.insert(next).second || at(next).is_state()) continue;
            std::ranges::copy(model_.named_by(next), std::back_inserter(pending));
        }
        std::erase_if(seen, [&](int v) { return !at(v).is_state(); });
        return seen;
    }

    [[nodiscard]] bool is_drive(int variable) const {
        const Variable& v = at(variable);
        if (has_stimulus_label(v)) return true;
        if (v.copy_of || uses_state_[variable] || variable == model_.time) return false;
        // A voltage that varies in time is a clamp's command or a reversal potential.
        return has_stimulus_name(v) ||
               ((uses_time_[variable] || uses_pace_[variable]) && !v.unit.converts_to(volt_));
    }

    /// The operands that add to a node's value with a weight that no state changes.
    [[nodiscard]] std::vector<NodeId> terms_of(const Node& node) const {
        const auto [a, b, c] = node.args;
        switch (node.op) {
            case Op::negate: return {a};
            case Op::add:
            case Op::subtract: return {a, b};
            case Op::select: return {b, c};
            case Op::divide: return node_uses_state_[b] ? std::vector<NodeId>{} : std::vector{a};
            case Op::multiply:
                if (node_uses_state_[a] && node_uses_state_[b]) return {};
                return node_uses_state_[a]   ? std::vector{a}
                       : node_uses_state_[b] ? std::vector{b}
                                             : std::vector{a, b};
            default: return {};
        }
    }

    /// The stimuli that are added to a state's rate. A conductance that varies in time is none.
    [[nodiscard]] std::set<int> drives_of(int state) const {
        std::set<int> drives;
        std::set<NodeId> seen;
        for (std::vector<NodeId> pending = {*at(state).definition}; !pending.empty();) {
            const NodeId id = pending.back();
            pending.pop_back();
            if (!seen.insert(id).second) continue;
            const Node& node = model_.graph[id];
            std::ranges::copy(terms_of(node), std::back_inserter(pending));
            if (node.op != Op::input) continue;
            const int variable = Model::variable_of(node.input);
            const Variable& v = at(variable);
            if (v.is_state()) continue;
            if (is_drive(variable)) {
                drives.insert(variable);
            } else if (v.definition && (uses_state_[variable] || !v.unit.converts_to(volt_))) {
                pending.push_back(*v.definition);
            }
        }
        return drives;
    }

    const Model& model_;
    Unit volt_ = parse_unit("V");
    std::vector<std::vector<int>> users_;  ///< of each variable, states aside
    std::vector<bool> uses_state_;
    std::vector<bool> uses_time_;
    std::vector<bool> uses_pace_;
    std::vector<bool> node_uses_state_;
};

}  // namespace

int find_voltage(const Model& model) {
    const Membrane membrane(model);
    std::vector<int> candidates = membrane.voltage_candidates();
    if (candidates.size() == 1) return candidates[0];
    if (candidates.empty()) candidates = membrane.where([&](int v) { return model.variables[v].is_state(); });
    if (candidates.empty())
        throw InputError({model.source}, "the model has no differential equation. Check the path.");
    std::vector<std::string> names;
    names.reserve(candidates.size());
    for (const int index : candidates) names.push_back(model.variables[index].name);
    throw InputError({model.source},
                     "cannot tell which state is the membrane voltage. Set model.voltage to one of {}. A "
                     "model that has none runs with physics = \"reaction-diffusion\".",
                     join(names));
}

std::vector<int> find_own_stimulus(const Model& model) { return Membrane(model).own_stimulus(); }

std::vector<int> find_current_inlets(const Model& model, int voltage) {
    return Membrane(model).current_inlets(voltage);
}

}  // namespace tecido
