#pragma once

#include "parallel/saved_state.hpp"
#include "physics/cardiac/plan/cardiac_plan.hpp"

namespace tecido {

/// A saved state less its values at the nodes that have no cells now. A lesion keeps its nodes in a bidomain,
/// and what their cells once did must count in no result.
class CellsOnly final : public StateSource {
public:
    CellsOnly(const StateSource& whole, const CardiacPlan& plan) : whole_(whole), plan_(plan) {}

    bool take(const std::string& name, int first_slot, std::span<double> values) const override {
        if (plan_.bath_nodes == 0) return whole_.take(name, first_slot, values);
        std::vector<double> saved(values.begin(), values.end());
        if (!whole_.take(name, first_slot, saved)) return false;
        for (int at = 0; at < std::ssize(values); ++at) {
            if (!plan_.is_bath(first_slot + at)) values[at] = saved[at];
        }
        return true;
    }
    [[nodiscard]] std::vector<double> numbers(const std::string& name) const override {
        return whole_.numbers(name);
    }
    [[nodiscard]] std::string text(const std::string& name) const override { return whole_.text(name); }
    [[noreturn]] void refuse(const std::string& cause) const override {
        whole_.refuse(cause);
        __builtin_unreachable();
    }

private:
    bool take_array(const std::string& name, ScalarArray& array) const override {
        return plan_.bath_nodes == 0 ? whole_.take(name, array) : StateSource::take_array(name, array);
    }

    const StateSource& whole_;
    const CardiacPlan& plan_;
};

}  // namespace tecido
