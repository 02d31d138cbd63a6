#include "formats/vtk/vtk_image_grid.hpp"

#include <utility>

#include "formats/vtk/vtk_writer.hpp"

namespace tecido {

ImagePlacement VtkImageGrid::placement(bool is_by_cell, const Place& place) const {
    ImagePlacement result = {.first_centre = {origin[0], origin[1], origin[2]}};
    double voxels = 1;
    for (std::size_t index = 0; index < 3; ++index) {
        const double cells = extent[2 * index + 1] - extent[2 * index];
        voxels *= cells + 1;
        if (cells < 0 || cells != std::floor(cells) || voxels > 1e9 * 4)
            throw InputError(
                place, "the image's dimensions are missing, or no possible box of voxels. Export it again.");
        const bool is_between = is_by_cell && cells > 0;
        result.size[index] = static_cast<std::int64_t>(cells) + (is_between ? 0 : 1);
        result.steps[index] =
            times(spacing[index], {direction[index], direction[3 + index], direction[6 + index]});
        add_times(result.first_centre, extent[2 * index] + (is_between ? 0.5 : 0), result.steps[index]);
    }
    return result;
}

std::vector<ImageVolume> VtkImageGrid::volumes(std::vector<VtkArray> by_point, std::vector<VtkArray> by_cell,
                                               const Place& place) const {
    std::vector<ImageVolume> all;
    for (const bool is_by_cell : {false, true}) {
        const ImagePlacement where = placement(is_by_cell, place);
        const std::int64_t voxels = where.size[0] * where.size[1] * where.size[2];
        for (VtkArray& array : is_by_cell ? by_cell : by_point) {
            if (std::ssize(array.values) != voxels * array.components) {
                throw InputError(array.place(),
                                 "the array has values for {} voxels, but there are {}. Correct the count, "
                                 "or export the image again.",
                                 array.values.size() / array.components, voxels);
            }
            if (array.name == vtk_ghost_array) continue;
            const auto values = std::make_shared<std::vector<double>>(std::move(array.values));
            all.push_back({{place.file, 0, array.name},
                           where,
                           [values, rest = std::span<const double>(*values)]() mutable {
                               return std::exchange(rest, {});
                           },
                           array.name,
                           array.components});
        }
    }
    if (all.empty())
        throw InputError(place, "the image has no arrays of numbers. Export it again with its labels.");
    return all;
}

}  // namespace tecido
