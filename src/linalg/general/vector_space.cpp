#include "linalg/general/vector_space.hpp"

#include "linalg/general/kernels/vectors.hpp"

namespace tecido::general {

VectorSpace::VectorSpace(const Toolkit& tools, int size)
    : tools_(tools), size_(size), totals_(tools.device, kernel::most_sums) {}

void VectorSpace::set(const Values& result, std::initializer_list<Term> terms) const {
    kernel::CombinationArguments arguments{.result = result.data()};
    for (const auto& [factor, vector] : terms) {
        arguments.factors[arguments.count] = factor;
        arguments.vectors[arguments.count++] = vector.data();
    }
    tools_.kernels.run("combine_vectors", arguments, size_, 4);
}

void VectorSpace::randomise(const Values& result, unsigned seed) const {
    tools_.kernels.run("randomise_vector", kernel::RandomVectorArguments{result.data(), seed}, size_, 4);
}

void VectorSpace::reduce(std::span<const Pair> pairs, double* totals) const {
    if (size_ == 0) return;
    kernel::InnerProductArguments arguments{.totals = totals_.data(), .rows = size_};
    for (const auto& [left, right] : pairs) {
        arguments.left[arguments.count] = left.data();
        arguments.right[arguments.count++] = right.data();
    }
    tools_.kernels.run(
        arguments.count <= kernel::FewInnerProducts::count ? "FewInnerProducts" : "ManyInnerProducts",
        arguments, (size_ - 1) / tools_.device.shape(Precision::full).lanes + 1);
    tools_.device.download(totals, totals_.data(), pairs.size() * sizeof(double));
}

}  // namespace tecido::general
