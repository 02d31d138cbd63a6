#include "studies/trial/trial_plan.hpp"

#include "base/log.hpp"
#include "base/text.hpp"
#include "case/case_sections.hpp"
#include "case/provenance.hpp"
#include "model/ode.hpp"

namespace tecido {

namespace {

constexpr const char* qnet_currents = "INaL + ICaL + Ito + IKr + IKs + IK1";
constexpr double fda_period_ms = 2000;
constexpr int fda_beats = 1000;
constexpr const char* cipa_channels = "herg ical ina inal";
constexpr std::size_t most_cells = 2'000'000;

/// Those of the CiPA protocol.
void fill_defaults(CaseFile& file) {
    if (file.physics().text != "cell")
        throw InputError({file.file, 0, "physics"}, R"(a trial paces single cells. Set physics = "cell".)");
    const Section root(file.settings);
    for (const char* table : {"population", "restitution"})
        root.peek(table).refuse_if_given(
            "a trial makes its own population, and paces it evenly. Remove this.");
    const Section pacing(root.peek("pacing").get_table());
    pacing.peek("period").get(fmt::format("{} ms", fda_period_ms));
    pacing.peek("beats").get(fda_beats);
    pacing.peek("start").get("0 ms");
    if (!pacing.peek("current") && !pacing.peek("duration")) pacing.peek("current").get("80 A/F");
    pacing.peek("duration").get("0.5 ms");
    if (!root.peek("biomarker").members().empty()) return;
    const CellCase plain = read_cell_case(file);
    const Model& model = *plain.models.at(plain.cell.model.source.value().name);
    std::vector<std::string> currents;
    for (const char* current : {"INaL", "ICaL", "Ito", "IKr", "IKs", "IK1"}) {
        const std::string total = fmt::format("{}_total", current);
        if (!model.has(current) && !model.has(total))
            throw InputError(
                {file.file, 0, "biomarker"},
                R"(qNet is the integral of {}, but this model has no {}. Add [biomarker.qnet], with its own currents as the integral and unit = "nC/uF". tecido models MODEL --all lists them.)",
                qnet_currents, current);
        currents.push_back(model.has(current) ? current : total);
    }
    const Section qnet(Section(root.peek("biomarker").get_table()).peek("qnet").get_table());
    qnet.peek("integral").get(join(currents, " + "));
    qnet.peek("unit").get("nC/uF");
}

/// The first of some names that the model has.
std::optional<std::string> usual_variable(const Model& model, std::string_view names) {
    for (const std::string_view name : split(names, ' ')) {
        if (model.has(name)) return std::string(name);
    }
    return std::nullopt;
}

std::optional<std::string> find_binding(const Model& model) {
    for (const Variable& variable : model.variables) {
        if (variable.name.ends_with(".halfmax") && !variable.copy_of)
            return variable.name.substr(0, variable.name.rfind('.'));
    }
    return std::nullopt;
}

}  // namespace

TrialPlan::TrialPlan(CaseFile file) : source(std::move(file)) {
    if (!source.trial)
        throw InputError({source.file, 0, "trial"},
                         R"(the case has no such table. Add [trial], with drugs = "drugs.csv".)");
    fill_defaults(source);
    cells = read_cell_case(source);
    Setting table = *source.trial;
    struct TrialKeys : Section {
        using Section::Section;
        TECIDO_KEYS(*this, drugs, samples, most_samples, multiples, block, binding, biomarker, thresholds);
    };
    const TrialKeys keys(table);
    const InputLog log;
    const auto file_of = [&](Setting& path) {
        return NamedFile{read_path(path, source.file.parent_path()), path.place};
    };
    drugs = read_drugs(file_of(keys.drugs.required(R"("drugs.csv")")),
                       keys.samples ? std::optional(file_of(*keys.samples)) : std::nullopt);
    const auto most = static_cast<std::size_t>(as_integer(keys.most_samples.get(2000), 1, most_cells));
    for (Drug& drug : drugs) drug.samples = std::min(drug.samples, most);
    for (const Setting& multiple : as_list(keys.multiples.get(Setting::of({Setting::of(1), Setting::of(2),
                                                                           Setting::of(3), Setting::of(4)})),
                                           1, 100))
        multiples.push_back(as_positive(multiple, "1"));
    std::ranges::sort(multiples);
    std::vector<std::string> names;
    names.reserve(cells.biomarkers.size());
    for (const auto& each : cells.biomarkers) names.push_back(each.first);
    score = as_choice(names.size() == 1 ? keys.biomarker.get(names[0]) : keys.biomarker.get("qnet"), names);
    read_channels(keys.block, keys.binding);
    const std::string& integral =
        cells.settings.members.at("biomarker").members.at(scored().first).members.at("integral").text;
    const auto currents = [](const std::string& text) {
        return names_in(parse_expression(text, {}, Grammar::case_file));
    };
    const auto is_of_cipa = [](const auto& channel) { return is_in_list(channel.first, cipa_channels); };
    const auto is_trapping = [](const VariableSetting& setting) { return setting.variable.ends_with("Kt"); };
    read_thresholds(keys.thresholds.get("auto"),
                    binding && currents(integral) == currents(qnet_currents) &&
                        multiples == std::vector<double>{1, 2, 3, 4} &&
                        cells.pacing.period_ms == fda_period_ms && cells.pacing.beats >= fda_beats &&
                        std::ranges::all_of(channels, is_of_cipa) &&
                        std::ranges::all_of(cells.cell.model.variables, is_trapping));
    make_population(table.place);

    source = cells;
    source.settings.members["trial"] = table;
    const auto inputs = std::make_shared<Provenance>(*source.inputs);
    std::ranges::copy(log.files, std::back_inserter(inputs->files.value()));
    source.inputs = inputs;
}

void TrialPlan::read_channels(const Key& block, const Key& component) {
    const Model& model = *cells.models.at(cells.cell.model.source.value().name);
    const Setting& given = component.get(find_binding(model).value_or("none"));
    if (as_text(given) != "none") binding = given.text;
    std::set<std::string> blocked;
    for (Drug& drug : drugs) {
        if (!binding && !drug.bindings.empty() && !drug.blocks.contains("herg"))
            throw InputError(given.place,
                             "{} has only dynamic binding to hERG, which this model lacks. Use the ORd-CiPA "
                             "model, or give the drug a hERG_IC50.",
                             drug.name);
        // A drug blocks hERG in one way only.
        if (!binding) drug.bindings.clear();
        if (!drug.bindings.empty()) drug.blocks.erase("herg");
        for (const auto& entry : drug.blocks) blocked.insert(entry.first);
    }
    std::set<std::string> named;
    std::vector<std::string> left_out;
    for (const auto& entry : block.members()) named.insert(channel_of(entry.first));
    const Section usual(block.get_table());
    for (const auto& [name, variables] : {std::pair{"hERG", "GKr gKr g_Kr"},
                                          {"ICaL", "PCa gCaL GCaL g_CaL"},
                                          {"INa", "GNa gNa g_Na"},
                                          {"INaL", "GNaL gNaL g_NaL"},
                                          {"IKs", "GKs gKs g_Ks"},
                                          {"Ito", "Gto gto g_to"},
                                          {"IK1", "GK1 gK1 g_K1"}}) {
        const std::string channel = channel_of(name);
        if (!blocked.contains(channel) || !named.insert(channel).second) continue;
        // FDA's thresholds were found with the block of four channels alone.
        const bool is_left_out = binding && !is_in_list(channel, cipa_channels);
        if (is_left_out) left_out.emplace_back(name);
        const std::optional<std::string> variable = is_left_out ? "none" : usual_variable(model, variables);
        if (!variable)
            throw InputError(
                block->place,
                R"(tecido finds no conductance of {0} in the model. Name the variable that its block scales, or give block.{0} = "none".)",
                name);
        usual.peek(name).get(*variable);
    }
    if (!left_out.empty())
        warn(
            block->place,
            R"(as in FDA's study, the block of {} is left out. For each, name the variable that it scales, or give "none".)",
            join(left_out));
    for (const std::string& channel : blocked) {
        if (!named.contains(channel))
            throw InputError(
                block->place,
                R"(tecido knows no channel {0}. Name the variable that its block scales, or give block."{0}" = "none".)",
                channel);
    }
    for (const auto& [name, variable] : block.members()) {
        const std::string channel = channel_of(name);
        if (as_text(variable) == "none") continue;
        if (!blocked.contains(channel) && channel != "herg")
            throw InputError(variable.place, "no drug has a column {}_IC50. Remove this key.", name);
        if (blocked.contains(channel)) channels[channel] = {name, variable};
    }
}

void TrialPlan::read_thresholds(const Setting& given, bool is_fda_protocol) {
    if (given.kind == Setting::Kind::list) {
        const std::span<const Setting> pair = as_list(given, 2, 2);
        thresholds = {as_quantity(pair[0], scored().second), as_quantity(pair[1], scored().second)};
        origin_of_thresholds = "given";
        return;
    }
    const bool must_fit = as_choice(given, {"auto", "fit"}) == 1;
    if (!must_fit && is_fda_protocol) {
        thresholds = {parse_quantity_in("67.1 nC/uF", scored().second),
                      parse_quantity_in("58.1 nC/uF", scored().second)};
        origin_of_thresholds = "Li et al. (2019)";
        control_of_thresholds = parse_quantity_in("69.7 nC/uF", scored().second);
        return;
    }
    std::set<int> risks;
    for (const Drug& drug : drugs) {
        if (drug.known_risk && drug.is_for_training) risks.insert(*drug.known_risk);
    }
    if (risks.size() == risk_names.size()) {
        origin_of_thresholds = "fitted";
        return;
    }
    constexpr const char* remedy =
        "Give the list a column risk, with a drug of each class, or give two thresholds.";
    if (must_fit)
        throw InputError(given.place, "no drugs of all three classes are there to fit to. {}", remedy);
    warn(given.place,
         "the published thresholds hold only for FDA's unchanged model, channels and 1,000 beats, so no drug "
         "gets a class of risk. "
         "{}",
         remedy);
}

void TrialPlan::make_population(const Place& place) {
    struct Dose {
        const Drug& drug;
        std::size_t sample;
        double concentration_nM;
    };
    Population members{.size = 1};
    for (const Drug& drug : drugs) {
        first_members.push_back(members.size);
        members.size += drug.samples * multiples.size();
    }
    if (members.size > most_cells)
        throw InputError(place, "it has over {} cells. Lower trial.most_samples.", format_count(most_cells));
    const Drug none;
    std::vector<Dose> doses = {{none, 0, 0}};
    for (const Drug& drug : drugs) {
        for (std::size_t at = 0; at < drug.samples * multiples.size(); ++at)
            doses.push_back({drug, at % drug.samples, drug.cmax_nM * multiples[at / drug.samples]});
    }
    const auto add = [&](const std::string& heading, const Place& asker, const auto& value_of) {
        std::vector<double> values;
        std::ranges::transform(doses, std::back_inserter(values), value_of);
        members.add_column(heading, asker, std::move(values));
    };
    for (const auto& entry : channels)
        add("scale." + entry.second.second.text, entry.second.second.place, [&](const Dose& dose) {
            return dose.drug.unblocked(entry.first, dose.sample, dose.concentration_nM);
        });
    if (std::ranges::any_of(drugs, [](const Drug& drug) { return !drug.bindings.empty(); })) {
        constexpr std::array units = {"", " [1/ms]", "", "", " [mV]"};
        add(binding.value() + ".D", place,
            [](const Dose& dose) { return dose.drug.bindings.empty() ? 0 : dose.concentration_nM; });
        for (std::size_t at = 0; at < units.size(); ++at)
            add(fmt::format("{}.{}{}", *binding, binding_names.at(at), units.at(at)), place,
                [&](const Dose& dose) {
                    return dose.drug.bindings.empty()
                               ? (at < 2 ? 0 : 1)
                               : dose.drug.bindings[dose.sample % dose.drug.bindings.size()].at(at);
                });
        // The model's file switches trapping off, and the samples were fitted with this rate of it.
        const Model& model = *cells.models.at(cells.cell.model.source.value().name);
        const int trapping = model.find(*binding + ".Kt", place);
        const auto sets_it = [&](const VariableSetting& setting) {
            return model.has(setting.variable) && model.find(setting.variable, place) == trapping;
        };
        if (constant_value(model, trapping) == 0.0 &&
            std::ranges::none_of(cells.cell.model.variables, sets_it))
            add(*binding + ".Kt [1/ms]", place, [](const Dose&) { return 3.5e-5; });
    }
    if (members.columns.empty())
        throw InputError(
            place,
            R"(no drug blocks a channel of the model. Name what each block scales, as in block.IKs = "gKs".)");
    cells.set_population(std::move(members));
}

std::string TrialPlan::describe() const {
    std::vector<std::string> used;
    used.reserve(channels.size() + 1);
    std::set<std::string> unused;
    for (const auto& entry : channels)
        used.push_back(fmt::format("{} scales {}", entry.second.first, entry.second.second.text));
    if (std::ranges::any_of(drugs, [](const Drug& drug) { return !drug.bindings.empty(); }))
        used.emplace_back("hERG binds dynamically");
    for (const Drug& drug : drugs) {
        for (const auto& entry : drug.blocks) {
            if (!channels.contains(entry.first)) unused.insert(entry.first);
        }
    }
    return fmt::format(
        "drugs    {}, at {} concentrations\nblock    {}{}\n", drugs.size(), multiples.size(), join(used),
        unused.empty() ? ""
                       : fmt::format("; trial.block leaves out {}", join({unused.begin(), unused.end()})));
}

}  // namespace tecido
