#include <gmock/gmock.h>

#include "app/examples.hpp"
#include "app/solve_case.hpp"
#include "base/text.hpp"
#include "studies/induction/induction.hpp"
#include "studies/trial/trial.hpp"
#include "support/cases.hpp"

namespace tecido::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

class Cases : public ::testing::Test {
protected:
    std::string refusal_of(const Overrides& overrides, const std::string& text = cable_case) {
        return refusal([&] { static_cast<void>(space_.prepare(overrides, text)); });
    }

    std::unique_ptr<Device> device_ = open_device(DeviceChoice::cpu);
    Workspace space_{*device_};
};

TEST_F(Cases, BadInputIsRefusedWithItsPlaceAndARemedy) {
    const std::vector<std::pair<Overrides, std::vector<std::string>>> mistakes = {
        {{"tissue.conductivty=1 S/m"}, {"tissue.conductivty", "Did you mean \"conductivity\""}},
        {{"tisue.conductivity=1 S/m"}, {"Did you mean \"tissue\""}},
        {{"solver.tolerence=1e-6"}, {"solver", "no such key"}},
        {{"physics=monodomian"}, {"Did you mean \"monodomain\""}},
        {{"format=2"}, {"format", "newer"}},
        {{"geometry.spacing=0.1"}, {"geometry.spacing", "no unit", "0.1 mm"}},
        {{"geometry.spacing=0.1 ms"}, {"geometry.spacing", "a time", "a length"}},
        {{"geometry.spacing=0,1 mm"}, {"geometry.spacing", "point"}},
        {{"geometry.spacing=-1 mm"}, {"geometry.spacing", "not positive"}},
        {{"geometry.spacing=1 m"}, {"geometry.spacing", "smaller"}},
        {{R"(geometry.size=["1 m", "1 m", "1 m"])", "probes={}"},
         {"geometry.spacing", "memory", "Use a spacing"}},
        {{R"(geometry.size=["1e90 m", "1e90 m"])", "geometry.level_set=x - y", "probes={}"}, {"memory"}},
        {{"geometry.level_set=x + 1 [mm]"}, {"geometry.level_set", "no tissue"}},
        {{"geometry.level_set=x < 1 [mm]"}, {"geometry.level_set", "negative"}},
        {{"geometry.level_set=sqrt(x - 1 [mm])"}, {"geometry.level_set", "not a number", "(0.05, 0, 0) mm"}},
        {{"model.source=absent.cellml"}, {"model.source", "absent.cellml"}},
        {{"model.source=tentusscher2006-epo"}, {"Did you mean \"tentusscher2006-epi\""}},
        {{"model.voltage=Vm"}, {"model.voltage", "no variable"}},
        {{"model.parameters.tau_clos=1 ms"}, {"model.parameters.tau_clos", "Did you mean \"tau_close\""}},
        {{"model.parameters.tau_close=150"}, {"tau_close", "no unit"}},
        {{"model.parameters.tau_close=1 ms", "model.parameters.gate.tau_close=2 ms"}, {"also set"}},
        {{"model.parameters.stimulus.amplitude=1 A/F"}, {"no effect"}},
        {{R"(model.drug.d={concentration="1 nM", block.tau_in={ic50="1 mV"}})"}, {"ic50", "concentration"}},
        {{R"(model.drug.d={concentration="-1 nM", block.tau_in={ic50="1 nM"}})"},
         {"concentration", "negative"}},
        {{"prepace.beats=3", "prepace.tolerance=1e-3"}, {"prepace.tolerance", "not be used"}},
        {{"model.parameters.h=1"}, {"model.initial"}},
        {{"model.initial.tau_close=1 ms"}, {"model.parameters"}},
        {{"tissue.conductivity=0.1"}, {"tissue.conductivity", "no unit"}},
        {{"tissue.conductivity=0.1 S/n"}, {"tissue.conductivity", "no known unit"}},
        {{"tissue.conductivity=(x - 5 [mm]) * 1 [S/m/mm]"},
         {"tissue.conductivity", "negative at (0.05, 0, 0) mm"}},
        {{"tissue.capacitance=0 uF/cm^2"}, {"tissue.capacitance", "positive"}},
        {{R"(tissue.conductivity=["1 S/m", "1 S/m"])", "tissue.fibre=[0, 0, 0]"}, {"tissue.fibre", "zero"}},
        {{R"(tissue.conductivity=["1 S/m", "1 S/m", "1 S/m"])"}, {"tissue.sheet"}},
        {{R"(tissue.conductivity=["1 S/m", "1 S/m", "1 S/m"])", "tissue.sheet=[2, 0, 0]"},
         {"tissue.sheet", "along the fibre"}},
        {{"tissue.sheet=[0, 1, 0]"}, {"tissue.sheet", "not be used"}},
        {{R"(region.a={where=true, conductivity="1 S/m"})"}, {"Did you mean \"tissue.conductivity\""}},
        {{R"(region.a={where="x < 6 [mm]", model.scale.tau_in=2})",
          R"(region.b={where="x > 4 [mm]", model.scale.inward.tau_in=3})"},
         {"\"a\" and \"b\"", "inward.tau_in", "priority"}},
        {{"stimulus.s1.where=x < 1 [um]"}, {"stimulus.s1.where", "selects no node"}},
        {{"stimulus.s1.where=x < 1"}, {"stimulus.s1.where", "1.5 [mm]"}},
        {{"stimulus.s1.where=x"}, {"stimulus.s1.where", "not a condition"}},
        {{"stimulus.s1.where=x < (1 [mm]"}, {"stimulus.s1.where", "\")\""}},
        {{"stimulus.s1.current=1 nA"}, {"stimulus.s1.current", "A/F"}},
        {{"stimulus.s1.count=2"}, {"stimulus.s1.period", "missing"}},
        {{"stimulus.s1.interval=2 ms"}, {"stimulus.s1.interval", "not be used"}},
        {{"stimulus.s1.after=s1", "stimulus.s1.interval=1 ms"}, {"circle"}},
        {{"stimulus.current=1 A/F"}, {"needs a name"}},
        {{"time.step=1 s"}, {"time.step", "units"}},
        {{"time={}"}, {"time.end", "missing"}},
        {{"method.precision=single"}, {"method.precision", "\"mixed\", \"double\""}},
        {{"method.precision=double", "method.voltage_tables=on"}, {"method.voltage_tables", "not used"}},
        {{R"(probes.lost=["90 mm"])"}, {"probes.lost", "outside"}},
        {{R"(output.record=["Cai"])"}, {"output.record", "no variable \"Cai\""}},
        {{"time.end"}, {"--set", "KEY=VALUE"}},
        {{"time.end.unit=ms"}, {"time.end", "already has a value"}},
    };
    for (const auto& [overrides, words] : mistakes) {
        const std::string message = refusal_of(overrides);
        for (const std::string& word : words) EXPECT_THAT(message, HasSubstr(word)) << overrides[0];
    }
}

