"""What a line makes of its stamps, however its pings are batched."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.coverage import follow, new_line
from sonarseg_ros import Pipeline, Side
from sonarseg_ros.simulation.survey import Scenario, simulate
from sonarseg_ros.survey.records import Findings, Spot
from sonarseg_ros.survey.rows import Rows
from sonarseg_ros.survey.stamps import Stamps

STEADY = 1000 + np.arange(12) / 10


def sort(times, batch):
    rows = replace(Rows.bare(Side.PORT, np.ones((len(times), 4)), np.arange(len(times))), times=times)
    stamps = Stamps()
    runs = [run for start in range(0, len(times), batch) for run in stamps.sort(rows.part(start, start + batch))]
    runs += stamps.release()
    return [int(run.order[0]) for is_new, run in runs if is_new], np.concatenate([run.times for _, run in runs])


@pytest.mark.parametrize("batch", [1, 2, 3, 6, 12])
def test_a_stray_stamp_is_mended_and_a_jump_back_starts_a_line(batch):
    for stray in 0, 5000:
        starts, times = sort(np.where(np.arange(12) == 5, stray, STEADY), batch)
        assert not starts and times == pytest.approx(STEADY)
    assert sort(STEADY - 50 * (np.arange(12) >= 5), batch)[0] == [5]
    starts, times = sort(paused := STEADY + 50 * (np.arange(12) >= 5), batch)
    assert not starts and (times == paused).all()


@pytest.fixture(scope="module")
def port():
    return [pair for pair in simulate(Scenario(0, 600, 500, objects=0)).pings() if pair[0] is Side.PORT]


def test_a_silence_that_never_ends_is_on_record_and_pings_that_were_only_late_take_it_back(port):
    line = new_line(findings := Findings())
    for part, expected in (port[:100], [(port[99][1].time, port[0][1].time + 30)]), (port[100:200], []):
        for pair in part:
            line.push(Rows.of(*pair))
        line.pause(Side.PORT)
        if expected:
            line.note_silence(Side.PORT, Spot(port[0][1].time + 30))
        assert [(gap.start, gap.end) for gap in findings.gaps] == expected


def test_single_lost_pings_are_counted_by_their_stamps_and_jitter_is_not(port):
    late = np.random.default_rng(0).uniform(0, 0.03, len(port))
    for pings, lost in (
        (port[:100] + port[101:300] + port[303:], 4),
        (
            [(side, replace(ping, time=ping.time + delay)) for (side, ping), delay in zip(port, late, strict=True)],
            0,
        ),
    ):
        line = new_line(Findings())
        for pair in pings:
            line.push(Rows.of(*pair))
        assert line.lost(Side.PORT) == lost


def test_a_pipeline_that_fails_forfeits_the_ground_whose_contacts_it_held(port, monkeypatch):
    line = new_line(findings := Findings())
    for index, pair in enumerate(port):
        if index == 300:
            with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
                patch.setattr(Pipeline, "push_rows", lambda *_: 1 / 0)
                line.push(Rows.of(*pair))
            claimed = findings.progress[Side.PORT][1].time
        else:
            line.push(Rows.of(*pair))
    line.close()
    [gap] = [gap for gap in findings.gaps if gap.side is Side.PORT]
    assert (gap.reason, gap.start, gap.end) == ("dropped: fault", claimed, port[301][1].time)
    assert not any(((claimed < s.quads[:, 0]) & (s.quads[:, 0] < gap.end)).any() for s in findings.swaths)


def test_a_stretch_without_navigation_is_listed(port):
    pings = [(side, replace(ping, pose=None) if 200 <= n < 300 else ping) for n, (side, ping) in enumerate(port)]
    gaps = [(gap.reason, gap.first_ping, gap.last_ping) for gap in follow(pings).gaps if gap.side is Side.PORT]
    assert gaps == [("no position", 200, 299)]
