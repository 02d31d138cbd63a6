#include "case/case_sections.hpp"
#include "physics/cardiac/cardiac_case.hpp"

namespace tecido {

namespace {

void read_elliptic(const SolverKeys& keys, ExtracellularProblem& into) {
    TECIDO_KEYS(keys, preconditioner, ilu_blocks, elliptic_every);
    EllipticSettings& settings = into.elliptic;
    settings.preconditioning = static_cast<Preconditioning>(
        as_choice(preconditioner.get("auto"), {preconditioning_names.begin(), preconditioning_names.end()}));
    // Without coarse levels, a small residual can hide a large smooth error.
    settings.solver =
        read_limits(keys, settings.preconditioning >= Preconditioning::ilu ? SolverSettings{1e-7, 50000}
                                                                           : SolverSettings{});
    if (settings.preconditioning == Preconditioning::ilu) {
        settings.ilu_blocks = static_cast<int>(as_integer(ilu_blocks.get(1), 1, 100000));
    } else {
        ilu_blocks.refuse_if_given("this would not be used. Remove it, or set preconditioner = \"ilu\".");
    }
    if (elliptic_every.get("auto").text == "auto") return;
    if (into.is_only_shown)
        throw InputError(
            elliptic_every->place,
            "a pseudo-bidomain solves whenever an output needs it. Remove this, and give a longer "
            "output.trace_every for fewer solves.");
    into.solve_every = static_cast<int>(as_integer(*elliptic_every, 1, 1'000'000));
    into.may_be_spared = false;
}

}  // namespace

void read_solvers(const Key& scheme, const Key& stencil, const Key& solver, CardiacCase& into) {
    const int choice =
        as_choice(scheme.get("auto"), {"auto", "explicit", "backward-euler", "crank-nicolson", "implicit"});
    DiffusionSettings& diffusion = into.diffusion;
    diffusion.scheme = choice == 4 ? DiffusionScheme::backward_euler : static_cast<DiffusionScheme>(choice);
    const bool is_explicit = diffusion.scheme == DiffusionScheme::explicit_stages;
    if (as_choice(stencil.get("second-order"), {"second-order", "fourth-order"}) == 1)
        diffusion.fourth_order = stencil->place;
    if (into.extracellular) {
        if (diffusion.fourth_order)
            throw InputError(*diffusion.fourth_order,
                             "a bidomain has only the second-order one. Remove this.");
        ExtracellularProblem& outside = *into.extracellular;
        const auto driven = std::ranges::find_if(
            outside.electrodes, [](const Electrode& each) { return each.kind != Electrode::Kind::ground; });
        if (outside.is_only_shown && driven != outside.electrodes.end())
            throw InputError(driven->strength.place(),
                             "the cells of a pseudo-bidomain feel no extracellular stimulus. Use physics = "
                             "\"bidomain\".");
        if (is_explicit && !outside.is_only_shown)
            throw InputError(scheme->place,
                             "a bidomain takes explicit steps only where they are stable. Use \"auto\", "
                             "\"crank-nicolson\" or \"backward-euler\".");
        const bool is_open = diffusion.scheme == DiffusionScheme::automatic && !outside.is_only_shown;
        outside.may_be_spared = is_open && driven == outside.electrodes.end() && !into.is_hybrid;
        if (is_open) diffusion.scheme = DiffusionScheme::crank_nicolson;
        read_elliptic(solver.get_table(), outside);
        diffusion.solver = into.extracellular->elliptic.solver;
        return;
    }
    if (is_explicit)
        solver.refuse_if_given("explicit diffusion has no solver, so this would not be used. Remove it.");
    if (!solver && diffusion.scheme <= DiffusionScheme::explicit_stages) return;
    const SolverKeys keys(solver.get_table());
    keys.refuse_other_keys();
    diffusion.solver = read_limits(keys, {});
}

}  // namespace tecido
