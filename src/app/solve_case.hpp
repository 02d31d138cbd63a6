#pragma once

#include "app/commands.hpp"
#include "run/physics.hpp"
#include "run/run_options.hpp"

namespace tecido {

/// Its row of the table of physics.
const Physics& physics_of(const CaseFile& file);

struct SolvedCase {
    std::string lines;  ///< what was prepared and found, which has been printed too unless the case is alone
    ResultNames names;  ///< of a case that was only checked
    double size = 0;    ///< the nodes or cells that are solved for
    bool is_on_gpu = false;
};

/// Runs a case of any physics where the options place it; without `run`, only checks it.
SolvedCase solve_case(CaseFile file, CommandOptions options, RunOptions* run);

/// Collective among all ranks. Refuses them unless all give the same text, which stands for their `subject`.
void refuse_other_ranks(std::string_view subject, const std::string& text);

/// Prints for the leader. With the source on standard output, it goes to standard error.
void tell(const CommandOptions& options, const std::string& text);

}  // namespace tecido
