#include "case/case_file.hpp"

#include "base/files.hpp"
#include "case/case_sections.hpp"

namespace tecido {

CaseFile make_case_file(Setting settings, const std::filesystem::path& file,
                        const std::vector<std::string>& overrides) {
    for (const std::string& assignment : overrides) override_setting(settings, assignment);
    // The format decides which other keys there are, so it is checked first.
    const CaseRoot root(settings);
    const Setting& format = root.format.get(case_format);
    if (as_integer(format, 1, 1'000'000) > case_format) {
        throw InputError(format.place, "this tecido reads cases of format {} and below. Install a newer one.",
                         case_format);
    }
    root.physics.get("monodomain");
    const auto take_out = [&](const char* name) {
        const auto table = settings.members.extract(name);
        return table ? std::optional(std::move(table.mapped())) : std::nullopt;
    };
    std::optional<Setting> sweep = take_out("sweep");
    std::optional<Setting> fit = take_out("fit");
    std::optional<Setting> induction = take_out("induction");
    std::optional<Setting> trial = take_out("trial");
    return {file.stem(),      file,           std::move(settings),
            std::move(sweep), std::move(fit), std::move(induction),
            std::move(trial)};
}

CaseFile parse_case_file(std::string_view text, const std::filesystem::path& file,
                         const std::vector<std::string>& overrides) {
    return make_case_file(parse_settings(text, file), file, overrides);
}

CaseFile load_case_file(const std::filesystem::path& file, const std::vector<std::string>& overrides) {
    return parse_case_file(read_text_file(file), file, overrides);
}

}  // namespace tecido
