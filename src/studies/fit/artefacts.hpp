#pragma once

// What a recording has that no heart made. A signal has a row for each ms, and a column for each lead.

#include <Eigen/Core>

namespace tecido {

/// Bridges all that is both tall and only a few ms wide.
void remove_pacing_spikes(Eigen::MatrixXd& signal);

/// Subtracts the sine that lasts from beat to beat. Unlike a notch filter, it does not ring after a QRS complex.
void remove_hum(Eigen::MatrixXd& signal, double frequency_Hz);

}  // namespace tecido
