// Reads an openCARP mesh and the files that go with it: fibres, sets of nodes, and values.

#include "formats/carp/carp_reader.hpp"

#include "base/inputs.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "base/typed_text.hpp"
#include "formats/carp/carp_records.hpp"

namespace tecido {

namespace fs = std::filesystem;

namespace {

/// The files that share a base name.
class CarpFiles {
public:
    explicit CarpFiles(const fs::path& path) : base_(path) {
        const std::string suffix = carp_ending(path);
        prefers_text_ = suffix == ".pts" || suffix == ".elem" || suffix == ".lon";
        if (prefers_text_ || suffix == ".bpts" || suffix == ".belem" || suffix == ".blon") {
            base_.replace_extension();
            is_in_capitals_ = path.extension() != suffix;
        }
    }

    /// `kind` is as in "pts".
    [[nodiscard]] std::optional<fs::path> find(std::string_view kind) const {
        for (const bool is_text : {prefers_text_, !prefers_text_}) {
            std::string ending = fmt::format(".{}{}", is_text ? "" : "b", kind);
            if (is_in_capitals_) std::ranges::transform(ending, ending.begin(), toupper);
            fs::path path = base_.string() + ending;
            if (input_exists(path)) return path;
        }
        return std::nullopt;
    }

    [[nodiscard]] fs::path require(std::string_view kind, const Place& named_at) const {
        if (const std::optional<fs::path> path = find(kind)) return *path;
        throw InputError(named_at, "there is neither {0}.{1} nor {0}.b{1}. {2}", base_.string(), kind,
                         path_remedy(base_,
                                     "Check the path, which is relative to the case file, or after --set to "
                                     "the working folder. Keep the "
                                     "mesh's files together under one name."));
    }

private:
    fs::path base_;
    bool prefers_text_ = false;
    bool is_in_capitals_ = false;
};

std::int64_t read_count(RecordFile& file, std::string_view what) {
    file.begin_record();
    return file.integer(what, 1, RecordFile::most_records);
}

void read_points(const fs::path& path, const Place& named_at, Mesh& mesh) {
    RecordFile file(path, named_at);
    const std::int64_t count = read_count(file, "the number of nodes");
    if (carp_ending(path) == ".bpts") finish_carp_header(file, count * 3 * sizeof(float));
    file.end_record();
    mesh.points.reserve(file.room_for(count, 6));
    for (std::int64_t node = 0; node < count; ++node) {
        file.begin_record(node, count, "nodes");
        for (double& coordinate : mesh.points.emplace_back())
            coordinate = file.finite_real<float>("a coordinate");
        file.end_record();
    }
    file.end_file(count, "nodes");
}

void read_elements(const fs::path& path, const Place& named_at, Mesh& mesh) {
    RecordFile file(path, named_at);
    const std::int64_t count = read_count(file, "the number of elements");
    if (carp_ending(path) == ".belem") finish_carp_header(file);
    file.end_record();
    mesh.reserve(file.room_for(count, 7), 0);
    bool has_labels = false;
    for (std::int64_t index = 0; index < count; ++index) {
        file.begin_record(index, count, "elements");
        const CarpElement element = read_carp_element(file, mesh.nodes());
        if (index == 0) mesh.corners.reserve(file.room_for(count * corner_count(element.shape), 2));
        mesh.add_element(element.shape, element.corners, element.tag);
        has_labels |= element.has_label;
    }
    file.end_file(count, "elements");
    if (has_labels) warn({file.name()}, "the elements' text labels are ignored; their tags are kept.");
}

void read_fibres(const fs::path& path, const Place& named_at, Mesh& mesh) {
    std::vector<DataArray> arrays = read_carp_fibres(path, named_at, mesh.elements());
    const std::size_t rows = arrays.front().items();
    if (rows != mesh.shapes.size() && rows != mesh.points.size()) {
        throw InputError({path.string()},
                         "there are {} rows of fibres, but the mesh has {} elements and {} nodes. Give a row "
                         "for each element, or for each node.",
                         rows, mesh.elements(), mesh.nodes());
    }
    (rows == mesh.shapes.size() ? mesh.element_data : mesh.node_data) = std::move(arrays);
}

constexpr int most_components = 9;

/// A row's triples are the fibre, the sheet, their normal and three scale factors.
constexpr int normal_triple = 2;
constexpr int most_triples = 4;

struct FibreHeader {
    int triples = 0;
    std::optional<std::int64_t> rows;
};

FibreHeader read_fibre_header(RecordFile& file, bool is_binary) {
    file.begin_record();
    const std::int64_t words = is_binary ? 2 : file.words_left();
    if (words > 2) {
        if (words % 3 != 0 || words / 3 > most_triples) {
            throw InputError(file.place(),
                             "the line has {} values. Give 3 (fibre), 6 (fibre and sheet), 9 or 12.", words);
        }
        return {static_cast<int>(words / 3)};
    }
    FibreHeader header{static_cast<int>(file.integer("the number of vectors in a row", 1, 2))};
    if (words == 2) header.rows = file.integer("the number of rows", 1, RecordFile::most_records);
    if (is_binary) finish_carp_header(file, *header.rows * header.triples * 3 * sizeof(float));
    return header;
}

/// Goes to the next word that is in no comment, and says whether there is one.
bool skip_comments(RecordFile& file) {
    while (file.skip_to_word() && file.rest().starts_with('#')) file.line();
    return !file.rest().empty();
}

void mark_faces(RecordFile& file, std::vector<double>& members) {
    while (skip_comments(file)) {
        const std::int64_t count =
            file.integer("the number of faces in a block", 0, RecordFile::most_records);
        file.line();  // the block's label
        for (std::int64_t index = 0; index < count; ++index) {
            file.begin_record(index, count, "faces");
            const CarpElement face = read_carp_element(file, static_cast<int>(members.size()));
            for (int corner = 0; corner < corner_count(face.shape); ++corner)
                members[face.corners[corner]] = 1;
        }
    }
}

/// The count of a .vtx, if it has a header; otherwise nothing is read.
std::optional<std::int64_t> read_vertex_header(RecordFile& file) {
    const std::size_t start = file.offset();
    const std::int64_t count = file.integer("a count or a node index", 0, RecordFile::most_records);
    skip_comments(file);
    const std::string domain = lower_case(file.word());
    if (domain == "intra" || domain == "extra") return count;
    file.go_to(start);
    return std::nullopt;
}

void mark_vertices(RecordFile& file, std::vector<double>& members) {
    skip_comments(file);
    const std::optional<std::int64_t> count = read_vertex_header(file);
    std::int64_t listed = 0;
    std::int64_t first = 0;
    for (; skip_comments(file) && listed != count; ++listed) {
        const std::int64_t node = file.integer("a node index", 0, std::ssize(members) - 1);
        file.end_record();
        members[node] = 1;
        if (listed == 0) first = node;
    }
    if (count) {
        if (listed < *count) file.begin_record(listed, *count, "nodes");
        file.end_file(*count, "nodes");
    } else if (listed > 1 && first == listed - 1) {
        warn({file.name()},
             "the first number, {}, is taken as a node. If it is the count, put a line \"extra\" after it.",
             first);
    }
}

}  // namespace

Mesh read_carp_mesh(const fs::path& path, const Place& named_at) {
    const CarpFiles files(path);
    const fs::path points = files.require("pts", named_at);
    const fs::path elements = files.require("elem", named_at);
    const bool names_fibres = carp_ending(path) == ".lon" || carp_ending(path) == ".blon";
    const std::optional<fs::path> fibres = names_fibres ? files.require("lon", named_at) : files.find("lon");

    Mesh mesh;
    read_points(points, named_at, mesh);
    read_elements(elements, named_at, mesh);
    if (fibres) read_fibres(*fibres, named_at, mesh);
    return mesh;
}

std::vector<Point> read_carp_points(const fs::path& path, const Place& named_at) {
    Mesh mesh;
    read_points(path, named_at, mesh);
    return std::move(mesh.points);
}

std::vector<DataArray> read_carp_fibres(const fs::path& path, const Place& named_at, int likely_rows) {
    RecordFile file(path, named_at);
    const auto [triples, count] = read_fibre_header(file, carp_ending(path) == ".blon");
    std::vector<DataArray> arrays = {{.name = "fibre", .components = 3, .kind = DataArray::Kind::direction},
                                     {.name = "sheet", .components = 3, .kind = DataArray::Kind::direction},
                                     {.name = "normal", .components = 3},
                                     {.name = "scale", .components = 3}};
    arrays.resize(triples);
    const std::size_t room = file.room_for(count.value_or(likely_rows), 6 * arrays.size());
    for (DataArray& array : arrays) array.values.reserve(3 * room);

    for (std::int64_t row = 0; count ? row < *count : file.skip_to_word(); ++row) {
        if (count) file.begin_record(row, *count, "rows");
        for (DataArray& array : arrays) {
            for (int axis = 0; axis < 3; ++axis)
                array.values.push_back(file.finite_real<float>("a vector's component"));
        }
        file.end_record();
    }
    if (count) file.end_file(*count, "rows");
    if (arrays.front().values.empty()) {
        throw InputError(file.place(), "no fibres follow the header. Copy or export the file again.");
    }
    if (triples > normal_triple) arrays.erase(arrays.begin() + normal_triple);
    return arrays;
}

DataArray read_carp_vertices(const fs::path& path, const Place& named_at, int nodes) {
    RecordFile file(path, named_at);
    DataArray set{
        .name = path.stem().string(), .values = std::vector<double>(nodes), .kind = DataArray::Kind::set};
    if (carp_ending(path) == ".surf") {
        mark_faces(file, set.values);
    } else {
        mark_vertices(file, set.values);
    }
    return set;
}

DataArray read_carp_values(const fs::path& path, const Place& named_at) {
    RecordFile file(path, named_at);
    file.begin_record();
    const std::int64_t columns = file.words_left();
    if (columns < 1 || columns > most_components) {
        throw InputError(file.place(),
                         "the line has {} values. Give each node or element a line of its own, with 1 to {}.",
                         columns, most_components);
    }
    DataArray array{.name = path.stem().string(), .components = static_cast<int>(columns)};
    while (file.skip_to_word()) {
        if (const std::int64_t words = file.words_left(); words != columns) {
            throw InputError(
                file.place(),
                "the line has {} values, and the first has {}. Give every line as many, with no header.",
                words, columns);
        }
        for (int column = 0; column < columns; ++column) array.values.push_back(file.any_number("a value"));
    }
    return array;
}

}  // namespace tecido
