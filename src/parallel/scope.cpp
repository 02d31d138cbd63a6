#include "parallel/scope.hpp"

#include "base/log.hpp"
#include "base/text.hpp"

namespace tecido {

Slab<double> collect(Team& team, const Slab<double>& given, IndexRange wanted) {
    const auto all = team.all_gather(std::array{given.range(), wanted});
    std::vector<Slab<double>> pieces;
    pieces.reserve(team.size());
    for (int fellow = 0; fellow < team.size(); ++fellow) {
        const IndexRange out = given.range().within(all[fellow][1]);
        Slab<double>& in = pieces.emplace_back(wanted.within(all[fellow][0]));
        if (fellow == team.rank()) {
            std::ranges::copy(given.within(out), in.values.begin());
            continue;
        }
        if (!in.values.empty()) team.post_receive(fellow, std::as_writable_bytes(std::span(in.values)));
        if (!out.empty()) team.post_send(fellow, std::as_bytes(given.within(out)));
    }
    team.wait();
    Slab<double> sums(wanted);
    for (const Slab<double>& piece : pieces) {
        for (int at = piece.begin; at < piece.range().end; ++at) sums[at] += piece[at];
    }
    return sums;
}

void pass_on_warnings(Team& team) {
    const std::string own = team.is_leader() ? "" : join(take_warnings(), "\n");
    team.show_leader(std::vector(own.begin(), own.end()), [](std::span<const char> text) {
        for (const std::string_view line : split({text.data(), text.size()}, '\n')) {
            if (!line.empty()) warn(std::string(line));
        }
    });
}

}  // namespace tecido
