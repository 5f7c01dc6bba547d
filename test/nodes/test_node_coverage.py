"""What the real node says was searched."""

import signal
from dataclasses import replace
from math import cos, sin

import numpy as np
import pytest
from cli.results import passes_at, sonarseg, table
from nodes.survey import BODIES, HEADING, PINGS, pings, survey

from sonarseg_ros.core.types import Side

RNG = np.random.default_rng(0)
FLAWS = {
    "dead": ("lost bottom", lambda row: RNG.rayleigh(2, 500)),
    "dead: no bottom": ("lost bottom", lambda row: RNG.rayleigh(20, 500) * np.linspace(0.2, 4, 500)),
    "the far range is noise": ("noise", lambda row: np.append(row[:200], RNG.rayleigh(1.2, 300))),
    "frozen": ("frozen", lambda row: survey().samples[Side.STARBOARD][99]),
    "saturated": ("saturated", lambda row: row * 0 + 255),
}


def value_at(grid, ahead, left):
    x, y = ahead * cos(HEADING) - left * sin(HEADING), ahead * sin(HEADING) + left * cos(HEADING)
    origin, cell = grid.info.origin.position, grid.info.resolution
    column, row = int((x - origin.x) // cell), int((y - origin.y) // cell)
    inside = 0 <= column < grid.info.width and 0 <= row < grid.info.height
    return grid.data[row * grid.info.width + column] if inside else -1


def final_map(rig):
    rig.until(lambda: rig.heard["coverage"] and value_at(rig.heard["coverage"][-1], 29, 20) > 0, "the whole map")
    return rig.heard["coverage"][-1]


def test_a_clean_line_gives_its_map_altitude_and_usable_range(make_rig):
    rig = make_rig().start()
    rig.play_pings(pings())
    rig.await_rows(PINGS)
    grid = final_map(rig)
    assert (grid.header.frame_id, grid.info.resolution) == ("odom", 0.5)
    assert [value_at(grid, 15, left) for left in (-35, -25, 0, 25, 35)] == [-1, 25, -1, 25, -1]
    assert value_at(grid, 9, 15) == -1 < value_at(grid, 9, 12)  # Behind the box, and the box.
    rig.until(lambda: len(rig.heard["port/altitude"]) == len(rig.heard["port/usable_range"]) > 8)
    assert [message.range for message in rig.heard["port/altitude"]] == pytest.approx(
        [4.5] * len(rig.heard["port/altitude"]), abs=0.2
    )
    assert min(message.range for message in rig.heard["port/usable_range"]) > 27
    assert not rig.log().gaps


@pytest.mark.parametrize("words", FLAWS)
def test_a_flawed_side_is_named_and_its_ground_is_not_claimed(make_rig, words):
    rig, (reason, spoil) = make_rig().start(), FLAWS[words]
    rig.play_pings(pings(0, 100))
    rig.play_pings(
        (side, replace(ping, samples=spoil(ping.samples).astype(np.uint8)) if side is Side.STARBOARD else ping)
        for side, ping in pings(100)
    )
    rig.until(lambda: rig.says("starboard", words))
    assert rig.health["starboard"].level == rig.health["starboard"].WARN
    rig.await_rows(PINGS)
    grid = final_map(rig)
    assert (value_at(grid, 5, -20), value_at(grid, 20, -16), value_at(grid, 20, 16)) == (25, -1, 25)
    [gap] = [gap for gap in rig.log().gaps if gap.reason == reason and gap.last_ping == PINGS - 1]
    assert gap.side is Side.STARBOARD and min(gap.first_ping for gap in rig.log().gaps) <= 105  # Half a metre late.
    assert rig.heard["starboard/usable_range"][-2].range < 13


def test_short_losses_a_side_that_stops_and_a_wrong_altimeter_are_named(make_rig):
    rig = make_rig().start()
    kept = [
        (s, replace(p, altitude=9.0))
        for n, (s, p) in enumerate(pings())
        if not 200 <= n < 250 and (s is Side.PORT or n < 150)
    ]
    rig.play_pings(kept)
    rig.until(
        lambda: rig.says("port", "altimeter disagrees") and rig.value("port", "dropped: lost in transport") == "25"
    )
    rig.await_rows(75, [Side.STARBOARD])
    rig.await_rows(PINGS - 25, [Side.PORT])
    grid = final_map(rig)
    assert (value_at(grid, 11.2, 20), value_at(grid, 5, -20), value_at(grid, 12, -20)) == (-1, 25, -1)
    rig.until(lambda: len(rig.log().gaps) == 2)
    times = survey().times
    assert {(gap.side, gap.reason, gap.start) for gap in rig.log().gaps} == {
        (Side.PORT, "lost pings", times[99]),
        (Side.STARBOARD, "silence", times[74]),
    }


def test_after_a_kill_the_map_comes_back_without_what_was_unfinished(make_rig, tmp_path):
    rig, body = make_rig().start(), BODIES[Side.STARBOARD]
    rig.play_pings(pings(0, 260))  # The starboard box has passed, and is not yet a contact.
    rig.until(lambda: rig.rows(Side.STARBOARD) == 224 and len(rig.log().progress) == 2)
    rig.stop(signal.SIGKILL)
    assert [contact.side for contact in rig.log().contacts] == [Side.PORT]
    rig.heard["label_info"].clear()
    rig.start().await_delivery()
    rig.play_pings(pings(260))
    rig.pause(40)
    grid = final_map(rig)
    assert (value_at(grid, 2, -20), value_at(grid, 20, -16)) == (25, -1)
    assert rig.stop(signal.SIGINT) == 0

    assert sonarseg("contacts", rig.folder / "sonarseg", "--out", tmp_path) == 0
    [gap] = [
        row for row in table(tmp_path / "unsearched.csv") if (row["side"], row["cause"]) == ("starboard", "restart")
    ]
    assert float(gap["time"]) < survey().times[190] and float(gap["end_time"]) == pytest.approx(
        survey().times[260], abs=1e-3
    )
    assert float(gap["length_m"]) == pytest.approx(1.5 * float(gap["duration_s"]), abs=0.2) and gap["lat"]
    places = [survey().datum.to_wgs84(*place) for place in ((body.x, body.y), (13, -15))]
    assert passes_at(tmp_path / "coverage.tif", places) == [0, 1]
