#include "io/vtk/vtk_series.hpp"

#include "io/vtk/xml_escape.hpp"

namespace tecido {

VtkSeries::VtkSeries(std::filesystem::path pvd) : file_(std::make_unique<OutputFile>(std::move(pvd))) {
    append("<?xml version=\"1.0\"?>\n<VTKFile type=\"Collection\" version=\"1.0\">\n  <Collection>\n");
}

void VtkSeries::add(double time, const std::string& relative_file) {
    // Twelve digits tell any two frames apart, yet show 3 * 0.1 as 0.3.
    append(fmt::format("    <DataSet timestep=\"{:.12g}\" file=\"{}\"/>\n", time, xml_escape(relative_file)));
}

void VtkSeries::append(const std::string& xml) {
    // One system call overwrites the closing tags and puts them back further on.
    file_->write_at(closing_tags_at_, xml + "  </Collection>\n</VTKFile>\n");
    closing_tags_at_ += xml.size();
}

}  // namespace tecido
