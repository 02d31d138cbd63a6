#include "physics/cardiac/plan/extracellular_plan.hpp"

#include <map>
#include <numeric>

#include "discretize/voxel_stencil.hpp"

namespace tecido {

namespace {

/// The conductances of both spaces side by side.
NeighbourWeights add_couplings(const Geometry& geometry, const std::array<const Discretisation*, 2>& spaces,
                               const std::array<const DiffusionOperator*, 2>& rates, const Scope& scope) {
    if (const auto* grid = dynamic_cast<const VoxelGrid*>(&geometry);
        rates[0]->arms != NeighbourWeights::sparse && rates[1]->arms != NeighbourWeights::sparse) {
        // The arms of a stencil without edges are the first of one with them.
        return assemble_stencil(
            *grid, std::max(rates[0]->arms, rates[1]->arms),
            [&](Slot slot, std::span<double> weights) {
                std::ranges::fill(weights, 0);
                for (std::size_t side = 0; side < 2; ++side) {
                    for (int arm = 0; arm < rates[side]->arms; ++arm)
                        weights[arm] += spaces[side]->mass_uF(slot) * rates[side]->arm_weight(slot, arm);
                }
            },
            scope);
    }
    const int slots = geometry.numbering().owned;
    const SparseMatrix sum = build_matrix(
        slots, slots,
        [&](Slot slot, auto& entries) {
            for (std::size_t side = 0; side < 2; ++side)
                rates[side]->append_row(slot, spaces[side]->mass_uF(slot), entries);
        },
        scope.own);
    return pack_rows(sum, geometry.numbering().segment_width);
}

using Group = std::vector<const Electrode*>;
using Contacts = ExtracellularPlan::Contacts;

bool holds_potential(const Electrode& electrode) {
    return electrode.kind == Electrode::Kind::voltage || electrode.kind == Electrode::Kind::ground;
}

std::vector<Group> groups_of(const std::vector<Electrode>& electrodes) {
    std::map<int, Group> by_number;
    for (const Electrode& electrode : electrodes) by_number[electrode.group].push_back(&electrode);
    std::vector<Group> groups;
    groups.reserve(by_number.size());
    for (auto& entry : by_number) groups.push_back(std::move(entry.second));
    return groups;
}

StimulusSites locate_group(const Group& group, const Geometry& geometry, const Slab<double>& volumes_mm3,
                           Team& team) {
    const Electrode& electrode = *group[0];
    StimulusSites located{SitesWithin(geometry, volumes_mm3.range()).select(electrode.where)};
    for (const Electrode* member : group)
        located.members.push_back({member->pulses, own_factor(member->strength, group.size())});
    if (!team.any(!located.slots.empty())) refuse_empty(electrode.where, "electrode", "node", geometry);
    std::vector<Site> sites;
    double volume_mm3 = 0;
    for (const Slot slot : located.slots) {
        sites.push_back(geometry.site(slot));
        volume_mm3 += volumes_mm3[slot];
    }
    volume_mm3 = team.reduce(volume_mm3, std::plus());
    located.values = shared_pattern(electrode.strength, group.size()).finite_at(sites);
    for (std::size_t at = 0; at < sites.size() && !holds_potential(electrode); ++at)
        located.values[at] *=
            volumes_mm3[located.slots[at]] / (electrode.kind == Electrode::Kind::current ? volume_mm3 : 1);
    return located;
}

/// The nodes of some groups, within a range that may pass the own slots.
Slab<bool> mark_nodes(const std::vector<Group>& groups, const std::function<bool(int)>& is_wanted,
                      const Geometry& geometry, IndexRange reach) {
    Slab<bool> is_marked(reach);
    for (int at = 0; at < std::ssize(groups); ++at) {
        if (!is_wanted(at)) continue;
        for (const Slot slot : SitesWithin(geometry, reach).select(groups[at][0]->where))
            is_marked[slot] = true;
    }
    return is_marked;
}

/// Voltages on one node add, as the phases of one shock do; but a ground holds its nodes alone.
void refuse_touching(const std::vector<Group>& groups, const std::vector<StimulusSites>& located,
                     const Geometry& geometry, IndexRange own) {
    using enum Electrode::Kind;
    const Slab<bool> is_held =
        mark_nodes(groups, [&](int at) { return holds_potential(*groups[at][0]); }, geometry, own);
    const Slab<bool> is_grounded =
        mark_nodes(groups, [&](int at) { return groups[at][0]->kind == ground; }, geometry, own);
    for (std::size_t at = 0; at < groups.size(); ++at) {
        const Electrode& electrode = *groups[at][0];
        for (const Slot slot : located[at].slots) {
            if (electrode.kind == ground || !(electrode.kind == voltage ? is_grounded : is_held)[slot])
                continue;
            throw InputError(electrode.where.place(),
                             "the electrode touches a ground or a voltage at {}, which holds the potential "
                             "there. Keep them apart.",
                             format_point(geometry.position_mm(slot)));
        }
    }
}

/// A contact is known by the first group that has its nodes.
std::vector<ExtracellularPlan::Switch> list_switches(const std::vector<Group>& groups,
                                                     const std::vector<StimulusSites>& located, Team& team) {
    std::vector<ExtracellularPlan::Switch> switches;
    for (int at = 0; at < std::ssize(groups); ++at) {
        if (groups[at][0]->kind != Electrode::Kind::voltage) continue;
        int contact = 0;
        while (team.any(located[contact].slots != located[at].slots)) ++contact;
        for (const Electrode* member : groups[at]) switches.push_back({member->pulses, contact});
    }
    return switches;
}

/// Each set of contacts that are closed together in some step.
std::set<Contacts> list_shocks(const ExtracellularPlan& plan, double step_ms) {
    std::set<Contacts> shocks;
    const double last_step = std::ceil(in_steps(plan.end_ms, step_ms));
    for (const ExtracellularPlan::Switch& each : plan.switches) {
        for (std::optional<std::int64_t> step = 0; step && static_cast<double>(*step) < last_step;
             step = each.pulses.next_change(*step, step_ms))
            shocks.insert(plan.closed_in(*step, step_ms));
    }
    shocks.erase(Contacts());
    return shocks;
}

Circuit plan_circuit(Conductor conductor, Slab<double> capacitances_uF, const EllipticSettings& settings,
                     const Scope& scope) {
    for (Slot slot = scope.own.begin; slot < scope.own.end; ++slot) {
        if (conductor.is_fixed[slot]) capacitances_uF[slot] = 0;
    }
    return {plan_elliptic(std::move(conductor), settings, scope), std::move(capacitances_uF)};
}

/// What one electrode sends into one piece while it is on.
struct Flow {
    double net_uA = 0;
    double gross_uA = 0;
};

/// Of some electrodes that are on throughout a span.
double largest_net_current(const std::map<const Electrode*, int>& currents,
                           const std::map<const Electrode*, Flow>& flows, double from_ms, double until_ms) {
    constexpr int samples = 32;
    const double step_ms = (until_ms - from_ms) / (samples + 2);
    const auto first = static_cast<std::int64_t>(from_ms / step_ms) + 1;
    double largest_uA = 0;
    for (std::int64_t step = first; step < first + samples; ++step) {
        double net_uA = 0;
        for (const auto& [electrode, count] : currents)
            net_uA +=
                flows.at(electrode).net_uA *
                (electrode->pulses.waveform ? electrode->pulses.strength_in_step(step, step_ms) : count);
        largest_uA = std::max(largest_uA, std::abs(net_uA));
    }
    return largest_uA;
}

/// The currents into a piece without a ground must cancel, unless a voltage electrode holds it at that time.
/// Long trains are tested on their first pulses.
void check_balance(const std::map<const Electrode*, Flow>& flows, double end_ms) {
    constexpr std::int64_t most_pulses = 10000;
    std::vector<std::tuple<double, int, const Electrode*>> switches;
    for (const auto& [electrode, flow] : flows) {
        const PulseTrain& train = electrode->pulses;
        if (train.count > most_pulses)
            end_ms = std::min(end_ms, train.start_ms + most_pulses * train.period_ms);
        for (std::int64_t pulse = 0; pulse < std::min(train.count, most_pulses); ++pulse) {
            const double on_ms = train.start_ms + static_cast<double>(pulse) * train.period_ms;
            switches.emplace_back(on_ms, 1, electrode);
            switches.emplace_back(on_ms + train.duration_ms, -1, electrode);
        }
    }
    std::ranges::sort(switches);
    std::map<const Electrode*, int> currents;  // how many of their pulses are on
    double largest_uA = 0;
    int voltages = 0;
    for (std::size_t at = 0; at + 1 < switches.size(); ++at) {
        const auto& [time_ms, sign, electrode] = switches[at];
        if (holds_potential(*electrode)) {
            voltages += sign;
        } else {
            currents[electrode] += sign;
            if (currents[electrode] == 0) currents.erase(electrode);
            largest_uA = std::max(largest_uA, flows.at(electrode).gross_uA);
        }
        const double until_ms = std::min(end_ms, std::get<0>(switches[at + 1]));
        if (currents.empty() || voltages > 0 || until_ms - time_ms <= 1e-12 * until_ms) continue;
        const double net_uA = largest_net_current(currents, flows, time_ms, until_ms);
        if (net_uA <= 1e-9 * largest_uA) continue;
        throw InputError(
            currents.rbegin()->first->strength.place(),
            "the currents are unbalanced: {:.4g} uA have no way back at {:.6g} ms, since no ground is "
            "connected to them, nor a voltage electrode that is on. Add a ground, as in "
            "[ground.far] with where = \"x > 9 [mm]\", or an opposite current of the same total, timing and "
            "waveform.",
            net_uA, time_ms);
    }
}

void check_floating_pieces(const std::vector<Group>& groups, const ExtracellularPlan& plan, Team& team) {
    struct Inflow {
        int piece;
        Flow flow;
    };
    std::map<int, std::map<const Electrode*, Flow>> by_piece;
    for (std::size_t index = 0; index < groups.size(); ++index) {
        const auto add = [](Flow& flow, const Flow& more) {
            flow = {flow.net_uA + more.net_uA, flow.gross_uA + more.gross_uA};
        };
        const auto& [slots, values, members, delays_ms] = plan.electrodes[index];
        std::vector<Inflow> own;
        for (std::size_t at = 0; at < slots.size(); ++at) {
            const int piece = plan.elliptic.floating_piece[slots[at]];
            if (piece < 0) continue;
            if (own.empty() || own.back().piece != piece) own.push_back({piece});
            add(own.back().flow, {values[at], std::abs(values[at])});
        }
        for (const auto& [piece, flow] : team.join_lists(own)) {
            for (std::size_t member = 0; member < members.size(); ++member) {
                const double factor = members[member].factor;
                add(by_piece[piece][groups[index][member]],
                    {factor * flow.net_uA, std::abs(factor) * flow.gross_uA});
            }
        }
    }
    for (const auto& [piece, flows] : by_piece) check_balance(flows, plan.end_ms);
}

}  // namespace

ExtracellularPlan plan_extracellular(const ExtracellularProblem& problem, const Geometry& geometry,
                                     const Discretisation& inside, const DiffusionOperator& inside_rates,
                                     const Discretisation& outside, const DiffusionOperator& outside_rates,
                                     double step_ms, const Scope& scope) {
    Conductor conductor{
        .couplings = add_couplings(geometry, {&inside, &outside}, {&inside_rates, &outside_rates}, scope),
        .volumes = masses_of(outside, geometry, scope.own)};
    if (const auto* grid = dynamic_cast<const VoxelGrid*>(&geometry); grid != nullptr && grid->is_full_box())
        conductor.box = grid->size();
    if (problem.elliptic.preconditioning == Preconditioning::geometric && !conductor.box)
        throw InputError({.key = "solver.preconditioner"},
                         "geometric multigrid needs a whole box of voxels. Use \"algebraic\" or \"auto\".");

    ExtracellularPlan plan{.solve_every = problem.solve_every, .end_ms = problem.end_ms};
    const std::vector<Group> groups = groups_of(problem.electrodes);
    for (const Group& group : groups)
        plan.electrodes.push_back(locate_group(group, geometry, conductor.volumes, scope.team));
    refuse_touching(groups, plan.electrodes, geometry, scope.own);
    plan.switches = list_switches(groups, plan.electrodes, scope.team);
    const IndexRange reach =
        whole_segments(conductor.couplings.reach_of(scope.own).around(scope.own), geometry);
    const auto circuit_with = [&](const Contacts& closed, Conductor own) {
        own.is_fixed = mark_nodes(
            groups,
            [&](int at) { return groups[at][0]->kind == Electrode::Kind::ground || closed.contains(at); },
            geometry, reach);
        return plan_circuit(std::move(own), masses_of(inside, geometry, scope.own), problem.elliptic, scope);
    };
    for (const Contacts& closed : list_shocks(plan, step_ms))
        plan.shocks.emplace(closed, circuit_with(closed, conductor));
    static_cast<Circuit&>(plan) = circuit_with({}, std::move(conductor));
    check_floating_pieces(groups, plan, scope.team);
    return plan;
}

int estimate_circuits(const ExtracellularProblem& problem) {
    std::map<int, double> first_starts_ms;
    for (const Electrode& electrode : problem.electrodes) {
        if (electrode.kind == Electrode::Kind::voltage && electrode.pulses.start_ms < problem.end_ms)
            first_starts_ms.emplace(electrode.group, electrode.pulses.start_ms);
    }
    std::set<double> distinct;
    for (const auto& entry : first_starts_ms) distinct.insert(entry.second);
    return 1 + static_cast<int>(distinct.size());
}

ExtracellularPlan::Contacts ExtracellularPlan::closed_in(std::int64_t step, double step_ms) const {
    Contacts closed;
    for (const auto& [pulses, contact] : switches) {
        if (pulses.share_of_step(step, step_ms) > 0) closed.insert(contact);
    }
    return closed;
}

bool ExtracellularPlan::polarises(double start_ms, double step_ms) const {
    constexpr double fading_ms = 20;
    const auto is_recent = [&](const StimulusSites::Member& member) {
        return member.pulses.last_start_before(start_ms + step_ms / 2).value_or(-HUGE_VAL) +
                   member.pulses.duration_ms + fading_ms >
               start_ms;
    };
    return std::ranges::any_of(electrodes, [&](const StimulusSites& sites) {
        return std::ranges::any_of(sites.members, is_recent);
    });
}

double ExtracellularPlan::device_bytes(Precision precision) const {
    const double array = elliptic.levels[0].rows * static_cast<double>(scalar_bytes(precision));
    double bytes = elliptic.device_bytes(precision) + 2 * array;
    for (const auto& entry : shocks) bytes += entry.second.elliptic.device_bytes(precision) + array;
    if (sparing) bytes += sparing->inside_rates.device_bytes(precision) + SparingPlan::arrays * array;
    return bytes;
}

}  // namespace tecido
