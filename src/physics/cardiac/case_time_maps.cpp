#include "case/anatomy/geometry.hpp"
#include "geometry/mesh/mesh_nodes.hpp"
#include "physics/cardiac/cardiac_case.hpp"

namespace tecido {

Field read_time_map(const Setting& setting, FieldReader& fields) {
    Field times_ms = in_unit(as_field(setting, fields), parse_unit("ms"));
    if (!times_ms.has_sources()) return times_ms;
    // openCARP's maps have -1 where a node never activated.
    return times_ms.transformed([](Expr time_ms) {
        return select(make(Op::less, make(Op::abs, time_ms + 1.0), time_ms.number(1e-9)),
                      time_ms.number(HUGE_VAL), time_ms);
    });
}

StartFinder::StartFinder(const SpatialCase& source) {
    const Anatomy& anatomy = source.anatomy;
    if (anatomy.mesh) {
        nodes_ = std::make_unique<MeshNodes>(*anatomy.mesh, source.scar, 8);
        return;
    }
    require_host_memory(anatomy.shape.box_voxels(), anatomy.size_place, 1);
    VoxelShape shape = anatomy.shape;
    shape.scar = source.scar;
    nodes_ = std::make_unique<VoxelGrid>(shape, 8);
}

void StartFinder::delay(Stimulus& stimulus, const Field& start_ms) const {
    stimulus.where = Field::combine(
        std::array{stimulus.where, start_ms},
        [](std::span<const Expr> values) {
            return make(Op::logical_and, values[0], make(Op::less, values[1], values[1].number(1e30)));
        },
        stimulus.where.place());
    std::vector<std::array<double, 2>> ends_ms(nodes_->batches(), {HUGE_VAL, -HUGE_VAL});
    nodes_->for_each_batch([&](const SiteBatch& batch) {
        const std::vector<double> inside = stimulus.where.finite_at(batch.sites);
        const std::vector<double> times_ms = start_ms.at(batch.sites);
        auto& [first_ms, last_ms] = ends_ms[batch.index];
        for (std::size_t at = 0; at < inside.size(); ++at) {
            if (inside[at] == 0) continue;
            if (times_ms[at] < 0)
                throw InputError(
                    start_ms.place(),
                    "it is {:.6g} ms at {}, which is before the run. Add a time to it, or leave such "
                    "nodes out with where.",
                    times_ms[at], format_point(batch.sites[at].position_mm));
            first_ms = std::min(first_ms, times_ms[at]);
            last_ms = std::max(last_ms, times_ms[at]);
        }
    });
    std::array all_ms = ends_ms[0];
    for (const auto& [first_ms, last_ms] : ends_ms)
        all_ms = {std::min(all_ms[0], first_ms), std::max(all_ms[1], last_ms)};
    if (all_ms[0] > all_ms[1]) refuse_empty(stimulus.where, "stimulus", "node that has a start", *nodes_);
    stimulus.pulses.start_ms += all_ms[0];
    stimulus.pulses.spread_ms = all_ms[1] - all_ms[0];
    if (stimulus.pulses.spread_ms > 0) stimulus.delay_ms = start_ms.scaled(1, -all_ms[0]);
}

}  // namespace tecido
