#include "base/refused.hpp"
#include "model/load.hpp"

namespace tecido {
namespace {

TEST(OtherLanguages, AreRefusedByName) {
    EXPECT_REFUSED(parse_model("V; .nodal(); .external(Vm);\nIion; .nodal(); .external();\n", "a.txt"),
                   "EasyML");
    EXPECT_REFUSED(parse_model("diff_h = 1 - h;\nIion = h * V;\n", "a.model"), "a.model", "EasyML", "CellML");
    EXPECT_REFUSED(parse_model("states(\"Membrane\", V = -85)\ndV_dt = 0\n", "a.ode"), "gotran",
                   "ode2cellml");
}

}  // namespace
}  // namespace tecido
