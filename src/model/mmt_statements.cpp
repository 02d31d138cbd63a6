#include "model/mmt_statements.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"

namespace tecido {

namespace {

std::size_t line_end(std::string_view text, std::size_t from) {
    return std::min(text.find('\n', from), text.size());
}

/// Where the code that starts `text` ends: at a colon, a comment or a line's end, outside parentheses.
std::size_t code_end(std::string_view text, const Place& place) {
    int depth = 0;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const char letter = text[at];
        if (letter == '(') ++depth;
        if (letter == ')') --depth;
        if (depth <= 0 && (letter == '\n' || letter == ':' || letter == '#')) return at;
        if (letter == '#') at = line_end(text, at);
        if (letter == '\\' && trim(text.substr(at + 1, line_end(text, at) - at - 1)).empty())
            at = line_end(text, at);
    }
    if (depth > 0) throw InputError(place, "a \"(\" in this statement is never closed. Add the \")\".");
    return text.size();
}

/// Reads the text after the colon at `colon`, and returns where it ends.
std::size_t read_text(std::string_view source, std::size_t colon, MmtStatement& statement,
                      const Place& place) {
    constexpr std::string_view quotes = R"(""")";
    std::size_t end = line_end(source, colon);
    std::string_view text = source.substr(colon + 1, end - colon - 1);
    // The first quotes may follow a namespace, as in `sbml:notes: """`.
    if (const std::size_t opening = text.find(quotes); opening != std::string_view::npos) {
        const std::string_view before = trim(text.substr(0, opening));
        if (before.empty() || before.ends_with(':')) {
            const std::size_t first = colon + 1 + opening + quotes.size();
            end = source.find(quotes, first);
            if (end == std::string_view::npos) {
                throw InputError(place, "a text that opens with {0} is never closed. Add the closing {0}.",
                                 quotes);
            }
            text = source.substr(first, end - first);
        }
    }
    statement.has_text = true;
    statement.text = trim(text);
    return end;
}

}  // namespace

std::vector<MmtStatement> split_mmt_statements(std::string_view source, const std::string& file) {
    const LineIndex lines(source);
    std::vector<MmtStatement> statements;
    for (std::size_t at = 0; at < source.size(); at = line_end(source, at) + 1) {
        MmtStatement statement{.line = lines.line_at(at)};
        const Place place{file, statement.line};
        for (; at < source.size() && (source[at] == ' ' || source[at] == '\t'); ++at) {
            statement.indent += source[at] == '\t' ? 8 - statement.indent % 8 : 1;
        }
        const std::string_view rest = source.substr(at);
        if (rest.starts_with("[[protocol]]") || rest.starts_with("[[script]]")) break;
        const std::size_t length = code_end(rest, place);
        statement.code = trim(rest.substr(0, length));
        at += length;
        if (at < source.size() && source[at] == ':') at = read_text(source, at, statement, place);
        if (!statement.code.empty()) statements.push_back(std::move(statement));
    }
    return statements;
}

}  // namespace tecido
