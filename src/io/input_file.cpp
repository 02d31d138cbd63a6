#include "io/input_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

namespace tecido {

namespace {

bool is_blank(char letter) { return letter == ' ' || letter == '\t' || letter == '\r'; }

template <class Number>
bool parse_whole(std::string_view text, Number& value) {
    if (text.starts_with('+')) text.remove_prefix(1);
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    return error == std::errc() && end == text.data() + text.size();
}

}  // namespace

InputFile::InputFile(const std::filesystem::path& path, const Place& named_at) : name_(path.string()) {
    // Without O_NONBLOCK, opening a pipe would wait for ever.
    const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status = {};
    if (descriptor < 0 || fstat(descriptor, &status) != 0) {
        throw InputError(named_at, "cannot read {}: {}. Check the path, which is relative to the case file.",
                         name_, std::generic_category().message(errno));
    }
    const auto size = static_cast<std::size_t>(status.st_size);
    const bool has_content = S_ISREG(status.st_mode) && size > 0;
    void* memory = has_content ? mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0) : MAP_FAILED;
    close(descriptor);
    if (!has_content) {
        throw InputError(named_at, "{} is {}. Check the path.", name_,
                         S_ISREG(status.st_mode) ? "empty" : "not a file");
    }
    if (memory == MAP_FAILED) throw RunError("cannot map {} into memory.", name_);
    mapping_ = {static_cast<const char*>(memory), [memory, size](const char*) { munmap(memory, size); }};
    bytes_ = {mapping_.get(), size};
    if (bytes_.starts_with("\xEF\xBB\xBF")) bytes_.remove_prefix(3);
}

Place InputFile::place_at(std::size_t offset) const {
    // The end of the file belongs to its last line.
    const std::string_view before = bytes_.substr(0, std::min(offset, bytes_.size() - 1));
    return {name_, static_cast<int>(std::min<std::int64_t>(1 + std::ranges::count(before, '\n'),
                                                           std::numeric_limits<int>::max()))};
}

bool InputFile::skip_to_word() {
    while (next_ < bytes_.size() && (is_blank(bytes_[next_]) || bytes_[next_] == '\n')) ++next_;
    return next_ < bytes_.size();
}

bool InputFile::at_line_end() {
    while (next_ < bytes_.size() && is_blank(bytes_[next_])) ++next_;
    return next_ == bytes_.size() || bytes_[next_] == '\n';
}

std::string_view InputFile::word() {
    at_line_end();
    const std::size_t first = next_;
    while (next_ < bytes_.size() && !is_blank(bytes_[next_]) && bytes_[next_] != '\n') ++next_;
    return bytes_.substr(first, next_ - first);
}

std::string_view InputFile::line() {
    std::string_view text = rest().substr(0, rest().find('\n'));
    next_ = std::min(next_ + text.size() + 1, bytes_.size());
    if (text.ends_with('\r')) text.remove_suffix(1);
    return text;
}

std::string_view InputFile::take(std::uint64_t count, std::string_view what) {
    if (count > rest().size()) {
        throw InputError(place(), "{} need {} bytes, but only {} are left. Copy or export the file again.",
                         what, count, rest().size());
    }
    next_ += count;
    return bytes_.substr(next_ - count, count);
}

void InputFile::refuse(std::string_view found, std::string_view what) const {
    if (found.empty() && next_ == bytes_.size()) {
        throw InputError(place(), "the file ends where {} should be. Copy or export it again.", what);
    }
    if (found.empty()) throw InputError(place(), "the line ends where {} should be. Complete it.", what);
    std::string shown(found.substr(0, 40));
    std::ranges::replace_if(shown, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
    throw InputError(place(), "\"{}\" stands where {} should be. Correct it, or export the file again.", shown,
                     what);
}

double InputFile::any_number(std::string_view what) {
    const std::string_view text = word();
    double value = 0;
    if (!parse_whole(text, value)) refuse(text, what);
    return value;
}

double InputFile::number(std::string_view what) {
    const std::string_view text = word();
    double value = 0;
    if (!parse_whole(text, value) || !std::isfinite(value)) refuse(text, what);
    return value;
}

std::int64_t InputFile::integer(std::string_view what, std::int64_t lowest, std::int64_t highest) {
    const std::string_view text = word();
    std::int64_t value = 0;
    if (!parse_whole(text, value)) {
        double real = 0;
        if (!parse_whole(text, real) || real != std::floor(real) || std::abs(real) > 1e18) refuse(text, what);
        value = static_cast<std::int64_t>(real);
    }
    if (value < lowest || value > highest) {
        throw InputError(place(), "{} is out of range for {}. Give one from {} to {}.", value, what, lowest,
                         highest);
    }
    return value;
}

}  // namespace tecido
