#include "physics/species/species_links.hpp"

#include "discretize/voxel_stencil.hpp"

namespace tecido {

namespace {

/// The links of a box whose opposite sides meet: those of a larger box that repeats it, folded back.
DiffusionOperator assemble_periodic(const SpeciesCase& settings, const VoxelGrid& grid,
                                    const MaterialMap& map, bool is_anisotropic) {
    VoxelShape shape = grid.shape();
    Voxel margin = {};
    for (int axis = 0; axis < 3; ++axis) {
        margin[axis] = !settings.is_periodic[axis] ? 0 : is_anisotropic ? monotone_reach : 1;
        shape.origin_mm[axis] -= margin[axis] * shape.spacing_mm;
        shape.voxels[axis] += 2 * margin[axis];
    }
    const auto folded = [&](Voxel voxel) {
        for (int axis = 0; axis < 3; ++axis) {
            const int size = grid.size()[axis];
            voxel[axis] = ((voxel[axis] - margin[axis]) % size + size) % size;
        }
        return voxel;
    };
    const auto fold_site = [&](Site site) {
        for (int axis = 0; axis < 3; ++axis) {
            if (const double period_mm = settings.period_mm(axis); period_mm > 0)
                site.position_mm[axis] -=
                    period_mm * std::floor((site.position_mm[axis] - grid.origin_mm()[axis]) / period_mm);
        }
        return site;
    };
    shape.parent_of = [&](const Voxel& voxel) { return grid.number_at(folded(voxel)); };
    for (std::optional<Field>* field : {&shape.level_set, &shape.scar}) {
        if (*field) *field = (*field)->moved(fold_site);
    }
    const VoxelGrid larger(shape, grid.numbering().segment_width);

    std::vector<Field> is_in_zone;
    is_in_zone.reserve(map.materials.size());
    for (int zone = 0; zone < std::ssize(map.materials); ++zone)
        is_in_zone.push_back(Field::from_source(
            [&, zone](const Site& site) {
                return map.zones.zone_of(grid.slot_of(grid.voxel_at(site.node))) == zone ? 1 : 0;
            },
            {}));
    MaterialMap repeated{{larger, is_in_zone}};
    for (const Zones::Zone& zone : repeated.zones.all()) {
        Material& material = repeated.materials.emplace_back(map.materials[zone.regions[0]]);
        for (Field& field : material.conductivity_S_per_m) field = field.moved(fold_site);
        for (Field& field : material.fibre) field = field.moved(fold_site);
    }
    const auto nodes = discretise_voxels(larger, repeated, Scope::whole(larger));
    const DiffusionOperator weights = is_anisotropic ? nodes->assemble_for_fronts() : nodes->assemble();
    const auto fill = [&](Slot slot, SparseRow& row) {
        if (!grid.is_used(slot)) return;
        Voxel voxel = grid.voxel_of(slot);
        for (int axis = 0; axis < 3; ++axis) voxel[axis] += margin[axis];
        weights.append_row(larger.slot_of(voxel), 1, row);
        for (SparseMatrix::Entry& entry : row)
            entry.column = grid.slot_of(folded(larger.voxel_of(entry.column)));
    };
    return {pack_rows(grid.numbering().owned, grid.numbering().segment_width, fill)};
}

/// The same for two species only if their links are.
std::string name_anisotropy(const SpeciesResolver& resolver, std::span<const LayerStack> stacks,
                            int species) {
    std::string name;
    for (const LayerStack& stack : stacks) {
        for (const Field& share : resolver.anisotropy(stack, species).conductivity_S_per_m)
            name += share.is_uniform()    ? fmt::format("{:.12g} ", share.at(Point{}))
                    : share.has_sources() ? fmt::format("of {} ", species)
                                          : identity_of(share.function());
        name += ';';
    }
    return name;
}

}  // namespace

SpeciesLinks link_species(const SpeciesCase& settings, const Domain& domain, Zoning& zoning,
                          std::span<const LayerStack> stacks, const SpeciesResolver& resolver,
                          SpeciesProblem& problem) {
    const Geometry& geometry = domain.geometry();
    SpeciesLinks result;
    const auto add_links = [&](std::optional<int> anisotropic_species) {
        if (result.links.size() == kernel::most_links)
            throw InputError({.key = "species"},
                             "the species have over {} ratios of diffusion along and across the fibres, "
                             "counting 1. Give some of them the same ratio.",
                             kernel::most_links);
        const auto map_of = [&](const Sites& sites) {
            MaterialMap map{anisotropic_species ? zoning.cut(sites) : Zones(sites, {})};
            for (const Zones::Zone& zone : map.zones.all()) {
                Material& material = map.materials.emplace_back(
                    anisotropic_species
                        ? resolver.anisotropy(zoning.stack_of(zone, sites), *anisotropic_species)
                        : Material{.conductivity_S_per_m = {1.0}});
                if (settings.anatomy.mesh)
                    material.strand_section_mm2 = std::pow(settings.anatomy.file_spacing_mm, 2);
            }
            return map;
        };
        const MaterialMap map = map_of(geometry);
        if (std::ranges::count(settings.is_periodic, true) > 0) {
            result.links.push_back(assemble_periodic(settings, dynamic_cast<const VoxelGrid&>(geometry), map,
                                                     anisotropic_species.has_value()));
            return;
        }
        const std::unique_ptr<Discretisation> nodes = domain.discretise(map, map_of, Scope::whole(geometry));
        if (!settings.anatomy.mesh) {
            result.links.push_back(anisotropic_species ? nodes->assemble_for_fronts() : nodes->assemble());
            return;
        }
        result.links.push_back(settings.tempers_slivers ? nodes->assemble_tempered() : nodes->assemble());
        result.volumes = masses_of(*nodes, geometry, Scope::whole(geometry).own);
    };
    std::map<std::string, int> known;
    for (Movement& movement : problem.movements) {
        const auto [entry, is_new] = known.try_emplace(
            movement.is_anisotropic ? name_anisotropy(resolver, stacks, movement.species) : "",
            result.links.size());
        if (is_new) add_links(movement.is_anisotropic ? std::optional(movement.species) : std::nullopt);
        movement.links = entry->second;
    }
    if (result.links.empty()) add_links(std::nullopt);

    const auto [fewest, most] = std::ranges::minmax_element(result.links, {}, &DiffusionOperator::arms);
    if (fewest->arms == most->arms) return result;
    for (DiffusionOperator& weights : result.links) {
        if (weights.arms == NeighbourWeights::sparse) continue;
        weights = {pack_rows(weights.slots(), weights.segment_width,
                             [&](Slot slot, SparseRow& row) { weights.append_row(slot, 1, row); })};
    }
    return result;
}

}  // namespace tecido
