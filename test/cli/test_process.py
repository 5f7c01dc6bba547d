import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import rasterio
from PIL import Image
from results import GEOD, metres, mosaic_points, sonarseg, stacked, table
from seabed import PINGS, SAMPLES, sail_past, save

import sonarseg_ros
from sonarseg_ros.core.types import Contact, Label, Ping, Side
from sonarseg_ros.products.log.writer import LogWriter
from sonarseg_ros.products.strips import StripWriter
from sonarseg_ros.readers.bags.writer import write_bag
from sonarseg_ros.readers.xtf.writer import write_pings
from sonarseg_ros.survey.records import Gap

HERE = (48.4, -68.8)
COLUMNS = "id side first_ping last_ping first_sample last_sample score time lat lon length_m width_m height_m"


@pytest.fixture
def line(tmp_path):
    return save(tmp_path / "a.xtf", sail_past(*HERE, 90, 15))


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def near(rows, lat, lon):
    return [row for row in rows if metres(row, lat, lon) < 1]


def test_without_navigation_all_but_the_map_comes_and_equals_segment(tmp_path, out):
    _, port, starboard = sail_past(*HERE, 90, 15)
    np.save(tmp_path / "a.npy", np.hstack([port[:, ::-1], starboard]))
    assert sonarseg("process", tmp_path / "a.npy", "--out", out) == 0
    expected = sonarseg_ros.segment(starboard)
    assert np.array_equal(stacked(out / "labels", "starboard"), expected.labels)
    rows = [row for row in table(out / "contacts.csv") if row["side"] == "starboard"]
    assert list(rows[0])[:13] == COLUMNS.split()
    assert sorted(int(row["first_sample"]) for row in rows) == sorted(one.first_sample for one in expected.contacts)
    assert {row[name] for row in rows for name in ("time", "lat", "lon", "height_m")} == {""}
    assert json.loads((out / "contacts.geojson").read_text()) == {"type": "FeatureCollection", "features": []}
    assert (out / "report.html").exists() and not (out / "mosaic.tif").exists()


@pytest.mark.parametrize("abeam", [15, -15])
def test_the_overlay_has_port_on_the_left_and_the_newest_ping_on_top(tmp_path, out, abeam):
    fixes, port, starboard = sail_past(*HERE, 90, abeam)
    sonarseg("process", save(tmp_path / "a.xtf", (fixes[:180], port[:180], starboard[:180])), "--out", out)
    red, _, blue = np.moveaxis(np.array(Image.open(out / "overlay.png"), int), -1, 0)
    rows, columns = np.nonzero((red - blue > 50) & (blue > 0))
    assert np.median(rows) == pytest.approx(49, abs=3)
    assert np.median(columns) / red.shape[1] == pytest.approx(0.5 + np.sign(abeam) * 0.265, abs=0.02)


def test_a_change_of_range_or_width_starts_a_strip(line, out):
    fixes, port, starboard = sail_past(*HERE, 90, 15, start=1.7e9 + 26)
    with line.open("ab") as file:
        write_pings(file, fixes[:100], port[:100], starboard[:100], 50)
        write_pings(file, fixes[100:], port[100:, ::2], starboard[100:, ::2], 50)
    assert sonarseg("process", line, "--out", out) == 0
    strips = [(row["file"], row["pings"], row["samples"], row["range_m"]) for row in table(out / "strips.csv")]
    assert strips[:3] == [
        ("port_000000.png", "260", "400", "30.0"),
        ("port_000260.png", "100", "400", "50.0"),
        ("port_000360.png", "160", "200", "50.0"),
    ]
    assert Image.open(out / "labels/starboard_000360.png").size == (200, 160)


def test_strips_keep_their_order_past_a_million_pings(tmp_path):
    rows = np.arange(1_005_000).astype("u1")[:, None]
    writer = StripWriter(tmp_path / "labels")
    writer.add(Side.PORT, 0, rows)
    writer.close()
    assert np.array_equal(stacked(tmp_path / "labels", "port"), rows)


def test_each_beam_is_a_row(tmp_path, out):
    starboard = sail_past(*HERE, 90, 15)[2]
    write_bag(tmp_path / "bag", ((Side.PORT, Ping(beams)) for beams in starboard.reshape(-1, 4, SAMPLES)))
    assert sonarseg("process", tmp_path / "bag", "--out", out) == 0
    assert np.array_equal(stacked(out / "labels", "port"), sonarseg_ros.segment(starboard).labels)


def test_a_cut_file_succeeds_with_a_warning(line, out, capsys):
    line.write_bytes(line.read_bytes()[:-10])
    assert sonarseg("process", line, "--out", out) == 0
    assert "cut off" in capsys.readouterr().err
    assert len(stacked(out / "labels", "port")) == PINGS - 1
    assert "cut off" in table(out / "unsearched.csv")[-1]["cause"]


