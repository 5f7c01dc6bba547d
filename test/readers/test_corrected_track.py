from datetime import timedelta

import numpy as np
import pyproj
import pytest
from bag_maker import mcap_file
from reading import Read
from xtf_maker import START, START_SECONDS, echoes, file_header, plain_packets

from sonarseg_ros.readers.navigation.corrected_track import CorrectedTrack
from sonarseg_ros.readers.navigation.nav_table import NavTableError

SECONDS = range(-2, 23)  # Through midnight, from the 1st of February into the 2nd.
UTM = pyproj.Proj("EPSG:32720")


def lat(second):
    return -33.5 - second * 1e-5


def at(second, form):
    return (START + timedelta(seconds=second)).strftime(form)


def table(header, row):
    return "\n".join([header, *map(row, SECONDS)]) + "\n"


PLAIN = table("time,lat,lon", lambda s: f"{START_SECONDS + s},{lat(s)},-60.25")
FORMS = {
    "epoch": PLAIN,
    "windows": "\ufeffsep=;\r\nDive 4\r\n\r\n"
    + PLAIN.replace(",", ";").replace(".", ",").replace("\n", ";\r\n")
    + ";;;\r\n",
    "spaces": "# " + PLAIN.replace(",", "   "),
    "newest first": table("time,lat,lon", lambda s: f"{START_SECONDS + 20 - s},{lat(20 - s)},-60.25"),
    "nanoseconds": table("stamp\tlon\tlat", lambda s: f"{int(START_SECONDS + s) * 10**9}\t299.75\t{lat(s)}"),
    "iso": table(
        "Timestamp,Latitude (deg),Longitude (deg)", lambda s: f"{at(s, '%Y-%m-%dT%H:%M:%SZ')},{lat(s)},-60.25"
    ),
    "zone": table("time,lat,lon", lambda s: f"{at(s - 12600, '%Y-%m-%d %H:%M:%S')}-03:30,{lat(s)},-60.25"),
    "day first": table("Date,Time,Lat,Long", lambda s: f"{at(s, '%d/%m/%Y,%H:%M:%S')},{lat(s)},-60.25"),
    "month first": table("Date/Time,Lat,Long", lambda s: f"{at(s, '%m/%d/%y %I:%M:%S %p')},{lat(s)},-60.25"),
    "time of day": table("UTC,lat,lon", lambda s: f"{at(s, '%H:%M:%S.0')},{lat(s)},-60.25"),
    "excel serial": table("time,lat,lon", lambda s: f"{25569 + (START_SECONDS + s) / 86400:.10f},{lat(s)},-60.25"),
    "minutes": table("time,lat,lon", lambda s: f"{START_SECONDS + s},33° {(-lat(s) - 33) * 60:.6f}' S,W 60 15 0"),
    "projected": table(
        "time,Easting,Northing", lambda s: '{},"{:,.3f}","{:,.3f}"'.format(START_SECONDS + s, *UTM(-60.25, lat(s)))
    ),
    "tabs and spaces": table("Date Time Lat Lon", lambda s: f"{at(s, '%d.%m.%Y %H:%M:%S')}\t{lat(s)}  -60.25"),
    "nmea": table("Date,Time,Lat,N/S,Lon,E/W", lambda s: f"{at(s, '%Y%m%d,%H%M%S.00')},{-lat(s)},S,60.25,W"),
    "hemisphere in the name": table("t,Lat (S),Lon (W)", lambda s: f"{START_SECONDS + s},{-lat(s)},60.25"),
    "radians": table("t,lat_rad,lon_rad", lambda s: f"{START_SECONDS + s},{np.radians(lat(s))},{np.radians(-60.25)}"),
    "two clocks": table(
        "GPS time,UTC,lat,lon", lambda s: f"{START_SECONDS + s + 18},{START_SECONDS + s},{lat(s)},-60.25"
    ),
    "magnetic": table("time,lat,lon,MagHeading", lambda s: f"{START_SECONDS + s},{lat(s)},-60.25,150"),
    "no value": table(
        "time,lat,lon,heading",
        lambda s: f"{START_SECONDS + s},{-999 if s == 3 else lat(s)},-60.25,{-999.0 if s == 7 else 170}",
    ),
    "wild and blank": PLAIN.replace(f"{lat(5)},", "-34.1,")
    .replace(f"{lat(9)},-60.25", ",")
    .replace(f"{lat(12)},-60.25", "0,0"),
}


