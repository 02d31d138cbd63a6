#include "fuzz/targets.hpp"

#include <algorithm>
#include <stdexcept>

#include "app/solve_case.hpp"
#include "base/files.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "case/anatomy/run_folder.hpp"
#include "case/section.hpp"
#include "formats/carp/carp_reader.hpp"
#include "formats/checkpoint_file.hpp"
#include "formats/images/image_readers.hpp"
#include "formats/images/image_volume.hpp"
#include "formats/mesh_files.hpp"
#include "formats/tables/geometry_tables.hpp"
#include "geometry/mesh/welding.hpp"
#include "geometry/voxels/rasterise.hpp"
#include "model/load.hpp"
#include "model/ode.hpp"
#include "physics/cells/population.hpp"
#include "studies/fit/guess.hpp"
#include "studies/sweep/sweep_inputs.hpp"
#include "studies/trial/drug_tables.hpp"

namespace tecido {

namespace {

using Path = const std::filesystem::path&;

void require(bool holds, const char* promise) {
    if (!holds) throw std::logic_error(fmt::format("a reader broke its promise that {}", promise));
}

void check_mesh(const Mesh& mesh) {
    const auto is_node = [&](int node) { return node >= 0 && node < mesh.nodes(); };
    require(std::ranges::all_of(mesh.corners, is_node), "corners are nodes");
    require(mesh.tags.size() == mesh.shapes.size(), "each element has a tag");
    for (const DataArray& array : mesh.node_data)
        require(array.items() == mesh.points.size(), "an array has a value for each node");
    for (const DataArray& array : mesh.element_data)
        require(array.items() == mesh.shapes.size(), "an array has a value for each element");
}

void check_image(const VoxelImage& image) {
    const std::int64_t box_voxels = std::int64_t{image.size[0]} * image.size[1] * image.size[2];
    const auto is_inside = [&](std::int64_t voxel) { return voxel >= 0 && voxel < box_voxels; };
    require(std::ranges::all_of(image.voxels, is_inside), "voxels lie in their box");
}

void read_quantity(Path file) {
    const Quantity quantity = parse_quantity(read_text_file(file));
    require(!describe_dimension(quantity.unit).empty(), "a unit can be described");
    try {
        parse_unit(format_unit(quantity.unit));
    } catch (const InputError&) {
        require(false, "a unit's spelling reads back");
    }
}

/// Each line but the last defines one of a, b, c and so on.
void read_expressions(Path file) {
    const std::string text = read_text_file(file);
    const std::vector<std::string_view> lines = split(trim(text), '\n');
    FieldReader fields;
    for (std::size_t at = 0; at + 1 < lines.size(); ++at)
        fields.define(std::string(1, static_cast<char>('a' + at % 20)), lines[at], {});
    fields.check_definitions();
    static_cast<void>(as_field(Setting::of(std::string(lines.back())), fields).field.at(Point{1, 2, 3}));
}

void read_model(Path file) {
    const Model model = load_model(file);
    make_ode(model, {.has_membrane = false});
    static_cast<void>(make_ode(model).initial_inputs());
}

void read_settings(const CaseFile& file) {
    // A run saves its case in this way.
    format_settings(file.settings);
    physics_of(file).read(file);
}

void read_case(Path file) { read_settings(load_case_file(file)); }

/// Each line is an argument of `--set`.
void read_overrides(Path file) {
    const std::string text = read_text_file(file);
    const std::vector<std::string_view> lines = split(trim(text), '\n');
    read_settings(parse_case_file("model.source = 'courtemanche1998'", file, {lines.begin(), lines.end()}));
}

/// The first line is an argument of `--vary`, and the rest a case.
void read_sweep(Path file) {
    const std::string text = read_text_file(file);
    const std::string first(split(text, '\n')[0]);
    const Sweep sweep(parse_case_file(text.substr(first.size()), file, {as_override(first)}), physics_of);
    for (const SweepAxis& axis : sweep.axes()) static_cast<void>(axis.numbers());
    format_settings(sweep.case_of(sweep.runs().back()).settings);
    if (sweep.runs().size() < 20) SweepInputs(sweep).refuse_false_branches();
}

void read_fit(Path file) {
    CaseFile source = load_case_file(file);
    const FitSettings fit(source);
    write_keys(fit, Guess::central(fit), source.settings);
    format_settings(source.settings);
}

void read_recording(Path file) {
    const std::vector<std::string> leads = {"I", "II", "V1"};
    const RecordedEcg ecg = read_ecg(file, {}, leads, std::nullopt);
    for (const auto& [name, values] : ecg.leads_mV)
        require(values.size() == ecg.times_ms.size(), "a lead has a value for each time");
    if (ecg.leads_mV.size() < leads.size()) throw InputError({file}, "it lacks a lead.");
    require(find_typical_beat(ecg, leads).leads_mV.allFinite(), "a beat is finite");
}

void read_members(Path file) {
    Setting table{.members = {{"table", Setting::of(file.string())}}};
    read_population(table, {});
}

void read_edges(Path nodes) { check_mesh(read_network(nodes, {}, nodes.parent_path() / "edges.csv", {}, 1)); }

void read_faces(Path file) {
    MyocyteLayout layout{.columns = 4, .rows = 3};
    read_face_table(file, {}, layout);
}

void read_any_mesh(Path file) { check_mesh(read_mesh(file, {}, 1)); }

void read_labels(Path file) {
    if (!holds_image(kind_of_file(file))) return;
    const LabelImage image = labels_of(read_image_volumes(file, {})[0]);
    check_image(voxels_of_labels(image, {.unit_mm = 1, .wall = image.labels()}));
    read_any_mesh(file);
}

void read_and_fill(Path file) {
    Mesh mesh = read_mesh(file, {}, 1);
    check_mesh(mesh);
    check_image(fill_surface(mesh, 0.25, {}));
    weld_nodes(mesh, find_accidental_twins(mesh));
    check_mesh(mesh);
}

void read_maps(Path file) {
    RunFolder(file.parent_path(), {}).read_maps([](const auto&) { return 0; }).at({0.4, 0.3, 0.2});
}

void read_frames(Path summary) {
    const RunFolder run(summary.parent_path(), {});
    static_cast<void>(run.unit_of("V"));
    run.read_frames(Setting::of("0.5 ms"), [](const auto&) { return 0; }).at({0.4, 0.3, 0.2});
}

/// A mutation would never pass the checksum, so that comes last.
void read_checkpoint(Path file) {
    const CheckpointReader unchecked(file, false);
    const SavedArray array = unchecked.find("time_ms");
    for (std::size_t at = 0; at < array.size(); ++at) static_cast<void>(array[at]);
    static_cast<void>(CheckpointReader(file, true));
}

constexpr std::array targets = std::to_array<FuzzTarget>({
    {"quantity", "quantity.txt", read_quantity},
    {"expression", "expressions.txt", read_expressions},
    {"mmt", "model.mmt", read_model},
    {"sbml", "model.xml",
     [](Path file) {
         static_cast<void>(make_ode(load_model(file), {.has_membrane = false}).initial_inputs());
     }},
    {"cellml", "model.cellml parts.cellml", read_model},
    {"case", "case.toml mesh.vtk values.dat", read_case},
    {"set", "arguments.txt", read_overrides},
    {"sweep", "sweep.txt", read_sweep},
    {"fit", "case.toml", read_fit},
    {"ecg", "ecg.csv", read_recording},
    {"wfdb", "record.hea record.dat", read_recording},
    {"drugs", "drugs.csv", [](Path file) { read_drugs({file}, std::nullopt); }},
    {"population", "members.csv", read_members},
    {"network", "nodes.csv edges.csv", read_edges},
    {"faces", "faces.csv", read_faces},
    {"points", "points.csv", [](Path file) { read_points(file, {}, {}); }},
    {"carp", "mesh.pts mesh.elem mesh.lon", read_any_mesh},
    {"carp-binary", "mesh.bpts mesh.belem mesh.blon", read_any_mesh},
    {"vtx", "nodes.vtx", [](Path file) { read_carp_vertices(file, {}, 10); }},
    {"surf", "faces.surf", [](Path file) { read_carp_vertices(file, {}, 10); }},
    {"dat", "values.dat", [](Path file) { read_carp_values(file, {}); }},
    {"vtk", "mesh.vtk", read_any_mesh},
    {"vtu", "mesh.vtu", read_any_mesh},
    {"gmsh", "mesh.msh", read_any_mesh},
    {"tetgen", "mesh.node mesh.ele mesh.face", read_any_mesh},
    {"xdmf", "mesh.xdmf mesh.h5", read_any_mesh},
    {"stl", "surface.stl", read_and_fill},
    {"ply", "surface.ply", read_and_fill},
    {"obj", "surface.obj", read_and_fill},
    {"nrrd", "labels.nrrd labels.raw", read_labels},
    {"vti", "labels.vti", read_labels},
    {"vtk-image", "labels.vtk", read_labels},
    {"alg", "cells.alg", [](Path file) { check_image(read_alg(file, {}, {}, {})); }},
    {"nifti", "labels.nii", read_labels},
    {"maps-vti", "maps.vti", read_maps},
    {"maps-vtu", "maps.vtu", read_maps},
    {"maps-vtkhdf", "maps.vtkhdf", read_maps},
    {"frames", "summary.json frames.pvd 0.vti 1.vti", read_frames},
    {"checkpoint", "checkpoint.tecido", read_checkpoint},
});

}  // namespace

void FuzzTarget::run(std::string_view input) const {
    const TemporaryFolder folder;
    const std::vector<std::string_view> names = split(files, ' ');
    for (const std::string_view& file : names) {
        const std::size_t end = &file == &names.back() ? std::string_view::npos : input.find(next_file_mark);
        OutputFile(folder.path() / file).write(input.substr(0, end));
        if (end == std::string_view::npos) break;
        input.remove_prefix(end + next_file_mark.size());
    }
    take_warnings();
    read(folder.path() / names.front());
}

std::span<const FuzzTarget> fuzz_targets() { return targets; }

const FuzzTarget* find_fuzz_target(std::string_view name) {
    const auto* found = std::ranges::find(targets, name, &FuzzTarget::name);
    return found == targets.end() ? nullptr : found;
}

}  // namespace tecido
