#include "studies/absolute_paths.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "model/load.hpp"

namespace tecido {

namespace fs = std::filesystem;

namespace {

/// `name` is the last word of the setting's key.
void resolve_paths_under(Setting& setting, std::string_view name, const fs::path& folder,
                         std::span<const InputRecord> files) {
    for (Setting& item : setting.items) resolve_paths_under(item, name, folder, files);
    for (auto& [key, member] : setting.members)
        resolve_paths_under(member, split(key, '.').back(), folder, files);
    if (setting.text.empty() || is_builtin_model(setting.text)) return;
    const std::string path = setting.from_command_line ? fs::path(setting.text) : folder / setting.text;
    // The name of a run's folder, or of an openCARP mesh, is only the start of its files' paths.
    if (std::ranges::any_of(files, [&](const InputRecord& file) {
            return file.path.string().starts_with(path) && std::ranges::count(split(file.key, '.'), name) > 0;
        }))
        setting.text = fs::absolute(path).lexically_normal();
}

}  // namespace

void make_paths_absolute(Setting& root, const fs::path& folder, std::span<const InputRecord> files) {
    resolve_paths_under(root, "", folder, files);
}

}  // namespace tecido
