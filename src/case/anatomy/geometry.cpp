#include "case/anatomy/geometry.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <numeric>

#include "base/host.hpp"
#include "base/log.hpp"
#include "base/quantile.hpp"
#include "base/text.hpp"
#include "case/anatomy/data.hpp"
#include "formats/tables/geometry_tables.hpp"
#include "geometry/mesh/generated_meshes.hpp"
#include "geometry/voxels/myocyte_layout.hpp"

namespace tecido {

namespace fs = std::filesystem;

namespace {

/// The keys of every geometry that fills a box.
struct BoxKeys : Section {
    explicit BoxKeys(const Section& geometry) : Section(geometry) {}
    TECIDO_SOME_KEYS(*this, size, spacing, origin);
};

Point read_origin(const Key& origin, int dimension) {
    return read_point(origin.get_list(std::vector<std::string>(dimension, "0 mm")), dimension);
}

CloudShape read_lattice(const BoxKeys& keys) {
    TECIDO_KEYS(keys, level_set, jitter, seed);
    const Setting& spacing = keys.spacing.required(R"("10 mm")");
    const std::span<const Setting> size = as_list(keys.size.required(R"(["1 m", "1 m"])"), 2, 3);
    CloudBox box{.dimension = static_cast<int>(size.size()), .spacing_mm = as_positive(spacing, "mm")};
    for (int axis = 0; axis < box.dimension; ++axis) {
        box.size_mm[axis] = as_positive(size[axis], "mm");
        if (box.points_along(axis) < 3)
            throw InputError(spacing.place,
                             "\"{}\" leaves no node inside the size, \"{}\". Give a smaller spacing.",
                             spacing.text, size[axis].text);
    }
    if (box.lattice_points() > 2e9)
        throw InputError(spacing.place, "the box would have {:.3g} points. Give a larger spacing.",
                         box.lattice_points());
    box.origin_mm = read_origin(keys.origin, box.dimension);
    if (box.dimension == 2) box.origin_mm[2] = 0;
    box.jitter = as_number(jitter.get(0.0));
    if (!(box.jitter >= 0 && box.jitter < 0.5))
        throw InputError(jitter->place, "it must be at least 0 and below 0.5, so that nodes cannot meet.");
    box.seed = read_seed(seed);
    return {.box = box, .place = spacing.place};
}

CloudShape read_own_points(const Section& geometry, Setting& file, const fs::path& folder) {
    TECIDO_KEYS(geometry, unit);
    const std::optional<double> unit_mm = read_length_unit(unit);
    const auto cloud =
        std::make_shared<PointCloud>(read_points(read_path(file, folder), file.place, unit_mm));
    const auto [low, high] = bounds_of(cloud->points_mm);
    const double spacing_mm = quantile(cloud->spacings_mm, 0.5).value();
    return {{cloud->dimension, low, difference(high, low), spacing_mm}, cloud, file.place};
}

/// Reads a `[geometry]` of the type "cloud", except for its level set.
Anatomy read_cloud(Section geometry, const fs::path& folder) {
    TECIDO_SOME_KEYS(geometry, file);
    const auto cloud = std::make_shared<CloudShape>(file ? read_own_points(geometry, *file, folder)
                                                         : read_lattice(BoxKeys(geometry)));
    Anatomy anatomy{.kind = Anatomy::Kind::cloud, .size_place = cloud->place, .cloud = cloud};
    // The voxels of the same box serve to place probes and to estimate memory.
    anatomy.shape.dimension = cloud->box.dimension;
    anatomy.shape.origin_mm = cloud->box.origin_mm;
    anatomy.shape.spacing_mm = cloud->box.spacing_mm;
    for (int axis = 0; axis < 3; ++axis) anatomy.shape.voxels[axis] = cloud->box.points_along(axis);
    return anatomy;
}

Anatomy read_box(const BoxKeys& keys, std::size_t fewest_axes, std::size_t most_axes) {
    Anatomy into;
    const Setting& spacing = keys.spacing.required(R"("0.1 mm")");
    const std::span<const Setting> size =
        as_list(keys.size.required(R"(["20 mm", "7 mm", "3 mm"])"), fewest_axes, most_axes);
    VoxelShape& shape = into.shape;
    shape.dimension = static_cast<int>(size.size());
    shape.spacing_mm = as_positive(spacing, "mm");
    into.size_place = spacing.place;
    for (int axis = 0; axis < shape.dimension; ++axis) {
        const double voxels = as_positive(size[axis], "mm") / shape.spacing_mm;
        shape.voxels[axis] = std::round(voxels);
        if (shape.voxels[axis] < 1) {
            throw InputError(spacing.place, "\"{}\" is larger than the size, \"{}\". Give a smaller spacing.",
                             spacing.text, size[axis].text);
        }
        if (std::abs(voxels - shape.voxels[axis]) > 1e-6 * voxels) {
            warn(size[axis].place,
                 "\"{}\" is no whole number of voxels, so it is taken as {} of them: {:.6g} mm.",
                 size[axis].text, shape.voxels[axis], shape.voxels[axis] * shape.spacing_mm);
        }
    }
    shape.origin_mm = read_origin(keys.origin, shape.dimension);
    return into;
}

std::shared_ptr<const IndexedImage> read_box_data(const SpatialRoot& root, const fs::path& folder,
                                                  const Anatomy& box) {
    const VoxelShape& shape = box.shape;
    require_host_memory(shape.box_voxels(), box.size_place);
    const auto image = std::make_shared<IndexedImage>();
    image->spacing_mm = shape.spacing_mm;
    for (int axis = 0; axis < 3; ++axis) {
        image->size[axis] = static_cast<int>(shape.voxels[axis]);
        image->origin_mm[axis] = shape.origin_mm[axis] - (axis < shape.dimension ? 0 : shape.spacing_mm / 2);
    }
    image->item_of_voxel.resize(static_cast<std::size_t>(shape.box_voxels()));
    std::iota(image->item_of_voxel.begin(), image->item_of_voxel.end(), 0);
    image->voxels.assign(image->item_of_voxel.begin(), image->item_of_voxel.end());
    image->tags.resize(image->voxels.size());
    attach_data(root, folder, 1, *image);
    return image->data.empty() ? nullptr : image;
}

MyocyteStatistics read_statistics(const Key& cell_length, const Key& cell_width, const Key& junctions) {
    MyocyteStatistics statistics;
    const auto read_size = [](const Key& key, double& mean_mm, double& deviation_mm) {
        const auto in_um = [](double mm) { return fmt::format("{:.6g} um", 1000 * mm); };
        const std::span<const Setting> pair =
            as_list(key.get_list({in_um(mean_mm), in_um(deviation_mm)}), 2, 2);
        mean_mm = as_positive(pair[0], "mm");
        deviation_mm = as_non_negative(pair[1], "mm");
    };
    read_size(cell_length, statistics.length_mm, statistics.length_deviation_mm);
    read_size(cell_width, statistics.width_mm, statistics.width_deviation_mm);
    TECIDO_KEYS(junctions.get_table(), plicate, interplicate, combined_plicate);
    statistics.plicate = as_non_negative(plicate.get(statistics.plicate), "1");
    statistics.interplicate = as_non_negative(interplicate.get(statistics.interplicate), "1");
    statistics.combined_plicate = as_non_negative(combined_plicate.get(statistics.combined_plicate), "1");
    return statistics;
}

Anatomy read_myocytes(const BoxKeys& keys, const fs::path& folder) {
    TECIDO_KEYS(keys, depth, faces, seed, cell_length, cell_width, junctions);
    keys.spacing.get("8 um");
    Anatomy anatomy = read_box(keys, 2, 2);
    const VoxelShape& shape = anatomy.shape;
    anatomy.kind = Anatomy::Kind::myocytes;
    anatomy.depth_mm = as_positive(depth.get("10 um"), "mm");
    require_host_memory(shape.box_voxels(), anatomy.size_place);
    MyocyteLayout layout{static_cast<int>(shape.voxels[0]), static_cast<int>(shape.voxels[1]),
                         shape.origin_mm, shape.spacing_mm};
    if (faces) {
        for (const Key& unused : {seed, cell_length, cell_width, junctions})
            unused.refuse_if_given("with a table of faces this would not be used. Remove one.");
        read_face_table(read_path(*faces, folder), faces->place, layout);
        number_myocytes(layout);
    } else {
        lay_myocytes(layout, read_statistics(cell_length, cell_width, junctions), read_seed(seed));
    }
    anatomy.myocytes = std::make_shared<MyocyteLayout>(std::move(layout));
    return anatomy;
}

Anatomy read_icosphere(const SpatialRoot& root, const Section& geometry, const fs::path& folder) {
    TECIDO_KEYS(geometry, subdivisions, radius);
    const auto levels = static_cast<int>(as_integer(subdivisions.required("6"), 0, 20));
    require_host_memory(10 * std::pow(4, levels) + 2, subdivisions->place);
    const auto surface =
        std::make_shared<Mesh>(make_icosphere(levels, as_positive(radius.required(R"("25 mm")"), "mm")));
    Mesh edges = edges_of(*surface);
    attach_data(root, folder, 1, edges);
    return {.kind = Anatomy::Kind::network,
            .size_place = subdivisions->place,
            .mesh = std::make_shared<TissueMesh>(std::move(edges), true),
            .surface = surface};
}

Anatomy read_atrium(const SpatialRoot& root, const Section& geometry, const fs::path& folder) {
    TECIDO_KEYS(geometry, subdivisions, radii);
    const auto levels = static_cast<int>(as_integer(subdivisions.get(7), 3, 20));
    require_host_memory(10 * std::pow(4, levels) + 2, subdivisions->place);
    Vector radii_mm = {};
    std::ranges::transform(as_list(radii.get_list({"24 mm", "20 mm", "20 mm"}), 3, 3), radii_mm.begin(),
                           [](const Setting& radius) { return as_positive(radius, "mm"); });
    Mesh mesh = make_ideal_atrium(levels, radii_mm);
    attach_data(root, folder, 1, mesh);
    const auto tissue = std::make_shared<TissueMesh>(std::move(mesh), false);
    return {.kind = Anatomy::Kind::mesh,
            .size_place = subdivisions->place,
            .mesh = tissue,
            .file_spacing_mm = tissue->spacing_mm()};
}

Anatomy read_tables(const SpatialRoot& root, const Section& geometry, const fs::path& folder) {
    TECIDO_KEYS(geometry, nodes, edges, unit);
    nodes.required(R"("nodes.csv")");
    edges.required(R"("edges.csv")");
    const std::optional<double> unit_mm = read_length_unit(unit);
    Mesh network = read_network(read_path(*nodes, folder), nodes->place, read_path(*edges, folder),
                                edges->place, unit_mm);
    attach_data(root, folder, unit_mm.value_or(1), network);
    return {.kind = Anatomy::Kind::network,
            .size_place = nodes->place,
            .mesh = std::make_shared<TissueMesh>(std::move(network), true)};
}

Anatomy read_geometry(const SpatialRoot& root, const fs::path& folder) {
    Section geometry = root.geometry.get_table();
    TECIDO_SOME_KEYS(geometry, type);
    as_choice(type.get(geometry.peek("file") ? "mesh" : "box"),
              {"box", "mesh", "network", "icosphere", "atrium", "myocytes", "cloud"});
    if (type->text == "mesh") return read_geometry_file(root, geometry, folder);
    if (type->text == "network") return read_tables(root, geometry, folder);
    if (type->text == "icosphere") return read_icosphere(root, geometry, folder);
    if (type->text == "atrium") return read_atrium(root, geometry, folder);
    if (type->text == "myocytes" || type->text == "cloud") take_only_places(root, folder);
    if (type->text == "cloud") return read_cloud(geometry, folder);
    const BoxKeys keys(geometry);
    if (type->text == "myocytes") return read_myocytes(keys, folder);
    TECIDO_KEYS(keys, level_set);
    Anatomy box = read_box(keys, 1, 3);
    if (may_have_file_data(root, folder)) box.image = read_box_data(root, folder, box);
    return box;
}

}  // namespace

void require_host_memory(double nodes, const Place& place, double bytes_a_node) {
    if (nodes < 1e9 && nodes * bytes_a_node < available_host_bytes()) return;
    throw InputError(place, "{} nodes need about {} of memory, and the machine has {} free. Ask for fewer.",
                     format_count(nodes), format_bytes(nodes * bytes_a_node),
                     format_bytes(available_host_bytes()));
}

Point read_point(const Setting& setting, int dimension, Point rest_mm) {
    const std::span<const Setting> items = as_list(setting, dimension, 3);
    for (std::size_t axis = 0; axis < items.size(); ++axis) rest_mm[axis] = as_quantity(items[axis], "mm");
    return rest_mm;
}

Anatomy read_anatomy(const SpatialRoot& root, const fs::path& folder) {
    expand_file_names(root);
    Anatomy anatomy = read_geometry(root, folder);
    anatomy.runs = read_run_data(root, folder);
    return anatomy;
}

Field level_of_image(const std::shared_ptr<const IndexedImage>& image, const Place& place) {
    return Field::from_source(
        [image](const Site& site) { return image->item_of_voxel[site.node] < 0 ? 1 : -1; }, place);
}

void read_level_set(const SpatialRoot& root, FieldReader& fields, Anatomy& anatomy) {
    if (const Key level_set{*root.geometry, "level_set"}) {
        const DimensionedField level = as_field(*level_set, fields);
        if (level.is_condition) {
            throw InputError(
                level_set->place,
                "this is a condition. Give a value that is negative in the tissue: for a < b, write a - b.");
        }
        std::optional<Field>& own = anatomy.shape.level_set;
        // A box that was widened has its first size as a level set.
        own = !own ? level.field
                   : Field::combine(
                         std::array{*own, level.field},
                         [](std::span<const Expr> levels) {
                             return select(make(Op::less, levels[0], levels[0].number(0)), levels[1],
                                           levels[0]);
                         },
                         level.field.place());
    }
}

Point read_position(const Setting& setting, const Anatomy& anatomy) {
    if (!anatomy.mesh) return read_point(setting, anatomy.shape.dimension, anatomy.shape.origin_mm);
    if (setting.items.size() == 3) return read_point(setting, 3);
    const auto [low, high] = bounds_of(anatomy.mesh->mesh().points);
    return read_point(setting, high[2] > low[2] ? 3 : high[1] > low[1] ? 2 : 1, low);
}

}  // namespace tecido