def test_lost_seabed_and_silence_are_listed_as_not_searched(tmp_path, out):
    fixes, port, starboard = sail_past(*HERE, 90, 15)
    fixes["time"][60:] += 30
    port[200:230] = 0
    sonarseg("process", save(tmp_path / "a.xtf", (fixes, port, starboard)), "--out", out)
    rows = [row for row in table(out / "unsearched.csv") if row["side"] == "port"]
    assert ("60", "no pings for 30.1 s") in [(row["first_ping"], row["cause"]) for row in rows]
    assert any(int(row["first_ping"]) <= 205 and int(row["first_ping"]) + int(row["pings"]) >= 225 for row in rows)


@pytest.mark.parametrize(
    "name", ["a.xtf", "a.mcap", "a.db3", "a.bag", "a.png", "a.npy", "a.npz", "a.db3.zstd", "a.txt"]
)
@pytest.mark.parametrize("content", [b"", b"Not a recording.\n" * 200, None])
def test_what_is_no_recording_gets_one_line(tmp_path, out, capfd, name, content):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    assert sonarseg("process", tmp_path / name, "--out", out) == 1
    [message] = capfd.readouterr().err.splitlines()
    assert name in message and "unexpected" not in message and not out.exists()


def test_earlier_results_go_only_when_asked(tmp_path, line, out, capsys):
    sonarseg("process", line, "--out", out)
    (out / "labels/notes.txt").write_text("mine")
    before = (out / "contacts.csv").read_text()
    np.save(tmp_path / "b.npy", sail_past(*HERE, 90, 15)[2])
    assert sonarseg("process", tmp_path / "b.npy", "--out", out) == 1
    assert "--overwrite" in capsys.readouterr().err
    assert sonarseg("process", tmp_path / "missing.xtf", "--out", out, "--overwrite") == 1
    assert (out / "contacts.csv").read_text() == before
    assert sonarseg("process", tmp_path / "b.npy", "--out", out, "--overwrite") == 0
    assert sorted(path.name for path in (out / "labels").iterdir()) == [
        "notes.txt",
        "starboard_000000.png",
        "strips.csv",
    ]
    assert not (out / "mosaic.tif").exists()


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_survey_merges_passes_and_outlives_a_bad_file(tmp_path, out, jobs, capfd):
    for folder in "day/am", "day/pm":
        (tmp_path / folder).mkdir(parents=True)
    elsewhere = GEOD.fwd(HERE[1], HERE[0], 0, 40)[1::-1]
    save(tmp_path / "day/am/line.xtf", sail_past(*HERE, 90, 15))
    save(tmp_path / "day/pm/line.xtf", sail_past(*HERE, 200, -18, seed=1))
    save(tmp_path / "day/north.xtf", sail_past(*elsewhere, 90, -15, seed=2))
    (tmp_path / "day/bad.xtf").write_text("no")
    assert sonarseg("process", tmp_path / "day", "--out", out, "--jobs", jobs) == 1
    assert "bad.xtf" in capfd.readouterr().err and "bad.xtf" in (out / "report.html").read_text()
    [twice], [once] = (near(table(out / "contacts.csv"), *place) for place in (HERE, elsewhere))
    assert (twice["sightings"], once["sightings"]) == ("2", "1")
    sightings = [(row["file"], row["side"]) for row in table(out / "sightings.csv") if row["object"] == twice["id"]]
    assert sightings == [("am/line.xtf", "starboard"), ("pm/line.xtf", "port")]
    assert sorted(path.name for path in (out / "lines").iterdir()) == ["am_line", "north", "pm_line"]
    assert len(stacked(out / "lines/north/labels", "port")) == PINGS
    assert np.ptp(mosaic_points(out / "mosaic.tif", Label.HIGHLIGHT)[1]) * 111_200 > 39


def test_a_folder_gives_every_recording_and_none_of_our_results(tmp_path, line, monkeypatch, capsys):
    day, disk = tmp_path / "day", tmp_path / "disk"
    for folder in day / "lost+found", disk:
        folder.mkdir(parents=True)
    (day / "linked").symlink_to(disk)
    (disk / "back").symlink_to(day)
    for path in day / "run.1.xtf", day / "run.2.xtf", disk / os.fsdecode(b"caf\xe9.xtf"):
        path.write_bytes(line.read_bytes())
    Image.fromarray(sail_past(*HERE, 90, 15)[2]).save(day / "mosaic.tiff")
    listing = Path.iterdir

    def guarded(path):
        if path.name == "lost+found":
            raise PermissionError("denied")
        return listing(path)

    monkeypatch.setattr(Path, "iterdir", guarded)
    for todo in tmp_path / "first", tmp_path / "second":
        assert sonarseg("process", day, "--out", day, "--overwrite", "--jobs", 1, "--labelme", todo) == 1
        assert "lost+found: denied" in capsys.readouterr().err
        assert {path.name for path in (day / "lines").iterdir()} == {"run.1", "run.2", "caf\ufffd", "mosaic"}
        assert len(list(todo.iterdir())) == 7


