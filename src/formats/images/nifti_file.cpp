#include "formats/images/nifti_file.hpp"

#include <nifti2_io.h>
#include <zlib.h>

#include <algorithm>
#include <cstring>

#include "base/inputs.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "formats/input_file.hpp"

// The library gives the headers' layouts, byte swaps and quaternions. Its readers are not used, since
// they print their complaints, and replace bad sizes in silence.

namespace tecido {

namespace {

constexpr std::int64_t chunk_size = 1 << 16;
constexpr double most_zlib_expansion = 1032;

using Decoder = void (*)(const char*, std::span<double>);

template <class Stored>
void decode_voxels(const char* bytes, std::span<double> values) {
    for (double& value : values) {
        Stored stored;
        std::memcpy(&stored, bytes, sizeof stored);
        bytes += sizeof stored;
        value = static_cast<double>(stored);
    }
}

Decoder decoder_of(int datatype) {
    switch (datatype) {
        case DT_UINT8: return decode_voxels<std::uint8_t>;
        case DT_INT8: return decode_voxels<std::int8_t>;
        case DT_UINT16: return decode_voxels<std::uint16_t>;
        case DT_INT16: return decode_voxels<std::int16_t>;
        case DT_UINT32: return decode_voxels<std::uint32_t>;
        case DT_INT32: return decode_voxels<std::int32_t>;
        case DT_UINT64: return decode_voxels<std::uint64_t>;
        case DT_INT64: return decode_voxels<std::int64_t>;
        case DT_FLOAT32: return decode_voxels<float>;
        case DT_FLOAT64: return decode_voxels<double>;
        case DT_FLOAT128: return sizeof(long double) == 16 ? decode_voxels<long double> : nullptr;
        default: return nullptr;
    }
}

/// The shortest decimal that gives this number, so that a float's 0.1 is 0.1.
template <class Stored>
double as_meant(Stored number) {
    return parse_number(fmt::format("{}", number)).value_or(number);
}

template <class Header>
std::array<std::int64_t, 3> size_of(const Header& header, const Place& place) {
    const std::int64_t dimensions = header.dim[0];
    if (dimensions < 1 || dimensions > 7) {
        throw InputError(place, "the header gives {} dimensions. Export the image again.", dimensions);
    }
    std::array<std::int64_t, 3> size = {1, 1, 1};
    double voxels = 1;
    for (int axis = 1; axis <= dimensions; ++axis) {
        const std::int64_t count = header.dim[axis];
        voxels *= static_cast<double>(count);
        if (count < 1 || voxels > 1e15) {
            throw InputError(place, "the header gives {} voxels along dimension {}. Export the image again.",
                             count, axis);
        }
        if (axis > 3 && count > 1) {
            throw InputError(place, "it has {} volumes along dimension {}. Export one volume of labels.",
                             count, axis);
        }
        if (axis <= 3) size[axis - 1] = count;
    }
    return size;
}

/// The sform gives the voxels' sides, and so does pixdim. Some writers leave one of the two at 1.
template <class Header>
void settle_sform_scale(const Header& header, int axes, nifti_dmat44& sform, const Place& place) {
    Vector by_sform = {1, 1, 1};
    Vector by_pixdim = {1, 1, 1};
    double ratio = 1;
    for (int index = 0; index < axes; ++index) {
        by_sform[index] = length_of({sform.m[0][index], sform.m[1][index], sform.m[2][index]});
        by_pixdim[index] = std::abs(as_meant(header.pixdim[index + 1]));
        if (!std::isnormal(by_sform[index]) || !std::isnormal(by_pixdim[index])) return;
        ratio = std::max({ratio, by_sform[index] / by_pixdim[index], by_pixdim[index] / by_sform[index]});
    }
    const auto is_unset = [](const Vector& sides) { return length_of(difference(sides, {1, 1, 1})) < 1e-4; };
    if (ratio < 1.01) return;
    const std::string both = fmt::format(
        "its sform gives voxels of {:.4g} x {:.4g} x {:.4g}, but its pixdim {:.4g} x {:.4g} x {:.4g}.",
        by_sform[0], by_sform[1], by_sform[2], by_pixdim[0], by_pixdim[1], by_pixdim[2]);
    // A registration stretches the sform a little.
    if (!is_unset(by_sform) && !is_unset(by_pixdim) && ratio > 1.25)
        throw InputError(place, "{} Correct the wrong one, as with nibabel's set_sform or set_zooms.", both);
    warn(place, "{} The size is taken from the {}.", both, is_unset(by_sform) ? "pixdim" : "sform");
    for (int index = 0; index < axes && is_unset(by_sform); ++index) {
        for (int axis = 0; axis < 3; ++axis) sform.m[axis][index] *= by_pixdim[index];
    }
}

/// From a voxel's indices to its centre.
template <class Header>
nifti_dmat44 transform_of(const Header& header, int axes, const Place& place) {
    nifti_dmat44 matrix = {};
    if (header.sform_code > 0) {
        for (int column = 0; column < 4; ++column) {
            matrix.m[0][column] = as_meant(header.srow_x[column]);
            matrix.m[1][column] = as_meant(header.srow_y[column]);
            matrix.m[2][column] = as_meant(header.srow_z[column]);
        }
        settle_sform_scale(header, axes, matrix, place);
        return matrix;
    }
    matrix = header.qform_code > 0
                 ? nifti_quatern_to_dmat44(header.quatern_b, header.quatern_c, header.quatern_d,
                                           as_meant(header.qoffset_x), as_meant(header.qoffset_y),
                                           as_meant(header.qoffset_z), 1, 1, 1, header.pixdim[0])
                 : nifti_quatern_to_dmat44(0, 0, 0, 0, 0, 0, 1, 1, 1, 1);
    for (int index = 0; index < axes; ++index) {
        for (int axis = 0; axis < 3; ++axis)
            matrix.m[axis][index] *= std::abs(as_meant(header.pixdim[index + 1]));
    }
    return matrix;
}

template <class Header>
ImagePlacement placement_of(const Header& header, const Place& place) {
    ImagePlacement placement = {size_of(header, place)};
    const nifti_dmat44 matrix = transform_of(header, placement.size[2] == 1 ? 2 : 3, place);
    for (int axis = 0; axis < 3; ++axis) {
        placement.first_centre[axis] = matrix.m[axis][3];
        for (int index = 0; index < 3; ++index) placement.steps[index][axis] = matrix.m[axis][index];
    }
    placement.is_ras = header.sform_code > 0 || header.qform_code > 0;
    // An sform that had to be scaled is a placeholder.
    placement.lacks_orientation =
        header.sform_code > 0 && std::abs(as_meant(header.srow_z[2])) == 1 && std::abs(matrix.m[2][2]) != 1;
    const int unit = XYZT_TO_SPACE(header.xyzt_units);
    if (unit == NIFTI_UNITS_METER) placement.unit_mm = 1000;
    if (unit == NIFTI_UNITS_MM) placement.unit_mm = 1;
    if (unit == NIFTI_UNITS_MICRON) placement.unit_mm = 0.001;
    return placement;
}

}  // namespace

NiftiFile::NiftiFile(const std::filesystem::path& path, const Place& named_at) : place_{path.string()} {
    static_cast<void>(InputFile(path, named_at));  // refuses what is no readable file
    stream_ = {gzopen(locate_input(path).c_str(), "rbe"), gzclose};
    if (!stream_) throw RunError("cannot open {}.", place_.file);
    // A header starts with its own size, which tells the version and the byte order.
    std::uint32_t size = 0;
    read_all(sizeof size, "the header");
    std::memcpy(&size, bytes_.data(), sizeof size);
    is_swapped_ = size > 0xFFFF;
    if (is_swapped_) nifti_swap_4bytes(1, &size);
    gzrewind(stream_.get());
    if (size == sizeof(nifti_1_header)) {
        read_header<nifti_1_header>();
    } else if (size == sizeof(nifti_2_header)) {
        read_header<nifti_2_header>();
    } else {
        throw InputError(place_, "it does not start as a NIfTI image does. Export it as .nii or .nii.gz.");
    }
}

template <class Header>
void NiftiFile::read_header() {
    constexpr int version = std::is_same_v<Header, nifti_1_header> ? 1 : 2;
    Header header;
    read_all(sizeof header, "the header");
    std::memcpy(&header, bytes_.data(), sizeof header);
    if (is_swapped_) swap_nifti_header(&header, version);
    if (std::string_view(header.magic, 3) != fmt::format("n+{}", version)) {
        throw InputError(place_, "it is no NIfTI image in a single file. Export it as .nii or .nii.gz.");
    }
    placement_ = placement_of(header, place_);
    values_left_ = placement_.size[0] * placement_.size[1] * placement_.size[2];
    decode_ = decoder_of(header.datatype);
    if (decode_ == nullptr) {
        throw InputError(place_, "its values are of type {}, which holds no labels. Export them as integers.",
                         nifti_datatype_string(header.datatype));
    }
    nifti_datatype_sizes(header.datatype, &value_bytes_, nullptr);
    if (std::isfinite(header.scl_slope) && header.scl_slope != 0) {
        slope_ = header.scl_slope;
        intercept_ = std::isfinite(header.scl_inter) ? header.scl_inter : 0;
    }
    const auto offset = static_cast<double>(header.vox_offset);
    if (!(offset >= 0 && offset < 1e15)) {
        throw InputError(place_, "the header puts the voxels at byte {}. Export the image again.", offset);
    }
    std::error_code ignored;
    const double most_bytes =
        static_cast<double>(std::filesystem::file_size(locate_input(place_.file), ignored)) *
        (gzdirect(stream_.get()) != 0 ? 1 : most_zlib_expansion);
    if (offset + static_cast<double>(values_left_) * value_bytes_ > most_bytes) {
        throw InputError(
            place_, "the file ends within the {} x {} x {} voxels of its header. Copy or export it again.",
            placement_.size[0], placement_.size[1], placement_.size[2]);
    }
    // Four bytes that announce extensions always follow the header, even if the offset is left at 0.
    std::int64_t gap = std::max<std::int64_t>(static_cast<std::int64_t>(offset) - header.sizeof_hdr, 4);
    for (; gap > 0; gap -= chunk_size) read_all(std::min(gap, chunk_size), "the header's extensions");
}

void NiftiFile::read_some(std::size_t count) {
    bytes_.resize(count);
    const int found = gzread(stream_.get(), bytes_.data(), static_cast<unsigned>(count));
    int status = Z_OK;
    gzerror(stream_.get(), &status);
    if (found < 0 || status != Z_OK) {
        throw InputError(place_, "its compressed data are {}. Copy or export the file again.",
                         status == Z_BUF_ERROR ? "cut short" : "damaged");
    }
    bytes_.resize(found);
}

void NiftiFile::read_all(std::size_t count, std::string_view what) {
    read_some(count);
    if (bytes_.size() == count) return;
    throw InputError(place_, "the file ends within {}. Copy or export it again.", what);
}

std::span<const double> NiftiFile::next_values() {
    const auto [columns, rows, slices] = placement_.size;
    const std::string voxels = fmt::format("the {} x {} x {} voxels of its header", columns, rows, slices);
    if (values_left_ == 0) {
        read_some(1);
        if (bytes_.empty()) return {};
        throw InputError(place_, "the file goes on after {}. Export it again.", voxels);
    }
    values_.resize(std::min(values_left_, chunk_size));
    values_left_ -= std::ssize(values_);
    read_all(values_.size() * value_bytes_, voxels);
    if (is_swapped_ && value_bytes_ > 1) nifti_swap_Nbytes(std::ssize(values_), value_bytes_, bytes_.data());
    decode_(bytes_.data(), values_);
    if (is_scaled()) {
        for (double& value : values_) value = value * slope_ + intercept_;
    }
    return values_;
}

}  // namespace tecido
