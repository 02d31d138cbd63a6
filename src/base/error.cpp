#include "base/error.hpp"

namespace tecido {

std::string Place::text() const {
    std::string result = file;
    if (line > 0) result += fmt::format(":{}", line);
    if (!key.empty()) result += (result.empty() ? "" : ": ") + key;
    return result;
}

std::string InputError::compose(const Place& place, fmt::string_view format, fmt::format_args args) {
    const std::string prefix = place.text();
    return prefix + (prefix.empty() ? "" : ": ") + fmt::vformat(format, args);
}

}  // namespace tecido
