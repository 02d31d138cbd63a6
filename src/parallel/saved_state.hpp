#pragma once

#include <string>

#include "device/device.hpp"

namespace tecido {

// A run's state on its way to or from a checkpoint. All calls are collective, values are for consecutive
// slots in the order of the ranks, and the names are part of the checkpoint's format.

class StateSink {
public:
    virtual ~StateSink() = default;

    virtual void put(const std::string& name, int first_slot, std::span<const double> values,
                     Precision precision) = 0;
    /// Those of the leader are kept.
    virtual void put_numbers(const std::string& name, std::span<const double> numbers) = 0;
    virtual void put_text(const std::string& name, const std::string& text) = 0;

    void put(const std::string& name, const ScalarArray& array) { put_array(name, array); }
    /// Whether only the same plan on the same device will take it, so that any array may be kept as it is.
    [[nodiscard]] virtual bool keeps_layout() const { return false; }

protected:
    virtual void put_array(const std::string& name, const ScalarArray& array) {
        put(name, static_cast<int>(array.begin()), array.read_all(), array.precision());
    }
};

class StateSource {
public:
    virtual ~StateSource() = default;

    /// Sets the values of the slots that have nodes. False, with nothing set, if there is no such array.
    virtual bool take(const std::string& name, int first_slot, std::span<double> values) const = 0;
    // Empty if there are none.
    [[nodiscard]] virtual std::vector<double> numbers(const std::string& name) const = 0;
    [[nodiscard]] virtual std::string text(const std::string& name) const = 0;
    /// How many nodes may have changed sides at a border between regions, and then take a neighbour's state.
    [[nodiscard]] virtual std::int64_t most_shifted_nodes() const { return 0; }
    /// Whether the case has changed since, in a way that bears on what is computed. Stimuli do not count.
    [[nodiscard]] virtual bool has_other_physics() const { return false; }
    /// Throws the InputError that says that this does not belong to the case.
    [[noreturn]] virtual void refuse(const std::string& cause) const = 0;

    /// See StateSink.
    [[nodiscard]] virtual bool keeps_layout() const { return false; }

    bool take(const std::string& name, ScalarArray& array) const { return take_array(name, array); }

protected:
    virtual bool take_array(const std::string& name, ScalarArray& array) const {
        std::vector<double> values = array.read_all();
        if (!take(name, static_cast<int>(array.begin()), values)) return false;
        array.write(array.begin(), values);
        return true;
    }
};

}  // namespace tecido