@pytest.fixture
def corrected(tmp_path):
    recorded = {"SensorYcoordinate": 48.0, "SensorXcoordinate": -68.5, "SensorHeading": 170.0}
    (tmp_path / "a.xtf").write_bytes(file_header() + b"".join(plain_packets(*echoes(200, 20), lambda _: recorded)))

    def corrected(text, crs="EPSG:32720", path=tmp_path / "a.xtf"):
        (tmp_path / "nav.csv").write_bytes(text.encode())
        return Read(path, track=CorrectedTrack(tmp_path / "nav.csv", crs))

    return corrected


@pytest.mark.parametrize("form", FORMS)
def test_forms_give_the_same_track(corrected, form):
    result = corrected(FORMS[form])
    assert np.abs(result.places() - [(lat(index / 10), -60.25) for index in range(200)]).max() < 1e-7
    assert result.headings() == pytest.approx(170, abs=0.01)


def test_a_heading_column_replaces_the_recorded_one_and_turns_through_north(corrected):
    result = corrected(
        table("time,lat,lon,heading", lambda s: f"{START_SECONDS + s},{lat(s)},-60.25,{(350 + 4 * s) % 360}")
    )
    assert result.headings()[[0, 24, 28]] == pytest.approx([350, 359.6, 1.2], abs=0.01)


def test_a_track_far_from_the_recorded_one_is_doubted(corrected):
    assert "check its columns" in corrected(table("time,lat,lon", lambda s: f"{START_SECONDS + s},48.0,68.5")).notes
    assert "kilometre" not in corrected(table("time,lat,lon", lambda s: f"{START_SECONDS + s},48.001,-68.5")).notes


def test_turns_after_a_long_wait_on_deck_are_not_wild(corrected):
    def row(second):
        swing = 0 if second < -20 else 2e-5 * abs(second % 20 - 10)
        return f"{START_SECONDS + second},{48 + swing + 1e-8 * (second % 3)},-68.5"

    places = corrected("\n".join(["time,lat,lon", *map(row, range(-500, 60))])).places()
    assert places[[0, 100], 0] == pytest.approx([48.0002, 48], abs=1e-7)


def test_pings_beyond_the_file_get_no_position(corrected):
    places = corrected("\n".join(PLAIN.splitlines()[:10])).places()
    assert np.isfinite(places[:60]).all() and np.isnan(places[75:]).all()


def test_a_bag_is_corrected_too(corrected, tmp_path):
    text = table("time,lat,lon", lambda s: f"{1.7e9 + s},{lat(s)},-60.25")
    result = corrected(text, path=mcap_file(tmp_path / "a.mcap"))
    assert np.abs(result.places() - [(lat(index / 10), -60.25) for index in range(120)]).max() < 1e-7
    assert result.headings() == pytest.approx(0.046, abs=0.01) and result.port[5].altitude == 5


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b,c\n1,2,3\n", "time, lat and lon"),
        (PLAIN.replace(str(lat(1)), "north"), "line 5: 'north' is no lat"),
        (PLAIN.replace(str(lat(1)), "3330.001"), "line 5.*degrees"),
        (PLAIN.replace(".", ","), "line 2 has 6 values"),
        (FORMS["projected"], "--crs"),
        (table("time,ship lat,fish lat,lon", lambda s: f"{s},1,2,3"), "ship lat, fish lat"),
        (table("time,lat,lon", lambda s: f"{at(s, '%Y-%m-%d %H:%M')},{lat(s)},-60.25"), "seconds"),
    ],
    ids=["header", "word", "nmea", "commas", "crs", "two", "minutes"],
)
def test_what_is_unclear_is_refused_with_the_cause(corrected, text, cause):
    with pytest.raises(NavTableError, match=cause):
        corrected(text, crs=None)
