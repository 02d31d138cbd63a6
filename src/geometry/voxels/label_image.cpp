#include "geometry/voxels/label_image.hpp"

#include <limits>

#include "base/host.hpp"
#include "base/text.hpp"
#include "geometry/voxels/rasterise.hpp"

namespace tecido {

namespace {

/// A long run that lies askew would cross few of the rows in its bounds.
constexpr int longest_run = 16;

/// A small compressed file can hold more runs than the machine.
void make_room(std::vector<LabelRun>& runs, const Place& place) {
    const std::size_t count = std::max<std::size_t>(2 * runs.size(), 1024);
    if (count > std::numeric_limits<int>::max() ||
        static_cast<double>(count * sizeof(LabelRun)) > available_host_bytes()) {
        throw InputError(place,
                         "its labels do not fit the {} of memory that is free. Crop or coarsen the image.",
                         format_bytes(available_host_bytes()));
    }
    runs.reserve(count);
}

/// The same in mm, less the slight turn that rounding gives a voxel that lies along the axes.
ImagePlacement in_mm(ImagePlacement placement, double unit_mm) {
    placement.first_centre = times(unit_mm, placement.first_centre);
    for (Vector& step : placement.steps) {
        step = times(unit_mm, step);
        const double least_mm = 1e-5 * length_of(step);
        std::ranges::replace_if(step, [&](double part_mm) { return std::abs(part_mm) < least_mm; }, 0.0);
    }
    return placement;
}

/// A step across a single slice: the least that leaves its voxels joined by their faces.
Vector step_across(const std::array<Vector, 3>& steps, double spacing_mm) {
    Vector normal = cross(steps[0], steps[1]);
    normal = times(1 / length_of(normal), normal);
    return times(spacing_mm * (std::abs(normal[0]) + std::abs(normal[1]) + std::abs(normal[2])), normal);
}

bool is_one_voxel_along_an_axis(const Vector& step_mm, double spacing_mm) {
    return std::ranges::count(step_mm, 0.0) == 2 && is_same_length(length_of(step_mm), spacing_mm);
}

RasterPiece piece_of(const ImagePlacement& placement_mm, const LabelRun& run) {
    const auto& steps = placement_mm.steps;
    return {
        .corner = placement_mm.position(difference(indices_in_box(placement_mm, run.first), {0.5, 0.5, 0.5})),
        .edges = {times(run.length, steps[0]), steps[1], steps[2]},
        .tag = run.label};
}

VoxelImage keep_voxels(ImagePlacement placement_mm, const std::vector<LabelRun>& runs,
                       const VoxelBudget& budget) {
    // Exact steps keep rounding from adding up along a long row.
    for (Vector& step : placement_mm.steps) {
        for (double& part_mm : step) part_mm = std::round(part_mm / budget.spacing_mm) * budget.spacing_mm;
    }
    PointBounds bounds_mm;
    std::int64_t count = 0;
    for (const LabelRun& run : runs) {
        bounds_mm.include_box(piece_of(placement_mm, run).bounds());
        count += run.length;
    }
    VoxelImage image = budget.empty_image(bounds_mm, static_cast<double>(count));
    image.voxels.reserve(count);
    image.tags.reserve(count);
    const auto steps_along = [&](int axis) {
        return static_cast<int>(std::lround(placement_mm.steps[0][axis] / budget.spacing_mm));
    };
    const std::int64_t stride = number_in_box(image, steps_along(0), steps_along(1), steps_along(2));
    for (const LabelRun& run : runs) {
        const std::int64_t first =
            number_in_box(image, placement_mm.position(indices_in_box(placement_mm, run.first)));
        for (int step = 0; step < run.length; ++step) image.voxels.push_back(first + step * stride);
        image.tags.insert(image.tags.end(), run.length, run.label);
    }
    return image;
}

/// Interpolates an image in mm whose slices are more than twice as thick as its pixels are wide, and thicker
/// than the spacing. Says whether it is such.
bool smooth_thick_slices(LabelImage& image, const std::set<int>& wall, double spacing_mm) {
    const auto& steps = image.placement.steps;
    const auto axis = static_cast<int>(std::ranges::max_element(steps, {}, length_of) - steps.begin());
    const double thickness_mm = length_of(steps[axis]);
    const double pixel_mm = std::max(length_of(steps[(axis + 1) % 3]), length_of(steps[(axis + 2) % 3]));
    if (wall.empty() || std::ranges::min(image.placement.size) == 1 || thickness_mm < 2.001 * pixel_mm ||
        thickness_mm < 1.001 * spacing_mm)
        return false;
    const double halves = std::min(std::ceil(thickness_mm / std::max(2 * spacing_mm, pixel_mm)), 32.0);
    image = interpolate_slices(image, axis, 2 * static_cast<int>(halves), wall);
    return true;
}

ImageBearings bearings_of(const LabelImage& image_mm) {
    const ImagePlacement& placement = image_mm.placement;
    std::map<int, ImageBearings::Label> sums;
    for (const LabelRun& run : image_mm.runs) {
        Vector middle = indices_in_box(placement, run.first);
        middle[0] += (run.length - 1) / 2.0;
        const double volume_mm3 = piece_of(placement, run).volume();
        add_times(sums[run.label].centre_mm, volume_mm3, placement.position(middle));
        sums[run.label].volume_mm3 += volume_mm3;
    }
    ImageBearings bearings{.is_ras = placement.is_ras};
    for (const auto& [label, sum] : sums)
        bearings.labels.push_back({times(1 / sum.volume_mm3, sum.centre_mm), sum.volume_mm3});
    if (placement.lacks_orientation) bearings.line_of_sight = cross(placement.steps[0], placement.steps[1]);
    return bearings;
}

}  // namespace

void LabelImage::add(std::int64_t number, int label) {
    if (label == 0) return;
    if (!runs.empty() && runs.back().label == label && runs.back().length < longest_run &&
        runs.back().first + runs.back().length == number && number % placement.size[0] != 0) {
        ++runs.back().length;
        return;
    }
    if (runs.size() == runs.capacity()) make_room(runs, place);
    runs.push_back({number, 1, label});
}

std::set<int> LabelImage::labels() const {
    std::set<int> all;
    for (const LabelRun& run : runs) all.insert(run.label);
    return all;
}

VoxelImage voxels_of_labels(LabelImage image, const LabelSampling& sampling) {
    const std::optional<double> unit_mm = sampling.unit_mm ? sampling.unit_mm : image.placement.unit_mm;
    if (!unit_mm) {
        throw InputError(sampling.place,
                         "{} does not state its unit of length. Set geometry.unit, for example to \"mm\".",
                         image.place.file);
    }
    ImagePlacement& placement_mm = image.placement = in_mm(image.placement, *unit_mm);
    auto& steps = placement_mm.steps;
    const bool is_slice = placement_mm.size[2] == 1;
    const double shortest_mm =
        std::min({length_of(steps[0]), length_of(steps[1]), is_slice ? HUGE_VAL : length_of(steps[2])});
    const VoxelBudget budget = {sampling.place, sampling.spacing_mm.value_or(shortest_mm)};
    if (is_slice) steps[2] = step_across(steps, budget.spacing_mm);
    // Beyond this distance, doubles could not tell one voxel from the next.
    if (RasterPiece{.edges = steps}.is_flat() ||
        !(length_of(placement_mm.first_centre) < 1e10 * shortest_mm)) {
        throw InputError(
            image.place,
            "its header gives the voxels no proper size or position. Correct the header, or export "
            "the image again.");
    }
    const auto fits = [&](const Vector& step) { return is_one_voxel_along_an_axis(step, budget.spacing_mm); };
    const auto piece_mm = [&](int run) { return piece_of(placement_mm, image.runs[run]); };
    ImageBearings bearings = bearings_of(image);
    const bool is_smoothed = smooth_thick_slices(image, sampling.wall, budget.spacing_mm);
    VoxelImage voxels = !is_smoothed && std::ranges::all_of(steps, fits)
                            ? keep_voxels(placement_mm, image.runs, budget)
                            : rasterise(static_cast<int>(image.runs.size()), piece_mm, budget).image;
    voxels.bearings = std::move(bearings);
    voxels.tag_names = std::move(image.label_names);
    return voxels;
}

}  // namespace tecido
