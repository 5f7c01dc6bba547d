import json

import numpy as np
import pytest
import rasterio
from results import GEOD, metres, mosaic_points, sonarseg, stacked, table
from seabed import PINGS, sail_past, save

from sonarseg_ros.core.locate.geodesy import Datum
from sonarseg_ros.core.types import Label
from sonarseg_ros.readers.bags.writer import write_bag
from sonarseg_ros.readers.recordings import open_recording

HERE = (48.4, -68.8)


def best(out):
    return max(table(out / "contacts.csv"), key=lambda row: float(row["score"]))


def assert_placed(out, lat, lon):
    row = min((row for row in table(out / "contacts.csv") if row["lat"]), key=lambda row: metres(row, lat, lon))
    assert metres(row, lat, lon) < 0.6
    features = json.loads((out / "contacts.geojson").read_text())["features"]
    feature = next(feature for feature in features if str(feature["properties"]["id"]) == row["id"])
    assert GEOD.inv(*feature["geometry"]["coordinates"], lon, lat)[2] < 0.6
    lons, lats = mosaic_points(out / "mosaic.tif", Label.HIGHLIGHT)
    assert np.median(GEOD.inv(lons, lats, np.full_like(lons, lon), np.full_like(lats, lat))[2]) < 0.8
    return row


@pytest.mark.parametrize("abeam", [17, -11])
@pytest.mark.parametrize(
    ("place", "heading", "pitch"),
    [(HERE, 0, 0), (HERE, 90, 0), ((-33.9, 151.3), 200, 15), ((78.2, 11.9999), 310, -15), ((-16.8, 180), 45, 0)],
)
def test_contact_and_mosaic_lie_on_the_object(tmp_path, place, heading, pitch, abeam):
    line = save(tmp_path / "a.xtf", sail_past(*place, heading, abeam, pitch))
    assert sonarseg("process", line, "--out", tmp_path / "out") == 0
    assert assert_placed(tmp_path / "out", *place)["side"] == ("starboard" if abeam > 0 else "port")


@pytest.mark.parametrize(("storage", "abeam"), [("sqlite3", 15), ("mcap", -15)])
def test_a_converted_bag_gives_the_same(tmp_path, storage, abeam):
    fixes, *sides = sail_past(*HERE, 130, abeam, 5)
    fixes["time"] = np.floor(fixes["time"] * 4) / 4  # Real sonars repeat their stamps.
    line = save(tmp_path / "a.xtf", (fixes, *sides))
    assert sonarseg("convert", line, "--out", tmp_path / "bag", "--storage", storage) == 0
    assert_same_results(line, tmp_path / "bag", tmp_path)
    assert_placed(tmp_path / "second", *HERE)


@pytest.mark.parametrize("name", ["scotsman-iver2.xtf", "clipped-export.xtf", "starfish-reef.npz"])
def test_real_recordings_and_their_bags_give_the_same(tmp_path, data, name):
    assert sonarseg("convert", data / "recordings" / name, "--out", tmp_path / "bag") == 0
    assert_same_results(data / "recordings" / name, tmp_path / "bag", tmp_path)


def assert_same_results(one, other, folder):
    first, second = folder / "first", folder / "second"
    assert sonarseg("process", one, "--out", first) == sonarseg("process", other, "--out", second) == 0
    for side in "port", "starboard":
        assert np.array_equal(stacked(first / "labels", side), stacked(second / "labels", side))
    rows = table(first / "contacts.csv")
    assert rows
    for ours, theirs in zip(rows, table(second / "contacts.csv"), strict=True):
        assert list(ours.values())[:7] == list(theirs.values())[:7]
        assert ours["lat"] == theirs["lat"] == "" or metres(ours, float(theirs["lat"]), float(theirs["lon"])) < 0.03


def test_the_wreck_lies_to_starboard_in_list_and_mosaic(tmp_path, data):
    assert sonarseg("process", data / "recordings/scotsman-iver2.xtf", "--out", tmp_path) == 0
    assert stacked(tmp_path / "labels", "port").shape == (461, 1024)
    wreck, track = best(tmp_path), np.load(data / "recordings/scotsman-iver2.npz")
    assert wreck["side"] == "starboard" and int(wreck["first_ping"]) < 285 < int(wreck["last_ping"])
    assert float(wreck["height_m"]) >= 3.1 and wreck["height_is_least"] == "1"
    bearing, _, distance = GEOD.inv(track["lon"][285], track["lat"][285], float(wreck["lon"]), float(wreck["lat"]))
    assert 30 < (bearing - track["heading_deg"][285]) % 360 < 150 and 3 < distance < 20
    lons, lats = mosaic_points(tmp_path / "mosaic.tif", Label.HIGHLIGHT)
    assert sum(metres(wreck, lat, lon) < 8 for lon, lat in zip(lons, lats, strict=True)) > 500


