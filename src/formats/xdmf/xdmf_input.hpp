#pragma once

#include <map>
#include <pugixml.hpp>

#include "formats/vtk/vtk_array.hpp"

namespace tecido {

/// The elements of an XDMF file, and the arrays that it holds or names.
class XdmfInput {
public:
    XdmfInput(const std::filesystem::path& path, const Place& named_at);

    [[nodiscard]] pugi::xml_node domain() const { return document_.child("Xdmf").child("Domain"); }
    [[nodiscard]] Place place_of(pugi::xml_node element) const;

    /// The numbers of a DataItem in an element. Its first dimension counts the items.
    VtkArray array(pugi::xml_node owner, const std::string& name, int skipped_items = 0);

private:
    /// Opens a file of data once, so that a run notes it once.
    const InputFile& companion(std::string_view name);
    void read_hdf(std::string_view address, std::size_t count, VtkArray& array);
    void read_binary(pugi::xml_node item, std::size_t count, VtkArray& array);

    InputFile file_;
    Place named_at_;
    pugi::xml_document document_;
    std::map<std::string, InputFile> companions_;
    double numbers_read_ = 0;
};

}  // namespace tecido
