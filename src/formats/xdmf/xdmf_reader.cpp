
#include <utility>

#include "base/log.hpp"
#include "base/text.hpp"
#include "formats/element_lists.hpp"
#include "formats/mesh_files.hpp"
#include "formats/xdmf/xdmf_input.hpp"
#include "geometry/mesh/welding.hpp"

namespace tecido {

namespace {

constexpr std::size_t most_xdmf_grids = 1000;

struct XdmfCellType {
    const char* names;
    int code;  ///< in a mixed topology
    std::optional<Shape> shape;
    int nodes;  ///< 0 if each cell gives its own count
};

constexpr std::array xdmf_cell_types = std::to_array<XdmfCellType>({
    {"polyvertex", 1, {}, 0},
    {"polyline", 2, Shape::line, 0},
    {"triangle", 4, Shape::triangle, 3},
    {"quadrilateral", 5, Shape::quadrilateral, 4},
    {"tetrahedron", 6, Shape::tetrahedron, 4},
    {"pyramid", 7, Shape::pyramid, 5},
    {"wedge", 8, Shape::prism, 6},
    {"hexahedron", 9, Shape::hexahedron, 8},
    {"edge_3", 34, Shape::line, 3},
    {"quadrilateral_9 quad_9", 35, Shape::quadrilateral, 9},
    {"triangle_6 tri_6", 36, Shape::triangle, 6},
    {"quadrilateral_8 quad_8", 37, Shape::quadrilateral, 8},
    {"tetrahedron_10 tet_10", 38, Shape::tetrahedron, 10},
    {"wedge_15", 40, Shape::prism, 15},
    {"hexahedron_20 hex_20", 48, Shape::hexahedron, 20},
    {"hexahedron_27 hex_27", 50, Shape::hexahedron, 27},
});

/// Version 3 may call it plain "Type".
std::string xdmf_type_of(pugi::xml_node element, const char* attribute, const char* fallback) {
    return lower_case(element.attribute(attribute).as_string(element.attribute("Type").as_string(fallback)));
}

/// DOLFIN marks what has no tag with the largest integer.
int xdmf_tag(double value) { return std::abs(value) < 2e9 ? static_cast<int>(value) : 0; }

/// FEniCS gives the mesh as one grid, and each set of tags or function as another, which refers to the points
/// of the first and may list some of its cells or facets.
class XdmfReader {
public:
    XdmfReader(const std::filesystem::path& path, const Place& named_at)
        : input_(path, named_at), file_name_(path.string()) {}

    Mesh read() && {
        list_grids(input_.domain(), 0);
        // meshio puts a time series ahead of its mesh.
        const auto first =
            std::ranges::find_if(grids_, [](pugi::xml_node grid) { return is_own(grid.child("Geometry")); });
        if (first != grids_.end()) std::rotate(grids_.begin(), first, first + 1);
        for (const pugi::xml_node grid : grids_) read_grid(grid);
        if (mesh_.points.empty())
            throw InputError({file_name_}, "the file has no grid with points. Export the mesh again.");
        for (DataArray& array : mesh_.element_data) fit_to_elements(array);
        separate_tags_by_dimension(mesh_, file_name_);
        return std::move(mesh_);
    }

private:
    /// Or else it refers to that of the first grid.
    static bool is_own(pugi::xml_node part) { return !part.empty() && part.attribute("Reference").empty(); }

    void list_grids(pugi::xml_node parent, int depth) {
        for (const pugi::xml_node grid : parent.children("Grid")) {
            if (grids_.size() == most_xdmf_grids || depth > 8)
                throw InputError(
                    input_.place_of(grid),
                    "the file has over {} grids, or nests them over 8 deep. Save the mesh alone.",
                    most_xdmf_grids);
            if (grid.child("Grid").empty()) {
                grids_.push_back(grid);
            } else {
                list_grids(grid, depth + 1);
            }
            if (lower_case(parent.attribute("CollectionType").value()) != "temporal") continue;
            if (!grid.next_sibling("Grid").empty())
                warn(input_.place_of(parent), "only the first step of this time series is read.");
            break;
        }
    }

