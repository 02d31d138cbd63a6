#pragma once

#include "linalg/elliptic_kernels.hpp"
#include "linalg/elliptic_plan.hpp"
#include "linalg/kernels/elliptic_data.hpp"

namespace tecido {

/// A V-cycle with two weighted Jacobi sweeps on the way down, two on the way up, and a dense inverse at the
/// bottom.
class Multigrid final : public Preconditioner {
public:
    /// The share has the ghosts that `reach_of_finest` gives. `finest` is the matrix of the plan's first
    /// level, and must outlive this.
    Multigrid(const Share& share, const EllipticPlan& plan, const kernel::ConductorData& finest,
              EllipticKernels kernels);

    /// What a part reads of the first level's vectors.
    static IndexRange reach_of_finest(const EllipticPlan& plan, IndexRange own) {
        return reach_of_level(plan, 0, own);
    }

    const void* finish(const void* residual, const kernel::CgState* state) override;
    [[nodiscard]] bool is_costly() const override { return true; }

private:
    struct Level {
        kernel::ConductorData matrix;
        const void* inverse_diagonal;
        void* right_side;
        void* first;   ///< holds the first sweep, then the residual, then the third sweep
        void* second;  ///< holds the second sweep, and at last the result
        kernel::OperatorData prolongation;
        kernel::OperatorData restriction;
        Share share;
        int cost;
    };

    static IndexRange reach_of_level(const EllipticPlan& plan, std::size_t depth, IndexRange own_finest);
    void cycle(std::size_t depth, const void* right_side, const kernel::CgState* state);

    EllipticKernels kernels_;
    std::vector<ScalarArray> arrays_;
    std::vector<DeviceOperator> operators_;
    std::vector<Level> levels_;
    ScalarArray dense_inverse_;
    int dense_size_;
};

}  // namespace tecido
