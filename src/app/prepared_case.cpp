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
    const VoxelShape& shape = source.anatomy.shape;
    const std::string shortage = fmt::format("need about {} of memory, and the {} has {} free",
                                             format_bytes(bytes), where, format_bytes(free_bytes));
    if (source.anatomy.mesh)
        throw InputError(source.anatomy.size_place, "{} nodes {}. Use fewer.", format_count(nodes), shortage);
    throw InputError(
        source.anatomy.size_place,
        "{} nodes in a box of {} voxels {}. Use a spacing of {:.2g} mm or more, or a smaller geometry.",
        format_count(nodes), format_count(shape.box_voxels()), shortage,
        shape.spacing_mm * std::pow(1.25 * bytes / free_bytes, 1.0 / shape.dimension));
}

/// Refuses what cannot fit, before any time or memory is spent on it.
void require_memory_roughly(const Case& source, const Model& model, const Device& device) {
    const VoxelShape& shape = source.anatomy.shape;
    const double nodes = source.anatomy.mesh ? source.anatomy.mesh->mesh().nodes() : shape.estimate_nodes();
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
    // Multigrid takes several times as much to make as to keep.
    const double elliptic = source.extracellular ? 150 : 0;
    const auto channels = static_cast<double>(source.ecg.channels.size());
    const double on_device = nodes * ((states + 6 + channels) * scalar + sizeof(double) + elliptic);
    // Maps on their way to a file, zones, a bit for each voxel of the box, and tensors with their weights.
    const double on_host = nodes * (20 + 4 * (channels + elliptic) +
                                    (has_tensors ? sizeof(Coefficients) + 8.0 * 2 * shape.dimension : 0)) +
                           (shape.level_set ? shape.box_voxels() / 8 : 0);
    if (device.is_gpu()) require_memory(source, nodes, on_device, device.free_bytes(), "GPU");
    require_memory(source, nodes, on_host + (device.is_gpu() ? 0 : on_device), available_host_bytes(),
                   "machine");
}

/// Cuts nodes or elements into the case's zones, and notes what each layer reaches.
class Zoning {
public:
    explicit Zoning(const Case& source) : case_(source) {
        std::ranges::transform(source.regions, std::back_inserter(conditions_), &Layer::where);
    }

    [[nodiscard]] LayerStack stack_of(const Zones::Zone& zone, const Sites& sites) const {
        return {case_, zone.regions, sites.position_mm(zone.first_slot)};
    }

    Domain::Mapper mapper(LayerStack::Space space) {
        return [this, space](const Sites& sites) { return map(sites, space); };
    }

    MaterialMap map(const Sites& sites, LayerStack::Space space) {
        MaterialMap result{{sites, conditions_}};
        for (const Zones::Zone& zone : result.zones.all()) {
            const LayerStack stack = stack_of(zone, sites);
            const std::size_t values =
                result.materials.emplace_back(stack.material(space)).conductivity_S_per_m.size();
            const Layer* bath =
                stack.winner("bath", [](const Layer& layer) { return layer.tissue.contains("bath"); });
            const bool is_bath = bath != nullptr && !bath->tissue.at("bath").empty();
            for (const Layer* layer : stack.layers()) {
                if (!is_bath || layer->tissue.contains("bath") || layer == &case_.whole)
                    most_values_[layer] = std::max({most_values_[layer], values, std::size_t{1}});
            }
        }
        return result;
    }

