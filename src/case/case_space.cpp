#include "case/anatomy/anatomy_fields.hpp"
#include "case/anatomy/geometry.hpp"
#include "case/anatomy/places.hpp"
#include "case/anatomy/surrounding_bath.hpp"
#include "case/case_sections.hpp"
#include "discretize/ventricles/ventricle_fields.hpp"

namespace tecido {

FieldReader read_space(const SpatialRoot& root, SpatialCase& into, bool takes_clouds) {
    keep_earlier_geometry(root, into);
    into.anatomy = read_anatomy(root, into.file.parent_path());
    if (into.anatomy.cloud && !takes_clouds)
        throw InputError(
            root.geometry->members.at("type").place,
            "a cloud serves only physics = \"potential\". Use a box, which takes a level set too.");
    if (root.peek("bath")) widen_for_bath(*root.peek("bath"), into.anatomy);
    FieldReader fields;
    provide_ventricle_names(root, fields, into.anatomy);
    const auto places = std::make_shared<Places>(into.anatomy);
    places->provide(root, into.file.parent_path(), fields);
    provide_data(into.anatomy, fields);
    if (into.anatomy.ventricles) into.anatomy.ventricles->provide_coordinates(fields);
    fields = read_definitions(root, std::move(fields));
    read_level_set(root, fields, into.anatomy);
    places->reach(Places::Stage::tissue);
    read_ventricles(root, fields, into.anatomy);
    places->reach(Places::Stage::ventricles);
    return fields;
}

std::vector<Probe> read_probes(const Key& probes, const Anatomy& anatomy) {
    std::vector<Probe> points;
    for (const auto& [name, position] : probes.members())
        points.push_back({name, read_position(position, anatomy), position.place});
    return points;
}

}  // namespace tecido
