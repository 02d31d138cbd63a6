#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "base/files.hpp"

namespace tecido {

/// A .pvd collection, which lets ParaView play frames as a film.
///
/// The file is complete from the start and after every `add`, so a killed run keeps its frames.
class VtkSeries {
public:
    explicit VtkSeries(std::filesystem::path pvd);

    /// `relative_file` is the frame's path from the collection's folder.
    void add(double time, const std::string& relative_file);

private:
    void append(const std::string& xml);

    std::unique_ptr<OutputFile> file_;
    std::size_t closing_tags_at_ = 0;
};

}  // namespace tecido
