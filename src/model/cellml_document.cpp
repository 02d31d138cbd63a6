#include "model/cellml_document.hpp"

#include <algorithm>

namespace tecido {

namespace {

constexpr int deepest_element = 400;
constexpr std::int64_t most_tags = 4'000'000;

/// Precedes the parser, which takes many times a tag's length for it.
std::string_view within_limit(std::string_view source, const std::string& file) {
    if (std::ranges::count(source, '<') <= most_tags) return source;
    throw InputError({file}, "the XML has over {} tags. Check that it is a model.", format_count(most_tags));
}

std::string_view without_prefix(std::string_view name) { return name.substr(name.find(':') + 1); }

std::string fragment(const std::string& link) { return link.substr(link.rfind('#') + 1); }

bool is_encapsulation(pugi::xml_node group) {
    return local_name(group) == "encapsulation" ||
           std::ranges::any_of(children(group, "relationship_ref"), [](pugi::xml_node relation) {
               return attribute(relation, "relationship") == "encapsulation";
           });
}

}  // namespace

std::string_view local_name(pugi::xml_node element) { return without_prefix(element.name()); }

std::string attribute(pugi::xml_node element, std::string_view name) {
    for (const pugi::xml_attribute each : element.attributes()) {
        if (without_prefix(each.name()) == name) return std::string(trim(each.value()));
    }
    return {};
}

std::vector<pugi::xml_node> children(pugi::xml_node element, std::string_view name) {
    std::vector<pugi::xml_node> found;
    for (const pugi::xml_node child : element.children()) {
        if (child.type() == pugi::node_element && (name.empty() || local_name(child) == name))
            found.push_back(child);
    }
    return found;
}

CellmlDocument::CellmlDocument(std::string_view source, std::string file)
    : file_(std::move(file)), lines_(within_limit(source, file_)) {
    const pugi::xml_parse_result parsed =
        xml_.load_buffer(source.data(), source.size(), pugi::parse_default, pugi::encoding_utf8);
    if (!parsed) {
        throw InputError({file_, lines_.line_at(parsed.offset)},
                         "the XML is not well formed ({}). Check that the file is whole.",
                         parsed.description());
    }
    if (local_name(root()) != "model") {
        throw InputError(place(root()),
                         "the file's root is <{}>, not CellML's <model>. Give a CellML or .mmt file.",
                         root().name());
    }
    index_annotations(root(), 0);
    index_definitions(root());
    for (const pugi::xml_node group : children(root())) {
        if (is_encapsulation(group)) index_hierarchy(group);
    }
}

Place CellmlDocument::place(pugi::xml_node element) const {
    return {file_, lines_.line_at(std::max<std::ptrdiff_t>(element.offset_debug(), 0))};
}

pugi::xml_node CellmlDocument::find(std::string_view kind, const std::string& name) const {
    const auto found = definitions_.find({std::string(kind), name});
    return found == definitions_.end() ? pugi::xml_node() : found->second;
}

pugi::xml_node CellmlDocument::find_units(pugi::xml_node user, const std::string& name) const {
    for (pugi::xml_node scope = user; !scope.empty(); scope = scope.parent()) {
        if (const auto found = local_units_.find({scope, name}); found != local_units_.end())
            return found->second;
    }
    return find("units", name);
}

std::vector<std::string> CellmlDocument::with_descendants(const std::string& component) const {
    std::vector<std::string> family = {component};
    std::set<std::string> seen = {component};
    for (std::size_t next = 0; next < family.size(); ++next) {
        const auto found = encapsulated_.find(family[next]);
        if (found == encapsulated_.end()) continue;
        for (const std::string& child : found->second) {
            if (seen.insert(child).second) family.push_back(child);
        }
    }
    return family;
}

std::set<std::string> CellmlDocument::annotations(pugi::xml_node variable) const {
    const std::string id = attribute(variable, "id");
    if (id.empty()) return {};
    const auto found = annotations_.find(id);
    std::set<std::string> terms = found == annotations_.end() ? std::set<std::string>{} : found->second;
    terms.insert(id);
    return terms;
}

void CellmlDocument::index_definitions(pugi::xml_node parent) {
    for (const pugi::xml_node element : children(parent)) {
        const std::string kind(local_name(element));
        if (kind == "import") index_definitions(element);
        if (kind != "units" && kind != "component") continue;
        const std::string name = attribute(element, "name");
        const bool is_new = definitions_.try_emplace({kind, name}, element).second;
        if (kind != "component") continue;
        if (!is_new)
            throw InputError(place(element), "the component \"{}\" is defined twice. Rename one.", name);
        components_.push_back(name);
        for (const pugi::xml_node local : children(element, "units"))
            local_units_.try_emplace({element, attribute(local, "name")}, local);
    }
}

void CellmlDocument::index_hierarchy(pugi::xml_node parent) {
    for (const pugi::xml_node child : children(parent, "component_ref")) {
        encapsulated_[attribute(parent, "component")].push_back(attribute(child, "component"));
        index_hierarchy(child);
    }
}

// This walk visits every element, so it also bounds the recursion of all later ones.
void CellmlDocument::index_annotations(pugi::xml_node element, int depth) {
    if (depth > deepest_element) {
        throw InputError(place(element),
                         "elements nest more than {} deep. Split the expression into variables.",
                         deepest_element);
    }
    if (local_name(element) == "is") {
        std::set<std::string>& terms = annotations_[fragment(attribute(element.parent(), "about"))];
        terms.insert(fragment(attribute(element, "resource")));
        for (const pugi::xml_node bag : children(element, "Bag")) {
            for (const pugi::xml_node item : children(bag))
                terms.insert(fragment(attribute(item, "resource")));
        }
        terms.erase("");
    }
    for (const pugi::xml_node child : children(element)) index_annotations(child, depth + 1);
}

}  // namespace tecido
