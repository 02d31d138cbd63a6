#include "case/anatomy/anatomy_fields.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/log.hpp"
#include "base/text.hpp"
#include "case/section.hpp"
#include "geometry/tag_arrays.hpp"

namespace tecido {

namespace {

/// `value(item)` for the image's voxels.
template <class Value>
Source from_image(const std::shared_ptr<const IndexedImage>& image, const Value& value,
                  double elsewhere = NAN) {
    return [image, value, elsewhere](const Site& site) -> double {
        const int item = image->item_of_voxel[site.node];
        return item < 0 ? elsewhere : value(item);
    };
}

bool is_by_node(const Mesh& mesh, const DataArray& array) {
    return std::ranges::any_of(mesh.node_data, [&](const DataArray& each) { return &each == &array; });
}

Source source_of(const Anatomy& anatomy, const DataArray& array, int component) {
    if (anatomy.image) {
        return from_image(
            anatomy.image,
            [&array, component](std::size_t item) {
                return array.values[item * array.components + component];
            },
            array.kind == DataArray::Kind::set ? 0 : NAN);
    }
    if (!is_by_node(anatomy.mesh->mesh(), array))
        return from_elements(anatomy.mesh, component_of(array, component));
    if (array.kind == DataArray::Kind::set)
        return from_node_set(anatomy.mesh, {array.values.begin(), array.values.end()});
    return from_nodes(anatomy.mesh, component_of(array, component));
}

Source tagged_cells(const Anatomy& anatomy, const DataArray& array, const Setting& list) {
    std::set<int> present;
    for (const double tag : array.values) present.insert(static_cast<int>(std::clamp(tag, -2e9, 2e9)));
    const std::set<int> tags = read_tags(list, present, {});
    const std::set<double> wanted(tags.begin(), tags.end());
    return
        [wanted, tag = source_of(anatomy, array, 0)](const Site& site) { return wanted.contains(tag(site)); };
}

Source tagged_voxels(const std::shared_ptr<const IndexedImage>& image, const Setting& list) {
    const std::set<int> tags = read_tags(list, tags_present(image->tags, image->data), image->tag_names);
    const auto is_tagged = std::make_shared<std::vector<bool>>(items_tagged(image->tags, image->data, tags));
    return from_image(image, [is_tagged](int item) -> bool { return (*is_tagged)[item]; }, 0);
}

}  // namespace

std::string name_in_expressions(std::string_view name) {
    std::string result(name);
    std::ranges::replace_if(result, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
    return result;
}

std::vector<const DataArray*> arrays_of(const Anatomy& anatomy) {
    std::vector<const DataArray*> arrays;
    const auto add = [&](const std::vector<DataArray>& list) {
        for (const DataArray& array : list) arrays.push_back(&array);
    };
    if (anatomy.image) add(anatomy.image->data);
    if (anatomy.mesh) {
        add(anatomy.mesh->mesh().element_data);
        add(anatomy.mesh->mesh().node_data);
    }
    return arrays;
}

void provide_data(const Anatomy& anatomy, FieldReader& fields) {
    // The fields of other runs go first, so that they take the place of any arrays of the same names.
    for (const auto& [name, data] : anatomy.runs) fields.provide(name, [copy = data] { return copy; });
    if (anatomy.image) {
        fields.provide("tag", [image = anatomy.image] {
            return NamedData{from_image(image, [own = image.get()](int item) { return own->tags[item]; })};
        });
    } else if (anatomy.kind == Anatomy::Kind::mesh) {
        fields.provide("tag", [tissue = anatomy.mesh] {
            return NamedData{from_elements(tissue, {tissue->mesh().tags.begin(), tissue->mesh().tags.end()})};
        });
    }
    for (const DataArray* array : arrays_of(anatomy)) {
        const bool is_hidden = array->name == "tag" ? anatomy.kind == Anatomy::Kind::mesh &&
                                                          is_by_node(anatomy.mesh->mesh(), *array)
                                                    : !is_free_name(name_in_expressions(array->name));
        if (is_hidden) {
            warn(anatomy.size_place,
                 "the array \"{}\" cannot go by that name in expressions. To use it, give it another.",
                 array->name);
        }
        for (int component = 0; component < array->components; ++component) {
            const std::string ending = array->components == 1   ? ""
                                       : array->components == 3 ? fmt::format("_{}", "xyz"[component])
                                                                : fmt::format("_{}", component + 1);
            fields.provide(name_in_expressions(array->name) + ending, [anatomy, array, component] {
                return NamedData{source_of(anatomy, *array, component), array->unit,
                                 array->kind == DataArray::Kind::set};
            });
        }
    }
}

bool is_usual_name(std::string_view name, std::string_view key) {
    const char* names = key == "fibre" ? "fibre fibres fiber fibers f0 fiberorientation fiber_orientation"
                                       : "sheet sheets s0";
    return (key == "fibre" || key == "sheet") && is_in_list(lower_case(name), names);
}

std::vector<Field> direction_from_data(const Anatomy& anatomy, const Setting& name) {
    std::vector<std::string> known;
    for (const DataArray* array : arrays_of(anatomy)) {
        if (array->components != 3) continue;
        known.push_back(array->name);
        if (name_in_expressions(array->name) != name_in_expressions(name.text)) continue;
        if (const auto bad =
                std::ranges::find_if_not(array->values, [](double value) { return std::isfinite(value); });
            bad != array->values.end()) {
            throw InputError(name.place,
                             "the array \"{}\" is not finite at its item {}, counted from 0. Correct the "
                             "file; a zero vector means no direction.",
                             array->name, (bad - array->values.begin()) / 3);
        }
        std::shared_ptr<const DataArray> by_element(anatomy.mesh, array);
        if (anatomy.mesh && is_by_node(anatomy.mesh->mesh(), *array))
            by_element = std::make_shared<DataArray>(directions_by_element(anatomy.mesh->mesh(), *array));
        std::vector<Field> components;
        for (std::size_t axis = 0; axis < 3; ++axis) {
            const Source of_element = [by_element, axis](const Site& site) {
                return by_element->values[std::size_t{3} * site.element + axis];
            };
            components.push_back(Field::from_source(
                anatomy.image ? source_of(anatomy, *array, static_cast<int>(axis)) : of_element, name.place));
        }
        return components;
    }
    throw InputError(name.place, "the geometry has no vectors called \"{}\". {}", name.text,
                     known.empty() ? "Read them from a file under [data], or give a list such as [1, 0, 0]."
                                   : suggestion(name.text, known, fmt::format("It has: {}.", join(known))));
}

std::set<int> read_tags(const Setting& list, const std::set<int>& present,
                        const std::map<std::string, int>& names) {
    std::set<int> tags;
    for (const Setting& item : as_list(list, 1, 100000)) {
        const bool is_name = item.kind == Setting::Kind::text;
        const auto named = names.find(item.text);
        const auto tag = is_name ? (named == names.end() ? 0 : named->second)
                                 : static_cast<int>(as_integer(item, -2'000'000'000, 2'000'000'000));
        tags.insert(tag);
        if (present.contains(tag) && (!is_name || named != names.end())) continue;
        std::vector<std::string> known;
        for (auto each = present.begin(); each != present.end() && known.size() < 40; ++each) {
            const auto name =
                std::ranges::find_if(names, [&](const auto& entry) { return entry.second == *each; });
            known.push_back(name == names.end() ? std::to_string(*each)
                                                : fmt::format("{} (\"{}\")", *each, name->first));
        }
        throw InputError(list.place, "the geometry has no tag {}. Choose from {}.",
                         is_name ? "\"" + item.text + "\"" : std::to_string(tag), join(known));
    }
    return tags;
}

Field where_tagged(const Anatomy& anatomy, const Setting& list, Border border) {
    if (anatomy.image) return Field::from_source(tagged_voxels(anatomy.image, list), list.place);
    if (anatomy.kind == Anatomy::Kind::mesh) {
        const Mesh& mesh = anatomy.mesh->mesh();
        const std::set<int> tags =
            read_tags(list, tags_present(mesh.tags, mesh.element_data), mesh.tag_names);
        return Field::from_source(from_tags(anatomy.mesh, tags, border), list.place);
    }
    // A network's tags are those of its cells.
    const DataArray* array = anatomy.mesh ? find_array(anatomy.mesh->mesh().node_data, "tag") : nullptr;
    if (array == nullptr)
        throw InputError(list.place, "{} Give a condition, as in where = \"x < 1 [mm]\".",
                         anatomy.cloud
                             ? "a cloud has no tags, though geometry.type = \"mesh\" keeps those of its file."
                             : "this geometry has no tags.");
    return Field::from_source(tagged_cells(anatomy, *array, list), list.place);
}

int dimension_of(const Anatomy& anatomy) {
    if (!anatomy.mesh) return anatomy.shape.dimension;
    int highest = 1;
    for (int node = 0; node < anatomy.mesh->mesh().nodes(); ++node)
        highest = std::max(highest, anatomy.mesh->dimension_at(node));
    return highest;
}

Grain grain_of(const Anatomy& anatomy) {
    if (anatomy.myocytes)
        return [layout = anatomy.myocytes](const Site& site) { return layout->myocyte[site.node]; };
    return [](const Site& site) { return site.element < 0 ? site.node : -1 - site.element; };
}

}  // namespace tecido
