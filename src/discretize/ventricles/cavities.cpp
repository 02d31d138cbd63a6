#include "discretize/ventricles/cavities.hpp"

namespace tecido {

namespace {

constexpr int lattice_directions = 26;
constexpr int least_enclosure = 17;

std::vector<std::uint8_t> find_enclosures(const WallLattice& lattice) {
    const std::array<int, 6> steps = lattice.steps();
    const Voxel& size = lattice.size();
    std::vector<std::vector<std::uint8_t>> sees_wall(lattice_directions);
    parallel_ranges(lattice_directions, 1, [&](std::int64_t index, std::int64_t) {
        const auto code = static_cast<int>(index < 13 ? index : index + 1);
        const int step =
            (code % 3 - 1) * steps[1] + (code / 3 % 3 - 1) * steps[3] + (code / 9 - 1) * steps[5];
        std::vector<std::uint8_t>& sees = sees_wall[index];
        sees.resize(lattice.cells());
        // The cell ahead must come first.
        const auto nth = [&](int at, int axis) { return step < 0 ? at : size[axis] - 1 - at; };
        for (int z = 1; z + 1 < size[2]; ++z) {
            for (int y = 1; y + 1 < size[1]; ++y) {
                for (int x = 1; x + 1 < size[0]; ++x) {
                    const int cell = nth(x, 0) + nth(y, 1) * steps[3] + nth(z, 2) * steps[5];
                    sees[cell] = sees[cell + step] | (lattice.is_solid(cell) ? 1 : 0);
                }
            }
        }
    });
    std::vector<std::uint8_t> enclosures(lattice.cells());
    for_each_row({0, lattice.cells()}, [&](int cell) {
        if (lattice.is_solid(cell)) return;
        for (const std::vector<std::uint8_t>& sees : sees_wall) enclosures[cell] += sees[cell];
    });
    return enclosures;
}

/// The large pieces in which the enclosure is at least so high, the largest first.
std::vector<std::vector<int>> find_cores(const WallLattice& lattice, std::vector<std::uint8_t> enclosures,
                                         int least) {
    constexpr double least_share_of_wall = 0.02;
    constexpr double least_share_of_largest = 0.08;
    std::vector<std::vector<int>> cores;
    double solid_cells = 0;
    for (int first = 0; first < lattice.cells(); ++first) {
        solid_cells += lattice.is_solid(first) ? 1 : 0;
        if (enclosures[first] < least) continue;
        enclosures[first] = 0;
        std::vector<int>& core = cores.emplace_back(1, first);
        for (std::size_t next = 0; next < core.size(); ++next) {
            for (const int step : lattice.steps()) {
                if (enclosures[core[next] + step] < least) continue;
                enclosures[core[next] + step] = 0;
                core.push_back(core[next] + step);
            }
        }
    }
    std::ranges::sort(cores, std::greater(), &std::vector<int>::size);
    const double largest = cores.empty() ? 0 : static_cast<double>(cores[0].size());
    std::erase_if(cores, [&](const std::vector<int>& core) {
        return static_cast<double>(core.size()) <
               std::max(least_share_of_wall * solid_cells, least_share_of_largest * largest);
    });
    return cores;
}

/// Takes away the cells beside the wall, or beside those taken before.
std::vector<std::uint8_t> shrink(const WallLattice& lattice, const std::vector<std::uint8_t>& enclosures) {
    std::vector<std::uint8_t> kept = enclosures;
    for_each_row({0, lattice.cells()}, [&](int cell) {
        const auto is_gone = [&](int step) { return enclosures[cell + step] == 0; };
        if (enclosures[cell] > 0 && std::ranges::any_of(lattice.steps(), is_gone)) kept[cell] = 0;
    });
    return kept;
}

}  // namespace

Cavities find_cavities(const WallLattice& lattice) {
    const std::vector<std::uint8_t> enclosures = find_enclosures(lattice);
    // Two cavities join above a low septum, and a short stack of slices encloses nothing well. So the level
    // is the lowest that sets the most apart.
    std::vector<std::vector<int>> cores;
    for (const int least : {least_enclosure, 19, 21, 23}) {
        if (cores.size() >= 2) break;
        std::vector<std::vector<int>> found = find_cores(lattice, enclosures, least);
        // The pockets at the two ends of one cavity are no cavities of their own.
        const bool is_true_split =
            cores.empty() || (found.size() >= 2 && found[0].size() + found[1].size() >
                                                       0.35 * static_cast<double>(cores[0].size()));
        if (is_true_split) cores = std::move(found);
    }
    // Holes in the septum join them too, but not once each has shrunk by the holes' radius.
    std::vector<std::uint8_t> shrunk = enclosures;
    for (int layer = 0; layer < 4 && cores.size() == 1; ++layer) {
        shrunk = shrink(lattice, shrunk);
        if (std::vector<std::vector<int>> found = find_cores(lattice, shrunk, least_enclosure);
            found.size() == 2 && 6 * found[1].size() > found[0].size())
            cores = std::move(found);
    }
    Cavities cavities{std::vector<std::int8_t>(lattice.cells()), static_cast<int>(cores.size())};
    for (int cell = 0; cell < lattice.cells(); ++cell) {
        const bool is_open = !lattice.is_solid(cell) && enclosures[cell] < least_enclosure;
        cavities.of_cell[cell] = is_open ? Cavities::open_air : Cavities::unknown;
    }
    std::vector<int> queue;
    for (std::int8_t number = 1; const std::vector<int>& core : cores) {
        for (const int cell : core) cavities.of_cell[cell] = number;
        queue.insert(queue.end(), core.begin(), core.end());
        ++number;
    }
    for (std::size_t next = 0; next < queue.size(); ++next) {
        for (const int step : lattice.steps()) {
            const int cell = queue[next] + step;
            if (cavities.of_cell[cell] != Cavities::unknown || lattice.is_solid(cell)) continue;
            cavities.of_cell[cell] = cavities.of_cell[queue[next]];
            queue.push_back(cell);
        }
    }
    return cavities;
}

}  // namespace tecido
