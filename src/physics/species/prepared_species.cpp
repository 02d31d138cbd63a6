#include "physics/species/prepared_species.hpp"

#include "base/log.hpp"
#include "base/text.hpp"
#include "case/anatomy/anatomy_fields.hpp"
#include "case/zoning.hpp"
#include "physics/species/species_kernels.hpp"
#include "physics/species/species_links.hpp"
#include "physics/species/species_walls.hpp"
#include "physics/species/switch_times.hpp"
#include "run/run_memory.hpp"

namespace tecido {

const Physics species_physics = {
    .name = "reaction-diffusion",
    .read =
        [](CaseFile file) { return to_be_prepared_as<PreparedSpecies>(read_species_case(std::move(file))); },
    .has_checkpoints = true};

PreparedSpecies::PreparedSpecies(SpeciesCase source, const Part& part) try : settings(std::move(source)) {
    const Device& device = part.device;
    const CompilerOptions options = settings.method.compiler = settings.method.options_for(device);
    SpeciesResolver resolver(settings);
    names = resolver.names();
    for (auto name = names.begin(); name != names.end(); ++name) {
        const std::string spelling = format_unit(resolver.unit_of(static_cast<int>(name - names.begin())));
        const std::string label = spelling == "1" ? *name : fmt::format("{} ({})", *name, spelling);
        maps.push_back({*name,
                        MapStyle::Kind::state,
                        fmt::format("species_{}.png", name_in_expressions(*name)),
                        {*name, label, "not finite"},
                        spelling});
    }
    // The host holds zones, one row on its way to the device, and the maps on their way to a file.
    require_memory_for_nodes(
        settings.anatomy,
        1 + species_copies * count(names) * static_cast<double>(scalar_bytes(options.precision)),
        17 + 4 * count(names) + assembly_bytes(settings.anatomy), device);
    domain = make_domain(settings, device.shape(options.precision));
    probe_slots = locate_probes(settings, geometry());

    Zoning zoning(settings);
    Zones zones = zoning.cut(geometry());
    std::vector<LayerStack> stacks;
    for (const Zones::Zone& zone : zones.all()) stacks.push_back(zoning.stack_of(zone, geometry()));
    SpeciesProblem problem = resolver.resolve(stacks, geometry());
    SpeciesLinks links = link_species(settings, *domain, zoning, zones, stacks, resolver, problem);
    zoning.check_use();
    if (!settings.walls.empty() || (problem.is_carried() && !settings.anatomy.mesh)) {
        const OuterFaces faces = find_outer_faces(settings, geometry());
        auto open_faces = add_walls(settings, faces, geometry(), links, zones, stacks, resolver, problem);
        for (int species = 0; species < problem.ode.inputs.states; ++species)
            add_sliding(species, faces, open_faces[species], geometry(), zones, links, part.device,
                        resolver.writer_for(problem), problem);
    }
    links.cuts = {};
    plan = plan_species(std::move(problem), std::move(links), geometry(), std::move(zones), settings);
    // A smooth dose that starts and ends between two stages would go unseen.
    if (uses_input(plan->program.increments, plan->program.inputs.time()) &&
        std::isinf(settings.control.longest_ms))
        settings.control.longest_ms = settings.end_ms / 2000;
    if (!settings.step_ms) settings.control.switches_ms = find_switch_times_ms(*plan, settings.end_ms);
    check_diffusion_limit();
    require_memory_to_run(device);
} catch (const std::bad_alloc&) {
    refuse_exhaustion();
}

void PreparedSpecies::check_diffusion_limit() const {
    const double steps = settings.end_ms / plan->diffusion_limit_ms();
    if (steps < 1e7 ||
        (!settings.step_ms && settings.control.stepping != StepControl::Stepping::explicit_only))
        return;
    const Place place{
        settings.file, 0,
        "species." + names[std::ranges::max_element(plan->outflow_per_ms) - plan->outflow_per_ms.begin()] +
            ".diffusion"};
    const std::string cause = fmt::format(
        "at this spacing it needs {:.2g} explicit steps. Check its unit, or use a larger spacing.", steps);
    if (steps > 2e9) throw InputError(place, "{}", cause);
    warn(fmt::format("{}: {}", place.text(), cause));
}

void PreparedSpecies::require_memory_to_run(const Device& device) const {
    const double slots = geometry().numbering().owned;
    const double species = plan->rows();
    MemoryNeed need{.device_bytes = device_bytes(),
                    .kernel_operations = static_cast<int>(plan->program.increments.graph.size())};
    if (settings.output.checkpoint_every_ms)
        need.resumed_bytes =
            resuming_bytes(species * static_cast<double>(scalar_bytes(plan->precision())) * slots, slots);
    add_output(settings, maps, slots, need);
    add_traces(settings.end_ms / settings.output.trace_every_ms, 0,
               std::min(species, 12.0) * (1 + std::min(count(settings.probes), 12.0)), need);
    require_memory(need, &settings.anatomy, static_cast<double>(geometry().nodes()), device);
}

std::string PreparedSpecies::kernel_source(const Device& device) const {
    return device.complete_source(SpeciesKernels(*plan, settings.step_ms.has_value()).source(),
                                  plan->precision());
}

std::string PreparedSpecies::describe() const {
    std::string text = domain->describe() +
                       fmt::format("model    {}\n         {} species: {}\n", plan->problem.ode.source,
                                   plan->species(), join({names.begin(), names.begin() + plan->species()}));
    text += settings.step_ms
                ? fmt::format("step     {}, by Euler's method", settings.format_time(*settings.step_ms))
                : fmt::format("step     automatic, to a tolerance of {:g}", settings.control.tolerance);
    if (plan->diffusion_limit_ms() < settings.end_ms)
        text += fmt::format("; diffusion allows explicit stages of {}",
                            settings.format_time(plan->diffusion_limit_ms()));
    if (const int tempered = plan->links[0].softened_nodes; tempered > 0)
        text += fmt::format("\nslivers  tempered around {} nodes", format_count(tempered));
    return text + "\n" + describe_memory(device_bytes(), geometry().nodes(), plan->precision());
}

}  // namespace tecido
