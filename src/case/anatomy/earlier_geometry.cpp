#include "base/files.hpp"
#include "case/anatomy/geometry.hpp"
#include "formats/file_record.hpp"
#include "formats/mesh_files.hpp"

namespace tecido {

std::optional<Setting> read_earlier_case(const CaseFile& source) {
    const std::optional<std::filesystem::path>& folder = source.earlier_folder();
    std::error_code ignored;
    if (!folder || !std::filesystem::exists(*folder / saved_case_name, ignored)) return std::nullopt;
    return parse_settings(read_bytes(*folder / saved_case_name), *folder / saved_case_name);
}

void keep_earlier_geometry(const SpatialRoot& root, const CaseFile& source) {
    if (!root.geometry || !Key(*root.geometry, "file")) return;
    std::optional<Setting> earlier = read_earlier_case(source);
    if (!earlier) return;
    std::error_code ignored;
    const FileKind kind = kind_of_file(read_path(*Key(*root.geometry, "file"), source.file.parent_path()));
    const bool keeps_elements = holds_mesh(kind) && !holds_image(kind) && !Key(*root.geometry, "spacing");
    if (!holds_image(kind) && !keeps_elements) return;
    const char* name = keeps_elements ? "weld" : "smooth";
    // The first release, whose folders have no record of their files, did neither.
    if (const Key saved(earlier->members["geometry"], name);
        saved || !std::filesystem::exists(source.earlier_folder().value() / record_name, ignored))
        Key(*root.geometry, name).get_flag(saved && saved->number != 0);
}

}  // namespace tecido