    void read_grid(pugi::xml_node grid) {
        const pugi::xml_node topology = grid.child("Topology");
        if (xdmf_type_of(topology, "TopologyType", "").ends_with("mesh"))
            throw InputError(input_.place_of(topology),
                             "the grid is a structured one. Save it as .vti or .vtu in ParaView.");
        if (is_own(grid.child("Geometry"))) read_points(grid.child("Geometry"));
        const bool is_first = mesh_.shapes.empty();
        const Mesh cells = is_own(topology) ? read_cells(topology) : Mesh();

        std::vector<VtkArray> by_cell;
        for (const pugi::xml_node attribute : grid.children("Attribute"))
            read_attribute(attribute, cells, by_cell);
        if (!is_own(topology)) element_of_cell_ = first_grid_cells_;
        for (const VtkArray& array : by_cell) require_items(array, element_of_cell_.size(), "cells");
        const VtkArray* tags = find_tags(by_cell);
        if (is_own(topology)) add_cells(cells, is_first, tags);
        if (is_first) first_grid_cells_ = element_of_cell_;
        for (const VtkArray& array : by_cell) store_by_element(array);
        if (tags != nullptr) store_tags(*tags);
    }

    void read_points(pugi::xml_node geometry) {
        const std::string type = xdmf_type_of(geometry, "GeometryType", "XYZ");
        if (type != "xyz" && type != "xy" && type != "x")
            throw InputError(input_.place_of(geometry), "the points are given as \"{}\". Give XYZ or XY.",
                             printable_word(type));
        const VtkArray numbers = input_.array(geometry, "Geometry");
        const std::size_t width = type.size();
        if (numbers.values.size() % width != 0 || numbers.values.size() / width > RecordFile::most_records)
            throw InputError(numbers.place(),
                             "these are not {} coordinates for each point. Export the mesh again.", width);
        std::vector<Point> points(numbers.values.size() / width);
        for (std::size_t at = 0; at < numbers.values.size(); ++at) {
            points[at / width][at % width] = numbers.values[at];
            if (!std::isfinite(numbers.values[at]))
                throw InputError(numbers.place_of(at),
                                 "point {} is not finite. Correct it, or export the mesh again.", at / width);
        }
        if (!mesh_.points.empty() && points != mesh_.points)
            throw InputError(input_.place_of(geometry),
                             "this grid has other points than the first. Save each mesh to its own file.");
        mesh_.points = std::move(points);
    }

    /// Gives the cells without their points, and fills `element_of_cell_` with their numbers.
    Mesh read_cells(pugi::xml_node topology) {
        const std::string name = xdmf_type_of(topology, "TopologyType", "");
        const VtkArray list = input_.array(topology, "Topology");
        const std::size_t size = list.values.size();
        const std::int64_t base = topology.attribute("BaseOffset").as_int();
        Mesh cells;
        element_of_cell_.clear();
        for (std::size_t at = 0; at < size;) {
            const bool is_mixed = name == "mixed";
            const std::int64_t code = is_mixed ? list.whole(at++, "a type of cell", 0, 1000) : 0;
            const auto* type = std::ranges::find_if(xdmf_cell_types, [&](const XdmfCellType& each) {
                return is_mixed ? each.code == code : is_called(each, name);
            });
            if (type == xdmf_cell_types.end()) {
                throw InputError(input_.place_of(topology),
                                 "cells of the type {} cannot be simulated. Split them with ParaView's "
                                 "Tetrahedralize filter.",
                                 is_mixed ? std::to_string(code) : printable_word(name));
            }
            const std::size_t corners = type->shape ? corner_count(*type->shape) : 1;
            std::size_t nodes = type->nodes;
            if (nodes == 0) {
                nodes = is_mixed && at < size ? list.whole(at++, "a count of nodes", 1, 2)
                                              : topology.attribute("NodesPerElement").as_ullong(corners);
            }
            if (nodes > size - at || (type->nodes == 0 && nodes != corners))
                throw InputError(list.place_of(at - (at == size)),
                                 "a cell has too few or too many nodes. Export the mesh again.");
            has_higher_order_ = has_higher_order_ || nodes > corners;
            std::array<int, most_corners> own = {};
            for (std::size_t corner = 0; corner < corners; ++corner)
                own[corner] = static_cast<int>(
                    list.whole(at + corner, "a node", base, base + mesh_.nodes() - 1) - base);
            at += nodes;
            element_of_cell_.push_back(type->shape ? cells.elements() : -1);
            if (type->shape) cells.add_element(*type->shape, own);
        }
        if (has_higher_order_) warn({file_name_}, "cells of higher order keep only their corners.");
        return cells;
    }

