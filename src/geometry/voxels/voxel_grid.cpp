#include "geometry/voxels/voxel_grid.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "base/host.hpp"
#include "base/text.hpp"

namespace tecido {

namespace {

/// Slots are 32-bit, with room left for ghosts and padding.
constexpr double most_slots = 2e9;

void check_slot_count(double slots) {
    if (slots <= most_slots) return;
    throw InputError({.key = "geometry"},
                     "{} nodes are more than the {} that one device can number, whatever its "
                     "memory. Use a coarser spacing or a smaller shape.",
                     format_count(slots), format_count(most_slots));
}

}  // namespace

double VoxelShape::estimate_nodes() const {
    if (!level_set) return box_voxels();
    // Steps by these irrational fractions cover a box evenly.
    constexpr std::array strides{0.8191725133961645, 0.6710436067037893, 0.5497004779019703};
    std::vector<Site> sites(20000, {origin_mm});
    for (std::size_t index = 0; index < sites.size(); ++index) {
        double number = 0;
        for (int axis = dimension - 1; axis >= 0; --axis) {
            const double fraction = std::fmod(0.5 + static_cast<double>(index) * strides[axis], 1.0);
            const double voxel = std::floor(fraction * voxels[axis]);
            sites[index].position_mm[axis] += (voxel + 0.5) * spacing_mm;
            number = number * voxels[axis] + voxel;
        }
        sites[index].node = static_cast<std::int64_t>(std::min(number, 1e18));
    }
    const auto inside = std::ranges::count_if(level_set->at(sites), [](double level) { return level < 0; });
    return box_voxels() * static_cast<double>(inside) / static_cast<double>(sites.size());
}

VoxelGrid::VoxelGrid(VoxelShape shape, int segment_width) : shape_(std::move(shape)), size_() {
    for (int axis = 0; axis < 3; ++axis) {
        check_slot_count(shape_.voxels[axis]);
        size_[axis] = static_cast<int>(shape_.voxels[axis]);
    }
    numbering_.segment_width = segment_width;
    nodes_ = static_cast<std::int64_t>(shape_.box_voxels());
    if (shape_.level_set || shape_.scar) {
        const std::vector<bool> tissue = find_tissue();
        if (nodes_ == 0 && scarred_ > 0)
            throw InputError(shape_.scar->place(), "no tissue is left. Make the scar smaller.");
        if (nodes_ == 0) {
            throw InputError(shape_.level_set->place(),
                             "it is negative at no voxel's centre, so there is no tissue. "
                             "Check its sign, and the box's origin, size and spacing.");
        }
        if (nodes_ < std::ssize(tissue)) {
            store_runs(tissue);
            return;
        }
    }
    const double reach =
        (dimension() > 2 ? shape_.voxels[0] * size_[1] : 0) + (dimension() > 1 ? size_[0] : 0) + 1;
    check_slot_count(static_cast<double>(nodes_) + reach);
    numbering_ = Numbering::packed(nodes_, segment_width);
    numbering_.ghosts_each_side = static_cast<Slot>(reach);
}

std::vector<bool> VoxelGrid::find_tissue() {
    const Field level_set = shape_.level_set.value_or(-1.0);
    std::vector<bool> tissue(nodes_);
    std::atomic<std::int64_t> scarred = 0;
    std::atomic<std::int64_t> found = 0;
    // Ranges are whole words of the bit vector, so threads never share one.
    parallel_ranges(nodes_, batch_slots, [&](std::int64_t begin, std::int64_t end) {
        std::vector<Site> sites;
        std::vector<std::int64_t> numbers;
        sites.reserve(end - begin);
        numbers.reserve(end - begin);
        Voxel voxel = voxel_at(begin);
        for (std::int64_t number = begin; number < end; ++number, ++voxel[0]) {
            if (voxel[0] == size_[0]) voxel = voxel_at(number);
            const Site site = site_of(voxel);
            if (site.node < 0) continue;
            if (const std::optional<bool> given =
                    shape_.given_tissue ? shape_.given_tissue(voxel) : std::nullopt) {
                tissue[number] = *given;
                continue;
            }
            sites.push_back(site);
            numbers.push_back(number);
        }
        const std::vector<double> levels = level_set.at(sites);
        std::vector<Site> inside;
        inside.reserve(sites.size());
        for (std::size_t at = 0; at < levels.size(); ++at) {
            if (std::isnan(levels[at]))
                static_cast<void>(level_set.finite_at(std::span(sites).subspan(at, 1)));
            if (levels[at] >= 0) continue;
            numbers[inside.size()] = numbers[at];
            inside.push_back(sites[at]);
        }
        const std::vector<double> is_scar = shape_.scar.value_or(0.0).finite_at(inside);
        for (std::size_t at = 0; at < inside.size(); ++at) tissue[numbers[at]] = is_scar[at] == 0;
        scarred += std::ssize(inside) - std::ranges::count(is_scar, 0.0);
        found += std::count(tissue.begin() + begin, tissue.begin() + end, true);
    });
    nodes_ = found;
    scarred_ = scarred;
    return tissue;
}

void VoxelGrid::store_runs(const std::vector<bool>& tissue) {
    const int width = numbering_.segment_width;
    for (std::int64_t row_start = 0; row_start < std::ssize(tissue); row_start += size_[0]) {
        first_run_of_row_.push_back(static_cast<int>(runs_.size()));
        Voxel voxel = voxel_at(row_start);
        for (int x = 0; x < size_[0]; ++x) {
            if (!tissue[row_start + x]) continue;
            // A segment and its two end neighbours must never touch two runs of one row.
            if (std::ssize(runs_) == first_run_of_row_.back() || x - runs_.back().end_x > width) {
                runs_.push_back({x, x, numbering_.owned});
            }
            for (Run& run = runs_.back(); run.end_x <= x; run.end_x += width) {
                voxel[0] = run.end_x;
                segments_.push_back({voxel, 0});
                check_slot_count(numbering_.owned += width);
            }
            segments_.back().members |= 1U << (x - segments_.back().start[0]);
        }
    }
    first_run_of_row_.push_back(static_cast<int>(runs_.size()));
    numbering_.ghosts_each_side = width + 2;
}

unsigned VoxelGrid::members(int segment) const {
    return is_full_box() ? numbering_.packed_members(nodes_, segment) : segments_[segment].members;
}

std::array<Point, 2> VoxelGrid::bounds_mm() const {
    std::array bounds = {origin_mm(), origin_mm()};
    for (int axis = 0; axis < dimension(); ++axis) bounds[1][axis] += size_[axis] * spacing_mm();
    return bounds;
}

Site VoxelGrid::site_of(const Voxel& voxel) const {
    return {centre_mm(voxel), shape_.parent_of ? shape_.parent_of(voxel) : number_at(voxel)};
}

std::int64_t VoxelGrid::number_at(const Voxel& voxel) const {
    for (int axis = 0; axis < 3; ++axis) {
        if (voxel[axis] < 0 || voxel[axis] >= size_[axis]) return -1;
    }
    return voxel[0] + size_[0] * (voxel[1] + std::int64_t{size_[1]} * voxel[2]);
}

bool VoxelGrid::is_joined_at_edge(const Voxel& one, const Voxel& other) const {
    if (!shape_.level_set || shape_.level_set->has_sources()) return false;
    Site edge = site_of(one);
    for (int axis = 0; axis < 3; ++axis) {
        if (one[axis] == other[axis]) continue;
        edge.position_mm[axis] += (other[axis] - one[axis]) * spacing_mm() / 2;
        Voxel beside = one;
        beside[axis] = other[axis];
        if (shape_.level_set->at(centre_mm(beside)) < 0) return false;  // scar, or tissue that insulates
    }
    return shape_.level_set->at(edge) < 0 && shape_.scar.value_or(0.0).at(edge) == 0;
}

Point VoxelGrid::centre_mm(const Voxel& voxel) const {
    Point point_mm = shape_.origin_mm;
    for (int axis = 0; axis < shape_.dimension; ++axis) {
        const double along_mm = (voxel[axis] + 0.5) * shape_.spacing_mm;
        // A centre that is meant to lie on an axis does so exactly.
        point_mm[axis] =
            std::abs(point_mm[axis] + along_mm) < 1e-13 * along_mm ? 0 : point_mm[axis] + along_mm;
    }
    return point_mm;
}

Voxel VoxelGrid::voxel_at(std::int64_t number) const {
    const std::int64_t row = number / size_[0];
    return {static_cast<int>(number % size_[0]), static_cast<int>(row % size_[1]),
            static_cast<int>(row / size_[1])};
}

Voxel VoxelGrid::voxel_of(Slot slot) const {
    if (is_full_box()) return voxel_at(slot);
    Voxel voxel = segment_of(slot).start;
    voxel[0] += lane_of(slot);
    return voxel;
}

const VoxelGrid::Run* VoxelGrid::find_run(int from_x, int to_x, int y, int z) const {
    if (y < 0 || y >= size_[1] || z < 0 || z >= size_[2]) return nullptr;
    const std::size_t row = y + static_cast<std::size_t>(z) * size_[1];
    const Run* end = runs_.data() + first_run_of_row_[row + 1];
    const Run* run =
        std::ranges::upper_bound(runs_.data() + first_run_of_row_[row], end, from_x, {}, &Run::end_x);
    return run != end && run->begin_x <= to_x ? run : nullptr;
}

Slot VoxelGrid::slot_of(const Voxel& voxel) const {
    const auto [x, y, z] = voxel;
    if (is_full_box()) {
        const bool inside = x >= 0 && y >= 0 && z >= 0 && x < size_[0] && y < size_[1] && z < size_[2];
        return inside ? x + size_[0] * (y + size_[1] * z) : -1;
    }
    const Run* run = find_run(x, x, y, z);
    return run != nullptr && is_used(run->first + x - run->begin_x) ? run->first + x - run->begin_x : -1;
}

void VoxelGrid::find_slots(const Voxel& first, std::span<Slot> slots) const {
    std::ranges::fill(slots, -1);
    const auto [from_x, y, z] = first;
    const int end_x = std::min(size_[0], from_x + static_cast<int>(slots.size()));
    if (is_full_box()) {
        const Slot row = slot_of({0, y, z});
        for (int x = std::max(0, from_x); x < end_x && row >= 0; ++x) slots[x - from_x] = row + x;
        return;
    }
    for (int x = std::max(0, from_x); x < end_x;) {
        const Run* run = find_run(x, end_x - 1, y, z);
        if (run == nullptr) return;
        for (x = std::max(x, run->begin_x); x < std::min(end_x, run->end_x); ++x) {
            if (const Slot slot = run->first + x - run->begin_x; is_used(slot)) slots[x - from_x] = slot;
        }
    }
}

int VoxelGrid::row_offset(int segment, int dy, int dz) const {
    if (is_full_box()) return size_[0] * (dy + size_[1] * dz);
    const int width = numbering_.segment_width;
    const auto [x, y, z] = segments_[segment].start;
    const Run* run = find_run(x - 1, x + width, y + dy, z + dz);
    return run == nullptr ? 0 : run->first + (x - run->begin_x) - segment * width;
}

IndexRange VoxelGrid::around(IndexRange slots, int steps) const {
    const int width = numbering_.segment_width;
    const auto layer_of = [&](Slot slot) { return voxel_of(slot)[dimension() - 1]; };
    const int low = layer_of(slots.begin) - steps;
    const int high = layer_of(slots.end - 1) + steps;
    while (slots.begin > 0 && layer_of(slots.begin - 1) >= low) slots.begin -= width;
    while (slots.end < numbering_.owned && layer_of(slots.end) <= high) slots.end += width;
    return slots;
}

std::optional<Slot> VoxelGrid::nearest(const Point& point_mm) const {
    const double diagonal_mm = std::hypot(size_[0], size_[1], size_[2]) * spacing_mm();
    const std::optional<Slot> close = nearest_within(point_mm, spacing_mm());
    return close ? close : nearest_within(point_mm, reach_mm(diagonal_mm));
}

std::optional<Slot> VoxelGrid::nearest_within(const Point& point_mm, double radius_mm) const {
    Voxel low;
    Voxel high;
    for (int axis = 0; axis < 3; ++axis) {
        const auto index = [&](double shift_mm) {
            const double position = (point_mm[axis] + shift_mm - origin_mm()[axis]) / spacing_mm();
            return static_cast<int>(std::clamp(position, 0.0, size_[axis] - 1.0));
        };
        low[axis] = index(-radius_mm);
        high[axis] = index(radius_mm);
    }
    const double tie_mm = 1e-9 * spacing_mm();
    double least_mm = radius_mm + 2 * tie_mm;
    std::optional<Slot> best;
    for (int z = low[2]; z <= high[2]; ++z) {
        for (int y = low[1]; y <= high[1]; ++y) {
            for (int x = low[0]; x <= high[0]; ++x) {
                const Point centre = centre_mm({x, y, z});
                const double distance_mm =
                    std::hypot(centre[0] - point_mm[0], centre[1] - point_mm[1], centre[2] - point_mm[2]);
                if (distance_mm < least_mm - tie_mm && slot_of({x, y, z}) >= 0) {
                    least_mm = distance_mm;
                    best = slot_of({x, y, z});
                }
            }
        }
    }
    return best;
}

}  // namespace tecido
