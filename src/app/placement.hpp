#pragma once

#include "app/commands.hpp"
#include "parallel/spread.hpp"

namespace tecido {

/// Where this process computes.
struct Placement {
    std::unique_ptr<Device> device;  ///< null on a rank whose GPU another rank drives
    std::string remarks;             ///< to follow the device's name
    std::unique_ptr<Team> ranks;
    PartOptions parts;

    [[nodiscard]] std::string describe() const;
};

/// Collective among all ranks. Sets the threads, gives each rank a GPU if all have one, and opens it.
Placement place_run(const CommandOptions& options);

/// What one of several processes that each run whole cases has of its machine.
struct Seat {
    int workers = 1;  ///< that the first of them has beside it, with itself; 1 under MPI
    int gpu = 0;
    int threads = 1;
    std::unique_ptr<Device> device;  ///< keeps a GPU started from one run to the next
};

/// Collective among all ranks, which are the workers if there are several. 0 workers are one for each GPU.
Seat take_seat(const CommandOptions& options, int worker, int workers);

}  // namespace tecido
