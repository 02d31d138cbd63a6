#include "physics/species/species_state.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/host.hpp"
#include "expr/interpreter.hpp"
#include "physics/cells/cell_store.hpp"

namespace tecido {

namespace {

/// Rows that start an odd number of cache lines apart do not compete for the same places in a cache.
std::size_t stride_for(Slot slots) { return (static_cast<std::size_t>(slots) + 1023) / 1024 * 1024 + 96; }

std::vector<unsigned short> make_masks(const SpeciesPlan& plan, const Geometry& geometry, IndexRange own,
                                       std::size_t stride) {
    const Numbering numbering = geometry.numbering();
    const std::size_t row_length = stride / numbering.segment_width;
    std::vector<unsigned short> masks((1 + std::ranges::max(plan.mask_rows)) * row_length);
    const int first = own.begin / numbering.segment_width;
    parallel_ranges(own.size() / numbering.segment_width, 1 << 14, [&](std::int64_t begin, std::int64_t end) {
        for (int segment = first + begin; segment < first + end; ++segment) {
            masks[segment - first] = geometry.members(segment);
            for (int species = 0; species < plan.species(); ++species) {
                if (plan.mask_rows[species] == 0) continue;
                unsigned free = masks[segment - first];
                for (int lane = 0; lane < numbering.segment_width; ++lane) {
                    if ((free >> lane & 1U) != 0 &&
                        plan.is_held(species, segment * numbering.segment_width + lane))
                        free &= ~(1U << lane);
                }
                masks[plan.mask_rows[species] * row_length + segment - first] = free;
            }
        }
    });
    return masks;
}

/// The own slots and the ghosts, in whole segments. What a stencil reads beyond them has no weight, and may
/// be of another row.
IndexRange held_slots(const Share& share, const Geometry& geometry) {
    return whole_segments(share.reach(), geometry);
}

SpeciesState::Culprit culprit_of(kernel::FailureCode code) {
    return {static_cast<Slot>(code >> kernel::trouble_slot_shift & 0x7FFFFFFFU),
            static_cast<int>(code & ((1U << kernel::trouble_slot_shift) - 1))};
}

kernel::SpeciesRecord empty_record() {
    kernel::SpeciesRecord record{kernel::no_failure, kernel::no_failure};
    std::ranges::fill(record.peaks, kernel::no_failure);
    return record;
}

}  // namespace

SpeciesState::SpeciesState(const Part& part, const SpeciesPlan& plan, const Geometry& geometry,
                           SpeciesKernels kernels, std::span<const Slot> probes)
    : share_(take_share(part, plan.precision(), geometry, plan)),
      plan_(plan),
      kernels_(std::move(kernels)),
      volume_(plan.volumes.values.empty()
                  ? static_cast<double>(geometry.nodes())
                  : std::reduce(plan.volumes.values.begin(), plan.volumes.values.end())),
      stride_(stride_for(held_slots(share_, geometry).size())),
      fields_(part.device, plan.precision(), plan.fields.size() * stride_, share_.margin(),
              share_.own().begin),
      slopes_(part.device, plan.precision(), plan.slope_rows * stride_, share_.margin(), share_.own().begin),
      uniforms_(part.device, plan.precision(), plan.program.uniforms),
      masks_(part.device, make_masks(plan, geometry, share_.own(), stride_)),
      record_(part.device, std::vector{empty_record()}),
      totals_(part.device, Precision::full, plan.rows()),
      probes_(probes.begin(), probes.end()),
      probe_values_(part.device, plan.precision(), probes.size() * plan.rows()) {
    Device& device = part.device;
    const IndexRange own = share_.own();
    for (int copy = 0; copy < species_copies; ++copy) {
        copies_.emplace_back(device, plan.precision(), plan.rows() * stride_, share_.margin(), own.begin);
        halos_.push_back(coupled_rows(copy));
    }
    for (int species = 0; species < plan.species(); ++species) {
        fill_row(copies_[0], species, plan.problem.initial[species], 1, geometry,
                 plan.problem.held_by_walls[species]);
        set_sign_rule(species, plan.initial_ranges[species].lowest < 0 ? SignRule::free : SignRule::watched);
    }
    for (std::size_t row = 0; row < plan.fields.size(); ++row)
        fill_row(fields_, row, plan.fields[row].first, plan.fields[row].second, geometry);
    if (!plan.volumes.values.empty()) volumes_ = share_.array_of(plan.volumes);
    std::vector<kernel::Offset> offsets(probe_values_.size());
    for (std::size_t at = 0; at < offsets.size(); ++at)
        offsets[at] =
            at % plan.rows() * stride_ + std::clamp(probes[at / plan.rows()], own.begin, own.end - 1);
    probe_offsets_ = {device, offsets};

    for (int flow = 0; flow < std::ssize(plan.flows); ++flow)
        set_number(kernel::number_scales + flow, plan.flow_scales[flow]);
    arguments_.fields = fields_.data();
    arguments_.stride = static_cast<kernel::Offset>(stride_);
    arguments_.masks = masks_.data() - own.begin / geometry.numbering().segment_width;
    arguments_.slopes = slopes_.data();
    for (std::size_t links = 0; links < plan.links.size(); ++links)
        arguments_.weights[links] =
            weights_.emplace_back(device, plan.precision(), plan.links[links], own).data();
    arguments_.cell = {uniforms_.data()};
    arguments_.record = record_.data();

    device.synchronize();
}

std::vector<HaloRows> SpeciesState::coupled_rows(int copy) const {
    std::vector<HaloRows> runs;
    for (int species = 0, last = -2; species < plan_.species(); ++species) {
        if (!plan_.has_formula_flows() && std::ranges::none_of(plan_.flows, [&](const kernel::Flow& flow) {
                return flow.species == species ||
                       (flow.kind == kernel::Flow::taxis && flow.attractant == species);
            }))
            continue;
        if (std::exchange(last, species) + 1 != species)
            runs.push_back(
                {copies_[copy].data(species * stride_), scalar_bytes(plan_.precision()), 0, stride_});
        ++runs.back().count;
    }
    return runs;
}

void SpeciesState::save(int copy, StateSink& sink) const {
    sink.put_text("models", model_identity(plan_.problem.ode));
    std::vector<double> rules(plan_.species());
    for (int species = 0; species < plan_.species(); ++species) {
        sink.put("state/" + plan_.problem.ode.state_names[species], share_.own().begin, read(copy, species),
                 plan_.precision());
        rules[species] = static_cast<int>(sign_rules_[species]);
    }
    sink.put_numbers("sign rules", rules);
}

void SpeciesState::restore(const StateSource& source) {
    const Ode& ode = plan_.problem.ode;
    if (const std::string saved = source.text("models"); saved != model_identity(ode))
        source.refuse(fmt::format("its model is {}, whose name or states are not those of {}",
                                  saved.substr(0, saved.find('\t')), ode.source));
    const std::vector<double> rules = source.numbers("sign rules");
    for (int species = 0; species < plan_.species(); ++species) {
        const std::vector<double> given = read(0, species);
        std::vector<double> values = given;
        source.take("state/" + ode.state_names[species], share_.own().begin, values);
        for (int at = 0; at < std::ssize(values) && plan_.mask_rows[species] > 0; ++at) {
            if (plan_.is_held(species, share_.own().begin + at)) values[at] = given[at];
        }
        copies_[0].write(species * stride_ + share_.own().begin, values);
        set_sign_rule(species, static_cast<SignRule>(std::clamp(static_cast<int>(rules.at(species)), 0, 2)));
    }
    share_.exchange(halos_[0]);
}

void SpeciesState::fill_row(ScalarArray& rows, std::size_t row, const Patchwork& source, double factor,
                            const Geometry& geometry, const std::map<Slot, double>& exceptions) const {
    if (source.uniform_value() == 0.0 && exceptions.empty()) return;
    const IndexRange slots = held_slots(share_, geometry);
    std::vector<double> values = source.values(geometry, plan_.zones, slots);
    for (double& value : values) value *= factor;
    for (const auto& [slot, value] : exceptions) {
        if (slots.contains(slot)) values[slot - slots.begin] = value;
    }
    rows.write(row * stride_ + slots.begin, values);
}

void SpeciesState::set_number(int index, double value) {
    if (plan_.precision() == Precision::mixed) {
        arguments_.single[index] = static_cast<float>(value);
    } else {
        arguments_.full[index] = value;
    }
}

const kernel::SpeciesArguments& SpeciesState::arguments_for(const Stage& stage) {
    arguments_.input = copies_[stage.from].data();
    arguments_.output = copies_[stage.to].data();
    arguments_.start = stage.start ? copies_[*stage.start].data() : nullptr;
    // An evenly spread sequence would be biased: a fast reaction carries one rounding into the next.
    if (plan_.precision() == Precision::mixed)
        set_number(kernel::number_dither, dither_.uniform(stage.count) - 0.5);
    arguments_.step_code = static_cast<kernel::FailureCode>(stage.step_of_burst)
                           << kernel::trouble_step_shift;
    arguments_.least_error = static_cast<float>(stage.least_error);
    set_number(kernel::number_time_ms, stage.time_ms);
    set_number(kernel::number_weight_ms, stage.weight_ms);
    set_number(kernel::number_keep, stage.keep);
    return arguments_;
}

int SpeciesState::cost() const { return plan_.species() * (10 + 3 * plan_.links[0].row_length()); }

void SpeciesState::limit_slopes() const {
    if (plan_.slope_rows == 0) return;
    const std::array rows = {HaloRows{slopes_.data(), scalar_bytes(plan_.precision()),
                                      static_cast<std::size_t>(plan_.slope_rows), stride_}};
    share_.produce(
        rows, [&](IndexRange slots) { kernels_.limit_slopes(arguments_, share_.launch(slots, cost())); });
}

void SpeciesState::queue(const Stage& stage) {
    arguments_for(stage);
    limit_slopes();
    is_backwards_ = share_.device().is_gpu() && !is_backwards_;
    share_.produce(halos_[stage.to], [&](IndexRange slots) {
        kernels_.stage(arguments_, share_.launch(slots, cost(), is_backwards_));
    });
}

void SpeciesState::record_variables(int copy, double time_ms) {
    if (plan_.problem.recorded > 0)
        kernels_.record_variables(arguments_for({.to = copy, .time_ms = time_ms}), share_.launch(cost()));
}

void SpeciesState::take_from(const SpeciesState& other, int copy) {
    for (int species = 0; species < plan_.species(); ++species) {
        copies_[copy].write(species * stride_ + share_.own().begin, other.read(copy, species));
        set_sign_rule(species, other.sign_rule(species));
    }
    exchange(copy);
}

SpeciesState::Record SpeciesState::take_record() {
    kernel::SpeciesRecord codes = record_.at(0);
    record_.write(0, std::array{empty_record()});
    auto all = std::bit_cast<std::array<kernel::FailureCode, sizeof codes / sizeof codes.error>>(codes);
    share_.team().reduce_each(std::span<kernel::FailureCode>(all), std::ranges::min);
    codes = std::bit_cast<kernel::SpeciesRecord>(all);
    Record record{.step_of_burst = static_cast<int>(codes.trouble >> kernel::trouble_step_shift),
                  .troubled = culprit_of(codes.trouble),
                  .least_accurate = culprit_of(codes.error)};
    if (codes.trouble != kernel::no_failure)
        record.trouble = static_cast<kernel::Trouble>(codes.trouble >> kernel::trouble_kind_shift & 3U);
    record.error = std::bit_cast<float>(static_cast<unsigned>(
        ~codes.error >> kernel::trouble_kind_shift << (kernel::trouble_kind_shift - 32)));
    for (int species = 0; species < plan_.species(); ++species)
        record.peaks.push_back(std::bit_cast<double>(~codes.peaks[species]));
    return record;
}

std::vector<double> SpeciesState::words_at(int copy, Slot slot) const {
    std::vector<double> words(plan_.program.words());
    for (int index = 0; index < std::ssize(words); ++index) {
        const bool is_species = index < plan_.species();
        words[index] = share_.value_at(is_species ? copies_[copy] : fields_, slot,
                                       (is_species ? index : index - plan_.species()) * stride_);
    }
    return words;
}

double SpeciesState::fastest_reaction_per_ms(int copy, Slot slot, double time_ms) const {
    const CellProgram& program = plan_.program;
    const std::vector<double> outputs = evaluate(
        program.increments, program.inputs_from(words_at(copy, slot), plan_.typical_inputs, time_ms));
    return std::ranges::max(std::span(outputs).subspan(plan_.species(), plan_.species()));
}

std::optional<int> SpeciesState::find_sinking(int copy, Slot slot, double time_ms) const {
    const CellProgram& program = plan_.program;
    const std::vector<double> words = words_at(copy, slot);
    const std::vector<double> rates =
        evaluate(program.increments, program.inputs_from(words, plan_.typical_inputs, time_ms));
    for (int species = 0; species < plan_.species(); ++species) {
        if (words[species] == 0 && rates[species] < 0 && sign_rules_[species] == SignRule::watched)
            return species;
    }
    return std::nullopt;
}

SignRule SpeciesState::rule_at(int copy, const Culprit& where, double time_ms) const {
    const CellProgram& program = plan_.program;
    std::vector<double> words = words_at(copy, where.slot);
    const auto output_at = [&](double value, int first) {
        words[where.species] = value;
        return evaluate(program.increments,
                        program.inputs_from(words, plan_.typical_inputs, time_ms))[first + where.species];
    };
    const double at_zero = output_at(0, 0);
    if (at_zero < 0) return SignRule::free;
    const auto steepness = [&](double value) {
        return std::max({0.0, (at_zero - output_at(value, 0)) / value, output_at(value, plan_.species())});
    };
    return steepness(1e-200) > 10 * steepness(1e-100) ? SignRule::clamped : SignRule::watched;
}

void SpeciesState::set_sign_rule(int species, SignRule rule) {
    sign_rules_[species] = rule;
    set_number(kernel::number_lowest + species, rule == SignRule::free ? -HUGE_VAL : 0);
    set_number(kernel::number_clamps + species, rule == SignRule::clamped ? 0 : -HUGE_VAL);
}

std::vector<double> SpeciesState::means(int copy) const {
    for (int species = 0; species < plan_.rows(); ++species)
        kernels_.total(
            {row(copy, species).data(), volumes_.data(), static_cast<double*>(totals_.data(species))},
            share_.launch(4));
    std::vector<double> values = totals_.read(0, plan_.rows());
    share_.team().reduce_each(std::span(values), std::plus());
    for (double& value : values) value /= volume_;
    return values;
}

std::vector<double> SpeciesState::at_probes(int copy) const {
    kernels_.gather(
        {row(copy, 0).data(), row(copy, 0).data(), probe_offsets_.data(), 1, probe_values_.data()},
        {.items = static_cast<int>(probe_values_.size())});
    std::vector<double> values = probe_values_.read_all();
    for (std::size_t at = 0; at < values.size(); ++at)
        values[at] = share_.own().contains(probes_[at / plan_.rows()]) ? values[at] : 0;
    share_.team().reduce_each(std::span(values), std::plus());
    return values;
}

std::vector<double> SpeciesState::read(int copy, int species) const {
    return copies_[copy].read(species * stride_ + share_.own().begin, share_.own().size());
}

void SpeciesState::write(int copy, int species, std::span<const double> values) {
    std::vector<double> merged = read(copy, species);
    for (int at = 0; at < std::ssize(values); ++at) {
        if (std::isnan(values[at]) ||
            (plan_.mask_rows[species] > 0 && plan_.is_held(species, share_.own().begin + at)))
            continue;
        merged[at] = values[at];
    }
    copies_[copy].write(species * stride_ + share_.own().begin, merged);
    share_.exchange(halos_[copy]);
    if (share_.team().any(std::ranges::min(merged) < 0)) set_sign_rule(species, SignRule::free);
}

}  // namespace tecido
