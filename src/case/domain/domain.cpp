#include "case/domain/domain.hpp"

#include "base/log.hpp"
#include "case/case.hpp"
#include "case/domain/scar_finder.hpp"
#include "discretize/ventricles/ventricle_fields.hpp"
#include "parallel/part.hpp"

namespace tecido {

std::unique_ptr<Domain> make_domain(const SpatialCase& source, const VectorShape& shape) {
    std::unique_ptr<Domain> domain = (source.anatomy.mesh ? make_mesh_domain : make_voxel_domain)(
        source.anatomy, source.scar, segment_width_for(shape));
    domain->set_vtk_format(source.output.vtk_format);
    domain->views = source.output.views;
    if (const auto& ventricles = source.anatomy.ventricles)
        domain->views.up = difference(ventricles->axes().base_mm, ventricles->axes().apex_mm);
    if (source.scar && !domain->is_scarred())
        warn(fmt::format("{}: the scar takes no tissue away, so it has no effect.",
                         source.scar->place().text()));
    return domain;
}

std::vector<Slot> locate_probes(const SpatialCase& source, const Geometry& geometry, bool may_be_in_scar) {
    std::optional<ScarFinder> scar;
    if (may_be_in_scar && source.scar && !source.probes.empty()) scar.emplace(source, geometry);
    std::vector<Slot> slots;
    for (const Probe& probe : source.probes) {
        const std::optional<Slot> slot = geometry.nearest(probe.position_mm);
        if (scar && scar->covers(probe.position_mm,
                                 slot ? std::optional(geometry.position_mm(*slot)) : std::nullopt)) {
            warn(fmt::format("{}: it lies in scar, so its trace is empty.", probe.place.text()));
            slots.push_back(-1);
            continue;
        }
        if (!slot) {
            throw InputError(probe.place,
                             "{} is far outside the tissue{}. The whole geometry's box runs from {} to {}. "
                             "Move the probe into tissue.",
                             format_point(probe.position_mm), source.scar ? " that the scar leaves" : "",
                             format_point(geometry.bounds_mm()[0]), format_point(geometry.bounds_mm()[1]));
        }
        slots.push_back(*slot);
    }
    return slots;
}

}  // namespace tecido
