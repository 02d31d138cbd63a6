#include <cmath>
#include <map>

#include "base/text.hpp"
#include "formats/mesh_files.hpp"
#include "formats/vtk/vtk_cell_types.hpp"
#include "formats/vtk/vtk_image_grid.hpp"
#include "formats/vtk/vtk_legacy_input.hpp"
#include "formats/vtk/vtk_mesh_builder.hpp"

namespace tecido {

namespace {

/// Older files give each cell as its count and its nodes.
VtkArray offsets_of_counted_cells(const VtkArray& list, std::int64_t cells) {
    VtkArray offsets{list.file, list.name};
    const std::int64_t size = std::ssize(list.values);
    offsets.values.reserve(std::min(cells, size));
    for (std::int64_t cell = 0, end = 0; cell < cells; ++cell) {
        if (end == size) {
            throw InputError(list.place(),
                             "the list holds {} cells, not {}. Correct the counts, or export the mesh again.",
                             cell, cells);
        }
        end += 1 + list.whole(end, "this cell's count of nodes", 0, size - end - 1);
        offsets.values.push_back(static_cast<double>(end));
    }
    return offsets;
}

class LegacyReader {
public:
    LegacyReader(const std::filesystem::path& path, const Place& named_at)
        : input_(path, named_at), builder_(path.string()) {}

    Mesh read() {
        read_kind();
        while (!input_.at_end()) {
            const std::string keyword = lower_case(input_.word("a keyword"));
            if (!read_geometry(keyword) && !read_data(keyword)) input_.refuse("a keyword");
        }
        collect_cells();
        builder_.add(std::move(piece_));
        return builder_.finish();
    }

    std::vector<ImageVolume> read_image() {
        input_.expect("DATASET");
        input_.expect("STRUCTURED_POINTS");
        const Place place = input_.place();
        VtkImageGrid grid;
        while (!input_.at_end()) {
            const std::string keyword = lower_case(input_.word("a keyword"));
            if (!read_lattice(keyword, grid) && !read_data(keyword)) input_.refuse("a keyword");
        }
        return grid.volumes(std::move(piece_.point_data), std::move(piece_.cell_data), place);
    }

private:
    bool read_lattice(const std::string& keyword, VtkImageGrid& grid) {
        if (keyword == "dimensions") {
            for (const int last : {1, 3, 5})
                grid.extent[last] = static_cast<double>(input_.count("a dimension", 1) - 1);
            return true;
        }
        if (!is_in_list(keyword, "extent origin direction spacing aspect_ratio")) return false;
        for (double& number : keyword == "extent"      ? grid.extent
                              : keyword == "origin"    ? grid.origin
                              : keyword == "direction" ? grid.direction
                                                       : grid.spacing) {
            number = parse_number(input_.word("a number")).value_or(HUGE_VAL);
            if (std::abs(number) > 1e15) input_.refuse("a number");
        }
        return true;
    }

    void read_kind() {
        input_.expect("DATASET");
        const std::string_view kind = input_.word("the kind of data set");
        is_polygonal_ = lower_case(kind) == "polydata";
        if (!is_polygonal_ && lower_case(kind) != "unstructured_grid") refuse_vtk_kind(input_.place(), kind);
    }

    bool read_geometry(const std::string& keyword) {
        if (keyword == "points") {
            require_first(piece_.points, "POINTS");
            const std::int64_t count = input_.count("the number of points");
            piece_.points = input_.numbers("POINTS", input_.word("a type"), count, 3);
            return true;
        }
        if (keyword == "cell_types" && !is_polygonal_) {
            require_first(lists_[0].types, "CELL_TYPES");
            lists_[0].types = input_.numbers("CELL_TYPES", "int", input_.count("the number of cells"));
            return true;
        }
        if (keyword == "cells" && !is_polygonal_) {
            read_cells("CELLS", lists_[0]);
            return true;
        }
        for (std::size_t i = 0; i < lists_.size() && is_polygonal_; ++i) {
            if (keyword != lower_case(vtk_polygonal_lists[i].legacy_name)) continue;
            read_cells(vtk_polygonal_lists[i].legacy_name, lists_[i]);
            lists_[i].common_type = vtk_polygonal_lists[i].type;
            return true;
        }
        return false;
    }

    void require_first(const VtkArray& earlier, std::string_view keyword) const {
        if (earlier.file == nullptr) return;
        throw InputError(input_.place(), "{} stands twice. Keep one mesh in a file.", keyword);
    }

