// Teem, the format's own library, opens a header's data files itself, where a run could not note them.

#include <zlib.h>

#include <utility>

#include "base/host.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "formats/images/image_volume.hpp"
#include "formats/vtk/vtk_array.hpp"

namespace tecido {

namespace {

/// The fields of a header, by their names in lower case and without blanks.
class NrrdHeader {
public:
    explicit NrrdHeader(InputFile& file) : file_(file) {
        if (!file.line().starts_with("NRRD000"))
            throw InputError(file.place_at(0),
                             "the file does not start with NRRD. Check that it is a NRRD image.");
        while (!file.rest().empty()) {
            const std::size_t offset = file.offset();
            const std::string_view line = file.line();
            if (line.empty()) break;
            if (line.starts_with('#')) continue;
            const std::size_t colon = line.find(':');
            if (colon == std::string_view::npos || fields_.size() > 100'000) {
                throw InputError(
                    file.place_at(offset),
                    "\"{}\" is no field of the header. Correct it, or end the header with an empty line.",
                    printable_word(line));
            }
            std::string name = lower_case(line.substr(0, colon));
            std::erase(name, ' ');
            fields_[name] = {trim(line.substr(colon + (line.substr(colon).starts_with(":=") ? 2 : 1))),
                             offset};
        }
    }

    [[nodiscard]] bool has(const std::string& name) const { return fields_.contains(name); }

    [[nodiscard]] std::string_view text(const std::string& name) const {
        if (has(name)) return fields_.at(name).first;
        throw InputError({file_.name()}, "the header lacks the field \"{}\". Export the image again.", name);
    }

    [[noreturn]] void refuse(const std::string& name, std::string_view wanted) const {
        const std::string shown = printable_word(text(name));
        throw InputError(file_.place_at(fields_.at(name).second),
                         "\"{}\" stands where {} should be. Correct it, or export the image again.", shown,
                         wanted);
    }

    /// A field's words, whatever brackets, commas and quotes stand between them.
    [[nodiscard]] std::vector<std::string> words(const std::string& name) const {
        std::string plain = lower_case(text(name));
        std::ranges::replace_if(
            plain,
            [](char letter) { return std::string_view("(),\"\t").find(letter) != std::string_view::npos; },
            ' ');
        std::vector<std::string> found;
        for (const std::string_view word : split(plain, ' ')) {
            if (!word.empty()) found.emplace_back(word);
        }
        return found;
    }

    /// Those that it has besides "none" and "nan", which stand for an axis that is not in space.
    [[nodiscard]] std::vector<double> numbers(const std::string& name) const {
        std::vector<double> found;
        for (const std::string& word : words(name)) {
            if (word == "none" || word == "nan") continue;
            found.push_back(parse_number(word).value_or(HUGE_VAL));
            if (std::abs(found.back()) > 1e15) refuse(name, "numbers");
        }
        return found;
    }

