#include "base/quantile.hpp"
#include "base/text.hpp"
#include "physics/potential/prepared_potential.hpp"
#include "physics/potential/terminals.hpp"
#include "run/observers/observers.hpp"

namespace tecido {

namespace {

/// Of the flow through the boundaries.
constexpr double tolerable_imbalance = 0.02;

/// A quantity that is per metre in 2D, and per square metre in 1D.
struct Measure {
    const char* name;
    std::array<const char*, 3> key_units;
    std::array<const char*, 3> units;

    [[nodiscard]] std::string key(int dimension) const {
        return fmt::format("{}_{}", name, key_units.at(3 - dimension));
    }
    [[nodiscard]] std::string text(double value, int dimension) const {
        return fmt::format("{} {:.6g} {}", name, value, units.at(3 - dimension));
    }
};

constexpr Measure current{"current", {"A", "A_per_m", "A_per_m2"}, {"A", "A/m", "A/m^2"}};
constexpr Measure charge{"charge", {"C", "C_per_m", "C_per_m2"}, {"C", "C/m", "C/m^2"}};
constexpr Measure resistance{"resistance", {"ohm", "ohm_m", "ohm_m2"}, {"ohm", "ohm*m", "ohm*m^2"}};
constexpr Measure capacitance{"capacitance", {"F", "F_per_m", "F_per_m2"}, {"F", "F/m", "F/m^2"}};

void warn_if_uncertain(const PreparedPotential& prepared, std::span<const Terminal> terminals,
                       bool has_lumped_value) {
    const char* flows = prepared.settings().is_conductor ? "currents" : "charges";
    const char* remedy = "Without method.shape_functions, a cloud conserves the flux.";
    if (const double share = imbalance(terminals); share > tolerable_imbalance) {
        warn(fmt::format(
            "the boundaries' {} differ by {:.0f}%, and the results are uncertain by about as much. {}", flows,
            100 * share,
            prepared.cloud() == nullptr
                ? "Lower solver.tolerance."
                : fmt::format("Look for inner corners, small electrodes and thin parts. {}", remedy)));
    } else if (const auto rim_mm = has_lumped_value && prepared.cloud() != nullptr
                                       ? find_open_rim(prepared.system())
                                       : std::nullopt) {
        warn(
            fmt::format("a fixed potential ends on a smooth side, near {}. The field is infinite there, and "
                        "a cloud's {} may be 10% off or more. {}",
                        format_point(*rim_mm), flows, remedy));
    }
}

/// The field is infinite at an electrode's edge, and the nodes there would take up a whole linear scale.
std::optional<double> floor_if_peaked(std::span<const float> strengths) {
    std::vector<float> sample;
    for (std::size_t at = 0; at < strengths.size(); at += strengths.size() / 50'000 | 1U) {
        if (strengths[at] > 0) sample.push_back(strengths[at]);
    }
    const double highest = quantile(sample, 1).value_or(0);
    if (highest <= 8 * quantile(sample, 0.5).value_or(0)) return std::nullopt;
    return std::max(quantile(sample, 0.001).value_or(0), 1e-4 * highest);
}

/// Its one step solves for the potential, and then for the field of each lead.
class PotentialSimulation final : public Simulation {
public:
    PotentialSimulation(const PreparedPotential& prepared, Run& run)
        : prepared_(prepared),
          settings_(prepared.settings()),
          system_(prepared.system()),
          part_(run.part),
          gradient_style_(run.style_of(gradient_map)),
          solved_(prepared.take_solution()) {
        if (!solved_)
            solver_ = run.compile([&] { return std::make_unique<GeneralSolver>(part_, settings_.solver); });
        run.summary.timing.compile_s += prepared.compile_s();
        const CloudSystem* cloud = prepared.cloud();
        if (cloud == nullptr) return;
        const CloudTimes& times = cloud->stage_times();
        run.summary.timing.compile_s += times.compile_s;
        stages_ = {{"cloud_s", times.cloud_s},
                   {"neighbours_s", times.neighbours_s},
                   {"boundary_s", times.boundary_s},
                   {"assembly_s", times.assembly_s}};
    }

