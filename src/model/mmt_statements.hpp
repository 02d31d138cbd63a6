#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tecido {

/// One statement of an `.mmt` file: a line and those that continue it.
struct MmtStatement {
    std::string_view code;  ///< up to any colon; may hold comments and line breaks
    std::string text;       ///< after the colon: a description or the value of a meta-datum
    bool has_text = false;
    int indent = 0;
    int line = 0;
};

/// Splits the model part of a file into statements. The protocol and the script are not read.
std::vector<MmtStatement> split_mmt_statements(std::string_view source, const std::string& file);

}  // namespace tecido
