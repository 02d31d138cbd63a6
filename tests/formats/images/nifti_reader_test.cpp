#include <gmock/gmock.h>
#include <zlib.h>

#include "base/refused.hpp"
#include "formats/images/image_volume.hpp"
#include "formats/input_samples.hpp"
#include "geometry/voxels/voxel_centres.hpp"

namespace tecido {
namespace {

using ::testing::ElementsAre;

/// A file to write, with fields at the offsets that the standard gives them.
struct NiftiSample {
    int version = 1;
    std::endian order = std::endian::little;
    std::vector<double> dim = {3, 3, 2, 2};
    std::vector<double> pixdim = {1, 0.1, 0.1, 0.1};
    std::vector<double> qform;  ///< b, c, d and the offset
    std::vector<double> sform;  ///< three rows
    std::vector<double> scale = {0, 0};
    double units = 2;  ///< mm
    double datatype = 4;
    std::vector<double> values = {0, 1, 2, 0, 0, 3, 0, 4, 4, 0, 0, 0};

    template <class Stored>
    void put(std::string& bytes, std::size_t offset, const std::vector<double>& numbers) const {
        for (const double number : numbers) {
            auto part = std::bit_cast<std::array<char, sizeof(Stored)>>(static_cast<Stored>(number));
            if (order != std::endian::native) std::ranges::reverse(part);
            bytes.replace(offset, part.size(), part.data(), part.size());
            offset += part.size();
        }
    }

    template <class Stored = std::int16_t>
    [[nodiscard]] std::string bytes() const {
        std::string all(version == 1 ? 352 : 544, '\0');
        put<std::int32_t>(all, 0, {static_cast<double>(all.size() - 4)});
        const std::vector<double> codes = {qform.empty() ? 0.0 : 1.0, sform.empty() ? 0.0 : 1.0};
        if (version == 1) {
            put<std::int16_t>(all, 40, dim);
            put<std::int16_t>(all, 70, {datatype});
            put<float>(all, 76, pixdim);
            put<float>(all, 108, {352, scale[0], scale[1]});
            put<std::uint8_t>(all, 123, {units});
            put<std::int16_t>(all, 252, codes);
            put<float>(all, 256, qform);
            put<float>(all, 280, sform);
            all.replace(344, 3, "n+1");
        } else {
            all.replace(4, 3, "n+2");
            put<std::int16_t>(all, 12, {datatype});
            put<std::int64_t>(all, 16, dim);
            put<double>(all, 104, pixdim);
            put<std::int64_t>(all, 168, {544});
            put<double>(all, 176, scale);
            put<std::int32_t>(all, 344, codes);
            put<double>(all, 352, qform);
            put<double>(all, 400, sform);
            put<std::int32_t>(all, 500, {units});
        }
        put<Stored>(all, all.size(), values);
        return all;
    }
};

class NiftiReader : public InputSamples {
protected:
    VoxelImage read(std::string_view bytes, std::optional<double> spacing_mm = {},
                    std::optional<double> unit_mm = {}) {
        return voxels_of_labels(labels_of(read_nifti_volume(put("heart.nii", bytes), {})),
                                {{"case.toml", 3}, spacing_mm, unit_mm});
    }

