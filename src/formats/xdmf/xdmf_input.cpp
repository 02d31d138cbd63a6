#include "formats/xdmf/xdmf_input.hpp"

#include "base/inputs.hpp"
#include "base/text.hpp"
#include "formats/vtk/vtkhdf_library.hpp"

namespace tecido {

namespace {

constexpr std::int64_t most_xdmf_tags = 4'000'000;

}  // namespace

XdmfInput::XdmfInput(const std::filesystem::path& path, const Place& named_at)
    : file_(path, named_at), named_at_(named_at) {
    if (std::ranges::count(file_.rest(), '<') > most_xdmf_tags)
        throw InputError({file_.name()}, "the XML has over {} tags. Save the mesh without its time steps.",
                         format_count(most_xdmf_tags));
    const pugi::xml_parse_result result = document_.load_buffer(file_.rest().data(), file_.rest().size(),
                                                                pugi::parse_escapes, pugi::encoding_utf8);
    if (!result) {
        throw InputError(file_.place_at(result.offset),
                         "the XML is malformed or cut short ({}). Copy or export the file again.",
                         lower_case(result.description()));
    }
    if (domain().empty())
        throw InputError(file_.place_at(0),
                         "the XML has no Xdmf with a Domain. Check that it is an XDMF file.");
}

Place XdmfInput::place_of(pugi::xml_node element) const { return file_.place_at(element.offset_debug()); }

VtkArray XdmfInput::array(pugi::xml_node owner, const std::string& name, int skipped_items) {
    pugi::xml_node item = owner.child("DataItem");
    for (; skipped_items > 0; --skipped_items) item = item.next_sibling("DataItem");
    if (item.empty() || !item.attribute("Reference").empty() ||
        lower_case(item.attribute("ItemType").as_string("uniform")) != "uniform") {
        throw InputError(place_of(owner),
                         "{} has no plain DataItem. Open the file in ParaView, and save it as .vtu.",
                         owner.name());
    }
    VtkArray result{&file_, name, 1, {}, item.offset_debug()};
    std::vector<double> sizes;
    double count = 1;
    for (const std::string_view word : split(item.attribute("Dimensions").value(), ' ')) {
        if (word.empty()) continue;
        const double size = sizes.emplace_back(parse_number(word).value_or(-1));
        count *= size >= 0 && size == std::floor(size) ? size : std::nan("");
    }
    if (sizes.empty() || !(count < most_vtk_numbers) || (count > 0 && sizes[0] < count / most_vtk_components))
        throw InputError(result.place(), "Dimensions is \"{}\". Give the array's sizes.",
                         printable_word(item.attribute("Dimensions").value()));
    if (count == 0) return result;
    result.components = static_cast<int>(count / sizes[0]);
    // Many items can name the same data.
    result.require_memory(count + (numbers_read_ += count) / 4);

    const auto numbers = static_cast<std::size_t>(count);
    const std::string format = lower_case(item.attribute("Format").as_string("XML"));
    if (format == "hdf") {
        read_hdf(trim(item.child_value()), numbers, result);
    } else if (format == "binary") {
        read_binary(item, numbers, result);
    } else {
        file_.go_to((item.first_child().empty() ? item : item.first_child()).offset_debug());
        result.read_text(file_, numbers);
        if (result.values.size() < numbers) result.refuse_short_text(file_, numbers);
        if (!file_.rest().starts_with('<'))
            file_.refuse(file_.word(), "the end of the array, going by its Dimensions,");
    }
    return result;
}

const InputFile& XdmfInput::companion(std::string_view name) {
    const std::filesystem::path path = std::filesystem::path(file_.name()).parent_path() / name;
    return companions_.try_emplace(path.string(), path, named_at_).first->second;
}

void XdmfInput::read_hdf(std::string_view address, std::size_t count, VtkArray& array) {
    const std::size_t colon = address.find(':');
    if (colon == std::string_view::npos)
        throw InputError(array.place(), "\"{}\" names no array. Write it as FILE.h5:/PATH.",
                         printable_word(address));
    const std::string& file_name = companion(address.substr(0, colon)).name();
    const std::string path(address.substr(colon + 1));
    const auto refuse = [&](std::string_view cause) {
        throw InputError(array.place(), "{} {}. Copy or export the two files again.", file_name, cause);
    };
    const auto lock = lock_hdf();
    const HdfObject access(make_hdf_access());
    const HdfObject file(H5Fopen(locate_input(file_name).c_str(), H5F_ACC_RDONLY, access.id()));
    if (file.id() < 0) refuse("is cut short, damaged or no HDF5 file");
    const HdfObject data(H5Dopen2(file.id(), path.c_str(), H5P_DEFAULT));
    if (data.id() < 0) refuse(fmt::format("has no array {}", path));
    const HdfObject space(H5Dget_space(data.id()));
    if (const hssize_t found = H5Sget_simple_extent_npoints(space.id()); std::cmp_not_equal(found, count))
        refuse(fmt::format("has {} numbers in {}, not {}", found, path, count));
    array.values.resize(count);
    if (H5Dread(data.id(), H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, array.values.data()) < 0)
        refuse(fmt::format("has {} damaged, or compressed in an unusual way", path));
}

void XdmfInput::read_binary(pugi::xml_node item, std::size_t count, VtkArray& array) {
    std::string kind =
        lower_case(item.attribute("NumberType").as_string(item.attribute("DataType").as_string("Float")));
    kind += kind.ends_with("char") ? "1" : item.attribute("Precision").as_string("4");
    // In the order of VtkNumber, from int8.
    constexpr std::array spellings = {"char1 int1", "uchar1 uint1", "int2",  "uint2",  "int4",
                                      "uint4",      "int8",         "uint8", "float4", "float8"};
    const auto* found =
        std::ranges::find_if(spellings, [&](const char* list) { return is_in_list(kind, list); });
    if (found == spellings.end() || !item.attribute("Compression").empty())
        throw InputError(array.place(),
                         "the array's type or compression is unknown. Save the mesh with HDF5.");
    const auto type = static_cast<VtkNumber>(found - spellings.begin() + 1);
    InputFile data = companion(trim(item.child_value()));
    data.take(item.attribute("Seek").as_ullong(), "the skipped bytes");
    array.values = decode_vtk_numbers(data.take(vtk_bytes(type, count), "the numbers"), type,
                                      lower_case(item.attribute("Endian").value()) == "big", count);
}

}  // namespace tecido
