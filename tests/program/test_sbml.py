"""Models in SBML, against their exact solutions."""

import math

import pytest
from program import Program

MATH = '<math xmlns="http://www.w3.org/1998/Math/MathML">{}</math>'
TIME = '<csymbol definitionURL="http://www.sbml.org/sbml/symbols/time">t</csymbol>'


def apply(operator, *arguments):
    parts = (each if each.startswith("<") else f"<ci>{each}</ci>" for each in arguments)
    return f"<apply>{operator}{''.join(parts)}</apply>"


# A leaves a compartment of 2 litres, and gives two of B in one of 4 litres. Time is in minutes.
MODEL = f"""<?xml version="1.0" encoding="UTF-8"?>
<sbml xmlns="http://www.sbml.org/sbml/level2/version4" level="2" version="4"><model id="m">
<listOfFunctionDefinitions><functionDefinition id="law">
{MATH.format(f"<lambda><bvar><ci>p</ci></bvar><bvar><ci>q</ci></bvar>{apply('<times/>', 'p', 'q')}</lambda>")}
</functionDefinition></listOfFunctionDefinitions>
<listOfUnitDefinitions>
<unitDefinition id="time"><listOfUnits><unit kind="second" multiplier="60"/></listOfUnits></unitDefinition>
<unitDefinition id="substance"><listOfUnits><unit kind="mole" scale="-6"/></listOfUnits></unitDefinition>
</listOfUnitDefinitions>
<listOfCompartments><compartment id="small" size="2"/><compartment id="large" size="4"/></listOfCompartments>
<listOfSpecies>
<species id="A" compartment="small" initialAmount="6"/>
<species id="B" compartment="large" initialConcentration="0"/>
<species id="E" compartment="small" initialConcentration="1" boundaryCondition="true"/>
</listOfSpecies>
<listOfParameters>
<parameter id="k" value="99"/><parameter id="w" constant="false"/><parameter id="sum" constant="false"/>
</listOfParameters>
<listOfInitialAssignments><initialAssignment symbol="w">{MATH.format("<ci>sum</ci>")}</initialAssignment>
</listOfInitialAssignments>
<listOfRules>
<assignmentRule variable="sum">{MATH.format(apply("<plus/>", "A", "B"))}</assignmentRule>
<rateRule variable="w">{MATH.format(apply("<root/>", "<degree><cn>3</cn></degree>", TIME))}</rateRule>
</listOfRules>
<listOfReactions><reaction id="R">
<listOfReactants><speciesReference species="A"/><speciesReference species="E"/></listOfReactants>
<listOfProducts><speciesReference species="B" stoichiometry="2"/></listOfProducts>
<kineticLaw>{MATH.format(apply("<times/>", "small", "E", apply("<ci>law</ci>", "k", "A")))}
<listOfParameters><parameter id="k" value="0.5"/></listOfParameters></kineticLaw>
</reaction></listOfReactions>
</model></sbml>
"""
CASE = """
physics = "reaction-diffusion"
model.source = "model.xml"
time.end = "2 min"
output = { pictures = false, record = ["sum"] }
"""


def test_compartments_rules_functions_and_units_are_those_of_the_file(tecido):
    (tecido.folder / "model.xml").write_text(MODEL)
    summary = tecido.run_case(CASE).summary
    left = 3 * math.exp(-1)
    wanted = {"A": left, "B": 3 - left, "w": 3 + 0.75 * 2 ** (4 / 3), "sum": 3}
    assert summary["means"] == pytest.approx(wanted, rel=1e-4)
    assert summary["units"]["A"] == "uM"
    changed = tecido.run_case(CASE, {"model.parameters.R.k": 1, "species.A.initial": "1 mM"}).summary
    assert changed["means"]["A"] == pytest.approx(1000 * math.exp(-2), rel=1e-4)


def test_a_functions_arguments_may_share_their_names_with_what_is_passed(tmp_path):
    (tmp_path / "model.xml").write_text(MODEL.replace("<ci>q</ci>", "<ci>k</ci>"))
    assert Program(tmp_path).run_case(CASE).summary["means"]["A"] == pytest.approx(3 * math.exp(-1), rel=1e-4)


def test_an_empty_definition_of_a_unit_is_no_unit(tmp_path):
    (tmp_path / "model.xml").write_text(MODEL.replace('<unit kind="mole" scale="-6"/>', ""))
    assert Program(tmp_path).run_case(CASE).summary["means"]["A"] == pytest.approx(3 * math.exp(-1), rel=1e-4)


def test_a_model_that_moves_needs_a_geometry(tmp_path):
    (tmp_path / "model.xml").write_text(MODEL)
    assert "geometry" in Program(tmp_path).refusal(CASE, {"species.A.diffusion": "1 um^2/s"})


DELAY = '<csymbol definitionURL="http://www.sbml.org/sbml/symbols/delay">delay</csymbol>'
EVENT = f'<listOfEvents><event id="dose"><trigger>{MATH.format("<true/>")}</trigger></event></listOfEvents>'
ALGEBRAIC = f"<algebraicRule>{MATH.format('<ci>k</ci>')}</algebraicRule>"


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("</model>", f"{EVENT}</model>", ["events", "dose"]),
        ("</listOfRules>", f"{ALGEBRAIC}</listOfRules>", ["algebraic rules"]),
        ('<reaction id="R"', '<reaction id="R" fast="true"', ["fast reactions", "model.xml:25"]),
        ("<ci>sum</ci>", apply(DELAY, "A", "k"), ["delay"]),
        ("<ci>sum</ci>", "<ci>nothing</ci>", ["nothing"]),
        ("<ci>sum</ci>", "<ci>w</ci>", ["circle"]),
        (' initialAmount="6"', "", ["no initial value"]),
        ("</listOfSpecies>", "", ["not valid SBML"]),
    ],
)
def test_what_cannot_be_solved_is_refused_by_name(tmp_path, old, new, words):
    (tmp_path / "model.xml").write_text(MODEL.replace(old, new))
    message = Program(tmp_path).refusal(CASE)
    assert all(word in message for word in words), message


def test_the_rate_of_a_constant_is_zero_and_time_without_a_dimension_is_in_seconds(tmp_path):
    rate_of = '<csymbol definitionURL="http://www.sbml.org/sbml/symbols/rateOf">rateOf</csymbol>'
    rates = apply("<plus/>", apply(rate_of, "k"), apply(rate_of, "a"))
    (tmp_path / "model.xml").write_text(f"""<?xml version="1.0" encoding="UTF-8"?>
<sbml xmlns="http://www.sbml.org/sbml/level3/version2/core" level="3" version="2"><model timeUnits="ticks">
<listOfUnitDefinitions><unitDefinition id="ticks"><listOfUnits>
<unit kind="dimensionless" exponent="1" scale="0" multiplier="1"/></listOfUnits></unitDefinition>
</listOfUnitDefinitions>
<listOfParameters><parameter id="k" value="3" constant="true"/><parameter id="a" value="0" constant="false"/>
<parameter id="sum" value="0" constant="false"/></listOfParameters>
<listOfRules><rateRule variable="sum">{MATH.format(rates)}</rateRule>
<rateRule variable="a">{MATH.format("<cn>2</cn>")}</rateRule></listOfRules>
</model></sbml>""")
    summary = Program(tmp_path).run_case(CASE, {"output.record": []}).summary
    assert summary["means"]["sum"] == pytest.approx(240)
