#pragma once

#include "app/commands/commands.hpp"
#include "app/results/spread.hpp"

namespace tecido {

/// Where this process computes.
struct Placement {
    std::unique_ptr<Device> device;  ///< null on a rank whose GPU another rank drives
    std::string description;
    std::unique_ptr<Team> ranks;
    PartOptions parts;
};

/// Collective among all ranks. Sets the threads, gives each rank a GPU if all have one, and opens it.
Placement place_run(const CommandOptions& options);

}  // namespace tecido