    std::string compressed(const std::string& bytes) {
        gzFile file = gzopen(path_of("packed.gz").c_str(), "wb");
        gzwrite(file, bytes.data(), bytes.size());
        gzclose(file);
        return read_text_file(path_of("packed.gz"));
    }
};

TEST_F(NiftiReader, ReadsEveryVersionByteOrderAndTypeCroppedToTheTissue) {
    for (const int version : {1, 2}) {
        for (const std::endian order : {std::endian::little, std::endian::big}) {
            const auto of_type = [&](double datatype) {
                return NiftiSample{.version = version, .order = order, .datatype = datatype};
            };
            for (const std::string& bytes :
                 {of_type(2).bytes<std::uint8_t>(), compressed(of_type(4).bytes()),
                  of_type(16).bytes<float>(), of_type(64).bytes<double>(),
                  of_type(768).bytes<std::uint32_t>(), of_type(1024).bytes<std::int64_t>()}) {
                const VoxelImage image = read(bytes);
                EXPECT_EQ(image.spacing_mm, 0.1);
                EXPECT_THAT(image.origin_mm, is_at({0.05, -0.05, -0.05}));
                EXPECT_THAT(image.size, ElementsAre(2, 2, 2));
                EXPECT_THAT(image.voxels, ElementsAre(0, 1, 3, 4, 5));
                EXPECT_THAT(image.tags, ElementsAre(1, 2, 3, 4, 4));
            }
        }
    }
}

TEST_F(NiftiReader, ScalesValues) {
    const NiftiSample sample = {.dim = {1, 3}, .scale = {0.1, -1}, .values = {0, 10, 80}};
    EXPECT_THAT(read(sample.bytes()).tags, ElementsAre(-1, 7));
}

TEST_F(NiftiReader, RoundsLabelsThatWereScaledToFillAByte) {
    const NiftiSample sample = {
        .dim = {1, 3}, .scale = {41.0 / 255, 0}, .datatype = 2, .values = {12, 44, 255}};
    EXPECT_THAT(read(sample.bytes<std::uint8_t>()).tags, ElementsAre(2, 7, 41));
    EXPECT_THAT(read(NiftiSample{.dim = {1, 1}, .datatype = 16, .values = {2.0039}}.bytes<float>()).tags,
                ElementsAre(2));
}

TEST_F(NiftiReader, TakesTheScaleThatIsSetAndRefusesTwoThatDisagree) {
    NiftiSample sample = {.pixdim = {1, 2, 2, 2}, .sform = {-1, 0, 0, 0, 0, -1, 0, 0, 0, 0, 1, 0}};
    EXPECT_THAT(voxel_centre_mm(read(sample.bytes()), 2), is_at({-4, -2, 0}));
    EXPECT_THAT(take_warnings(), ElementsAre(::testing::HasSubstr("taken from the pixdim")));
    sample.sform = {5, 0, 0, 0, 0, 5, 0, 0, 0, 0, 5, 0};
    EXPECT_REFUSED(read(sample.bytes()), "sform gives voxels of 5 x 5 x 5", "pixdim 2 x 2 x 2");
    sample.pixdim = {1, 1, 1, 1};
    EXPECT_EQ(read(sample.bytes()).spacing_mm, 5);
}

TEST_F(NiftiReader, KeepsFlippedAndTurnedCubesOneToOne) {
    // A quarter turn about z, with the third index reversed.
    NiftiSample sample = {.pixdim = {-1, 0.1, 0.1, 0.1}, .qform = {0, 0, std::sqrt(0.5), 10, 20, 30}};
    VoxelImage image = read(sample.bytes());
    EXPECT_THAT(image.tags, ElementsAre(1, 2, 3, 4, 4));
    EXPECT_THAT(voxel_centre_mm(image, 2),
                ::testing::Pointwise(::testing::DoubleNear(1e-7), Point{9.9, 20.2, 30}));
    EXPECT_NEAR(voxel_centre_mm(image, 3)[2], 29.9, 1e-7);

    sample.pixdim = {1, 0.3, 0.3, 0.3};
    sample.sform = {0, 0, 0.3, 1, -0.3, 0, 0, 2, 0, -0.3, 0, 3};
    image = read(sample.bytes(), 0.3);
    EXPECT_THAT(image.tags, ElementsAre(1, 2, 3, 4, 4));
    EXPECT_THAT(voxel_centre_mm(image, 2), is_at({1, 1.4, 2.7}));
    EXPECT_THAT(voxel_centre_mm(image, 3), is_at({1.3, 1.7, 3}));
}

TEST_F(NiftiReader, ResamplesWithoutGrowingTheTissue) {
    const VoxelImage thick = read(NiftiSample{.pixdim = {1, 0.1, 0.1, 0.2}}.bytes());
    EXPECT_THAT(thick.size, ElementsAre(2, 2, 4));
    EXPECT_THAT(thick.tags, ElementsAre(1, 2, 3, 1, 2, 3, 4, 4, 4, 4));

    // Every new centre lies on a corner of the old voxels.
    NiftiSample stripes = {.dim = {3, 40, 2, 2}, .values = {}};
    for (int voxel = 0; voxel < 160; ++voxel) stripes.values.push_back(voxel % 8 < 3 || voxel % 8 == 7);
    EXPECT_EQ(read(stripes.bytes(), 0.2).voxels.size(), 10);
}

TEST_F(NiftiReader, GivesEachVoxelOfAnObliqueImageTheNearestLabel) {
    NiftiSample sample = {.dim = {3, 20, 5, 4},
                          .pixdim = {1, 1, 2, 3},
                          .sform = {0.6, -1.6, 0, 0, 0.8, 1.2, 0, 0, 0, 0, 3, 0},
                          .values = {}};
    for (int voxel = 0; voxel < 400; ++voxel) sample.values.push_back(voxel / 7 % 3);
    const VoxelImage image = read(sample.bytes(), std::sqrt(0.5));
    expect_proper_image(image);
    const auto tissue = 400 - std::ranges::count(sample.values, 0);
    EXPECT_NEAR(image.voxels.size() * std::pow(image.spacing_mm, 3), 6.0 * tissue, 0.1 * tissue);
    for (std::size_t at = 0; at < image.voxels.size(); ++at) {
        const auto [x, y, z] = voxel_centre_mm(image, at);
        const long source =
            std::lround(0.6 * x + 0.8 * y) + 20 * std::lround(0.3 * y - 0.4 * x) + 100 * std::lround(z / 3);
        ASSERT_EQ(image.tags[at], sample.values.at(source));
    }
}

TEST_F(NiftiReader, KeepsASliceOneVoxelThick) {
    for (const double thickness : {0.0, 0.01, 8.0}) {
        const NiftiSample sample = {.dim = {2, 3, 4}, .pixdim = {1, 0.5, 0.5, thickness}};
        EXPECT_THAT(read(sample.bytes()).size, ElementsAre(2, 3, 1));
        const VoxelImage fine = read(sample.bytes(), 0.25);
        EXPECT_THAT(fine.size, ElementsAre(4, 6, 1));
        EXPECT_THAT(voxel_centre_mm(fine, 0), is_at({0.375, -0.125, 0}));
    }
}

TEST_F(NiftiReader, TakesTheUsersUnitBeforeTheHeaders) {
    EXPECT_DOUBLE_EQ(read(NiftiSample{.units = 3 + 8}.bytes()).spacing_mm, 1e-4);
    EXPECT_DOUBLE_EQ(read(NiftiSample{.units = 3}.bytes(), {}, 10).spacing_mm, 1);
    EXPECT_REFUSED(read(NiftiSample{.units = 0}.bytes()), "case.toml:3", "geometry.unit");
}

TEST_F(NiftiReader, RefusesWhatIsNoCompleteImageOfLabelsAndPrintsNothing) {
    const std::string bytes = NiftiSample().bytes();
    const std::string packed = compressed(bytes);
    const auto holding = [](double value) {
        return NiftiSample{.dim = {1, 2}, .datatype = 16, .values = {0, value}}.bytes<float>();
    };
    ::testing::internal::CaptureStderr();
    EXPECT_REFUSED(read(holding(0.5)), "heart.nii", "(1, 0, 0) holds 0.5", "whole number");
    EXPECT_REFUSED(read(holding(NAN)), "holds nan");
    EXPECT_REFUSED(read(holding(1e10)), "too large");
    EXPECT_REFUSED(read(holding(0)), "no tissue");
    EXPECT_REFUSED(read(bytes.substr(0, 200)), "ends within the header");
    EXPECT_REFUSED(read(bytes + "xx"), "goes on after");
    EXPECT_REFUSED(read(packed.substr(0, packed.size() - 2)), "cut short");
    EXPECT_REFUSED(read(packed.substr(0, packed.size() - 8) + "checksum"), "damaged");
    EXPECT_REFUSED(read("not an image"), "does not start as a NIfTI image");
    EXPECT_REFUSED(read(NiftiSample{.dim = {3, 30000, 30000, 30000}}.bytes()), "ends within the 30000 x");
    EXPECT_REFUSED(read(NiftiSample{.dim = {3, 3, -2, 2}}.bytes()), "-2 voxels");
    EXPECT_REFUSED(read(NiftiSample{.dim = {4, 3, 2, 1, 2}}.bytes()), "2 volumes");
    EXPECT_REFUSED(read(NiftiSample{.datatype = 128}.bytes()), "RGB24");
    EXPECT_REFUSED(read(NiftiSample{.pixdim = {1, 1, 0, 1}}.bytes()), "no proper size");
    EXPECT_REFUSED(read(NiftiSample{.qform = {0, 0, 0, NAN, 0, 0}}.bytes()), "no proper size or position");
    EXPECT_REFUSED(read(bytes, 1e-6), "case.toml:3", "memory");
    EXPECT_EQ(::testing::internal::GetCapturedStderr(), "");
}

TEST_F(NiftiReader, SurvivesDamage) {
    const std::string turned = NiftiSample{.version = 2, .qform = {0.1, 0.2, 0.3, 4, 5, 6}}.bytes();
    const std::string flipped = NiftiSample{.sform = {-0.1, 0, 0, 1, 0, 0.1, 0, 2, 0, 0, 0.1, 3}}.bytes();
    for (const std::string& bytes : {turned, flipped, compressed(flipped)}) {
        read_damaged("heart.nii", bytes, [](const std::filesystem::path& path) {
            expect_proper_image(
                voxels_of_labels(labels_of(read_nifti_volume(path, {})), {.spacing_mm = 0.1}));
        });
    }
}

}  // namespace
}  // namespace tecido
