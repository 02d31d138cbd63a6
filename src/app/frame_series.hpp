#pragma once

#include "app/domain.hpp"
#include "base/host.hpp"
#include "io/vtk/vtk_series.hpp"

namespace tecido {

/// The `frames/` of an output folder, and their list for ParaView.
class FrameSeries {
public:
    /// `output` must outlive it.
    FrameSeries(const std::filesystem::path& folder, const FieldOutput& output)
        : folder_(folder), output_(output), list_(folder / "frames.pvd") {
        std::filesystem::create_directory(folder / "frames");
    }

    /// Leaves most cores to the run.
    void add(double time, std::span<const SlotField> fields) {
        const std::string name = fmt::format("frames/frame_{:06}{}", count_++, output_.extension());
        output_.write(folder_ / name, fields, std::max(1, default_thread_count() / 4));
        list_.add(time, name);
    }

private:
    std::filesystem::path folder_;
    const FieldOutput& output_;
    VtkSeries list_;
    int count_ = 0;
};

}  // namespace tecido
