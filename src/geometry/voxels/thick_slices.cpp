// Shape-based interpolation, after Raya and Udupa (1990): a shape between two slices is where the blend of
// their signed distances is negative.

#include <utility>

#include "base/host.hpp"
#include "base/text.hpp"
#include "geometry/voxels/label_image.hpp"

namespace tecido {

namespace {

using SliceMask = std::vector<char>;
/// For each pixel, 0 outside the wall, and otherwise the rank of its label, from 1 for the commonest.
using SliceRanks = std::vector<int>;

/// Pixels times labels, which bounds the time.
constexpr double most_slice_work = 1e9;

SliceMask ranks_from(const SliceRanks& ranks, int least) {
    SliceMask mask(ranks.size());
    std::ranges::transform(ranks, mask.begin(), [&](int rank) { return rank >= least; });
    return mask;
}

struct SliceGrid {
    int columns;
    int rows;
    double width;  ///< of a pixel
    double height;

    [[nodiscard]] int pixels() const { return columns * rows; }

    [[nodiscard]] double squared_distance(int one, int other) const {
        const int rows_apart = one / columns - other / columns;
        const double x = width * (one % columns - other % columns);
        return x * x + height * rows_apart * height * rows_apart;
    }

    /// For each pixel, the nearest with this value, or -1. Each passes its own on to its neighbours.
    [[nodiscard]] std::vector<int> nearest(const SliceMask& mask, char value) const {
        std::vector<int> found(pixels(), -1);
        std::vector<double> squares(pixels(), HUGE_VAL);
        const auto offer = [&](int pixel, int source) {
            if (source < 0 || source == found[pixel] || squares[pixel] == 0) return;
            const double square = squared_distance(pixel, source);
            if (square >= squares[pixel]) return;
            squares[pixel] = square;
            found[pixel] = source;
        };
        for (int pixel = 0; pixel < pixels(); ++pixel) offer(pixel, mask[pixel] == value ? pixel : -1);
        for (const int down : {1, -1}) {
            for (int count = 0; count < rows; ++count) {
                const int first = columns * (down > 0 ? count : rows - 1 - count);
                const int last = first + columns - 1;
                for (int pixel = first; pixel <= last; ++pixel) {
                    if (count > 0) offer(pixel, found[pixel - down * columns]);
                    if (pixel > first) offer(pixel, found[pixel - 1]);
                }
                for (int pixel = last; pixel > first; --pixel) offer(pixel - 1, found[pixel]);
            }
        }
        return found;
    }

    /// To the mask's outline, and negative inside it.
    [[nodiscard]] std::vector<double> signed_distances(const SliceMask& mask) const {
        const std::array<std::vector<int>, 2> across = {nearest(mask, 1), nearest(mask, 0)};
        std::vector<double> distances(pixels());
        for (int pixel = 0; pixel < pixels(); ++pixel) {
            const int other = across[mask[pixel] != 0][pixel];
            const double distance =
                other < 0 ? width * columns + height * rows
                          : std::sqrt(squared_distance(pixel, other)) - std::min(width, height) / 2;
            distances[pixel] = mask[pixel] != 0 ? -distance : distance;
        }
        return distances;
    }

    [[nodiscard]] bool is_on_border(int pixel) const {
        return pixel < columns || pixel >= pixels() - columns || (pixel + 1) % columns < 2;
    }

    /// The connected patches of pixels with one value.
    [[nodiscard]] std::vector<std::vector<int>> patches(const SliceMask& mask) const {
        std::vector<std::vector<int>> all;
        SliceMask is_seen(pixels());
        for (int start = 0; start < pixels(); ++start) {
            if (std::exchange(is_seen[start], 1) != 0) continue;
            std::vector<int>& patch = all.emplace_back(1, start);
            for (std::size_t at = 0; at < patch.size(); ++at) {
                const int pixel = patch[at];
                for (const int next : {pixel - columns, pixel + columns, pixel % columns > 0 ? pixel - 1 : -1,
                                       (pixel + 1) % columns > 0 ? pixel + 1 : -1}) {
                    if (next >= 0 && next < pixels() && mask[next] == mask[start] &&
                        std::exchange(is_seen[next], 1) == 0)
                        patch.push_back(next);
                }
            }
        }
        return all;
    }
};

using SlicePair = std::array<SliceMask, 2>;

/// A shape on its way from one slice to the next.
class SliceBlend {
public:
    /// `counted` are the pixels whose volume matters.
    SliceBlend(const SliceGrid& grid, const SlicePair& masks, const SlicePair& counted)
        : distances_{grid.signed_distances(masks[0]), grid.signed_distances(masks[1])} {
        for (const int side : {0, 1}) {
            for (const std::vector<int>& patch : grid.patches(masks[side])) {
                double depth = 0;
                int count = 0;
                bool goes_on = false;
                for (const int pixel : patch) {
                    if (counted[side][pixel] == 0) continue;
                    goes_on = goes_on || masks[0][pixel] == masks[1][pixel];
                    depth += std::abs(distances_[side][pixel]);
                    ++count;
                }
                if (goes_on || count == 0) continue;
                // A patch that the other slice lacks ends in a dome. This gives a disc's dome its half slice
                // of volume.
                const double most = 0.72 * depth / count;
                for (const int pixel : patch)
                    distances_[1 - side][pixel] = std::clamp(distances_[1 - side][pixel], -most, most);
            }
        }
    }

