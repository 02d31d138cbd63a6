#include "physics/cardiac/reentry/reentry.hpp"

#include <gmock/gmock.h>

#include <numbers>

#include "geometry/mesh/generated_meshes.hpp"
#include "support/devices.hpp"
#include "support/meshes.hpp"
#include "support/split_runs.hpp"

namespace tecido::testing {
namespace {

using Outcome = ReentrySummary::Outcome;
using Phase = std::function<double(const Point& point_mm, double time_ms)>;

constexpr double turn = 2 * std::numbers::pi;

using Voltage = std::function<double(const Point& point_mm, double time_ms)>;

/// A second of it.
VoltageRecord record_of(const Geometry& geometry, const Voltage& voltage) {
    VoltageRecord record(geometry, {.delay_ms = 20}, 0);
    std::vector<float> voltage_mV(record.slots());
    const std::vector<Slot> slots = geometry.select(1.0);
    for (int sample = 0; sample <= 200; ++sample) {
        for (const Slot slot : slots)
            voltage_mV[slot] = static_cast<float>(voltage(geometry.position_mm(slot), 5.0 * sample));
        record.add(voltage_mV);
    }
    return record;
}

Reentry analyse_record(const VoltageRecord& record, const ReentrySettings& settings,
                       const TissueGraph& graph) {
    Reentry found = analyse_reentry(record, settings, graph, SurfacePieces(graph), {});
    conclude_reentry(record, settings, graph, found);
    return found;
}

Reentry analyse_voltage(const VoxelShape& shape, const Voltage& voltage,
                        const ReentrySettings& settings = {}) {
    const VoxelGrid grid(shape, 8);
    const VoltageRecord record = record_of(grid, voltage);
    return analyse_record(record, settings, tissue_graph(grid, record));
}

Voltage cosine_of(const Phase& phase) {
    return [=](const Point& at, double time_ms) { return -40 + 45 * std::cos(phase(at, time_ms)); };
}

Reentry analyse(const VoxelShape& shape, const Phase& phase) {
    return analyse_voltage(shape, cosine_of(phase));
}

Reentry analyse(Mesh mesh, const Phase& phase, const std::optional<Field>& scar = {}) {
    const TissueMesh tissue(std::move(mesh), false);
    const MeshNodes nodes(tissue, scar, 8);
    const VoltageRecord record = record_of(nodes, cosine_of(phase));
    return analyse_record(record, {}, tissue_graph(nodes, tissue.mesh(), record));
}

Field where(const std::function<bool(const Point&)>& holds) {
    return Field::from_source([=](const Site& site) { return holds(site.position_mm); }, {});
}

/// Cubes of 1 mm about the origin.
Mesh block_of(Shape shape, const std::array<int, 3>& cubes) {
    Mesh block = box_mesh(shape, cubes, 1, true);
    for (Point& point : block.points)
        point = difference(point, {cubes[0] / 2.0, cubes[1] / 2.0, cubes[2] / 2.0});
    return block;
}

/// A triangular action potential with an upstroke that takes no time.
double spike_mV(double age_ms, double duration_ms, double rest_mV = -85, double peak_mV = 30) {
    return age_ms < 0 ? rest_mV : std::lerp(peak_mV, rest_mV, std::min(age_ms / duration_ms, 1.0));
}

const VoxelShape square = {2, {-10, -10, 0}, {40, 40, 1}, 0.5};

/// It turns anticlockwise about the z axis, at 7.3 Hz.
double spiral(const Point& at, double time_ms) {
    return turn * 7.3e-3 * time_ms - std::atan2(at[1], at[0]) - 0.2 * std::hypot(at[0], at[1]);
}

TEST(Reentry, ADriftingSpiralIsOneRotorAtItsCentreAndItsFrequency) {
    const auto centre_mm = [](double time_ms) { return 2e-3 * time_ms - 1.1; };
    const Reentry found = analyse(square, [&](const Point& at, double time_ms) {
        return spiral({at[0] - centre_mm(time_ms), at[1] - 0.13, 0}, time_ms);
    });
    EXPECT_EQ(found.summary.outcome, Outcome::sustained);
    EXPECT_NEAR(found.summary.cycle_length_ms.value(), 1000 / 7.3, 0.5);
    EXPECT_FALSE(found.summary.focus_mm);
    EXPECT_EQ(found.summary.rotors, 1);
    EXPECT_EQ(found.summary.mean_singularities, 1);
    EXPECT_EQ(found.summary.longest_rotor_ms, 980);
    EXPECT_NEAR(found.summary.median_frequency_Hz.value(), 7.3, 0.02);
    for (const Singularity& each : found.singularities) {
        ASSERT_EQ(each.charge, 1);
        ASSERT_LT(length_of(difference(each.position_mm, {centre_mm(5.0 * each.sample), 0.13, 0})), 0.4);
    }
    EXPECT_EQ(std::ranges::max(found.rotor_share), 1);
    EXPECT_EQ(found.rotor_share[0], 0);
}

TEST(Reentry, ASpiralThatStopsIsTransient) {
    const Reentry found =
        analyse(square, [](const Point& at, double time_ms) { return spiral(at, std::min(time_ms, 600.0)); });
    EXPECT_EQ(found.summary.outcome, Outcome::transient);
    EXPECT_NEAR(found.summary.duration_ms, 600, 5);
}

TEST(Reentry, PlaneWavesThatNoStimulusStartedAreFocalAndHaveNoSingularity) {
    const Reentry found = analyse(square, [](const Point& at, double time_ms) {
        return std::min(turn * 4.5, turn * 8e-3 * time_ms - 0.3 * at[0] - 0.1 * at[1]);
    });
    EXPECT_EQ(found.summary.most_singularities, 0);
    EXPECT_EQ(found.summary.outcome, Outcome::focal);
    EXPECT_NEAR(found.summary.cycle_length_ms.value(), 125, 0.5);
    // The far corner rises most steeply for the last time at a phase of 3.75 turns.
    EXPECT_NEAR(found.summary.duration_ms, (3.75 + 0.4 * 9.75 / turn) / 8e-3 + 2.5, 5);
}

TEST(Reentry, AFocusIsFoundThoughItsFrontCrossesManyNodesInASample) {
    const Point focus_mm = {3.25, -2.25, 0};
    const ReentrySummary found = analyse_voltage(square, [&](const Point& at, double time_ms) {
                                     const double since_ms =
                                         time_ms - 41 - length_of(difference(at, focus_mm)) / 0.7;
                                     return spike_mV(std::fmod(since_ms, 213), 120);
                                 }).summary;
    EXPECT_EQ(found.outcome, Outcome::focal);
    EXPECT_EQ(found.focus_mm, focus_mm);
    EXPECT_NEAR(found.cycle_length_ms.value(), 213, 0.5);
}

TEST(Reentry, OneSlowTurnThroughAChannelOfLowBeatsIsReentry) {
    VoxelShape circle = square;
    circle.scar = where([](const Point& at) { return std::abs(length_of(at) - 8) > 1.5; });
    // Across a gap in the ring the wave waits for 60 ms, and then its beats reach only -50 mV for a while.
    const auto laps = [&](double lap_ms) {
        return analyse_voltage(circle,
                               [=](const Point& at, double time_ms) {
                                   const double share = std::atan2(at[1], at[0]) / turn + 0.5;
                                   const double since_ms =
                                       time_ms + 20 - share * (lap_ms - 60) - (share > 0.5 ? 60 : 0);
                                   const double age_ms = std::fmod(since_ms, lap_ms);
                                   return share > 0.6 && share < 0.7 ? spike_mV(age_ms, 200, -72, -50)
                                                                     : spike_mV(age_ms, 200);
                               })
            .summary;
    };
    // The record ends within the second wait.
    const ReentrySummary found = laps(665);
    EXPECT_EQ(found.outcome, Outcome::sustained);
    EXPECT_NEAR(found.cycle_length_ms.value(), 665, 1);
    EXPECT_EQ(laps(1300).outcome, Outcome::undecided);
}

TEST(Reentry, AWaveThatWaitsAtAMouthIsNoFocusBeyondIt) {
    // It was under way at the start, and reaches x = 0 after 30 ms.
    const auto outcome_with = [](const Voltage& beyond) {
        return analyse_voltage(square,
                               [&](const Point& at, double time_ms) {
                                   return at[0] < 0 ? spike_mV(time_ms - 30 - 4 * at[0], 200)
                                                    : beyond(at, time_ms);
                               })
            .summary.outcome;
    };
    // The tissue there is still excited, and fires once it has recovered.
    EXPECT_EQ(outcome_with([](const Point& at, double time_ms) {
                  return std::max(spike_mV(time_ms + 100, 160), spike_mV(time_ms - 120 - 4 * at[0], 200));
              }),
              Outcome::none);
    // It creeps up, and fires when its neighbours have fallen back.
    const auto creeping = [](double from_ms) {
        return [=](const Point& at, double time_ms) {
            const double since_ms = time_ms - from_ms - 4 * at[0];
            return since_ms < 50 ? spike_mV(-1, 200) + 0.25 * std::max(0.0, since_ms)
                                 : spike_mV(since_ms - 50, 200);
        };
    };
    EXPECT_EQ(outcome_with(creeping(110)), Outcome::none);
    EXPECT_EQ(outcome_with(creeping(400)), Outcome::focal);
}

TEST(Reentry, ALateAnswerToAPulseIsNoFocus) {
    const VoxelGrid grid(square, 8);
    // The left half creeps up from 8 ms on, and the right half starts later but fires first.
    const VoltageRecord record = record_of(grid, [](const Point& at, double time_ms) {
        const double since_ms = time_ms - (at[0] < 0 ? 76 : 68) - 4 * std::abs(at[0]);
        return since_ms >= 0 ? spike_mV(since_ms, 200)
                             : -85 + std::clamp(0.6 * (time_ms - (at[0] < 0 ? 8 : 40)), 0.0, 30.0);
    });
    const TissueGraph graph = tissue_graph(grid, record);
    const auto outcome_with_pulse = [&](double on_ms) {
        const std::array pulse = {StimulusReach{std::vector<Slot>(), {on_ms, on_ms + 2}}};
        Reentry found =
            analyse_reentry(record, {}, graph, SurfacePieces(graph), {pulse.begin(), pulse.end()});
        conclude_reentry(record, {}, graph, found);
        return found.summary.outcome;
    };
    EXPECT_EQ(outcome_with_pulse(8), Outcome::none);
    EXPECT_EQ(outcome_with_pulse(600), Outcome::focal);
}

TEST(Reentry, ARingOfCellsInANetworkHasACycleLengthButNoRotor) {
    Mesh loop;
    constexpr int cells = 60;
    for (int cell = 0; cell < cells; ++cell) {
        loop.points.push_back({std::cos(turn * cell / cells), std::sin(turn * cell / cells), 0});
        loop.add_element(Shape::line, std::array{cell, (cell + 1) % cells});
    }
    const TissueMesh tissue(loop, true);
    const MeshNodes nodes(tissue, {}, 8);
    // Each cell fires 7 ms after the last, so most samples hold one upstroke and some hold none.
    const VoltageRecord record = record_of(nodes, [](const Point& at, double time_ms) {
        return spike_mV(std::fmod(time_ms + 420 * (1.5 - std::atan2(at[1], at[0]) / turn), 420), 150);
    });
    const ReentrySummary found =
        analyse_record(record, {}, tissue_graph(nodes, tissue.mesh(), record)).summary;
    EXPECT_EQ(found.outcome, Outcome::sustained);
    EXPECT_NEAR(found.cycle_length_ms.value(), 420, 1);
    EXPECT_EQ(found.rotors, 0);
}

TEST(Reentry, TheDominantFrequencyOfShortBeatsIsNoHarmonic) {
    const VoxelShape cable = {1, {}, {8, 1, 1}, 0.5};
    for (const double cycle_ms : {83.0, 170.0, 410.0}) {
        const Voltage spikes = [=](const Point&, double time_ms) {
            return spike_mV(std::fmod(time_ms - 12, cycle_ms), 25);
        };
        EXPECT_NEAR(analyse_voltage(cable, spikes).frequency_Hz[0] * cycle_ms, 1000, 15) << cycle_ms;
        EXPECT_TRUE(std::isnan(analyse_voltage(cable, spikes, {.band_Hz = {15, 30}}).frequency_Hz[0]));
    }
}

TEST(Reentry, TheDominantFrequencyOfBigeminyIsTheRateOfItsBeats) {
    const Voltage pairs = [](const Point&, double time_ms) {
        const double age_ms = std::fmod(time_ms - 12, 280);
        return spike_mV(age_ms < 80 ? age_ms : age_ms - 80, 40);
    };
    EXPECT_NEAR(analyse_voltage({1, {}, {8, 1, 1}, 0.5}, pairs).frequency_Hz[0], 2000.0 / 280, 0.1);
}

TEST(Reentry, AWaveAroundAHoleIsARotorOfThatSize) {
    VoxelShape holed = square;
    holed.scar = where([](const Point& at) { return length_of(at) < 3; });
    const Reentry found =
        analyse(holed, [](const Point& at, double time_ms) { return spiral({at[0], -at[1], 0}, time_ms); });
    EXPECT_EQ(found.summary.rotors, 1);
    EXPECT_EQ(found.summary.most_singularities, 1);
    EXPECT_EQ(found.singularities.at(0).charge, -1);
    EXPECT_NEAR(found.singularities[0].obstacle_mm, 6.7, 0.5);
}

TEST(Reentry, TheEdgeOfEachPieceOfASheetIsNoHole) {
    VoxelShape cut = square;
    cut.scar = where([](const Point& at) { return std::abs(at[0] - 3) < 1; });
    EXPECT_EQ(analyse(cut, spiral).summary.mean_singularities, 1);
}

double off_centre(const Point& at, double time_ms) { return spiral({at[0] - 0.3, at[1] - 0.2, 0}, time_ms); }

TEST(Reentry, AClosedSurfaceHasOppositeChargesAtBothEndsOfTheAxis) {
    Mesh sphere = make_icosphere(4, 10);
    // Every third triangle is listed the other way round.
    for (int element = 0; element < sphere.elements(); element += 3)
        std::swap(sphere.corners[sphere.first_corner[element]],
                  sphere.corners[sphere.first_corner[element] + 1]);
    const Reentry found = analyse(sphere, off_centre);
    EXPECT_EQ(found.summary.rotors, 2);
    EXPECT_EQ(found.summary.mean_singularities, 2);
    for (const Singularity& each : found.singularities)
        ASSERT_EQ(each.charge, each.position_mm[2] > 0 ? 1 : -1);
}

const VoxelShape wedge = {3, {-6, -6, -3}, {24, 24, 12}, 0.5};

TEST(Reentry, AScrollWaveIsOneRotorWithAFilamentFromFaceToFace) {
    const auto expect_filament = [](const Reentry& found, double length_mm) {
        EXPECT_EQ(found.summary.outcome, Outcome::sustained);
        EXPECT_EQ(found.summary.rotors, 1);
        EXPECT_EQ(found.summary.mean_filaments, 1);
        EXPECT_NEAR(found.summary.mean_filament_length_mm, length_mm, 0.08 * length_mm);
        EXPECT_EQ(found.summary.mean_singularities, 2);
        for (const Singularity& each : found.singularities)
            ASSERT_EQ(each.charge, each.position_mm[2] > 0 ? 1 : -1);
    };
    for (const Shape shape : {Shape::tetrahedron, Shape::prism, Shape::hexahedron})
        expect_filament(analyse(block_of(shape, {10, 10, 4}), off_centre), 4);
    expect_filament(analyse(wedge, off_centre), 5.5);
    expect_filament(analyse(VoxelShape{3, {-5, -5, -0.5}, {20, 20, 2}, 0.5}, off_centre), 0.5);
}

TEST(Reentry, AScrollRingWithinTheWallShowsOnNoFace) {
    const ReentrySummary found = analyse(wedge, [](const Point& at, double time_ms) {
                                     return spiral({std::hypot(at[0], at[1]) - 3.6, at[2] - 0.1, 0}, time_ms);
                                 }).summary;
    EXPECT_EQ(found.outcome, Outcome::sustained);
    EXPECT_EQ(found.most_singularities, 0);
    EXPECT_EQ(found.rotors, 1);
    EXPECT_NEAR(found.mean_filament_length_mm, turn * 3.6, 0.5);
}

TEST(Reentry, AWaveAroundAHoleThroughAWallIsOneRotor) {
    const Field hole = where([](const Point& at) { return std::hypot(at[0], at[1]) < 2.5; });
    VoxelShape holed = wedge;
    holed.scar = hole;
    for (const auto& [found, wall_mm] :
         {std::pair{analyse(holed, spiral), 5.5},
          {analyse(block_of(Shape::tetrahedron, {12, 12, 4}), spiral, hole), 4.0}}) {
        EXPECT_EQ(found.summary.rotors, 1);
        EXPECT_EQ(found.summary.mean_filaments, 1);
        EXPECT_NEAR(found.summary.mean_filament_length_mm, wall_mm, 1);
        // The loop runs along the edges between the nearest nodes outside the hole of 5 mm.
        EXPECT_NEAR(found.filaments.at(0).obstacle_mm, 5.5, 1);
    }
}

TEST(Reentry, AFigureOfEightAroundTwoHolesIsTwoRotors) {
    VoxelShape holed = wedge;
    holed.scar = where([](const Point& at) { return std::hypot(std::abs(at[0]) - 3, at[1]) < 1.5; });
    const ReentrySummary found = analyse(holed, [](const Point& at, double time_ms) {
                                     return spiral({std::abs(at[0]) - 3, at[1], 0}, time_ms);
                                 }).summary;
    EXPECT_EQ(found.rotors, 2);
    EXPECT_EQ(found.mean_filaments, 2);
}

TEST(Reentry, AFilamentThatEndsInAPitOrCrossesACavityIsStillOne) {
    VoxelShape scarred = wedge;
    for (const Field& scar :
         {where([](const Point& at) { return std::hypot(at[0], at[1]) < 1.2 && at[2] > -1.5; }),
          where([](const Point& at) { return length_of(at) < 1.6; })}) {
        scarred.scar = scar;
        const ReentrySummary found = analyse(scarred, off_centre).summary;
        EXPECT_EQ(found.rotors, 1);
        EXPECT_EQ(found.mean_filaments, 1);
    }
}

TEST(Reentry, TheIdealAtriumIsOnePieceWithFiveOpeningsAndAllItsTags) {
    const Mesh atrium = make_ideal_atrium(5, {24, 20, 20});
    EXPECT_EQ(atrium.nodes() - edges_of(atrium).elements() + atrium.elements(), 2 - 5);
    EXPECT_THAT(std::set(atrium.tags.begin(), atrium.tags.end()),
                ::testing::ElementsAre(11, 13, 21, 23, 25, 27));
    const TissueMesh tissue(atrium, false);
    EXPECT_EQ(MeshNodes(tissue, {}, 8).piece_sizes().size(), 1U);
    EXPECT_EQ(std::ranges::count(tissue.roles(), Role::tissue), atrium.elements());
}

TECIDO_ON_EACH_DEVICE(ReentryInTissue);

/// A ring of short action potentials, in which a refractory patch lets the one pulse go one way only.
const Overrides ring = {"geometry={size=['18 mm', '18 mm'], origin=['-9 mm', '-9 mm'], spacing='0.25 mm'}",
                        "geometry.level_set=abs(sqrt(x^2 + y^2) - 7.5 [mm]) - 1 [mm]",
                        "model.parameters={tau_close='25 ms', tau_open='40 ms'}",
                        "tissue.conductivity=0.05 S/m",
                        "model.initial.h=if(x > 0 and y < 0, 0, 1)",
                        "stimulus.s1.where=x > 0 and y > 0 and y < 1.5 [mm]",
                        "probes={top=['0 mm', '7.5 mm']}",
                        "time={end='1200 ms', step='0.05 ms'}",
                        "output.trace_every=1 ms",
                        "output.activation_threshold=-40 mV",
                        "reentry={}"};

TEST_P(ReentryInTissue, TheFrequencyInARingIsThatOfItsLaps) {
    const Workspace space(device());
    const ReentrySummary found = space.run(ring).reentry.value();
    std::vector<double> passes_ms;
    const std::vector<double> top_mV = space.traces().at("top.V");
    for (std::size_t row = 1; row < top_mV.size(); ++row) {
        if (top_mV[row - 1] < -40 && top_mV[row] >= -40) passes_ms.push_back(static_cast<double>(row));
    }
    ASSERT_GT(passes_ms.size(), 4U);
    EXPECT_EQ(found.outcome, Outcome::sustained);
    EXPECT_EQ(found.rotors, 1);
    EXPECT_NEAR(found.beats, passes_ms.size(), 1);
    EXPECT_NEAR(found.median_frequency_Hz.value(), 1000 / (passes_ms[4] - passes_ms[2]) * 2, 0.1);
    EXPECT_NEAR(found.cycle_length_ms.value(), (passes_ms[4] - passes_ms[2]) / 2, 2);
    EXPECT_EQ(space.run(ring + Overrides{"model.initial={}"}).reentry.value().outcome, Outcome::none);
}

TEST_P(ReentryInTissue, AWaveOnItsFirstLapIsUndecidedOnlyIfItGoesOneWay) {
    const Workspace space(device());
    const auto outcome = [&](const Overrides& more) {
        return space.run(ring + more).reentry.value().outcome;
    };
    EXPECT_EQ(outcome({"time.end=50 ms"}), Outcome::undecided);
    EXPECT_EQ(outcome({"time.end=50 ms", "model.initial={}"}), Outcome::none);
    EXPECT_EQ(outcome({"time.end=50 ms", "model.initial={}", "stimulus.s1.start=1 ms"}), Outcome::none);
    EXPECT_EQ(outcome({"time.end=300 ms"}), Outcome::sustained);
}

TEST_P(ReentryInTissue, ReentryThatTheLastPulseEndsIsNone) {
    const Workspace space(device());
    const Overrides shocked = {"time.end=700 ms", "reentry.from=0 ms",
                               "stimulus.s2={start='400 ms', duration='100 ms', current='60 A/F'}"};
    EXPECT_EQ(space.run(ring + shocked).reentry.value().outcome, Outcome::none);
}

TEST_P(ReentryInTissue, ACircuitThatAPulseTakesOverHasNotEnded) {
    const Workspace space(device());
    const Overrides reset = {
        "geometry={size=['60 mm', '60 mm'], origin=['-30 mm', '-30 mm'], spacing='1 mm'}",
        "region.scar={where='x^2 + y^2 < (15 [mm])^2', scar=true}",
        "model={source='mitchell-schaeffer2003', parameters.tau_close='60 ms'}",
        "model.initial.h=if(x > 0 and y < 0 and y > -15 [mm], 0, 1)",
        "tissue.conductivity=0.14 S/m",
        "stimulus={s1={where='x > 0 and y > 0 and y < 2 [mm]', duration='2 ms', current='60 A/F'}}",
        "stimulus.s2={where='x < -26 [mm] and y < -26 [mm]', start='780 ms', duration='2 ms', current='60 "
        "A/F'}",
        "time={end='1010 ms'}",
        "method={}",
        "probes={}",
        "reentry={}"};
    EXPECT_EQ(space.run(reset).reentry.value().outcome, Outcome::undecided);
}

TEST_P(ReentryInTissue, AWaveThatSqueezesThroughFibrosisIsNoFocus) {
    const Workspace space(device());
    const Overrides paced = {
        "geometry={size=['30 mm', '30 mm'], spacing='0.5 mm'}",
        "region.f={where='x > 4 [mm]', fibrosis={fraction=0.2, pattern='patchy', seed=10}}",
        "model={source='mitchell-schaeffer2003', parameters.tau_close='60 ms'}",
        "tissue.conductivity=0.07 S/m",
        "stimulus={s1={where='x < 1.5 [mm]', duration='2 ms', current='60 A/F', period='170 ms', count=5}}",
        "time={end='1100 ms'}",
        "method={}",
        "probes={}",
        "reentry={}"};
    EXPECT_EQ(space.run(paced).reentry.value().outcome, Outcome::none);
}

TEST_P(ReentryInTissue, PacedBeatsInTransitAreNoneWhereverTheRecordStarts) {
    const Workspace space(device());
    const Overrides burst = {"geometry={size=['100 mm'], spacing='0.25 mm'}",
                             "model.parameters={tau_close='25 ms', tau_open='40 ms'}",
                             "tissue.conductivity=0.03 S/m",
                             "stimulus.s1.period=132 ms",
                             "stimulus.s1.count=6",
                             "time={end='720 ms', step='0.05 ms'}"};
    for (const char* record :
         {"reentry={}", "reentry.from=0 ms", "reentry={from='333 ms', threshold='-40 mV'}"}) {
        const ReentrySummary found = space.run(burst + Overrides{record}).reentry.value();
        EXPECT_EQ(found.outcome, Outcome::none) << record;
        EXPECT_GT(found.duration_ms, 50) << record;
    }
}

TEST_P(ReentryInTissue, CellsThatASteadyCurrentMakesFireAreAFocus) {
    const Workspace space(device());
    const ReentrySummary found =
        space
            .run({"geometry={size=['30 mm'], spacing='0.25 mm'}", "model.parameters.tau_close=60 ms",
                  "stimulus.s1={where='abs(x - 10 [mm]) < 3 [mm]', duration='2 s', current='1 A/F'}",
                  "time={end='1200 ms', step='0.05 ms'}", "reentry={}"})
            .reentry.value();
    EXPECT_EQ(found.outcome, Outcome::focal);
    EXPECT_NEAR(found.focus_mm.value()[0], 10, 0.5);
}

TEST_P(ReentryInTissue, ActionPotentialsShorterThanTheUsualSamplesAreAllSeen) {
    const Workspace space(device());
    const ReentrySummary found = space
                                     .run({"model.source=hodgkin-huxley1952", "stimulus.s1.period=27 ms",
                                           "time={end='180 ms', step='0.01 ms'}", "reentry.from=0 ms"})
                                     .reentry.value();
    EXPECT_EQ(found.outcome, Outcome::none);
    EXPECT_NEAR(found.median_frequency_Hz.value(), 1000.0 / 27, 0.3);
}

TEST_P(ReentryInTissue, ARingWithAWallWritesItsFilament) {
    const Workspace space(device());
    const ReentrySummary found = space
                                     .run(ring + Overrides{"geometry.size=['18 mm', '18 mm', '1 mm']",
                                                           "geometry.origin=['-9 mm', '-9 mm', '0 mm']",
                                                           "probes={}", "time.end=500 ms"})
                                     .reentry.value();
    EXPECT_EQ(found.outcome, Outcome::sustained);
    EXPECT_EQ(found.rotors, 1);
    const Columns table = read_csv(space.out() / "filaments.csv");
    // The shortest loops along a grid's edges lie between the hole and a hexagon around it.
    EXPECT_NEAR(table.at("obstacle_mm").back(), 14, 1);
    EXPECT_NEAR(table.at("length_mm").back(), 0.75, 0.25);
    EXPECT_TRUE(std::filesystem::exists(space.out() / "filaments.vtu"));
}

TEST_P(ReentryInTissue, PartsAndCheckpointsChangeNothing) {
    const Workspace space(device());
    run_into(space, "whole", ring);
    run_into(space, "cut", ring + Overrides{"time.end=333 ms", "output.checkpoint_every=1 s"});
    run_into(space, "rest", ring, {.resume = folder_of(space, "cut"), .parts = {.count = 2}});
    for (const char* file : {"reentry.csv", "singularities.csv"})
        EXPECT_EQ(read_text_file(folder_of(space, "whole") / file),
                  read_text_file(folder_of(space, "rest") / file))
            << file;
    EXPECT_EQ(digest_results(folder_of(space, "whole")), digest_results(folder_of(space, "rest")));
}

}  // namespace
}  // namespace tecido::testing
