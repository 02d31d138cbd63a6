#pragma once

// The results of a summary as members, so that a misspelt name in a test does not compile.

#include "physics/cardiac/reentry/reentry_settings.hpp"
#include "physics/cells/cell_batch.hpp"
#include "physics/potential/terminals.hpp"
#include "run/summary.hpp"

namespace tecido::testing {

struct ProbeSummary {
    std::optional<double> activation_ms;
    std::optional<double> apd90_ms;
    std::vector<double> node_mm;
};

struct Iterations {
    std::int64_t solves = 0;
    std::int64_t total = 0;
    std::int64_t most = 0;
};

struct EllipticSummary {
    std::string preconditioner;
    int levels = 1;
    std::int64_t bath_nodes = 0;
    Iterations iterations;
};

struct LocalStepSummary {
    double shortest_ms = 0;
    double longest_ms = 0;
    double busy_share = 0;
    double stride_share = 0;
};

/// Of cardiac tissue.
struct RunSummary : Summary {
    RunSummary(const Summary& summary);  // NOLINT(google-explicit-constructor): it is a view of one

    double step_ms = 0;
    double device_bytes = 0;
    double activated_fraction = 0;
    std::optional<double> mean_activation_ms;
    std::optional<double> last_activation_ms;
    std::map<std::string, ProbeSummary> probes;
    struct {
        std::string method;
        int stages = 1;
        int stiff_nodes = 0;
        Iterations iterations;
    } diffusion;
    std::optional<EllipticSummary> elliptic;
    std::optional<LocalStepSummary> local_steps;
    std::map<std::string, std::vector<double>> tuned_S_per_m;
    std::optional<ReentrySummary> reentry;
};

struct CellSummary : Summary {
    explicit CellSummary(const Summary& summary);

    struct Population {
        std::int64_t ok = 0;
        std::int64_t failed = 0;
    };
    Biomarkers beat;
    std::optional<double> steepest_restitution;
    std::optional<Population> population;
};

/// The lists are by species.
struct SpeciesSummary : Summary {
    explicit SpeciesSummary(const Summary& summary);

    std::vector<double> means;
    std::map<std::string, std::vector<double>> probes;
};

struct PotentialSummary : Summary {
    explicit PotentialSummary(const Summary& summary);

    struct {
        int iterations = 0;
        double residual = 0;
    } solver;
    std::map<std::string, LocalValue> probes;
    std::map<std::string, Terminal> boundaries;
    std::optional<double> inflow_per_volt;
};

}  // namespace tecido::testing
