#include <algorithm>

#include "base/host.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "case/anatomy/anatomy_fields.hpp"
#include "case/anatomy/data.hpp"
#include "case/anatomy/geometry.hpp"
#include "formats/images/image_readers.hpp"
#include "formats/images/image_volume.hpp"
#include "formats/mesh_files.hpp"
#include "geometry/mesh/refinement.hpp"
#include "geometry/mesh/welding.hpp"
#include "geometry/tag_arrays.hpp"
#include "geometry/voxels/closed_surface.hpp"
#include "geometry/voxels/rasterise.hpp"

namespace tecido {

namespace fs = std::filesystem;

namespace {

/// The voxels of a mesh's solids, with an array for the labels of each tag. `place` is that of the spacing.
VoxelImage voxelise_with_labels(Mesh mesh, double spacing_mm, const Place& place) {
    std::map<int, DataArray> labels;
    for (int element = 0; element < mesh.elements(); ++element) {
        if (dimension_of(mesh.shapes[element]) == 3) continue;
        const int tag = mesh.tags[element];
        if (!labels.contains(tag)) labels[tag] = tag_array(tag, mesh.points.size());
        for (const int node : mesh.corners_of(element)) labels[tag].values[node] = 1;
    }
    for (auto& [tag, members] : labels) mesh.node_data.push_back(std::move(members));
    return voxelise_mesh(mesh, spacing_mm, place);
}

bool has_solids(const Mesh& mesh) {
    return std::ranges::any_of(mesh.shapes, [](Shape shape) { return dimension_of(shape) == 3; });
}

/// Makes an image's voxels, except those `left_out`, the anatomy's shape.
void adopt_image(VoxelImage given, const std::vector<bool>& left_out, const Place& file_place,
                 Anatomy& anatomy) {
    const auto image = std::make_shared<IndexedImage>(IndexedImage{std::move(given)});
    VoxelShape& shape = anatomy.shape;
    shape = {3,
             image->origin_mm,
             {1.0 * image->size[0], 1.0 * image->size[1], 1.0 * image->size[2]},
             image->spacing_mm};
    if (shape.box_voxels() * sizeof(int) > available_host_bytes())
        throw InputError(anatomy.size_place,
                         "a box of {} voxels does not fit in memory. Give a coarser geometry.spacing.",
                         format_count(shape.box_voxels()));
    image->item_of_voxel.assign(static_cast<std::size_t>(shape.box_voxels()), -1);
    for (int item = 0; item < std::ssize(image->voxels); ++item) {
        if (!left_out[item]) image->item_of_voxel[image->voxels[item]] = item;
    }
    shape.level_set = level_of_image(image, file_place);
    anatomy.image = image;
}

/// Waves in working muscle slow down, and soon stop, on anything coarser.
constexpr double coarsest_spacing_mm = 1.01;

/// Warns of a size that is more likely a mistaken unit. `unit` is where that would be set.
void check_plausible_size(const std::array<Point, 2>& bounds_mm, double spacing_mm, const Place& unit) {
    const double diagonal_mm = length_of(difference(bounds_mm[1], bounds_mm[0]));
    if (spacing_mm > 0.002 && spacing_mm < 30 && diagonal_mm > 0.25 && diagonal_mm < 2500) return;
    warn(unit,
         "the geometry is {:.3g} mm across, with nodes {:.3g} mm apart, which is implausible for tissue. "
         "Check the file's length unit, and set it here.",
         diagonal_mm, spacing_mm);
}

/// Whether any `fibre` or `sheet` in these settings names an array.
bool is_used_as_direction(const Setting& table, const DataArray& array) {
    return std::ranges::any_of(table.members, [&](const auto& member) {
        const auto& [key, setting] = member;
        return ((key == "fibre" || key == "sheet") &&
                name_in_expressions(setting.text) == name_in_expressions(array.name)) ||
               is_used_as_direction(setting, array);
    });
}

std::vector<int> as_tags(const DataArray& array, const Place& place) {
    const auto is_whole = [](double value) {
        return std::isnan(value) || (value == std::floor(value) && std::abs(value) < 2e9);
    };
    if (array.components != 1 || !std::ranges::all_of(array.values, is_whole))
        throw InputError(
            place,
            "\"{}\" is not one whole number for each element, so it cannot be the tags. Name another array.",
            array.name);
    std::vector<int> tags(array.values.size());
    std::ranges::transform(array.values, tags.begin(),
                           [](double tag) { return std::isnan(tag) ? 0 : static_cast<int>(tag); });
    return tags;
}

/// The kind of the file decides which other keys there are.
struct GeometryFileKeys : Section {
    GeometryFileKeys(const Section& geometry, const fs::path& folder)
        : Section(geometry), path(read_path(file.required(R"("heart.pts")"), folder)) {
        refuse_other_keys();
    }
    TECIDO_SOME_KEYS(*this, file, unit, spacing);
    fs::path path;
    FileKind kind = kind_of_file(path);
    TECIDO_KEYS_IF(kind == FileKind::alg, *this, columns);
    TECIDO_KEYS_IF(kind != FileKind::alg, *this, tags);
    bool has_elements = kind != FileKind::alg && !holds_image(kind);
    TECIDO_KEYS_IF(has_elements, *this, refine, weld);
    TECIDO_KEYS_IF(has_elements || kind == FileKind::vtk_legacy_image || kind == FileKind::vtk_xml_image,
                   *this, tag_array);
    TECIDO_KEYS_IF(holds_image(kind), *this, smooth);
};

class GeometryFileReader {
public:
    GeometryFileReader(const SpatialRoot& root, const Section& geometry, fs::path folder)
        : root_(root), folder_(std::move(folder)), keys_(geometry, folder_), file_(*keys_.file) {}

