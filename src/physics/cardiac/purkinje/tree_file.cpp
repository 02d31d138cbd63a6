#include <set>

#include "base/log.hpp"
#include "formats/mesh_files.hpp"
#include "physics/cardiac/purkinje/tree.hpp"

namespace tecido {

namespace {

const DataArray* find_scalars(const std::vector<DataArray>& arrays, std::string_view name) {
    const DataArray* found = find_array(arrays, name);
    return found != nullptr && found->components == 1 ? found : nullptr;
}

}  // namespace

TreeFile read_tree_file(const std::filesystem::path& path, const Place& named_at, double unit_mm) {
    if (const FileKind kind = kind_of_file(path); !holds_mesh(kind) || holds_image(kind))
        throw InputError(
            named_at, "{} is no file of lines that tecido reads. Save the tree as .vtk, .vtp or .vtu{}.",
            path.string(), path.extension() == ".k" ? ", as PyAnsys-Heart's conduction_mesh.save does" : "");
    const Mesh mesh = read_mesh(path, named_at, unit_mm);
    // PyAnsys-Heart numbers its branches, and marks its junctions, in these arrays.
    const DataArray* branches = find_scalars(mesh.element_data, "_line-id");
    if (branches == nullptr) branches = find_scalars(mesh.element_data, "tag");
    const DataArray* marks = find_scalars(mesh.node_data, "_is-connected");
    const IndexLists lines =
        mesh.elements_at_nodes([&](int element) { return mesh.shapes[element] == Shape::line; });

    TreeFile file{.tree = {.lines = {.tag_names = mesh.tag_names}}, .marks_junctions = marks != nullptr};
    Tree& tree = file.tree;
    std::map<Point, int> nodes;
    std::set<int> marked;
    for (int point = 0; point < mesh.nodes(); ++point) {
        if (!lines[point].empty() && nodes.try_emplace(mesh.points[point], tree.nodes()).second)
            tree.lines.points.push_back(mesh.points[point]);
        file.node_of_point.push_back(lines[point].empty() ? -1 : nodes.at(mesh.points[point]));
        if (marks != nullptr && marks->values[point] > 0 && !lines[point].empty())
            marked.insert(file.node_of_point.back());
    }
    tree.ends.assign(marked.begin(), marked.end());
    std::set<std::pair<int, int>> edges;
    for (int element = 0; element < mesh.elements(); ++element) {
        if (mesh.shapes[element] != Shape::line) continue;
        const int from = file.node_of_point[mesh.corners_of(element)[0]];
        const int to = file.node_of_point[mesh.corners_of(element)[1]];
        const bool has_branch = branches != nullptr && std::abs(branches->values[element]) < 1e9;
        if (from != to && edges.insert(std::minmax(from, to)).second)
            tree.lines.add_element(
                Shape::line, std::array{from, to},
                has_branch ? static_cast<int>(branches->values[element]) : mesh.tags[element]);
    }
    if (edges.empty())
        throw InputError(
            named_at,
            "{} has no lines. Give the file of the tree itself, not that of its junctions or its heart.",
            path.string());
    if (find_scalars(mesh.node_data, "sigma") != nullptr)
        warn(named_at,
             "its array \"sigma\" is not used, since the whole tree conducts at one velocity. To block a "
             "branch, give block.");
    return file;
}

}  // namespace tecido
