#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "formats/vtk/vtk_array.hpp"
#include "geometry/mesh/mesh.hpp"

namespace tecido {

inline constexpr std::size_t most_polygon_corners = 500;

/// Cuts a roughly flat polygon, convex or not, into triangles that are wound like it and have an area.
///
/// `corners` are indices into `points`, and so is the result. It is empty if the polygon has no area, or
/// is too tangled to be cut. The time grows at least with the square of the corners.
std::vector<std::array<int, 3>> polygon_triangles(std::span<const Point> points,
                                                  std::span<const int> corners);

/// A list of cells as a VTK file gives it, not yet checked.
struct VtkCells {
    VtkArray connectivity;
    VtkArray offsets;  ///< where each cell ends in `connectivity`
    /// Legacy files from version 5 put a 0 ahead of the offsets. Older ones put each cell's count
    /// ahead of its nodes.
    enum class Layout { plain, leading_zero, counted } layout = Layout::plain;
    VtkArray types;
    std::optional<int> common_type;  ///< in polygonal data, instead of `types`

    [[nodiscard]] std::size_t count() const {
        const std::size_t size = offsets.values.size();
        return layout == Layout::leading_zero && size > 0 ? size - 1 : size;
    }
};

/// Turns the cells of a VTK file into the elements of a mesh.
///
/// Pixels and voxels become quadrilaterals and hexahedra. Polylines, strips and polygons of more than four
/// corners are split, cells of higher order keep their corners, and vertices are left out.
class VtkCellConverter {
public:
    explicit VtkCellConverter(Mesh& mesh) : mesh_(mesh) {}

    /// The cells number their nodes from `first_node` of the mesh. Each adds to `elements_per_cell` how
    /// many elements it gave.
    void add(const VtkCells& cells, int first_node, std::vector<int>& elements_per_cell);

    /// Tells the user what has been left out.
    void warn_of_losses(const std::string& file_name) const;

private:
    void add_cell(int type);
    void add_shape(int type, Shape shape);
    void add_strip();
    void add_polygon();
    void require_nodes(int type, std::size_t least, bool or_more) const;
    [[nodiscard]] Place cell_place() const { return connectivity_->place_of(cell_start_); }

    Mesh& mesh_;
    std::int64_t vertex_cells_ = 0;
    std::int64_t higher_order_cells_ = 0;
    // The cell in hand.
    const VtkArray* connectivity_ = nullptr;
    std::size_t cell_start_ = 0;
    std::vector<int> nodes_;
};

/// What a VTK file holds, not yet checked. An XML file may have several.
struct VtkPiece {
    VtkArray points;
    std::vector<VtkCells> cells;  ///< in the order that `cell_data` follows
    std::vector<VtkArray> point_data;
    std::vector<VtkArray> cell_data;
};

/// Refuses a kind of data set that is no mesh, such as an image.
[[noreturn]] void refuse_vtk_kind(const Place& place, std::string_view kind);

/// Checks the pieces of a VTK file, legacy or XML, and makes one mesh of them.
///
/// Points stay in the file's unit, and all tags are 0. Each array of points or cells keeps its name. Cells
/// become elements as VtkCellConverter describes, and each element takes the data of its cell.
class VtkMeshBuilder {
public:
    explicit VtkMeshBuilder(std::string file_name) : file_name_(std::move(file_name)) {}
    VtkMeshBuilder(const VtkMeshBuilder&) = delete;
    VtkMeshBuilder& operator=(const VtkMeshBuilder&) = delete;

    void add(VtkPiece piece);
    /// Notes an array that holds text, or belongs to neither points nor cells.
    void leave_out(std::string_view array_name);
    /// Warns of whatever was left out.
    Mesh finish();

private:
    void add_points(const VtkArray& coordinates);

    std::string file_name_;
    Mesh mesh_;
    VtkCellConverter converter_{mesh_};
    bool has_cell_data_ = false;
    std::vector<std::string> left_out_;
};

}  // namespace tecido
