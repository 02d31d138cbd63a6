#include "run/summary.hpp"

#include <cmath>

#include "run/storage/checkpoint.hpp"

namespace tecido {

namespace {

Json json_of(const Setting& setting) {
    switch (setting.kind) {
        case Setting::Kind::text: return setting.text;
        case Setting::Kind::boolean: return setting.number != 0;
        case Setting::Kind::number:
            return setting.number == std::floor(setting.number) && std::abs(setting.number) < 1e15
                       ? Json(static_cast<std::int64_t>(setting.number))
                       : Json(setting.number);
        case Setting::Kind::list: {
            Json list = Json::array();
            for (const Setting& item : setting.items) list.push_back(json_of(item));
            return list;
        }
        case Setting::Kind::table: break;
    }
    // Adding by key would search all keys so far.
    Json::object_t table;
    for (const auto& [key, member] : setting.members) table.emplace_back(key, json_of(member));
    return table;
}

Setting setting_of(const nlohmann::json& json) {
    if (json.is_string()) return Setting::of(json.get<std::string>());
    if (json.is_boolean()) return Setting::of_flag(json.get<bool>());
    if (json.is_number()) return Setting::of(json.get<double>());
    Setting setting{.kind = json.is_array() ? Setting::Kind::list : Setting::Kind::table};
    if (json.is_null()) return setting;
    for (const auto& member : json.items())
        (json.is_array() ? setting.items.emplace_back() : setting.members[member.key()]) =
            setting_of(member.value());
    return setting;
}

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

std::string or_empty(const nlohmann::json& text) { return text.is_null() ? "" : text.get<std::string>(); }

}  // namespace

Json describe_inputs(const Provenance& inputs) {
    Json files = Json::array();
    for (const InputRecord& file : inputs.files.value()) {
        std::error_code ignored;
        files.push_back({{"key", file.key},
                         {"path", std::filesystem::absolute(file.path, ignored).string()},
                         {"bytes", file.bytes},
                         {"crc32", fmt::format("{:08x}", file.checksum)}});
    }
    return {{"case", json_of(inputs.settings)}, {"files", files}};
}

Json describe_branches(const Provenance& inputs) {
    Json branches = Json::array();
    for (const Branch& branch : inputs.branches) {
        Json changes = Json::array();
        for (const Change& change : branch.changes)
            changes.push_back(
                {{"key", change.key}, {"was", text_or_null(change.was)}, {"now", text_or_null(change.now)}});
        branches.push_back({{"from", branch.from}, {"at_ms", branch.at_ms}, {"changes", changes}});
    }
    return branches;
}

std::string format_provenance(const Provenance& inputs) {
    Json json = describe_inputs(inputs);
    json["version"] = inputs.version;
    json["branches"] = describe_branches(inputs);
    json["former_sensors"] = json_of(inputs.former_sensors);
    json["model_states"] = inputs.model_states;
    json["initial_parameter_keys"] = inputs.initial_parameter_keys;
    json["first_starts_ms"] = inputs.first_starts_ms;
    return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Provenance parse_provenance(std::string_view text) {
    const nlohmann::json json = nlohmann::json::parse(text);
    Provenance inputs{json.at("version"), setting_of(json.at("case")), std::vector<InputRecord>()};
    inputs.former_sensors = setting_of(json.at("former_sensors"));
    json.at("model_states").get_to(inputs.model_states);
    json.at("initial_parameter_keys").get_to(inputs.initial_parameter_keys);
    inputs.first_starts_ms = json.value("first_starts_ms", inputs.first_starts_ms);
    for (const nlohmann::json& file : json.at("files"))
        inputs.files->push_back(
            {file.at("key"), file.at("path").get<std::string>(), file.at("bytes"),
             static_cast<std::uint32_t>(std::stoul(file.at("crc32").get<std::string>(), nullptr, 16))});
    for (const nlohmann::json& given : json.at("branches")) {
        Branch& branch = inputs.branches.emplace_back(Branch{given.at("from"), given.at("at_ms")});
        for (const nlohmann::json& change : given.at("changes"))
            branch.changes.push_back(
                {change.at("key"), or_empty(change.at("was")), or_empty(change.at("now"))});
    }
    return inputs;
}

}  // namespace tecido
