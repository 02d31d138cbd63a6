#include "app/prepared_case.hpp"

#include <algorithm>
#include <cmath>

#include "app/cell_resolver.hpp"
#include "app/model_listing.hpp"
#include "base/host.hpp"
#include "base/log.hpp"
#include "base/text.hpp"

namespace tecido {

namespace {

void require_memory(const Case& source, double nodes, double bytes, double free_bytes,
                    std::string_view where) {
    if (bytes <= free_bytes) return;
    const double coarser_mm =
        source.shape.spacing_mm * std::pow(1.25 * bytes / free_bytes, 1.0 / source.shape.dimension);
    throw InputError(
        source.spacing_place,
        "{} nodes in a box of {} voxels need about {} of memory, and the {} has {} free. Use a spacing of "
        "{:.2g} mm or more, or a smaller geometry.",
        format_count(nodes), format_count(source.shape.box_voxels()), format_bytes(bytes), where,
        format_bytes(free_bytes), coarser_mm);
}

/// Refuses what cannot fit, before any time or memory is spent on it.
void require_memory_roughly(const Case& source, const Model& model, const Device& device) {
    const double nodes = source.shape.estimate_nodes();
    const auto scalar = static_cast<double>(scalar_bytes(source.method.compiler.precision));
    const auto varies = [](const Layer& layer) {
        return std::ranges::any_of(layer.tissue, [](const auto& entry) {
            return !std::ranges::all_of(entry.second, &Field::is_uniform);
        });
    };
    const bool has_tensors = varies(source.whole) || std::ranges::any_of(source.regions, varies);
    const bool one_model = std::ranges::none_of(
        source.regions, [](const Layer& layer) { return layer.model.source.has_value(); });
    const double states =
        one_model ? static_cast<double>(std::ranges::count_if(model.variables, &Variable::is_state)) : 1;
    const double on_device = nodes * ((states + 6) * scalar + sizeof(double));
    // Maps on their way to a file, zones, a bit for each voxel of the box, and tensors with their weights.
    const double on_host =
        nodes * (20 + (has_tensors ? sizeof(Coefficients) + 8.0 * 2 * source.shape.dimension : 0)) +
        (source.shape.level_set ? source.shape.box_voxels() / 8 : 0);
    if (device.is_gpu()) require_memory(source, nodes, on_device, device.free_bytes(), "GPU");
    require_memory(source, nodes, on_host + (device.is_gpu() ? 0 : on_device), available_host_bytes(),
                   "machine");
}

/// No setting is ignored in silence.
void check_use(const Case& source, const Zones& zones, const std::vector<Material>& materials) {
    for (int region = -1; region < std::ssize(source.regions); ++region) {
        const Layer& layer = region < 0 ? source.whole : source.regions[region];
        std::size_t most_values = 0;
        for (std::size_t zone = 0; zone < materials.size(); ++zone) {
            if (region >= 0 && std::ranges::count(zones.all()[zone].regions, region) == 0) continue;
            most_values = std::max(most_values, materials[zone].conductivity_S_per_m.size());
        }
        if (most_values == 0) {
            warn(fmt::format("{}: the region selects no node, so it has no effect.",
                             layer.where.place().text()));
        } else if (most_values < 3 && layer.tissue.contains("sheet")) {
            throw InputError(layer.tissue.at("sheet")[0].place(),
                             "sheets would not be used. Give three conductivities (fibre, "
                             "sheet, normal), or remove this key.");
        } else if (most_values < 2 && layer.tissue.contains("fibre")) {
            warn(fmt::format(
                "{}: with a single conductivity the tissue is isotropic, so fibres have no effect.",
                layer.tissue.at("fibre")[0].place().text()));
        }
    }
}

}  // namespace

PreparedCase::PreparedCase(Case source, const Device& device) : case_(std::move(source)) {
    case_.method.compiler = case_.method.options_for(device);
    CellResolver resolver(case_.output.recorded);
    std::vector<Field> conditions;
    for (const Layer& region : case_.regions) {
        if (region.model.source) resolver.model(*region.model.source);
        conditions.push_back(region.where);
    }
    require_memory_roughly(case_, resolver.model(case_.whole.model.source.value()), device);

    const VectorShape shape = device.shape(case_.method.compiler.precision);
    const VoxelGrid& grid = grid_.emplace(case_.shape, segment_width_for(shape));
    locate_probes();
    const Zones zones(grid, conditions);
    MonodomainProblem problem{.stimuli = case_.stimuli,
                              .step_ms = case_.step_ms,
                              .compiler = case_.method.compiler,
                              .beats = case_.output.beats,
                              .prepacing = case_.prepacing};
    for (const Zones::Zone& zone : zones.all()) {
        const LayerStack stack(case_, zone.regions, grid.position_mm(zone.first_slot));
        problem.materials.push_back(stack.material());
        problem.cells_of_zone.push_back(resolver.resolve(stack));
    }
    check_use(case_, zones, problem.materials);
    problem.cells = resolver.finish();
    recorded_units_ = resolver.recorded_units();

    plan_ = plan_monodomain(problem, grid, zones);
    if (case_.end_ms / plan_.step_ms > 1e12) {
        throw InputError({case_.file, 0, "time.end"}, "the run would take {:.3g} steps. Check its unit.",
                         case_.end_ms / plan_.step_ms);
    }
    device_bytes_ = plan_.device_bytes(grid.numbering(), shape);
    require_memory(case_, static_cast<double>(grid.nodes()), device_bytes_, device.free_bytes(),
                   device.is_gpu() ? "GPU" : "machine");
}

void PreparedCase::locate_probes() {
    for (const Probe& probe : case_.probes) {
        const std::optional<Slot> slot = grid().nearest(probe.position_mm);
        if (!slot) {
            Point far_corner_mm = grid().origin_mm();
            for (int axis = 0; axis < grid().dimension(); ++axis)
                far_corner_mm[axis] += grid().size()[axis] * grid().spacing_mm();
            throw InputError(
                probe.place,
                "{} is far outside the tissue, whose box runs from {} to {}. Move the probe inside.",
                format_point(probe.position_mm), format_point(grid().origin_mm()),
                format_point(far_corner_mm));
        }
        probe_slots_.push_back(*slot);
    }
}

std::int64_t PreparedCase::steps() const {
    return static_cast<std::int64_t>(std::ceil(in_steps(case_.end_ms, plan_.step_ms)));
}

std::string PreparedCase::describe() const {
    std::vector<std::string> sides;
    sides.reserve(grid().dimension());
    for (int axis = 0; axis < grid().dimension(); ++axis)
        sides.push_back(std::to_string(grid().size()[axis]));
    const auto nodes = static_cast<double>(grid().nodes());
    std::string text = fmt::format("nodes    {} in a box of {} voxels of {:.6g} mm\n", format_count(nodes),
                                   join(sides, " x "), grid().spacing_mm());
    for (const CellPlan& cells : plan_.cells) text += describe_program(cells.spec.ode, cells.program);
    text += fmt::format("step     {:.6g} ms, {} of them", plan_.step_ms,
                        format_count(static_cast<double>(steps())));
    if (plan_.diffusion_substeps > 1)
        text += fmt::format("; diffusion in {} sub-steps", plan_.diffusion_substeps);
    return text + fmt::format("\nmemory   {}, {:.0f} bytes a node, in {} precision\n",
                              format_bytes(device_bytes_), device_bytes_ / nodes,
                              plan_.precision == Precision::mixed ? "mixed" : "double");
}

}  // namespace tecido
