#include "app/case_space.hpp"

#include "app/anatomy_fields.hpp"
#include "app/case_geometry.hpp"
#include "app/case_sections.hpp"
#include "base/log.hpp"

namespace tecido {

FieldReader read_space(Section& root, SpatialCase& into) {
    into.anatomy = read_anatomy(root, into.file.parent_path());
    if (into.anatomy.cloud && into.physics != Physics::potential)
        throw InputError(
            root.section("geometry", "").find("type")->place,
            "a cloud serves only physics = \"potential\". Use a box, which takes a level set too.");
    FieldReader fields;
    provide_data(into.anatomy, fields);
    fields = read_definitions(root, std::move(fields));
    read_level_set(root, fields, into.anatomy);
    return fields;
}

std::vector<Probe> read_probes(const Section& root, const Anatomy& anatomy, const std::string& key) {
    std::vector<Probe> probes;
    if (Setting* table = root.find(key)) {
        for (const auto& [name, position] : Section(*table, "").members())
            probes.push_back({name, read_position(position, anatomy), position.place});
    }
    return probes;
}

std::optional<double> read_checkpoint_interval(Section& root, double end_ms) {
    const Setting* every = root.section("output", "").find("checkpoint_every");
    return every == nullptr ? std::nullopt : std::optional(read_interval(*every, end_ms, 1e6));
}

VtkFormat read_vtk_format(Section& root) {
    const Setting& format = root.section("output", "").get("vtk", Setting::of("auto"));
    return static_cast<VtkFormat>(as_choice(format, {"auto", "xml", "hdf"}));
}

std::unique_ptr<Domain> make_domain(const SpatialCase& source, const VectorShape& shape) {
    std::unique_ptr<Domain> domain = (source.anatomy.mesh ? make_mesh_domain : make_voxel_domain)(
        source.anatomy, source.scar, segment_width_for(shape));
    domain->set_vtk_format(source.vtk_format);
    if (source.scar && !domain->is_scarred())
        warn(fmt::format("{}: the scar takes no tissue away, so it has no effect.",
                         source.scar->place().text()));
    return domain;
}

std::vector<Slot> locate_probes(const SpatialCase& source, const Geometry& geometry) {
    std::vector<Slot> slots;
    for (const Probe& probe : source.probes) {
        const std::optional<Slot> slot = geometry.nearest(probe.position_mm);
        if (!slot) {
            throw InputError(
                probe.place,
                "{} is far outside the tissue{}, whose box runs from {} to {}. Move the probe inside.",
                format_point(probe.position_mm), source.scar ? " that the scar leaves" : "",
                format_point(geometry.bounds_mm()[0]), format_point(geometry.bounds_mm()[1]));
        }
        slots.push_back(*slot);
    }
    return slots;
}

}  // namespace tecido
