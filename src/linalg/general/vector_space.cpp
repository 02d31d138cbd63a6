#include "linalg/general/vector_space.hpp"

#include "linalg/general/kernels/vectors.hpp"

namespace tecido::general {

VectorSpace::VectorSpace(const Toolkit& tools, const Share& share, int size)
    : tools_(tools), share_(share), size_(size), totals_(tools.device, kernel::most_sums) {}

void VectorSpace::set(const Values& result, std::initializer_list<Term> terms) const {
    kernel::CombinationArguments arguments{.result = result.data()};
    for (const auto& [factor, vector] : terms) {
        arguments.factors[arguments.count] = factor;
        arguments.vectors[arguments.count++] = vector.data();
    }
    tools_.kernels.run("combine_vectors", arguments, share_.own(), 4);
}

void VectorSpace::randomise(const Values& result, unsigned seed) const {
    tools_.kernels.run("randomise_vector", kernel::RandomVectorArguments{result.data(), seed}, share_.own(),
                       4);
}

void VectorSpace::reduce(std::span<const Pair> pairs, double* totals) const {
    if (size_ == 0) return;
    kernel::InnerProductArguments arguments{.totals = totals_.data(), .rows = share_.own().end};
    const int lanes = tools_.device.shape(Precision::full).lanes;
    for (const auto& [left, right] : pairs) {
        arguments.left[arguments.count] = left.data();
        arguments.right[arguments.count++] = right.data();
    }
    tools_.kernels.run(
        arguments.count <= kernel::FewInnerProducts::count ? "FewInnerProducts" : "ManyInnerProducts",
        arguments, IndexRange{share_.own().begin / lanes, (arguments.rows - 1) / lanes + 1});
    tools_.device.download(totals, totals_.data(), pairs.size() * sizeof(double));
    share_.team().reduce_each(std::span(totals, pairs.size()), std::plus());
}

}  // namespace tecido::general
