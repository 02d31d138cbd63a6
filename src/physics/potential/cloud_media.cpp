#include "physics/potential/cloud_system.hpp"

#include <map>

#include "base/host.hpp"
#include "discretize/material.hpp"
#include "geometry/cloud/cloud_generator.hpp"

namespace tecido {

namespace {

std::vector<kernel::NodeMedium> evaluate(const Medium& medium, std::span<const Site> sites) {
    const std::vector<double> coefficients = positive_values(medium.coefficients[0], sites, false);
    const std::vector<double> sources = medium.source.finite_at(sites);
    std::vector<kernel::NodeMedium> media(sites.size());
    for (std::size_t at = 0; at < sites.size(); ++at)
        media[at] = {coefficients[at], sources[at] * metres_per_mm * metres_per_mm};
    return media;
}

std::vector<int> regions_of(int zone) {
    std::vector<int> regions;
    for (int region = 0; region < most_cloud_regions; ++region) {
        if ((zone >> region & 1) != 0) regions.push_back(region);
    }
    return regions;
}

void assign_zones(std::vector<kernel::CloudNode>& nodes, const Field& zones) {
    parallel_ranges(std::ssize(nodes), Sites::batch_slots, [&](std::int64_t begin, std::int64_t end) {
        std::vector<Site> sites(end - begin);
        for (std::int64_t node = begin; node < end; ++node)
            sites[node - begin] = {to_point(nodes[node].position)};
        for (std::int64_t node = begin; const double zone : zones.at(sites)) {
            nodes[node].zone = nodes[node].beyond = static_cast<int>(zone);
            ++node;
        }
    });
}

}  // namespace

std::vector<kernel::NodeMedium> find_media(const DeviceArray<kernel::CloudNode>& nodes,
                                           const PotentialProblem& problem, bool are_own_points) {
    if (problem.regions.empty()) {
        const std::array first = {Site{to_point(nodes.at(0).position)}};
        const Medium medium = problem.medium_of({}, first[0].position_mm);
        if (medium.coefficients[0].is_uniform() && medium.source.is_uniform()) return evaluate(medium, first);
    }
    std::vector<kernel::CloudNode> all = nodes.read();
    if (are_own_points) assign_zones(all, zone_field({}, {}, problem.regions));
    std::map<int, std::vector<std::size_t>> sides_by_zone;
    for (std::size_t node = 0; node < all.size(); ++node) {
        for (int side = 0; side < all[node].sides(); ++side)
            sides_by_zone[all[node].zone_of(side)].push_back(2 * node + side);
    }
    std::vector<kernel::NodeMedium> media(2 * all.size());
    for (const auto& entry : sides_by_zone) {
        const std::vector<std::size_t>& sides = entry.second;
        const Medium medium =
            problem.medium_of(regions_of(entry.first), to_point(all[sides[0] / 2].position));
        parallel_ranges(std::ssize(sides), Sites::batch_slots, [&](std::int64_t begin, std::int64_t end) {
            std::vector<Site> sites(end - begin);
            for (std::int64_t at = begin; at < end; ++at)
                sites[at - begin] = {to_point(all[sides[at] / 2].position)};
            for (std::int64_t at = begin; const kernel::NodeMedium& found : evaluate(medium, sites))
                media[sides[at++]] = found;
        });
    }
    return media;
}

}  // namespace tecido
