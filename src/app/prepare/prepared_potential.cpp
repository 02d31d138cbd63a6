#include "app/prepare/prepared_potential.hpp"

#include <algorithm>

#include "app/case/case_space.hpp"
#include "app/prepare/cloud_output.hpp"
#include "app/prepare/domain_potential.hpp"
#include "app/prepare/layer_stack.hpp"
#include "app/prepare/memory_check.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "geometry/cloud/cloud_generator.hpp"
#include "physics/potential/terminals.hpp"

namespace tecido {

namespace {

/// Without the parts that others override, where its edge would be an interface for nothing.
Field visible_part(const Layer& region, const std::vector<Layer>& regions) {
    Field where = region.where;
    for (const Layer& other : regions) {
        const auto is_overridden = [&](const auto& entry) { return other.tissue.contains(entry.first); };
        if (other.priority <= region.priority || !std::ranges::all_of(region.tissue, is_overridden)) continue;
        where = Field::combine(
            std::array{where, other.where},
            [](std::span<const Expr> holds) {
                return make(Op::logical_and, holds[0], make(Op::logical_not, holds[1]));
            },
            where.place());
    }
    return where;
}

Medium medium_of(const PotentialCase& source, const std::vector<int>& regions, const Point& example_mm) {
    const LayerStack stack(source, regions, example_mm);
    const auto find = [&](const char* key) {
        const Layer* layer = stack.winner(fmt::format("the material's {}", key),
                                          [&](const Layer& each) { return each.tissue.contains(key); });
        return layer == nullptr ? std::nullopt : std::optional(layer->tissue.at(key)[0]);
    };
    const std::optional<Field> coefficient = find("coefficient");
    if (!coefficient) {
        throw InputError({source.file, 0, "material"},
                         "no region gives a conductivity at {}. Give one for the whole, as in "
                         "material.conductivity = \"0.2 S/m\".",
                         format_point(example_mm));
    }
    return {*coefficient, find("source").value_or(Field())};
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

void require_memory_for(const PotentialCase& source, const Device& device) {
    const CloudShape* cloud = source.anatomy.cloud.get();
    const double entries = cloud != nullptr ? source.meshless.support : source.anatomy.mesh ? 15 : 7;
    const double on_device =
        (cloud != nullptr ? 200 : 30) + 12 * entries + GeneralSolver::device_bytes(1, entries);
    // The user's points are in memory already, and may fill little of their box.
    if (cloud == nullptr || !cloud->points)
        require_memory_for_nodes(source.anatomy, on_device,
                                 320 + 4.0 * static_cast<double>(source.electrodes.size()), device);
}

}  // namespace

PreparedPotential::PreparedPotential(PotentialCase source, const Part& part)
    : settings_(std::move(source)), reference_V_(choose_reference_V(settings_.boundaries)) {
    Device& device = part.device;
    require_memory_for(settings_, device);
    std::set<int> reached;
    PotentialProblem problem{.boundaries = settings_.boundaries};
    for (Boundary& boundary : problem.boundaries) {
        if (boundary.kind == Boundary::Kind::potential)
            boundary.value = boundary.value.scaled(1, -reference_V_);
    }
    problem.take_rows = [&](const Sites& nodes) { return take_rows(part, nodes); };
    problem.medium_of = [&](const std::vector<int>& regions, const Point& example_mm) {
        reached.insert(regions.begin(), regions.end());
        return medium_of(settings_, regions, example_mm);
    };
    for (const Layer& region : settings_.regions)
        problem.regions.push_back(visible_part(region, settings_.regions));
    for (const Probe& probe : settings_.probes) problem.probes.push_back({probe.position_mm, probe.place});

    const Anatomy& anatomy = settings_.anatomy;
    if (anatomy.cloud) {
        system_ = std::make_unique<CloudSystem>(device, *anatomy.cloud, anatomy.shape.level_set,
                                                settings_.scar, problem, settings_.meshless);
    } else {
        domain_ = make_domain(settings_, device.shape(Precision::full));
        system_ = make_domain_system(device, anatomy, *domain_, problem);
    }
    for (int region = 0; region < std::ssize(settings_.regions); ++region) {
        if (!reached.contains(region))
            warn(fmt::format("{}: the region is left with no node, so it has no effect.",
                             settings_.regions[region].where.place().text()));
    }
    for (const Probe& electrode : settings_.electrodes)
        lead_conditions_.push_back(electrode_conditions(*system_, {electrode.position_mm, electrode.place}));
}

std::unique_ptr<FieldOutput> PreparedPotential::output() const {
    if (domain_) return domain_->output();
    std::vector<Point> points_mm;
    std::vector<double> spacings_mm;
    for (const kernel::CloudNode& node : cloud()->read_nodes()) {
        points_mm.push_back(to_point(node.position));
        spacings_mm.push_back(node.spacing);
    }
    std::function<bool(const Point&)> is_inside;
    if (!settings_.anatomy.cloud->points)
        is_inside = [zones = cloud()->zones()](const Point& point_mm) {
            return zones.at(Site{point_mm}) != kernel::outside;
        };
    return make_cloud_output(std::move(points_mm), system_->dimension(), std::move(spacings_mm), is_inside,
                             settings_.vtk_format);
}

std::string PreparedPotential::describe() const {
    const MlpgSettings& meshless = settings_.meshless;
    const auto entries = static_cast<double>(system_->matrix().values.size());
    const auto rows = static_cast<double>(system_->matrix().rows());
    std::string text = domain_ ? domain_->describe()
                               : fmt::format(
                                     "nodes    {} in a {}D cloud, about {:.4g} mm apart\nmethod   MLPG5 with "
                                     "{}, on supports of {} nodes\n",
                                     format_count(rows), system_->dimension(), system_->spacing_mm(),
                                     meshless.is_radial ? "RPIM" : "MLS", meshless.support);
    text += fmt::format("solver   {}{}, to a tolerance of {:g}\n",
                        krylov_names.at(static_cast<std::size_t>(settings_.solver.method)),
                        settings_.solver.has_multigrid ? " with multigrid" : "", settings_.solver.tolerance);
    return text + describe_memory(
                      (domain_ ? 30 : 200) * rows + 12 * entries + GeneralSolver::device_bytes(rows, entries),
                      system_->nodes(), Precision::full);
}

}  // namespace tecido