    static bool is_called(const XdmfCellType& type, std::string_view name) {
        const std::string_view names = type.names;
        return name == names.substr(0, names.find(' ')) || name == names.substr(names.find(' ') + 1);
    }

    static void require_items(const VtkArray& array, std::size_t count, std::string_view items) {
        if (array.values.size() == count * array.components) return;
        throw InputError(array.place(),
                         "the array has values for {} {}, but there are {}. Export the mesh again.",
                         array.values.size() / array.components, items, count);
    }

    void read_attribute(pugi::xml_node attribute, const Mesh& cells, std::vector<VtkArray>& by_cell) {
        const std::string name = attribute.attribute("Name").as_string("values");
        const std::string centre = lower_case(attribute.attribute("Center").as_string("Node"));
        if (centre != "node" && centre != "cell") {
            if (!read_checkpoint(attribute, name, cells, by_cell)) {
                warn(input_.place_of(attribute),
                     "\"{}\" is neither by node nor by cell, and is left out. Project it onto CG 1 or DG 0.",
                     printable_word(name));
            }
            return;
        }
        VtkArray array = input_.array(attribute, name);
        if (centre == "cell") {
            by_cell.push_back(std::move(array));
            return;
        }
        require_items(array, mesh_.points.size(), "nodes");
        mesh_.node_data.push_back({name, array.components, std::move(array.values)});
    }

    /// DOLFIN's write_checkpoint lists each cell's degrees of freedom, component by component and with those
    /// of its corners first, and then their values. False unless the function is DG 0, or CG on simplices.
    bool read_checkpoint(pugi::xml_node attribute, const std::string& name, const Mesh& cells,
                         std::vector<VtkArray>& by_cell) {
        const std::string_view family = attribute.attribute("ElementFamily").value();
        const unsigned degree = attribute.attribute("ElementDegree").as_uint();
        if (cells.shapes.empty() || degree > 9 || family != (degree == 0 ? "DG" : "CG")) return false;
        const std::size_t count = cells.shapes.size();
        const std::size_t corners = dimension_of(cells.shapes[0]) + 1;
        if (degree > 0 && cells.corners.size() != count * corners) return false;
        std::size_t per_component = 1;
        for (std::size_t step = 1; step < corners; ++step)
            per_component = per_component * (degree + step) / step;
        const VtkArray freedoms = input_.array(attribute, name);
        const VtkArray values = input_.array(attribute, name, 1);
        const std::size_t width = freedoms.values.size() / (count * per_component);
        if (width == 0 || width > 9 || freedoms.values.size() != width * count * per_component) return false;
        const auto value = [&](std::size_t at) {
            return values.values[freedoms.whole(at, "a degree of freedom", 0, std::ssize(values.values) - 1)];
        };
        if (degree == 0) {
            VtkArray& array = by_cell.emplace_back(VtkArray{values.file, name, static_cast<int>(width)});
            for (std::size_t at = 0; at < freedoms.values.size(); ++at) array.values.push_back(value(at));
            return true;
        }
        DataArray array = {name, static_cast<int>(width),
                           std::vector(width * mesh_.points.size(), std::nan(""))};
        for (std::size_t at = 0; at < cells.corners.size() * width; ++at) {
            const std::size_t corner = at / width;
            const double given =
                value((corner / corners * width + at % width) * per_component + corner % corners);
            const double before =
                std::exchange(array.values[cells.corners[corner] * width + at % width], given);
            // All cells at a node agree, if the file is laid out as expected.
            if (!std::isnan(before) && before != given) return false;
        }
        mesh_.node_data.push_back(std::move(array));
        return true;
    }

