#include "base/inputs.hpp"

#include <algorithm>
#include <utility>

#include "base/checksum.hpp"

namespace tecido {

namespace fs = std::filesystem;

namespace {

thread_local InputLog* log_of_thread = nullptr;
thread_local InputCopies* copies_of_thread = nullptr;

}  // namespace

InputLog::InputLog() : outer_(std::exchange(log_of_thread, this)) {}

InputLog::~InputLog() { log_of_thread = outer_; }

InputCopies::InputCopies(fs::path folder, bool is_complete)
    : folder_(std::move(folder)), is_complete_(is_complete) {}

InputCopies* InputCopies::current() { return copies_of_thread; }

InputCopies::Scope::Scope(InputCopies* copies) : outer_(std::exchange(copies_of_thread, copies)) {}

InputCopies::Scope::~Scope() { copies_of_thread = outer_; }

fs::path InputCopies::locate(const fs::path& input) const {
    std::error_code error;
    // Reading a case makes its paths absolute, so a file goes by two names.
    const fs::path whole = fs::weakly_canonical(fs::absolute(input, error), error);
    fs::path copy =
        folder_ / fmt::format("{:016x}", std::hash<std::string>()((error ? input : whole).string()));
    const std::scoped_lock lock(copying_);
    if (is_complete_ || fs::exists(copy, error)) return copy;
    // The reader says what is wrong with anything but a file that can be read.
    if (!fs::is_regular_file(input, error)) return input;
    if (fs::copy_file(input, copy, error)) return copy;
    if (error == std::errc::permission_denied) return input;
    throw RunError("cannot copy {} to {}: {}.", input.string(), folder_.string(), error.message());
}

fs::path locate_input(const fs::path& path) {
    return copies_of_thread == nullptr ? path : copies_of_thread->locate(path);
}

bool input_exists(const fs::path& path) {
    std::error_code ignored;
    return fs::exists(fs::symlink_status(locate_input(path), ignored));
}

void note_input(const fs::path& path, const Place& named_at, std::string_view content) {
    if (log_of_thread == nullptr) return;
    log_of_thread->files.push_back({named_at.key, path, content.size(), checksum_of(content)});
}

}  // namespace tecido