    [[nodiscard]] double time_ms() const override { return 0; }
    [[nodiscard]] std::int64_t steps() const override { return 0; }
    [[nodiscard]] bool is_over() const override { return is_solved_; }
    std::optional<RunFailure> check() override { return solved_ ? solved_->failure : std::nullopt; }
    [[nodiscard]] std::vector<SlotField> gather_maps() override {
        return is_solved_ ? std::move(maps_) : std::vector<SlotField>();
    }

    void step(double /*until_ms*/) override {
        if (!solved_)
            solved_ = std::make_unique<SolvedPotential>(std::move(solver_), system_, settings_, part_);
        stages_["preconditioner_s"] = solved_->preconditioner_s;
        stages_["iterations_s"] = solved_->iterations_s;
        if (solved_->failure) return;
        Stopwatch stage;
        const auto end_stage = [&](const char* name) {
            part_.device.synchronize();
            stages_[name] = std::exchange(stage, {}).elapsed_s();
        };
        const DrivenSolver& driven = *solved_->driven;
        const FacetConditions& conditions = solved_->conditions;
        const bool has_maps = part_.team.is_leader() && settings_.output.has_final_maps();
        level_V_ = prepared_.reference_V() + driven.level_V(conditions);
        if (part_.team.is_leader()) measure(driven.solution(), conditions);
        if (has_maps) add_maps(driven.solution(), conditions);
        end_stage("results_s");
        for (auto electrode = settings_.electrodes.begin();
             FacetConditions lead : prepared_.lead_conditions()) {
            if (!solved_->solve(lead)) return;
            if (has_maps) add_lead_field(electrode++->name, driven, lead);
        }
        if (!settings_.electrodes.empty()) end_stage("lead_fields_s");
        is_solved_ = true;
    }

    void summarise(Summary& summary) const override {
        constexpr std::size_t most_lines = 20;
        if (!part_.team.is_leader() || !solved_) return;
        const GeneralReport& report = solved_->report;
        const int dimension = system_.dimension();
        const Measure& inflow = settings_.is_conductor ? current : charge;
        const Measure& lumped = settings_.is_conductor ? resistance : capacitance;
        summary.nodes = system_.nodes();
        summary.parts.count = part_.team.size();
        Json& results = summary.results = {
            {"solver",
             {{"method", krylov_names.at(static_cast<std::size_t>(settings_.solver.method))},
              {"iterations", report.iterations},
              {"restarts", report.restarts},
              {"residual", report.residual},
              {"levels", solved_->solver->level_sizes()}}},
            {"estimated_error", or_null(prepared_.estimated_error())},
            {"probes", Json::object()},
            {"stages", stages_}};
        std::string lines;
        for (auto terminal = terminals_.begin(); const Boundary& boundary : settings_.boundaries) {
            Json& entry = results["boundaries"][boundary.name] = {
                {"mean_potential_V", terminal->mean_potential_V}, {inflow.key(dimension), terminal->inflow}};
            if (dimension > 1) entry[dimension == 3 ? "area_m2" : "length_m"] = terminal->area;
            if (terminals_.size() <= most_lines)
                lines += fmt::format("boundary {}: {}{}\n", boundary.name,
                                     inflow.text(terminal->inflow, dimension),
                                     boundary.kind == Boundary::Kind::potential
                                         ? ""
                                         : fmt::format(", at {:.6g} V", terminal->mean_potential_V));
            ++terminal;
        }
        if (const auto totals = system_.source_totals(); totals && settings_.has_sources()) {
            results["sources"][inflow.key(dimension)] = (*totals)[0];
            lines += fmt::format("sources  {}\n", inflow.text((*totals)[0], dimension));
        }
        results[lumped.key(dimension)] = or_null(lumped_value_);
        if (lumped_value_) lines += fmt::format("         {}\n", lumped.text(*lumped_value_, dimension));
        for (auto probe = settings_.probes.begin(); const LocalValue& value : probes_) {
            const double potential_V = value.potential_V + level_V_;
            results["probes"][probe->name] = {{"potential_V", potential_V},
                                              {"gradient_V_per_m", value.gradient_V_per_m}};
            if (probes_.size() <= most_lines)
                lines += fmt::format("probe    {}: {:.6g} V, with a field of {:.6g} V/m\n", probe->name,
                                     potential_V, length_of(value.gradient_V_per_m));
            ++probe;
        }
        for (const MapStyle& map : prepared_.maps)
            results["units"][map.name] = map.name == "potential_V" ? "V"
                                         : map.name.starts_with("gradient")
                                             ? "V/m"
                                             : resistance.units.at(3 - dimension);
        summary.lines = fmt::format("         {} iterations, to a true residual of {:.1e}\n",
                                    report.iterations, report.residual);
        const bool has_leads = !settings_.electrodes.empty();
        if (has_leads)
            summary.lines += fmt::format("leads    the fields of {}\n", join(names_of(settings_.electrodes)));
        if (!has_leads ||
            std::ranges::any_of(terminals_, [](const Terminal& each) { return each.traffic != 0; }))
            summary.lines += lines;
    }

private:
    void measure(const DeviceArray<double>& solution, const FacetConditions& conditions) {
        probes_ = system_.at_probes(solution, conditions);
        terminals_ = measure_terminals(system_, settings_.boundaries.size(), solution, conditions);
        for (Terminal& terminal : terminals_) terminal.mean_potential_V += level_V_;
        if (settings_.has_sources()) return;
        // An open circuit has no resistance.
        if (const double per_volt = inflow_per_volt(settings_.boundaries, terminals_).value_or(0);
            per_volt != 0)
            lumped_value_ = std::pow(per_volt, settings_.is_conductor ? -1 : 1);
        warn_if_uncertain(prepared_, terminals_, lumped_value_.has_value());
    }

