#include "case/case_sections.hpp"

#include <algorithm>

namespace tecido {

namespace {

constexpr std::size_t most_items = 10000;

void read_view(const Setting& view, SpatialCase& into) {
    using enum MapViews::Surface;
    MapViews& views = into.output.views;
    if (view.kind == Setting::Kind::text) {
        const int choice = as_choice(view, {"auto", "slices", "surface"});
        if (choice == 1 && into.anatomy.mesh)
            throw InputError(view.place, "only voxels can be sliced. Remove it, or give geometry.spacing.");
        if (choice > 0) views.surface = choice == 1 ? never : always;
        return;
    }
    views.surface = always;
    const bool is_single = !view.items.empty() && view.items[0].kind == Setting::Kind::number;
    for (const Setting& direction : is_single ? std::span(&view, 1) : as_list(view, 1, 3)) {
        std::ranges::transform(as_list(direction, 3, 3), views.directions.emplace_back().begin(), as_number);
        const auto [x, y, z] = views.directions.back();
        if (!std::isnormal(x * x + y * y + z * z))
            throw InputError(direction.place,
                             "it has no direction. Give one towards the viewer, such as [0, -1, 0].");
    }
}

}  // namespace

FieldReader read_definitions(const CaseRoot& root, FieldReader fields) {
    for (const auto& [name, setting] : root.define.members()) {
        const bool is_number = setting.kind == Setting::Kind::number;
        fields.define(name, is_number ? fmt::format("{}", setting.number) : as_text(setting), setting.place);
    }
    fields.check_definitions();
    return fields;
}

Method read_method(const Section& section) {
    TECIDO_KEYS(section, precision, reaction, voltage_tables, skip_passes);
    Method method;
    CompilerOptions& options = method.compiler;
    options.precision = read_precision(precision);
    options.scheme = static_cast<Scheme>(as_choice(reaction.get("auto"), {"auto", "rush-larsen", "euler"}));
    const auto refuse_in_double = [&](const Setting& setting) {
        if (options.precision == Precision::mixed) return;
        throw InputError(setting.place, "\"{}\" is not used in double precision. Remove it.", setting.text);
    };
    const Setting& tables = voltage_tables.get("auto");
    if (as_choice(tables, {"auto", "on", "off"}) > 0) method.voltage_tables = tables.text == "on";
    if (tables.text == "on") refuse_in_double(tables);
    for (const Setting& name : as_list(skip_passes.get_list(), 0, most_items)) {
        const auto pass = static_cast<Pass>(
            as_choice(name, {"constants", "subexpressions", "singularities", "slow-states", "divisions"}));
        if (pass == Pass::slow_states) refuse_in_double(name);
        options.skipped.insert(pass);
    }
    return method;
}

Precision read_precision(const Key& precision) {
    return static_cast<Precision>(as_choice(precision.get("mixed"), {"mixed", "double"}));
}

SolverSettings read_limits(const SolverKeys& keys, SolverSettings solver) {
    solver.tolerance = as_number(keys.tolerance.get(solver.tolerance));
    if (!(solver.tolerance >= 1e-13 && solver.tolerance < 1))
        throw InputError(keys.tolerance->place, "it is not between 1e-13 and 1. Give a value such as 1e-4.");
    solver.most_iterations =
        static_cast<int>(as_integer(keys.max_iterations.get(solver.most_iterations), 1, 1'000'000));
    return solver;
}

std::uint64_t read_seed(const Key& seed) { return as_integer(seed.get(1), 0, std::int64_t{1} << 52); }

std::optional<double> read_step(const Key& step, double end_ms) {
    if (step.get("auto").text == "auto") return std::nullopt;
    const double step_ms = as_positive(*step, "ms");
    if (step_ms > end_ms || end_ms / step_ms > 1e12) {
        throw InputError(step->place,
                         "the run would take {:.3g} steps. Check the units of time.step and time.end.",
                         end_ms / step_ms);
    }
    return step_ms;
}

double read_interval(const Setting& setting, double end_ms, double most) {
    const double every_ms = as_positive(setting, "ms");
    if (end_ms / every_ms > most)
        throw InputError(setting.place, "it gives {:.3g} outputs. Give a longer interval.",
                         end_ms / every_ms);
    return every_ms;
}

void read_output(const Section& output, Case& into) {
    TECIDO_KEYS(output, pictures, report);
    into.output.pictures = as_flag(pictures.get_flag(true));
    into.output.report = as_flag(report.get_flag(into.output.pictures));
}

void read_map_output(Section output, SpatialCase& into) {
    TECIDO_SOME_KEYS(output, maps, vtk);
    read_output(output, into);
    into.output.maps = as_flag(maps.get_flag(true));
    into.output.vtk_format = static_cast<VtkFormat>(as_choice(vtk.get("auto"), {"auto", "xml", "hdf"}));
}

void read_timed_output(Section output, SpatialCase& into, const std::string& usual_trace_interval) {
    TECIDO_SOME_KEYS(output, trace_every, every, checkpoint_every, bullseye, view, colours);
    read_map_output(output, into);
    read_view(view.get("auto"), into);
    into.output.colours =
        static_cast<ColourMap>(as_choice(colours.get("viridis"), {"viridis", "rainbow", "blue-red", "grey"}));
    if (!into.anatomy.ventricles)
        bullseye.refuse_if_given(
            "it needs the coordinates of ventricles. Add a [ventricles] table, even an empty one.");
    for (const Setting& name : bullseye ? as_list(*bullseye, 0, 100) : std::span<const Setting>()) {
        if (std::ranges::count(into.output.bullseyes, as_text(name), &Named::name) == 0)
            into.output.bullseyes.push_back({name.text, name.place});
    }
    into.output.trace_every_ms = read_interval(trace_every.get(usual_trace_interval), into.end_ms, 1e9);
    if (every) into.output.frame_every_ms = read_interval(*every, into.end_ms, 1e6);
    if (checkpoint_every)
        into.output.checkpoint_every_ms = read_interval(*checkpoint_every, into.end_ms, 1e6);
}

std::vector<Named> read_recorded(const Key& record) {
    std::vector<Named> recorded;
    for (const Setting& name : as_list(record.get_list(), 0, most_items)) {
        // V is always recorded.
        if (as_text(name) != "V" && std::ranges::count(recorded, name.text, &Named::name) == 0)
            recorded.push_back({name.text, name.place});
    }
    return recorded;
}

std::filesystem::path read_path(Setting& setting, const std::filesystem::path& folder) {
    std::filesystem::path path =
        setting.from_command_line ? std::filesystem::path(as_text(setting)) : folder / as_text(setting);
    std::error_code error;
    const std::filesystem::path whole = std::filesystem::canonical(path, error);
    if (!error) setting.text = whole.string();
    return path;
}

}  // namespace tecido
