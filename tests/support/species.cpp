#include "support/species.hpp"

#include "physics/species/species_stepper.hpp"

namespace tecido::testing {

const std::string species_case = R"(physics = "reaction-diffusion"
geometry = { size = ["1 mm"], spacing = "0.05 mm" }
time = { end = "1 ms" }
method = { precision = "double" }
output = { pictures = false }
)";

std::string species_model(const std::vector<std::array<std::string, 3>>& states) {
    std::string header = "[[model]]\n";
    std::string body = "[c]\nt = 0 [ms] in [ms] bind time\nk = 1\n";
    for (const auto& [name, initial, rate] : states) {
        header += fmt::format("c.{} = {}\n", name, initial);
        body += fmt::format("dot({}) = {}\n", name, rate);
    }
    return header + body;
}

const std::string inert_species = species_model({{"u", "1", "0"}, {"a", "0", "0"}});

PreparedSpecies prepare_species(const Workspace& space, const Overrides& overrides, const std::string& text) {
    take_warnings();
    return {read_species_case(load_case_file(space.write("case.toml", text), overrides)), {space.device()}};
}

SpeciesSummary run_species(const Workspace& space, const Overrides& overrides, const std::string& text) {
    return SpeciesSummary(run_case(prepare_species(space, overrides, text), space.device(),
                                   {.folder = space.out(), .overwrite = true}));
}

double SpeciesEnd::worst_error(int species, const std::function<double(const Point&)>& exact) const {
    double worst = 0;
    for (std::size_t node = 0; node < positions_mm.size(); ++node)
        worst = std::max(worst, std::abs(values[species][node] - exact(positions_mm[node])));
    return worst;
}

SpeciesEnd solve_species(const Workspace& space, const Overrides& overrides, const std::string& text) {
    const PreparedSpecies prepared = prepare_species(space, overrides, text);
    const SpeciesCase& settings = prepared.settings;
    const Geometry& geometry = prepared.geometry();
    SpeciesState state({space.device()}, *prepared.plan, geometry,
                       load_species_kernels(space.device(), *prepared.plan, settings.step_ms.has_value()),
                       {});
    const auto stepper = settings.step_ms
                             ? make_euler_stepper(state, *settings.step_ms)
                             : make_adaptive_stepper(state, geometry, settings.end_ms, settings.control);
    SpeciesEnd end{.values = std::vector<std::vector<double>>(prepared.names.size()),
                   .first_means = state.means(0)};
    while (stepper->time_ms() < settings.end_ms) {
        if (stepper->advance(settings.end_ms)) throw RunError("the run failed at {} ms.", stepper->time_ms());
        for (int species = 0; species < std::ssize(end.values); ++species) {
            end.values[species] = state.read(stepper->shown(), species);
            end.lowest_ever = std::min(end.lowest_ever, std::ranges::min(end.values[species]));
        }
    }
    for (Slot slot = 0; slot < geometry.numbering().owned; ++slot) {
        if (!geometry.is_used(slot)) continue;
        for (std::vector<double>& values : end.values) values[end.positions_mm.size()] = values[slot];
        end.positions_mm.push_back(geometry.position_mm(slot));
    }
    for (std::vector<double>& values : end.values) values.resize(end.positions_mm.size());
    end.means = state.means(stepper->shown());
    end.counts = stepper->counts();
    return end;
}

}  // namespace tecido::testing
