#pragma once

#include "linalg/general/sharing.hpp"

namespace tecido::general {

struct GridLevel {
    Share share;
    /// Of the first level that each part has whole: brings together what the parts have restricted.
    std::optional<Share> gathering;
    ShortMatrix matrix;
    Values steps;  ///< of the smoother
    /// From and to the next level; the last has none.
    ShortMatrix prolongation;
    ShortMatrix restriction;
    /// Room for a cycle. The finest level is given its right side and solution.
    Values right_side;
    Values solution;
    Values spare;
};

struct Hierarchy {
    std::vector<GridLevel> levels;
    /// Of the last level, by columns. Null if that is large, as when all its rows are held; it is then
    /// smoothed.
    Values inverse;
};

/// Smoothed aggregation, for the matrix with its rows divided by `diagonal`.
Hierarchy coarsen(const Toolkit& tools, const Share& share, const DeviceMatrix& matrix,
                  const Values& diagonal);

/// That whose cycle is the transpose of this one's. They share their room.
Hierarchy transposed(const Toolkit& tools, const Hierarchy& hierarchy);

/// One V-cycle from zero, which is a fixed linear map.
void cycle(const Toolkit& tools, const Hierarchy& hierarchy, const Values& right_side,
           const Values& solution);

/// By columns. Of a singular matrix, a map that solves what can be solved.
std::vector<double> full_inverse(const ShortMatrix& matrix);

}  // namespace tecido::general
