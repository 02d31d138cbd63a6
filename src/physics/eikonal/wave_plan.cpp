#include "physics/eikonal/wave_plan.hpp"

#include "base/host.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "geometry/mesh/mesh_nodes.hpp"

namespace tecido {

namespace {

/// Of tissue that has no cells.
constexpr double usual_refractory_ms = 200;
/// The factor by which an action potential may be stretched or shrunk.
constexpr double most_stretch = 6;

/// Without cells, a conductivity stands for the square of its velocity.
void square_velocities(Layer& layer) {
    if (!layer.tissue.contains("velocity")) return;
    for (Field& value : layer.tissue.at("conductivity")) value = value.scaled(value.at(Point{}));
}

}  // namespace

kernel::Seed seed_along(const WaveMedium::Reach& way, const Metrics& metrics, double start_ms) {
    const kernel::Metric& metric = metrics[way.metric];
    return {way.slot, static_cast<float>(start_ms + kernel::travel_time(metric, way.back_mm)),
            kernel::slope_from(metric, way.back_mm)};
}

WavePlan::WavePlan(EikonalCase& source, const Domain& domain, Device& device)
    : settings(source), geometry(domain.geometry()) {
    Zoning zoning(source);
    if (source.has_cells()) {
        find_cells(source, domain, zoning, device);
    } else {
        square_velocities(source.whole);
        std::ranges::for_each(source.regions, square_velocities);
        zones = zoning.map(geometry, LayerStack::Space::inside).zones;
    }
    const auto* mesh = dynamic_cast<const MeshNodes*>(&geometry);
    medium = mesh != nullptr ? make_mesh_medium(*mesh)
                             : make_voxel_medium(dynamic_cast<const VoxelGrid&>(geometry));
    medium->connect(tables.emplace_back(measure(zoning)));
    zoning.check_use();
    find_origins();
    if (source.trees.empty() && source.batch.empty()) return;
    const ScarFinder scar(source, geometry);
    const MuscleFinder muscle(geometry, scar);
    place_trees(muscle);
    plan_sets(source, zoning, muscle);
}

void WavePlan::find_cells(EikonalCase& source, const Domain& domain, Zoning& zoning, Device& device) {
    const ZonedTissue zoned = cut_into_zones(source, domain, zoning);
    zones = zoned.map.zones;
    const TrialSettings trials{device, source.method.compiler.scheme, std::nullopt, source.prepacing};
    tuned = tune_layers(source, zoned.problem, zoned.map, geometry, trials);
    CellWaves& waves = cells.emplace(zoned.problem, *zones, geometry, trials);
    if (std::ranges::all_of(waves.beats, [](const TravellingBeat& beat) { return beat.speed == 0; }))
        throw InputError(source.whole.model.source.value().place,
                         "its cells do not fire, or carry no wave, so they have no velocity. Give another "
                         "model, or give none and tissue.velocity.");
    zones->for_each_part(geometry, [&](int zone, const SiteBatch& part) {
        const Layer* layer =
            zoning.stack_of(zones->all()[zone], geometry).winner("tissue.apd", [](const Layer& each) {
                return each.tissue.contains("apd");
            });
        if (layer == nullptr) return;
        const Field& apd = layer->tissue.at("apd")[0];
        for (auto slot = part.slots.begin();
             const double apd90_ms : positive_values(apd, part.sites, false)) {
            float& own_ms = waves.apd90s_ms[*slot++];
            if (apd90_ms < own_ms / most_stretch || apd90_ms > own_ms * most_stretch)
                throw InputError(apd.place(),
                                 "{:.4g} ms is too far from the cells' own APD90. Give {:.3g} to {:.4g} ms, "
                                 "or another model.",
                                 apd90_ms, own_ms / most_stretch, own_ms * most_stretch);
            own_ms = static_cast<float>(apd90_ms);
        }
    });
}

Metrics WavePlan::measure(Zoning& zoning) const {
    return medium->measure(zoning.mapper(LayerStack::Space::inside),
                           {cells ? cells->speeds : std::span<const float>()});
}

void WavePlan::find_origins() {
    for (const Stimulus& stimulus : settings.stimuli) {
        const std::vector<Slot> slots = geometry.select(stimulus.where);
        if (slots.empty()) refuse_empty(stimulus.where, "stimulus", "node", geometry);
        Origin origin{stimulus.pulses};
        for (std::size_t first = 0; first < slots.size(); first += Geometry::batch_slots) {
            std::vector<Site> sites;
            for (const Slot slot : std::span(slots).subspan(
                     first, std::min<std::size_t>(Geometry::batch_slots, slots.size() - first)))
                sites.push_back(geometry.site(slot));
            const std::vector<double> currents = stimulus.current.finite_at(sites);
            const std::vector<double> delays_ms = stimulus.delay_ms.value_or(0.0).at(sites);
            for (std::size_t at = 0; at < sites.size(); ++at) {
                if (!(currents[at] > 0) || (cells && cells->speeds[slots[first + at]] == 0)) continue;
                origin.nodes.push_back(slots[first + at]);
                origin.delays_ms.push_back(static_cast<float>(std::max(0.0, delays_ms[at])));
            }
        }
        if (!origin.nodes.empty() && origin.pulses.duration_ms > 0) {
            origins.push_back(std::move(origin));
        } else {
            warn(stimulus.where.place(),
                 "this stimulus starts no wave. That needs a positive current, a duration, and cells that "
                 "can fire.");
        }
    }
}

void WavePlan::place_trees(const MuscleFinder& muscle) {
    for (const PurkinjeSettings& tree : settings.trees) {
        const PlacedTree& placed = trees.emplace_back(place_tree(tree, muscle));
        Fibres& own = fibres.emplace_back(Fibres{TreePaths(tree.tree, placed.is_cut)});
        for (const auto& [node, slot] : placed.junctions)
            own.ways.push_back(medium->reach(placed.sites[node].position_mm, slot, tables[0]));
        for (auto nodes = placed.stimulated.begin(); const TreeStimulus& stimulus : tree.stimuli) {
            Origin origin{stimulus.pulses, static_cast<int>(trees.size()) - 1, *nodes++};
            std::erase_if(origin.nodes, [&](int node) {
                return !(stimulus.current_A_per_F.value_or(1.0).at(placed.sites[node]) > 0);
            });
            origin.delays_ms.resize(origin.nodes.size());
            if (!origin.nodes.empty() && origin.pulses.duration_ms > 0) origins.push_back(std::move(origin));
        }
    }
}

void WavePlan::plan_sets(EikonalCase& source, Zoning& zoning, const MuscleFinder& muscle) {
    std::map<std::vector<double>, int> table_of = {{{}, 0}};
    for (const WaveSet& set : source.batch) {
        if (table_of.try_emplace(set.velocities_m_per_s, static_cast<int>(tables.size())).second) {
            if (static_cast<double>(sizeof(kernel::Metric) * tables[0].size()) > available_host_bytes() / 4)
                throw InputError({source.file, 0, "batch." + set.name + ".velocity"},
                                 "the memory holds only {} sets of velocities. Split the batch.",
                                 tables.size());
            std::vector<Field>& conductivities = source.whole.tissue.at("conductivity");
            const std::vector<Field> own = conductivities;
            for (std::size_t axis = 0; axis < own.size(); ++axis)
                conductivities[axis] = own[axis].scaled(std::pow(
                    set.velocities_m_per_s[axis] / source.whole.tissue.at("velocity")[axis].at(Point{}), 2));
            tables.push_back(measure(zoning));
            conductivities = own;
        }
        Set& planned = sets.emplace_back(Set{table_of.at(set.velocities_m_per_s)});
        for (const auto& [position_mm, start_ms, place] : set.sites) {
            const std::optional<Slot> slot = muscle.nearest(position_mm);
            if (muscle.is_in_scar(position_mm))
                throw InputError(place, "{} lies in scar. Move the site onto living muscle.",
                                 format_point(position_mm));
            if (!slot)
                throw InputError(
                    place,
                    "{} is far outside the tissue, whose box runs from {} to {}. Move the site into it.",
                    format_point(position_mm), format_point(geometry.bounds_mm()[0]),
                    format_point(geometry.bounds_mm()[1]));
            for (const WaveMedium::Reach& way : medium->reach(position_mm, *slot, tables[0]))
                planned.seeds.push_back(seed_along(way, tables[planned.table], start_ms));
        }
    }
}

std::vector<double> WavePlan::first_pulses_ms() const {
    std::vector<double> starts_ms(origins.size());
    std::ranges::transform(origins, starts_ms.begin(),
                           [](const Origin& origin) { return origin.pulses.start_ms; });
    return starts_ms;
}

double WavePlan::refractory_ms(Slot slot) const {
    return cells && !std::isnan(cells->apd90s_ms[slot]) ? cells->apd90s_ms[slot] : usual_refractory_ms;
}

std::string WavePlan::describe() const {
    std::string text;
    if (cells) {
        const auto [shortest_ms, longest_ms] =
            std::ranges::minmax(cells->apd90s_ms, {}, [](float own_ms) { return std::fmax(own_ms, 0.0F); });
        text += fmt::format("cells    {} tried on a cable; APD90 {:.4g}{} ms\n", cells->beats.size(),
                            std::fmax(shortest_ms, 0.0F),
                            longest_ms > shortest_ms ? fmt::format(" to {:.4g}", longest_ms) : "");
    }
    for (std::size_t tree = 0; tree < trees.size(); ++tree)
        text += describe_tree(settings.trees[tree], trees[tree]);
    if (!sets.empty())
        text += fmt::format("batch    {} set{}\n", format_count(static_cast<double>(sets.size())),
                            sets.size() == 1 ? "" : "s");
    return text;
}

}  // namespace tecido
