#include "base/text.hpp"
#include "formats/mesh_files.hpp"
#include "formats/vtk/vtk_cell_types.hpp"
#include "formats/vtk/vtk_image_grid.hpp"
#include "formats/vtk/vtk_mesh_builder.hpp"
#include "formats/vtk/vtk_xml_input.hpp"

namespace tecido {

namespace {

class XmlReader {
public:
    XmlReader(const std::filesystem::path& path, const Place& named_at, bool wants_cell_data)
        : input_(path, named_at), builder_(path.string()), wants_cell_data_(wants_cell_data) {}

    Mesh read() {
        const std::string kind = input_.root().attribute("type").value();
        if (kind != "UnstructuredGrid" && kind != "PolyData")
            refuse_vtk_kind(input_.place_of(input_.root()), kind);
        const pugi::xml_node data_set = input_.root().child(kind.c_str());
        for (const pugi::xml_node array : data_set.child("FieldData")) {
            if (array.type() == pugi::node_element) builder_.leave_out(array.attribute("Name").value());
        }
        for (const pugi::xml_node piece : data_set.children("Piece")) {
            builder_.add(read_piece(piece, kind == "PolyData"));
        }
        return builder_.finish();
    }

    std::vector<ImageVolume> read_image() {
        const pugi::xml_node image = input_.root().child("ImageData");
        const pugi::xml_node piece = image.child("Piece");
        if (piece.empty() || !piece.next_sibling("Piece").empty()) {
            throw InputError(
                input_.place_of(image.empty() ? input_.root() : image),
                "the file does not hold an image in one piece. Open it in ParaView, and save it again.");
        }
        VtkImageGrid grid;
        read_attribute(piece, "Extent", grid.extent);
        read_attribute(image, "Origin", grid.origin);
        read_attribute(image, "Spacing", grid.spacing);
        read_attribute(image, "Direction", grid.direction);
        const auto arrays = [&](const char* section, bool is_by_cell) {
            const auto [columns, rows, slices] = grid.placement(is_by_cell, input_.place_of(piece)).size;
            return read_data(piece.child(section), columns * rows * slices);
        };
        return grid.volumes(arrays("PointData", false), arrays("CellData", true), input_.place_of(image));
    }

private:
    /// `numbers` holds the default, and so says how many there must be.
    void read_attribute(pugi::xml_node element, const char* name, std::vector<double>& numbers) const {
        const std::string_view text = element.attribute(name).value();
        if (text.empty()) return;
        std::string_view rest = text;
        for (double& number : numbers) {
            rest = trim(rest);
            number = take_number(rest).value_or(HUGE_VAL);
        }
        if (trim(rest).empty() &&
            std::ranges::all_of(numbers, [](double number) { return std::abs(number) < 1e15; }))
            return;
        throw InputError(input_.place_of(element), "{} is \"{}\". Give {} numbers.", name,
                         printable_word(text), numbers.size());
    }

    VtkPiece read_piece(pugi::xml_node element, bool is_polygonal) {
        VtkPiece piece;
        const std::int64_t points = input_.count(element, "NumberOfPoints");
        piece.points = read_part(element, element.child("Points").child("DataArray"), "Points", points, 3);
        std::int64_t cells = 0;
        if (is_polygonal) {
            for (const VtkPolygonalList& list : vtk_polygonal_lists) {
                const std::int64_t count =
                    input_.count(element, fmt::format("NumberOf{}", list.xml_name).c_str(), 0);
                piece.cells.push_back(read_cells(element, list.xml_name, count, list.type));
                cells += count;
            }
        } else {
            cells = input_.count(element, "NumberOfCells", 0);
            piece.cells.push_back(read_cells(element, "Cells", cells, std::nullopt));
        }
        piece.point_data = read_data(element.child("PointData"), points);
        if (wants_cell_data_) piece.cell_data = read_data(element.child("CellData"), cells);
        return piece;
    }

    /// An array of the geometry, which a piece may lack only if it would be empty.
    VtkArray read_part(pugi::xml_node piece, pugi::xml_node array, const std::string& name,
                       std::int64_t items, int components = 1) {
        if (!array.empty()) return input_.array(array, name, items, components);
        if (items == 0) return {};
        throw InputError(input_.place_of(piece), "the piece lacks the array {}. Export the mesh again.",
                         name);
    }

    VtkCells read_cells(pugi::xml_node piece, const char* list, std::int64_t count, std::optional<int> type) {
        const auto read_named = [&](const char* name, std::int64_t items) {
            const pugi::xml_node array = piece.child(list).find_child_by_attribute("DataArray", "Name", name);
            return read_part(piece, array, fmt::format("{}/{}", list, name), items);
        };
        VtkCells cells{.offsets = read_named("offsets", count), .common_type = type};
        const std::int64_t size =
            count == 0 ? 0 : cells.offsets.whole(count - 1, "an offset", 0, most_vtk_numbers);
        cells.connectivity = read_named("connectivity", size);
        if (!type) cells.types = read_named("types", count);
        return cells;
    }

    std::vector<VtkArray> read_data(pugi::xml_node section, std::int64_t items) {
        std::vector<VtkArray> arrays;
        for (const pugi::xml_node element : section) {
            const std::string_view tag = element.name();
            if (tag != "DataArray" && tag != "Array") continue;
            const std::string name = element.attribute("Name").value();
            const std::string_view type = element.attribute("type").value();
            if (type == "String" || type == "Variant") {
                builder_.leave_out(name);
                continue;
            }
            const auto components = input_.count(element, "NumberOfComponents", 1, 1, most_vtk_components);
            arrays.push_back(input_.array(element, name, items, static_cast<int>(components)));
        }
        return arrays;
    }

    XmlVtkInput input_;
    VtkMeshBuilder builder_;
    bool wants_cell_data_;
};

}  // namespace

std::vector<ImageVolume> read_xml_vtk_volumes(const std::filesystem::path& path, const Place& named_at) {
    return XmlReader(path, named_at, true).read_image();
}

Mesh read_xml_vtk(const std::filesystem::path& path, const Place& named_at) {
    return XmlReader(path, named_at, true).read();
}

Mesh read_xml_vtk_by_node(const std::filesystem::path& path, const Place& named_at) {
    return XmlReader(path, named_at, false).read();
}

}  // namespace tecido
