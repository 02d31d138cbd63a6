#include "app/case.hpp"

#include <cmath>

#include "app/case_layers.hpp"
#include "app/case_stimuli.hpp"
#include "base/files.hpp"
#include "base/log.hpp"

namespace tecido {

namespace {

constexpr std::size_t most_items = 10000;

void read_definitions(const Section& section, FieldReader& fields) {
    for (const auto& [name, setting] : section.members()) {
        fields.define(
            name,
            setting.kind == Setting::Kind::number ? fmt::format("{}", setting.number) : as_text(setting),
            setting.place);
    }
    fields.check_definitions();
}

/// Coordinates along absent axes may be left out, and are then those of `rest_mm`.
Point read_point(const Setting& setting, int dimension, Point rest_mm = {}) {
    const std::span<const Setting> items = as_list(setting, dimension, 3);
    for (std::size_t axis = 0; axis < items.size(); ++axis) rest_mm[axis] = as_quantity(items[axis], "mm");
    return rest_mm;
}

void read_geometry(Section section, FieldReader& fields, Case& into) {
    section.get("type", Setting::of("box"));
    const Setting& spacing = section.required("spacing", R"("0.1 mm")");
    const std::span<const Setting> size =
        as_list(section.required("size", R"(["20 mm", "7 mm", "3 mm"])"), 1, 3);
    VoxelShape& shape = into.shape;
    shape.dimension = static_cast<int>(size.size());
    shape.spacing_mm = as_positive(spacing, "mm");
    into.spacing_place = spacing.place;
    for (int axis = 0; axis < shape.dimension; ++axis) {
        const double voxels = as_positive(size[axis], "mm") / shape.spacing_mm;
        shape.voxels[axis] = std::round(voxels);
        if (shape.voxels[axis] < 1) {
            throw InputError(spacing.place, "\"{}\" is larger than the size, \"{}\". Give a smaller spacing.",
                             spacing.text, size[axis].text);
        }
        if (std::abs(voxels - shape.voxels[axis]) > 1e-6 * voxels) {
            warn(fmt::format(
                "{}: \"{}\" is no whole number of voxels, so it is taken as {} of them: {:.6g} mm.",
                size[axis].place.text(), size[axis].text, shape.voxels[axis],
                shape.voxels[axis] * shape.spacing_mm));
        }
    }
    shape.origin_mm = read_point(
        section.get("origin", Setting::of(std::vector(size.size(), Setting::of("0 mm")))), shape.dimension);
    if (const Setting* level_set = section.find("level_set")) {
        const DimensionedField level = as_field(*level_set, fields);
        if (level.is_condition) {
            throw InputError(
                level_set->place,
                "this is a condition. Give a value that is negative in the tissue: for a < b, write a - b.");
        }
        shape.level_set = level.field;
    }
}

void read_time(Section section, Case& into) {
    into.end_ms = as_positive(section.required("end", R"("500 ms")"), "ms");
    const Setting& step = section.get("step", Setting::of("auto"));
    if (step.text == "auto") return;
    into.step_ms = as_positive(step, "ms");
    if (*into.step_ms > into.end_ms || into.end_ms / *into.step_ms > 1e12) {
        throw InputError(step.place,
                         "the run would take {:.3g} steps. Check the units of time.step and time.end.",
                         into.end_ms / *into.step_ms);
    }
}

void read_method(Section section, Case& into) {
    CompilerOptions& options = into.compiler;
    options.precision = static_cast<Precision>(
        as_choice(section.get("precision", Setting::of("mixed")), {"mixed", "double"}));
    options.scheme = static_cast<Scheme>(
        as_choice(section.get("reaction", Setting::of("auto")), {"auto", "rush-larsen", "euler"}));
    const auto refuse_in_double = [&](const Setting& setting) {
        if (options.precision == Precision::mixed) return;
        throw InputError(setting.place, "\"{}\" is not used in double precision. Remove it.", setting.text);
    };
    const Setting& tables = section.get("voltage_tables", Setting::of("auto"));
    if (as_choice(tables, {"auto", "on", "off"}) > 0) into.voltage_tables = tables.text == "on";
    if (tables.text == "on") refuse_in_double(tables);
    for (const Setting& name :
         as_list(section.get("skip_passes", Setting::of(std::vector<Setting>{})), 0, most_items)) {
        const auto pass = static_cast<Pass>(
            as_choice(name, {"constants", "subexpressions", "singularities", "slow-states", "divisions"}));
        if (pass == Pass::slow_states) refuse_in_double(name);
        options.skipped.insert(pass);
    }
}

OutputSettings read_output(Section section, double end_ms) {
    const auto read_interval = [&](const Setting& setting, double most) {
        const double every_ms = as_positive(setting, "ms");
        if (end_ms / every_ms > most)
            throw InputError(setting.place, "it gives {:.3g} outputs. Give a longer interval.",
                             end_ms / every_ms);
        return every_ms;
    };
    OutputSettings output;
    output.trace_every_ms = read_interval(section.get("trace_every", Setting::of("0.1 ms")), 1e9);
    if (const Setting* every = section.find("every")) output.frame_every_ms = read_interval(*every, 1e6);
    for (const Setting& name :
         as_list(section.get("record", Setting::of(std::vector<Setting>{})), 0, most_items)) {
        output.recorded.push_back({as_text(name), name.place});
    }
    output.beats = {as_quantity(section.get("activation_threshold", Setting::of("0 mV")), "mV"),
                    as_non_negative(section.get("measure_from", Setting::of("0 ms")), "ms")};
    output.maps = as_flag(section.get("maps", Setting::of_flag(true)));
    output.pictures = as_flag(section.get("pictures", Setting::of_flag(true)));
    return output;
}

/// The format and the physics decide which other keys there are, so they are checked first.
void read_kind(Setting& settings) {
    Section root(settings, "");
    const Setting& format = root.get("format", Setting::of(case_format));
    if (as_integer(format, 1, 1'000'000) > case_format) {
        throw InputError(format.place, "this tecido reads cases of format {} and below. Install a newer one.",
                         case_format);
    }
    as_choice(root.get("physics", Setting::of("monodomain")), {"monodomain"});
    if (const Setting* geometry = root.find("geometry");
        geometry != nullptr && geometry->members.contains("type")) {
        as_choice(geometry->members.at("type"), {"box"});
    }
}

}  // namespace

Case parse_case(std::string_view text, const std::filesystem::path& file,
                const std::vector<std::string>& overrides) {
    Case result{.name = file.stem(), .file = file, .settings = parse_settings(text, file)};
    for (const std::string& assignment : overrides) override_setting(result.settings, assignment);
    read_kind(result.settings);
    Section root(result.settings,
                 "format physics define geometry model tissue region stimulus time method probes output");

    FieldReader fields;
    if (Setting* definitions = root.find("define")) read_definitions({*definitions, ""}, fields);
    read_geometry(root.section("geometry", "type size spacing origin level_set"), fields, result);
    result.whole = read_whole_tissue(root, fields, file.parent_path());
    if (Setting* regions = root.find("region")) {
        for (auto& [name, table] : Section(*regions, "").members())
            result.regions.push_back(read_region(name, table, fields, file.parent_path()));
    }
    read_time(root.section("time", "end step"), result);
    if (Setting* stimuli = root.find("stimulus"))
        result.stimuli = read_stimuli({*stimuli, ""}, fields, result.end_ms);
    read_method(root.section("method", "precision reaction voltage_tables skip_passes"), result);
    if (Setting* probes = root.find("probes")) {
        for (const auto& [name, position] : Section(*probes, "").members()) {
            result.probes.push_back(
                {name, read_point(position, result.shape.dimension, result.shape.origin_mm), position.place});
        }
    }
    result.output = read_output(
        root.section("output", "trace_every every record activation_threshold measure_from maps pictures"),
        result.end_ms);
    return result;
}

Case load_case(const std::filesystem::path& file, const std::vector<std::string>& overrides) {
    return parse_case(read_text_file(file), file, overrides);
}

}  // namespace tecido