    void add_maps(const DeviceArray<double>& solution, const FacetConditions& conditions) {
        maps_ = {{electric_potential_map}, {gradient_map}};
        for (const char* name : gradient_part_maps) maps_.push_back({name});
        parallel_ranges(std::ssize(maps_), 1, [&](std::int64_t map, std::int64_t) {
            maps_[map].values.resize(system_.output_slots());
        });
        system_.visit_nodes(solution, conditions, [&](Slot slot, const LocalValue& value) {
            maps_[0].values[slot] = static_cast<float>(value.potential_V + level_V_);
            maps_[1].values[slot] = static_cast<float>(length_of(value.gradient_V_per_m));
            for (int axis = 0; axis < 3; ++axis)
                maps_[2 + axis].values[slot] = static_cast<float>(value.gradient_V_per_m[axis]);
        });
        gradient_style_.logarithm_from = floor_if_peaked(maps_[1].values);
    }

    void add_lead_field(std::string name, const DrivenSolver& driven, const FacetConditions& lead) {
        SlotField& map =
            maps_.emplace_back(SlotField{std::move(name), std::vector<float>(system_.output_slots())});
        system_.visit_nodes(driven.solution(), lead,
                            [&, level_V = driven.level_V(lead)](Slot slot, const LocalValue& value) {
                                map.values[slot] = static_cast<float>(value.potential_V + level_V);
                            });
    }

    const PreparedPotential& prepared_;
    const PotentialCase& settings_;
    const PotentialSystem& system_;
    const Part& part_;
    MapStyle& gradient_style_;
    std::unique_ptr<GeneralSolver> solver_;  ///< until it has solved
    std::unique_ptr<SolvedPotential> solved_;
    Json stages_ = Json::object();
    bool is_solved_ = false;
    double level_V_ = 0;  ///< what the system's potentials lack
    std::vector<SlotField> maps_;
    std::vector<LocalValue> probes_;
    std::vector<Terminal> terminals_;
    std::optional<double> lumped_value_;  ///< the resistance or the capacitance
};

}  // namespace

std::unique_ptr<Simulation> PreparedPotential::simulate(Run& run) const {
    return std::make_unique<PotentialSimulation>(*this, run);
}

Observers PreparedPotential::observers() const {
    return {write_maps(*this), write_report(*this, {.probes = names_of(settings_.probes)})};
}

}  // namespace tecido