def test_mosaic_is_tiled_and_has_no_holes(tmp_path):
    sonarseg("process", save(tmp_path / "a.xtf", sail_past(*HERE, 45, 15)), "--out", tmp_path / "out", "--pixel", 0.04)
    with rasterio.open(tmp_path / "out/mosaic.tif") as mosaic:
        assert mosaic.profile["tiled"] and mosaic.descriptions == ("level", "labels") and mosaic.width > 1024
        painted = (mosaic.read(2) != mosaic.nodata).sum() * 0.04**2
    assert painted == pytest.approx(PINGS * 0.12 * 2 * np.sqrt(30**2 - 5**2), rel=0.01)


@pytest.mark.parametrize("wild", [slice(40, 41), slice(0, 45)])
@pytest.mark.parametrize("offset", [0.02, 70])
def test_wild_positions_do_not_blow_up_the_mosaic(tmp_path, wild, offset):
    fixes, *sides = sail_past(*HERE, 90, 15)
    fixes["y"][wild] -= offset
    assert sonarseg("process", save(tmp_path / "a.xtf", (fixes, *sides)), "--out", tmp_path / "out") == 0
    assert_placed(tmp_path / "out", *HERE)
    with rasterio.open(tmp_path / "out/mosaic.tif") as mosaic:
        assert max(mosaic.shape) * mosaic.res[0] < 70


def test_a_wild_fix_in_a_bag_does_not_blow_up_the_mosaic(tmp_path):
    pings = list(open_recording(save(tmp_path / "a.xtf", sail_past(*HERE, 90, 15))).pings())
    for _, ping in pings[80:100]:
        ping.pose = ping.pose._replace(datum=Datum(10.0, 20.0))
    write_bag(tmp_path / "bag", pings)
    assert sonarseg("process", tmp_path / "bag", "--out", tmp_path / "out") == 0
    assert_placed(tmp_path / "out", *HERE)
    with rasterio.open(tmp_path / "out/mosaic.tif") as mosaic:
        assert max(mosaic.shape) * mosaic.res[0] < 70


def test_a_mosaic_past_the_limit_is_refused_and_the_rest_is_kept(tmp_path, capsys):
    line = save(tmp_path / "a.xtf", sail_past(*HERE, 45, 15))
    assert sonarseg("process", line, "--out", tmp_path / "out", "--pixel", 0.001) == 1
    assert "larger --pixel" in capsys.readouterr().err
    assert table(tmp_path / "out/contacts.csv") and not (tmp_path / "out/mosaic.tif").exists()


def test_a_corrected_track_moves_contact_and_mosaic(tmp_path, capsys):
    line = save(tmp_path / "a.xtf", sail_past(*HERE, 90, 15))
    true = sail_past(48.401, -68.802, 90, 15)[0][::10]
    for name, shift in ("nav.csv", 0), ("local.csv", 7200):
        rows = [f"{fix['time'] + shift},{fix['y']},{fix['x']}" for fix in true]
        (tmp_path / name).write_text("\n".join(["time,lat,lon", *rows]))
    assert sonarseg("process", line, "--nav", tmp_path / "nav.csv", "--out", tmp_path / "out") == 0
    assert_placed(tmp_path / "out", 48.401, -68.802)
    assert sonarseg("process", line, "--nav", tmp_path / "local.csv", "--out", tmp_path / "other") == 1
    assert "UTC" in capsys.readouterr().err


def test_mounting_in_the_parameter_file_is_applied(tmp_path):
    (tmp_path / "p.yaml").write_text("/**:\n  ros__parameters:\n    mounting:\n      position: [4.0, 0.0, 0.0]\n")
    line = save(tmp_path / "a.xtf", sail_past(*HERE, 90, -15))
    assert sonarseg("process", line, "--params-file", tmp_path / "p.yaml", "--out", tmp_path / "out") == 0
    assert_placed(tmp_path / "out", *GEOD.fwd(HERE[1], HERE[0], 90, 4)[1::-1])


def test_a_simulated_survey_is_found_where_its_truth_says(tmp_path):
    assert sonarseg("simulate", "--pings", 600, "--samples", 600, "--heading", 250, "--out", tmp_path / "sim") == 0
    assert sonarseg("process", tmp_path / "sim", "--out", tmp_path / "out") == 0
    assert stacked(tmp_path / "sim/truth/labels", "port").shape == stacked(tmp_path / "out/labels", "port").shape
    contacts = table(tmp_path / "out/contacts.csv")
    misses = [
        min(metres(row, float(true["lat"]), float(true["lon"])) for row in contacts)
        for true in table(tmp_path / "sim/truth/objects.csv")
    ]
    assert len(misses) > 3 and np.median(misses) < 0.7


def test_one_stray_stamp_does_not_cut_an_object_in_two(tmp_path):
    fixes, *sides = sail_past(*HERE, 90, 15)
    fixes["time"][PINGS // 2] -= 500
    assert sonarseg("process", save(tmp_path / "a.xtf", (fixes, *sides)), "--out", tmp_path / "out") == 0
    (row,) = table(tmp_path / "out/contacts.csv")
    assert int(row["last_ping"]) - int(row["first_ping"]) >= 12
    assert metres(row, *HERE) < 0.6
