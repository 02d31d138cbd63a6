#include "physics/species/species_state.hpp"

#include <algorithm>
#include <bit>

#include "base/host.hpp"
#include "device/nvrtc.hpp"
#include "expr/interpreter.hpp"
#include "physics/kernels/arguments.hpp"

namespace tecido {

namespace {

/// Rows that start an odd number of cache lines apart do not compete for the same places in a cache.
std::size_t stride_for(Slot slots) { return (static_cast<std::size_t>(slots) + 1023) / 1024 * 1024 + 96; }

std::vector<unsigned short> make_masks(const SpeciesPlan& plan, const Geometry& geometry,
                                       std::size_t stride) {
    const Numbering numbering = geometry.numbering();
    const std::size_t row_length = stride / numbering.segment_width;
    std::vector<unsigned short> masks((1 + std::ranges::max(plan.mask_rows)) * row_length);
    parallel_ranges(numbering.segments(), 1 << 14, [&](std::int64_t begin, std::int64_t end) {
        for (int segment = begin; segment < end; ++segment) {
            masks[segment] = geometry.members(segment);
            for (int species = 0; species < plan.species(); ++species) {
                if (plan.mask_rows[species] == 0) continue;
                unsigned free = masks[segment];
                for (int lane = 0; lane < numbering.segment_width; ++lane) {
                    if ((free >> lane & 1U) != 0 &&
                        plan.problem
                            .is_held[species][plan.zones.zone_of(segment * numbering.segment_width + lane)])
                        free &= ~(1U << lane);
                }
                masks[plan.mask_rows[species] * row_length + segment] = free;
            }
        }
    });
    return masks;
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

SpeciesState::SpeciesState(Device& device, const SpeciesPlan& plan, const Geometry& geometry,
                           SpeciesKernels kernels, std::span<const Slot> probes)
    : device_(device),
      plan_(plan),
      kernels_(std::move(kernels)),
      nodes_(static_cast<double>(geometry.nodes())),
      slots_(geometry.numbering().owned),
      stride_(stride_for(slots_)),
      fields_(device, plan.precision(), plan.fields.size() * stride_, geometry.numbering().ghosts_each_side),
      uniforms_(device, plan.precision(), plan.program.uniforms),
      weights_(device, plan.precision(), plan.weights),
      masks_(upload_array(device, make_masks(plan, geometry, stride_))),
      record_(upload_array(device, std::vector{empty_record()})),
      totals_(device, Precision::full, plan.species()),
      probe_values_(device, plan.precision(), probes.size() * plan.species()) {
    for (int copy = 0; copy < species_copies; ++copy)
        copies_.emplace_back(device, plan.precision(), plan.species() * stride_,
                             geometry.numbering().ghosts_each_side);
    for (int species = 0; species < plan.species(); ++species) {
        fill_row(copies_[0], species, plan.problem.initial[species], 1, geometry);
        set_sign_rule(species, plan.initial_ranges[species].lowest < 0 ? SignRule::free : SignRule::watched);
    }
    for (std::size_t row = 0; row < plan.fields.size(); ++row)
        fill_row(fields_, row, plan.fields[row].first, plan.fields[row].second, geometry);
    if (!plan.volumes.empty()) volumes_ = ScalarArray(device, plan.precision(), plan.volumes);
    std::vector<kernel::Offset> offsets(probe_values_.size());
    for (std::size_t at = 0; at < offsets.size(); ++at)
        offsets[at] = at % plan.species() * stride_ + probes[at / plan.species()];
    probe_offsets_ = upload_array(device, offsets);

    for (int flow = 0; flow < std::ssize(plan.flows); ++flow)
        set_number(kernel::number_scales + flow, plan.scales_mm2_per_ms[flow]);
    arguments_.fields = fields_.data();
    arguments_.stride = static_cast<kernel::Offset>(stride_);
    arguments_.masks = reinterpret_cast<const unsigned short*>(masks_.get());
    arguments_.weights = weights_.data();
    arguments_.cell = {uniforms_.data()};
    arguments_.record = reinterpret_cast<kernel::SpeciesRecord*>(record_.get());

    launch_ = {.items = slots_ / device.shape(plan.precision()).lanes,
               .cost = plan.species() * (10 + 3 * plan.weights.row_length())};
    device.synchronize();
}

void SpeciesState::fill_row(ScalarArray& rows, std::size_t row, const Patchwork& source, double factor,
                            const Geometry& geometry) const {
    if (source.uniform_value() == 0.0) return;
    std::vector<double> values = source.values(geometry, plan_.zones);
    for (double& value : values) value *= factor;
    rows.write(row * stride_, values);
}

void SpeciesState::set_number(int index, double value) {
    if (plan_.precision() == Precision::mixed) {
        arguments_.single[index] = static_cast<float>(value);
    } else {
        arguments_.full[index] = value;
    }
}

void SpeciesState::queue(const Stage& stage) {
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
    launch_.backwards = device_.is_gpu() && !launch_.backwards;
    kernels_.stage(&arguments_, launch_);
}

SpeciesState::Record SpeciesState::take_record() {
    kernel::SpeciesRecord codes = {};
    device_.download(&codes, record_.get(), sizeof codes);
    const kernel::SpeciesRecord empty = empty_record();
    device_.upload(record_.get(), &empty, sizeof empty);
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

SignRule SpeciesState::rule_at(int copy, const Culprit& where, double time_ms) const {
    const CellProgram& program = plan_.program;
    std::vector<double> words(program.words());
    for (int index = 0; index < program.words(); ++index) {
        const bool is_species = index < plan_.species();
        words[index] = (is_species ? copies_[copy] : fields_)
                           .read((is_species ? index : index - plan_.species()) * stride_ + where.slot, 1)[0];
    }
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
    for (int species = 0; species < plan_.species(); ++species) {
        const kernel::MeanArguments arguments{copies_[copy].data(species * stride_), volumes_.data(),
                                              static_cast<double*>(totals_.data(species))};
        kernels_.total(&arguments, {.items = slots_ / device_.shape(plan_.precision()).lanes, .sums = true});
    }
    std::vector<double> values = totals_.read(0, plan_.species());
    for (double& value : values) value /= nodes_;
    return values;
}

std::vector<double> SpeciesState::at_probes(int copy) const {
    const kernel::GatherArguments arguments{copies_[copy].data(), copies_[copy].data(),
                                            reinterpret_cast<const kernel::Offset*>(probe_offsets_.get()), 1,
                                            probe_values_.data()};
    kernels_.gather(&arguments, {.items = static_cast<int>(probe_values_.size())});
    return probe_values_.read(0, probe_values_.size());
}

std::vector<double> SpeciesState::read(int copy, int species) const {
    return copies_[copy].read(species * stride_, slots_);
}

}  // namespace tecido
