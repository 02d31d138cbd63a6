#include "physics/cardiac/purkinje/purkinje_plan.hpp"

#include <numbers>

#include "base/text.hpp"
#include "physics/cardiac/purkinje/fibre_lattice.hpp"
#include "physics/cardiac/purkinje/junction_law.hpp"
#include "physics/cells/cell_resolver.hpp"

namespace tecido {

namespace {

/// Along a fibre's cytoplasm and its gap junctions. Only the ECG depends on it.
constexpr double fibre_conductivity_S_per_m = 1;
/// The coupling of neighbouring cells, times the duration of their upstroke.
constexpr double coupling_in_upstroke = 0.4;
/// A stimulus covers as much fibre as a wave does in this time, or it could not start one.
constexpr double stimulated_ms = 0.8;

CellResolver::Cells resolve_tree_cells(const CardiacCase& source) {
    Case bare;
    bare.models = source.models;
    CellResolver resolver(bare);
    for (const PurkinjeSettings& tree : source.trees) resolver.add_zone(LayerStack(tree.layer));
    return resolver.finish();
}

/// The spacing follows from the velocity, since the time from one cell to the next is fixed.
std::vector<Fibre> choose_fibres(const CardiacCase& source, std::span<const PlacedTree> placed,
                                 TrialSettings trials, CardiacProblem& problem) {
    std::vector<TrialCell> cells;
    std::vector<double> upstrokes_ms;
    trials.step_ms.reset();
    for (const PurkinjeSettings& tree : source.trees) {
        cells.push_back(trial_cell_at(problem, problem.cells_of_zone[cells.size()],
                                      placed[cells.size()].sites[tree.tree.root]));
        const PlaneWave wave = measure_plane_wave(cells.back(), trials);
        if (wave.speed == 0)
            throw InputError(
                tree.layer.model.source.value().place,
                "{} carries no wave, so it cannot be a tree's model. Give another, or remove this.",
                cells.back().ode->source);
        upstrokes_ms.push_back(wave.upstroke_ms);
    }
    trials.step_ms = timed_step_for(std::ranges::min(upstrokes_ms));
    std::vector<Fibre> fibres;
    for (const PurkinjeSettings& tree : source.trees) {
        const double rate_per_ms = coupling_in_upstroke / upstrokes_ms[fibres.size()];
        const double spacing_mm =
            tree.velocity_m_per_s * measure_hop_ms(cells[fibres.size()], trials, rate_per_ms);
        if (!std::isfinite(spacing_mm))
            throw InputError(
                tree.place,
                "its cells conduct too poorly for a tree. Give it another model, or other parameters.");
        fibres.push_back(
            {rate_per_ms, spacing_mm,
             fibre_conductivity_S_per_m * std::numbers::pi * tree.radius_mm * tree.radius_mm / spacing_mm});
    }
    problem.step_ms = trials.step_ms;
    return fibres;
}

/// Turns the user's fields, whose data are the muscle's, into fields of the lattice's cells.
class OnLattice {
public:
    explicit OnLattice(const FibreLattice& lattice)
        : sites_(std::make_shared<std::vector<Site>>(lattice.sites)) {}