    Anatomy read() {
        if (!holds_mesh(keys_.kind) && keys_.kind != FileKind::alg)
            refuse_unknown_geometry(keys_.path, file_.place);
        if (keys_.kind == FileKind::carp || keys_.kind == FileKind::alg) keys_.unit.get("um");
        unit_mm_ = read_length_unit(keys_.unit);
        if (keys_.spacing) spacing_mm_ = as_positive(*keys_.spacing, "mm");
        anatomy_.size_place = keys_.spacing ? keys_.spacing->place : file_.place;
        if (!keys_.has_elements) {
            use_image(read_image());
        } else if (spacing_mm_) {
            voxelise(read_checked_mesh());
        } else {
            use_mesh(refined(welded(with_data(read_checked_mesh()))));
        }
        if (const double mm = anatomy_.mesh ? anatomy_.mesh->spacing_mm() : anatomy_.shape.spacing_mm;
            mm > coarsest_spacing_mm && has_untuned_waves()) {
            warn(file_.place,
                 "nodes are {:.3g} mm apart, so a wave in working muscle would be far too slow, or stop. Set "
                 "{}geometry.spacing to about 0.3 mm.",
                 mm, keys_.has_elements ? "geometry.refine, or for a solid " : "");
        }
        return anatomy_;
    }

private:
    /// Whether the case has waves on the plain grid, whose conductivity is not tuned to it by
    /// `tissue.velocity`.
    [[nodiscard]] bool has_untuned_waves() const {
        const Key tissue = root_.peek("tissue");
        const Key method = root_.peek("method");
        const Key physics = root_.peek("physics");
        return !(physics && physics->text == "potential") && method &&
               method->members.contains("resolution") && method->members.at("resolution").text == "grid" &&
               !(tissue && tissue->members.contains("velocity"));
    }

    [[nodiscard]] Place unit_place() const { return keys_.unit.place_of_default(); }

