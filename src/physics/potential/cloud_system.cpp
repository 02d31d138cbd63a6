#include "physics/potential/cloud_system.hpp"

#include <algorithm>

#include "base/log.hpp"
#include "base/text.hpp"
#include "geometry/cloud/cloud_generator.hpp"
#include "geometry/facet.hpp"

namespace tecido {

namespace {

using kernel::CloudNode;

std::vector<CloudNode> nodes_of(const PointCloud& cloud) {
    std::vector<CloudNode> nodes(cloud.points_mm.size());
    for (std::size_t node = 0; node < nodes.size(); ++node) {
        nodes[node] = {.position = to_vec(cloud.points_mm[node]),
                       .normal = to_vec(cloud.normals[node]),
                       .spacing = cloud.spacings_mm[node],
                       .beyond = cloud.normals[node] == Vector{} ? 0 : kernel::outside};
    }
    return nodes;
}

std::vector<Vector> outward_normals(const CloudNode& node) {
    std::vector<Vector> normals;
    if (node.beyond == kernel::outside) normals.push_back(to_point(node.normal));
    for (int axis = 0; axis < 3; ++axis) {
        if (node.faces[axis] != 0) normals.push_back(to_point(kernel::along(axis, node.faces[axis])));
    }
    return normals;
}

/// Where the domain ends along a normal, if it does within `reach_mm` of a point; otherwise the point.
Point onto_surface(const Field& zones, const Point& point_mm, const Vector& normal, double reach_mm) {
    const auto at = [&](double distance_mm) {
        Point moved_mm = point_mm;
        add_times(moved_mm, distance_mm, normal);
        return moved_mm;
    };
    const auto is_outside = [&](double distance_mm) {
        return zones.at(Site{at(distance_mm)}) == kernel::outside;
    };
    if (is_outside(-reach_mm) || !is_outside(reach_mm)) return point_mm;
    double distance_mm = 0;
    for (int halving = 1; halving < 36; ++halving)
        distance_mm += std::ldexp(is_outside(distance_mm) ? -reach_mm : reach_mm, -halving);
    return at(distance_mm);
}

LocalValue to_local_value(const kernel::Reading& reading) {
    return {reading.potential, times(1 / metres_per_mm, to_point(reading.gradient))};
}

}  // namespace

CloudSystem::CloudSystem(Device& device, const CloudShape& shape, const std::optional<Field>& level_set,
                         const std::optional<Field>& scar, const PotentialProblem& problem,
                         const MlpgSettings& settings)
    : shape_(shape), zones_(shape.points ? Field() : zone_field(level_set, scar, problem.regions)) {
    Stopwatch clock;
    const auto lap = [&] {
        device.synchronize();
        return std::exchange(clock, {}).elapsed_s();
    };
    std::optional<CloudGenerator> generator;
    if (!shape.points) generator.emplace(device, zones_);
    mlpg_.emplace(device, dimension(), settings);
    times_.compile_s = lap();

    nodes_ = generator ? generator->generate(shape.box) : DeviceArray(device, nodes_of(*shape.points));
    if (nodes() == 0) {
        throw InputError(level_set ? level_set->place() : shape.place,
                         "no node is left. The domain is where the level set is negative and there is no "
                         "scar: check the sign, the origin and the units.");
    }
    times_.cloud_s = lap();
    find_supports(problem);
    times_.neighbours_s = lap();
    find_facets();
    conditions_ = assign_boundaries(problem.boundaries, facets_,
                                    choose_boundaries(claims_of(problem.boundaries), facets_), dimension());
    const std::vector<kernel::NodeMedium> media = find_media(nodes_, problem, shape.points != nullptr);
    times_.boundary_s = lap();
    assemble(media);
    locate_probes(device, problem.probes);
    times_.assembly_s = lap();
}

void CloudSystem::find_supports(const PotentialProblem& problem) {
    const auto count = static_cast<int>(nodes());
    std::optional<IndexRange> rows = problem.take_rows(SiteList(count, {}));
    if (rows) rows->end = std::min(rows->end, count);
    const CloudBox& box = shape_.box;
    Point far_corner_mm = box.origin_mm;
    add_times(far_corner_mm, 1, box.size_mm);
    const kernel::CloudReport report =
        mlpg_->find_supports(nodes_, {box.origin_mm, far_corner_mm}, box.spacing_mm, rows);
    if (report.singular < nodes_.size()) {
        throw InputError(
            shape_.place,
            "the nodes near {} are too few, or lie in one {}, so no function can be fitted to them even with "
            "a support twice as large. {}",
            format_point(to_point(nodes_.at(report.singular).position)), dimension() == 2 ? "line" : "plane",
            shape_.points ? "Add points there, or remove stray ones."
                          : "The domain or a region is thinner there than the spacing: use a smaller one.");
    }
    if (report.lowered > 0) {
        warn(
            fmt::format("{}: at {} nodes the shape is too thin for a quadratic fit, so a linear one is used, "
                        "which is less accurate.",
                        shape_.place.text(), format_count(static_cast<double>(report.lowered))));
    }
}

void CloudSystem::find_facets() {
    const Mlpg::BoundaryNodes boundary = mlpg_->boundary_nodes();
    boundary_rows_ = boundary.rows;
    const std::vector<kernel::Index> rows = boundary.rows.read();
    std::vector<double> spacings_mm;
    for (int owner = 0; owner < std::ssize(rows); ++owner) {
        const CloudNode& node = boundary.nodes[owner];
        const std::vector<Vector> normals = outward_normals(node);
        for (const Vector& normal : normals) {
            const Site site{to_point(node.position)};
            // At an edge, a condition on one side must not select the other.
            Site sample = site;
            for (const Vector& other : normals) {
                if (&other != &normal)
                    add_times(sample.position_mm, -0.25 * node.spacing,
                              difference(other, times(dot(other, normal), normal)));
            }
            if (normals.size() > 1 && node.beyond == kernel::outside && &normal == normals.data())
                sample.position_mm = onto_surface(zones_, sample.position_mm, normal, 0.25 * node.spacing);
            facets_.push_back({rows[owner], site, sample, normal});
            owners_.push_back(owner);
            spacings_mm.push_back(node.spacing);
        }
    }
    measure_facets(facets_, dimension(), spacings_mm);
}

void CloudSystem::assemble(const std::vector<kernel::NodeMedium>& media) {
    std::vector<unsigned char> is_held(nodes_.size());
    for (std::size_t facet = 0; facet < facets_.size(); ++facet) {
        if (conditions_.is_held[facet]) is_held[facets_[facet].row] = 1;
    }
    if (const std::optional<int> floating = mlpg_->assemble(media, is_held)) {
        throw InputError({.key = "boundary"},
                         "no potential is fixed on the piece of the domain at {}, so it has no level. Ground "
                         "it, or remove it.",
                         format_point(to_point(nodes_.at(*floating).position)));
    }
}

void CloudSystem::locate_probes(Device& device, const std::vector<PotentialProbe>& probes) {
    for (const PotentialProbe& probe : probes) {
        const auto zone = static_cast<int>(zones_.at(Site{probe.position_mm}));
        probes_.push_back(
            {to_vec(probe.position_mm), spacing_mm(), zone == kernel::outside ? kernel::any_zone : zone});
    }
    const std::vector<LocalValue> trial = at_probes({device, nodes_.size()}, conditions_);
    for (std::size_t probe = 0; probe < probes.size(); ++probe) {
        if (std::isnan(trial[probe].potential_V))
            throw InputError(probes[probe].place, "{} is far from all nodes. Move the probe inside.",
                             format_point(probes[probe].position_mm));
    }
}

DeviceArray<double> CloudSystem::right_side(const FacetConditions& conditions) const {
    std::vector<double> values(boundary_rows_.size());
    std::vector<int> held(values.size());
    for (std::size_t facet = 0; facet < facets_.size(); ++facet)
        held[owners_[facet]] += conditions.is_held[facet] ? 1 : 0;
    for (std::size_t facet = 0; facet < facets_.size(); ++facet) {
        const int count = held[owners_[facet]];
        values[owners_[facet]] += conditions.values[facet] * (count == 0                  ? metres_per_mm
                                                              : conditions.is_held[facet] ? 1.0 / count
                                                                                          : 0);
    }
    return mlpg_->right_side(boundary_rows_, values, conditions.has_sources);
}

std::vector<LocalValue> CloudSystem::at_probes(const DeviceArray<double>& solution,
                                               const FacetConditions& /*conditions*/) const {
    std::vector<LocalValue> values;
    std::ranges::transform(mlpg_->read_points(solution, probes_), std::back_inserter(values), to_local_value);
    return values;
}

FacetValues CloudSystem::at_facets(const DeviceArray<double>& solution,
                                   const FacetConditions& conditions) const {
    const std::vector<kernel::Reading> readings = mlpg_->read_nodes(solution, &boundary_rows_);
    FacetValues values;
    for (std::size_t at = 0; at < facets_.size(); ++at) {
        const kernel::Reading& reading = readings[owners_[at]];
        const double flux = conditions.is_held[at]
                                ? dot(to_point(reading.flux), facets_[at].normal) / metres_per_mm
                                : conditions.values[at];
        values.potentials_V.push_back(reading.potential);
        values.inflows.push_back(flux * area_in_si(facets_[at], dimension()));
    }
    return values;
}

void CloudSystem::visit_nodes(const DeviceArray<double>& solution, const FacetConditions& /*conditions*/,
                              const NodeVisitor& visit) const {
    const std::vector<kernel::Reading> readings = mlpg_->read_nodes(solution, nullptr);
    for_each_row({0, output_slots()}, [&](Slot slot) { visit(slot, to_local_value(readings[slot])); });
}

}  // namespace tecido
