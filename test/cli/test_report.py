"""The report, used in a real browser as a person would use it."""

import csv
import json
import re
import shutil
import subprocess
from base64 import b64decode
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
from browser import Desk, chromium
from results import GEOD, metres, sonarseg, table
from seabed import PINGS, RANGE, SAMPLES, STEP, sail_past, save

from sonarseg_ros.core.locate.geodesy import Datum
from sonarseg_ros.core.types import Contact, Side
from sonarseg_ros.products.log.writer import LogWriter
from sonarseg_ros.products.review import EDGES, read_marks
from sonarseg_ros.survey.records import Gap, Swath

NAME = "=1+1<img src=x onerror=document.title='run'>&amp;\"#%.xtf"
NOTE = '=HYPERLINK("x"),<img src=x onerror="document.title=\'run\'"></script>&amp; ]]> \u00e9\u6d77'
PLACES = [(48.4, -68.8 + shift / 2500) for shift in (1, 2, 0)]


def passes(places, start=1.7e9, abeam=15):
    return [sail_past(*place, 90, abeam, start=start + 26 * n, seed=n + abs(abeam)) for n, place in enumerate(places)]


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def desk(browser):
    desk = Desk(browser)
    yield desk
    desk.context.close()
    assert not desk.faults


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """A line with three objects; and a survey of that, a second look at one of them, and a picture with no place."""
    folder = tmp_path_factory.mktemp("reports")
    first, second = (
        save(folder / NAME, *passes(PLACES)),
        save(folder / "b.xtf", *passes(PLACES[1:2], 1.7e9 + 900, abeam=-12)),
    )
    np.save(folder / "c.npy", sail_past(0, 0, 0, 14, seed=9)[2])
    assert sonarseg("process", first, "--out", folder / "line", "--model", "terrain") == 0
    assert sonarseg("process", first, second, folder / "c.npy", "--out", folder / "survey", "--jobs", 1) == 0
    return folder


@pytest.fixture
def line(made, tmp_path):
    return shutil.copytree(made / "line", tmp_path / "line")


@pytest.fixture
def survey(made, tmp_path):
    return shutil.copytree(made / "survey", tmp_path / "survey")


def read_place(text):
    return [float(number) for number in re.search(r"(-?[\d.]+), (-?[\d.]+) \(WGS 84\)", text).groups()]


def test_verdicts_and_notes_survive_reopening_and_have_the_boxes_of_the_table(desk, line):
    desk.open(line)
    ids = desk.column("Id")
    desk.press("c", "r")
    desk.note("look again")
    desk.page.close()
    desk.open(line)
    assert desk.verdicts() == dict(zip(ids, ["confirmed", "rejected", ""], strict=True))
    assert desk.column("Note") == ["", "", "look again"] and "3" in desk.page.inner_text("#saved")

    review, rows = desk.save(line), {row["id"]: row for row in table(line / "contacts.csv")}
    assert review["version"] == 1 and not desk.page.inner_text("#saved")
    marks = sorted(review["marks"], key=lambda mark: mark["verdict"])
    for mark, id, verdict in zip(marks, ids[:2], ("confirmed", "rejected"), strict=True):
        assert (mark["verdict"], mark["file"], mark["side"], mark["note"]) == (verdict, NAME, rows[id]["side"], "")
        assert [mark[edge] for edge in EDGES] == [int(rows[id][edge]) for edge in EDGES]
    assert len(read_marks(line / "review.json")) == 2 and review["notes"][0]["note"] == "look again"


def test_processing_again_keeps_the_marks_for_anyone_who_opens_it(desk, browser, made, line):
    desk.open(line)
    desk.press("r", "c")
    before = desk.verdicts()
    desk.save(line)
    saved = (line / "review.json").read_bytes()
    # Without the detector the boxes differ, and as part of a survey the ids do.
    again = "process", made / "b.xtf", made / NAME, "--out", line, "--overwrite", "--detector", "none", "--jobs", 1
    assert sonarseg(*again) == 0 and (line / "review.json").read_bytes() == saved and not (line / "tiles").exists()
    for person in desk, Desk(browser):
        person.open(line)
        assert sorted(person.verdicts().values()) == sorted(before.values())


def test_a_verdict_that_was_taken_back_does_not_return_from_the_file(desk, made, line):
    desk.open(line)
    desk.press("r")
    desk.save(line)
    assert sonarseg("process", made / NAME, "--out", line, "--overwrite") == 0
    desk.open(line)
    desk.press("u")
    desk.open(line)
    assert not any(desk.verdicts().values())
    desk.press("c", "c", "z")
    assert list(desk.verdicts().values()) == ["confirmed", "", ""] and desk.selected() == desk.column("Id")[1]


