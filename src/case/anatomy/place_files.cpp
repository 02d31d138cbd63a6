#include "case/anatomy/place_files.hpp"

#include "base/files.hpp"
#include "base/inputs.hpp"
#include "base/text.hpp"
#include "case/anatomy/anatomy_fields.hpp"
#include "case/anatomy/data.hpp"
#include "formats/carp/carp_reader.hpp"
#include "formats/images/image_volume.hpp"
#include "formats/tables/geometry_tables.hpp"
#include "formats/tables/table_lines.hpp"

namespace tecido {

namespace {

/// Of a list, whose rows may each become a name.
constexpr std::size_t most_listed_rows = 10'000'000;
constexpr std::size_t most_named_rows = 100'000;

bool is_bookkeeping(const DataArray& array) {
    const std::string name = lower_case(array.name);
    return name.starts_with("vtk") ||
           is_in_list(name,
                      "globalnodeid globalelementid globalelementid2 modelfaceid modelregionid capid "
                      "globalboundarypoints globalboundarycells activecells badtriangle freeedge pointids "
                      "cellids ids normals tcoords");
}

/// Meshers give a surface the tags of the solid that it was cut from, or one value throughout.
bool only_marks(const DataArray& array) {
    return is_in_list(lower_case(array.name),
                      "tag tags elemtag gmsh:physical gmsh:geometrical cellentityids") ||
           (!array.values.empty() &&
            std::equal(array.values.begin() + array.components, array.values.end(), array.values.begin()));
}

/// openCARP keeps electrodes and landmarks in a .pts without elements.
bool is_lone_point_file(std::filesystem::path path) {
    return path.extension() == ".pts" && !input_exists(path.replace_extension(".elem")) &&
           !input_exists(path.replace_extension(".belem"));
}

void require_rows_within(std::size_t rows, std::size_t most, const DataFileKeys& keys,
                         std::string_view what) {
    if (rows > most)
        throw InputError(keys.file->place, "the list has {} {}. Give at most {}.", rows, what, most);
}

/// Rows of one node, or of two or three coordinates. Empty if the first is a header.
std::optional<PlaceList> read_bare_list(const DataFileKeys& keys, double unit_mm) {
    const std::string text = read_text_file(keys.path, keys.file->place);
    std::optional<FieldSplitter> splitter;
    std::size_t columns = 0;
    PlaceList list;
    for (TableLines lines(text, keys.path.string()); lines.next();) {
        if (lines.is_comment()) continue;
        const Place place{keys.path.string(), lines.number()};
        if (!splitter) {
            const auto* separator = std::ranges::find_if(";\t, ", [&](char each) {
                return each == ' ' || trim(lines.text()).find(each) != std::string_view::npos;
            });
            splitter.emplace(*separator);
        }
        const std::span<const std::string_view> fields = splitter->split(lines.text(), 1);
        if (columns == 0 && !std::ranges::all_of(fields, [](auto field) {
                return number_with_either_mark(field).has_value();
            }))
            return std::nullopt;
        if (columns == 0) columns = fields.size();
        if (fields.size() > 3 || fields.size() != columns)
            throw InputError(place,
                             "the row has {} numbers. Give a node, or x, y and z, in every row, or name the "
                             "columns in a header.",
                             fields.size());
        Point numbers = {};
        std::ranges::transform(fields, numbers.begin(),
                               [](auto field) { return number_with_either_mark(field).value_or(NAN); });
        if (!(length_of(numbers) < 1e30)) throw InputError(place, "a value is no finite number. Correct it.");
        if (columns == 1) {
            list.nodes.emplace_back(numbers[0], place);
        } else {
            list.points_mm.push_back(times(unit_mm, numbers));
        }
        require_rows_within(list.nodes.size() + list.points_mm.size(), most_listed_rows, keys,
                            "rows or more");
    }
    return columns > 0 ? std::optional(std::move(list)) : std::nullopt;
}

/// The labelled voxels as solids, each row of one label as one, with the labels as tags.
Mesh solids_of_image(const DataFileKeys& keys, double unit_mm) {
    keys.array.refuse_if_given("an image's place is its labels. Choose them with tags.");
    const LabelImage image = labels_of(read_image_volumes(keys.path, keys.file->place).front());
    Mesh mesh{.tag_names = image.label_names};
    for (const LabelRun& run : image.runs) {
        std::array<int, most_corners> corners = {};
        for (int corner = 0; corner < most_corners; ++corner) {
            Vector indices = indices_in_box(image.placement, run.first);
            add_times(indices, 0.5,
                      {(corner + 1) / 2 % 2 == 0 ? -1.0 : 2.0 * run.length - 1, corner % 4 < 2 ? -1.0 : 1.0,
                       corner < 4 ? -1.0 : 1.0});
            corners.at(corner) = mesh.nodes();
            mesh.points.push_back(times(unit_mm, image.placement.position(indices)));
        }
        mesh.add_element(Shape::hexahedron, corners, run.label);
    }
    return mesh;
}

bool stands_alone_as_a_condition(const Setting& table, const std::string& name) {
    return std::ranges::any_of(table.members, [&](const auto& member) {
        return (member.first == "where" && trim(member.second.text) == name) ||
               stands_alone_as_a_condition(member.second, name);
    });
}

}  // namespace

DataFileKeys::DataFileKeys(Setting& entry, const std::filesystem::path& folder)
    : Section(entry), path(read_path(file.required(R"("values.dat")"), folder)) {
    TECIDO_KEYS(*this, place);
    if (!is_place()) return;
    if (place && !as_flag(*place))
        throw InputError(place->place,
                         "a table, or a file with tags chosen, can only be a place. Remove this.");
    if (is_list() && kind != FileKind::carp_values && kind != FileKind::unknown)
        throw InputError(file->place,
                         "a file of this kind cannot be a place. Give a mesh or a list of points.");
    unit.refuse_if_given(
        "a place has no values. Remove this, or give the unit of its positions as length_unit.");
    if (is_list()) array.refuse_if_given("a list has no arrays. Remove this.");
}

bool DataFileKeys::is_place() const {
    const Key marked = peek("place");
    return (marked && as_flag(*marked)) || peek("tags") ||
           is_in_list(lower_case(path.extension().string()), ".csv .tsv .xyz") || is_lone_point_file(path);
}

int highest_dimension(const Mesh& mesh) {
    int highest = 0;
    for (const Shape shape : mesh.shapes) highest = std::max(highest, dimension_of(shape));
    return highest;
}

bool is_only_a_place(const SpatialRoot& root, const std::string& name, const DataFileKeys& keys,
                     const Mesh& file, int dimension) {
    if (keys.unit || keys.peek("place")) return false;
    const bool is_thin = file.elements() > 0 && highest_dimension(file) < dimension;
    // Spread over the geometry, values that are nowhere 0 would be a condition that always holds.
    const auto is_condition = [&](const char* key) {
        return root.peek(key) && stands_alone_as_a_condition(*root.peek(key), name);
    };
    const bool selects =
        is_thin && !keys.array &&
        std::ranges::any_of(std::array{"stimulus", "region", "ventricles", "ground", "boundary"},
                            is_condition);
    const bool has_one_array = file.node_data.size() + file.element_data.size() == 1;
    bool has_chosen = false;
    for (const auto* arrays : {&file.node_data, &file.element_data}) {
        for (const DataArray& array : *arrays) {
            if (keys.array && array.name != keys.array->text) continue;
            const bool is_mask =
                (has_one_array || array.name == name) && std::ranges::count(array.values, 0.0) > 0;
            if (!is_bookkeeping(array) && !(selects && !is_mask) &&
                !(is_thin && !keys.array && only_marks(array)))
                return false;
            has_chosen = true;
        }
    }
    return !keys.array || (has_chosen && is_thin);
}

PlaceList read_place_list(const DataFileKeys& keys, std::optional<double> unit_mm, int axes) {
    if (keys.length_unit) unit_mm = read_length_unit(keys.length_unit);
    if (std::optional<PlaceList> bare = read_bare_list(keys, unit_mm.value_or(1))) return std::move(*bare);
    constexpr std::string_view example = "name,x [mm],y [mm],z [mm]";
    const TextTable table(keys.path, keys.file->place, {"name", "x", "y", "z", "node"});
    table.require_rows("point");
    require_rows_within(table.rows(), most_listed_rows, keys, "rows");
    PlaceList list;
    if (const auto column = table.find_column("node"); column && !table.find_column("x")) {
        for (const double node : table.numbers(*column))
            list.nodes.emplace_back(node, table.place_of(list.nodes.size(), *column));
        return list;
    }
    for (int axis = 0; axis < axes; ++axis) {
        const std::size_t column = table.required_column(std::string_view("xyz").substr(axis, 1), example);
        if (!unit_mm && !spelt_unit(table.header()[column], table.heading_place(column)))
            throw InputError(table.heading_place(column),
                             "the coordinates have no unit. Give it in the header, as in \"{}\", or as the "
                             "entry's length_unit.",
                             example);
    }
    list.points_mm = read_coordinates(table, unit_mm);
    for (const char* heading : {"name", "label"}) {
        const std::optional<std::size_t> column = table.find_column(heading);
        if (!column || !list.names.empty()) continue;
        require_rows_within(table.rows(), most_named_rows, keys, "named rows");
        list.names = table.texts(*column);
    }
    return list;
}

DataArray set_of_nodes(const PlaceList& list, std::size_t nodes) {
    DataArray set{.values = std::vector<double>(nodes), .kind = DataArray::Kind::set};
    for (const auto& [node, place] : list.nodes) {
        if (!(node >= 0 && node < static_cast<double>(nodes) && node == std::floor(node)))
            throw InputError(place, "the geometry has no node {}. Give whole numbers from 0 to {}.", node,
                             nodes - 1);
        set.values[static_cast<std::size_t>(node)] = 1;
    }
    return set;
}

Mesh read_place_mesh(const DataFileKeys& keys, double unit_mm) {
    unit_mm = read_length_unit(keys.length_unit).value_or(unit_mm);
    Mesh mesh;
    if (is_lone_point_file(keys.path)) {
        mesh.points = read_carp_points(keys.path, keys.file->place);
        for (Point& point : mesh.points) point = times(unit_mm, point);
    } else if (holds_image(keys.kind)) {
        mesh = solids_of_image(keys, unit_mm);
    } else {
        mesh = read_mesh(keys.path, keys.file->place, unit_mm);
    }
    if (mesh.points.empty()) throw InputError(keys.file->place, "the file has no points. Export it again.");
    if (!keys.tags) return mesh;
    keys.array.refuse_if_given("the tags choose the place already. Remove one.");
    const std::set<int> tags = read_tags(*keys.tags, {mesh.tags.begin(), mesh.tags.end()}, mesh.tag_names);
    Mesh chosen{.points = mesh.points};
    for (int element = 0; element < mesh.elements(); ++element) {
        if (tags.contains(mesh.tags[element]))
            chosen.add_element(mesh.shapes[element], mesh.corners_of(element));
    }
    return chosen;
}

}  // namespace tecido
