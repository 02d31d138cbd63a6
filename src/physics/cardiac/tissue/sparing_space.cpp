#include "physics/cardiac/tissue/sparing_space.hpp"

#include <cmath>

namespace tecido {

namespace {

constexpr const char* sparing_steps_name = "phi_e/sparing steps";

}  // namespace

SparingSpace::SparingSpace(const Share& share, const ExtracellularPlan& plan, const TissueKernels& tissue,
                           const EllipticKernels& elliptic, Kernels kernels)
    : ExtracellularSpace(share, plan, tissue, elliptic),
      sparing_(plan.sparing.value()),
      share_(share),
      kernels_(std::move(kernels)),
      inside_rates_(share.device(), share.precision(), sparing_.inside_rates, share.own()) {
    for (ScalarArray& array : trends_) array = share.array();
    if (sparing_.is_only_shown) return;
    current_ = share.array();
    excess_ = share.array();
}

void SparingSpace::start_afresh() {
    ExtracellularSpace::start_afresh();
    solved_ = updated_ = -1;
}

void SparingSpace::update(const Moment& now) {
    now_ = now;
    if (sparing_.is_only_shown || updated_ == now.step) return;
    kernel::OutsideCurrentArguments arguments{.voltage = now.voltage_mV,
                                              .potential = potential_mV_.data(),
                                              .current = current_.data(),
                                              .excess = excess_.data(),
                                              .lead = updated_ < 0 ? 0 : sparing_.lead,
                                              .rates = inside_rates_.data()};
    bring_up_to_date();
    share_.exchange(potential_mV_.data());
    kernels_.inside.find_inside_current(arguments, share_.launch(64));
    arguments.rates = now.rates;
    kernels_.in_series.keep_excess_current(arguments, share_.launch(48));
}

const ScalarArray& SparingSpace::potential_mV() {
    bring_up_to_date();
    return potential_mV_;
}

void SparingSpace::bring_up_to_date() {
    if (std::exchange(updated_, now_.step) == now_.step || failed_solve()) return;
    const kernel::ForecastArguments arguments{
        .of_voltage = {trends_[0].data(), trends_[1].data()},
        .of_potential = {trends_[2].data(), trends_[3].data()},
        .voltage = now_.voltage_mV,
        .solution = solution_mV().data(),
        .potential = potential_mV_.data(),
        .steps = solved_ < 0 ? 0 : static_cast<double>(now_.step - solved_),
        .tolerance_mV = sparing_.tolerance_mV,
        .departed = departed_.data()};
    if (solved_ >= 0) {
        kernels_.inside.forecast(arguments, share_.summing_launch(12));
        if (departed_.at(0) == 0) return;
    }
    solve(kernels_.inside.find_sources, {now_.step, now_.step_ms, now_.voltage_mV, inside_rates_.data()},
          nullptr, std::max(1.0, arguments.steps));
    kernels_.inside.renew_trends(arguments, share_.launch(12));
    solved_ = now_.step;
}

std::map<std::string, ScalarArray> SparingSpace::saved_arrays() const {
    std::map<std::string, ScalarArray> arrays = {{"phi_e/last V", trends_[0]},
                                                 {"phi_e/slope of V", trends_[1]},
                                                 {"phi_e/last", trends_[2]},
                                                 {"phi_e/slope", trends_[3]},
                                                 {"phi_e/forecast", potential_mV_}};
    if (!sparing_.is_only_shown) arrays.insert({{"phi_e/current", current_}, {"phi_e/excess", excess_}});
    return arrays;
}

void SparingSpace::save(StateSink& sink, double step_ms) const {
    ExtracellularSpace::save(sink, step_ms);
    sink.put_numbers(sparing_steps_name,
                     std::array{step_ms, static_cast<double>(solved_), static_cast<double>(updated_)});
    for (const auto& [name, array] : saved_arrays()) sink.put(name, array);
}

void SparingSpace::restore(const StateSource& source, double step_ms) {
    ExtracellularSpace::restore(source, step_ms);
    const std::vector<double> steps = source.numbers(sparing_steps_name);
    bool is_whole = steps.size() == 3 && steps[0] == step_ms;
    for (auto& [name, array] : saved_arrays()) is_whole = is_whole && source.take(name, array);
    if (!is_whole) return start_afresh();
    solved_ = std::llround(steps[1]);
    updated_ = std::llround(steps[2]);
}

}  // namespace tecido