    [[nodiscard]] bool holds(int pixel, double fraction) const {
        return (1 - fraction) * distances_[0][pixel] + fraction * distances_[1][pixel] < 0;
    }

private:
    std::array<std::vector<double>, 2> distances_;
};

/// The holes in each slice that the other slice encloses too, unlike a cavity under a wall that opens.
SlicePair find_slice_cavities(const SliceGrid& grid, const SlicePair& masks) {
    std::array<std::vector<std::vector<int>>, 2> holes = {grid.patches(masks[0]), grid.patches(masks[1])};
    SlicePair enclosed = masks;
    for (const int side : {0, 1}) {
        std::erase_if(holes[side], [&](const std::vector<int>& patch) {
            return masks[side][patch[0]] != 0 ||
                   std::ranges::any_of(patch, [&](int pixel) { return grid.is_on_border(pixel); });
        });
        for (const std::vector<int>& hole : holes[side]) {
            for (const int pixel : hole) enclosed[side][pixel] = 1;
        }
    }
    SlicePair cavities = {SliceMask(grid.pixels()), SliceMask(grid.pixels())};
    for (const int side : {0, 1}) {
        const SliceMask& other = enclosed[1 - side];
        const std::ptrdiff_t area = std::ranges::count(other, 1);
        for (const std::vector<int>& hole : holes[side]) {
            const auto covered = std::ranges::count_if(hole, [&](int pixel) { return other[pixel] != 0; });
            for (const int pixel : hole)
                cavities[side][pixel] = 2 * covered > std::min(std::ssize(hole), area) ? 1 : 0;
        }
    }
    return cavities;
}

/// Takes the cavities that go on from one slice to the next out of the rest, each into a pair of its own.
std::vector<SlicePair> pair_slice_cavities(const SliceGrid& grid, SlicePair rest) {
    constexpr std::size_t most_pairs = 4;
    std::array<std::vector<std::vector<int>>, 2> holes = {grid.patches(rest[0]), grid.patches(rest[1])};
    std::vector<int> later_hole(grid.pixels());
    for (int hole = 0; hole < std::ssize(holes[1]); ++hole) {
        for (const int pixel : holes[1][hole]) later_hole[pixel] = hole;
    }
    std::map<std::array<int, 2>, int> overlaps;
    for (int hole = 0; hole < std::ssize(holes[0]); ++hole) {
        for (const int pixel : holes[0][hole]) {
            if (rest[0][pixel] != 0 && rest[1][pixel] != 0) ++overlaps[{hole, later_hole[pixel]}];
        }
    }
    std::vector<SlicePair> pairs;
    while (!overlaps.empty() && pairs.size() < most_pairs) {
        const std::array<int, 2> best =
            std::ranges::max_element(overlaps, {}, [](const auto& entry) { return entry.second; })->first;
        std::erase_if(overlaps, [&](const auto& entry) {
            return entry.first[0] == best[0] || entry.first[1] == best[1];
        });
        SlicePair& pair = pairs.emplace_back(SlicePair{SliceMask(grid.pixels()), SliceMask(grid.pixels())});
        for (const int side : {0, 1}) {
            for (const int pixel : holes[side][best[side]])
                pair[side][pixel] = std::exchange(rest[side][pixel], 0);
        }
    }
    if (std::ranges::count(rest[0], 1) + std::ranges::count(rest[1], 1) > 0) pairs.push_back(std::move(rest));
    return pairs;
}

/// Gives `rank` to the pixels of the previous rank that lie in a shape, in slices spread evenly between two.
///
/// The outline and each cavity are blended apart. Blended as one, a thin wall would tear where it moves by
/// more than its thickness.
void paint_between(const SliceGrid& grid, SlicePair masks, const SlicePair& counted, int rank,
                   std::vector<SliceRanks>& between) {
    const SlicePair cavities = find_slice_cavities(grid, masks);
    for (const int side : {0, 1})
        std::ranges::transform(masks[side], cavities[side], masks[side].begin(), std::bit_or());
    const SliceBlend outline(grid, masks, counted);
    std::vector<SliceBlend> hollows;
    for (const SlicePair& pair : pair_slice_cavities(grid, cavities))
        hollows.emplace_back(grid, pair, counted);
    for (std::size_t part = 0; part < between.size(); ++part) {
        const double fraction = (static_cast<double>(part) + 0.5) / static_cast<double>(between.size());
        for (int pixel = 0; pixel < grid.pixels(); ++pixel) {
            int& own = between[part][pixel];
            const auto holds = [&](const SliceBlend& shape) { return shape.holds(pixel, fraction); };
            if ((own > 0 || rank == 1) && holds(outline) && std::ranges::none_of(hollows, holds)) own = rank;
        }
    }
}

std::vector<SliceRanks> slices_between(const SliceGrid& grid, std::array<SliceRanks, 2> ends, int parts) {
    std::vector<SliceRanks> between(parts, SliceRanks(grid.pixels()));
    const SlicePair walls = {ranks_from(ends[0], 1), ranks_from(ends[1], 1)};
    if (std::ranges::count(walls[0], 1) == 0 || std::ranges::count(walls[1], 1) == 0) {
        // The first and the last slice keep their outer halves, so that a base stays flat.
        for (int part = 0; part < parts; ++part) between[part] = ends[2 * part / parts];
        return between;
    }
    const SliceMask all(grid.pixels(), 1);
    paint_between(grid, walls, {all, all}, 1, between);

    // Each label reaches out from the wall, so that a transmural scar stays so wherever the wall moves.
    // One that a slice lacks, such as a blood pool beside the wall, ends with the outline.
    const std::array<std::set<int>, 2> present = {
        {{ends[0].begin(), ends[0].end()}, {ends[1].begin(), ends[1].end()}}};
    std::set<int> ranks;
    for (const int side : {0, 1}) {
        const std::vector<int> nearest = grid.nearest(walls[side], 1);
        for (int pixel = 0; pixel < grid.pixels(); ++pixel) {
            const int other = ends[1 - side][pixel];
            const bool is_new =
                walls[side][pixel] == 0 && walls[1 - side][pixel] != 0 && !present[side].contains(other);
            ranks.insert(ends[side][pixel] = is_new ? other : ends[side][nearest[pixel]]);
        }
    }
    // A label is painted together with all rarer ones, which leaves no seams between them.
    for (const int rank : ranks) {
        if (rank > 1)
            paint_between(grid, {ranks_from(ends[0], rank), ranks_from(ends[1], rank)}, walls, rank, between);
    }
    return between;
}

}  // namespace

LabelImage interpolate_slices(const LabelImage& image, int axis, int parts, const std::set<int>& wall) {
    const ImagePlacement& given = image.placement;
    const std::array order = {axis == 0 ? 1 : 0, axis == 2 ? 1 : 2, axis};
    PointBounds used;
    std::map<int, std::int64_t> volumes;
    for (const LabelRun& run : image.runs) {
        if (!wall.contains(run.label)) continue;
        used.include_box(
            {indices_in_box(given, run.first), indices_in_box(given, run.first + run.length - 1)});
        volumes[run.label] += run.length;
    }
    // The box has an empty margin of one voxel.
    const Point corner = difference(used.low, {1, 1, 1});
    const Vector size = difference(used.high, difference(corner, {2, 2, 2}));
    const double plane = size[order[0]] * size[order[1]];
    if (plane * size[axis] * static_cast<double>(volumes.size()) > most_slice_work ||
        plane * (4 * (size[axis] + parts) + 100) > available_host_bytes()) {
        throw InputError(
            image.place,
            "{} labels in a box of {} voxels are too many to interpolate between the slices. List "
            "the wall's labels in geometry.tags, or set geometry.smooth = false.",
            volumes.size(), format_count(plane * size[axis]));
    }
    std::set<std::pair<std::int64_t, int>, std::greater<>> by_volume;
    for (const auto& [label, volume] : volumes) by_volume.emplace(volume, label);
    std::vector<int> labels = {0};
    std::map<int, int> rank_of;
    for (const auto& [volume, label] : by_volume) {
        rank_of[label] = static_cast<int>(labels.size());
        labels.push_back(label);
    }

    const SliceGrid grid = {static_cast<int>(size[order[0]]), static_cast<int>(size[order[1]]),
                            length_of(given.steps[order[0]]), length_of(given.steps[order[1]])};
    std::vector<SliceRanks> slices(static_cast<std::size_t>(size[axis]), SliceRanks(grid.pixels()));
    for (const LabelRun& run : image.runs) {
        Point at = difference(indices_in_box(given, run.first), corner);
        for (int step = 0; step < run.length && wall.contains(run.label); ++step, ++at[0])
            slices[static_cast<int>(at[axis])][static_cast<int>(at[order[0]] + grid.columns * at[order[1]])] =
                rank_of[run.label];
    }

    LabelImage fine = {.place = image.place, .label_names = image.label_names};
    fine.placement = {{grid.columns, grid.rows, (std::ssize(slices) - 1) * parts},
                      given.position(corner),
                      {given.steps[order[0]], given.steps[order[1]], times(1.0 / parts, given.steps[axis])}};
    add_times(fine.placement.first_centre, 0.5, fine.placement.steps[2]);
    std::int64_t number = 0;
    for (std::size_t slice = 0; slice + 1 < slices.size(); ++slice) {
        for (const SliceRanks& part : slices_between(grid, {slices[slice], slices[slice + 1]}, parts)) {
            for (const int rank : part) fine.add(number++, labels[rank]);
        }
    }
    return fine;
}

}  // namespace tecido
