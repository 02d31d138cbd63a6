#include "io/vtk/vtk_mesh_writer.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

#include "io/vtk/vtk_appended.hpp"
#include "io/vtk/vtk_cell_types.hpp"

namespace tecido {

namespace {

template <class Value>
std::string pack(std::span<const Value> values, int threads) {
    return pack_vtk_array(blocked_array(values), threads);
}

std::string pack_types(const std::vector<Shape>& shapes, int threads) {
    const auto read = [&](std::int64_t first, std::span<std::uint8_t> types) {
        for (std::uint8_t& type : types) type = vtk_type_of(shapes[first++]);
    };
    return pack_vtk_array(blocked_array<std::uint8_t>(std::ssize(shapes), read), threads);
}

template <class Number>
std::string pack_sequence(Number start, std::int64_t count, int threads) {
    const auto read = [&](std::int64_t first, std::span<Number> numbers) {
        std::iota(numbers.begin(), numbers.end(), start + static_cast<Number>(first));
    };
    return pack_vtk_array(blocked_array<Number>(count, read), threads);
}

std::string pack_vertex_types(std::int64_t count, int threads) {
    const auto read = [](std::int64_t /*first*/, std::span<std::uint8_t> types) {
        std::ranges::fill(types, vtk_type::vertex);
    };
    return pack_vtk_array(blocked_array<std::uint8_t>(count, read), threads);
}

}  // namespace

VtuWriter::VtuWriter(const Mesh& mesh, int threads)
    : nodes_(mesh.nodes()),
      elements_(mesh.elements()),
      tags_(pack<int>(mesh.tags, threads)),
      points_(pack<Point>(mesh.points, threads)),
      connectivity_(pack<int>(mesh.corners, threads)),
      offsets_(pack(std::span(mesh.first_corner).subspan(1), threads)),
      types_(pack_types(mesh.shapes, threads)) {}

VtuWriter::VtuWriter(std::span<const Point> points, int threads)
    : nodes_(static_cast<int>(points.size())),
      elements_(nodes_),
      points_(pack(points, threads)),
      connectivity_(pack_sequence<int>(0, nodes_, threads)),
      offsets_(pack_sequence<std::int64_t>(1, nodes_, threads)),
      types_(pack_vertex_types(nodes_, threads)) {}

void VtuWriter::write(const std::filesystem::path& path, std::span<const NodeField> fields,
                      int threads) const {
    std::vector<std::string> packed_fields;
    for (const NodeField& field : fields) {
        if (std::ssize(field.values) != nodes_) {
            throw RunError("cannot write {}: {} has {} values for {} nodes.", path.string(), field.name,
                           field.values.size(), nodes_);
        }
        packed_fields.push_back(pack(field.values, threads));
    }

    // The data stand in the reverse of the XML's order. meshio walks through them, looks for the first
    // array with each offset and changes that offset, which could otherwise hide an array still to come.
    std::vector<std::string_view> data = {types_, offsets_, connectivity_, points_};
    if (!tags_.empty()) data.emplace_back(tags_);
    data.insert(data.end(), packed_fields.rbegin(), packed_fields.rend());
    std::vector<std::size_t> starts = {0};
    for (const std::string_view array : data) starts.push_back(starts.back() + array.size());

    std::string xml = vtk_file_start("UnstructuredGrid");
    const auto list_next = [&](std::string_view type, std::string_view name, int components = 1) {
        starts.pop_back();
        xml += vtk_array_element(type, name, starts.back(), components);
    };
    xml += fmt::format("  <UnstructuredGrid>\n    <Piece NumberOfPoints=\"{}\" NumberOfCells=\"{}\">\n",
                       nodes_, elements_);
    xml +=
        fmt::format("      <PointData{}>\n", fields.empty() ? "" : vtk_active_scalars(fields.front().name));
    for (const NodeField& field : fields) list_next("Float32", field.name);
    xml += "      </PointData>\n      <CellData>\n";
    if (!tags_.empty()) list_next("Int32", "tag");
    xml += "      </CellData>\n      <Points>\n";
    list_next("Float64", "Points", 3);
    xml += "      </Points>\n      <Cells>\n";
    list_next("Int32", "connectivity");
    list_next("Int64", "offsets");
    list_next("UInt8", "types");
    xml += "      </Cells>\n    </Piece>\n  </UnstructuredGrid>\n";

    AtomicFile file(path);
    file.write(xml.append(vtk_data_start));
    for (const std::string_view array : data) file.write(array);
    file.write(vtk_file_end);
    file.commit();
}

}  // namespace tecido
