#pragma once

#include <filesystem>

#include "base/error.hpp"
#include "geometry/mesh/mesh.hpp"

namespace tecido {

enum class FileKind {
    carp,
    vtk_legacy,
    vtk_xml,
    gmsh,
    tetgen,
    xdmf,
    stl,
    ply,
    obj,
    vtk_legacy_image,
    vtk_xml_image,
    nrrd,
    nifti,
    alg,
    carp_fibres,
    carp_nodes,
    carp_values,
    unknown
};

/// Tells a file's kind by its ending, and a .vtk image by its first lines. A name without an ending is an
/// openCARP mesh if its .pts or .bpts exists.
FileKind kind_of_file(const std::filesystem::path& path);

/// Whether `read_mesh` reads it. That includes the images.
constexpr bool holds_mesh(FileKind kind) { return kind <= FileKind::nifti; }
constexpr bool holds_image(FileKind kind) { return holds_mesh(kind) && kind >= FileKind::vtk_legacy_image; }

/// Reads a file that holds a mesh, and multiplies its coordinates by `unit_mm`. An image gives the centres
/// of its voxels as nodes with data, and no elements.
Mesh read_mesh(const std::filesystem::path& path, const Place& named_at, double unit_mm);

/// Says how to convert a file that is no geometry of a known format.
[[noreturn]] void refuse_unknown_geometry(const std::filesystem::path& path, const Place& named_at);

// The readers that `read_mesh` chooses from, besides that for openCARP.

/// A Gmsh mesh of version 2.2 or 4.1, text or binary. Points stay in the file's unit.
///
/// Nodes are in the order of their numbers, and elements in that of the file. Tags are physical groups,
/// or elementary entities if there are none. An element in several groups appears once for each, unless
/// it is of the mesh's highest dimension: then the smallest is its tag, and the rest are `further_tags`.
/// Named groups of points become sets of nodes.
Mesh read_gmsh_mesh(const std::filesystem::path& path, const Place& named_at);

/// Reads an unstructured grid or polygonal data from a legacy .vtk file, text or binary, of version 2
/// to 5.1. `named_at` is who asked for it. VtkMeshBuilder says what becomes of its cells and arrays.
Mesh read_legacy_vtk(const std::filesystem::path& path, const Place& named_at);

/// Reads a .vtu or .vtp file in any encoding, plain or compressed with zlib. `named_at` is who asked
/// for it. VtkMeshBuilder says what becomes of its cells and arrays.
Mesh read_xml_vtk(const std::filesystem::path& path, const Place& named_at);

/// Like `read_xml_vtk`, but without the arrays of the cells.
Mesh read_xml_vtk_by_node(const std::filesystem::path& path, const Place& named_at);

/// The .node and .ele files of TetGen or Triangle, given either. Regions become tags, and so do the
/// markers of a .face file.
Mesh read_tetgen_mesh(const std::filesystem::path& path, const Place& named_at);

/// The grids of an XDMF file, which must share their points. Its mesh tags become tags.
Mesh read_xdmf_mesh(const std::filesystem::path& path, const Place& named_at);

/// Text or binary. Corners in one place become one node, and several solids become named tags.
Mesh read_stl_mesh(const std::filesystem::path& path, const Place& named_at);

/// Text or binary. Properties become arrays, except for normals, colours and textures.
Mesh read_ply_mesh(const std::filesystem::path& path, const Place& named_at);

/// Faces and lines. Groups and objects become named tags.
Mesh read_obj_mesh(const std::filesystem::path& path, const Place& named_at);

}  // namespace tecido