    [[nodiscard]] std::int64_t whole(const std::string& name, double lowest, std::int64_t fallback) const {
        if (!has(name)) return fallback;
        const std::vector<double> found = numbers(name);
        if (found.size() != 1 || found[0] < lowest || found[0] != std::floor(found[0]))
            refuse(name, "a whole number");
        return static_cast<std::int64_t>(found[0]);
    }

private:
    const InputFile& file_;
    std::map<std::string, std::pair<std::string_view, std::size_t>> fields_;
};

VtkNumber nrrd_type(const NrrdHeader& header) {
    // In the order of VtkNumber, from int8.
    constexpr std::array spellings = {
        "signed char,int8,int8_t",
        "uchar,unsigned char,uint8,uint8_t",
        "short,short int,signed short,signed short int,int16,int16_t",
        "ushort,unsigned short,unsigned short int,uint16,uint16_t",
        "int,signed int,int32,int32_t",
        "uint,unsigned int,uint32,uint32_t",
        "longlong,long long,long long int,signed long long,signed long long int,int64,int64_t",
        "ulonglong,unsigned long long,unsigned long long int,uint64,uint64_t",
        "float",
        "double"};
    for (std::size_t at = 0; at < spellings.size(); ++at) {
        if (is_in_list(lower_case(header.text("type")), spellings[at], ','))
            return static_cast<VtkNumber>(at + 1);
    }
    header.refuse("type", "a type of number");
}

/// Gives the number of axes in space. Only the first may be another, which then counts a voxel's values.
std::size_t read_nrrd_sizes(const NrrdHeader& header, ImageVolume& volume) {
    std::vector<double> sizes = header.numbers("sizes");
    double total = 1;
    for (const double size : sizes) total *= size >= 1 && size == std::floor(size) ? size : HUGE_VAL;
    if (sizes.empty() || total > 1e14 || std::ssize(sizes) != header.whole("dimension", 1, std::ssize(sizes)))
        header.refuse("sizes", "a count of voxels for each dimension");
    const auto starts_with_any = [&](const char* name, std::string_view words) {
        return header.has(name) && !header.words(name).empty() && is_in_list(header.words(name)[0], words);
    };
    if (starts_with_any("spacedirections", "none") || starts_with_any("spacings", "nan") ||
        starts_with_any("kinds", "list vector covariant-vector 3-vector rgb-color rgba-color")) {
        if (sizes[0] > most_vtk_components) header.refuse("sizes", "fewer values for each voxel");
        volume.components = static_cast<int>(sizes[0]);
        sizes.erase(sizes.begin());
    }
    while (sizes.size() > 3 && sizes.back() == 1) sizes.pop_back();
    if (sizes.empty() || sizes.size() > 3) header.refuse("sizes", "the size of one volume");
    std::ranges::transform(sizes, volume.placement.size.begin(),
                           [](double size) { return static_cast<std::int64_t>(size); });
    return sizes.size();
}

void read_nrrd_placement(const NrrdHeader& header, std::size_t axes, ImageVolume& volume) {
    ImagePlacement& placement = volume.placement;
    if (header.has("spacedirections")) {
        const std::vector<double> parts = header.numbers("spacedirections");
        const std::size_t width = parts.size() / axes;
        if (width < axes || width > 3 || parts.size() != width * axes)
            header.refuse("spacedirections", "a vector for each axis");
        for (std::size_t at = 0; at < parts.size(); ++at) placement.steps[at / width][at % width] = parts[at];
    } else if (header.has("spacings")) {
        const std::vector<double> sides = header.numbers("spacings");
        if (sides.size() != axes) header.refuse("spacings", "a length for each axis");
        for (std::size_t axis = 0; axis < axes; ++axis) placement.steps[axis][axis] = sides[axis];
    } else {
        warn(volume.place, "the header gives its voxels no size, so each is a cube of one geometry.unit.");
        return;
    }
    if (const char* name = header.has("spaceorigin") ? "spaceorigin" : "axismins"; header.has(name)) {
        const std::vector<double> origin = header.numbers(name);
        if (origin.size() > 3) header.refuse(name, "a point");
        std::ranges::copy(origin, placement.first_centre.begin());
    }
    // ITK and 3D Slicer state no unit, and mean mm.
    if (header.has("space")) placement.unit_mm = 1;
    const char* name = header.has("spaceunits") ? "spaceunits" : "units";
    const std::vector<std::string> units = header.has(name) ? header.words(name) : std::vector<std::string>();
    if (units.empty()) return;
    placement.unit_mm.reset();
    if (std::ranges::count(units, units[0]) != std::ssize(units))
        header.refuse(name, "one unit for all axes");
    for (const auto& [spellings, mm] : {std::pair{"mm millimeter millimeters", 1.0},
                                        {"cm", 10},
                                        {"m", 1000},
                                        {"nm", 1e-6},
                                        {"um \u00B5m \u03BCm micron microns micrometer", 1e-3}}) {
        if (is_in_list(units[0], spellings)) placement.unit_mm = mm;
    }
}

std::string inflate_nrrd(const InputFile& file, std::uint64_t bytes) {
    const std::string_view packed = file.rest();
    if (bytes / 1032 > packed.size())
        throw InputError({file.name()},
                         "the file ends within the voxels of its header. Copy or export it again.");
    if (static_cast<double>(bytes) > available_host_bytes())
        throw InputError({file.name()},
                         "its voxels need {}, which is more memory than is free. Crop the image.",
                         format_bytes(static_cast<double>(bytes)));
    std::string plain(bytes + 1, '\0');
    z_stream stream = {};
    stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(packed.data()));
    stream.next_out = reinterpret_cast<Bytef*>(plain.data());
    int status = inflateInit2(&stream, MAX_WBITS + 32);
    while (status == Z_OK) {
        stream.avail_in = std::min<std::uint64_t>(packed.size() - stream.total_in, 1 << 30);
        stream.avail_out = std::min<std::uint64_t>(plain.size() - stream.total_out, 1 << 30);
        status = ::inflate(&stream, Z_NO_FLUSH);
    }
    inflateEnd(&stream);
    if (status != Z_STREAM_END || stream.total_out != bytes) {
        throw InputError({file.name()}, "its compressed data {}. Copy or export the file again.",
                         status == Z_DATA_ERROR     ? "are damaged"
                         : stream.total_out > bytes ? "go on after the voxels of its header"
                                                    : "are cut short");
    }
    plain.pop_back();
    return plain;
}

/// The values of an image, which are decoded a part at a time.
class NrrdValues {
public:
    NrrdValues(const NrrdHeader& header, InputFile file, std::uint64_t count)
        : file_(std::move(file)), type_(nrrd_type(header)), left_(count) {
        for (std::int64_t lines = header.whole("lineskip", 0, 0); lines > 0 && !file_.rest().empty(); --lines)
            file_.line();
        const std::string encoding = lower_case(header.text("encoding"));
        is_text_ = is_in_list(encoding, "ascii text txt");
        if (is_text_) return;
        if (vtk_bytes(type_, 1) > 1 && !is_in_list(lower_case(header.text("endian")), "big little"))
            header.refuse("endian", "big or little");
        is_big_endian_ = header.has("endian") && lower_case(header.text("endian")) == "big";
        const std::uint64_t bytes = vtk_bytes(type_, count);
        const std::int64_t skip = header.whole("byteskip", encoding == "raw" ? -1 : 0, 0);
        if (encoding == "raw") {
            file_.take(
                skip >= 0 ? skip : file_.rest().size() - std::min<std::uint64_t>(bytes, file_.rest().size()),
                "the skipped bytes");
            if (bytes > file_.rest().size() || !trim(file_.rest().substr(bytes)).empty()) {
                throw InputError(
                    {file_.name()},
                    "the voxels of its header need {} bytes, but {} follow. Copy or export the file again.",
                    bytes, file_.rest().size());
            }
            bytes_ = file_.rest();
        } else if (is_in_list(encoding, "gzip gz")) {
            inflated_ = inflate_nrrd(file_, bytes + skip);
            bytes_ = std::string_view(inflated_).substr(skip);
        } else {
            header.refuse("encoding", "the encoding raw, gzip or ascii");
        }
    }