    void read_cells(const std::string& keyword, VtkCells& cells) {
        require_first(cells.connectivity, keyword);
        const std::int64_t count = input_.count("the number of cells");
        const std::int64_t size = input_.count("the size of the list of cells");
        if (input_.accept("offsets")) {
            cells.layout = VtkCells::Layout::leading_zero;
            cells.offsets = input_.numbers("OFFSETS", input_.word("a type"), count);
            input_.expect("CONNECTIVITY");
            cells.connectivity = input_.numbers("CONNECTIVITY", input_.word("a type"), size);
        } else {
            cells.layout = VtkCells::Layout::counted;
            cells.connectivity = input_.numbers(keyword, "int", size);
            cells.offsets = offsets_of_counted_cells(cells.connectivity, count);
        }
    }

    void collect_cells() {
        const VtkCells& grid = lists_[0];
        if (!is_polygonal_ && grid.types.file == nullptr && grid.count() > 0) {
            throw InputError(input_.place(),
                             "the file has CELLS but no CELL_TYPES. Copy or export it again.");
        }
        for (VtkCells& cells : lists_) piece_.cells.push_back(std::move(cells));
    }

    bool read_data(const std::string& keyword) {
        if (keyword == "point_data" || keyword == "cell_data") {
            arrays_ = keyword == "point_data" ? &piece_.point_data : &piece_.cell_data;
            items_ = input_.count("the number of points or cells");
        } else if (keyword == "field") {
            read_field();
        } else if (keyword == "lookup_table") {
            const std::string name = input_.name();
            input_.numbers(name, "unsigned_char", input_.count("the number of colours"), 4);
        } else {
            return arrays_ != nullptr && read_attribute(keyword);
        }
        return true;
    }

    bool read_attribute(const std::string& keyword) {
        static const std::map<std::string, int> fixed_components = {
            {"vectors", 3},    {"normals", 3},      {"tensors", 9},   {"tensors6", 6},
            {"global_ids", 1}, {"pedigree_ids", 1}, {"edge_flags", 1}};
        if (const auto fixed = fixed_components.find(keyword); fixed != fixed_components.end()) {
            const std::string name = input_.name();
            keep_array(name, input_.word("a type"), items_, fixed->second);
        } else if (keyword == "scalars") {
            const std::string name = input_.name();
            const std::string_view type = input_.word("a type");
            const int components = input_.components(true);
            if (input_.accept("lookup_table")) input_.name();
            keep_array(name, type, items_, components);
        } else if (keyword == "texture_coordinates") {
            const std::string name = input_.name();
            const int components = input_.components();
            keep_array(name, input_.word("a type"), items_, components);
        } else if (keyword == "color_scalars") {
            read_colours();
        } else {
            return false;
        }
        return true;
    }

    /// VTK writes any active scalars of bytes in this way, tags included, and in text divides them by 255.
    void read_colours() {
        const std::string name = input_.name();
        VtkArray colours = input_.numbers(name, "unsigned_char", items_, input_.components());
        if (!input_.is_binary()) {
            for (double& value : colours.values) value = std::round(255 * value);
        }
        arrays_->push_back(std::move(colours));
    }

    void read_field() {
        input_.name();
        for (std::int64_t left = input_.count("the number of arrays"); left > 0; --left) {
            const std::string name = input_.name();
            if (name == "NULL_ARRAY") continue;
            const int components = input_.components();
            const std::int64_t items = input_.count("the number of items");
            keep_array(name, input_.word("a type"), items, components);
        }
    }

    void keep_array(const std::string& name, std::string_view type, std::int64_t items, int components) {
        std::optional<VtkArray> array = input_.array(name, type, items, components);
        if (array && arrays_ != nullptr) {
            arrays_->push_back(std::move(*array));
        } else {
            builder_.leave_out(name);
        }
    }

    LegacyVtkInput input_;
    VtkMeshBuilder builder_;
    VtkPiece piece_;
    bool is_polygonal_ = false;
    std::array<VtkCells, vtk_polygonal_lists.size()> lists_;  ///< a grid has only the first
    // Set by POINT_DATA and CELL_DATA.
    std::vector<VtkArray>* arrays_ = nullptr;
    std::int64_t items_ = 0;
};

}  // namespace

std::vector<ImageVolume> read_legacy_vtk_volumes(const std::filesystem::path& path, const Place& named_at) {
    return LegacyReader(path, named_at).read_image();
}

Mesh read_legacy_vtk(const std::filesystem::path& path, const Place& named_at) {
    return LegacyReader(path, named_at).read();
}

}  // namespace tecido
