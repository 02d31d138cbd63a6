// The limits that docs/formats.md states.

#include "base/files.hpp"
#include "base/refused.hpp"
#include "fuzz/targets.hpp"
#include "model/load.hpp"

namespace tecido {
namespace {

void read(std::string_view target, const std::string& input) { find_fuzz_target(target)->run(input); }

std::string repeated(std::string_view text, int count) {
    std::string all;
    for (int done = 0; done < count; ++done) all += text;
    return all;
}

TEST(Limits, HoldForSurfacesGridsAndImages) {
    EXPECT_REFUSED(read("obj", "v 0 0 0\nf" + repeated(" 1", 501)), "surface.obj:2", "from 3 to 500");
    EXPECT_REFUSED(read("stl", std::string(80, 'a') + std::string("\0\0\0\x10", 4)), "268435456 facets");
    EXPECT_REFUSED(read("ply", "ply\nelement vertex 1\n" + repeated("property int a\n", 1001)),
                   "surface.ply:1003");
    EXPECT_REFUSED(read("tetgen", std::string("1 3 1001 0")), "mesh.node:1", "0 to 1000");
    EXPECT_REFUSED(read("xdmf", "<Xdmf><Domain>" + repeated("<Grid/>", 1001) + "</Domain></Xdmf>"),
                   "1000 grids");
    EXPECT_REFUSED(read("nrrd", "NRRD0004\ntype: uchar\nsizes:" + repeated(" 9999", 3) +
                                    "\nspacings: 1 1 1\nencoding: gzip\n\nshort"),
                   "ends within");
}

TEST(Limits, HoldForCases) {
    EXPECT_REFUSED(read("case", std::string((16 << 20) + 1, '\n')), "limit of 16 MiB");
    EXPECT_REFUSED(read("case", "\n" + repeated("'a,'.", 100'000) + "a = 1"), "case.toml:2", "32 parts");
    EXPECT_REFUSED(read("set", repeated("a.", 100'000) + "a=1"), "--set", "32 parts");
    EXPECT_REFUSED(read("case", std::string(1001, 'a') + " = 1"), "1000 letters");
    EXPECT_REFUSED(read("case", "a = " + repeated("[", 65) + repeated("]", 65)), "nest more than 64");
    EXPECT_REFUSED(read("case", "a = " + repeated("[", 100'000)), "nested value depth");
    const std::string level = "{" + repeated("a.", 30) + "a = [\n";
    EXPECT_REFUSED(read("case", "a = " + repeated(level, 120) + repeated("]}", 120)), "nest more than 64");
}

TEST(Limits, HoldForExpressionsAndTables) {
    EXPECT_REFUSED(read("expression", "max(" + repeated("x,", 1 << 19) + "x)"), "limit of 1 MiB");
    EXPECT_REFUSED(read("population", "a\n1" + std::string(1 << 20, ',')), "members.csv:2", "limit of 1 MiB");
    EXPECT_REFUSED(read("alg", "1" + std::string(1 << 20, ',')), "cells.alg:1", "limit of 1 MiB");
}

TEST(Limits, HoldForModels) {
    EXPECT_REFUSED(read("mmt", std::string((16 << 20) + 1, '#')), "limit of 16 MiB");
    EXPECT_REFUSED(read("mmt", "[[model]]\n[" + std::string(1001, 'c') + "]"), "model.mmt:2", "1000 letters");
    EXPECT_REFUSED(read("cellml", "<model><component name='" + std::string(1001, 'c') + "'/></model>"),
                   "1000 letters");
    EXPECT_REFUSED(read("cellml", std::string(4'000'001, '<')), "over 4,000,000 tags");
    std::string chain = "[[model]]\nc.V = 0\n[c]\ndot(V) = a0\na1000 = 1\n";
    for (int link = 0; link < 1000; ++link) chain += fmt::format("a{} = a{}\n", link, link + 1);
    EXPECT_REFUSED(read("mmt", chain), "c.V", "chain of over 1000 variables");
}

TEST(Limits, HoldForImportsThatDoubleAtEachLevel) {
    const TemporaryFolder folder;
    const auto write = [&](int level, const std::string& content) {
        OutputFile(folder.path() / std::to_string(level)).write("<model>" + content + "</model>");
    };
    constexpr int levels = 14;
    for (int level = 0; level < levels; ++level) {
        write(level, fmt::format("<import href='{}'><component name='a' component_ref='c'/>"
                                 "<component name='b' component_ref='c'/></import><component name='c'/>"
                                 "<encapsulation><component_ref component='c'><component_ref component='a'/>"
                                 "<component_ref component='b'/></component_ref></encapsulation>",
                                 level + 1));
    }
    write(levels, "<component name='c'><math>" + repeated("<pi/>", 10'000) + "</math></component>");
    EXPECT_REFUSED(load_model(folder.path() / "0"), "over 4,000,000 elements");
}

TEST(Limits, HoldForResults) {
    EXPECT_REFUSED(read("frames", "{\"units\":" + repeated("[", 100'000)), "summary.json",
                   "nest more than 64");
    EXPECT_REFUSED(read("maps-vti", std::string(4'000'001, '<')), "over 4,000,000 tags");
}

}  // namespace
}  // namespace tecido