def test_a_review_is_loaded_whole_or_not_at_all_and_nothing_in_it_is_lost(desk, line, tmp_path):
    row = table(line / "contacts.csv")[0]
    mark = {key: row[key] for key in ("file", "side", *EDGES)} | {"verdict": "Rejected", "note": "weed", "by": "deck"}
    marks, path = [mark, mark | {"file": "another.xtf"}], tmp_path / "theirs.json"
    desk.open(line)
    path.write_text(json.dumps({"version": 1, "marks": [*marks, mark | {"side": "left"}]}))
    assert 'mark 3 has the side "left"' in desk.load(path) and not any(desk.verdicts().values())
    (path := tmp_path / "mended.json").write_text(json.dumps({"version": 1, "marks": marks, "ship": "x"}), "utf-8-sig")
    assert "1 marks lie on pings" in desk.load(path) and desk.verdicts()[row["id"]] == "rejected"
    review = desk.save(line)
    assert review["ship"] == "x" and [one["by"] for one in review["marks"]] == ["deck"] * 2


def test_of_two_reviews_the_later_verdict_stays_in_either_order_and_where_boxes_have_moved(desk, browser, made, line):
    assert sonarseg("process", made / NAME, "--out", line / "plain", "--detector", "none") == 0
    desk.open(line / "plain")
    desk.press("c", "c", "c")
    first = shutil.copy(desk.download("Save review"), line / "first.json")
    desk.open(line)
    desk.press("r", "r", "r")
    second = shutil.copy(desk.download("Save review"), line / "second.json")
    assert {mark.box for mark in read_marks(first)} != {mark.box for mark in read_marks(second)}
    for files in (first, second), (second, first):
        (other := Desk(browser)).open(line)
        assert "Load it" in other.page.inner_text("#saved")
        for path in files:
            other.load(path)
        assert set(other.verdicts().values()) == {"rejected"} and not other.faults
        assert {mark["verdict"] for mark in other.save(line)["marks"]} == {"rejected"}


def test_a_second_tab_follows_the_first_and_a_held_key_judges_once(desk, line):
    first = desk.open(line)
    desk.open(line)
    desk.note("a net")
    first.wait_for_function("() => $('note').value === 'a net'")
    for _ in range(3):
        desk.page.keyboard.down("r")
    assert list(desk.verdicts().values()) == ["rejected", "", ""]


def test_a_damaged_review_is_named_and_left_alone(made, line, capfd):
    (line / "review.json").write_text('{"version": 1, "marks": [{"verdict"')
    assert sonarseg("process", made / NAME, "--out", line, "--overwrite") == 0
    assert "cannot be read as a review" in capfd.readouterr().err
    assert (line / "review.json").read_text().endswith('"verdict"')


@pytest.mark.parametrize("by_keys", [False, True])
def test_a_box_drawn_around_an_object_gets_its_pings_and_place(desk, line, by_keys):
    page = desk.open(line)
    row = next(row for row in table(line / "contacts.csv") if row["id"] == desk.selected())
    desk.press("w", "a")
    box = page.locator("#waterfall-view .selected").bounding_box()
    if by_keys:
        left, up = ["ArrowLeft"] * round(box["width"] / 12), ["ArrowUp"] * round(box["height"] / 12)
        desk.press(*left, *up, "Enter", *["ArrowRight"] * 2 * len(left), *["ArrowDown"] * 2 * len(up), "Enter")
    else:
        page.mouse.move(box["x"], box["y"])
        page.mouse.down()
        page.mouse.move(box["x"] + box["width"], box["y"] + box["height"], steps=3)
        page.mouse.up()
    assert desk.selected() == "A1" and metres(row, *read_place(page.inner_text("#facts"))) < 1.5
    desk.open(line)
    [mark] = desk.save(line)["marks"]
    assert desk.verdicts()["A1"] == mark["verdict"] == "added" and mark["side"] == row["side"]
    assert [mark[edge] for edge in EDGES] == pytest.approx([int(row[edge]) for edge in EDGES], abs=4)


