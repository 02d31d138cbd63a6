#pragma once

// Arrays as the page holds them; page/unpack.js reads them. An array is of unsigned codes, `width` bytes
// each. The difference from one code to the next is kept with its sign in the lowest bit. The lowest bytes
// of all come first, then the next, and the whole is deflated into `data`, in base 64.

#include <filesystem>
#include <nlohmann/json.hpp>
#include <span>
#include <string>
#include <string_view>

#include "formats/vtk/vtk_writer.hpp"
#include "render/report/scene.hpp"

namespace tecido {

using PageData = nlohmann::ordered_json;

std::string to_base64(std::string_view bytes);

/// None may be negative.
PageData pack_integers(std::span<const int> values);

/// Exactly: the codes are their bits.
PageData pack_floats(std::span<const float> values);

/// Rounded to 1 or 2 bytes. Code 0 is a value that is not finite; the others run evenly from `low` to `high`.
PageData pack_rounded(std::span<const float> values, int width);

/// A scene with fields on it, as the page holds them.
class PackedScene {
public:
    /// `is_bath` is by slot, or empty. A field that has no value in the bath is drawn without it.
    explicit PackedScene(const Scene& scene, std::span<const std::uint8_t> is_bath = {});

    /// Their values are by slot.
    void add_maps(std::span<const NodeField> maps);
    /// Each frame has a value for each shown node. If the frames take over `most_bytes`, they are thinned
    /// evenly.
    void add_film(const std::string& name, std::span<const double> times_ms,
                  std::span<const std::vector<float>> frames, std::size_t most_bytes);

    [[nodiscard]] const PageData& data() const { return data_; }
    /// As JSON that is safe within the page.
    [[nodiscard]] std::string text() const;

private:
    std::vector<Slot> slots_;
    PageData data_;
};

/// A CSV file of any length, in a bounded size. If its first heading is `time` or `time_UNIT` it gives
/// `columns` to plot, thinned so that peaks stay; otherwise its first `rows`, as text.
PageData pack_table(const std::filesystem::path& csv);

/// Writes the page of `page/` with its data, as one file that fetches nothing. All texts of the data stay
/// texts: they reach the page only as JSON, and its scripts never parse markup. `scene` is a PackedScene's
/// text, or empty.
void write_report_page(const std::filesystem::path& html, const PageData& data, std::string_view scene);

}  // namespace tecido