    VoxelImage read_labels() {
        const std::vector<ImageVolume> volumes = read_image_volumes(keys_.path, file_.place);
        std::vector<std::string> names;
        for (const ImageVolume& volume : volumes) {
            names.push_back(volume.name);
            if (volumes.size() > 1 &&
                is_in_list(lower_case(volume.name), "label labels tag tags region regions material"))
                keys_.tag_array.get(volume.name);
        }
        if (volumes.size() > 1 && !keys_.tag_array) {
            throw InputError(
                file_.place,
                "the image has several arrays: {}. Name that of the labels, as in tag_array = \"{}\".",
                join(names), names[0]);
        }
        LabelImage labels = labels_of(volumes[keys_.tag_array ? as_choice(*keys_.tag_array, names) : 0]);
        LabelSampling sampling = {file_.place, spacing_mm_, unit_mm_, labels.labels()};
        if (keys_.tags) sampling.wall = read_tags(*keys_.tags, sampling.wall, labels.label_names);
        if (keys_.smooth && !as_flag(*keys_.smooth)) sampling.wall.clear();
        return voxels_of_labels(std::move(labels), sampling);
    }

    VoxelImage read_image() {
        VoxelImage image = holds_image(keys_.kind) ? read_labels()
                                                   : read_alg(keys_.path, file_.place, spacing_mm_, unit_mm_);
        check_plausible_size({Point{}, times(image.spacing_mm, {1.0 * image.size[0], 1.0 * image.size[1],
                                                                1.0 * image.size[2]})},
                             image.spacing_mm, unit_place());
        if (keys_.columns) {
            const std::span<const Setting> names = as_list(*keys_.columns, 0, image.data.size());
            for (std::size_t at = 0; at < names.size(); ++at) image.data[at].name = as_text(names[at]);
        }
        if (const DataArray* column = find_array(image.data, "tag"))
            image.tags = as_tags(*column, file_.place);
        attach_data(root_, folder_, unit_mm_.value_or(1), image);
        return image;
    }

    Mesh read_checked_mesh() {
        Mesh mesh = read_mesh(keys_.path, file_.place, unit_mm_.value_or(1));
        if (mesh.elements() == 0)
            throw InputError(file_.place, "{} has no elements. Give a mesh, or read its values under [data].",
                             keys_.path.string());
        const auto [low, high] = bounds_of(mesh.points);
        if (!unit_mm_) {
            const Vector extent = difference(high, low);
            throw InputError(unit_place(),
                             "this kind of file does not state its length unit. The mesh measures {:.4g} x "
                             "{:.4g} x {:.4g}; add its unit, as in unit = \"{}\".",
                             extent[0], extent[1], extent[2],
                             length_of(extent) > 1500  ? "um"
                             : length_of(extent) < 0.5 ? "m"
                                                       : "mm");
        }
        check_plausible_size({low, high}, median_edge(mesh), unit_place());
        return mesh;
    }

    Mesh with_data(Mesh mesh) {
        attach_data(root_, folder_, *unit_mm_, mesh);
        for (DataArray& array : mesh.node_data) {
            const auto is_used = [&](const Key& key) { return key && is_used_as_direction(*key, array); };
            if (array.components == 3 &&
                (is_usual_name(array.name, "fibre") || is_usual_name(array.name, "sheet") ||
                 is_used(root_.peek("tissue")) || is_used(root_.region)))
                array.kind = kind_of_directions(mesh, array);
        }
        choose_tags(mesh);
        return mesh;
    }

