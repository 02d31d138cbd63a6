#include "render/report/report_page.hpp"

#include <algorithm>
#include <random>

#include "base/embedded.hpp"
#include "base/files.hpp"
#include "base/host.hpp"

namespace tecido {

namespace {

/// Axis by axis from the first point, so that a small body far from the origin keeps its digits.
PageData pack_points(const std::vector<Point>& points_mm) {
    PageData packed = {{"origin_mm", points_mm.front()}};
    std::vector<float> along_mm(points_mm.size());
    for (int axis = 0; axis < 3; ++axis) {
        std::ranges::transform(points_mm, along_mm.begin(), [&](const Point& point_mm) {
            return static_cast<float>(point_mm[axis] - points_mm.front()[axis]);
        });
        packed["offsets_mm"].push_back(pack_rounded(along_mm, 2));
    }
    return packed;
}

template <class To, class From>
std::vector<To> at_slots(std::span<const From> values, const std::vector<Slot>& slots) {
    std::vector<To> picked(slots.size());
    std::ranges::transform(slots, picked.begin(), [&](Slot slot) { return values[slot]; });
    return picked;
}

constexpr std::string_view page_folder = "src/render/report/page/";

std::string join_page_files(std::string_view extension) {
    std::string text;
    for (const EmbeddedFile& file : embedded_files()) {
        if (file.path.starts_with(page_folder) && file.path.ends_with(extension)) text += file.content;
    }
    return text;
}

/// Without a `<`, no text can end its element or open a comment.
std::string json_for_script(const PageData& data) {
    const std::string json = data.dump(-1, ' ', false, PageData::error_handler_t::replace);
    std::string safe;
    safe.reserve(json.size());
    std::size_t done = 0;
    for (std::size_t next = 0; (next = json.find('<', done)) != std::string::npos; done = next + 1)
        safe.append(json, done, next - done).append("\\u003c");
    safe.append(json, done);
    return safe;
}

}  // namespace

PackedScene::PackedScene(const Scene& scene, std::span<const std::uint8_t> is_bath)
    : slots_(scene.slots),
      data_({{"nodes", scene.slots.size()},
             {"is_thinned", scene.is_thinned},
             {"films", PageData::array()},
             {"maps", PageData::array()}}) {
    if (const auto& lattice = scene.lattice) {
        data_["lattice"] = {{"dimension", lattice->dimension},
                            {"size", lattice->size},
                            {"bounds_mm", lattice->bounds_mm},
                            {"cells", pack_integers(lattice->cells)}};
        if (!lattice->scar_cells.empty()) data_["lattice"]["scar_cells"] = pack_integers(lattice->scar_cells);
    }
    if (!scene.points_mm.empty()) data_["points"] = pack_points(scene.points_mm);
    if (!scene.triangles.empty()) data_["triangles"] = pack_integers(scene.triangles);
    if (!scene.lines.empty()) data_["lines"] = pack_integers(scene.lines);
    if (!scene.radii_mm.empty()) data_["radii_mm"] = pack_rounded(scene.radii_mm, 1);
    if (!is_bath.empty()) data_["bath"] = pack_integers(at_slots<int>(is_bath, slots_));
}

void PackedScene::add_maps(std::span<const NodeField> maps) {
    std::vector<PageData> packed(maps.size());
    parallel_ranges(std::ssize(maps), 1, [&](std::int64_t map, std::int64_t) {
        packed[map] = pack_rounded(at_slots<float>(std::span(maps[map].values), slots_), 2);
    });
    for (auto frame = packed.begin(); const NodeField& map : maps) {
        PageData& own = data_["maps"].emplace_back(PageData{{"name", map.name}});
        own["frames"].push_back(std::move(*frame++));
    }
}

void PackedScene::add_film(const std::string& name, std::span<const double> times_ms,
                           std::span<const std::vector<float>> frames, std::size_t most_bytes) {
    std::vector<PageData> packed(frames.size());
    parallel_ranges(std::ssize(frames), 1, [&](std::int64_t frame, std::int64_t) {
        packed[frame] = pack_rounded(frames[frame], 1);
    });
    std::size_t bytes = 0;
    for (const PageData& frame : packed) bytes += frame["data"].get_ref<const std::string&>().size();
    const std::size_t stride = 1 + bytes / most_bytes;
    PageData film = {{"name", name}};
    for (std::size_t frame = 0; frame < packed.size(); ++frame) {
        if (frame % stride != 0 && frame + 1 != packed.size()) continue;
        film["times_ms"].push_back(times_ms[frame]);
        film["frames"].push_back(std::move(packed[frame]));
    }
    data_["films"].push_back(std::move(film));
}

std::string PackedScene::text() const { return json_for_script(data_); }

void write_report_page(const std::filesystem::path& html, const PageData& data, std::string_view scene) {
    std::string json = json_for_script(data);
    if (!scene.empty()) json.insert(json.size() - 1, fmt::format(",\"scene\":{}", scene));
    // The page's policy admits only the style and the script with this number, which no input can foresee.
    std::random_device random;
    const std::string nonce = fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
    write_file_atomically(html,
                          fmt::format(fmt::runtime(join_page_files(".html")), fmt::arg("nonce", nonce),
                                      fmt::arg("style", join_page_files(".css")),
                                      fmt::arg("script", join_page_files(".js")), fmt::arg("data", json)));
}

}  // namespace tecido
