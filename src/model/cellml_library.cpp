#include "model/cellml_library.hpp"

#include <cmath>

#include "base/files.hpp"

namespace tecido {

namespace {

/// Undoes a link's %20 escapes.
std::string decode_link(std::string link) {
    for (std::size_t at = 0; (at = link.find('%', at)) != std::string::npos && at + 2 < link.size(); ++at) {
        const std::string digits = link.substr(at + 1, 2);
        if (digits.find_first_not_of("0123456789abcdefABCDEF") != std::string::npos) continue;
        link.replace(at, 3, 1, static_cast<char>(std::stoi(digits, nullptr, 16)));
    }
    return link;
}

}  // namespace

const CellmlDocument& CellmlLibrary::imported(const CellmlDocument& from, pugi::xml_node import) {
    const std::string link = attribute(import, "href");
    if (link.find(':') < link.find('/') || link.starts_with("//")) {
        throw InputError(
            from.place(import),
            "the import of \"{}\" is remote, and tecido opens no address. Save that file beside this "
            "one and import it by its name.",
            link);
    }
    const std::string path =
        (std::filesystem::path(from.file()).parent_path() / decode_link(link)).lexically_normal().string();
    std::unique_ptr<CellmlDocument>& document = documents_[path];
    if (!document)
        document = std::make_unique<CellmlDocument>(read_text_file(path, from.place(import)), path);
    return *document;
}

Unit CellmlLibrary::unit(const CellmlDocument& document, pugi::xml_node user, const std::string& name,
                         int depth) {
    if (depth > deepest_reference) {
        throw InputError(
            document.place(user),
            "the units \"{}\" are defined by themselves, or through over {} others. Break the circle.", name,
            deepest_reference);
    }
    if (const pugi::xml_node definition = document.find_units(user, name))
        return define_unit(document, definition, depth);
    if (const std::optional<Unit> standard = find_unit(name)) return *standard;
    throw InputError(document.place(user),
                     "the units \"{}\" are not defined. Add a <units> element for them.", name);
}

Unit CellmlLibrary::define_unit(const CellmlDocument& document, pugi::xml_node definition, int depth) {
    if (const auto known = units_.find(definition); known != units_.end()) return known->second;
    if (local_name(definition.parent()) == "import") {
        const CellmlDocument& origin = imported(document, definition.parent());
        return units_[definition] =
                   unit(origin, origin.root(), attribute(definition, "units_ref"), depth + 1);
    }
    Unit product;
    const std::vector<pugi::xml_node> factors = children(definition, "unit");
    for (const pugi::xml_node factor : factors) {
        const auto number = [&](std::string_view key, double fallback) {
            const std::string text = attribute(factor, key);
            if (text.empty()) return fallback;
            if (const std::optional<double> value = parse_number(text)) return *value;
            throw InputError(document.place(factor), "the {} \"{}\" is not valid. Give a number.", key, text);
        };
        const std::optional<int> named_prefix = find_prefix(attribute(factor, "prefix"));
        const double prefix = std::pow(10.0, named_prefix ? *named_prefix : number("prefix", 0));
        const double exponent = number("exponent", 1);
        const Unit base = unit(document, factor, attribute(factor, "units"), depth + 1);
        product = product * base.scaled(prefix).power(exponent).scaled(number("multiplier", 1));
        // CellML 1.x adds the offset in the new unit: celsius is kelvin with an offset of -273.15.
        if (factors.size() == 1 && exponent == 1)
            product.offset = base.offset - number("offset", 0) * product.scale;
    }
    if (!std::isnormal(product.scale)) {
        throw InputError(
            document.place(definition),
            "the units \"{}\" are zero or infinite in size. Correct the multiplier, prefix or exponent.",
            attribute(definition, "name"));
    }
    return units_[definition] = product;
}

}  // namespace tecido