    /// No setting is ignored in silence.
    void check_use() {
        check_use(case_.whole, most_values_[&case_.whole]);
        for (const Layer& region : case_.regions) check_use(region, most_values_[&region]);
    }

private:
    static void check_use(const Layer& layer, std::size_t most_values) {
        if (most_values == 0) {
            warn(fmt::format("{}: the region selects no node of the tissue, so it has no effect.",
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

    const Case& case_;
    std::vector<Field> conditions_;
    std::map<const Layer*, std::size_t>
        most_values_;  ///< of the conductivity; 0 if the layer reaches nothing
};

std::string describe_diffusion(const DiffusionPlan& plan) {
    if (plan.is_implicit()) return fmt::format("; {} diffusion", plan.name());
    std::string text = plan.stages > 1 ? fmt::format("; diffusion in {} stages", plan.stages) : "";
    if (plan.rates.softened_nodes > 0)
        text += fmt::format("; implicit around {} stiff nodes", format_count(plan.rates.softened_nodes));
    return text;
}

}  // namespace

PreparedCase::PreparedCase(Case source, const Device& device) : case_(std::move(source)) {
    case_.method.compiler = case_.method.options_for(device);
    if (case_.extracellular && case_.extracellular->elliptic.preconditioning == Preconditioning::ilu &&
        device.is_gpu())
        throw InputError({case_.file, 0, "solver.preconditioner"},
                         "\"ilu\" runs only on a CPU. Use --device cpu, or \"auto\".");
    CellResolver resolver(case_.output.recorded);
    for (const Layer& region : case_.regions) {
        if (region.model.source) resolver.model(*region.model.source);
    }
    require_memory_roughly(case_, resolver.model(case_.whole.model.source.value()), device);

    const VectorShape shape = device.shape(case_.method.compiler.precision);
    domain_ = (case_.anatomy.mesh ? make_mesh_domain : make_voxel_domain)(case_.anatomy, case_.scar,
                                                                          segment_width_for(shape));
    if (case_.scar && !domain_->is_scarred())
        warn(fmt::format("{}: the scar takes no tissue away, so it has no effect.",
                         case_.scar->place().text()));
    locate_probes();
    Zoning zoning(case_);
    const MaterialMap map =
        domain_->map_nodes(zoning.mapper(LayerStack::Space::inside), case_.extracellular.has_value());
    CardiacProblem problem{.stimuli = case_.stimuli,
                           .step_ms = case_.step_ms,
                           .compiler = case_.method.compiler,
                           .diffusion = case_.diffusion,
                           .beats = case_.output.beats,
                           .prepacing = case_.prepacing,
                           .extracellular = case_.extracellular,
                           .ecg = case_.ecg};
    for (const Zones::Zone& zone : map.zones.all())
        problem.cells_of_zone.push_back(resolver.resolve(zoning.stack_of(zone, geometry())));
    problem.cells = resolver.finish();
    recorded_units_ = resolver.recorded_units();
    const std::unique_ptr<Discretisation> inside =
        domain_->discretise(map, zoning.mapper(LayerStack::Space::inside));
    std::optional<MaterialMap> outside_map;
    std::unique_ptr<Discretisation> outside;
    if (case_.extracellular)
        outside = domain_->discretise(outside_map.emplace(zoning.map(geometry(), LayerStack::Space::outside)),
                                      zoning.mapper(LayerStack::Space::outside));
    zoning.check_use();

    plan_ = plan_cardiac(problem, geometry(), map, *inside, outside.get());
    if (const auto solver = case_.settings.members.find("solver");
        solver != case_.settings.members.end() && !plan_.diffusion.is_implicit())
        warn(
            fmt::format("{}: explicit diffusion is the cheaper here, so no solver is used. To use one, set "
                        "method.diffusion.",
                        solver->second.place.text()));
    if (case_.end_ms / plan_.step_ms > 1e12) {
        throw InputError({case_.file, 0, "time.end"}, "the run would take {:.3g} steps. Check its unit.",
                         case_.end_ms / plan_.step_ms);
    }
    device_bytes_ = plan_.device_bytes(geometry().numbering(), shape);
    require_memory(case_, static_cast<double>(geometry().nodes()), device_bytes_, device.free_bytes(),
                   device.is_gpu() ? "GPU" : "machine");
}

void PreparedCase::locate_probes() {
    for (const Probe& probe : case_.probes) {
        const std::optional<Slot> slot = geometry().nearest(probe.position_mm);
        if (!slot) {
            throw InputError(
                probe.place,
                "{} is far outside the tissue{}, whose box runs from {} to {}. Move the probe inside.",
                format_point(probe.position_mm), case_.scar ? " that the scar leaves" : "",
                format_point(geometry().bounds_mm()[0]), format_point(geometry().bounds_mm()[1]));
        }
        probe_slots_.push_back(*slot);
    }
}

std::int64_t PreparedCase::steps() const {
    return static_cast<std::int64_t>(std::ceil(in_steps(case_.end_ms, plan_.step_ms)));
}

std::string PreparedCase::describe() const {
    const auto nodes = static_cast<double>(geometry().nodes());
    std::string text = domain_->describe();
    for (const CellPlan& cells : plan_.cells) text += describe_program(cells.spec.ode, cells.program);
    text += fmt::format("step     {:.6g} ms, {} of them", plan_.step_ms,
                        format_count(static_cast<double>(steps())));
    text += describe_diffusion(plan_.diffusion);
    if (const auto& outside = plan_.extracellular) {
        const std::size_t levels = outside->elliptic.levels.size();
        text += fmt::format(
            "\nbidomain {} nodes of bath; {} preconditioner{}",
            format_count(static_cast<double>(plan_.bath_nodes)),
            preconditioning_names.at(static_cast<std::size_t>(outside->elliptic.settings.preconditioning)),
            levels > 1 ? fmt::format(" of {} levels", levels) : "");
    }
    return text + fmt::format("\nmemory   {}, {:.0f} bytes a node, in {} precision\n",
                              format_bytes(device_bytes_), device_bytes_ / nodes,
                              plan_.precision() == Precision::mixed ? "mixed" : "double");
}

}  // namespace tecido
