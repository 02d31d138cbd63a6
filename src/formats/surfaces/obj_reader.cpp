#include <charconv>

#include "base/text.hpp"
#include "formats/element_lists.hpp"
#include "formats/mesh_files.hpp"

namespace tecido {

namespace {

/// Each is written as "vertex/texture/normal", and counts from 1, or backwards from -1.
std::vector<int> read_obj_corners(RecordFile& file, int nodes) {
    std::vector<int> corners;
    while (!file.at_line_end() && !file.rest().starts_with('#')) {
        const std::string_view word = file.word();
        if (word == "\\") {
            file.line();
            continue;
        }
        const std::string_view digits = word.substr(0, word.find('/'));
        int number = 0;
        const char* end = std::from_chars(digits.data(), digits.data() + digits.size(), number).ptr;
        if (end != digits.data() + digits.size() || number == 0 || number > nodes || number < -nodes)
            file.refuse(word, fmt::format("one of the {} vertices above", nodes));
        corners.push_back(number > 0 ? number - 1 : nodes + number);
    }
    return corners;
}

}  // namespace

Mesh read_obj_mesh(const std::filesystem::path& path, const Place& named_at) {
    RecordFile file(path, named_at);
    Mesh mesh;
    std::string group;
    const auto tag = [&] {
        return group.empty() ? 0
                             : mesh.tag_names.try_emplace(group, static_cast<int>(mesh.tag_names.size()) + 1)
                                   .first->second;
    };
    while (file.skip_to_word()) {
        const std::string_view keyword = file.word();
        if (keyword == "v") {
            for (double& coordinate : mesh.points.emplace_back()) coordinate = file.number("a coordinate");
        } else if (keyword == "f") {
            add_face(mesh, read_obj_corners(file, mesh.nodes()), tag(), file);
        } else if (keyword == "l") {
            const std::vector<int> corners = read_obj_corners(file, mesh.nodes());
            for (std::size_t at = 0; at + 1 < corners.size(); ++at)
                mesh.add_element(Shape::line, std::span(corners).subspan(at), tag());
        } else if (keyword == "g" || keyword == "o") {
            group = trim(file.rest().substr(0, file.rest().find('\n')));
        } else if (!keyword.starts_with('#') &&
                   !is_in_list(keyword, "vt vn vp p s mg mtllib usemtl usemap maplib")) {
            file.refuse(keyword, "a vertex, a face or a group");
        }
        file.line();
    }
    return mesh;
}

}  // namespace tecido