TEST_F(Cases, MistakesInTheFileGiveItsLine) {
    EXPECT_THAT(refusal_of({}, cable_case + "evry = \"1 ms\"\n"),
                AllOf(HasSubstr("test.toml:26: output.evry"), HasSubstr("\"every\"")));
    EXPECT_THAT(refusal_of({}, cable_case + "every = 1 ms\n"),
                AllOf(HasSubstr("test.toml:26"), HasSubstr("quotes")));
}

TEST_F(Cases, AnyCompatibleUnitGivesTheSameCase) {
    const double wanted_ms = activation_ms(space_.run({}), "far");
    const RunSummary summary = space_.run(
        {R"(geometry={size=["1 cm"], spacing="100 μm"})", "tissue.conductivity=1.4 mS/cm",
         "tissue.capacitance=0.01 F/m²", "tissue.surface_to_volume=0.14 /um", "define.edge=half * 2",
         "define.half=500 [um]", "stimulus.s1.where=x < edge", "time.end=0.04 s", "time.step=20 us"});
    EXPECT_NEAR(activation_ms(summary, "far"), wanted_ms, 1e-5);
}

TEST_F(Cases, WhatHasNoEffectIsWarnedOf) {
    const RunSummary summary = space_.run({"tissue.fibre=[0, 1, 0]", "region.nowhere.where=x < 0",
                                           R"(geometry.size=["10.02 mm"])", "stimulus.s1.start=1 s"});
    EXPECT_THAT(summary.warnings,
                ::testing::UnorderedElementsAre(HasSubstr("isotropic"), HasSubstr("selects no node"),
                                                HasSubstr("whole number"), HasSubstr("after the run ends")));
}

TEST_F(Cases, TheSavedCaseHasItsDefaultsAndRunsTheSameFromItsNewPlace) {
    space_.write("my módel.mmt", model_text("membrane.V = -80", "-leak * (V + 80)", "leak = 0 [1/ms]"));
    const std::string text = R"(model = {source = "my módel.mmt", parameters = {"membrane.leak" = "9 1/ms"}})"
                             "\n" +
                             cable_case.substr(0, cable_case.find("[model]")) +
                             cable_case.substr(cable_case.find("[tissue]"));
    space_.run({"model.parameters.membrane.leak=0.1 1/ms", "time.end=20 ms"}, text);
    const Columns first = space_.traces();
    EXPECT_THAT(read_text_file(space_.out() / "case.toml"),
                AllOf(HasSubstr("precision = \"mixed\""), HasSubstr("format = 1"), HasSubstr("0.1 1/ms")));
    run_case(PreparedTissue(read_tissue_case(load_case_file(space_.out() / "case.toml")), {*device_}),
             *device_, {.folder = space_.out(), .overwrite = true});
    EXPECT_EQ(space_.traces(), first);
    EXPECT_GT(first.at("near.V").back(), -79.9);
}

TEST_F(Cases, EveryExampleIsValid) {
    const std::string listing = describe_examples();
    const std::vector<std::string_view> lines = split(trim(listing), '\n');
    EXPECT_GE(lines.size(), 4U);
    const Overrides reduced = {"geometry.spacing=1 mm", "method.resolution=quick"};
    for (const std::string_view line : lines) {
        const std::string name(split(line, ' ')[0]);
        take_warnings();
        const TemporaryFolder folder;
        write_example(name, folder.path() / "case.toml");
        const CaseFile file =
            load_case_file(folder.path() / "case.toml",
                           is_in_list(name, "ablation ventricular-ecg segmentation") ? reduced : Overrides{});
        // One that needs another's results has a test of its own.
        if (file.settings.members.contains("data")) continue;
        EXPECT_THAT(file.induction ? check_induction(file, *device_)
                    : file.trial   ? check_trial(file, *device_)
                                   : physics_of(file).read(file).prepare({*device_})->describe(),
                    ::testing::HasSubstr("precision"));
        EXPECT_THAT(take_warnings(), ::testing::IsEmpty()) << name;
    }
}

TEST_F(Cases, TenTusscherInUniformTissueTakesAtMost160BytesANode) {
    const PreparedTissue prepared = space_.prepare({}, std::string(example_text("slab")));
    EXPECT_LE(prepared.device_bytes() / static_cast<double>(prepared.geometry().nodes()), 160);
}

}  // namespace
}  // namespace tecido::testing
