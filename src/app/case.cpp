#include "app/case.hpp"

#include <cmath>

#include "app/case_layers.hpp"
#include "app/case_sections.hpp"
#include "app/case_stimuli.hpp"
#include "base/log.hpp"

namespace tecido {

namespace {

/// Coordinates along absent axes may be left out, and are then those of `rest_mm`.
Point read_point(const Setting& setting, int dimension, Point rest_mm = {}) {
    const std::span<const Setting> items = as_list(setting, dimension, 3);
    for (std::size_t axis = 0; axis < items.size(); ++axis) rest_mm[axis] = as_quantity(items[axis], "mm");
    return rest_mm;
}

void read_geometry(Section section, FieldReader& fields, Case& into) {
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

Prepacing read_prepacing(Section section) {
    Prepacing prepacing{.period_ms = as_positive(section.get("period", Setting::of("1000 ms")), "ms")};
    const Setting& duration = section.get("duration", Setting::of("1 ms"));
    prepacing.duration_ms = as_non_negative(duration, "ms");
    if (prepacing.duration_ms >= prepacing.period_ms)
        throw InputError(duration.place, "it is no shorter than the period. Shorten it.");
    if (const Setting& current = section.get("current", Setting::of("auto")); current.text != "auto")
        prepacing.current_A_per_F = as_quantity(current, "A/F");
    if (const Setting* beats = section.find("beats")) {
        if (const Setting* unused = section.find("tolerance"))
            throw InputError(unused->place, "with a number of beats this would not be used. Remove one.");
        prepacing.beats = static_cast<int>(as_integer(*beats, 1, 1'000'000));
        return prepacing;
    }
    const Setting& tolerance = section.get("tolerance", Setting::of(prepacing.tolerance));
    prepacing.tolerance = as_number(tolerance);
    if (prepacing.tolerance <= 0)
        throw InputError(tolerance.place, "it is not positive. Give a value such as 1e-4.");
    return prepacing;
}

OutputSettings read_output(Section section, double end_ms) {
    OutputSettings output;
    output.trace_every_ms = read_interval(section.get("trace_every", Setting::of("0.1 ms")), end_ms, 1e9);
    if (const Setting* every = section.find("every"))
        output.frame_every_ms = read_interval(*every, end_ms, 1e6);
    output.recorded = read_recorded(section);
    output.beats = {as_quantity(section.get("activation_threshold", Setting::of("0 mV")), "mV"),
                    as_non_negative(section.get("measure_from", Setting::of("0 ms")), "ms")};
    output.maps = as_flag(section.get("maps", Setting::of_flag(true)));
    output.pictures = as_flag(section.get("pictures", Setting::of_flag(true)));
    return output;
}

}  // namespace

std::vector<std::string> names_of(const std::vector<Named>& list) {
    std::vector<std::string> names;
    names.reserve(list.size());
    for (const Named& named : list) names.push_back(named.name);
    return names;
}

Case read_tissue_case(CaseFile file) {
    Case result{std::move(file)};
    const std::filesystem::path folder = result.file.parent_path();
    // The type of geometry decides which other keys there are, so it is checked first.
    as_choice(Section(result.settings, "").section("geometry", "").get("type", Setting::of("box")), {"box"});
    Section root(
        result.settings,
        "format physics define geometry model tissue region prepace stimulus time method probes output");

    FieldReader fields = read_definitions(root);
    read_geometry(root.section("geometry", "type size spacing origin level_set"), fields, result);
    result.whole = read_whole_tissue(root, fields, folder);
    if (Setting* regions = root.find("region")) {
        for (auto& [name, table] : Section(*regions, "").members())
            result.regions.push_back(read_region(name, table, fields, folder));
    }
    if (Setting* prepace = root.find("prepace"))
        result.prepacing = read_prepacing({*prepace, "period beats tolerance current duration"});
    Section time = root.section("time", "end step");
    result.end_ms = as_positive(time.required("end", R"("500 ms")"), "ms");
    result.step_ms = read_step(time, result.end_ms);
    if (Setting* stimuli = root.find("stimulus"))
        result.stimuli = read_stimuli({*stimuli, ""}, fields, result.end_ms);
    result.method = read_method(root);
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

}  // namespace tecido
