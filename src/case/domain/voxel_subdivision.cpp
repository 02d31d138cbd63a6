#include <algorithm>
#include <cmath>
#include <mutex>
#include <unordered_map>

#include "base/host.hpp"
#include "case/domain/domain.hpp"

namespace tecido {

namespace {

/// Finds the user's voxel whose data a fine voxel has. A wall that is a formula may reach into a voxel whose
/// centre it misses, and the nearest voxel of the shape stands in there.
class VoxelParents {
public:
    VoxelParents(const Anatomy& anatomy, const VoxelGrid& grid, int factor) : grid_(grid), factor_(factor) {
        if (!anatomy.shape.level_set || anatomy.has_bath_around) return;
        const VoxelGrid unscarred(anatomy.shape, grid.numbering().segment_width);
        places_.resize(static_cast<std::size_t>(anatomy.shape.box_voxels()));
        for (const Slot slot : unscarred.select(1.0)) {
            const Voxel voxel = unscarred.voxel_of(slot);
            places_[grid.number_at(voxel)] = Standing::inside;
            if (anatomy.image) continue;
            for_each_beside(voxel, [&](const Voxel&, std::int64_t number) {
                places_[number] = std::max(places_[number], Standing::beside);
            });
        }
    }

    [[nodiscard]] std::int64_t of(const Voxel& fine) const {
        const Voxel own = {fine[0] / factor_, fine[1] / factor_, fine[2] / factor_};
        const std::int64_t number = grid_.number_at(own);
        if (places_.empty() || places_[number] == Standing::inside) return number;
        if (places_[number] == Standing::far) return -1;
        std::pair<double, std::int64_t> nearest = {HUGE_VAL, -1};
        for_each_beside(own, [&](const Voxel& voxel, std::int64_t other) {
            if (places_[other] != Standing::inside) return;
            double distance = 0;
            for (int axis = 0; axis < grid_.dimension(); ++axis)
                distance += std::pow((voxel[axis] + 0.5) * factor_ - (fine[axis] + 0.5), 2);
            nearest = std::min(nearest, {distance, other});
        });
        return nearest.second;
    }

private:
    enum class Standing : std::uint8_t { far, beside, inside };

    template <class Visit>
    void for_each_beside(const Voxel& voxel, const Visit& visit) const {
        for (int index = 0; index < 27; ++index) {
            const Voxel other = {voxel[0] + index % 3 - 1, voxel[1] + index / 3 % 3 - 1,
                                 voxel[2] + index / 9 - 1};
            if (const std::int64_t number = grid_.number_at(other); number >= 0) visit(other, number);
        }
    }

    const VoxelGrid& grid_;
    int factor_;
    std::vector<Standing> places_;  ///< by the user's voxel; empty for a whole box
};

/// By the number of a user's voxel, whether all of it is tissue.
using ThinParts = std::unordered_map<std::int64_t, bool>;

/// Whether a shape has tissue at the points of a lattice in each of some voxels, with x fastest.
std::vector<bool> tissue_within(const VoxelGrid& grid, std::span<const Site> centres, int points,
                                double step_mm) {
    std::vector<Site> sites;
    const auto count = static_cast<int>(std::pow(points, grid.dimension()));
    for (const Site& centre : centres) {
        for (int index = 0; index < count; ++index) {
            Site& site = sites.emplace_back(centre);
            for (int axis = 0, rest = index; axis < grid.dimension(); ++axis, rest /= points)
                site.position_mm[axis] += (rest % points - (points - 1) / 2.0) * step_mm;
        }
    }
    const std::vector<double> levels = grid.shape().level_set.value_or(-1.0).at(sites);
    const std::vector<double> scars = grid.shape().scar.value_or(0.0).at(sites);
    std::vector<bool> is_tissue(sites.size());
    for (std::size_t at = 0; at < sites.size(); ++at) is_tissue[at] = levels[at] < 0 && scars[at] == 0;
    return is_tissue;
}

/// Whether a sheet that is like the voxel's centre passes between two fine voxels beside it that are not.
bool has_sheet_at_centre(const VoxelGrid& grid, const Site& centre, double fine_mm, bool is_tissue) {
    const std::vector<bool> around = tissue_within(grid, {&centre, 1}, 3, fine_mm / 2);
    for (int index = 0; index < std::ssize(around); ++index) {
        for (int stride = 1; stride < std::ssize(around); stride *= 3) {
            if (index / stride % 3 == 1 && around[index] == is_tissue &&
                around[index - stride] != is_tissue && around[index + stride] != is_tissue)
                return true;
        }
    }
    return false;
}

/// The user's voxels that lie on a wall, a channel, a slit or a line of scar which the fine voxels would
/// miss.
ThinParts find_thin_parts(const VoxelGrid& grid, const VoxelParents& parents, int factor) {
    const double fine_mm = grid.spacing_mm() / factor;
    const auto count = static_cast<int>(std::pow(factor, grid.dimension()));
    ThinParts thin;
    std::mutex adding;
    parallel_ranges(
        static_cast<std::int64_t>(grid.shape().box_voxels()), 1 + Sites::batch_slots / count,
        [&](std::int64_t begin, std::int64_t end) {
            std::vector<Site> centres;
            std::vector<Voxel> voxels;
            for (std::int64_t number = begin; number < end; ++number) {
                const Voxel voxel = grid.voxel_at(number);
                const std::int64_t parent =
                    parents.of({voxel[0] * factor, voxel[1] * factor, voxel[2] * factor});
                if (parent < 0) continue;
                centres.push_back({grid.centre_mm(voxel), parent});
                voxels.push_back(voxel);
            }
            const std::vector<bool> fine = tissue_within(grid, centres, factor, fine_mm);
            for (int at = 0; at < std::ssize(voxels); ++at) {
                const bool is_tissue = grid.slot_of(voxels[at]) >= 0;
                const auto first = fine.begin() + std::int64_t{at} * count;
                const auto agreeing = static_cast<int>(std::count(first, first + count, is_tissue));
                if (agreeing == count ||
                    (agreeing >= least_agreeing_share * count &&
                     (factor % 2 == 1 || !has_sheet_at_centre(grid, centres[at], fine_mm, is_tissue))))
                    continue;
                const std::scoped_lock lock(adding);
                thin[grid.number_at(voxels[at])] = is_tissue;
            }
        });
    return thin;
}

IndexLists find_centres(const VoxelGrid& coarse, const VoxelGrid& fine, int factor) {
    IndexLists centres;
    const int count = factor % 2 == 1 ? 1 : 1 << coarse.dimension();
    for (Slot slot = 0; slot < coarse.numbering().owned; ++slot) {
        if (coarse.is_used(slot)) {
            for (int corner = 0; corner < count; ++corner) {
                Voxel voxel = coarse.voxel_of(slot);
                for (int axis = 0; axis < coarse.dimension(); ++axis)
                    voxel[axis] = voxel[axis] * factor + (factor - 1) / 2 + (corner >> axis & 1);
                if (const Slot own = fine.slot_of(voxel); own >= 0) centres.entries.push_back(own);
            }
            if (std::ssize(centres.entries) == centres.first.back()) {
                if (const std::optional<Slot> near = fine.nearest(coarse.position_mm(slot)))
                    centres.entries.push_back(*near);
            }
        }
        centres.first.push_back(std::ssize(centres.entries));
    }
    return centres;
}

/// The fine voxels of an anatomy that has been freed of its bath, so that a bath moves no wall.
class DryTissue {
public:
    DryTissue(const Anatomy& anatomy, int segment_width, int factor)
        : coarse_(anatomy.shape, segment_width),
          subdivision_(subdivide_voxels(anatomy, coarse_, factor)),
          fine_(dynamic_cast<const VoxelGrid&>(subdivision_.fine->geometry())) {}

