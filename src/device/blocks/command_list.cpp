#include "device/blocks/command_list.hpp"

#include <array>
#include <cstring>
#include <utility>

namespace tecido {

bool CommandList::add(int kernel, std::span<const std::byte> arguments, int first, int items) {
    using kernel::CommandWord;
    using kernel::window_words;
    constexpr int most_words = 512;
    const int words = static_cast<int>((arguments.size() + sizeof(CommandWord) - 1) / sizeof(CommandWord));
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

    // NOLINTBEGIN(cppcoreguidelines-pro-type-member-init): only what is written is read
    std::array<CommandWord, most_words> given;
    std::array<unsigned short, most_words + 4> places;
    // NOLINTEND(cppcoreguidelines-pro-type-member-init)
    given.at(words - 1) = 0;
    std::memcpy(given.data(), arguments.data(), arguments.size());
    const int place = places_[kernel];
    CommandWord* const known = &arguments_[place];
    CommandWord* const values = &room_[used_ + 2];
    int changes = 0;
    for (int at = 0; at < words; ++at) {
        if (given[at] == known[at] && !is_first) continue;
        values[changes] = known[at] = given[at];
        places[changes++] = place + at;
    }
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
