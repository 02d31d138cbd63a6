"""report.html as a reader sees it, in Chromium without a window or a network."""

import colorsys
import io
import json
import re
import shutil
from xml.etree import ElementTree

import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from program import EXAMPLES, Program

CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="there is no chromium to open the report in")
expect.set_options(timeout=30_000)  # ms; WebGL runs on the CPU, which may be busy

SHEET = {
    "geometry.spacing": "1 mm",
    "tissue.conductivity": "0.3 S/m",
    "time.end": "200 ms",
    "output.measure_from": "0 ms",
}

ATRIUM = """
physics = "monodomain"
geometry = { type = "atrium", subdivisions = 4 }
model.source = "mitchell-schaeffer2003"
tissue.conductivity = "1 S/m"
stimulus.vein = { tags = [21], duration = "2 ms", current = "40 A/F" }
time.end = "120 ms"
"""


@pytest.fixture(scope="module")
def browser():
    flags = ["--enable-unsafe-swiftshader", "--host-resolver-rules=MAP * ~NOTFOUND"]
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=CHROMIUM, args=flags)
        yield chromium
        chromium.close()


@pytest.fixture
def tecido(tmp_path):
    """The page does not depend on the device."""
    return Program(tmp_path)


@pytest.fixture
def open_report(browser):
    """Opens the report of a run. The test fails if the page reports an error or fetches anything."""
    faults = []

    def note_request(request):
        if not re.fullmatch(r"data:.*|file:.*/report\.html", request.url):
            faults.append(f"a request for {request.url}")

    page = browser.new_page(offline=True, viewport={"width": 1000, "height": 800})
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("request", note_request)

    def opened(results):
        page.goto((results.folder / "report.html").as_uri())
        return page

    yield opened
    page.close()
    assert faults == []


def colours_in(element):
    """How many pixels of each colour it shows. Greys, which paper, axes and letters have, are left out."""
    # Playwright hides the caret with a style of its own, which the page's policy would refuse.
    picture = Image.open(io.BytesIO(element.screenshot(caret="initial"))).convert("RGB")
    counts = picture.getcolors(picture.width * picture.height)
    return {colour: count for count, colour in counts if max(colour) - min(colour) > 50}


def hues_in(element):
    return {round(20 * colorsys.rgb_to_hsv(*colour)[0]) for colour in colours_in(element)}


def expect_field(page, name=None, from_top=0.5):
    """The viewer draws a body in a range of colours, and reads a value under the pointer."""
    expect(page.get_by_title("Highest value of the colours")).not_to_have_value("")
    if name:
        page.get_by_label("Field").select_option(label=name)
    stage = page.locator(".stage")
    box = stage.bounding_box()
    stage.hover(position={"x": box["width"] / 2, "y": box["height"] * from_top})
    expect(page.locator(".reading")).to_have_text(re.compile(r"\d"))
    assert sum(colours_in(stage).values()) > 10_000
    assert len(hues_in(stage)) >= 5
    return page.locator(".reading").inner_text()


def expect_traces(page, file, titles):
    """Each plot has its title, and the first draws a curve and reads a value under the pointer."""
    plots = card(page, file).locator(".plot")
    expect(plots.locator("h3")).to_have_text(titles)
    assert sum(colours_in(plots.first.locator(".layers")).values()) > 200
    plots.first.locator(".layers").hover()
    expect(plots.first.locator("b").first).to_have_text(re.compile(r"\d"))


def card(page, title):
    return page.locator(".card").filter(has=page.get_by_role("heading", name=title, exact=True))


def table_value(page, title, row, column):
    """The number that a table shows, by the heading of its row and that of its column."""
    header, *rows = (text.split("\t") for text in card(page, title).locator("tr").all_inner_texts())
    (cells,) = (cells for cells in rows if cells[0] == row)
    return float(cells[header.index(column)].replace(",", ""))


