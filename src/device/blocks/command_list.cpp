#include "device/blocks/command_list.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <stdexcept>
#include <utility>

namespace tecido {

bool CommandList::add(int kernel, std::span<const std::byte> arguments, int first, int items) {
    using kernel::CommandWord;
    using kernel::window_words;
    constexpr int most_words = 512;
    const int words = static_cast<int>((arguments.size() + sizeof(CommandWord) - 1) / sizeof(CommandWord));
    if (words > most_words) throw std::length_error("the arguments of a kernel");
    // A window keeps room for its end.
    if (used_ % window_words + kernel::command_words(words) >= window_words) {
        if (used_ + window_words >= room_.size()) return false;
        room_[used_] = 0;
        used_ += window_words - used_ % window_words;
    }
    if (kernel >= std::ssize(places_)) places_.resize(kernel + 1, -1);
    const bool is_first = places_[kernel] < 0;
    if (is_first) {
        if (std::ssize(arguments_) + words >= kernel::argument_words) return false;
        places_[kernel] = static_cast<int>(arguments_.size());
        arguments_.resize(arguments_.size() + std::size_t{2} * ((words + 1) / 2));
    }

    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): only what is written is read
    std::array<unsigned short, most_words + 4> places;
    const int place = places_[kernel];
    CommandWord* const known = &arguments_[place];
    CommandWord* const values = &room_[used_ + 2];
    int changes = 0;
    const auto compare = [&](int at, std::size_t bytes) {
        CommandWord given = 0;
        std::memcpy(&given, &arguments[at * sizeof given], bytes);
        if (given == known[at] && !is_first) return;
        values[changes] = known[at] = given;
        places[changes++] = place + at;
    };
    // Most words stay as they were, so they are first compared in groups.
    constexpr int group = 4;
    const int whole_words = static_cast<int>(arguments.size() / sizeof(CommandWord));
    for (int at = 0; at < whole_words; at += group) {
        if (!is_first && at + group <= whole_words &&
            std::memcmp(&arguments[at * sizeof(CommandWord)], known + at, group * sizeof(CommandWord)) == 0)
            continue;
        for (int word = at; word < std::min(at + group, whole_words); ++word)
            compare(word, sizeof(CommandWord));
    }
    if (whole_words < words) compare(whole_words, arguments.size() % sizeof(CommandWord));
    std::memcpy(values + changes, places.data(), changes * sizeof(places[0]));
    const kernel::BlockCommand command{kernel, static_cast<unsigned short>(place),
                                       static_cast<unsigned short>(changes), first, items};
    std::memcpy(&room_[used_], &command, sizeof command);
    used_ += kernel::command_words(changes);
    return true;
}

int CommandList::close() {
    room_[used_] = 0;
    arguments_.clear();
    places_.clear();
    return static_cast<int>((std::exchange(used_, 0) + kernel::window_words - 1) / kernel::window_words);
}

}  // namespace tecido
