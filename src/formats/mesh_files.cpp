#include "formats/mesh_files.hpp"

#include <fstream>

#include "base/inputs.hpp"
#include "base/text.hpp"
#include "formats/carp/carp_reader.hpp"
#include "formats/images/image_volume.hpp"

namespace tecido {

namespace {

bool starts_as_vtk_image(const std::filesystem::path& path) {
    std::error_code ignored;
    const std::filesystem::path file = locate_input(path);
    // Opening a pipe would wait for ever.
    if (!std::filesystem::is_regular_file(file, ignored)) return false;
    std::string start(2048, '\0');
    std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
    start = lower_case(start);
    // The second line is a title, which may say anything.
    const std::size_t at = start.find("dataset", start.find('\n', start.find('\n', start.find('#')) + 1));
    return at != std::string::npos &&
           trim(std::string_view(start).substr(at + 7)).starts_with("structured_points");
}

using MeshReader = Mesh (*)(const std::filesystem::path&, const Place&);

MeshReader reader_of(FileKind kind) {
    switch (kind) {
        case FileKind::carp: return read_carp_mesh;
        case FileKind::vtk_legacy: return read_legacy_vtk;
        case FileKind::vtk_xml: return read_xml_vtk;
        case FileKind::gmsh: return read_gmsh_mesh;
        case FileKind::tetgen: return read_tetgen_mesh;
        case FileKind::xdmf: return read_xdmf_mesh;
        case FileKind::stl: return read_stl_mesh;
        case FileKind::ply: return read_ply_mesh;
        case FileKind::obj: return read_obj_mesh;
        default: return holds_image(kind) ? read_image_as_nodes : nullptr;
    }
}

}  // namespace

void refuse_unknown_geometry(const std::filesystem::path& path, const Place& named_at) {
    const std::string ending = lower_case(path.extension().string());
    const auto quoted_as = [&](const std::filesystem::path& new_ending) {
        std::string word = "'";
        for (const char letter : std::filesystem::path(path).replace_extension(new_ending).string())
            word += letter == '\'' ? R"('\'')" : std::string(1, letter);
        return word + "'";
    };
    const std::string own = quoted_as(path.extension());
    std::string remedy = fmt::format("For another mesh format, install meshio and run: meshio convert {} {}",
                                     own, quoted_as(".vtu"));
    if (is_in_list(ending, ".mha .mhd .hdr .img .dcm .tif .tiff .mnc .gipl")) {
        remedy = fmt::format(
            "For another image format, install SimpleITK and run: python -c 'import sys, SimpleITK as s; "
            "s.WriteImage(s.ReadImage(sys.argv[1]), sys.argv[2])' {} {}",
            own, quoted_as(".nrrd"));
    } else if (is_in_list(ending, ".pvtu .pvtp .pvti .pvd .vtm .vts .vtr .vtkhdf .case")) {
        remedy = "Open this one in ParaView, apply Merge Blocks, and save it as .vtu.";
    } else if (ending == ".h5") {
        remedy = "For FEniCS, name the .xdmf file that goes with it; its XDMFFile writes both.";
    }
    throw InputError(
        named_at,
        "the kind of \"{}\" is not known from its ending. Give a .pts, .bpts, .vtk, .vtu, .vtp, .msh, .node, "
        ".xdmf, .stl, .ply, .obj, .alg, .nii, .nii.gz, .nrrd or .vti. {}",
        path.string(), remedy);
}

FileKind kind_of_file(const std::filesystem::path& path) {
    const std::string name = lower_case(path.filename().string());
    if (name.ends_with(".vtk") && starts_as_vtk_image(path)) return FileKind::vtk_legacy_image;
    for (const auto& [kind, endings] : {std::pair{FileKind::carp, ".pts .elem .bpts .belem"},
                                        {FileKind::vtk_legacy, ".vtk"},
                                        {FileKind::vtk_xml, ".vtu .vtp"},
                                        {FileKind::gmsh, ".msh"},
                                        {FileKind::tetgen, ".node .ele"},
                                        {FileKind::xdmf, ".xdmf .xmf"},
                                        {FileKind::stl, ".stl"},
                                        {FileKind::ply, ".ply"},
                                        {FileKind::obj, ".obj"},
                                        {FileKind::vtk_xml_image, ".vti"},
                                        {FileKind::nrrd, ".nrrd .nhdr"},
                                        {FileKind::alg, ".alg"},
                                        {FileKind::nifti, ".nii .nii.gz"},
                                        {FileKind::carp_fibres, ".lon .blon .fibers .fibres"},
                                        {FileKind::carp_nodes, ".vtx .surf"},
                                        {FileKind::carp_values, ".dat .vec .txt"}}) {
        for (const std::string_view ending : split(endings, ' ')) {
            if (name.ends_with(ending)) return kind;
        }
    }
    const bool is_base = input_exists(path.string() + ".pts") || input_exists(path.string() + ".bpts");
    return is_base ? FileKind::carp : FileKind::unknown;
}

Mesh read_mesh(const std::filesystem::path& path, const Place& named_at, double unit_mm) {
    const MeshReader reader = reader_of(kind_of_file(path));
    if (reader == nullptr) refuse_unknown_geometry(path, named_at);
    Mesh mesh = reader(path, named_at);
    // Dividing by 1000 keeps whole micrometres as near as can be to the same numbers in mm.
    const double per_mm = 1 / unit_mm;
    for (Point& point : mesh.points) {
        for (double& coordinate : point) {
            coordinate = unit_mm < 1 ? coordinate / per_mm : coordinate * unit_mm;
            if (std::abs(coordinate) < 1e30) continue;
            throw InputError({path.string()}, "node {}, counted from 0, lies at {:.3g} mm. Correct it.",
                             &point - mesh.points.data(), coordinate);
        }
    }
    return mesh;
}

}  // namespace tecido
