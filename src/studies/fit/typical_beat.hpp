#pragma once

#include <Eigen/Core>

#include "formats/ecg/ecg_files.hpp"

namespace tecido {

struct TimeSpan {
    double from_ms = 0;
    double to_ms = 0;
};

/// The median of a recording's usual beats, less its baseline, at the time of the first of them.
struct TypicalBeat {
    double first_ms = 0;
    Eigen::MatrixXd leads_mV;  ///< a row for each ms
    int beats = 0;             ///< that it is made of
    TimeSpan qrs;
    std::optional<TimeSpan> t_wave;  ///< none if the recording ends before it

    [[nodiscard]] double last_ms() const { return first_ms + static_cast<double>(leads_mV.rows() - 1); }
};

/// After its QRS complex.
std::optional<TimeSpan> find_t_wave(const TypicalBeat& beat);

/// The recording has all these leads.
TypicalBeat find_typical_beat(const RecordedEcg& ecg, std::span<const std::string> leads);

}  // namespace tecido
