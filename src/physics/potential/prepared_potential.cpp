#include "physics/potential/prepared_potential.hpp"

#include <algorithm>

#include "base/log.hpp"
#include "base/text.hpp"
#include "case/anatomy/anatomy_fields.hpp"
#include "case/domain/domain.hpp"
#include "case/layer_stack.hpp"
#include "geometry/cloud/cloud_generator.hpp"
#include "parallel/ranks.hpp"
#include "parallel/spread.hpp"
#include "physics/potential/fitted_domain.hpp"
#include "physics/potential/fitted_system.hpp"
#include "physics/potential/terminals.hpp"
#include "run/run_memory.hpp"

namespace tecido {

namespace {

bool overrides(const Layer& other, const Layer& region) {
    const auto is_overridden = [&](const auto& entry) { return other.tissue.contains(entry.first); };
    return other.priority > region.priority && std::ranges::all_of(region.tissue, is_overridden);
}

/// Without the parts that others override, where its edge would be an interface in a cloud for nothing.
Field visible_part(const Layer& region, const std::vector<Layer>& regions) {
    Field where = region.where;
    for (const Layer& other : regions) {
        if (!overrides(other, region)) continue;
        where = Field::combine(
            std::array{where, other.where},
            [](std::span<const Expr> holds) {
                return make(Op::logical_and, holds[0], make(Op::logical_not, holds[1]));
            },
            where.place());
    }
    return where;
}

/// Adds the regions of a stack that no other overrides to `reached`.
Medium medium_of(const PotentialCase& source, const LayerStack& stack, const Point& example_mm,
                 std::set<const Layer*>& reached) {
    const auto regions = std::span(stack.layers()).first(stack.layers().size() - 1);
    for (const Layer* region : regions) {
        if (std::ranges::none_of(regions, [&](const Layer* other) { return overrides(*other, *region); }))
            reached.insert(region);
    }
    const auto find = [&](const char* key) {
        const Layer* layer = stack.winner(fmt::format("the material's {}", key),
                                          [&](const Layer& each) { return each.tissue.contains(key); });
        return layer == nullptr ? std::nullopt : std::optional(layer->tissue.at(key));
    };
    const std::optional<std::vector<Field>> coefficient = find("coefficient");
    if (!coefficient) {
        throw InputError({source.file, 0, "material"},
                         "no region gives a conductivity at {}. Give one for the whole, as in "
                         "material.conductivity = \"0.2 S/m\".",
                         format_point(example_mm));
    }
    Medium medium{*coefficient, find("source").value_or(std::vector<Field>(1))[0]};
    for (std::size_t which = 0; which + 1 < coefficient->size(); ++which) {
        const char* key = which == 0 ? "fibre" : "sheet";
        const std::optional<std::vector<Field>> direction = find(key);
        if (!direction)
            throw InputError(coefficient->front().place(),
                             "{} values need a direction. Add material.{}, as in [0, 1, 0].",
                             coefficient->size(), key);
        std::ranges::copy(*direction, (which == 0 ? medium.fibre : medium.sheet).begin());
    }
    return medium;
}

std::vector<Field> find_jumps(const PotentialCase& source) {
    std::vector<Field> jumps;
    const auto add = [&](const Layer& layer) {
        for (const auto& entry : layer.tissue) {
            for (const Field& field : entry.second)
                std::ranges::copy(comparisons_in(field), std::back_inserter(jumps));
        }
    };
    add(source.whole);
    std::ranges::for_each(source.regions, add);
    return jumps;
}

/// Without a ground, all that flows in must flow out.
void refuse_unbalanced(const PotentialCase& source, const PotentialSystem& system) {
    auto [net, traffic] = total_inflow(system, system.conditions());
    for (const Boundary& boundary : source.boundaries) {
        const double inflow = boundary.kind == Boundary::Kind::conductor ? boundary.value.at(Point{}) : 0;
        net += inflow;
        traffic += std::abs(inflow);
    }
    if (std::abs(net) <= 0.01 * traffic && (traffic > 0 || !source.electrodes.empty())) return;
    throw InputError({source.file, 0, "boundary"},
                     "no potential is fixed, so what flows in must also flow out, but {}. Balance it, or add "
                     "[boundary.ground] with where = \"y < 1 [um]\" and potential = \"0 V\".",
                     traffic == 0 ? "nothing flows"
                                  : fmt::format("the sum is {:.3g}% of all that flows", 100 * net / traffic));
}

/// The uniform fixed potential that is nearest to 0, if there is one.
double choose_reference_V(const std::vector<Boundary>& boundaries) {
    std::optional<double> nearest_V;
    for (const Boundary& boundary : boundaries) {
        if (boundary.kind != Boundary::Kind::potential || !boundary.value.is_uniform()) continue;
        const double value_V = boundary.value.at(Point{});
        if (std::abs(value_V) < std::abs(nearest_V.value_or(HUGE_VAL))) nearest_V = value_V;
    }
    return nearest_V.value_or(0);
}

std::vector<Slot> slots_of_probes(const Domain& domain, std::span<const PotentialProbe> probes) {
    SpatialCase source;
    for (const PotentialProbe& probe : probes) source.probes.push_back({"", probe.position_mm, probe.place});
    if (domain.is_scarred()) source.scar = 1.0;
    return locate_probes(source, domain.geometry());
}

/// A flux through a line or a surface that joins a solid would depend on a thickness, which no case gives.
void require_one_dimension(const MeshNodes& nodes, const Place& place) {
    const Mesh& mesh = nodes.tissue().mesh();
    const auto [lowest, highest] = std::ranges::minmax(
        nodes.elements(), {}, [&](int element) { return dimension_of(mesh.shapes[element]); });
    const int low = dimension_of(mesh.shapes[lowest]);
    const int high = dimension_of(mesh.shapes[highest]);
    if (low == high) return;
    constexpr std::array names = {"lines", "surfaces", "solids"};
    throw InputError(
        place,
        "a potential needs elements of one dimension, but the mesh has {} and also {}, at {} for "
        "one. Remove those of one kind.",
        names.at(high - 1), names.at(low - 1), format_point(mesh.centre_of(lowest)));
}

/// For a system whose rows are a `share` of the nodes.
void require_memory_to_plan(const PotentialCase& source, const Part& part, double share) {
    const CloudShape* cloud = source.anatomy.cloud.get();
    const double entries = source.meshless ? source.meshless->support
                           : source.anatomy.mesh || source.is_fitted || source.is_smoothed ? 15
                                                                                           : 7;
    const double on_device =
        (source.meshless ? 200 : 30) + 12 * entries + GeneralSolver::device_bytes(1, entries);
    const int assembly_peak = source.is_fitted     ? 300 * dimension_of(source.anatomy)
                              : source.is_smoothed ? 420
                                                   : 320;
    // Parts that are threads each hold the whole geometry.
    const double on_host = (assembly_peak + 4 * count(source.electrodes) + assembly_bytes(source.anatomy)) *
                           (all_ranks().size() > 1 ? 1 : part.team.size());
    if (cloud == nullptr || !cloud->points)
        return require_memory_for_nodes(source.anatomy, share * on_device, share * on_host, part.device);
    const double nodes = count(cloud->points->points_mm);
    require_memory({nodes * on_device, nodes * on_host}, &source.anatomy, nodes, part.device);
}

std::vector<MapStyle> list_maps(const PotentialCase& settings) {
    constexpr MapStyle::Kind result = MapStyle::Kind::result;
    std::vector<MapStyle> maps = {
        {electric_potential_map, result, "potential.png", {"potential", "potential (V)", "not finite", true}},
        {gradient_map, result, "gradient.png", {"strength of the field", "gradient (V/m)", "not finite"}}};
    for (const char* name : gradient_part_maps) maps.push_back({name});
    for (const Probe& electrode : settings.electrodes)
        maps.push_back(
            {electrode.name,
             result,
             &electrode == &settings.electrodes.back() ? "lead_field.png" : "",
             {"lead field of " + electrode.name, "potential for each ampere (V)", "not finite", true}});
    return maps;
}

ReadCase read_potential(CaseFile file) {
    const auto source = std::make_shared<const PotentialCase>(read_potential_case(std::move(file)));
    return {source->inputs,
            [source](const Part& part) { return std::make_unique<PreparedPotential>(*source, part); }};
}

}  // namespace

std::unique_ptr<PotentialSystem> make_domain_system(Device& device, const Anatomy& anatomy,
                                                    const Domain& domain, const PotentialProblem& problem) {
    if (!anatomy.is_continuum()) {
        throw InputError({anatomy.size_place.file, anatomy.size_place.line, "geometry"},
                         "a potential needs a continuous medium, not {}. Use a box, an image or a mesh.",
                         anatomy.kind == Anatomy::Kind::network ? "a network" : "myocytes");
    }
    std::vector<Slot> probes = slots_of_probes(domain, problem.probes);
    if (!anatomy.mesh) {
        const auto make = !problem.smooths_voxels        ? make_grid_system
                          : anatomy.shape.dimension == 1 ? make_cable_system
                                                         : make_smoothed_system;
        return make(device, dynamic_cast<const VoxelGrid&>(domain.geometry()), problem, std::move(probes));
    }
    const auto& nodes = dynamic_cast<const MeshNodes&>(domain.geometry());
    require_one_dimension(nodes, anatomy.size_place);
    return make_element_system(device, nodes, problem, std::move(probes));
}

const Physics potential_physics = {.name = "potential", .read = read_potential, .is_prepared_in_parts = true};

PreparedPotential::PreparedPotential(PotentialCase source, const Part& part) try
    : settings_(std::move(source)), reference_V_(choose_reference_V(settings_.boundaries)) {
    Device& device = part.device;
    require_memory_to_plan(settings_, part, least_share_of_rows(settings_));
    // No part may take memory while another measures what is free.
    part.team.meet();
    std::set<const Layer*> reached;
    PotentialProblem problem{.boundaries = settings_.boundaries,
                             .point_sources = settings_.point_sources,
                             .jumps = find_jumps(settings_),
                             .smooths_voxels = settings_.is_smoothed};
    for (Boundary& boundary : problem.boundaries) {
        if (boundary.kind == Boundary::Kind::potential)
            boundary.value = boundary.value.scaled(1, -reference_V_);
    }
    problem.take_rows = [&](const Sites& nodes) { return take_rows(part, nodes); };
    problem.medium_of = [&](const std::vector<int>& regions, const Point& example_mm) {
        return medium_of(settings_, {settings_, regions, example_mm}, example_mm, reached);
    };
    for (const Layer& region : settings_.regions)
        problem.regions.push_back(settings_.anatomy.cloud || settings_.is_fitted
                                      ? visible_part(region, settings_.regions)
                                      : region.where);
    for (const Probe& probe : settings_.probes) problem.probes.push_back({probe.position_mm, probe.place});

    maps = list_maps(settings_);
    const Anatomy& anatomy = settings_.anatomy;
    if (anatomy.cloud && anatomy.shape.level_set)
        refuse_undefined(*anatomy.shape.level_set, anatomy.cloud->box);
    if (!anatomy.cloud) domain = make_domain(settings_, device.shape(Precision::full));
    if (settings_.meshless) {
        system_ = std::make_unique<CloudSystem>(device, *anatomy.cloud, anatomy.shape.level_set,
                                                settings_.scar, problem, *settings_.meshless);
    } else if (settings_.is_fitted) {
        fit_system(problem, part);
    } else {
        system_ = make_domain_system(device, anatomy, *domain, problem);
    }
    if (!settings_.is_fitted) check_system(part);
    if (const auto totals = system_->source_totals(); settings_.has_sources() && totals && (*totals)[1] == 0)
        warn({settings_.file}, "the sources are 0 throughout the domain. Check their place and their units.");
    for (const Layer& region : settings_.regions) {
        if (!reached.contains(&region))
            warn(fmt::format("{}: the region is left with no node, so it has no effect.",
                             region.where.place().text()));
    }
    for (const Probe& electrode : settings_.electrodes)
        lead_conditions_.push_back(electrode_conditions(*system_, {electrode.position_mm, electrode.place}));
} catch (const std::bad_alloc&) {
    refuse_exhaustion();
}

void PreparedPotential::check_system(const Part& part) const {
    if (!settings_.has_ground()) refuse_unbalanced(settings_, *system_);
    const auto rows = static_cast<double>(system_->matrix().rows());
    const auto entries = static_cast<double>(system_->matrix().values.size());
    MemoryNeed need{.device_bytes = GeneralSolver::device_bytes(rows, part.team.reduce(entries, std::plus())),
                    .node_bytes = 64 * rows,
                    .kernel_operations = 1};
    add_output(settings_, maps, system_->output_slots(), need);
    require_memory(need, &settings_.anatomy, static_cast<double>(system_->nodes()), part.device);
    part.team.meet();
}

void PreparedPotential::fit_system(PotentialProblem& problem, const Part& part) {
    constexpr int most_rounds = 16;
    // A box's probes read the centres of its voxels.
    for (auto probe = problem.probes.begin();
         const Slot slot : domain ? slots_of_probes(*domain, problem.probes) : std::vector<Slot>())
        probe++->position_mm = geometry().position_mm(slot);
    const auto* voxels = domain ? dynamic_cast<const VoxelGrid*>(&geometry()) : nullptr;
    FittedShape shape = fitted_domain(settings_, problem, voxels);
    if (least_share_of_rows(settings_) < 1)
        shape.before_fine_elements = [&] { require_memory_to_plan(settings_, part, 1); };
    MeshFitter fitter(std::move(shape));
    const auto take_solver = [&] {
        if (solved_) return std::move(solved_->solver);
        const Stopwatch clock;
        auto solver =
            leader_first(part.team, [&] { return std::make_unique<GeneralSolver>(part, settings_.solver); });
        compile_s_ = clock.elapsed_s();
        return solver;
    };
    for (int round = 1;; ++round) {
        system_ = nullptr;
        system_ = std::make_unique<FittedSystem>(part.device, fitter, problem, voxels);
        check_system(part);
        solved_ = std::make_unique<SolvedPotential>(take_solver(), *system_, settings_, part);
        if (solved_->failure) return;
        const auto& fitted = dynamic_cast<const FittedSystem&>(*system_);
        const FittedSystem::Errors errors =
            fitted.estimate_errors(solved_->driven->solution(), fitter.shape().peaks_mm);
        estimated_error_ = errors.relative;
        const double excess = errors.relative / settings_.tolerance;
        if (excess <= 1 || round == most_rounds ||
            !fitter.refine(fitted.mesh(), errors.by_element, excess / 0.8))
            break;
    }
    if (*estimated_error_ > 3 * settings_.tolerance)
        warn({.key = "geometry"},
             "the results may be off by {:.2g}% or more, since the field has finer detail than the nodes. "
             "Compare with more nodes.",
             100 * *estimated_error_);
    else if (fitter.unresolved_mm())
        warn({.key = "geometry.spacing"},
             "near {} and perhaps elsewhere, the shape has more fine detail than tecido resolves by itself. "
             "Compare with a smaller spacing.",
             format_point(*fitter.unresolved_mm()));
}

std::unique_ptr<FieldOutput> PreparedPotential::output() const {
    if (domain) return domain->output();
    const auto* fitted = dynamic_cast<const FittedSystem*>(system_.get());
    std::vector<Point> points_mm = fitted == nullptr ? std::vector<Point>() : fitted->points_mm();
    std::vector<double> spacings_mm = fitted == nullptr ? std::vector<double>() : fitted->spacings_mm();
    for (const kernel::CloudNode& node :
         fitted == nullptr ? cloud()->read_nodes() : std::vector<kernel::CloudNode>()) {
        points_mm.push_back(to_point(node.position));
        spacings_mm.push_back(node.spacing);
    }
    std::function<bool(const Point&)> is_inside;
    if (!settings_.anatomy.cloud->points)
        is_inside = [inside = inside_of(settings_)](const Point& point_mm) {
            return inside.at(Site{point_mm}) != 0;
        };
    return make_cloud_output(std::move(points_mm), system_->dimension(), std::move(spacings_mm), is_inside,
                             settings_.output.vtk_format);
}

std::string PreparedPotential::map_extension() const {
    return domain ? output()->extension()
                  : vtk_extension(settings_.output.vtk_format, system_->nodes(), ".vtu");
}

std::string PreparedPotential::kernel_source(const Device& device) const {
    return cloud() == nullptr
               ? ""
               : device.complete_source(CloudGenerator::Kernels(cloud()->zones()).source(), Precision::full);
}

std::string PreparedPotential::describe() const {
    const auto entries = static_cast<double>(system_->matrix().values.size());
    const auto rows = static_cast<double>(system_->matrix().rows());
    std::string text = domain ? domain->describe()
                              : fmt::format("nodes    {} in a {}D cloud, about {:.4g} mm apart\n",
                                            format_count(static_cast<double>(system_->nodes())),
                                            system_->dimension(), system_->spacing_mm());
    text += system_->describe();
    if (estimated_error_)
        text += fmt::format("         with an estimated error of {:.2g}%\n", 100 * *estimated_error_);
    if (const std::optional<MlpgSettings>& meshless = settings_.meshless)
        text += fmt::format("method   MLPG5 with {}, on supports of {} nodes\n",
                            meshless->is_radial ? "RPIM" : "MLS", meshless->support);
    text += fmt::format("solver   {}{}, to a tolerance of {:g}\n",
                        krylov_names.at(static_cast<std::size_t>(settings_.solver.method)),
                        settings_.solver.has_multigrid ? " with multigrid" : "", settings_.solver.tolerance);
    return text + describe_memory((settings_.meshless ? 200 : 30) * rows + 12 * entries +
                                      GeneralSolver::device_bytes(rows, entries),
                                  system_->nodes(), Precision::full);
}

}  // namespace tecido
