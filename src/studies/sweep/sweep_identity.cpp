#include "studies/sweep/sweep_identity.hpp"

#include <algorithm>
#include <fstream>

#include "base/checksum.hpp"
#include "base/files.hpp"
#include "case/case_changes.hpp"
#include "case/section.hpp"
#include "formats/mesh_files.hpp"
#include "run/storage/output_folder.hpp"

namespace tecido {

namespace fs = std::filesystem;

namespace {

using Checksums = std::map<std::string, std::string>;

Setting settings_of(const Sweep& sweep, const CaseFile& source) {
    Setting given{.members = {{"case", source.settings}}};
    if (const std::optional<CaseFile> start = sweep.start_case()) given.members["start"] = start->settings;
    if (sweep.origin()) given.members["origin"] = Setting::of(sweep.origin()->checksum);
    return given;
}

/// An empty table if there is none.
Setting read_identity(const fs::path& folder) {
    const fs::path file = folder / identity_name;
    Setting stored = parse_settings(read_bytes(file), file);
    if (stored.members["format"].number > sweep_format)
        throw InputError({file.string()},
                         "this tecido reads sweeps of format {} and below. Install a newer one.",
                         sweep_format);
    return stored;
}

Checksums texts_of(const Setting& table) {
    Checksums texts;
    for (const auto& [key, member] : table.members) texts[key] = member.text;
    return texts;
}

/// As format 1 has it: of the file that a text may name, with the others of an openCARP mesh, or of the
/// summary of a run that it names. Empty if there is none.
std::string released_checksum(const fs::path& named) {
    std::set<fs::path> files = {named, named / "summary.json"};
    std::error_code ignored;
    if (kind_of_file(named) == FileKind::carp) {
        for (const fs::path& other : fs::directory_iterator(fs::absolute(named).parent_path(), ignored)) {
            const FileKind kind = kind_of_file(other);
            if ((other.stem() == named.stem() || other.stem() == named.filename()) &&
                (kind == FileKind::carp || kind == FileKind::carp_fibres))
                files.insert(named.parent_path() / other.filename());
        }
    }
    std::optional<std::uint32_t> sum;
    for (const fs::path& file : files) {
        if (!fs::is_regular_file(file, ignored)) continue;
        std::string block(1 << 20, 0);
        for (std::ifstream input(file, std::ios::binary); input;) {
            input.read(block.data(), std::ssize(block));
            sum = checksum_of(std::string_view(block).substr(0, input.gcount()), sum.value_or(0));
        }
    }
    return sum ? fmt::format("{:08x}", *sum) : "";
}

bool all_texts(const Setting& setting, const std::function<bool(const Setting&)>& holds) {
    return (setting.text.empty() || holds(setting)) &&
           std::ranges::all_of(setting.items, [&](const Setting& item) { return all_texts(item, holds); }) &&
           std::ranges::all_of(setting.members,
                               [&](const auto& member) { return all_texts(member.second, holds); });
}

}  // namespace

std::string format_identity(const Sweep& sweep, const CaseFile& source, const Provenance& inputs) {
    Setting given = settings_of(sweep, source);
    given.members["format"] = Setting::of(sweep_format);
    Setting& files = given.members["files"];
    for (const auto& [key, checksum] : inputs.checksums()) files.members[key] = Setting::of(checksum);
    return format_settings(given);
}

bool IdentityCheck::has_settings(Setting stored, const CaseFile& source) const {
    std::erase_if(stored.members, [](const auto& member) {
        return member.first != "case" && member.first != "start" && member.first != "origin";
    });
    return format_settings(stored) == format_settings(settings_of(sweep_, source));
}

bool IdentityCheck::means_the_same(const fs::path& folder, Setting stored, const CaseFile& source,
                                   const Sweep::Run* values) const {
    const std::optional<Setting>& branch = sweep_.branch_at();
    // Format 1 knows its files by their paths as they were written.
    if (stored.members["format"].number < 2 || stored.members.contains("start") != branch.has_value())
        return false;
    if (stored.members["origin"].text != sweep_.origin().value_or(Sweep::Origin()).checksum) return false;
    if (branch && as_positive(stored.members["start"].members["time"].members["end"], "ms") !=
                      as_positive(*branch, "ms"))
        return false;
    Setting ran = parse_settings(read_bytes(folder / saved_case_name), folder / saved_case_name);
    if (values != nullptr) sweep_.assign(*values, ran);
    return list_changes({.settings = write_out_definitions(ran)}, sweep_.read_inputs(source)).empty();
}

bool IdentityCheck::has_released_checksums(const Setting& stored, const CaseFile& source) {
    Checksums listed = texts_of(stored);
    return all_texts(settings_of(sweep_, source), [&](const Setting& text) {
        const auto [known, is_new] = released_checksums_.try_emplace(
            text.from_command_line ? fs::path(text.text) : source.file.parent_path() / text.text);
        if (is_new) known->second = released_checksum(known->first);
        return listed[text.text] == known->second;
    });
}

bool IdentityCheck::is_same(const fs::path& folder, const CaseFile& source, const Provenance& likely) {
    Setting stored = read_identity(folder);
    if (!has_settings(stored, source) && !means_the_same(folder, stored, source, nullptr)) return false;
    if (stored.members["format"].number == 1)
        return has_released_checksums(stored.members["checksums"], source);
    const Checksums files = texts_of(stored.members["files"]);
    return files == likely.checksums() || files == sweep_.read_inputs(source).checksums();
}

bool IdentityCheck::is_same_but_for_values(const fs::path& folder, const Provenance& of_first_run) {
    Setting stored = read_identity(folder);
    const Sweep::Run& first = sweep_.runs()[0];
    sweep_.assign(first, stored.members["case"]);
    if (const CaseFile source = sweep_.case_of(first);
        !has_settings(stored, source) && !means_the_same(folder, stored, source, &first))
        return false;
    const Checksums files = texts_of(stored.members["files"]);
    return std::ranges::all_of(of_first_run.checksums(), [&](const auto& file) {
        const bool is_varied = std::ranges::any_of(sweep_.axes(), [&](const SweepAxis& axis) {
            return (file.first + ".").starts_with(axis.key() + ".") ||
                   (axis.path[0] == "data" && file.first.starts_with("data."));
        });
        return is_varied || !files.contains(file.first) || files.at(file.first) == file.second;
    });
}

}  // namespace tecido
