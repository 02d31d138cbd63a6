#pragma once

#include <span>
#include <vector>

#include "expr/field.hpp"

namespace tecido {

/// What electrotonic currents do to repolarisation, which an eikonal model lacks: they average its time over
/// about 2 mm. Without this, a fit would explain T waves by steep gradients across thin walls, which real
/// tissue evens out.
class Coupling {
public:
    explicit Coupling(std::span<const Point> nodes_mm);

    /// The APDs in tissue of cells that would have these alone.
    [[nodiscard]] std::vector<float> apd90s_ms(std::span<const float> activation_ms,
                                               std::span<const float> alone_ms) const;

private:
    struct Neighbour {
        std::uint32_t node;
        float weight;
    };

    std::size_t each_;
    std::vector<Neighbour> neighbours_;  ///< so many for each node, with itself
};

}  // namespace tecido