    std::span<const double> next() {
        const std::uint64_t count = std::min<std::uint64_t>(left_, 1 << 16);
        left_ -= count;
        if (!is_text_) {
            values_ = decode_vtk_numbers(bytes_, type_, is_big_endian_, count);
            bytes_.remove_prefix(vtk_bytes(type_, count));
            return values_;
        }
        values_.resize(count);
        for (double& value : values_) {
            file_.skip_to_word();
            value = file_.any_number("a voxel's value");
        }
        if (count == 0 && file_.skip_to_word()) file_.refuse(file_.word(), "the end of the file");
        return values_;
    }

private:
    InputFile file_;
    VtkNumber type_;
    std::uint64_t left_;
    bool is_text_ = false;
    bool is_big_endian_ = false;
    std::string inflated_;
    std::string_view bytes_;
    std::vector<double> values_;
};

/// 3D Slicer keeps segments that overlap in layers, whose labels repeat. So the segments are numbered from 1,
/// and a voxel goes to the smallest that has it, as a scar within a wall needs.
void flatten_segment_layers(const NrrdHeader& header, int segments, ImageVolume& volume) {
    const std::size_t layers = std::exchange(volume.components, 1);
    std::map<std::pair<std::size_t, double>, int> segment_with;
    volume.label_names.clear();
    for (int segment = 0; segment < segments; ++segment) {
        const auto field = [&](const char* name) { return fmt::format("segment{}_{}", segment, name); };
        segment_with[{header.whole(field("layer"), 0, segment), header.whole(field("labelvalue"), 0, 1)}] =
            segment + 1;
        volume.label_names.emplace(header.text(field("name")), segment + 1);
    }
    std::vector<std::int64_t> sizes(segments + 1);
    std::vector<std::pair<std::size_t, int>> members;
    std::size_t at = 0;
    for (auto values = volume.next_values(); !values.empty(); values = volume.next_values()) {
        for (const double value : values) {
            if (const auto found = value > 0 ? segment_with.find({at % layers, value}) : segment_with.end();
                found != segment_with.end()) {
                members.emplace_back(at / layers, found->second);
                ++sizes[found->second];
            }
            ++at;
        }
    }
    const auto labels = std::make_shared<std::vector<double>>(at / layers);
    for (const auto& [voxel, segment] : members) {
        double& label = (*labels)[voxel];
        if (label == 0 || sizes[segment] <= sizes[static_cast<int>(label)]) label = segment;
    }
    volume.next_values = [labels, rest = std::span<const double>(*labels)]() mutable {
        return std::exchange(rest, {});
    };
    warn(volume.place,
         "where its segments overlap, a voxel belongs to the smallest alone. List all those of the tissue in "
         "geometry.tags.");
}

}  // namespace

ImageVolume read_nrrd_volume(const std::filesystem::path& path, const Place& named_at) {
    InputFile file(path, named_at);
    const NrrdHeader header(file);
    ImageVolume volume = {{path.string()}};
    read_nrrd_placement(header, read_nrrd_sizes(header, volume), volume);
    int segment = 0;
    for (; header.has(fmt::format("segment{}_name", segment)); ++segment) {
        const std::int64_t label = header.whole(fmt::format("segment{}_labelvalue", segment), 0, 1);
        volume.label_names.emplace(header.text(fmt::format("segment{}_name", segment)),
                                   static_cast<int>(label));
    }
    const bool is_detached = header.has("datafile");
    if (is_detached && (header.text("datafile").starts_with("LIST") ||
                        header.text("datafile").find('%') != std::string_view::npos))
        header.refuse("datafile", "the name of a single file");
    const auto [columns, rows, slices] = volume.placement.size;
    const auto values = std::make_shared<NrrdValues>(
        header, is_detached ? InputFile(path.parent_path() / header.text("datafile"), named_at) : file,
        columns * rows * slices * volume.components);
    volume.next_values = [values] { return values->next(); };
    if (segment > 0 && volume.components > 1) {
        const auto voxels = static_cast<double>(columns * rows * slices);
        VtkArray{&file, "segments"}.require_memory(voxels * (0.5 + volume.components / 4.0));
        flatten_segment_layers(header, segment, volume);
    }
    return volume;
}

}  // namespace tecido