def test_convert_replaces_its_own_bag_but_never_a_recording(line, out, capsys):
    assert sonarseg("convert", line, "--out", out) == 0
    assert sonarseg("convert", line, "--out", out, "--overwrite", "--storage", "mcap") == 0
    assert sorted(path.name for path in out.iterdir()) == ["metadata.yaml", "out.mcap"]
    (out / "out.mcap").rename(out / "out_0.mcap")
    assert sonarseg("convert", line, "--out", out, "--overwrite") == 1
    assert "out_0.mcap" in capsys.readouterr().err and (out / "out_0.mcap").exists()


def test_a_crop_is_never_mirrored(tmp_path, out):
    np.save(tmp_path / "a.npy", sail_past(*HERE, 90, 15)[2][:, ::-1])
    assert sonarseg("process", tmp_path / "a.npy", "--no-nadir", "--out", out) == 0
    assert {row["side"] for row in table(out / "strips.csv")} == {"starboard"}


def test_a_silence_is_listed_where_each_ping_has_its_own_range(tmp_path, out):
    fixes, port, starboard = sail_past(*HERE, 90, 15)
    fixes["time"][20:] += 30
    with save(tmp_path / "a.xtf").open("ab") as file:
        for index in range(40):
            write_pings(file, *(part[index : index + 1] for part in (fixes, port, starboard)), 30 + index % 2)
    sonarseg("process", tmp_path / "a.xtf", "--out", out)
    assert ("20", "no pings for 30.1 s") in [(row["first_ping"], row["cause"]) for row in table(out / "unsearched.csv")]


def test_two_passes_in_one_file_keep_their_rows_and_make_one_object(tmp_path, out):
    passes = sail_past(*HERE, 90, 15), sail_past(*HERE, 270, 12, start=1.7e9 + 100, seed=1)
    sonarseg("process", save(tmp_path / "a.xtf", *passes), "--out", out)
    first, second = near(table(out / "contacts.csv"), *HERE)
    assert (first["same_as"], second["same_as"]) == (f"#{second['id']}", f"#{first['id']}")
    assert [row["sightings"] for row in near(table(out / "objects.csv"), *HERE)] == ["2"]


def test_the_model_gives_classes_and_tags(line, out):
    assert sonarseg("process", line, "--model", "terrain", "--out", out) == 0
    expected = sonarseg_ros.segment(sail_past(*HERE, 90, 15)[2], model="terrain")
    assert np.array_equal(stacked(out / "classes", "starboard"), expected.classes)
    assert near(table(out / "contacts.csv"), *HERE)[0]["terrain"] in {contact.terrain for contact in expected.contacts}
    assert all(row["terrain"] for row in table(out / "contacts.csv"))


@pytest.mark.parametrize(
    "option", [("--model", "nothing"), ("--crs", "EPSG:0"), ("--nav", "no.csv"), ("--sensitivity", 7)]
)
def test_bad_options_are_refused_before_any_work(line, out, capfd, option):
    assert sonarseg("process", line, "--out", out, *option) == 1
    [message] = capfd.readouterr().err.splitlines()
    assert str(option[1]) in message and not out.exists()


def test_pictures_for_labelme(tmp_path, line, out):
    assert sonarseg("process", line, "--out", out, "--labelme", tmp_path / "todo") == 0
    picture = np.array(Image.open(tmp_path / "todo/a_starboard_000000.png"))
    assert picture.shape == (PINGS, SAMPLES) and picture[130, 210] == 255 and picture[130, 225] < 20
    assert sonarseg("process", line, "--out", out, "--overwrite", "--labelme", tmp_path / "todo") == 1


def test_a_contact_log_becomes_csv_and_geojson(tmp_path, out, capsys):
    log = LogWriter(tmp_path / "logs", "sonarseg", 1, {})
    picture = np.full((20, 30), 99, "u1")
    log.add_contact(Contact(7, Side.PORT, 10, 20, 5, 9, 0.6, "object", lat=48.4, lon=-68.8))
    log.add_contact(Contact(7, Side.PORT, 10, 31, 5, 9, 0.7, "object", lat=48.5, lon=-68.8, resumed=True))
    log.add_contact(Contact(8, Side.PORT, 50, 60, 5, 9, 0.6, "shadow", picture=picture))
    log.add_gap(Gap(Side.PORT, 100, 119, 1.7e9, 1.7e9 + 2, "no bottom"))
    log.close()
    with log.path.open("a") as file:
        file.write('{"record": "cont')
    assert sonarseg("contacts", tmp_path / "logs", "--out", out) == 0
    assert "1 damaged" in capsys.readouterr().err
    rows = table(out / "contacts.csv")
    assert [(row["id"], row["last_ping"], row["lat"]) for row in rows] == [("7", "31", "48.5"), ("8", "60", "")]
    assert Image.open(out / rows[1]["picture"]).size == (30, 20)
    [feature] = json.loads((out / "contacts.geojson").read_text())["features"]
    assert feature["geometry"]["coordinates"] == [-68.8, 48.5]
    assert [(row["pings"], row["cause"]) for row in table(out / "unsearched.csv")] == [("20", "no bottom")]
    assert sonarseg("contacts", out / "contacts.csv", "--out", tmp_path / "other") == 1