    [[nodiscard]] std::optional<std::int64_t> parent_of(const Voxel& voxel) const {
        return fine_.slot_of(voxel) < 0 ? std::nullopt : std::optional(fine_.site_of(voxel).node);
    }
    [[nodiscard]] bool contains(const Point& point_mm) const {
        Voxel voxel = {};
        for (int axis = 0; axis < fine_.dimension(); ++axis)
            voxel[axis] =
                static_cast<int>(std::floor((point_mm[axis] - fine_.origin_mm()[axis]) / fine_.spacing_mm()));
        return fine_.slot_of(voxel) >= 0;
    }

private:
    VoxelGrid coarse_;
    Subdivision subdivision_;
    const VoxelGrid& fine_;
};

}  // namespace

Subdivision subdivide_voxels(const Anatomy& anatomy, const VoxelGrid& grid, int factor) {
    Anatomy finer = anatomy;
    VoxelShape& shape = finer.shape;
    shape.spacing_mm /= factor;
    for (int axis = 0; axis < shape.dimension; ++axis) shape.voxels[axis] *= factor;
    const auto parents = std::make_shared<const VoxelParents>(anatomy, grid, factor);
    shape.parent_of = [parents](const Voxel& voxel) { return parents->of(voxel); };

    Subdivision result{
        .parent_of = [&grid](const Site& site) { return grid.site_of(grid.voxel_at(site.node)); }};
    const int width = grid.numbering().segment_width;
    if (anatomy.has_bath_around) {
        Anatomy without = anatomy;
        without.has_bath_around = false;
        const auto dry = std::make_shared<const DryTissue>(without, width, factor);
        shape.parent_of = [parents, dry](const Voxel& voxel) {
            return dry->parent_of(voxel).value_or(parents->of(voxel));
        };
        result.bath_around = Field::from_source(
            [dry](const Site& site) { return dry->contains(site.position_mm) ? 0 : 1; }, anatomy.size_place);
    }
    const std::optional<Field>& scar = grid.shape().scar;
    if (scar || (grid.shape().level_set && !anatomy.image)) {
        shape.given_tissue = [thin =
                                  std::make_shared<const ThinParts>(find_thin_parts(grid, *parents, factor)),
                              &grid, factor](const Voxel& voxel) {
            const auto found =
                thin->find(grid.number_at({voxel[0] / factor, voxel[1] / factor, voxel[2] / factor}));
            return found == thin->end() ? std::nullopt : std::optional(found->second);
        };
    }
    result.fine = make_voxel_domain(finer, scar, width);
    result.centres = find_centres(grid, dynamic_cast<const VoxelGrid&>(result.fine->geometry()), factor);
    result.parent_slot = [&grid](const Site& site) { return grid.slot_of(grid.voxel_at(site.node)); };
    return result;
}

}  // namespace tecido
