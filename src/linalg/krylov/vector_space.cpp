#include "linalg/krylov/krylov.hpp"

namespace tecido::general {

void VectorSpace::set(const Values& result, std::initializer_list<Term> terms) const {
    kernel::CombinationArguments arguments{.result = result.data()};
    for (const auto& [factor, vector] : terms) {
        arguments.factors[arguments.count] = factor;
        arguments.vectors[arguments.count++] = vector.data();
    }
    kernels_.combine.run(arguments, own_, 4);
}

void VectorSpace::randomise(const Values& result, unsigned seed) const {
    kernels_.randomise.run({result.data(), seed}, own_, 4);
}

void VectorSpace::reduce(std::span<const Pair> pairs, double* totals) const {
    if (size_ == 0) return;
    kernel::InnerProductArguments arguments{.totals = totals_.data(), .rows = own_.end};
    const int lanes = part_.device.shape(Precision::full).lanes;
    for (const auto& [left, right] : pairs) {
        arguments.left[arguments.count] = left.data();
        arguments.right[arguments.count++] = right.data();
    }
    (arguments.count <= 2 ? kernels_.two_dots : kernels_.many_dots)
        .run(arguments, IndexRange{own_.begin / lanes, (arguments.rows - 1) / lanes + 1});
    part_.device.download(totals, totals_.data(), pairs.size() * sizeof(double));
    part_.team.reduce_each(std::span(totals, pairs.size()), std::plus());
}

}  // namespace tecido::general
