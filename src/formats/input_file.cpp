#include "formats/input_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "base/inputs.hpp"
#include "base/typed_text.hpp"

namespace tecido {

namespace {

bool is_blank(char letter) { return letter == ' ' || letter == '\t' || letter == '\r'; }

bool ends_word(char letter) { return is_blank(letter) || letter == '\n'; }

/// The length of the first word of `text` if it is a number, and otherwise 0. Finding the word's end
/// beforehand would read every byte twice.
template <class Number>
std::size_t parse_word(std::string_view text, Number& value) {
    const bool has_plus = text.starts_with('+') && !text.starts_with("+-");
    const auto [end, error] = std::from_chars(text.data() + has_plus, text.data() + text.size(), value);
    const auto length = static_cast<std::size_t>(end - text.data());
    return error == std::errc() && (length == text.size() || ends_word(*end)) ? length : 0;
}

}  // namespace

std::string printable_word(std::string_view word) {
    std::string shown(word.substr(0, 40));
    std::ranges::replace_if(shown, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
    return shown;
}

InputFile::InputFile(const std::filesystem::path& path, const Place& named_at) : name_(path.string()) {
    // Without O_NONBLOCK, opening a pipe would wait for ever.
    const int descriptor = open(locate_input(path).c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status = {};
    if (descriptor < 0 || fstat(descriptor, &status) != 0) {
        const std::string cause = std::generic_category().message(errno);
        throw InputError(
            named_at, "cannot read {}: {}. {}", name_, cause,
            path_remedy(
                path,
                "Check the path, which is relative to the case file, or after --set to the working folder."));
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
    note_input(path, named_at, bytes_);
    refuse_foreign_file(bytes_, name_);
    if (bytes_.starts_with("\xEF\xBB\xBF")) bytes_.remove_prefix(3);
    // XML does not care how its lines end.
    if (!bytes_.starts_with('<') && has_bare_returns(bytes_))
        throw InputError({name_}, "its lines end in CR alone. Save it with LF or CR LF.");
}

Place InputFile::place_at(std::size_t offset) const {
    // The end of the file belongs to its last line.
    const std::string_view before = bytes_.substr(0, std::min(offset, bytes_.size() - 1));
    return {name_, static_cast<int>(std::min<std::int64_t>(1 + std::ranges::count(before, '\n'),
                                                           std::numeric_limits<int>::max()))};
}

bool InputFile::skip_to_word() {
    while (next_ < bytes_.size() && ends_word(bytes_[next_])) ++next_;
    return next_ < bytes_.size();
}

bool InputFile::at_line_end() {
    while (next_ < bytes_.size() && is_blank(bytes_[next_])) ++next_;
    return next_ == bytes_.size() || bytes_[next_] == '\n';
}

std::string_view InputFile::word() {
    at_line_end();
    const std::size_t first = next_;
    while (next_ < bytes_.size() && !ends_word(bytes_[next_])) ++next_;
    return bytes_.substr(first, next_ - first);
}

std::string_view InputFile::peek_word() {
    const std::string_view text = word();
    next_ -= text.size();
    return text;
}

std::int64_t InputFile::words_left() {
    const std::size_t first = next_;
    std::int64_t count = 0;
    while (!word().empty()) ++count;
    next_ = first;
    return count;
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
    const std::string shown = printable_word(found);
    std::string_view remedy = "Correct it, or export the file again.";
    if (shown.find_first_of(",;") != std::string::npos)
        remedy = "Write decimals with a point, and separate values by blanks.";
    if (plain_signs(found.substr(0, 40)) != found.substr(0, 40))
        remedy = "It holds a no-break space or a typeset sign; type it again.";
    throw InputError(place(), "\"{}\" stands where {} should be. {}", shown, what, remedy);
}

double InputFile::any_number(std::string_view what) {
    at_line_end();
    double value = 0;
    const std::size_t length = parse_word(rest(), value);
    if (length == 0) refuse(word(), what);
    next_ += length;
    return value;
}

double InputFile::number(std::string_view what) {
    const std::size_t first = next_;
    const double value = any_number(what);
    if (!std::isfinite(value)) {
        next_ = first;
        refuse(word(), what);
    }
    return value;
}

std::int64_t InputFile::integer(std::string_view what, std::int64_t lowest, std::int64_t highest) {
    at_line_end();
    std::int64_t value = 0;
    std::size_t length = parse_word(rest(), value);
    if (length == 0) {
        double real = 0;
        length = parse_word(rest(), real);
        if (length == 0 || real != std::floor(real) || std::abs(real) > 1e18) refuse(word(), what);
        value = static_cast<std::int64_t>(real);
    }
    next_ += length;
    if (value < lowest || value > highest) {
        throw InputError(place(), "{} is out of range for {}. Give one from {} to {}.", value, what, lowest,
                         highest);
    }
    return value;
}

Place RecordFile::record_place(std::size_t at) const {
    return is_binary() ? Place{name(), 0, fmt::format("byte {}", at)} : place_at(at);
}

void RecordFile::begin_record(std::int64_t index, std::int64_t count, std::string_view what) {
    begin_record();
    // A dollar sign closes one of Gmsh's sections.
    if (rest().empty() || (!is_binary() && rest().front() == '$')) {
        throw InputError(
            record_place(),
            "the header announces {} {}, but only {} follow. Correct the count, or copy or export "
            "the file again.",
            count, what, index);
    }
}

void RecordFile::end_file(std::int64_t count, std::string_view what) {
    if (skip_to_word()) {
        throw InputError(
            record_place(),
            "the header announces {} {}, but more follow. Correct the count, or export the file again.",
            count, what);
    }
}

void RecordFile::refuse_binary(std::string_view found, std::size_t bytes, std::string_view what) const {
    throw InputError(record_place(offset() - bytes),
                     "{} stands where {} should be. Copy or export the file again.", found, what);
}

}  // namespace tecido
