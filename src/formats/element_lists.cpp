#include "formats/element_lists.hpp"

#include "base/log.hpp"
#include "formats/gmsh/gmsh_listing.hpp"
#include "formats/vtk/vtk_mesh_builder.hpp"

namespace tecido {

void add_face(Mesh& mesh, std::span<const int> corners, int tag, const RecordFile& file) {
    if (corners.size() < 3 || corners.size() > most_polygon_corners) {
        throw InputError(file.record_place(), "a face has {} corners. Give from 3 to {}.", corners.size(),
                         most_polygon_corners);
    }
    if (corners.size() <= 4) {
        mesh.add_element(corners.size() == 3 ? Shape::triangle : Shape::quadrilateral, corners, tag);
        return;
    }
    const auto triangles = polygon_triangles(mesh.points, corners);
    if (triangles.empty())
        throw InputError(file.record_place(), "a face crosses itself or has no area. Correct or remove it.");
    for (const auto& triangle : triangles) mesh.add_element(Shape::triangle, triangle, tag);
}

void separate_tags_by_dimension(Mesh& mesh, const std::string& file_name) {
    std::map<GmshListing::Key, int> tag_of;
    const auto group = [&](int element) {
        return std::pair(dimension_of(mesh.shapes[element]), mesh.tags[element]);
    };
    for (int element = 0; element < mesh.elements(); ++element) tag_of[group(element)];
    const std::string changes = choose_distinct_tags(tag_of);
    if (changes.empty()) return;
    warn({file_name}, "tags of different dimensions share numbers, so {}.", changes);
    for (int element = 0; element < mesh.elements(); ++element)
        mesh.tags[element] = tag_of.at(group(element));
}

}  // namespace tecido
