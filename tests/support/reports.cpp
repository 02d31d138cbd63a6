#include "support/reports.hpp"

#include <zlib.h>

#include <bit>
#include <cmath>

#include "base/files.hpp"

namespace tecido::testing {

using nlohmann::json;

json read_report(const std::filesystem::path& folder) {
    const std::string page = read_text_file(folder / "report.html");
    constexpr std::string_view opening = R"(id="data">)";
    const std::size_t begin = page.find(opening) + opening.size();
    return json::parse(page.substr(begin, page.find('<', begin) - begin));
}

std::string from_base64(std::string_view text) {
    constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    std::string bytes;
    std::size_t bits = 0;
    int held = 0;
    for (const char digit : text.substr(0, text.find('='))) {
        bits = bits << 6 | digits.find(digit);
        held += 6;
        if (held >= 8) bytes += static_cast<char>(bits >> (held -= 8));
    }
    return bytes;
}

std::vector<std::uint32_t> unpack_codes(const json& packed) {
    const std::string deflated = from_base64(packed.at("data").get<std::string>());
    std::vector<Bytef> planes(1032 * deflated.size());  // the most that deflating gains
    uLongf size = planes.size();
    if (uncompress(planes.data(), &size, reinterpret_cast<const Bytef*>(deflated.data()), deflated.size()) !=
        Z_OK)
        throw std::runtime_error("an array of the report is not deflated");
    const int width = packed.at("width");
    std::vector<std::uint32_t> codes(size / width);
    std::uint32_t last = 0;
    for (std::size_t at = 0; at < codes.size(); ++at) {
        std::uint32_t folded = 0;
        for (int byte = 0; byte < width; ++byte)
            folded |= std::uint32_t{planes[byte * codes.size() + at]} << 8 * byte;
        last += folded % 2 == 0 ? folded / 2 : ~(folded / 2);
        codes[at] = last & ~0U >> (32 - 8 * width);
    }
    return codes;
}

std::vector<float> unpack_floats(const json& packed) {
    std::vector<float> values;
    for (const std::uint32_t code : unpack_codes(packed)) values.push_back(std::bit_cast<float>(code));
    return values;
}

double rounding_of(const json& packed) {
    return (packed.at("high").get<double>() - packed.at("low").get<double>()) /
           (std::pow(256, packed.at("width").get<int>()) - 2) / 2;
}

std::vector<double> unpack_rounded(const json& packed) {
    const bool has_values = !packed.at("low").is_null();
    const double low = has_values ? packed["low"].get<double>() : 0;
    const double step = has_values ? 2 * rounding_of(packed) : 0;
    std::vector<double> values;
    for (const std::uint32_t code : unpack_codes(packed))
        values.push_back(code == 0 ? std::nan("") : low + (code - 1) * step);
    return values;
}

std::vector<Point> shown_points_mm(const json& scene) {
    std::vector<Point> points_mm(scene.at("nodes").get<int>());
    if (scene.contains("points")) {
        for (int axis = 0; axis < 3; ++axis) {
            const std::vector<double> offsets_mm = unpack_rounded(scene["points"]["offsets_mm"][axis]);
            for (std::size_t node = 0; node < points_mm.size(); ++node)
                points_mm[node][axis] =
                    scene["points"]["origin_mm"][axis].get<double>() + offsets_mm.at(node);
        }
        return points_mm;
    }
    const std::array<int, 3> size = scene.at("lattice").at("size");
    const std::array<Point, 2> bounds_mm = scene["lattice"]["bounds_mm"];
    for (std::size_t node = 0; std::uint32_t cell : unpack_codes(scene["lattice"]["cells"])) {
        for (int axis = 0; axis < 3; cell /= size[axis++])
            points_mm.at(node)[axis] =
                std::lerp(bounds_mm[0][axis], bounds_mm[1][axis], (cell % size[axis] + 0.5) / size[axis]);
        ++node;
    }
    return points_mm;
}

}  // namespace tecido::testing
