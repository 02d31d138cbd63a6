#include "case/anatomy/ventricle_failure.hpp"

#include "device/disk_cache.hpp"
#include "render/voxel_fields.hpp"

namespace tecido {

void refuse_cavities(const Place& place, const WallLattice& lattice, const Cavities& cavities) {
    const VoxelGrid grid(
        lattice.shape([&](int cell) { return cavities.of_cell[cell] != Cavities::open_air; }), 8);
    std::vector<float> numbers(grid.numbering().owned, NAN);
    for (Slot slot = 0; slot < std::ssize(numbers); ++slot) {
        const auto cell = static_cast<int>(grid.number_of(slot));
        if (grid.is_used(slot) && !lattice.is_solid(cell))
            numbers[slot] = std::max<float>(0, cavities.of_cell[cell]);
    }
    const std::filesystem::path picture = cache_folder() / "ventricles.png";
    write_map_picture(picture, {"the cavities that were found", "cavity, or 0 for a pocket", "wall", false,
                                slice_panels(grid, numbers)});
    const char* others = "say which part is the ventricles' wall, as in wall = { tags = [1, 2] }.";
    const std::string cause =
        cavities.count == 0
            ? fmt::format("no cavity was found. If the geometry includes blood or a torso, {}", others)
        : cavities.count > 2 ? fmt::format("{} cavities were found. If the geometry includes the atria, {}",
                                           cavities.count, others)
                             : fmt::format(
                                   "no cavity opens at a base. Give it, as in base = {{ where = \"z > -1 "
                                   "[mm]\" }}, or if valves close it, {}",
                                   others);
    throw InputError(place, "{} {} shows what was found.", cause, picture.string());
}

}  // namespace tecido
