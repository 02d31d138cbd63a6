#include "base/text.hpp"
#include "formats/input_file.hpp"
#include "formats/mesh_files.hpp"
#include "geometry/mesh/welding.hpp"

namespace tecido {

namespace {

constexpr std::size_t stl_title_bytes = 80;
constexpr std::size_t stl_facet_bytes = 50;

void read_stl_corner(RecordFile& file, Mesh& mesh) {
    for (double& coordinate : mesh.points.emplace_back())
        coordinate = file.finite_real<float>("a coordinate");
}

void add_stl_facet(Mesh& mesh, int tag) {
    mesh.add_element(Shape::triangle, std::array{mesh.nodes() - 3, mesh.nodes() - 2, mesh.nodes() - 1}, tag);
}

Mesh read_binary_stl(RecordFile& file) {
    file.use_binary(std::endian::little);
    file.take(stl_title_bytes, "the title's letters");
    const std::int64_t count =
        file.whole<std::uint32_t>("the number of facets", 0, RecordFile::most_records / 3);
    if (const std::int64_t room = static_cast<std::int64_t>(file.rest().size() / stl_facet_bytes);
        room != count) {
        throw InputError(
            file.record_place(stl_title_bytes),
            "as binary STL it announces {} facets, but has room for {}. Copy or export it again.", count,
            room);
    }
    Mesh mesh;
    for (std::int64_t facet = 0; facet < count; ++facet) {
        file.take(12, "a normal's numbers");
        for (int corner = 0; corner < 3; ++corner) read_stl_corner(file, mesh);
        file.take(2, "a facet's attributes");
        add_stl_facet(mesh, 0);
    }
    return mesh;
}

Mesh read_text_stl(RecordFile& file) {
    const auto accept = [&](std::string_view keyword) {
        file.skip_to_word();
        return lower_case(file.peek_word()) == keyword && !file.word().empty();
    };
    const auto expect = [&](std::string_view keyword) {
        if (!accept(keyword)) file.refuse(file.word(), fmt::format("\"{}\"", keyword));
    };
    Mesh mesh;
    int solids = 0;
    while (file.skip_to_word()) {
        expect("solid");
        const std::string_view name = trim(file.line());
        const int tag =
            name.empty() ? ++solids : mesh.tag_names.try_emplace(std::string(name), ++solids).first->second;
        while (!accept("endsolid")) {
            expect("facet");
            // The normal may be anything, NaN included.
            while (!file.at_line_end() && lower_case(file.peek_word()) != "outer") file.word();
            expect("outer");
            expect("loop");
            for (int corner = 0; corner < 3; ++corner) {
                expect("vertex");
                read_stl_corner(file, mesh);
            }
            expect("endloop");
            expect("endfacet");
            add_stl_facet(mesh, tag);
        }
        file.line();
    }
    if (solids == 1) {
        std::ranges::fill(mesh.tags, 0);
        mesh.tag_names.clear();
    }
    return mesh;
}

}  // namespace

Mesh read_stl_mesh(const std::filesystem::path& path, const Place& named_at) {
    RecordFile file(path, named_at);
    // The title of a binary file may start with "solid" too, but its first numbers hold a zero byte.
    const std::string start = lower_case(file.rest().substr(0, 512));
    const bool is_text = trim(start).starts_with("solid") && start.find('\0') == std::string::npos;
    Mesh mesh = is_text ? read_text_stl(file) : read_binary_stl(file);
    weld_nodes(mesh, find_twins(mesh));
    return mesh;
}

}  // namespace tecido
