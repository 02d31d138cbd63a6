#include "physics/species/species_links.hpp"

#include "physics/species/formula_writer.hpp"

namespace tecido {

namespace {

struct VoxelLinks {
    DiffusionOperator weights;
    std::vector<CutLink> cuts;
};

VoxelLinks link_voxels(const VoxelGrid& grid, const MaterialMap& map, const WallPassage& may_pass,
                       bool wants_cuts) {
    const CoefficientField tensors(grid, map.zones, map.materials);
    return {assemble_monotone_stencil(grid, tensors, Scope::whole(grid), may_pass),
            wants_cuts ? find_cut_links(grid, tensors, may_pass) : std::vector<CutLink>()};
}

/// The links of a box whose opposite sides meet: those of a larger box that repeats it, folded back.
VoxelLinks link_periodic(const SpeciesCase& settings, const VoxelGrid& grid, const MaterialMap& map,
                         const WallPassage& may_pass, bool wants_cuts) {
    VoxelShape shape = grid.shape();
    Voxel margin = {};
    for (int axis = 0; axis < 3; ++axis) {
        margin[axis] = !settings.is_periodic[axis] ? 0 : monotone_reach;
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
    const auto fold_slot = [&](Slot slot) { return grid.slot_of(folded(larger.voxel_of(slot))); };
    VoxelLinks whole =
        link_voxels(larger, repeated, [&](Slot slot) { return may_pass(fold_slot(slot)); }, wants_cuts);
    const auto unfold_slot = [&](Slot slot) {
        Voxel voxel = grid.voxel_of(slot);
        for (int axis = 0; axis < 3; ++axis) voxel[axis] += margin[axis];
        return larger.slot_of(voxel);
    };
    std::erase_if(whole.cuts,
                  [&](const CutLink& cut) { return unfold_slot(fold_slot(cut.slot)) != cut.slot; });
    for (CutLink& cut : whole.cuts) {
        cut.slot = fold_slot(cut.slot);
        for (CutLink::Receiver& each : cut.receivers) each.slot = fold_slot(each.slot);
    }
    const auto fill = [&](Slot slot, SparseRow& row) {
        if (!grid.is_used(slot)) return;
        whole.weights.append_row(unfold_slot(slot), 1, row);
        for (SparseMatrix::Entry& entry : row) entry.column = fold_slot(entry.column);
    };
    return {{pack_rows(grid.numbering().owned, grid.numbering().segment_width, fill)}, std::move(whole.cuts)};
}

/// By slot, whether a coefficient is far lower in a voxel beside it. A link round a wall's step would pass
/// the end of such a barrier.
std::vector<char> find_beside_barriers(const SpeciesProblem& problem, const VoxelGrid& grid,
                                       const Zones& zones) {
    constexpr double least_share = 0.01;
    std::vector<char> is_beside(grid.numbering().owned);
    for (const Movement& movement : problem.movements) {
        const Patchwork typical = with_typical_variables(movement.coefficient_mm2_per_ms);
        if (grid.is_full_box() || movement.kind == kernel::Flow::carriage || typical.uniform_value())
            continue;
        std::vector<float> sizes(is_beside.size());
        zones.for_each_part(grid, [&](int zone, const SiteBatch& part) {
            for (auto slot = part.slots.begin();
                 const double value : typical.by_zone[zone].value_or(0.0).at(part.sites))
                sizes[*slot++] = static_cast<float>(std::abs(value));
        });
        grid.for_each_batch([&](const SiteBatch& batch) {
            for (const Slot slot : batch.slots) {
                for (int side = 0; side < 2 * grid.dimension(); ++side) {
                    Voxel voxel = grid.voxel_of(slot);
                    voxel[side / 2] += 2 * (side % 2) - 1;
                    if (const Slot other = grid.slot_of(voxel);
                        other >= 0 && sizes[other] < least_share * sizes[slot])
                        is_beside[slot] = 1;
                }
            }
        });
    }
    return is_beside;
}

/// One kernel serves them all, so they must have the same arms.
void make_alike(std::vector<DiffusionOperator>& all, const Geometry& geometry) {
    const bool is_sparse = std::ranges::count(all, NeighbourWeights::sparse, &DiffusionOperator::arms) > 0;
    const int arms = is_sparse ? NeighbourWeights::sparse
                               : std::ranges::max_element(all, {}, &DiffusionOperator::arms)->arms;
    for (DiffusionOperator& weights : all) {
        if (weights.arms == arms) continue;
        const auto append_row = [&](Slot slot, SparseRow& row) { weights.append_row(slot, 1, row); };
        const auto copy_arms = [&](Slot slot, std::span<double> wider) {
            for (int arm = 0; arm < arms; ++arm)
                wider[arm] = arm < weights.arms ? weights.arm_weight(slot, arm) : 0;
        };
        weights = is_sparse ? DiffusionOperator{pack_rows(weights.slots(), weights.segment_width, append_row)}
                            : assemble_stencil(dynamic_cast<const VoxelGrid&>(geometry), arms, copy_arms,
                                               Scope::whole(geometry));
    }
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
                          const Zones& zones, std::span<const LayerStack> stacks,
                          const SpeciesResolver& resolver, SpeciesProblem& problem) {
    const Geometry& geometry = domain.geometry();
    const auto* grid = dynamic_cast<const VoxelGrid*>(&geometry);
    SpeciesLinks result;
    const std::vector<char> is_beside_barrier =
        grid == nullptr ? std::vector<char>() : find_beside_barriers(problem, *grid, zones);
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
        if (grid != nullptr) {
            const bool wants_cuts = !settings.walls.empty() || problem.is_carried();
            const bool keeps_steps = settings.is_upwind && !anisotropic_species;
            const WallPassage may_pass = [&](Slot slot) {
                return !keeps_steps && is_beside_barrier[slot] == 0;
            };
            VoxelLinks found = std::ranges::count(settings.is_periodic, true) > 0
                                   ? link_periodic(settings, *grid, map, may_pass, wants_cuts)
                                   : link_voxels(*grid, map, may_pass, wants_cuts);
            result.links.push_back(std::move(found.weights));
            result.cuts.push_back(std::move(found.cuts));
            return;
        }
        const std::unique_ptr<Discretisation> nodes = domain.discretise(map, map_of, Scope::whole(geometry));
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
    make_alike(result.links, geometry);
    return result;
}

}  // namespace tecido
