#pragma once

#include <functional>
#include <vector>

#include "case/case.hpp"
#include "discretize/material.hpp"

namespace tecido {

/// The layers of a case that cover one zone, and which of them wins each setting.
class LayerStack {
public:
    explicit LayerStack(const Layer& only) : layers_{&only}, example_mm_() {}
    /// `regions` are positions in `whole.regions`; `example_mm` is a place in the zone, for messages.
    LayerStack(const SpatialCase& whole, const std::vector<int>& regions, const Point& example_mm = {});

    /// From the highest priority down to the whole tissue.
    [[nodiscard]] const std::vector<const Layer*>& layers() const { return layers_; }

    /// The highest layer for which `sets` holds, or null. A tie is refused, naming `setting`.
    [[nodiscard]] const Layer* winner(const std::string& setting,
                                      const std::function<bool(const Layer&)>& sets) const;

    /// A monodomain has only the space inside the cells. That outside is given a capacity of 1. A wave
    /// feels the two `in_series`.
    enum class Space { inside, outside, in_series };
    [[nodiscard]] Material material(Space space) const;

private:
    std::vector<const Layer*> layers_;
    Point example_mm_;
};

}  // namespace tecido
