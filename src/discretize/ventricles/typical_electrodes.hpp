#pragma once

#include <map>

#include "discretize/ventricles/axes.hpp"

namespace tecido {

/// RA, LA, LL, RL and V1 to V6 on a schematic chest, which is turned and scaled to hold the heart as an
/// adult's does. One ventricle is taken to have the right one towards -x, or if it lies along x, towards -y.
std::map<std::string, Point> place_typical_electrodes(const VentricleAxes& axes);

}  // namespace tecido
