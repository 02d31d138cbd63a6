#include "physics/eikonal/conduction.hpp"

#include "base/host.hpp"

namespace tecido {

int WaveConductor::choose_members(const WavePlan& plan, const Device& device, std::size_t waves) {
    // More gain nothing: they fill a GPU, and overflow a CPU's cache.
    const double most_entries =
        std::min(device.is_gpu() ? 5e7 : 1e6, device.free_bytes() / (4 * WaveSolver::bytes_an_entry));
    return static_cast<int>(std::clamp(most_entries / plan.geometry.numbering().owned, 1.0,
                                       std::max(1.0, static_cast<double>(waves))));
}

WaveConductor::WaveConductor(Device& device, WaveKernels kernels, const WavePlan& plan, int most_members)
    : device_(device),
      plan_(plan),
      solver_(device, std::move(kernels), plan.geometry, *plan.medium, plan.tables, most_members) {
    for (const WavePlan::Origin& origin : plan.origins) {
        std::vector<kernel::Seed> seeds;
        for (std::size_t at = 0; at < origin.nodes.size() && origin.tree < 0; ++at)
            seeds.push_back({origin.nodes[at], origin.delays_ms[at]});
        origins_.emplace_back(device, seeds);
    }
}

void WaveConductor::enter_muscle(int member, int table, std::size_t tree, const Sources& sources,
                                 TreeBeat& beat, std::vector<kernel::Seed>& seeds) const {
    const PurkinjeSettings& settings = plan_.settings.trees[tree];
    std::vector<bool> has_changed(settings.tree.nodes());
    for (const TreePaths::Step& step :
         plan_.fibres[tree].paths.spread(beat.activation_ms, sources, settings.velocity_m_per_s))
        has_changed[step.node] = true;
    for (std::size_t junction = 0; junction < beat.crossings.size(); ++junction) {
        const int node = plan_.trees[tree].junctions[junction].node;
        const double start_ms = beat.activation_ms[node] + settings.junction.anterograde_ms;
        if (!has_changed[node] || !std::isfinite(start_ms)) continue;
        for (const WaveMedium::Reach& way : plan_.fibres[tree].ways[junction])
            seeds.emplace_back(seed_along(way, plan_.tables[table], start_ms)).entry =
                solver_.entry_of(member, way.slot);
    }
}

WaveConductor::Sources WaveConductor::enter_tree(int table, std::size_t tree, const float*& muscle_ms,
                                                 TreeBeat& beat) const {
    const JunctionSettings& settings = plan_.settings.trees[tree].junction;
    const double tolerance_ms = 10 * solver_.tolerance_ms(table);
    Sources sources;
    for (std::size_t junction = 0; junction < beat.crossings.size(); ++junction) {
        const int node = plan_.trees[tree].junctions[junction].node;
        double& own_ms = beat.activation_ms[node];
        double latest_start_ms = -HUGE_VAL;
        double arrival_ms = HUGE_VAL;
        for (const WaveMedium::Reach& way : plan_.fibres[tree].ways[junction]) {
            const double there_ms = *muscle_ms++;
            if (there_ms >= kernel::never) continue;
            const double travel_ms = kernel::travel_time(plan_.tables[table][way.metric], way.back_mm);
            latest_start_ms = std::max(latest_start_ms, there_ms - travel_ms);
            arrival_ms = std::min(arrival_ms, there_ms + travel_ms + settings.retrograde_ms);
        }
        if (arrival_ms < own_ms - tolerance_ms) {
            own_ms = arrival_ms;
            sources.push_back(node);
        }
        beat.crossings[junction] = own_ms + settings.anterograde_ms < latest_start_ms + tolerance_ms
                                       ? Crossing::anterograde
                                   : arrival_ms < own_ms + tolerance_ms ? Crossing::retrograde
                                                                        : Crossing::none;
    }
    return sources;
}

std::vector<Activation> WaveConductor::conduct(std::span<const WaveStart> waves) {
    const auto members = static_cast<int>(waves.size());
    const std::size_t trees = plan_.trees.size();
    std::vector<int> tables;
    for (const WaveStart& wave : waves) tables.push_back(wave.set != nullptr ? wave.set->table : 0);
    solver_.start(tables);
    std::vector<Activation> results(members);
    std::vector sources(members, std::vector<Sources>(trees));
    std::vector<std::vector<kernel::Seed>> seeds(members);
    std::vector<kernel::Index> sensed;
    for (int member = 0; member < members; ++member) {
        for (std::size_t tree = 0; tree < trees; ++tree) {
            results[member].trees.push_back(
                {.activation_ms = std::vector(plan_.settings.trees[tree].tree.nodes(), HUGE_VAL),
                 .crossings = std::vector<Crossing>(plan_.trees[tree].junctions.size())});
            for (const std::vector<WaveMedium::Reach>& ways : plan_.fibres[tree].ways) {
                for (const WaveMedium::Reach& way : ways)
                    sensed.push_back(solver_.entry_of(member, way.slot));
            }
        }
        for (std::size_t origin = 0; origin < origins_.size(); ++origin) {
            const double start_ms = waves[member].origins_ms[origin];
            const int tree = plan_.origins[origin].tree;
            if (!std::isfinite(start_ms)) continue;
            solver_.plant(member, origins_[origin], start_ms);
            for (const int node : tree < 0 ? std::span<const int>() : plan_.origins[origin].nodes) {
                double& own_ms = results[member].trees[tree].activation_ms[node];
                own_ms = std::min(own_ms, start_ms);
                sources[member][tree].push_back(node);
            }
        }
        if (waves[member].set != nullptr) seeds[member] = waves[member].set->seeds;
        for (kernel::Seed& seed : seeds[member]) seed.entry = solver_.entry_of(member, seed.entry);
    }

    const auto for_each_tree = [&](const auto& work) {
        parallel_ranges(members, 1, [&](std::int64_t member, std::int64_t) {
            for (std::size_t tree = 0; tree < trees; ++tree) work(static_cast<int>(member), tree);
        });
    };
    for (bool has_news = true; has_news;) {
        for_each_tree([&](int member, std::size_t tree) {
            enter_muscle(member, tables[member], tree, sources[member][tree], results[member].trees[tree],
                         seeds[member]);
        });
        solver_.plant(seeds);
        solver_.spread();
        const std::vector<float> muscle_ms = solver_.times_ms(sensed);
        std::vector<const float*> next(members);
        for (int member = 0; member < members; ++member) {
            seeds[member].clear();
            next[member] = muscle_ms.data() + member * (sensed.size() / members);
        }
        for_each_tree([&](int member, std::size_t tree) {
            sources[member][tree] =
                enter_tree(tables[member], tree, next[member], results[member].trees[tree]);
        });
        has_news = std::ranges::any_of(sources, [](const std::vector<Sources>& own) {
            return !std::ranges::all_of(own, &Sources::empty);
        });
    }
    for (int member = 0; member < members; ++member) {
        Activation& own = results[member];
        own.times_ms = {device_, static_cast<std::size_t>(plan_.geometry.numbering().owned)};
        if (waves[member].set == nullptr) own.slownesses = {device_, own.times_ms.size()};
        solver_.keep(member, own.times_ms, own.slownesses);
    }
    return results;
}

}  // namespace tecido
