#include "formats/vtk/vtk_mesh_builder.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/log.hpp"
#include "base/text.hpp"
#include "formats/vtk/vtk_writer.hpp"
#include "geometry/mesh/welding.hpp"

namespace tecido {

namespace {

constexpr std::size_t most_names_shown = 8;

void require_items(const std::vector<VtkArray>& arrays, std::size_t count, std::string_view items) {
    for (const VtkArray& array : arrays) {
        if (array.values.size() == count * array.components) continue;
        throw InputError(
            array.place(),
            "the array has values for {} {}, but there are {}. Correct the count, or export the mesh "
            "again.",
            array.values.size() / array.components, items, count);
    }
}

/// Gives each element the values of the cell that it came from.
void repeat_by_element(VtkArray& array, const std::vector<int>& elements_per_cell, std::size_t elements) {
    array.require_memory(static_cast<double>(elements) * array.components);
    std::vector<double> values;
    values.reserve(elements * array.components);
    auto item = array.values.begin();
    for (const int copies : elements_per_cell) {
        for (int copy = 0; copy < copies; ++copy) values.insert(values.end(), item, item + array.components);
        item += array.components;
    }
    array.values = std::move(values);
}

void start_arrays(std::vector<DataArray>& whole, std::vector<VtkArray>& piece) {
    for (VtkArray& array : piece) whole.push_back({array.name, array.components, std::move(array.values)});
}

void extend_arrays(std::vector<DataArray>& whole, const std::vector<VtkArray>& piece,
                   const VtkArray& points) {
    const auto same = [](const DataArray& a, const VtkArray& b) {
        return a.name == b.name && a.components == b.components;
    };
    if (!std::equal(whole.begin(), whole.end(), piece.begin(), piece.end(), same)) {
        throw InputError(
            points.place(),
            "this piece has other arrays than the ones before it. Give all pieces the same arrays, "
            "in the same order.");
    }
    for (std::size_t i = 0; i < whole.size(); ++i) {
        whole[i].values.insert(whole[i].values.end(), piece[i].values.begin(), piece[i].values.end());
    }
}

/// A piece may repeat its neighbours' cells as ghosts.
void drop_ghost_cells(Mesh& mesh) {
    const DataArray* types = find_array(mesh.element_data, vtk_ghost_array);
    if (types == nullptr || types->components != 1) return;
    std::vector<int> own;
    for (int element = 0; element < mesh.elements(); ++element) {
        if (std::fmod(types->values[element], 2) != 1) own.push_back(element);
    }
    keep_elements(mesh, own);
}

}  // namespace

void refuse_vtk_kind(const Place& place, std::string_view kind) {
    throw InputError(
        place,
        "the data set is of the kind \"{}\", not an unstructured grid or polygonal data. Open it in "
        "ParaView, apply Merge Blocks or Append Datasets, and save the result as .vtu.",
        printable_word(kind));
}

void VtkMeshBuilder::add_points(const VtkArray& coordinates) {
    const std::vector<double>& values = coordinates.values;
    const auto bad = std::ranges::find_if(values, [](double value) { return !std::isfinite(value); });
    if (bad != values.end()) {
        const std::size_t index = bad - values.begin();
        throw InputError(coordinates.place_of(index),
                         "point {} has the coordinate {}. Correct it, or export the mesh again.", index / 3,
                         *bad);
    }
    if (mesh_.points.size() + values.size() / 3 > std::numeric_limits<int>::max()) {
        throw InputError(coordinates.place(), "the mesh has more than 2^31 nodes. Use a coarser one.");
    }
    if (mesh_.points.empty()) mesh_.points.reserve(values.size() / 3);
    for (std::size_t i = 0; i < values.size(); i += 3) {
        mesh_.points.push_back({values[i], values[i + 1], values[i + 2]});
    }
}

void VtkMeshBuilder::add(VtkPiece piece) {
    const int first_node = mesh_.nodes();
    const int first_element = mesh_.elements();
    add_points(piece.points);
    std::vector<int> elements_per_cell;
    for (const VtkCells& cells : piece.cells) converter_.add(cells, first_node, elements_per_cell);
    piece.cells.clear();
    has_cell_data_ = has_cell_data_ || !piece.cell_data.empty();

    require_items(piece.point_data, mesh_.nodes() - first_node, "points");
    require_items(piece.cell_data, elements_per_cell.size(), "cells");
    if (std::ranges::any_of(elements_per_cell, [](int elements) { return elements != 1; })) {
        for (VtkArray& array : piece.cell_data) {
            repeat_by_element(array, elements_per_cell, mesh_.elements() - first_element);
        }
    }

    // A piece without points, or without elements, need not declare their arrays.
    const auto join_arrays = [&](std::vector<DataArray>& whole, std::vector<VtkArray>& part, int before,
                                 int now) {
        if (now == before) return;
        before == 0 ? start_arrays(whole, part) : extend_arrays(whole, part, piece.points);
    };
    join_arrays(mesh_.node_data, piece.point_data, first_node, mesh_.nodes());
    join_arrays(mesh_.element_data, piece.cell_data, first_element, mesh_.elements());
    mesh_.piece_starts.push_back(first_node);
}

void VtkMeshBuilder::leave_out(std::string_view array_name) {
    if (left_out_.size() > most_names_shown) return;
    const std::string name = left_out_.size() == most_names_shown ? "..." : printable_word(array_name);
    if (std::ranges::find(left_out_, name) == left_out_.end()) left_out_.push_back(name);
}

Mesh VtkMeshBuilder::finish() {
    if (mesh_.points.empty()) {
        throw InputError({file_name_}, "the file has no points. Export the mesh again.");
    }
    // A cloud of vertices loses nothing if its data are all at the points.
    if (mesh_.elements() > 0 || has_cell_data_) converter_.warn_of_losses(file_name_);
    if (!left_out_.empty()) {
        warn({file_name_}, "arrays that hold text, or belong to neither points nor cells, are left out: {}.",
             join(left_out_));
    }
    if (mesh_.piece_starts.size() > 1) drop_ghost_cells(mesh_);
    return std::move(mesh_);
}

}  // namespace tecido
