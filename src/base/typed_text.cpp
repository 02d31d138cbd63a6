#include "base/typed_text.hpp"

#include <algorithm>
#include <array>
#include <locale>

#include "base/error.hpp"
#include "base/text.hpp"

namespace tecido {

std::size_t utf8_length(std::string_view text) {
    static const auto& utf8 =
        std::use_facet<std::codecvt<char32_t, char8_t, std::mbstate_t>>(std::locale::classic());
    std::mbstate_t state = {};
    const auto* first = reinterpret_cast<const char8_t*>(text.data());
    return utf8.length(state, first, first + text.size(), text.size());
}

std::string plain_signs(std::string_view text) {
    using Sign = std::pair<std::string_view, char>;
    // clang-format off
    constexpr std::array signs = std::to_array<Sign>({
        {"\u00A0", ' '}, {"\u2009", ' '}, {"\u202F", ' '},
        {"\u2212", '-'}, {"\u2013", '-'},
        {"\u00B7", '*'}, {"\u00D7", '*'}, {"\u2219", '*'}, {"\u22C5", '*'},
    });
    // clang-format on
    std::string plain;
    while (!text.empty()) {
        const auto* sign =
            std::ranges::find_if(signs, [&](const Sign& each) { return text.starts_with(each.first); });
        plain += sign == signs.end() ? text.front() : sign->second;
        text.remove_prefix(sign == signs.end() ? 1 : sign->first.size());
    }
    return plain;
}

void refuse_foreign_file(std::string_view bytes, const std::string& file) {
    if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF"))
        throw InputError({file}, "the file is in UTF-16. Save it as UTF-8.");
    if (bytes.starts_with("PK\x03\x04")) {
        throw InputError({file},
                         "the file is a workbook or a ZIP archive. Save the sheet as CSV, or unpack the "
                         "archive.");
    }
}

bool has_bare_returns(std::string_view bytes) {
    constexpr std::size_t none = std::string_view::npos;
    return bytes.find('\n') == none && bytes.find('\0') == none && trim(bytes).find('\r') != none;
}

std::string_view path_remedy(const std::filesystem::path& path, std::string_view otherwise) {
    // In TOML, the backslash of "data\new.pts" and its letter become one control character.
    if (path.native().find_first_of("\\\b\t\n\f\r") != std::string::npos)
        return "Separate folders with /, not with \\.";
    if (std::ranges::count(path, "~") > 0) return "Write the home folder in full, not as ~.";
    return otherwise;
}

}  // namespace tecido
