#include "run/stepped_run.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/text.hpp"
#include "parallel/kept_state.hpp"

namespace tecido {

namespace {

/// The kernels take a state beyond this for infinite.
constexpr double largest_value = 1e30;
/// The share of a time by which sums of durations may miss it.
constexpr double time_rounding = 1e-10;

}  // namespace

SteppedRun::SteppedRun(std::shared_ptr<const PreparedCase> prepared, Device& device, RunOptions options)
    : prepared_(std::move(prepared)),
      options_(std::move(options)),
      run_(*prepared_, {device}, options_),
      simulation_(run_.simulation_as<FieldSimulation>()),
      wanted_ms_(simulation_.time_ms()) {}

std::unique_ptr<SteppedRun> SteppedRun::copy() const {
    KeptState state;
    simulation_.save(state);
    auto other = std::make_unique<SteppedRun>(prepared_, run_.part.device, RunOptions{.state = &state});
    other->wanted_ms_ = wanted_ms_;
    return other;
}

void SteppedRun::write_checkpoint(const std::filesystem::path& folder) const {
    tecido::write_checkpoint(folder / checkpoint_name, run_.part.team,
                             static_cast<const SpatialCase&>(run_.settings), prepared_->solved().geometry(),
                             run_.record.inputs(), [&](StateSink& sink) { simulation_.save(sink); });
}

bool SteppedRun::has_reached(double wanted_ms) const {
    return simulation_.time_ms() >= wanted_ms * (1 - time_rounding);
}

void SteppedRun::advance_by(double duration_ms) {
    if (!(duration_ms >= 0))
        throw InputError({"advance"}, "{} ms is no duration. Give 0 or more.", duration_ms);
    const double until_ms = wanted_ms_ + duration_ms;
    if (until_ms > std::max(end_ms(), simulation_.time_ms()) * (1 + time_rounding))
        throw InputError({"advance"},
                         "{:.12g} ms is after the case's end, {:.12g} ms. Give a later time.end.", until_ms,
                         end_ms());
    advance(std::min(until_ms, end_ms()), std::numeric_limits<std::int64_t>::max());
    wanted_ms_ = has_reached(until_ms) ? until_ms : simulation_.time_ms();
}

void SteppedRun::advance_steps(std::int64_t count) {
    if (count < 0) throw InputError({"advance"}, "{} is no number of steps. Give 0 or more.", count);
    const std::optional<double> each_ms = simulation_.step_ms();
    const double left =
        each_ms ? std::ceil(in_steps(end_ms(), *each_ms)) - static_cast<double>(simulation_.steps())
                : HUGE_VAL;
    if (static_cast<double>(count) > (has_reached(end_ms()) ? 0 : left))
        throw InputError({"advance"}, "{} steps go past the case's end, {:.12g} ms. Give a later time.end.",
                         count, end_ms());
    advance(end_ms(), simulation_.steps() +
                          std::min(count, std::numeric_limits<std::int64_t>::max() - simulation_.steps()));
    wanted_ms_ = simulation_.time_ms();
}

void SteppedRun::advance(double until_ms, std::int64_t until_step) {
    const InterruptionWatch watch;
    until_ms *= 1 - time_rounding;
    // Any other time would cut a fixed step short.
    if (const std::optional<double> step_ms = simulation_.step_ms())
        until_ms = *step_ms * std::min(std::ceil(until_ms / *step_ms), static_cast<double>(until_step));
    run_.advance(until_ms, until_step);
    if (const auto& failure = run_.failure)
        throw RunError("{} {} Check any values that were set too.", failure->cause, failure->remedy);
}

std::string SteppedRun::find_state(const std::string& name) const {
    const std::vector<std::string> names = simulation_.state_names();
    const auto has_last_name = [&](const std::string& full) { return full.ends_with("." + name); };
    auto found = std::ranges::find(names, name);
    if (found == names.end() && std::ranges::count_if(names, has_last_name) == 1)
        found = std::ranges::find_if(names, has_last_name);
    if (found != names.end()) return *found;
    throw InputError({}, "\"{}\" names no single state. {}", name,
                     suggestion(name, names, fmt::format("The states are {}.", join(names))));
}

std::size_t SteppedRun::user_nodes() const {
    return anatomy().mesh ? anatomy().mesh->mesh().points.size()
                          : static_cast<std::size_t>(anatomy().shape.box_voxels());
}

std::vector<double> SteppedRun::in_user_order(std::span<const double> by_slot) const {
    std::vector<double> values(user_nodes(), std::nan(""));
    prepared_->geometry().for_each_batch([&](const SiteBatch& batch) {
        for (std::size_t at = 0; at < batch.slots.size(); ++at)
            values[batch.sites[at].node] = by_slot[batch.slots[at]];
    });
    return values;
}

std::vector<double> SteppedRun::get(const std::string& name) const {
    return in_user_order(prepared_->at_user_slots(simulation_.read_state(find_state(name))));
}

void SteppedRun::set(const std::string& name, std::span<const double> values) {
    const std::string state = find_state(name);
    if (values.size() != user_nodes())
        throw InputError({name}, "there are {} values. Give one for each of {} nodes.", values.size(),
                         user_nodes());
    const std::vector<double> present = prepared_->at_user_slots(simulation_.read_state(state));
    std::vector<double> changes(present.size(), std::nan(""));
    prepared_->geometry().for_each_batch([&](const SiteBatch& batch) {
        for (std::size_t at = 0; at < batch.slots.size(); ++at) {
            const Slot slot = batch.slots[at];
            const double value = values[batch.sites[at].node];
            if (std::isnan(present[slot]) || value == present[slot]) continue;
            if (!(std::abs(value) < largest_value))
                throw InputError({name},
                                 "the value at the node {} is {}. Give a finite one, below {:g} in size.",
                                 format_point(batch.sites[at].position_mm), value, largest_value);
            changes[slot] = value;
        }
    });
    if (std::ranges::all_of(changes, [](double value) { return std::isnan(value); })) return;
    // Half a change would be worse than a late stop.
    const InterruptionWatch watch;
    simulation_.write_state(state,
                            prepared_->subdivision ? prepared_->subdivision->from_parents(changes) : changes);
}

std::map<std::string, std::vector<double>> SteppedRun::maps() const {
    std::map<std::string, std::vector<double>> maps;
    for (const MapStyle& map : prepared_->maps) {
        if (map.kind != MapStyle::Kind::result && map.kind != MapStyle::Kind::state) continue;
        std::vector<double> values = simulation_.field(map.name).read_all();
        if (map.needs_cells) simulation_.blank_bath(values);
        maps[map.name] = in_user_order(prepared_->at_user_slots(std::move(values)));
    }
    for (const auto& [name, values] : simulation_.gather_derived_maps())
        maps[name] = in_user_order(std::vector<double>(values.begin(), values.end()));
    return maps;
}

}  // namespace tecido
