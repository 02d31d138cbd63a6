#include "base/log.hpp"
#include "case/anatomy/anatomy_fields.hpp"
#include "case/case_sections.hpp"

namespace tecido {

std::vector<Field> read_direction(const Setting& setting, const CaseScope& scope) {
    if (setting.kind == Setting::Kind::text) return direction_from_data(scope.anatomy, setting);
    std::vector<Field> components;
    std::optional<Unit> unit;
    for (const Setting& item : as_list(setting, 2, 3)) {
        const DimensionedField component = as_field(item, scope.fields);
        if (component.field.is_uniform() && component.field.at(Point{}) == 0) {
            components.push_back(component.field);
            continue;
        }
        if (!unit) unit = component.unit;
        if (!component.unit.converts_to(*unit)) {
            throw InputError(setting.place,
                             "one component is {} and another {}. Divide by a unit, as in y / 1 [mm].",
                             describe_dimension(*unit), describe_dimension(component.unit));
        }
        components.push_back(in_unit(component, *unit));
    }
    components.resize(3);
    return components;
}

void default_directions(const Key& fibre, const Key& sheet, std::size_t values, const Anatomy& anatomy) {
    const auto default_to_components = [](const Key& key) {
        key.get_list({key.name() + "_x", key.name() + "_y", key.name() + "_z"});
    };
    if (values > 1 && anatomy.ventricles) default_to_components(fibre);
    if (values > 2 && anatomy.ventricles) default_to_components(sheet);
    for (const DataArray* array : arrays_of(anatomy)) {
        if (values > 1 && array->name == "fibre_z") default_to_components(fibre);
        if (array->components != 3) continue;
        if (values > 1 && is_usual_name(array->name, "fibre")) fibre.get(array->name);
        if (values > 2 && is_usual_name(array->name, "sheet")) sheet.get(array->name);
    }
    if (values == 1 || fibre) return;
    const Setting& along_x = fibre.get(Setting::of({Setting::of(1), Setting::of(0.0), Setting::of(0.0)}));
    if (anatomy.mesh || anatomy.image)
        warn(
            fmt::format("{}: the geometry has no fibres, so they run along x. Name its array here, read "
                        "one under [data], or add [ventricles] to make them by rule.",
                        along_x.place.text()));
}

}  // namespace tecido