    void choose_tags(Mesh& mesh) {
        for (const std::string_view usual :
             split("tag tags elemtag region regions material part-id gmsh:physical cellentityids", ' ')) {
            for (const DataArray& array : mesh.element_data) {
                if (keys_.kind != FileKind::gmsh && keys_.kind != FileKind::xdmf &&
                    lower_case(array.name) == usual)
                    keys_.tag_array.get(array.name);
            }
        }
        if (const Key& name = keys_.tag_array) {
            const std::vector<std::string> names = names_of(mesh.element_data);
            if (names.empty())
                throw InputError(name->place, "the mesh has no data by element. Remove this key.");
            mesh.tags = as_tags(mesh.element_data[as_choice(*name, names)], name->place);
            mesh.tag_names.clear();
            return;
        }
        for (const auto& [tag, members] : mesh.further_tags) {
            DataArray& array = mesh.element_data.emplace_back(tag_array(tag, members.size()));
            std::copy(members.begin(), members.end(), array.values.begin());
        }
    }

    /// It follows the data, whose rows count the file's nodes.
    Mesh welded(Mesh mesh) {
        if (keys_.weld && !as_flag(*keys_.weld)) return mesh;
        const int given = mesh.nodes();
        weld_nodes(mesh, keys_.weld ? find_twins(mesh) : find_accidental_twins(mesh));
        if (!keys_.weld && mesh.nodes() < given) {
            warn(file_.place,
                 "the file's pieces or elements share no nodes, so they are joined where they touch. That "
                 "leaves "
                 "{} of its {} nodes. To keep them apart, set geometry.weld = false.",
                 format_count(mesh.nodes()), format_count(given));
        }
        return mesh;
    }

    Mesh refined(Mesh mesh) {
        const Setting& setting = keys_.refine.get(0.0);
        const auto levels = static_cast<int>(as_integer(setting, 0, 20));
        double elements = 0;
        for (const Shape shape : mesh.shapes) elements += std::ldexp(1, levels * dimension_of(shape));
        const double bytes = elements * (200 + 24.0 * static_cast<double>(mesh.element_data.size()));
        if (levels > 0 && (elements > 1e9 || bytes > available_host_bytes())) {
            throw InputError(setting.place,
                             "{} elements would need about {} of memory, and the machine has {} free. Refine "
                             "less, or voxelise with geometry.spacing.",
                             format_count(elements), format_bytes(bytes),
                             format_bytes(available_host_bytes()));
        }
        if (levels > 0) anatomy_.size_place = setting.place;
        anatomy_.file_spacing_mm = median_edge(mesh);
        for (int level = 0; level < levels; ++level) mesh = refine_mesh(mesh);
        return mesh;
    }

    /// For each element or voxel, whether it is left out. That is so if its tag is not in `geometry.tags`,
    /// and for openCARP's bath, whose fibre is zero.
    std::vector<bool> find_left_out(const std::vector<int>& tags, const std::map<std::string, int>& names,
                                    const std::vector<DataArray>& data, std::span<const Shape> shapes = {}) {
        std::vector<bool> left_out(tags.size());
        if (keys_.tags) {
            left_out = items_tagged(tags, data, read_tags(*keys_.tags, tags_present(tags, data), names));
            left_out.flip();
            return left_out;
        }
        const auto has_bath = [](const auto& region) { return region.second.members.contains("bath"); };
        if (root_.region && std::ranges::any_of(root_.region->members, has_bath)) return left_out;
        const DataArray* fibres = find_array(data, "fibre");
        if (keys_.kind != FileKind::carp || fibres == nullptr || fibres->components != 3) return left_out;
        if (std::ranges::all_of(fibres->values, [](double value) { return value == 0; })) return left_out;
        for (std::size_t item = 0; item < tags.size(); ++item) {
            const bool is_line = !shapes.empty() && shapes[item] == Shape::line;
            left_out[item] =
                !is_line && std::ranges::count(std::span(fibres->values).subspan(3 * item, 3), 0.0) == 3;
        }
        if (const auto count = std::count(left_out.begin(), left_out.end(), true); count > 0) {
            warn(file_.place,
                 "{} {} have a zero fibre, which marks bath, so they are left out. To choose the tissue "
                 "yourself, list its geometry.tags; in a bidomain, give a region of the bath's tags its "
                 "conductivity as bath.",
                 format_count(static_cast<double>(count)), shapes.empty() ? "voxels" : "elements");
        }
        return left_out;
    }

