#include "io/tables/table_reader.hpp"

#include <gmock/gmock.h>

#include "base/files.hpp"

namespace tecido {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TextTable table_of(const std::string& text) {
    const TemporaryFolder folder;
    write_file_atomically(folder.path() / "t.csv", text);
    return {folder.path() / "t.csv", {}};
}

TEST(TextTable, ReadsATableHoweverItWasSaved) {
    for (const char* text :
         {"a,b\n0.5,2e3\n-1,4\n", "\xEF\xBB\xBF\"a\", b\r\n\r\n0.5 , 2000\r\n-1,4,\r\n,,\r\n",
          "My cells;\n\na;b\n0,5;2000\n# skipped\n-1;4", "a\tb\n0,5\t2E+03\n-1\t4\n",
          "a,b\r\"0,5\",2000\r-1,4"}) {
        const TextTable table = table_of(text);
        EXPECT_THAT(table.header(), ElementsAre("a", "b")) << text;
        EXPECT_THAT(table.numbers(0), ElementsAre(0.5, -1)) << text;
        EXPECT_THAT(table.numbers(1), ElementsAre(2000, 4)) << text;
    }
}

TEST(TextTable, RefusesWhatIsBrokenOrAmbiguousByItsLine) {
    for (const auto& mistake : {std::pair{"a,b\n1,2\n3\n", "t.csv:3"},
                                {"a\n0,5\n", "semicolons"},
                                {"1,2\n", "header"},
                                {"a,b\n", "no rows"},
                                {"a,b\n1,2\n,3\n", "t.csv:3: a"},
                                {"a;b\n1.234;0,5\n", "thousands"},
                                {"a,b\n\"1,234\",5\n", "thousands"}}) {
        EXPECT_THAT([&] { static_cast<void>(table_of(mistake.first).numbers(0)); },
                    ::testing::ThrowsMessage<InputError>(HasSubstr(mistake.second)));
    }
}

TEST(TextTable, KeepsQuotedSeparatorsAndEmptyLastFields) {
    EXPECT_THAT(table_of("a,b\n1,\n2,\"x, \"\"y\"\"\"\n").texts(1), ElementsAre("", "x, \"y\""));
}

}  // namespace
}  // namespace tecido