def test_exports_hold_the_chosen_rows_and_a_note_stays_text(desk, browser, made, line):
    page = desk.open(line)
    ids = desk.column("Id")
    desk.note(NOTE)
    desk.press("c", "c", "r")
    page.select_option("#verdict", label="Confirmed or added")
    rows = {row["id"]: row for row in table(line / "objects.csv")}
    sheet = table(desk.download("CSV"))
    assert [(row["id"], row["note"], row["file"]) for row in sheet] == [
        (ids[0], f"'{NOTE}", f"'{NAME}"),
        (ids[1], "", f"'{NAME}"),
    ]
    features = json.loads(desk.download("GeoJSON").read_bytes())["features"]
    assert features[0]["properties"]["note"] == NOTE
    assert features[1]["geometry"]["coordinates"] == [float(rows[ids[1]][axis]) for axis in ("lon", "lat")]
    page.get_by_label(f"Tick {ids[0]}").click()
    [point] = ElementTree.parse(desk.download("GPX")).getroot()
    assert point.tag == "{http://www.topografix.com/GPX/1/1}wpt" and point.findtext("{*}cmt") == NOTE
    assert float(point.get("lat")) == float(rows[ids[0]]["lat"]) and point.findtext("{*}name") == ids[0]

    desk.save(line)
    assert sonarseg("process", made / NAME, "--out", line, "--overwrite") == 0
    other = Desk(browser)
    for page in desk.open(line), other.open(line):
        assert page.title().startswith(NAME) and NOTE in page.inner_text("#table") and page.inner_text("h1") == NAME
    assert not other.faults


def test_table_map_and_waterfall_share_one_selection_and_one_id(desk, survey):
    page = desk.open(survey)
    rows = {row["id"]: row for row in table(survey / "contacts.csv")}
    assert sorted(desk.column("Id")) == sorted(rows) and len(rows) == 4
    for id, row in rows.items():
        page.click(f"#contact-{id} td:nth-child(2)")
        assert page.inner_text("#waterfall-name") == row["file"].lstrip("'")
        if not row["lat"]:
            assert page.inner_text("#map-status") == "Not on the map" and not page.locator("#map .selected").count()
            continue
        for view in "map", "waterfall":
            place = desk.middle(f"#{view}-view .selected")
            page.mouse.move(*place)
            assert metres(row, *read_place(page.inner_text(f"#{view}-readout"))) < 1.5
            page.evaluate("choose(null)")
            page.mouse.click(*place)
            assert desk.selected() == id and page.get_attribute(f"#contact-{id}", "aria-selected") == "true"


def test_a_line_of_a_survey_shows_its_repeat_sightings_and_leads_back_and_onward(desk, survey):
    page = desk.open(survey / "lines/b")
    [twice] = [row["id"] for row in table(survey / "objects.csv") if row["sightings"] == "2"]
    assert desk.column("Id") == [twice] and page.inner_text("#look").endswith("b.xtf")
    assert page.inner_text("#passes").endswith(NAME)
    desk.press("c")
    assert {mark["file"] for mark in desk.save(survey)["marks"]} == {NAME, "b.xtf"}
    desk.press("]")
    assert page.inner_text("#waterfall-name") == "c.npy"
    desk.press("]")
    assert len(desk.column("Id")) == 4
    [folder] = [folder for folder in (survey / "lines").iterdir() if folder.name.startswith("=")]
    desk.open(folder)
    assert len(desk.column("Id")) == 3


def bright_patch(desk, selector):
    """The width and height in pixels of the largest bright grey thing there, and its middle."""
    desk.settle()
    picture = cv2.imdecode(np.frombuffer(desk.page.locator(selector).screenshot(), np.uint8), cv2.IMREAD_COLOR)
    bright = (picture.min(axis=2) > 190) & (picture.max(axis=2) < 250)
    _, _, stats, middles = cv2.connectedComponentsWithStats(
        cv2.morphologyEx(bright.view(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5)))
    )
    largest = 1 + stats[1:, 4].argmax()
    return stats[largest, 2:4], middles[largest] - np.array(picture.shape[1::-1]) / 2


def test_the_large_picture_is_in_true_proportion_and_its_scale_is_right(desk, line):
    page = desk.open(line)
    size, _ = bright_patch(desk, "#look canvas")
    a_metre = page.evaluate(
        "() => { const c = $('look').firstChild; return c.dataset.bar * c.clientWidth / c.dataset.metres }"
    )
    assert size / a_metre == pytest.approx([0.8, 13 * 0.12], abs=0.15)
    facts = page.inner_text("#facts")
    assert all(fact in facts for fact in ("Position error", "WGS 84", "land (level bottom)"))
    assert float(re.search(r"Range (\S+) m", facts)[1]) == pytest.approx(15, abs=0.4)
    settings = page.inner_text("#settings")
    assert "30.0" in settings and re.search(r"datum\s+not set", settings) and re.search(r"range\s+not set", settings)