def test_tissue(tecido, open_report):
    results = tecido("run", EXAMPLES / "spiral.toml", settings=SHEET)
    page = open_report(results)
    expect(page.locator("header")).to_contain_text("6,400 nodes")
    assert expect_field(page).endswith(" mV")
    expect_traces(page, "probes.csv", ["V (mV)"])
    activation_ms = results.summary["probes"]["corner"]["activation_ms"]
    assert table_value(page, "Probes", "corner", "activation (ms)") == pytest.approx(activation_ms, rel=1e-3)
    assert page.locator("figure img").evaluate_all("all => all.length && all.every(img => img.naturalWidth)")

    before = colours_in(page.locator(".stage"))
    page.get_by_label("Time", exact=True).fill("0")
    expect(page.locator("output")).to_have_text("0 ms")
    assert colours_in(page.locator(".stage")) != before
    page.get_by_role("button", name="Play").click()
    expect(page.locator("output")).not_to_have_text("0 ms")
    page.get_by_role("button", name="Pause").click()

    # The wave is plane, and passes the middle at 40 mm, before the probe at 70 mm.
    expect_field(page, "activation (ms)")
    middle_ms = float(page.locator(".reading").inner_text().removesuffix(" ms"))
    assert middle_ms == pytest.approx(activation_ms * 40 / 70, rel=0.1)


def test_mesh(tecido, open_report):
    case = tecido.folder / "atrium.toml"
    case.write_text(ATRIUM)
    page = open_report(tecido("run", case))
    expect_field(page, "activation (ms)")
    stage = page.locator(".stage")
    before = colours_in(stage)
    stage.drag_to(stage, target_position={"x": 50, "y": 50})
    assert colours_in(stage) != before


def test_purkinje_trees_have_a_view_of_their_own(tecido, open_report):
    settings = {"geometry.spacing": "3 mm", "time.end": "150 ms", "model.scale": {}}
    trees = card(open_report(tecido("run", EXAMPLES / "sinus.toml", settings=settings)), "Purkinje trees")
    expect(trees.get_by_title("Highest value of the colours")).not_to_have_value("")
    assert len(hues_in(trees.locator(".stage"))) >= 5


def test_cell(tecido, open_report):
    results = tecido("cell", "tentusscher2006-epi", "--beats", "2", "--record", "Cai")
    page = open_report(results)
    expect_traces(page, "probes.csv", ["V (mV)", "Cai (mM)"])
    expect(page.locator(".viewer")).to_have_count(0)
    apd90_ms = results.summary["apd90_ms"]
    assert table_value(page, "beats.csv", "2", "APD90 (ms)") == pytest.approx(apd90_ms, rel=1e-5)


def test_species_in_a_cube_that_is_cut_open(tecido, open_report):
    page = open_report(tecido("run", EXAMPLES / "immune.toml", settings={"geometry.spacing": "0.25 mm"}))
    expect_field(page, "CA at the end")
    expect_traces(page, "means.csv", ["LPS", "MR", "MA", "N", "CH", "ND", "G", "CA"])
    whole = colours_in(page.locator(".stage"))
    page.get_by_label("Cut", exact=True).select_option("Cut x")
    assert colours_in(page.locator(".stage")) != whole


def test_potential(tecido, open_report):
    settings = {"geometry.spacing": "0.4 mm"}
    results = tecido("run", EXAMPLES / "coaxial.toml", settings=settings)
    page = open_report(results)
    expect_field(page, from_top=0.25)  # the middle is a hole
    potential_V = results.summary["probes"]["gap"]["potential_V"]
    assert table_value(page, "Probes", "gap", "potential (V)") == pytest.approx(potential_V, rel=1e-3)


def test_sweep_links_to_its_runs(tecido, open_report):
    vary = "tissue.capacitance=1uF/cm^2,0.9uF/cm^2"
    page = open_report(tecido("sweep", EXAMPLES / "spiral.toml", "--vary", vary, settings=SHEET))
    links = card(page, "sweep.csv").get_by_role("link")
    expect(links).to_have_text(["1", "0.9"])
    assert page.locator("figure img").evaluate_all("all => all.length && all.every(img => img.naturalWidth)")
    links.last.click()
    expect_field(page)
    expect(card(page, "The case as it ran")).to_contain_text(re.compile(r"capacitance0\.9 ?uF"))


