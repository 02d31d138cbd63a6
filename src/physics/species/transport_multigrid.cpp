#include "physics/species/transport_multigrid.hpp"

namespace tecido {

TransportMultigrid::TransportMultigrid(SpeciesState& state, const ImplicitSpeciesKernels& kernels)
    : state_(state),
      kernels_(kernels),
      solver_(Part{state.share().device()}, {.most_inverted_rows = 30}),
      scales_(state.share().device(), std::size_t{1} * state.plan().species() * state.share().own().size()) {}

void TransportMultigrid::prepare(const SpeciesState::Stage& stage) {
    Device& device = state_.share().device();
    const IndexRange own = state_.share().own();
    const auto rows = static_cast<int>(scales_.size());
    const auto list_links = [&](void* inflows, void* sources, void* diagonals) {
        kernels_.list_links({{state_.arguments_for(stage), nullptr, scales_.data(), own.begin, own.size()},
                             inflows,
                             sources,
                             diagonals},
                            state_.share().launch(4 * state_.cost()));
    };
    std::vector<double> numbers(own.size());
    std::iota(numbers.begin(), numbers.end(), own.begin);
    for (int species = 0; species < state_.plan().species(); ++species)
        state_.row(stage.to, species).write(own.begin, numbers);
    state_.exchange(stage.to);
    list_links(nullptr, nullptr, nullptr);
    const auto entries = static_cast<std::size_t>(std::max(1.0, std::ranges::max(scales_.read()))) * rows;
    const std::array<DeviceArray<double>, 3> lists = {
        {{device, entries}, {device, entries}, {device, scales_.size()}}};
    list_links(lists[0].data(), lists[1].data(), lists[2].data());

    const std::vector<double> inflows = lists[0].read();
    const std::vector<double> sources = lists[1].read();
    const std::vector<double> diagonals = lists[2].read();
    const Slab<double>& volumes = state_.plan().volumes;
    const auto fill = [&](int row, SparseRow& own_entries) {
        if (!(diagonals[row] > 0)) return own_entries.push_back({row, 1});
        const Slot slot = own.begin + row % own.size();
        const double volume = volumes.values.empty() ? 1 : volumes[slot];
        own_entries.push_back({row, volume * diagonals[row]});
        for (std::size_t at = row; at < entries; at += rows) {
            if (inflows[at] == 0) continue;
            const auto source = static_cast<Slot>(sources[at]);
            if (own.contains(source) && diagonals[row + source - slot] > 0)
                own_entries.push_back({row + source - slot, -volume * inflows[at]});
        }
    };
    solver_.set_matrix(upload_matrix(device, build_matrix(rows, rows, fill)));
    std::vector<double> inverses = scales_.read();
    for (double& value : inverses) value = 1 / value;
    inverse_scales_ = {device, inverses};
}

}  // namespace tecido