def test_the_waterfall_has_the_proportion_of_the_whole_line_and_not_of_its_start(desk, tmp_path):
    fixes, *sides = sail_past(*PLACES[0], 90, 15)
    fixes["x"][:40] = fixes["x"][40] + (fixes["x"][:40] - fixes["x"][40]) * 2.5
    assert sonarseg("process", save(tmp_path / "a.xtf", (fixes, *sides)), "--out", tmp_path / "out") == 0
    [row], box = table(tmp_path / "out/contacts.csv"), desk.open(tmp_path / "out").locator("#waterfall .selected")
    pings, samples = (int(row[f"last_{axis}"]) + 1 - int(row[f"first_{axis}"]) for axis in ("ping", "sample"))
    desk.press("w")
    shown = box.evaluate("(path) => path.getBBox().height / path.getBBox().width")
    assert shown == pytest.approx(pings * STEP / (samples * RANGE / SAMPLES), rel=0.1)


def test_the_map_is_as_fine_as_the_pings_however_coarse_the_mosaic(desk, made, tmp_path):
    assert sonarseg("process", made / "b.xtf", "--out", tmp_path, "--pixel", 2) == 0
    page = desk.open(tmp_path)
    page.uncheck("#show-coverage")
    page.uncheck("#show-marks")
    page.add_style_tag(content=".selected { display: none }")
    desk.press("m", "+")
    size, offset = bright_patch(desk, "#map-view")
    scale = page.locator(".leaflet-control-scale-line")
    a_metre = scale.bounding_box()["width"] / float(scale.inner_text().split()[0])
    assert size / a_metre == pytest.approx([13 * 0.12, 0.8], abs=0.2) and np.hypot(*offset) / a_metre < 0.3


def test_a_long_line_has_every_ping_and_a_pipeline_is_one_thing(desk, tmp_path):
    echo = np.ones((4000, 256))
    echo[:, :40], echo[300:3800, 120:128], echo[300:3800, 128:150] = 0.02, 6, 0.03
    np.save(tmp_path / "pipe.npy", echo * np.random.default_rng(1).gamma(8, 100, echo.shape))
    assert sonarseg("process", tmp_path / "pipe.npy", "--layout", "starboard", "--out", tmp_path / "out") == 0
    page = desk.open(tmp_path / "out")
    assert len(table(tmp_path / "out/contacts.csv")) == 3 and desk.column("Id") == ["1"]
    assert page.locator("#passes figure").count() == 2 and "no map" in page.inner_text("#map-caption")
    desk.press("w", "0")
    desk.settle()
    tiles = [cv2.imread(str(path)).shape[:2] for path in sorted(tmp_path.glob("out/tiles/starboard_level_0_*"))]
    assert tiles == [(512, 256)] * 7 + [(416, 256)] and "level_1_" in str(page.evaluate("[...images.keys()]"))


def test_the_keyboard_alone_pans_the_map_and_a_narrow_window_keeps_its_headings(browser, many):
    desk = Desk(browser, width=768)
    page = desk.open(many)
    assert page.evaluate("document.documentElement.scrollWidth") <= 768
    desk.press("End")
    heading, scroller = (page.locator(one).first.bounding_box() for one in ("#table th", "#scroller"))
    assert desk.selected() == "1301" and abs(heading["y"] - scroller["y"]) < 3
    row = page.locator("#contact-1301").bounding_box()
    assert scroller["y"] < row["y"] < scroller["y"] + scroller["height"] - row["height"] + 3
    desk.press("m")
    before = page.inner_text("#map-readout")
    desk.press("ArrowRight")
    page.wait_for_function("(before) => $('map-readout').textContent !== before", arg=before)
    assert read_place(page.inner_text("#map-readout"))[1] > read_place(before)[1] and not desk.faults


