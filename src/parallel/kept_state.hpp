#pragma once

#include <algorithm>
#include <map>
#include <stdexcept>

#include "parallel/saved_state.hpp"

namespace tecido {

/// One part's state, kept on its device for a copy of that part to start from. Copies of it share its arrays.
class KeptState final : public StateSink, public StateSource {
public:
    void put(const std::string& name, int /*first_slot*/, std::span<const double> values,
             Precision /*precision*/) override {
        put_numbers(name, values);
    }
    void put_numbers(const std::string& name, std::span<const double> values) override {
        arrays_[name].assign(values.begin(), values.end());
    }
    void put_text(const std::string& name, const std::string& value) override { texts_[name] = value; }

    bool take(const std::string& name, int /*first_slot*/, std::span<double> values) const override {
        const std::vector<double> kept =
            on_device_.contains(name) ? on_device_.at(name).read_all() : numbers(name);
        std::ranges::copy(kept, values.begin());
        return !kept.empty();
    }
    [[nodiscard]] std::vector<double> numbers(const std::string& name) const override {
        return arrays_.contains(name) ? arrays_.at(name) : std::vector<double>();
    }
    [[nodiscard]] std::string text(const std::string& name) const override {
        return texts_.contains(name) ? texts_.at(name) : "";
    }
    [[noreturn]] void refuse(const std::string& cause) const override { throw std::logic_error(cause); }
    [[nodiscard]] bool keeps_layout() const override { return true; }

private:
    void put_array(const std::string& name, const ScalarArray& array) override {
        on_device_[name] = array.copy();
    }
    bool take_array(const std::string& name, ScalarArray& array) const override {
        if (!on_device_.contains(name)) return StateSource::take_array(name, array);
        if (array.size() > 0) array.copy_from(on_device_.at(name));
        return true;
    }

    std::map<std::string, ScalarArray> on_device_;
    std::map<std::string, std::vector<double>> arrays_;
    std::map<std::string, std::string> texts_;
};

}  // namespace tecido
