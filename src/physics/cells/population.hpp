#pragma once

#include <string>
#include <vector>

#include "case/case.hpp"

namespace tecido {

/// The values by which the members of a population differ.
struct Population {
    struct Column {
        /// As in a table's header, and so in the results: "scale.gKr", "parameters.Ko [mM]".
        std::string heading;
        /// Its value is the field x, so that it passes through the checks and the conversion of units
        /// that any setting does. Its place has the heading as its key.
        VariableSetting setting;
        std::vector<double> values;
    };

    std::size_t size = 0;
    std::vector<std::string> names;  ///< empty unless a table gives them
    std::vector<Column> columns;
    bool is_from_table = false;

    /// `heading` is as in a table.
    void add_column(const std::string& heading, const Place& place, std::vector<double> values);

    /// Spells a table's variables and drugs as the model and the case do. `settings` end with the columns'.
    void match_letter_case(const Model& model, std::vector<VariableSetting>& settings) const;

    /// A field that came from a column, or any uniform one, for each member.
    [[nodiscard]] std::vector<double> values_of(const Field& field) const;
};

/// Reads `[population]`, and its table or samples.
Population read_population(Setting& section, const std::filesystem::path& folder);

}  // namespace tecido