    /// The array of whole numbers with the likeliest name, or else the only one.
    static const VtkArray* find_tags(const std::vector<VtkArray>& arrays) {
        std::vector<const VtkArray*> whole;
        for (const VtkArray& array : arrays) {
            if (array.components == 1 &&
                std::ranges::all_of(array.values, [](double value) { return value == std::floor(value); }))
                whole.push_back(&array);
        }
        for (const std::string_view word :
             split("physical tag region material part-id marker domain label", ' ')) {
            for (const VtkArray* array : whole) {
                if (lower_case(array->name).find(word) != std::string::npos) return array;
            }
        }
        return whole.size() == 1 ? whole[0] : nullptr;
    }

    /// Adds those that the mesh lacks, except for the untagged facets that DOLFIN lists.
    void add_cells(const Mesh& cells, bool is_first, const VtkArray* tags) {
        for (; !is_first && indexed_ < mesh_.elements(); ++indexed_)
            element_with_.emplace(corner_key(mesh_.corners_of(indexed_)), indexed_);
        for (std::size_t cell = 0; cell < element_of_cell_.size(); ++cell) {
            int& element = element_of_cell_[cell];
            if (element < 0) continue;
            const Shape shape = cells.shapes[element];
            const std::span<const int> corners = cells.corners_of(element);
            if (const auto known = element_with_.find(corner_key(corners)); known != element_with_.end()) {
                element = known->second;
            } else if (!is_first && tags != nullptr && xdmf_tag(tags->values[cell]) == 0 &&
                       dimension_of(shape) < dimension_of(mesh_.shapes[0])) {
                element = -1;
            } else {
                element = mesh_.elements();
                mesh_.add_element(shape, corners);
            }
        }
    }

    void fit_to_elements(DataArray& array) const {
        array.values.resize(mesh_.shapes.size() * array.components, std::nan(""));
    }

    /// Arrays of one name make one, as do those for cells and for facets.
    void store_by_element(const VtkArray& given) {
        std::vector<DataArray>& arrays = mesh_.element_data;
        const std::size_t width = given.components;
        auto array = std::ranges::find_if(arrays, [&](const DataArray& each) {
            return each.name == given.name && each.components == given.components;
        });
        if (array == arrays.end()) array = arrays.insert(array, {given.name, given.components});
        VtkArray{given.file, given.name}.require_memory(
            1.0 * mesh_.elements() * (given.components + static_cast<double>(arrays.size())));
        fit_to_elements(*array);
        for (std::size_t at = 0; at < given.values.size(); ++at) {
            if (const int element = element_of_cell_[at / width]; element >= 0)
                array->values[element * width + at % width] = given.values[at];
        }
    }

    /// The first grid to tag an element decides.
    void store_tags(const VtkArray& tags) {
        for (std::size_t cell = 0; cell < element_of_cell_.size(); ++cell) {
            const int element = element_of_cell_[cell];
            if (element >= 0 && mesh_.tags[element] == 0) mesh_.tags[element] = xdmf_tag(tags.values[cell]);
        }
    }

    XdmfInput input_;
    std::string file_name_;
    Mesh mesh_;
    std::vector<pugi::xml_node> grids_;
    bool has_higher_order_ = false;
    std::vector<int> element_of_cell_;  ///< in the grid in hand; -1 for one that is left out
    std::vector<int> first_grid_cells_;
    std::map<CornerKey, int> element_with_;
    int indexed_ = 0;  ///< how many elements are in that
};

}  // namespace

Mesh read_xdmf_mesh(const std::filesystem::path& path, const Place& named_at) {
    return XdmfReader(path, named_at).read();
}

}  // namespace tecido
