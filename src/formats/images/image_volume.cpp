#include "formats/images/image_volume.hpp"

#include <limits>

#include "base/host.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "formats/images/nifti_file.hpp"
#include "formats/mesh_files.hpp"

namespace tecido {

namespace {

int label_of(double value, const ImageVolume& volume, std::int64_t number) {
    // Writers that scale labels to fill an integer type leave them off by up to half its step, and so does
    // any later copy as floats.
    const double tolerance = std::clamp(0.501 * volume.quantum, 0.02, 0.25);
    const double label = std::rint(value);
    const bool is_whole = std::abs(value - label) <= tolerance;
    if (is_whole && std::abs(label) <= std::numeric_limits<int>::max()) return static_cast<int>(label);
    const auto [i, j, k] = indices_in_box(volume.placement, number);
    throw InputError(volume.place, "voxel ({}, {}, {}) holds {:.9g}, which is {}", i, j, k, value,
                     is_whole ? "too large for a label. Number the labels from 1."
                              : "not a whole number. Give a segmentation, with 0 where there is no tissue, "
                                "and resample it only by nearest neighbour.");
}

}  // namespace

ImageVolume read_nifti_volume(const std::filesystem::path& path, const Place& named_at) {
    const auto file = std::make_shared<NiftiFile>(path, named_at);
    return {.place = file->place(),
            .placement = file->placement(),
            .next_values = [file] { return file->next_values(); },
            .quantum = file->quantum()};
}

std::vector<ImageVolume> read_image_volumes(const std::filesystem::path& path, const Place& named_at) {
    const FileKind kind = kind_of_file(path);
    if (kind == FileKind::vtk_legacy_image) return read_legacy_vtk_volumes(path, named_at);
    if (kind == FileKind::vtk_xml_image) return read_xml_vtk_volumes(path, named_at);
    return {(kind == FileKind::nrrd ? read_nrrd_volume : read_nifti_volume)(path, named_at)};
}

LabelImage labels_of(const ImageVolume& volume) {
    if (volume.components != 1) {
        throw InputError(volume.place,
                         "each voxel has {} values, as in a colour image. Export one label for each voxel.",
                         volume.components);
    }
    LabelImage image = {volume.place, volume.placement, {}, volume.label_names};
    std::int64_t number = 0;
    for (auto values = volume.next_values(); !values.empty(); values = volume.next_values()) {
        for (const double value : values) {
            if (value != 0) image.add(number, label_of(value, volume, number));
            ++number;
        }
    }
    if (image.runs.empty())
        throw InputError(volume.place, "every voxel is 0, so there is no tissue. Check the segmentation.");
    return image;
}

Mesh read_image_as_nodes(const std::filesystem::path& path, const Place& named_at) {
    const std::vector<ImageVolume> volumes = read_image_volumes(path, named_at);
    const ImagePlacement& placement = volumes[0].placement;
    const std::int64_t count = placement.size[0] * placement.size[1] * placement.size[2];
    // The nodes are copied and sorted when they are matched.
    double bytes = 3 * sizeof(Point);
    for (const ImageVolume& volume : volumes) bytes += 8.0 * volume.components;
    if (count > std::numeric_limits<int>::max() ||
        bytes * static_cast<double>(count) > available_host_bytes()) {
        throw InputError({path.string()},
                         "its {} voxels do not fit the {} of memory that is free. Crop the image.",
                         format_count(static_cast<double>(count)), format_bytes(available_host_bytes()));
    }
    Mesh mesh;
    for (const ImageVolume& volume : volumes) {
        if (volume.placement.size != placement.size) {
            warn({path.string()}, "it has arrays by point, so \"{}\", which is by cell, is left out.",
                 volume.name);
            continue;
        }
        std::vector<double>& all =
            mesh.node_data.emplace_back(DataArray{volume.name, volume.components}).values;
        for (auto values = volume.next_values(); !values.empty(); values = volume.next_values())
            all.insert(all.end(), values.begin(), values.end());
    }
    mesh.points.reserve(count);
    for (std::int64_t voxel = 0; voxel < count; ++voxel)
        mesh.points.push_back(placement.position(indices_in_box(placement, voxel)));
    return mesh;
}

}  // namespace tecido