    [[nodiscard]] Field operator()(const Field& field) const {
        return field.has_sources()
                   ? field.moved([sites = sites_](const Site& site) { return (*sites)[site.node]; })
                   : field;
    }

private:
    std::shared_ptr<const std::vector<Site>> sites_;
};

std::vector<Stimulus> stimuli_on_lattice(const CardiacCase& source, const PurkinjePlan& plan,
                                         const FibreLattice& lattice, const CardiacProblem& problem) {
    constexpr double usual_strength = 1.5;
    std::vector<Stimulus> stimuli;
    for (std::size_t index = 0; index < source.trees.size(); ++index) {
        const PurkinjeSettings& tree = source.trees[index];
        const TreePaths paths(tree.tree, plan.trees[index].is_cut);
        for (std::size_t at = 0; at < tree.stimuli.size(); ++at) {
            const std::vector<int>& nodes = plan.trees[index].stimulated[at];
            std::vector<double> times_ms(tree.tree.nodes(), stimulated_ms);
            for (const int node : nodes) times_ms[node] = 0;
            std::set<std::int64_t> cells;
            for (const TreePaths::Step& step : paths.spread(times_ms, nodes, tree.velocity_m_per_s)) {
                const int last = lattice.cells_of[index][step.node];
                cells.insert(last);
                // The cells of one edge have consecutive numbers, up to that of its end.
                for (int cell = last - 1; step.edge >= 0 && cell >= 0 && !lattice.is_node[cell]; --cell)
                    cells.insert(cell);
            }
            std::optional<Field> current = tree.stimuli[at].current_A_per_F;
            if (!current) {
                const TrialCell cell =
                    trial_cell_at(problem, problem.cells_of_zone[index], plan.trees[index].sites[nodes[0]]);
                current =
                    usual_strength *
                    analyse_cell({*cell.ode, cell.ode->initial_inputs(cell.parameters)}, problem.compiler)
                        .survey.stimulus_A_per_F;
            }
            stimuli.push_back(
                {.where = Field::from_source([cells](const Site& site) { return cells.contains(site.node); },
                                             tree.place),
                 .pulses = tree.stimuli[at].pulses,
                 .current = OnLattice(lattice)(*current),
                 .group = static_cast<int>(stimuli.size())});
        }
    }
    return stimuli;
}

void plan_fibres(const CardiacCase& source, const FibreLattice& lattice, FibreCouplings& couplings,
                 CardiacProblem problem, PurkinjePlan& plan) {
    const std::vector<Stimulus> stimuli = stimuli_on_lattice(source, plan, lattice, problem);
    problem.stimuli = stimuli;
    const OnLattice on_lattice(lattice);
    for (CellSpec& spec : problem.cells) {
        for (CellVariant& variant : spec.variants) {
            for (auto& entry : variant.parameters) entry.second = on_lattice(entry.second);
            for (auto& entry : variant.initial) entry.second = on_lattice(entry.second);
        }
    }
    if (problem.prepacing && problem.prepacing->activation_ms)
        problem.prepacing->activation_ms = on_lattice(*problem.prepacing->activation_ms);

    const MeshNodes& nodes = *plan.nodes;
    std::vector<Field> trees;
    trees.reserve(source.trees.size());
    for (int tree = 0; tree < std::ssize(source.trees); ++tree)
        trees.push_back(Field::from_source(
            [&, tree](const Site& site) { return lattice.tree_of_cell[site.node] == tree; }, {}));
    MaterialMap map{{nodes, trees}};
    const std::vector<ZoneCells> cells_of_tree = std::exchange(problem.cells_of_zone, {});
    for (const Zones::Zone& zone : map.zones.all())
        problem.cells_of_zone.push_back(cells_of_tree[zone.regions.at(0)]);
    map.materials.resize(map.zones.all().size());
    const Scope scope = Scope::whole(nodes);
    plan.fibres = plan_cardiac(problem, nodes, map, couplings, nullptr, scope);
    if (source.extracellular) return;
    EcgSettings ecg = source.ecg;
    for (EcgChannel& channel : ecg.channels) {
        if (channel.lead_field_kohm) channel.lead_field_kohm = on_lattice(*channel.lead_field_kohm);
    }
    plan.fibres.ecg.weights =
        weigh_channels(ecg, ecg.channels, nodes, couplings, couplings.assemble(false), scope.own);
}

/// A pulse for some cells, and the time from its start to their activation. Their neighbours drain it, so
/// they reach their threshold only after some `chargings`.
std::pair<kernel::JunctionPulse, double> pulse_for(const CardiacPlan& plan, double chargings) {
    constexpr double level = 0.55;
    constexpr double charging_upstrokes = 2.2;
    double upstroke_ms = 0;
    for (const CellPlan& cells : plan.cells) {
        if (cells.analysis.survey.stimulus_A_per_F != 0)
            upstroke_ms = std::max(upstroke_ms, cells.analysis.survey.upstroke_ms());
    }
    const BeatSettings& beats = plan.beats;
    const double charging_ms =
        std::max({0.5, charging_upstrokes * std::min(upstroke_ms, 1.0), 2 * plan.step_ms});
    return {{beats.polarity, beats.deepest_rest_mV + level * beats.amplitude_mV, 1 / charging_ms,
             4 * charging_ms + 2 * upstroke_ms, beats.shortest_beat_ms / 2},
            chargings * charging_ms + upstroke_ms};
}

void link_junctions(const CardiacCase& source, const CardiacPlan& muscle, std::span<const Fibre> fibres,
                    PurkinjePlan& plan) {
    const auto [muscle_pulse, muscle_latency_ms] = pulse_for(muscle, 1.8);
    const auto [fibre_pulse, fibre_latency_ms] = pulse_for(plan.fibres, 1.25);
    plan.into_muscle.pulse = muscle_pulse;
    plan.into_fibres.pulse = fibre_pulse;
    const auto link = [](JunctionSide& side, Slot to, Slot from, double wait_ms, double rate_per_ms) {
        side.links[to].push_back({from, static_cast<float>(wait_ms), static_cast<float>(rate_per_ms)});
    };
    for (std::size_t tree = 0; tree < plan.trees.size(); ++tree) {
        const JunctionSettings& settings = source.trees[tree].junction;
        for (std::size_t junction = 0; junction < plan.patches[tree].size(); ++junction) {
            const Slot end = plan.slots_of[tree][plan.trees[tree].junctions[junction].node];
            const std::vector<JunctionPatch::Node>& nodes = plan.patches[tree][junction].nodes;
            if (settings.resistance_kohm) {
                const double conductance_mS = junction_conductance_mS(*settings.resistance_kohm);
                const double fibre_uF = junction_fibre_uF_per_mm * fibres[tree].spacing_mm;
                for (const JunctionPatch::Node& node : nodes) {
                    link(plan.into_muscle, node.slot, end, 0, conductance_mS / junction_muscle_uF);
                    link(plan.into_fibres, end, node.slot, 0,
                         conductance_mS / fibre_uF / static_cast<double>(nodes.size()));
                }
                continue;
            }
            for (const auto& [slot, travel_ms] : nodes)
                link(plan.into_muscle, slot, end,
                     std::max(0.0, settings.anterograde_ms + travel_ms - muscle_latency_ms), 0);
            link(plan.into_fibres, end, nodes[0].slot,
                 std::max(0.0, settings.retrograde_ms - fibre_latency_ms), 0);
        }
    }
}

}  // namespace

PurkinjePlan plan_purkinje(const CardiacCase& source, const CardiacPlan& plan, const JunctionMuscle& muscle,
                           const TrialSettings& trials) {
    PurkinjePlan own;
    for (const PurkinjeSettings& tree : source.trees)
        own.patches.push_back(find_patches(own.trees.emplace_back(place_tree(tree, muscle.finder)), muscle));
    CellResolver::Cells cells = resolve_tree_cells(source);
    CardiacProblem problem{
        .cells = std::move(cells.kinds),
        .cells_of_zone = std::move(cells.of_zone),
        .compiler = plan.compiler,
        .diffusion = {.scheme = DiffusionScheme::explicit_stages},
        .beats = {.threshold_mV = source.beats.threshold_mV, .from_ms = source.beats.from_ms},
        .prepacing = source.prepacing,
        .local_steps = LocalStepSettings(),
        .is_timed = true};
    const std::vector<Fibre> fibres = choose_fibres(source, own.trees, trials, problem);
    FibreLattice lattice;
    for (std::size_t tree = 0; tree < fibres.size(); ++tree)
        lattice.add(source.trees[tree].tree, own.trees[tree], fibres[tree].spacing_mm);
    if (lattice.lines.elements() == 0)
        throw InputError(
            source.trees[0].place,
            "the tree is only {:.2g} mm long, which is less than one of its cells. Check its unit.",
            source.trees[0].tree.length_mm());
    own.lattice = std::make_unique<TissueMesh>(lattice.lines, true);
    own.nodes = std::make_unique<MeshNodes>(*own.lattice, std::nullopt,
                                            muscle.finder.geometry().numbering().segment_width);
    for (std::vector<int> slots : lattice.cells_of) {
        for (int& slot : slots) slot = own.nodes->slots_of_nodes()[slot];
        own.slots_of.push_back(std::move(slots));
    }
    FibreCouplings couplings(lattice, *own.nodes, fibres);
    plan_fibres(source, lattice, couplings, std::move(problem), own);
    // One branch alone could hardly excite its fork, so a wave that runs backwards sends a pulse ahead.
    // That takes about as long to act as the wave takes for two cells.
    for (const auto& [fork, branch] : couplings.forks()) own.into_fibres.links[fork].push_back({~branch});
    link_junctions(source, plan, fibres, own);
    return own;
}

std::string PurkinjePlan::describe(const CardiacCase& source) const {
    std::string text;
    for (std::size_t tree = 0; tree < trees.size(); ++tree)
        text += describe_tree(source.trees[tree], trees[tree]);
    return text + fmt::format("         {} cells, with steps of {:.3g} ms\n",
                              format_count(static_cast<double>(nodes->nodes())),
                              fibres.local_steps ? fibres.local_steps->short_step_ms() : fibres.step_ms);
}

}  // namespace tecido
