#include "app/examples.hpp"

#include <map>

#include "base/embedded.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace tecido {

namespace {

std::map<std::string, std::string_view> examples() {
    std::map<std::string, std::string_view> found;
    for (const EmbeddedFile& file : embedded_files()) {
        if (file.path.starts_with("examples/") && file.path.ends_with(".toml"))
            found[std::filesystem::path(file.path).stem()] = file.content;
    }
    return found;
}

}  // namespace

std::string_view example_text(const std::string& name) {
    std::vector<std::string> names;
    for (const auto& [known, text] : examples()) {
        if (known == name) return text;
        names.push_back(known);
    }
    throw InputError({}, "there is no example \"{}\". {}", name,
                     suggestion(name, names, "Choose from " + join(names) + "."));
}

std::string_view example_command(const std::string& name) {
    constexpr std::string_view lead_in = "A study for `tecido ";
    const std::string_view text = example_text(name);
    const std::size_t at = text.find(lead_in);
    return at == std::string_view::npos ? "run" : split(text.substr(at + lead_in.size()), '`')[0];
}

std::string describe_examples() {
    std::string lines;
    // An example's first line is a comment that says what it shows.
    for (const auto& [name, text] : examples())
        lines += fmt::format("{:<20} {}\n", name, trim(split(text, '\n')[0].substr(1)));
    return lines;
}

std::vector<std::filesystem::path> write_example(const std::string& name, const std::filesystem::path& file) {
    const std::string_view text = example_text(name);
    const auto exists = [](const std::filesystem::path& path) {
        std::error_code ignored;
        return std::filesystem::exists(std::filesystem::symlink_status(path, ignored));
    };
    if (exists(file))
        throw InputError({file.string()}, "this file exists. Name another with --out, or remove it.");
    write_file_atomically(file, text);
    std::vector<std::filesystem::path> companions;
    for (const EmbeddedFile& other : embedded_files()) {
        const std::filesystem::path other_name = std::filesystem::path(other.path).filename();
        const std::filesystem::path beside = file.parent_path() / other_name;
        if (!other.path.starts_with("examples/") || other.content == text ||
            text.find(other_name.string()) == std::string_view::npos || exists(beside))
            continue;
        write_file_atomically(beside, other.content);
        companions.push_back(beside);
    }
    return companions;
}

}  // namespace tecido
