#include "discretize/ventricles/solved_wall.hpp"

#include <fmt/format.h>

#include "base/host.hpp"
#include "base/memo.hpp"
#include "device/disk_cache.hpp"

namespace tecido {

namespace {

using WallMemo = Memo<std::shared_ptr<const SolvedWall>>;

std::shared_ptr<WallMemo> memo_of_studies(bool is_wanted) {
    static std::mutex finding;
    static std::weak_ptr<WallMemo> shared;
    const std::scoped_lock lock(finding);
    std::shared_ptr<WallMemo> memo = shared.lock();
    if (!memo && is_wanted) shared = memo = std::make_shared<WallMemo>(2);  // a fit has two grids
    return memo;
}

std::string identity_of(const VentricleSurfaces& surfaces, const FibreRule& rule, const Landmarks& given) {
    std::string key =
        fmt::format("{} {} {} {} ", fmt::join(rule.helix, " "), fmt::join(rule.sheet_angle, " "),
                    given.is_mirrored ? static_cast<int>(*given.is_mirrored) : -1, given.image.is_ras);
    for (const std::vector<int>* faces : {&surfaces.base, &surfaces.epicardium, &surfaces.endocardium,
                                          &surfaces.right_endocardium, &surfaces.apical_cut})
        key += digest_of(std::as_bytes(std::span(*faces)));
    for (const std::optional<Point>& point : {std::optional(surfaces.apical_opening_mm), surfaces.aorta_mm,
                                              given.apex_mm, given.septum_mm, given.image.line_of_sight})
        key += point ? fmt::format("{};", fmt::join(*point, " ")) : ";";
    return key + digest_of(std::as_bytes(std::span(given.image.labels)));
}

SolvedWall::Values values_of(const Ventricles::Local& local) {
    SolvedWall::Values values = {static_cast<float>(local.transmural),
                                 static_cast<float>(local.right_ventricle)};
    for (int axis = 0; axis < 3; ++axis) {
        values[2 + axis] = static_cast<float>(local.fibre[axis]);
        values[5 + axis] = static_cast<float>(local.sheet[axis]);
    }
    return values;
}

}  // namespace

SolvedWall::SolvedWall(Wall wall, WallLattice lattice, const VentricleSurfaces& surfaces,
                       const FibreRule& rule, const Landmarks& given, const TissueMesh* mesh)
    : ventricles(wall, std::move(lattice), surfaces, rule, given),
      endocardia{sample_endocardium(wall, surfaces.endocardium),
                 sample_endocardium(wall, surfaces.right_endocardium)},
      node_of_site(std::move(wall.node_of_site)),
      by_node(wall.nodes()),
      by_element(mesh == nullptr ? 0 : mesh->mesh().elements(), Values()) {
    for_each_row({0, wall.nodes()}, [&](int node) {
        by_node[node] = values_of(ventricles.at({std::array{node}, wall.sites[node].position_mm}));
    });
    for_each_row({0, static_cast<int>(by_element.size())}, [&](int element) {
        std::array<int, most_corners> room = {};
        if (const std::span<const int> nodes = nodes_of({.element = element}, mesh, room); !nodes.empty())
            by_element[element] = values_of(ventricles.at({nodes, mesh->mesh().centre_of(element)}));
    });
}

std::span<const int> SolvedWall::nodes_of(const Site& site, const TissueMesh* mesh,
                                          std::array<int, most_corners>& room) const {
    if (site.element < 0 || mesh == nullptr) {
        room[0] = site.node < 0 ? -1 : node_of_site[site.node];
        return std::span(room).first(room[0] < 0 ? 0 : 1);
    }
    const std::span<const int> corners = mesh->mesh().corners_of(site.element);
    std::ranges::transform(corners, room.begin(), [&](int node) { return node_of_site[node]; });
    return std::span(room).first(std::ranges::min(room) < 0 ? 0 : corners.size());
}

std::shared_ptr<const SolvedWall> solve_wall(Wall wall, WallLattice lattice,
                                             const VentricleSurfaces& surfaces, const FibreRule& rule,
                                             const Landmarks& given, const TissueMesh* mesh) {
    const auto solve = [&] {
        return std::make_shared<const SolvedWall>(std::move(wall), std::move(lattice), surfaces, rule, given,
                                                  mesh);
    };
    const std::shared_ptr<WallMemo> memo = memo_of_studies(false);
    if (!memo) return solve();
    std::string key = identity_of(wall) + identity_of(surfaces, rule, given);
    if (mesh != nullptr)
        key += digest_of(std::as_bytes(std::span(mesh->mesh().points))) +
               digest_of(std::as_bytes(std::span(mesh->mesh().corners)));
    return memo->get(key, solve);
}

std::shared_ptr<void> keep_solved_walls() { return memo_of_studies(true); }

}  // namespace tecido