def write_log(folder, contacts):
    log, datum = LogWriter(folder, "sonarseg", 7, {"detection.sensitivity": 0.65}), Datum(48.4, -68.8)
    for contact in contacts:
        log.add_contact(contact)
    log.add_swath(Swath(Side.PORT, np.array([[0.0, 0, 0, 400, 0, 400, 150, 0, 150]]), datum))
    ends = [(x, 300, *map(float, datum.to_wgs84(x, 300))) for x in (100, 300)]
    log.add_gap(Gap(Side.PORT, 5, 4, 10, 50, "silence", 200, *ends))
    log.close()
    assert sonarseg("contacts", log.path, "--out", folder / "out") == 0
    return folder / "out"


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    def contact(index):
        x, y = 10.0 * (index % 40), 10.0 * (index // 40)
        lat, lon = map(float, Datum(48.4, -68.8).to_wgs84(x, y))
        box, sizes = (index, index + 5, 50, 70), {"length": 1.0, "width": 1.0, "ground_range": 123.4, "variance": 0.49}
        place = {"position": (x, y, 0), "lat": lat, "lon": lon, "time": 1.7e9 + index / 100}
        picture = {"picture": np.full((40, 60), 90, np.uint8), "picture_span": (4.0, 3.0)}
        return Contact(index + 1, Side.PORT, *box, 0.99 - index / 3000, "object", **sizes, **place, **picture)

    return write_log(tmp_path_factory.mktemp("log"), map(contact, range(1301)))


def colour_at(desk, x, y):
    """Of the map, at these metres of the odometry."""
    lat, lon = Datum(48.4, -68.8).to_wgs84(x, y)
    box, (middle_lat, middle_lon) = desk.middle("#map-view"), read_place(desk.page.inner_text("#map-readout"))
    bearing, _, length = GEOD.inv(middle_lon, middle_lat, lon, lat)
    pixels = length * desk.page.evaluate("map.viewer.scale")
    desk.settle()
    picture = cv2.imdecode(np.frombuffer(desk.page.screenshot(), np.uint8), cv2.IMREAD_COLOR)[..., ::-1]
    angle = np.radians(bearing)
    return picture[round(box[1] - pixels * np.cos(angle)), round(box[0] + pixels * np.sin(angle))].astype(int)


def test_a_log_alone_gives_the_report_with_every_contact_its_coverage_and_its_gaps(desk, many):
    page = desk.open(many)
    assert page.inner_text("#count").startswith("1301 of 1301") and page.evaluate("map.placed.length") == 1301
    assert page.is_hidden("#waterfall") and "0.65" in page.inner_text("#settings")
    page.uncheck("#show-marks")
    page.focus("#map-view")
    desk.press("0")
    searched, bare, gap = (colour_at(desk, 150, y) for y in (75, 220, 300))
    assert searched[1] > searched[0] + 30 and (bare == 255).all() and gap[0] > gap[1] + 100
    page.fill("#search", "1200")
    assert desk.column("Id") == ["1200"] and page.get_attribute("#look canvas", "data-metres")


def test_verdicts_on_the_log_carry_over_to_the_recording(desk, browser, line, tmp_path):
    row = table(line / "contacts.csv")[1]
    box = (
        int(row["first_ping"]) + PINGS,
        int(row["last_ping"]) + PINGS,
        int(row["first_sample"]),
        int(row["last_sample"]),
    )
    desk.open(write_log(tmp_path, [Contact(1, Side(row["side"]), *box, 0.9, "object", float(row["time"]))]))
    desk.press("r")
    desk.save(tmp_path)
    desk.open(line)
    desk.load(tmp_path / "review.json")
    assert {id for id, verdict in desk.verdicts().items() if verdict} == {row["id"]}
    [mark] = [mark for mark in desk.save(line)["marks"] if mark["file"] == NAME]
    assert (mark["verdict"], mark["first_ping"]) == ("rejected", int(row["first_ping"]))


def test_the_printed_page_has_every_row_whole_under_headings_and_a_true_scale(desk, many, tmp_path):
    page = desk.open(many)
    page.fill("#least-score", "0.95")
    desk.press("Enter")
    desk.note(NOTE)
    desk.settle()
    page.pdf(path=tmp_path / "a4.pdf", format="A4")
    subprocess.run(["pdftotext", "-layout", "a4.pdf"], cwd=tmp_path, check=True)
    sheets = [sheet for sheet in (tmp_path / "a4.txt").read_text().split("\f") if " 123.4 " in sheet]
    with (many / "objects.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if float(row["score"]) >= 0.95]
    assert len(sheets) > 2 and all("Longitude" in sheet for sheet in sheets) and len(rows) > 100
    assert sum(sheet.count(" 123.4 ") for sheet in sheets) == len(rows) and "=HYPERLINK" in sheets[0]
    assert all(f"{float(row['lon']):.6f}"[:-1] in "".join(sheets) for row in rows)

    page.fill("#least-score", "1")
    page.pdf(format="A4")
    url, metres_long, share = page.evaluate(
        "() => { const c = $('printed-map'); return [c.toDataURL(), +c.dataset.metres, +c.dataset.bar] }"
    )
    picture = cv2.imdecode(np.frombuffer(b64decode(url.partition(",")[2]), np.uint8), cv2.IMREAD_UNCHANGED).astype(int)
    searched = (picture[..., 1] > picture[..., 2] + 50).any(axis=0).mean()
    assert searched / share * metres_long == pytest.approx(400, rel=0.02)
