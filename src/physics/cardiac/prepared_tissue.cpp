#include "physics/cardiac/prepared_tissue.hpp"

#include <algorithm>
#include <cmath>

#include "base/host.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "case/anatomy/anatomy_fields.hpp"
#include "case/anatomy/surrounding_bath.hpp"
#include "case/zoning.hpp"
#include "discretize/ventricles/ventricle_fields.hpp"
#include "physics/cardiac/observers/cardiac_observers.hpp"
#include "physics/cardiac/observers/ecg_beat.hpp"
#include "physics/cardiac/purkinje/purkinje_plan.hpp"
#include "physics/cardiac/reentry/excitations.hpp"
#include "physics/cells/cell_resolver.hpp"
#include "physics/cells/model_listing.hpp"
#include "run/run_memory.hpp"

namespace tecido {

namespace {

std::string describe_diffusion(const DiffusionPlan& plan) {
    if (plan.is_implicit()) return fmt::format("; {} diffusion", plan.name());
    std::string text = plan.stages > 1 ? fmt::format("; diffusion in {} stages", plan.stages) : "";
    if (plan.rates.softened_nodes > 0)
        text += fmt::format("; implicit around {} stiff nodes", format_count(plan.rates.softened_nodes));
    return text;
}

MemoryNeed for_subdivision(MemoryNeed need, const CardiacCase& source, double factor) {
    if (factor == 1) return need;
    need.node_purpose = fmt::format("the grid {:.0f} times as fine that resolves the wavefront", factor);
    const bool is_solid_mesh = source.anatomy.mesh && dimension_of(source.anatomy) == 3;
    need.node_remedy =
        fmt::format("{}, or accept a larger error with method.resolution = \"{}\"",
                    is_solid_mesh ? "Give geometry.spacing to solve on voxels, which need far less"
                                  : "Use a smaller geometry or more memory",
                    source.resolution.kind == Resolution::quick ? "grid" : "quick");
    return need;
}

void require_memory_to_plan(const CardiacCase& source, const Model& model, const Device& device,
                            bool is_planned_in_parts, double factor = 1) {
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
    const double elliptic = source.extracellular ? 150.0 * estimate_circuits(*source.extracellular) : 0;
    const double channels = source.extracellular ? 0 : source.ecg.monodomain_arrays();
    const double on_device = (states + 2 + channels) * scalar + elliptic +
                             BeatMaps::device_bytes(1, source.method.compiler.precision, source.beats);
    // Maps on their way to a file, zones, and tensors with their weights.
    const double on_host =
        (channels > 0 ? 44 : 20) + 8 * channels + 4 * elliptic + assembly_bytes(source.anatomy) +
        (has_tensors ? sizeof(Coefficients) + 8.0 * 2 * source.anatomy.shape.dimension : 0);
    const double own_host = on_host / (is_planned_in_parts ? device.pool_size : 1);
    if (factor == 1) return require_memory_for_nodes(source.anatomy, on_device, own_host, device);
    const Anatomy& anatomy = source.anatomy;
    const double coarse = anatomy.mesh ? anatomy.mesh->mesh().nodes() : anatomy.shape.estimate_nodes();
    const double nodes = coarse * std::pow(factor, dimension_of(anatomy));
    // A finer mesh has yet to be made.
    require_memory(for_subdivision({.device_bytes = nodes * on_device,
                                    .node_bytes = nodes * (own_host + 2 * assembly_bytes(anatomy))},
                                   source, factor),
                   &anatomy, coarse, device);
}

MemoryNeed memory_to_run(const CardiacCase& source, const CardiacPlan& plan, std::span<const MapStyle> maps,
                         double device_bytes, double slots) {
    const OutputSettings& output = source.output;
    const double variables = (source.extracellular ? 2 : 1) + count(output.recorded);
    MemoryNeed need{.device_bytes = device_bytes};
    const auto scalar = static_cast<double>(scalar_bytes(plan.precision()));
    double widest_cell = 0;
    // The potentials, the state of the local steps, and the beats.
    double saved_words = (6 + BeatMaps::device_bytes(1, plan.precision(), plan.beats) / scalar) * slots;
    for (const CellPlan& cells : plan.cells) {
        need.kernel_operations =
            std::max<int>(need.kernel_operations,
                          cells.program.increments.graph.size() + cells.program.column_formulas.graph.size());
        saved_words += static_cast<double>(cells.layout.cells()) * (cells.program.words() - 1);
        widest_cell = std::max<double>(widest_cell, cells.program.words() + cells.program.inputs.parameters);
    }
    if (output.checkpoint_every_ms) need.resumed_bytes = resuming_bytes(saved_words * scalar, slots);
    for (const StimulusSites& sites : plan.stimuli)
        need.node_bytes += 12 * (count(sites.slots) + 2 * count(sites.values) + 4 * count(sites.delays_ms));
    need.node_bytes += std::min(slots, 16384.0) * (100 + 32 * widest_cell);
    // Its trials have a tissue of their own, and keep up to three states.
    if (source.restitution) need.device_bytes *= 4;
    // A beat's times and velocities, and the lists of the regions' nodes.
    double analysis_bytes = 48 * slots;
    if (const auto& reentry = source.reentry) {
        need.writing_threads = default_thread_count();
        const double every_ms = choose_record_scale(*reentry, plan.cells, plan.step_ms).every_ms;
        const double recorded_ms = source.end_ms - reentry->from_ms;
        const double samples = 1 + recorded_ms / every_ms;
        // Fibrillation excites a node about once in 16 samples of the length that suits the cells.
        const double suited_ms = choose_record_scale({}, plan.cells, plan.step_ms).every_ms;
        const double excitations = std::min(samples / 2, 1 + recorded_ms / (16 * suited_ms));
        need.others.push_back(
            {(samples + 36 + (sizeof(Excitation) + sizeof(RiseLog::Rise)) * excitations) * slots,
             "the record of re-entry", "Give a later reentry.from, or a longer reentry.every"});
        const bool is_solid = dimension_of(source.anatomy) == 3;
        analysis_bytes = (!is_solid ? 140 : source.anatomy.mesh ? 400 : 260) * slots;
    }
    add_output(source, maps, slots, need, analysis_bytes);
    const double leads = count(source.ecg.leads) + count(source.ecg.channels);
    add_traces(source.end_ms / output.trace_every_ms, count(source.probes) * variables + leads,
               std::min(count(source.probes), 12.0) * std::min(variables, 6.0) + std::min(leads, 12.0), need);
    // The beat that is measured may last to the end.
    const double beat_rows = std::max(0.0, source.end_ms - source.beats.from_ms) / output.trace_every_ms;
    if (leads > 0)
        need.others.push_back({8 * (std::min(leads * beat_rows, most_measured_samples) + 6 * beat_rows),
                               "the ECG's intervals", "Give a longer output.trace_every"});
    return need;
}

ReadCase read_cardiac(CaseFile file) {
    // The host waits for each sum of a solver, which takes a GPU as long as a CPU's step of so many nodes.
    constexpr double fewest_nodes_for_a_gpu = 5000;
    constexpr double finest_solved_mm = 0.2;
    CardiacCase source = read_tissue_case(std::move(file));
    const VoxelShape& box = source.anatomy.shape;
    const bool is_small =
        source.extracellular && !source.anatomy.mesh &&
        source.size() * std::pow(std::max(1.0, box.spacing_mm / finest_solved_mm), box.dimension) <
            fewest_nodes_for_a_gpu;
    ReadCase read = to_be_prepared_as<PreparedTissue>(std::move(source));
    read.is_small = is_small;
    return read;
}

}  // namespace

const Physics monodomain_physics = {
    .name = "monodomain", .read = read_cardiac, .has_checkpoints = true, .can_be_hybrid = true};
const Physics bidomain_physics = {
    .name = "bidomain", .read = read_cardiac, .has_checkpoints = true, .can_be_hybrid = true};
const Physics pseudo_bidomain_physics = {
    .name = "pseudo-bidomain", .read = read_cardiac, .has_checkpoints = true};

ZonedTissue cut_into_zones(const CardiacCase& source, const Domain& nodes, Zoning& zoning) {
    ZonedTissue zoned{
        nodes.map_nodes(zoning.mapper(LayerStack::Space::inside), source.extracellular.has_value()),
        {.stimuli = source.stimuli,
         .step_ms = source.step_ms,
         .compiler = source.method.compiler,
         .diffusion = source.diffusion,
         .beats = source.beats,
         .prepacing = source.prepacing,
         .extracellular = source.extracellular,
         .ecg = source.ecg,
         .local_steps = source.local_steps,
         .is_timed = source.is_timed}};
    CellResolver resolver(source);
    for (const Zones::Zone& zone : zoned.map.zones.all())
        resolver.add_zone(zoning.stack_of(zone, nodes.geometry()));
    CellResolver::Cells cells = resolver.finish();
    zoned.problem.cells = std::move(cells.kinds);
    zoned.problem.cells_of_zone = std::move(cells.of_zone);
    zoned.recorded_units = resolver.recorded_units();
    return zoned;
}

PreparedTissue::PreparedTissue(CardiacCase source, const Part& part) try : case_(std::move(source)) {
    const Device& device = part.device;
    const bool is_in_parts = part.team.size() > 1;
    case_.method.compiler = case_.method.options_for(device);
    if (case_.extracellular && case_.extracellular->elliptic.preconditioning == Preconditioning::ilu &&
        device.is_gpu())
        throw InputError({case_.file, 0, "solver.preconditioner"},
                         "\"ilu\" runs only on a CPU. Use --device cpu, or \"auto\".");
    const Model& model = *case_.models.at(case_.whole.model.source.value().name);
    require_memory_to_plan(case_, model, device, is_in_parts);

    const VectorShape shape = device.shape(case_.method.compiler.precision);
    domain = make_domain(case_, shape);
    probe_slots = locate_probes(case_, geometry(), true);
    std::optional<Zoning> zoning(case_);
    std::optional<ZonedTissue> zoned = cut_into_zones(case_, *domain, *zoning);
    user_zones_ = zoned->map.zones;
    choose_resolution(*zoned, *zoning, part.device);
    if (resolution_.factor > 1) {
        require_memory_to_plan(case_, model, device, is_in_parts, resolution_.factor);
        subdivide();
        zoned.emplace(cut_into_zones(case_, solved(), zoning.emplace(case_)));
    }
    const Geometry& nodes = solved().geometry();
    const Scope scope = is_in_parts ? Scope{part.team, take_slots(part, nodes)} : Scope::whole(nodes);
    recorded_units_ = zoned->recorded_units;
    plan_on_solved_nodes(std::move(*zoned), *zoning, scope, part.device);
    if (const auto solver = case_.settings.members.find("solver");
        solver != case_.settings.members.end() && !plan_.diffusion.is_implicit() && !plan_.extracellular)
        warn(
            fmt::format("{}: explicit diffusion is the cheaper here, so no solver is used. To use one, set "
                        "method.diffusion.",
                        solver->second.place.text()));
    if (case_.end_ms / plan_.step_ms > 1e12) {
        throw InputError({case_.file, 0, "time.end"}, "the run would take {:.3g} steps. Check its unit.",
                         case_.end_ms / plan_.step_ms);
    }
    device_bytes_ = plan_.device_bytes(nodes.numbering(), shape, scope);
    has_bath = plan_.bath_nodes > 0;
    maps = list_maps(case_, recorded_units_);
    pass_on_warnings(scope.team);
    require_memory(for_subdivision(memory_to_run(case_, plan_, maps, device_bytes_, nodes.numbering().owned),
                                   case_, resolution_.factor),
                   &case_.anatomy, static_cast<double>(geometry().nodes()), device);
} catch (const std::bad_alloc&) {
    refuse_exhaustion();
}

void PreparedTissue::choose_resolution(ZonedTissue& zoned, Zoning& zoning, Device& device) {
    using enum LayerStack::Space;
    auto& [map, problem, units] = zoned;
    if (!case_.anatomy.is_continuum()) return;
    const TrialSettings trials = trial_settings(device);
    tuned_ = tune_layers(case_, problem, map, geometry(), trials);
    for (std::size_t zone = 0; zone < map.materials.size() && !tuned_.empty(); ++zone)
        map.materials[zone] = zoning.stack_of(map.zones.all()[zone], geometry()).material(inside);
    // The trials are of the second-order scheme, and timed waves need none.
    if (case_.diffusion.fourth_order || case_.is_timed) return;
    const std::vector<Conduction> around =
        case_.extracellular
            ? domain->sample_conduction(zoning.map(geometry(), outside), zoning.mapper(outside))
            : std::vector<Conduction>();
    resolution_ = plan_resolution(case_.resolution, trials, problem, *domain, map.zones,
                                  domain->sample_conduction(map, zoning.mapper(inside)), around);
}

void PreparedTissue::subdivide() {
    const Subdivision& finer = subdivision.emplace(domain->subdivide(static_cast<int>(resolution_.factor)));
    const auto keep_thin_parts = [&](auto& owners, const auto& group_of) {
        // The members of a group share one condition.
        std::map<int, std::size_t> places;
        std::vector<Field> conditions;
        for (const auto& owner : owners) {
            if (places.try_emplace(group_of(owner), conditions.size()).second)
                conditions.push_back(owner.where);
        }
        if (conditions.empty()) return;
        conditions = finer.keeping_thin_parts(conditions, geometry());
        for (auto& owner : owners) owner.where = conditions[places.at(group_of(owner))];
    };
    keep_thin_parts(case_.stimuli, std::mem_fn(&Stimulus::group));
    if (case_.extracellular) keep_thin_parts(case_.extracellular->electrodes, std::mem_fn(&Electrode::group));
    keep_thin_parts(case_.regions,
                    [&](const Layer& region) { return static_cast<int>(&region - case_.regions.data()); });
    // Scar takes whole elements of a mesh, whether or not it conducts.
    for (Layer& region : case_.regions) {
        if (case_.anatomy.mesh && region.tissue.contains("scar"))
            region.where = region.where.moved(finer.parent_of);
        if (region.priority == bath_priority) region.where = finer.bath_around.value();
    }
}

void PreparedTissue::plan_on_solved_nodes(ZonedTissue zoned, Zoning& zoning, const Scope& scope,
                                          Device& device) {
    const Geometry& nodes = solved().geometry();
    const std::unique_ptr<Discretisation> inside =
        solved().discretise(zoned.map, zoning.mapper(LayerStack::Space::inside), scope);
    std::optional<MaterialMap> outside_map;
    std::unique_ptr<Discretisation> outside;
    if (case_.extracellular)
        outside = solved().discretise(outside_map.emplace(zoning.map(nodes, LayerStack::Space::outside)),
                                      zoning.mapper(LayerStack::Space::outside), scope);
    zoning.check_use();
    zoned.problem.front = resolution_.correction;
    std::optional<MaterialMap> series_map;
    const auto in_series = [&] {
        return solved().discretise(series_map.emplace(zoning.map(nodes, LayerStack::Space::in_series)),
                                   zoning.mapper(LayerStack::Space::in_series), scope);
    };
    const std::optional<OtherSpaces> others =
        outside ? std::optional(OtherSpaces{*outside, in_series}) : std::nullopt;
    plan_ = plan_cardiac(zoned.problem, nodes, zoned.map, *inside, others ? &*others : nullptr, scope);
    if (case_.trees.empty()) return;
    const ScarFinder scar(case_, geometry());
    const MuscleFinder finder(nodes, scar,
                              plan_.bath_nodes > 0 ? [&](Slot slot) { return inside->has_cells(slot); }
                                                   : std::function<bool(Slot)>());
    std::map<int, PlaneWave> waves;
    const auto wave_at = [&](Slot slot) {
        const ZoneCells& cells = zoned.problem.cells_of_zone[zoned.map.zones.zone_of(slot)];
        if (!waves.contains(cells.kind))
            waves[cells.kind] = measure_plane_wave(trial_cell_at(zoned.problem, cells, nodes.site(slot)),
                                                   trial_settings(device));
        return waves[cells.kind];
    };
    plan_.purkinje = std::make_shared<PurkinjePlan>(plan_purkinje(
        case_, plan_, {finder, zoning.mapper(LayerStack::Space::inside), wave_at}, trial_settings(device)));
}

std::int64_t PreparedTissue::steps() const {
    return static_cast<std::int64_t>(std::ceil(in_steps(case_.end_ms, plan_.step_ms)));
}

std::string PreparedTissue::describe() const {
    std::string text = domain->describe();
    if (case_.anatomy.ventricles) text += case_.anatomy.ventricles->description();
    for (const CellPlan& cells : plan_.cells) {
        text += describe_program(cells.spec.ode, cells.program);
        if (const auto variants = static_cast<double>(cells.spec.variants.size()); variants > 1)
            text += fmt::format("         {} sets of values share its kernel\n", format_count(variants));
    }
    text += describe_tuning(tuned_);
    if (plan_.purkinje) text += plan_.purkinje->describe(case_);
    text += resolution_.describe(solved().geometry());
    text += fmt::format("step     {:.6g} ms, {} of them", plan_.step_ms,
                        format_count(static_cast<double>(steps())));
    text += describe_diffusion(plan_.diffusion);
    if (const auto& local = plan_.local_steps)
        text += fmt::format("\n         cells take {:.3g} ms at a wavefront, and up to {:.3g} ms elsewhere",
                            local->short_step_ms(), local->longest_ms());
    if (plan_.local_steps && !plan_.local_steps->stiff_slots.empty())
        text += "\n         the most strongly coupled nodes always diffuse in the short steps";
    if (const auto& outside = plan_.extracellular) {
        const std::size_t levels = outside->elliptic.levels.size();
        text += fmt::format(
            "\nbidomain {} nodes of bath; {} preconditioner{}",
            format_count(static_cast<double>(plan_.bath_nodes)),
            preconditioning_names.at(static_cast<std::size_t>(outside->elliptic.settings.preconditioning)),
            levels > 1 ? fmt::format(" of {} levels", levels) : "");
    }
    return text + "\n" + describe_memory(device_bytes_, solved().geometry().nodes(), plan_.precision());
}

std::string PreparedTissue::kernel_source(const Device& device) const {
    const VectorShape shape = device.shape(plan_.precision());
    const int arms = plan_.diffusion.rates.arms;
    std::string text;
    const auto add = [&](const std::string& own) { text += device.complete_source(own, plan_.precision()); };
    for (const CellPlan& cells : plan_.cells) {
        add(cells.long_program ? short_step_source(cells.program, shape, arms)
                               : step_kernel_source(cells.program, shape, plan_.fused_arms()));
        if (!plan_.beats.variables.empty()) add(transient_kernel_source(cells, plan_.beats));
        if (cells.long_program) add(sweep_source(*cells.long_program, shape, arms));
    }
    return text;
}

}  // namespace tecido
