#include "base/text.hpp"
#include "formats/element_lists.hpp"
#include "formats/mesh_files.hpp"
#include "formats/vtk/vtk_array.hpp"

namespace tecido {

namespace {

struct PlyProperty {
    std::string name;
    VtkNumber type;
    std::optional<VtkNumber> count_type;  ///< of a list
};

struct PlyElement {
    std::string name;
    std::int64_t count;
    std::vector<PlyProperty> properties;
};

class PlyReader {
public:
    PlyReader(const std::filesystem::path& path, const Place& named_at) : file_(path, named_at) {}

    Mesh read() && {
        const std::vector<PlyElement> elements = read_header();
        for (const PlyElement& element : elements) read_records(element);
        if (!elements.empty()) file_.end_file(elements.back().count, records_of(elements.back()));
        return std::move(mesh_);
    }

private:
    static std::string records_of(const PlyElement& element) {
        return fmt::format("records of \"{}\"", printable_word(element.name));
    }

    VtkNumber type_named(std::string_view word) const {
        // In the order of VtkNumber, from int8.
        constexpr std::array spellings = {"char int8",     "uchar uint8",   "short int16", "ushort uint16",
                                          "int int32",     "uint uint32",   "int64",       "uint64",
                                          "float float32", "double float64"};
        for (std::size_t at = 0; at < spellings.size(); ++at) {
            if (is_in_list(word, spellings[at])) return static_cast<VtkNumber>(at + 1);
        }
        file_.refuse(word, "a type of number");
    }

    std::vector<PlyElement> read_header() {
        std::vector<PlyElement> elements;
        if (const std::string_view first = file_.word(); first != "ply") file_.refuse(first, "\"ply\"");
        std::string_view format = "ascii";
        for (std::string_view keyword; keyword != "end_header"; file_.line()) {
            file_.skip_to_word();
            keyword = file_.word();
            if (keyword == "format") {
                format = file_.word();
                if (!is_in_list(format, "ascii binary_little_endian binary_big_endian"))
                    file_.refuse(format, "a format");
            } else if (keyword == "element" && elements.size() < 100) {
                const std::string name(file_.word());
                if (std::ranges::count(elements, name, &PlyElement::name) > 0)
                    file_.refuse(name, "a new kind of element");
                elements.push_back({name, file_.integer("a count", 0, RecordFile::most_records)});
            } else if (keyword == "property" && !elements.empty() &&
                       elements.back().properties.size() < 1000) {
                PlyProperty& property = elements.back().properties.emplace_back();
                if (file_.peek_word() == "list" && !file_.word().empty())
                    property.count_type = type_named(file_.word());
                property.type = type_named(file_.word());
                property.name = file_.word();
            } else if (!is_in_list(keyword, "comment obj_info end_header")) {
                file_.refuse(keyword, "\"end_header\" or a line of the header");
            }
        }
        is_big_endian_ = format == "binary_big_endian";
        if (format != "ascii") file_.use_binary(is_big_endian_ ? std::endian::big : std::endian::little);
        return elements;
    }

    double number(VtkNumber type, std::string_view what) {
        if (!file_.is_binary()) return file_.any_number(what);
        const std::size_t bytes = vtk_bytes(type, 1);
        if (file_.rest().size() < bytes)
            throw InputError(file_.record_place(),
                             "the file ends where {} should be. Copy or export it again.", what);
        return decode_vtk_numbers(file_.take(bytes, what), type, is_big_endian_, 1)[0];
    }

    int whole(VtkNumber type, std::string_view what, int end) {
        const double value = number(type, what);
        if (value >= 0 && value < end && value == std::floor(value)) return static_cast<int>(value);
        throw InputError(file_.record_place(),
                         "{} cannot be {}, which is from 0 to {}. Correct it, or export the file again.",
                         value, what, end - 1);
    }

    void read_list(const PlyProperty& property, bool is_face) {
        const bool is_corners = is_face && property.name.starts_with("vertex_ind");
        std::vector<int> corners;
        for (int left = whole(*property.count_type, "the length of a list", RecordFile::most_records);
             left > 0; --left) {
            if (is_corners) {
                corners.push_back(whole(property.type, "a vertex", mesh_.nodes()));
            } else {
                number(property.type, "a value");
            }
        }
        if (is_corners) add_face(mesh_, corners, 0, file_);
    }

    void read_records(const PlyElement& element) {
        const bool is_vertex = element.name == "vertex";
        const bool is_face = element.name == "face";
        const std::vector<PlyProperty>& properties = element.properties;
        if (element.name == "tristrips" && element.count > 0)
            throw InputError({file_.name()},
                             "its faces are strips. Save it again with MeshLab, which writes triangles.");
        std::vector<DataArray>& arrays = is_vertex ? mesh_.node_data : mesh_.element_data;
        std::vector<std::size_t> kept;
        std::array<std::optional<std::size_t>, 3> axes;
        for (std::size_t at = 0; at < properties.size() && (is_vertex || is_face); ++at) {
            const std::string& name = properties[at].name;
            if (is_in_list(name, "x y z")) axes[name[0] - 'x'] = at;
            if (properties[at].count_type ||
                is_in_list(name, "x y z nx ny nz s t u v red green blue alpha flags"))
                continue;
            kept.push_back(at);
            arrays.push_back({name});
        }
        if (is_vertex && (!axes[0] || !axes[1]))
            throw InputError({file_.name()}, "its vertices lack the property x or y. Export the mesh again.");

        const std::string what = records_of(element);
        std::vector<double> values(properties.size());
        for (std::int64_t record = 0; record < element.count && !properties.empty(); ++record) {
            file_.begin_record(record, element.count, what);
            for (std::size_t at = 0; at < properties.size(); ++at) {
                if (properties[at].count_type) {
                    read_list(properties[at], is_face);
                } else {
                    values[at] = number(properties[at].type, "a value");
                }
            }
            if (is_vertex) {
                const Point point = {values[*axes[0]], values[*axes[1]], axes[2] ? values[*axes[2]] : 0};
                if (!std::isfinite(point[0] + point[1] + point[2]))
                    throw InputError(file_.record_place(), "vertex {} is not finite. Correct or remove it.",
                                     record);
                mesh_.points.push_back(point);
            }
            for (std::size_t at = 0; at < kept.size(); ++at)
                arrays[at].values.resize(is_vertex ? mesh_.nodes() : mesh_.elements(), values[kept[at]]);
            file_.end_record();
        }
    }

    RecordFile file_;
    bool is_big_endian_ = false;
    Mesh mesh_;
};

}  // namespace

Mesh read_ply_mesh(const std::filesystem::path& path, const Place& named_at) {
    return PlyReader(path, named_at).read();
}

}  // namespace tecido
