#include "parallel/spread.hpp"

namespace tecido {

namespace {

/// The consecutive ranks whose cells are on the same device as this one's.
IndexRange find_cell_group(Team& team, const PartOptions& options) {
    const std::vector<std::size_t> names =
        team.all_gather(std::hash<std::string>()(options.name_cell_device(team.rank())));
    IndexRange group{team.rank(), team.rank() + 1};
    while (options.aggregates && group.begin > 0 && names[group.begin - 1] == names[team.rank()])
        --group.begin;
    while (options.aggregates && group.end < team.size() && names[group.end] == names[team.rank()])
        ++group.end;
    return group;
}

}  // namespace

void spread(Device& device, const PartOptions& options, const std::function<void(const Part&)>& work) {
    const auto take_part = [&](Team& team) {
        const bool is_first = options.ranks != nullptr || team.is_leader();
        const std::unique_ptr<Device> sibling = is_first ? nullptr : device.open_sibling(team.rank());
        Part part{is_first ? device : *sibling, team, options.halo, options.weight_of(team.rank())};
        std::unique_ptr<Device> cell_device;
        if (options.open_cell_device) {
            part.cell_group = find_cell_group(team, options);
            if (part.cell_group.begin == team.rank()) cell_device = options.open_cell_device(team.rank());
            part.cell_device = cell_device.get();
        }
        work(part);
    };
    if (options.ranks != nullptr) return take_part(*options.ranks);
    if (options.count == 1) return take_part(Part::alone());
    run_on_threads(options.count, take_part);
}

}  // namespace tecido