    void use_mesh(Mesh mesh) {
        const std::vector<bool> left_out =
            find_left_out(mesh.tags, mesh.tag_names, mesh.element_data, mesh.shapes);
        const bool is_surface_file =
            keys_.kind == FileKind::stl || keys_.kind == FileKind::ply || keys_.kind == FileKind::obj;
        const Key tissue = root_.peek("tissue");
        if (is_surface_file && !(tissue && tissue->members.contains("thickness")) &&
            ClosedSurface(mesh, 0).is_watertight()) {
            warn(file_.place,
                 "this closed surface is simulated as a thin shell. To fill it, give geometry.spacing; to "
                 "confirm the "
                 "shell, give tissue.thickness.");
        }
        anatomy_.kind = Anatomy::Kind::mesh;
        anatomy_.is_from_carp = keys_.kind == FileKind::carp;
        anatomy_.mesh = std::make_shared<TissueMesh>(std::move(mesh), false, left_out);
    }

    void voxelise(Mesh mesh) {
        keys_.refine.refuse_if_given(
            "with a spacing the mesh becomes voxels, so this would not be used. Remove one.");
        keys_.weld.refuse_if_given(
            "voxels that touch are always joined. Remove this key, or geometry.spacing.");
        if (has_solids(mesh)) {
            use_image(voxelise_with_labels(with_data(std::move(mesh)), *spacing_mm_, anatomy_.size_place));
        } else {
            fill(std::move(mesh));
        }
    }

    /// Attaches only the files of rows or node numbers, or only the rest.
    template <class Target>
    void attach_some_data(bool by_order, Target& target) {
        std::map<std::string, Setting>& entries = root_.data.members();
        std::map<std::string, Setting> others;
        for (auto entry = entries.begin(); entry != entries.end();) {
            const auto own = entry++;
            const auto file = own->second.members.find("file");
            const FileKind kind = kind_of_file((file == own->second.members.end() ? own : file)->second.text);
            if (by_order != (kind == FileKind::carp_nodes || kind == FileKind::carp_values ||
                             kind == FileKind::carp_fibres))
                others.insert(entries.extract(own));
        }
        attach_data(root_, folder_, *unit_mm_, target);
        entries.merge(others);
    }

    /// Tags choose among the faces. Rows of data count the surface's nodes, but positions reach into the
    /// wall.
    void fill(Mesh surface) {
        attach_some_data(true, surface);
        choose_tags(surface);
        const std::vector<bool> left_out =
            keys_.tags ? find_left_out(surface.tags, surface.tag_names, surface.element_data)
                       : std::vector<bool>(surface.elements());
        std::vector<int> kept;
        for (int element = 0; element < surface.elements(); ++element) {
            if (!left_out[element]) kept.push_back(element);
        }
        keep_elements(surface, kept);
        VoxelImage image = fill_surface(surface, *spacing_mm_, anatomy_.size_place);
        attach_some_data(false, image);
        const std::vector<bool> none(image.voxels.size());
        adopt_image(std::move(image), none, file_.place, anatomy_);
    }

    void use_image(VoxelImage given) {
        const std::vector<bool> left_out = find_left_out(given.tags, given.tag_names, given.data);
        adopt_image(std::move(given), left_out, file_.place, anatomy_);
    }

    const SpatialRoot& root_;
    fs::path folder_;
    GeometryFileKeys keys_;
    const Setting& file_;
    std::optional<double> unit_mm_;
    std::optional<double> spacing_mm_;
    Anatomy anatomy_;
};

}  // namespace

Anatomy read_geometry_file(const SpatialRoot& root, const Section& geometry, const fs::path& folder) {
    return GeometryFileReader(root, geometry, folder).read();
}

}  // namespace tecido
