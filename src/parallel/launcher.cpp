#include "parallel/launcher.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "base/text.hpp"

namespace tecido {

namespace {

constexpr const char* independent = "TECIDO_INDEPENDENT";

/// The number of all tasks, by Open MPI, MVAPICH, PMI (MPICH, Intel MPI, Cray), jsrun and Flux. Launchers
/// start each other, so the first that is set is the innermost.
constexpr std::array totals = {"OMPI_COMM_WORLD_SIZE", "MV2_COMM_WORLD_SIZE", "PMI_SIZE",
                               "JSM_NAMESPACE_SIZE", "FLUX_JOB_SIZE"};
/// Unlike SLURM_NTASKS, which a batch script has too, only srun sets this.
constexpr const char* slurm_total = "SLURM_STEP_NUM_TASKS";
/// It is 0 in a batch script.
constexpr const char* slurm_task = "SLURM_PROCID";

/// What shows that there are at least as many tasks as its value and `excess`.
struct Hint {
    const char* variable;
    int excess;
};
constexpr std::array<Hint, 8> hints = {{{"PMIX_RANK", 1},
                                        {"PMI_RANK", 1},
                                        {"PMI_ID", 1},
                                        {"MPI_LOCALNRANKS", 0},
                                        {"PALS_RANKID", 1},
                                        {"PALS_LOCAL_SIZE", 0},
                                        {"ALPS_APP_PE", 1},
                                        {"MP_CHILD", 1}}};

std::optional<int> number_in(const char* variable) {
    const char* text = std::getenv(variable);
    const std::optional<double> number = parse_number(text == nullptr ? "" : text);
    if (!number || *number < 0 || *number > 1e9) return std::nullopt;
    return static_cast<int>(*number);
}

std::optional<Launcher> told_by(const char* variable, int excess = 0) {
    const std::optional<int> number = number_in(variable);
    if (!number) return std::nullopt;
    return Launcher{*number + excess, fmt::format("{}={}", variable, *number)};
}

/// The shell of `srun --pty` is one task of its step, but what is typed there runs once. The tasks of an srun
/// that is typed there have no terminal, and those of an mpirun have its variables.
bool is_typed_in_slurm_shell() {
    if (!number_in("SLURM_PTY_PORT") || number_in("SLURM_TASK_PID") == getpid() ||
        number_in("OMPI_COMM_WORLD_SIZE") || number_in("MPI_LOCALNRANKS"))
        return false;
    const int descriptor = open("/dev/tty", O_RDONLY | O_CLOEXEC);
    return descriptor >= 0 && close(descriptor) == 0;
}

}  // namespace

std::optional<Launcher> find_launcher() {
    if (number_in(independent) == 1 || is_typed_in_slurm_shell()) return std::nullopt;
    for (const char* variable : totals) {
        if (const std::optional<Launcher> launcher = told_by(variable))
            return launcher->fewest_tasks > 1 ? launcher : std::nullopt;
    }
    std::optional<Launcher> hinted;
    for (const auto& [variable, excess] : hints) {
        const std::optional<Launcher> launcher = told_by(variable, excess);
        if (launcher && (!hinted || launcher->fewest_tasks > hinted->fewest_tasks)) hinted = launcher;
    }
    std::optional<Launcher> step = told_by(slurm_total);
    if (!step && number_in(slurm_task) > 0) step = told_by(slurm_task, 1);
    if (!step || (hinted && hinted->fewest_tasks > step->fewest_tasks)) return hinted;
    step->serves_mpi = hinted.has_value();
    return step->fewest_tasks > 1 ? step : std::nullopt;
}

void ignore_launcher() { setenv(independent, "1", 1); }

std::string how_to_run_independently() {
    return fmt::format("If each task is meant to run a case of its own, set {}=1.", independent);
}

}  // namespace tecido
