#include "base/inputs.hpp"
#include "base/log.hpp"
#include "formats/element_lists.hpp"
#include "formats/mesh_files.hpp"

namespace tecido {

namespace {

constexpr int most_tetgen_attributes = 1000;

/// Lines of numbers, with comments from "#" on. Chaste may end the first with "BIN", and then packs the rest
/// without the records' numbers and the nodes' markers.
class TetgenFile : public RecordFile {
public:
    TetgenFile(std::filesystem::path path, const char* ending, const Place& named_at)
        : RecordFile(path.replace_extension(ending), named_at) {
        skip_comments();
        if (rest().substr(0, rest().find_first_of("#\n")).find("BIN") != std::string_view::npos)
            use_binary(std::endian::little);
        count_ = integer("the number of lines", 0, most_records);
    }

    [[nodiscard]] bool has_more() {
        return !at_line_end() && !rest().starts_with('#') && peek_word() != "BIN";
    }
    int optional_count(std::string_view what, int highest, int fallback) {
        return has_more() ? static_cast<int>(integer(what, 0, highest)) : fallback;
    }

    /// Goes to the next record, if the header announces one more.
    bool next(std::string_view what) {
        if (index_ == 0 || !is_binary()) line();
        if (!is_binary() || index_ == count_) skip_comments();
        if (index_ == count_) {
            end_file(count_, what);
            return false;
        }
        begin_record(index_++, count_, what);
        return true;
    }

    /// The corners come first among an element's nodes.
    std::array<int, 10> nodes(int count, int first, const Mesh& mesh) {
        if (!is_binary()) integer("an element's number", 0, most_records);
        std::array<int, 10> all = {};
        for (int& node : std::span(all).first(count))
            node = static_cast<int>(whole<std::uint32_t>("a node", first, first + mesh.nodes() - 1)) - first;
        return all;
    }

private:
    void skip_comments() {
        while (skip_to_word() && rest().starts_with('#')) line();
    }

    std::int64_t count_ = 0;
    std::int64_t index_ = 0;
};

/// Gives the number of the first node, which is 0 or 1, and the dimension.
std::pair<int, int> read_tetgen_nodes(TetgenFile file, Mesh& mesh) {
    const int dimension = file.has_more() ? static_cast<int>(file.integer("the dimension", 1, 3)) : 3;
    const int attributes = file.optional_count("the number of attributes", most_tetgen_attributes, 0);
    for (int at = 1; at <= attributes; ++at) mesh.node_data.push_back({fmt::format("node_attribute{}", at)});
    const bool has_markers = file.optional_count("the number of markers", 1, 0) == 1 && !file.is_binary();
    if (has_markers) mesh.node_data.push_back({"marker"});
    std::int64_t first = 0;
    while (file.next("nodes")) {
        if (!file.is_binary()) {
            const std::int64_t number =
                file.integer("a node's number", 0, mesh.points.empty() ? 1 : RecordFile::most_records);
            if (mesh.points.empty()) first = number;
            if (number != first + mesh.nodes())
                file.refuse(std::to_string(number), fmt::format("the number {}", first + mesh.nodes()));
        }
        for (double& coordinate : std::span(mesh.points.emplace_back()).first(dimension))
            coordinate = file.finite_real<double>("a coordinate");
        for (DataArray& array : std::span(mesh.node_data).first(attributes))
            array.values.push_back(file.any_real<double>("an attribute"));
        if (has_markers)
            mesh.node_data.back().values.push_back(file.has_more() ? file.number("a marker") : 0);
    }
    return {static_cast<int>(first), dimension};
}

bool is_tetgen_tag(double value) { return value == std::floor(value) && std::abs(value) < 2e9; }

/// Says whether the elements are quadratic.
bool read_tetgen_elements(TetgenFile file, int first, int dimension, Mesh& mesh) {
    const int nodes = file.optional_count("the number of an element's nodes", 10, dimension + 1);
    if (nodes < 2 || (nodes > 4 && nodes != 6 && nodes != 10) || (nodes == 4 && dimension < 3))
        file.refuse(std::to_string(nodes), "the number of nodes of a line, a triangle or a tetrahedron");
    const Shape shape = nodes == 2 || dimension == 1 ? Shape::line
                        : nodes % 3 == 0             ? Shape::triangle
                                                     : Shape::tetrahedron;
    const int attributes = file.optional_count("the number of attributes", most_tetgen_attributes, 0);
    for (int at = 1; at <= attributes; ++at) mesh.element_data.push_back({fmt::format("attribute{}", at)});
    while (file.next("elements")) {
        mesh.add_element(shape, file.nodes(nodes, first, mesh));
        for (DataArray& array : mesh.element_data)
            array.values.push_back(file.any_real<double>("an attribute"));
    }
    // TetGen puts the region last.
    if (attributes > 0 && std::ranges::all_of(mesh.element_data.back().values, is_tetgen_tag))
        std::ranges::transform(mesh.element_data.back().values, mesh.tags.begin(),
                               [](double tag) { return static_cast<int>(tag); });
    if (nodes > corner_count(shape)) warn({file.name()}, "elements of higher order keep only their corners.");
    return nodes > corner_count(shape);
}

void read_tetgen_faces(TetgenFile file, int first, bool is_quadratic, Mesh& mesh) {
    if (file.optional_count("the number of markers", 1, 0) == 0) return;
    while (file.next("faces")) {
        const auto nodes =
            file.nodes(is_quadratic && (file.is_binary() || file.words_left() > 7) ? 6 : 3, first, mesh);
        const double marker = file.finite_real<double>("a face's marker");
        if (marker != 0 && is_tetgen_tag(marker))
            mesh.add_element(Shape::triangle, nodes, static_cast<int>(marker));
    }
    for (DataArray& array : mesh.element_data) array.values.resize(mesh.elements(), std::nan(""));
    separate_tags_by_dimension(mesh, file.name());
}

}  // namespace

Mesh read_tetgen_mesh(const std::filesystem::path& path, const Place& named_at) {
    Mesh mesh;
    const auto [first, dimension] = read_tetgen_nodes({path, ".node", named_at}, mesh);
    const bool is_quadratic = read_tetgen_elements({path, ".ele", named_at}, first, dimension, mesh);
    const bool is_solid = mesh.elements() > 0 && mesh.shapes[0] == Shape::tetrahedron;
    if (is_solid && input_exists(std::filesystem::path(path).replace_extension(".face")))
        read_tetgen_faces({path, ".face", named_at}, first, is_quadratic, mesh);
    return mesh;
}

}  // namespace tecido
