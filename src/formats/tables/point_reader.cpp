#include <algorithm>

#include "base/log.hpp"
#include "base/text.hpp"
#include "formats/mesh_files.hpp"
#include "formats/tables/geometry_tables.hpp"
#include "geometry/cloud/point_survey.hpp"
#include "geometry/mesh/shape_faces.hpp"

namespace tecido {

namespace {

constexpr std::array coordinate_names = {"x", "y", "z"};
constexpr std::array normal_names = {"nx", "ny", "nz"};
constexpr std::string_view example_header = "x [mm],y [mm],z [mm],nx,ny,nz";

double coordinate_unit_mm(const TextTable& table, std::size_t column, std::string_view name,
                          std::optional<double> unit_mm) {
    const Place place = table.heading_place(column);
    const std::optional<Unit> unit = spelt_unit(table.header()[column], place);
    if (!unit && unit_mm) return *unit_mm;
    if (!unit) {
        throw InputError(place,
                         "the coordinates have no unit. Give it in the heading, as in \"{} [mm]\", or as "
                         "geometry.unit.",
                         name);
    }
    const Unit mm = parse_unit("mm");
    if (!unit->converts_to(mm))
        throw InputError(place, "this is {}. Give a length, as in \"{} [mm]\".", describe_dimension(*unit),
                         name);
    return conversion_factor(*unit, mm);
}

/// A coordinate that passed for other data would flatten the points. One of a vector's components is none.
void refuse_hidden_coordinate(const TextTable& table, const std::string& name) {
    const auto words_of = [](const std::string& heading) { return telling_words(plain_name(heading)); };
    const std::optional<std::size_t> x = table.find_column("x");
    for (const std::string& heading : table.header()) {
        std::vector<std::string> sibling = words_of(heading);
        if (std::ranges::count(sibling, name) == 0) continue;
        std::ranges::replace(sibling, name, std::string("x"));
        const auto found = std::ranges::find(table.header(), sibling, words_of);
        if (found != table.header().end() && x != static_cast<std::size_t>(found - table.header().begin()))
            continue;
        throw InputError(
            {table.header_place().file, table.header_place().line, heading},
            "this may be the coordinate {0}. If it is, name it as in \"{0} [mm]\"; if not, give it a "
            "name without {0}.",
            name);
    }
}

void warn_of_unused_columns(const TextTable& table) {
    std::vector<std::string> unused = table.header();
    for (const auto& names : {coordinate_names, normal_names}) {
        for (const char* name : names) {
            if (const std::optional<std::size_t> column = table.find_column(name)) unused[*column].clear();
        }
    }
    std::erase(unused, "");
    if (!unused.empty())
        warn(table.header_place(), "these columns are neither coordinates nor normals, and are skipped: {}.",
             join(unused));
}

/// Refuses points that fill no area or volume.
PointCloud cloud_of(std::vector<Point> points_mm, const std::string& file) {
    const int dimension =
        std::ranges::all_of(points_mm, [](const Point& point) { return point[2] == 0; }) ? 2 : 3;
    const int spanned = spanned_dimension(points_mm);
    if (spanned < 2) {
        throw InputError({file},
                         "all points lie on one line through {}. Give points that fill an area or a volume.",
                         format_point(points_mm[0]));
    }
    if (spanned < dimension) {
        throw InputError(
            {file},
            "all points lie in one plane through {}. Give points that fill a volume, or for a sheet "
            "move them into the plane z = 0.",
            format_point(points_mm[0]));
    }
    return {dimension, std::move(points_mm)};
}

std::string count_outer(const std::vector<Vector>& normals) {
    return format_count(static_cast<double>(std::ssize(normals) - std::ranges::count(normals, Vector{})));
}

/// All zero if the table has none.
std::vector<Vector> read_normals(const TextTable& table, int dimension) {
    std::vector<Vector> normals(table.rows());
    if (std::ranges::none_of(normal_names,
                             [&](const char* name) { return table.find_column(name).has_value(); }))
        return normals;
    for (int axis = 0; axis < 3; ++axis) {
        if (axis >= dimension && !table.find_column(normal_names[axis])) continue;
        const std::size_t column = table.required_column(normal_names[axis], example_header);
        const std::vector<double> values = table.numbers(column);
        for (std::size_t row = 0; row < values.size(); ++row) {
            normals[row][axis] = values[row];
            if (axis < dimension || values[row] == 0) continue;
            throw InputError(
                table.place_of(row, column),
                "every z is 0, so normals must lie in that plane. Give the normal of the outline, "
                "and 0 at inner points.");
        }
    }
    for (Vector& normal : normals) {
        const double length = std::hypot(normal[0], normal[1], normal[2]);
        for (double& part : normal) part = length > 0 ? part / length : 0;
    }
    return normals;
}

/// Such normals would turn every flux round.
void warn_of_inward_normals(const TextTable& table, const PointCloud& cloud, const PointSurvey& survey) {
    std::vector<int> rows;
    for (int row = 0; row < std::ssize(cloud.normals); ++row) {
        if (dot(cloud.normals[row], survey.inwards(row)) > 0.15) rows.push_back(row);
    }
    if (rows.empty()) return;
    warn({table.header_place().file, table.line_of(rows[0])},
         "the normal at {} seems to point into the cloud ({} of {} do). Normals should point outwards, and "
         "be 0 at inner points.",
         format_point(cloud.points_mm[rows[0]]), format_count(static_cast<double>(rows.size())),
         count_outer(cloud.normals));
}

PointCloud read_point_table(const std::filesystem::path& path, const Place& named_at,
                            std::optional<double> unit_mm) {
    const TextTable table(path, named_at, {"x", "y", "z"});
    for (const char* name : {"x", "y"}) static_cast<void>(table.required_column(name, example_header));
    table.require_rows("point");
    PointCloud cloud = cloud_of(read_coordinates(table, unit_mm), path.string());
    cloud.normals = read_normals(table, cloud.dimension);
    warn_of_unused_columns(table);
    const PointSurvey survey(cloud.points_mm, cloud.dimension);
    if (const auto repeat = survey.first_repeat()) {
        const auto [row, original] = *repeat;
        throw InputError(
            {path.string(), table.line_of(row)},
            "the point {} repeats that on line {}. Remove one; at a corner, give the mean normal.",
            format_point(cloud.points_mm[row]), table.line_of(original));
    }
    cloud.spacings_mm = survey.spacings_mm();
    if (std::ranges::count(cloud.normals, Vector{}) < std::ssize(cloud.normals)) {
        warn_of_inward_normals(table, cloud, survey);
        return cloud;
    }
    cloud.normals = survey.find_normals();
    warn({path.string()},
         "there are no normals, so the boundary is guessed from the points: {} lie on it. Narrow gaps and "
         "inner corners may be missed. To be sure, add the columns {}, with 0 at inner points.",
         count_outer(cloud.normals), cloud.dimension == 2 ? "nx and ny" : "nx, ny and nz");
    return cloud;
}

PointCloud read_mesh_nodes(const std::filesystem::path& path, const Place& named_at,
                           std::optional<double> unit_mm) {
    if (!unit_mm && kind_of_file(path) == FileKind::carp) unit_mm = 1e-3;
    const Mesh mesh = read_mesh(path, named_at, unit_mm.value_or(1));
    if (!unit_mm) {
        throw InputError(named_at,
                         "{} does not state its length unit. Give it as geometry.unit, as in unit = \"mm\".",
                         path.string());
    }
    if (mesh.points.empty())
        throw InputError({path.string()}, "the file has no nodes. Export the mesh again.");
    PointCloud cloud = cloud_of(mesh.points, path.string());
    const PointSurvey survey(cloud.points_mm, cloud.dimension);
    if (const auto repeat = survey.first_repeat()) {
        const auto [node, original] = *repeat;
        throw InputError({path.string()},
                         "nodes {} and {}, counted from 0, are both at {}. Merge them, as ParaView's Clean "
                         "to Grid filter does.",
                         original, node, format_point(cloud.points_mm[node]));
    }
    cloud.spacings_mm = survey.spacings_mm();

    const std::vector<std::optional<Vector>> known = mesh_normals(mesh, cloud.dimension);
    const std::int64_t loose = std::ranges::count(known, std::optional<Vector>());
    const std::string_view bulk = cloud.dimension == 2 ? "triangle or quadrilateral" : "solid element";
    std::vector<bool> is_used(mesh.nodes());
    for (const int node : mesh.corners) is_used[node] = true;
    if (loose == mesh.nodes() && std::ranges::count(is_used, false) == 0) {
        throw InputError({path.string()}, "the mesh has no {}, so its nodes fill no {}. Mesh its inside too.",
                         bulk, cloud.dimension == 2 ? "area" : "volume");
    }
    cloud.normals = loose > 0 ? survey.find_normals() : std::vector<Vector>(known.size());
    for (std::size_t node = 0; node < known.size(); ++node)
        cloud.normals[node] = known[node].value_or(cloud.normals[node]);
    if (loose > 0) {
        warn({path.string()},
             "for nodes that are corners of no {} ({} of them), the boundary is guessed from the points. "
             "Narrow gaps and inner corners may be missed. To be sure, give a table with normals.",
             bulk, format_count(static_cast<double>(loose)));
        return cloud;
    }
    for (int element = 0; element < mesh.elements(); ++element) {
        const auto [shape, nodes] = true_element(mesh, element);
        if (dimension_of(shape) < cloud.dimension) continue;
        if (corner_count(shape) != cloud.dimension + 1) {
            cloud.simplices = {};
            break;
        }
        std::copy_n(nodes.begin(), corner_count(shape), cloud.simplices.emplace_back().begin());
    }
    return cloud;
}

}  // namespace

std::vector<Point> read_coordinates(const TextTable& table, std::optional<double> unit_mm) {
    std::vector<Point> points(table.rows());
    for (int axis = 0; axis < 3; ++axis) {
        const std::optional<std::size_t> column = table.find_column(coordinate_names[axis]);
        if (!column) {
            refuse_hidden_coordinate(table, coordinate_names[axis]);
            continue;
        }
        const double factor = coordinate_unit_mm(table, *column, coordinate_names[axis], unit_mm);
        const std::vector<double> values = table.numbers(*column);
        for (std::size_t row = 0; row < points.size(); ++row) {
            points[row][axis] = factor * values[row];
            if (!(std::abs(points[row][axis]) < 1e30))
                throw InputError(table.place_of(row, *column), "{} is too large. Correct it.", values[row]);
        }
    }
    return points;
}

PointCloud read_points(const std::filesystem::path& path, const Place& named_at,
                       std::optional<double> unit_mm) {
    const FileKind kind = kind_of_file(path);
    if (kind == FileKind::alg || holds_image(kind))
        throw InputError(named_at, "{} holds voxels, not points. Give a table of points, or a mesh.",
                         path.string());
    return (holds_mesh(kind) ? read_mesh_nodes : read_point_table)(path, named_at, unit_mm);
}

}  // namespace tecido
