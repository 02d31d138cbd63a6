#include "physics/cells/biomarker_keys.hpp"

#include "base/text.hpp"
#include "model/added_states.hpp"

namespace tecido {

namespace {

void check_name(const std::string& name, const Setting& table) {
    constexpr std::string_view taken =
        "name status beat start_ms v_rest_mV v_peak_mV upstroke_ms upstroke_mV_per_ms apd50_ms apd90_ms "
        "previous_apd90_ms ead_mV ead_beats drug risk sample samples multiple";
    if (table.kind != Setting::Kind::table)
        throw InputError(
            table.place,
            "each biomarker needs a name. Put its keys under a heading such as [biomarker.qnet].");
    if (!is_identifier(name) || is_in_list(name, taken))
        throw InputError(
            table.place,
            "the name is that of another column, or has more than letters, digits and _. Choose another.");
}

}  // namespace

std::vector<std::pair<std::string, std::string>> read_biomarkers(const Key& biomarkers,
                                                                 const FieldReader& fields, Model& model) {
    constexpr std::size_t most_biomarkers = 32;
    if (biomarkers.members().size() > most_biomarkers)
        throw InputError(biomarkers->place, "there are over {}. Give fewer.", most_biomarkers);
    const Model own = model;
    std::vector<std::pair<std::string, std::string>> found;
    for (auto& [name, table] : biomarkers.members()) {
        check_name(name, table);
        TECIDO_KEYS(table, integral, unit);
        const Setting& integrand = integral.required(R"("INaL + ICaL + Ito + IKr + IKs + IK1")");
        Formula rate =
            fields.read_formula(as_text(integrand), integrand.place, [&](const std::string& asked) {
                const int variable = own.find(asked, integrand.place);
                return Formula::Variable{2 * variable, own.variables[variable].unit};
            });
        const Unit wanted = parse_unit(as_text(unit.required(R"("nC/uF")")), unit->place);
        const Unit given = rate.unit * parse_unit("ms");
        if (!given.converts_to(wanted))
            throw InputError(unit->place,
                             "by the model's units, the integral over time is {}, but this is {}. Give a "
                             "unit such as \"{}\".",
                             describe_dimension(given), describe_dimension(wanted), format_unit(given));
        NodeId& root = rate.function.outputs[0];
        root = (rate.function.graph.at(root) * conversion_factor(given, wanted)).id;
        add_integral(model, table.place, rate.function, wanted);
        found.emplace_back(name, unit->text);
    }
    return found;
}

}  // namespace tecido
