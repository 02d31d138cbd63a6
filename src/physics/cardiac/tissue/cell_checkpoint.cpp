#include "physics/cardiac/tissue/cell_checkpoint.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"

namespace tecido {

namespace {

/// The word of a state, and that of its remainder; -1 for one that the group lacks.
std::pair<int, int> words_of(const CellGroup& group, const std::string& state) {
    const std::vector<std::string>& names = group.plan().spec.ode.state_names;
    const auto found = std::find(names.begin() + 1, names.end(), state);
    if (found == names.end()) return {-1, -1};
    const auto word = static_cast<int>(found - names.begin());
    const std::vector<int>& compensated = group.plan().program.slow_states.compensated;
    const auto extra = std::ranges::find(compensated, word);
    return {word, extra == compensated.end()
                      ? -1
                      : static_cast<int>(std::ssize(names) + (extra - compensated.begin()))};
}

std::set<std::string> state_names(std::span<const CellGroup> groups) {
    std::set<std::string> names;
    for (const CellGroup& group : groups)
        names.insert(group.plan().spec.ode.state_names.begin() + 1, group.plan().spec.ode.state_names.end());
    return names;
}

/// Calls `visit(at, value)` with one word of each of a group's nodes, where `at` counts from the first own
/// slot. A group that is not const keeps the changes. Few cells are on the host at a time.
template <class Group, class Visit>
void for_each_word(Group& group, int word, IndexRange own, const Visit& visit) {
    constexpr int at_once = 16 * CellStore::part_cells;
    const IndexRange stored = group.store().range();
    for (int first = stored.begin; word >= 0 && first < stored.end; first += at_once) {
        std::vector<double> values =
            group.store().read_word(word, {first, std::min(first + at_once, stored.end)});
        for (int at = 0; at < std::ssize(values); ++at) {
            if (const Slot slot = group.plan().layout.slot_of(first + at); own.contains(slot))
                visit(slot - own.begin, values[at]);
        }
        if constexpr (!std::is_const_v<Group>) group.store().write_word(word, first, values);
    }
}

/// By own slot, the group that has it, or -1.
std::vector<double> find_kinds(std::span<const CellGroup> groups, IndexRange own) {
    std::vector<double> kinds(own.size(), -1);
    for (int kind = 0; kind < std::ssize(groups); ++kind)
        groups[kind].for_each_cell([&](int /*cell*/, Slot slot) { kinds[slot - own.begin] = kind; });
    return kinds;
}

/// Refuses cells that were saved with another model. A few at a shifted border are each paired, by their
/// places in the part, with the nearest that kept the model.
std::map<int, int> match_models(std::span<const CellGroup> groups, const Share& share,
                                const Geometry& geometry, const StateSource& source) {
    const std::string listing = source.text("models");
    const std::vector<std::string_view> saved = split(listing, '\n');
    const std::vector<double> kinds = find_kinds(groups, share.own());
    std::vector<double> saved_kinds(kinds.size(), -1);
    source.take("model", share.own().begin, saved_kinds);
    std::vector<std::string> identities;
    for (const CellGroup& group : groups) identities.push_back(model_identity(group.plan().spec.ode));
    const auto wanted = [&](int at) -> std::string_view { return identities[static_cast<int>(kinds[at])]; };
    const auto found = [&](int at) {
        const bool is_listed = saved_kinds[at] >= 0 && saved_kinds[at] < static_cast<double>(saved.size());
        return is_listed ? saved[static_cast<int>(saved_kinds[at])] : "no cells";
    };
    const auto find_donor = [&](int at) -> std::optional<int> {
        for (int distance = 1; distance < 1 << 14; ++distance) {
            for (const int other : {at - distance, at + distance}) {
                if (other >= 0 && other < std::ssize(kinds) && kinds[other] >= 0 &&
                    found(other) == wanted(at))
                    return other;
            }
        }
        return std::nullopt;
    };
    std::map<int, int> donors;
    for (int at = 0; at < std::ssize(kinds); ++at) {
        if (kinds[at] < 0 || found(at) == wanted(at)) continue;
        if (const std::optional<int> donor =
                std::ssize(donors) < source.most_shifted_nodes() ? find_donor(at) : std::nullopt) {
            donors[at] = *donor;
            continue;
        }
        const auto name_of = [](std::string_view identity) { return split(identity, '\t')[0]; };
        source.refuse(fmt::format("at {} it has {}, and the case has {}{}",
                                  format_point(geometry.position_mm(share.own().begin + at)),
                                  name_of(found(at)), name_of(wanted(at)),
                                  name_of(found(at)) == name_of(wanted(at)) ? " with other states" : ""));
    }
    return donors;
}

}  // namespace

std::vector<double> read_cell_state(std::span<const CellGroup> groups, const Share& share,
                                    const std::string& name) {
    std::vector<double> values(share.own().size(), std::nan(""));
    for (const CellGroup& group : groups) {
        const auto [word, remainder] = words_of(group, name);
        for_each_word(group, word, share.own(), [&](int at, double stored) { values[at] = stored; });
        for_each_word(group, remainder, share.own(), [&](int at, double stored) { values[at] += stored; });
    }
    return values;
}

void write_cell_state(std::span<CellGroup> groups, const Share& share, const std::string& name,
                      std::span<const double> values) {
    for (CellGroup& group : groups) {
        const auto write = [&](int word, const auto& part_of) {
            for_each_word(group, word, share.own(), [&](int at, double& stored) {
                if (!std::isnan(values[at])) stored = part_of(values[at]);
            });
        };
        const auto [word, remainder] = words_of(group, name);
        write(word, std::identity());
        write(remainder, [](double value) { return value - static_cast<float>(value); });
    }
}

void save_cells(std::span<const CellGroup> groups, const Share& share, StateSink& sink) {
    if (sink.keeps_layout()) {
        for (int kind = 0; const CellGroup& group : groups)
            sink.put(fmt::format("cells/{}", kind++), group.store().words());
        return;
    }
    std::vector<std::string> models;
    for (const CellGroup& group : groups) models.push_back(model_identity(group.plan().spec.ode));
    sink.put_text("models", join(models, "\n"));
    sink.put("model", share.own().begin, find_kinds(groups, share.own()), Precision::mixed);
    for (const std::string& name : state_names(groups)) {
        for (const bool is_remainder : {false, true}) {
            std::vector<double> values(share.own().size());
            bool is_kept = false;
            for (const CellGroup& group : groups) {
                const auto [word, remainder] = words_of(group, name);
                if ((is_remainder ? remainder : word) < 0) continue;
                is_kept = true;
                for_each_word(group, is_remainder ? remainder : word, share.own(),
                              [&](int at, double stored) { values[at] = stored; });
            }
            if (is_kept)
                sink.put((is_remainder ? "remainder/" : "state/") + name, share.own().begin, values,
                         share.precision());
        }
    }
}

void restore_cells(std::span<CellGroup> groups, const Share& share, const Geometry& geometry,
                   const StateSource& source) {
    if (source.keeps_layout()) {
        for (int kind = 0; const CellGroup& group : groups) {
            ScalarArray words = group.store().words();
            source.take(fmt::format("cells/{}", kind++), words);
        }
        return;
    }
    const std::map<int, int> donors = match_models(groups, share, geometry, source);
    for (const std::string& name : state_names(groups)) {
        std::vector<double> values(share.own().size());
        std::vector<double> remainders(values.size());
        source.take("state/" + name, share.own().begin, values);
        source.take("remainder/" + name, share.own().begin, remainders);
        for (const auto& [at, donor] : donors) {
            values[at] = values[donor];
            remainders[at] = remainders[donor];
        }
        for (CellGroup& group : groups) {
            const auto [word, remainder] = words_of(group, name);
            const bool is_split = remainder >= 0;
            for_each_word(group, word, share.own(), [&](int at, double& stored) {
                stored = values[at] + (is_split ? 0 : remainders[at]);
            });
            for_each_word(group, remainder, share.own(), [&](int at, double& stored) {
                stored = values[at] - static_cast<float>(values[at]) + remainders[at];
            });
        }
    }
}

}  // namespace tecido
