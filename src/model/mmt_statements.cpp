#include "model/mmt_statements.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"

namespace tecido {

namespace {

constexpr std::string_view quotes = R"(""")";

std::size_t line_end(std::string_view text, std::size_t from) {
    return std::min(text.find('\n', from), text.size());
}

/// The rest of a line, less any comment and outer blanks.
std::string_view rest_of_line(std::string_view text, std::size_t from) {
    if (from >= text.size()) return {};
    return trim(text.substr(from, text.find_first_of("#\n", from) - from));
}

/// The end of a line, or of the last of the comment lines that follow it.
std::size_t end_of_comments(std::string_view text, std::size_t from) {
    for (std::size_t end = line_end(text, from);; end = line_end(text, end + 1)) {
        const std::size_t next = text.find_first_not_of(" \t", end + 1);
        if (next == std::string_view::npos || text[next] != '#') return end;
    }
}

std::size_t closing_quotes(std::string_view source, std::size_t from, const Place& place) {
    const std::size_t end = source.find(quotes, from);
    if (end != std::string_view::npos) return end;
    throw InputError(place, "a text that opens with {0} is never closed. Add the closing {0}.", quotes);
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
        if (letter != '\\') continue;
        const std::size_t next = text.find_first_not_of(" \t\r", at + 1);
        if (next != std::string_view::npos && (text[next] == '\n' || text[next] == '#'))
            at = end_of_comments(text, at);
    }
    if (depth > 0) throw InputError(place, "a \"(\" in this statement is never closed. Add the \")\".");
    return text.size();
}

/// Reads the text after the colon at `colon`, and returns where it ends.
std::size_t read_text(std::string_view source, std::size_t colon, MmtStatement& statement,
                      const Place& place) {
    statement.has_text = true;
    std::string_view line = rest_of_line(source, colon + 1);
    // The first quotes may follow a namespace, as in `sbml:notes: """`.
    if (const std::size_t opening = line.find(quotes); opening != std::string_view::npos) {
        const std::string_view before = trim(line.substr(0, opening));
        if (before.empty() || before.ends_with(':')) {
            const std::size_t first = source.find(quotes, colon) + quotes.size();
            const std::size_t end = closing_quotes(source, first, place);
            statement.text = trim(source.substr(first, end - first));
            return end;
        }
    }
    std::size_t end = colon;
    for (; line.ends_with('\\'); line = rest_of_line(source, end)) {
        statement.text += line.substr(0, line.size() - 1);
        end = std::min(end_of_comments(source, end) + 1, source.size());
    }
    statement.text += line;
    return end;
}

}  // namespace

std::vector<MmtStatement> split_mmt_statements(std::string_view source, const std::string& file) {
    const LineIndex lines(source);
    std::vector<MmtStatement> statements;
    for (std::size_t at = 0; at < source.size(); at = line_end(source, at) + 1) {
        // Quotes in the first column open a block comment.
        if (source.substr(at).starts_with(quotes))
            at = closing_quotes(source, at + quotes.size(), {file, lines.line_at(at)}) + quotes.size();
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
