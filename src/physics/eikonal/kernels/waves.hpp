#pragma once

// See WaveSolver for the method.

#include "physics/eikonal/kernels/stencils.hpp"

namespace tecido::kernel {

TECIDO_INLINE void clear_entry(const WaveArguments& waves, Index entry) {
    waves.arrivals[entry] = waves.proposals[entry] = {never};
    if (entry < 2 * waves.members) waves.earliest[entry] = ~0ULL;
}

/// Marks an entry for a round, and says whether the caller is the one to put it on that round's list.
TECIDO_INLINE bool claim_entry(const WaveArguments& waves, Index entry, Index round, bool has_news) {
    return raise_atomically(waves.marks + entry, 2 * round + (has_news ? 1 : 0)) < 2 * round;
}

TECIDO_INLINE Index* list_of(const WaveArguments& waves, Index round) {
    return round % 2 == 0 ? waves.lists[0] : waves.lists[1];
}

TECIDO_INLINE void list_entry(const WaveArguments& waves, Index entry, Index round) {
    if (claim_entry(waves, entry, round, false))
        list_of(waves, round)[count_atomically(waves.counts + round % 2)] = entry;
}

TECIDO_INLINE void plant_seed(const SeedArguments& arguments, Index item) {
    const WaveArguments& waves = arguments.waves;
    const Seed seed = arguments.seeds[item];
    const Index entry = arguments.first_entry + seed.entry;
    const float time = arguments.start + seed.time;
    if (!(time < waves.proposals[entry].time)) return;
    waves.proposals[entry] = {time, seed.slope};
    list_entry(waves, entry, waves.round);
}

template <class Stencil>
TECIDO_INLINE void propose(const WaveArguments& waves, Index first) {
    const Index side = waves.round % 2;
    if (first == 0) waves.counts[1 - side] = 0;
    for (Index member = first; member < waves.members; member += waves.stride)
        waves.earliest[(1 - side) * waves.members + member] = ~0ULL;
    const Index count = waves.counts[side];
    for (Index at = first; at < count; at += waves.stride) {
        const Index entry = list_of(waves, waves.round)[at];
        const Index member = entry / waves.slots;
        const Index slot = entry - member * waves.slots;
        const float shown = waves.arrivals[entry].time;
        float time = waves.proposals[entry].time;
        if (waves.marks[entry] % 2 == 1) {
            const Arrival found =
                Stencil(waves.medium, slot)
                    .arrive(waves.arrivals + (entry - slot),
                            waves.medium.metrics + waves.of_member[member].first_metric, time);
            if (found.time + waves.of_member[member].tolerance < time) {
                waves.proposals[entry] = found;
                time = found.time;
            }
        }
        if (time < shown) lower_atomically(waves.earliest + (side * waves.members + member), bits_of(time));
    }
}

/// Puts a node's neighbours on the next list, some at a time, so that the claims need not wait for each
/// other.
template <class Stencil>
TECIDO_INLINE void wake_neighbours(const WaveArguments& waves, const Stencil& stencil, Index first_entry) {
    constexpr int at_once = cube_nodes;
    const Index round = waves.round + 1;
    const int neighbours = stencil.neighbours();
    for (int first = 0; first < neighbours; first += at_once) {
        Index entries[at_once];
        Index marks[at_once];
        TECIDO_UNROLL
        for (int at = 0; at < at_once; ++at) {
            const Index other = first + at < neighbours ? stencil.neighbour(first + at) : -1;
            entries[at] = other < 0 ? -1 : first_entry + other;
        }
        TECIDO_UNROLL
        for (int at = 0; at < at_once; ++at)
            marks[at] =
                entries[at] < 0 ? 2 * round : raise_atomically(waves.marks + entries[at], 2 * round + 1);
        Index claimed = 0;
        TECIDO_UNROLL
        for (const Index mark : marks) claimed += mark < 2 * round ? 1 : 0;
        if (claimed == 0) continue;
        Index* next = list_of(waves, round) + add_atomically(waves.counts + round % 2, claimed);
        TECIDO_UNROLL
        for (int at = 0; at < at_once; ++at) {
            if (marks[at] < 2 * round) *next++ = entries[at];
        }
    }
}

template <class Stencil>
TECIDO_INLINE void publish(const WaveArguments& waves, Index first) {
    const Index side = waves.round % 2;
    const Index count = waves.counts[side];
    for (Index at = first; at < count; at += waves.stride) {
        const Index entry = list_of(waves, waves.round)[at];
        const Index member = entry / waves.slots;
        const Arrival proposal = waves.proposals[entry];
        if (!(proposal.time < waves.arrivals[entry].time)) continue;
        const float earliest =
            float_with_bits(static_cast<unsigned>(waves.earliest[side * waves.members + member]));
        if (proposal.time > earliest + waves.of_member[member].window) {
            list_entry(waves, entry, waves.round + 1);
            continue;
        }
        waves.arrivals[entry] = proposal;
        wake_neighbours(waves, Stencil(waves.medium, entry - member * waves.slots), member * waves.slots);
    }
}

TECIDO_INLINE void read_time(const TimesArguments& arguments, Index item) {
    const Arrival arrival = arguments.arrivals[arguments.entries == nullptr ? item : arguments.entries[item]];
    arguments.times[item] = arrival.time;
    if (arguments.slownesses != nullptr)
        arguments.slownesses[item] = root_of(inner(arrival.slope, arrival.slope));
}

}  // namespace tecido::kernel
