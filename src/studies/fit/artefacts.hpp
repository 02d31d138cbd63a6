#pragma once

// What a recording has that no heart made. A signal has a row for each ms, and a column for each lead.

#include <Eigen/Core>

namespace tecido {

/// Bridges all that is both tall and only a few ms wide.
void remove_pacing_spikes(Eigen::MatrixXd& signal);

/// Subtracts the sine of 50 or 60 Hz that lasts from beat to beat. Unlike a notch filter, it does not ring
/// after a QRS complex.
void remove_hum(Eigen::MatrixXd& signal);

}  // namespace tecido