@pytest.mark.parametrize("command", [["--help"], ["process", "a.xtf", "--out", "out"]])
def test_a_closed_pipe_costs_no_results(tmp_path, line, command):
    line.write_bytes(line.read_bytes()[:-10])  # For a warning in the middle of the work.
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run(
        [sys.executable, "-m", "sonarseg_ros.cli", *command], cwd=tmp_path, stdout=writing, stderr=writing
    )
    os.close(writing)
    if "process" in command:
        assert done.returncode == 0 and (tmp_path / "out/report.html").exists()
    else:
        assert done.returncode in (0, 141)  # Before Python 3.11, argparse lets the error through.


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_stopped_survey_leaves_no_worker_and_no_file(tmp_path, line, out, number):
    endless = """import sys, threading
from sonarseg_ros import cli
from sonarseg_ros.deck import workers
import multiprocessing, signal
multiprocessing.set_start_method("fork")
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)
workers.open_recording = lambda *_: (print(flush=True), threading.Event().wait())
sys.exit(cli.main())"""
    command = [sys.executable, "-c", endless, "process", line, save(tmp_path / "b.xtf"), "--jobs", "2", "--out", out]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    for _ in range(2):
        process.stdout.readline()
    process.send_signal(number)
    assert process.communicate(timeout=120) == (b"", b"")  # The pipes stay open while a worker lives.
    assert number == signal.SIGKILL or (process.returncode == 130 and not out.exists())


def test_the_mosaic_has_overviews_a_grey_style_and_a_layer_of_coloured_labels(line, out):
    assert sonarseg("process", line, "--out", out) == 0
    with rasterio.open(out / "mosaic.tif") as mosaic, rasterio.open(out / "mosaic-labels.vrt") as labels:
        assert mosaic.overviews(1) == mosaic.overviews(2) == [4] and (labels.read(1) == mosaic.read(2)).all()
        assert set(np.unique(mosaic.read(2, out_shape=(mosaic.height // 4, mosaic.width // 4)))) <= set(Label)
        assert (labels.crs, labels.transform) == (mosaic.crs, mosaic.transform)
        assert labels.colormap(1)[Label.SHADOW][:3] == (0, 110, 255) and not labels.colormap(1)[Label.SEABED][3]
    assert ElementTree.parse(out / "mosaic.qml").find("pipe/rasterrenderer").get("type") == "singlebandgray"


def test_compile(capsys):
    assert sonarseg("compile") == 0 and "ready" in capsys.readouterr().out


@pytest.mark.parametrize("command", [[], ["process"]])
def test_help_has_examples_and_loads_nothing_heavy(command):
    arguments = [sys.executable, "-X", "importtime", "-m", "sonarseg_ros.cli", *command, "--help"]
    done = subprocess.run(arguments, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "example" in done.stdout and "argparse" in loaded
    assert not loaded & {"numba", "torch", "onnxruntime", "rasterio", "rclpy"}


def test_the_detector_can_be_left_out_and_an_unfit_one_stops_the_run(line, out, tmp_path, capsys):
    scores = []
    for name in "objects", "none":
        assert sonarseg("process", line, "--out", out, "--overwrite", "--detector", name) == 0
        (row,) = near(table(out / "contacts.csv"), *HERE)
        scores.append(row["score"])
    assert scores[0] != scores[1]
    assert sonarseg("process", line, "--out", tmp_path / "other", "--detector", "terrain") == 1
    assert "not a detector" in capsys.readouterr().err and not (tmp_path / "other").exists()


def test_the_overlay_marks_round_ranges_to_both_sides_and_pings_down_its_edge(line, out):
    sonarseg("process", line, "--out", out)
    white = (np.array(Image.open(out / "overlay.png")) == 255).all(axis=2)
    half = white.shape[1] / 2
    assert (np.flatnonzero(white[:6].all(axis=0)) - half) * 30 / half == pytest.approx([-20, -10, 10, 20], abs=0.1)
    assert PINGS - np.flatnonzero(white[:, :6].all(axis=1)) == pytest.approx([200, 100], abs=1)
