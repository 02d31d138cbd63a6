#include "base/files.hpp"
#include "case/anatomy/geometry.hpp"
#include "formats/file_record.hpp"
#include "formats/mesh_files.hpp"

namespace tecido {

void keep_earlier_geometry(const SpatialRoot& root, const CaseFile& source) {
    const std::optional<std::filesystem::path>& folder =
        source.resumed_folder ? source.resumed_folder : source.sibling_folder;
    std::error_code ignored;
    if (!folder || !root.geometry || !Key(*root.geometry, "file") ||
        !std::filesystem::exists(*folder / saved_case_name, ignored))
        return;
    Setting earlier = parse_settings(read_bytes(*folder / saved_case_name), *folder / saved_case_name);
    const FileKind kind = kind_of_file(read_path(*Key(*root.geometry, "file"), source.file.parent_path()));
    const bool keeps_elements = holds_mesh(kind) && !holds_image(kind) && !Key(*root.geometry, "spacing");
    if (!holds_image(kind) && !keeps_elements) return;
    const char* name = keeps_elements ? "weld" : "smooth";
    // The first release, whose folders have no record of their files, did neither.
    if (const Key saved(earlier.members["geometry"], name);
        saved || !std::filesystem::exists(*folder / record_name, ignored))
        Key(*root.geometry, name).get_flag(saved && saved->number != 0);
}

}  // namespace tecido
