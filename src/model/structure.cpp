#include "model/structure.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "expr/derivative.hpp"

namespace tecido {

std::vector<std::vector<int>> Structure::coupled_groups(const std::vector<int>& states) const {
    const std::set<int> allowed(states.begin(), states.end());
    std::map<int, std::set<int>> reach;
    for (const int start : states) {
        std::set<int>& seen = reach[start] = {start};
        for (std::vector<int> pending = {start}; !pending.empty();) {
            const int next = pending.back();
            pending.pop_back();
            for (const int needed : needs[next]) {
                if (allowed.contains(needed) && seen.insert(needed).second) pending.push_back(needed);
            }
        }
    }
    std::vector<std::vector<int>> groups;
    for (const auto& [state, reached] : reach) {
        std::vector<int> group;
        for (const int other : reached) {
            if (reach.at(other).contains(state)) group.push_back(other);
        }
        if (group.front() == state) groups.push_back(group);
    }
    return groups;
}

bool Structure::driven_by_voltage(const std::vector<int>& group) const {
    const auto is_inside = [&](int state) {
        return state == CellInputs::voltage || std::ranges::find(group, state) != group.end();
    };
    return std::ranges::all_of(group,
                               [&](int state) { return std::ranges::all_of(needs[state], is_inside); });
}

Structure analyse_structure(const Function& rates, const CellInputs& layout) {
    Structure structure;
    std::vector<int> linear;
    for (int state = 0; state < layout.states; ++state) {
        std::vector<int> needs = inputs_of(rates.graph, rates.outputs[state]);
        std::erase_if(needs, [&](int input) { return input >= layout.states; });
        Function rate = extract(rates.graph, {&rates.outputs[state], 1});
        const std::optional<LinearForm> form = linear_form(rate.graph, rate.outputs[0], state);
        if (state != CellInputs::voltage && form && !form->slope.is(0)) linear.push_back(state);
        structure.needs.push_back(std::move(needs));
    }
    for (const std::vector<int>& group : structure.coupled_groups(linear)) {
        if (group.size() == 1) {
            structure.gates.push_back(group[0]);
        } else {
            structure.chains.push_back(group);
        }
    }
    return structure;
}

}  // namespace tecido
