#include "physics/cardiac/plan/velocity_tuning.hpp"

#include <algorithm>
#include <cmath>

#include "base/job.hpp"
#include "device/cpu_device.hpp"
#include "discretize/voxel_stencil.hpp"
#include "physics/cardiac/tissue/cardiac_tissue.hpp"

namespace tecido {

namespace {

constexpr double relative_tolerance = 1e-3;
/// On a coarse grid, a wave locks to the time steps, so its velocity jumps by about this much.
constexpr double widest_jump = 0.02;
constexpr int most_trials = 40;
/// A wave takes about this long to cross the cable, unless that would leave too few nodes.
constexpr double crossing_ms = 40;
constexpr double fewest_nodes = 64;
constexpr double most_nodes = 8000;

}  // namespace

VelocityTuner::VelocityTuner(const CardiacProblem& problem, const ZoneCells& cells, const Site& site,
                             double spacing_mm)
    : device_(make_cpu_device({.vector_bytes = 32})),
      problem_{.cells = {{.ode = problem.cells[cells.kind].ode, .variants = {CellVariant()}}},
               .cells_of_zone = {ZoneCells()},
               .step_ms = problem.step_ms,
               .compiler = problem.compiler,
               .diffusion = problem.diffusion,
               .beats = {.threshold_mV = problem.beats.threshold_mV},
               .prepacing = problem.prepacing},
      spacing_mm_(spacing_mm) {
    if (!device_->can_compile()) problem_.compiler.precision = Precision::full;
    // So every device is given the same conductivity.
    problem_.compiler.skipped.insert(Pass::tables);
    CellSpec& own = problem_.cells[0];
    own.usual_parameters = problem.cells[cells.kind].parameters_at(cells.variant, std::array{site})[0];
    stimulus_A_per_F_ =
        analyse_cell({own.ode, own.ode.initial_inputs(own.usual_parameters)}, problem_.compiler)
            .survey.stimulus_A_per_F;
}

double VelocityTuner::measure(double diffusivity_mm2_per_ms, double wanted_m_per_s) const {
    const double nodes =
        std::clamp(std::ceil(wanted_m_per_s * crossing_ms / spacing_mm_), fewest_nodes, most_nodes);
    const double length_mm = nodes * spacing_mm_;
    const VoxelGrid cable({.dimension = 1, .voxels = {nodes, 1, 1}, .spacing_mm = spacing_mm_},
                          segment_width_for(device_->shape(problem_.compiler.precision)));
    const MaterialMap map{{cable, {}}, {Material{{diffusivity_mm2_per_ms}}}};
    const Scope scope = Scope::whole(cable);
    CardiacProblem problem = problem_;
    const Stimulus stimulus{
        Field::from_source([=](const Site& site) { return site.position_mm[0] < length_mm / 8; }, {}),
        {.duration_ms = 1.5},
        stimulus_A_per_F_};
    problem.stimuli = {&stimulus, 1};
    const CardiacPlan plan =
        plan_cardiac(problem, cable, map, *discretise_voxels(cable, map, scope), nullptr, scope);
    const Part part{*device_};
    CardiacTissue tissue(part, plan, cable, CardiacKernels(part, plan));

    const auto near = static_cast<Slot>(0.45 * nodes);
    const auto far = static_cast<Slot>(0.8 * nodes);
    const auto arrival_ms = [&](Slot slot) { return tissue.beats().activation_ms().read(slot, 1)[0]; };
    const double patience_ms = 20 + 4 * spacing_mm_ / wanted_m_per_s;
    while (std::isnan(arrival_ms(far))) {
        stop_if_asked();
        if (tissue.check() || tissue.time_ms() > tissue.beats().totals().last_ms + patience_ms) return 0;
        for (int step = 0; step < 128; ++step) tissue.step();
    }
    const double travel_ms = arrival_ms(far) - arrival_ms(near);
    return travel_ms > 0 ? (far - near) * spacing_mm_ / travel_ms : 0;
}

double VelocityTuner::diffusivity_for(const Field& velocity) const {
    const double wanted = velocity.at(Point{});
    if (stimulus_A_per_F_ <= 0)
        throw InputError(velocity.place(), "{} does not fire, so it has no velocity. Give a conductivity.",
                         problem_.cells[0].ode.source);
    // The velocity goes as the root of the diffusivity, and more steeply on a coarse grid.
    double diffusivity = 0.25 * wanted * wanted;
    const double hopeless = 100 * wanted * wanted + 10 * spacing_mm_ * spacing_mm_;
    double too_low = 0;
    double too_high = HUGE_VAL;
    double slowest = HUGE_VAL;
    std::array<double, 2> last = {};
    std::pair<double, double> nearest = {HUGE_VAL, 0};  // its error and its diffusivity
    for (int trial = 0; trial < most_trials; ++trial) {
        const double found = measure(diffusivity, wanted);
        nearest = std::min(nearest, {std::abs(found / wanted - 1), diffusivity});
        if (nearest.first < relative_tolerance) break;
        (found < wanted ? too_low : too_high) = diffusivity;
        if (found > 0) slowest = std::min(slowest, found);
        if (too_high < 1.001 * too_low || (found == 0 && diffusivity > hopeless)) break;
        const double power = std::log(diffusivity / last[0]) / std::log(found / last[1]);
        last = {diffusivity, found};
        diffusivity *= found == 0 ? 3 : std::pow(wanted / found, power > 0.1 && power < 3 ? power : 2);
        if (!(diffusivity > too_low && diffusivity < too_high)) diffusivity = std::sqrt(too_low * too_high);
    }
    if (nearest.first < widest_jump) return nearest.second;
    if (std::isinf(slowest))
        throw InputError(velocity.place(),
                         "no wave of {} activates a cable. Remove any output.activation_threshold, or give a "
                         "conductivity.",
                         problem_.cells[0].ode.source);
    throw InputError(
        velocity.place(),
        "no wave has {:.3g} m/s on nodes {:.3g} mm apart; the slowest found had {:.3g} m/s. Use a "
        "finer grid, or remove any output.activation_threshold.",
        wanted, spacing_mm_, slowest);
}

}  // namespace tecido