def test_fit_lays_its_leads_over_the_measured_ones_and_saves_a_plot(tecido, open_report):
    coarse = {"geometry.spacing": "4 mm", "time.end": "200 ms", "model.scale": {}, "physics": "eikonal"}
    tecido("run", EXAMPLES / "sinus.toml", settings=coarse, out="sinus")
    fit = {"ecg": "sinus/ecg.csv", "sites": {"count": 2}, "ensemble": 2, "physics": "eikonal"}
    results = tecido("fit", EXAMPLES / "twin.toml", settings=coarse | {"fit": fit})
    page = open_report(results)
    expect(card(page, "Fitted and measured leads").locator("img")).to_be_visible()
    expect_field(page, "activation spread (ms)")
    expect_traces(
        page, "leads.csv", [f"{lead} (mV)" for lead in ("I", "II", "V1", "V2", "V3", "V4", "V5", "V6")]
    )
    with page.expect_download() as saved:
        page.get_by_title("Save this plot").first.click()
    drawing = ElementTree.parse(saved.value.path())
    assert {"I (mV)", "measured", "fitted", "ms"} <= {text.text for text in drawing.findall(".//{*}text")}
    lengths = [path.get("d").count("L") + 1 for path in drawing.findall(".//{*}path")]
    assert lengths[-2:] == [len(results.numbers("leads.csv", "time_ms"))] * 2
    assert len(ElementTree.parse(results.folder / "leads.svg").findall("{*}polyline")) > 24


def test_branch_says_what_changed(tecido, open_report):
    case = EXAMPLES / "spiral.toml"
    tecido(
        "run", case, settings=SHEET | {"time.end": "40 ms", "output.checkpoint_every": "40 ms"}, out="first"
    )
    page = open_report(
        tecido("run", case, "--resume", "first", settings=SHEET | {"tissue.conductivity": "0.2 S/m"})
    )
    expect(page.locator("header")).to_contain_text("resumed at 40 ms")
    notice = page.locator(".notice", has_text="This run goes on from another")
    expect(notice).to_contain_text(re.compile(r"At 40 ms it branched from .*first"))
    expect(notice).to_contain_text(re.compile(r"tissue\.conductivity was .*0\.3 S/m.*, and is .*0\.2 S/m"))
    expect_field(page)
    expect_traces(page, "probes.csv", ["V (mV)"])


def test_a_users_text_stays_text(tecido, open_report):
    """Markup in a case's name, a table's rows and a region's name is shown as it was typed."""
    markup = "</script><u>a&amp;b</u><!--"
    (tecido.folder / "members.csv").write_text(f"name,scale.gKr\n{markup},1\n")
    page = open_report(tecido("cell", "tentusscher2006-epi", "--population", "members.csv", out="cells"))
    expect(card(page, "population.csv").locator("tbody th")).to_have_text(markup)
    expect(page.locator("u")).to_have_count(0)

    shutil.copy(EXAMPLES / "spiral.toml", tecido.folder / "<u>.toml")
    scar = {"where": "y < 5 [mm]", "scar": True}
    settings = SHEET | {f"region.{json.dumps(markup)}.{key}": value for key, value in scar.items()}
    page = open_report(tecido("run", "<u>.toml", settings=settings, out="<u>"))
    expect(page.locator("h1")).to_have_text("<u>")
    expect(card(page, "The case as it ran").locator("h3", has_text=markup)).to_have_count(1)
    expect_field(page)
    expect(page.locator("u")).to_have_count(0)


def test_scar_is_brown_probes_behind_the_wall_are_hidden_and_the_view_is_saved(tecido, open_report):
    block = {
        "geometry": {"size": ["20 mm", "20 mm", "20 mm"], "spacing": "1 mm"},
        "tissue.conductivity": "1 S/m",
        "method.resolution": "grid",
        "region.scar": {"where": "x > 10 [mm] and z > 10 [mm]", "scar": True},
        "probes": {"front": ["5 mm", "0.5 mm", "5 mm"], "back": ["5 mm", "19.5 mm", "5 mm"]},
        "stimulus": {"s": {"where": "x < 2 [mm]", "duration": "2 ms", "current": "40 A/F"}},
    }
    page = open_report(
        tecido("run", EXAMPLES / "spiral.toml", settings=SHEET | block | {"time.end": "30 ms"})
    )
    expect(page.get_by_label("Probes in view: front", exact=True)).to_be_visible()
    page.get_by_label("Only those in view").uncheck()
    expect(page.get_by_label("Probes in view: back, front")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_title("Save this view").click()
    picture = Image.open(download.value.path()).convert("RGB")
    counts = picture.getcolors(picture.width * picture.height)
    assert sum(count for count, (red, green, blue) in counts if 130 > red > green + 8 > blue + 12) > 5000
