#include "base/files.hpp"
#include "base/refused.hpp"
#include "base/text.hpp"

namespace tecido {
namespace {

namespace fs = std::filesystem;

TEST(Text, TrimsSplitsAndJoins) {
    EXPECT_EQ(trim(" \t a b\r\n"), "a b");
    EXPECT_EQ(trim(" \n"), "");
    EXPECT_EQ(lower_case("I_Na \u00B5"), "i_na \u00B5");
    EXPECT_EQ(split("a,,b,", ','), (std::vector<std::string_view>{"a", "", "b", ""}));
    EXPECT_EQ(join({"", "a", "b"}, "/"), "/a/b");
    EXPECT_EQ(join({}), "");
}

TEST(Text, ReadsFiniteNumbersOnly) {
    EXPECT_EQ(parse_number(" +1.5e3 "), 1500);
    EXPECT_EQ(parse_number("-.5"), -0.5);
    EXPECT_EQ(parse_number("1e-400"), 0);
    for (const char* text : {"", "+", "+-1", "1 2", "1e", "0x10", "nan", "inf", "1e400"})
        EXPECT_FALSE(parse_number(text)) << text;
    std::string_view rest = "2.5ms";
    EXPECT_EQ(take_number(rest), 2.5);
    EXPECT_EQ(rest, "ms");
}

TEST(Text, SuggestsOnlyWhatIsClose) {
    const std::vector<std::string> keys = {"spacing", "size", "x"};
    EXPECT_EQ(nearest_word("Spaceing", keys), "spacing");
    EXPECT_EQ(nearest_word("szie", keys), "size");
    EXPECT_FALSE(nearest_word("y", keys));
    EXPECT_EQ(suggestion("sise", keys, "Remove it."), "Did you mean \"size\"?");
    EXPECT_EQ(suggestion("colour", keys, "Remove it."), "Remove it.");
}

TEST(Text, CountsLinesFromOne) {
    const LineIndex lines("ab\n\ncd");
    EXPECT_EQ(lines.line_at(0), 1);
    EXPECT_EQ(lines.line_at(2), 1);
    EXPECT_EQ(lines.line_at(3), 2);
    EXPECT_EQ(lines.line_at(5), 3);
}

TEST(Text, FormatsSizes) {
    EXPECT_EQ(format_count(999), "999");
    EXPECT_EQ(format_count(1234567), "1,234,567");
    EXPECT_EQ(format_count(-123), "-123");
    EXPECT_EQ(format_bytes(999), "999 bytes");
    EXPECT_EQ(format_bytes(999'600), "1 MB");
    EXPECT_EQ(format_bytes(1.234e9), "1.23 GB");
}

TEST(Files, AreReadWithoutTheirByteOrderMark) {
    const TemporaryFolder folder;
    write_file_atomically(folder.path() / "a", "\xEF\xBB\xBFtext\r\n");
    EXPECT_EQ(read_text_file(folder.path() / "a"), "text\r\n");
}

TEST(Files, ThatCannotBeTextAreRefused) {
    const TemporaryFolder folder;
    const fs::path path = folder.path() / "a";
    EXPECT_REFUSED(read_text_file(path, {"case.toml", 3}), "case.toml:3", "there is no file");
    EXPECT_REFUSED(read_text_file(folder.path()), "not a regular file");
    write_file_atomically(path, "\xFF\xFEx");
    EXPECT_REFUSED(read_text_file(path), "UTF-16");
    fs::resize_file(path, 257U << 20U);
    EXPECT_REFUSED(read_text_file(path), "256 MiB");
}

TEST(Files, AppearOnlyWhenCommitted) {
    const TemporaryFolder folder;
    const fs::path path = folder.path() / "a";
    AtomicFile(path).write("abandoned");
    EXPECT_TRUE(fs::is_empty(folder.path()));

    AtomicFile file(path);
    file.write("..-body");
    file.write_at(0, "ok");
    EXPECT_EQ(file.size(), 7U);
    EXPECT_FALSE(fs::exists(path));
    file.commit();
    EXPECT_EQ(read_text_file(path), "ok-body");
    EXPECT_THROW(write_file_atomically(folder.path() / "missing" / "a", ""), RunError);
}

TEST(Files, TemporaryFolderIsPrivateAndRemoved) {
    fs::path path;
    {
        const TemporaryFolder folder;
        path = folder.path();
        write_file_atomically(path / "a", "x");
        EXPECT_EQ(fs::status(path).permissions(), fs::perms::owner_all);
    }
    EXPECT_FALSE(fs::exists(path));
}

}  // namespace
}  // namespace tecido
