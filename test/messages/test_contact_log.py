import json
import os
import resource
from dataclasses import replace
from math import isnan, nan
from pathlib import Path

import numpy as np
import pytest

from sonarseg_ros.cli import main
from sonarseg_ros.core.types import Contact, Side
from sonarseg_ros.products.log.history import recall
from sonarseg_ros.products.log.records import read_log
from sonarseg_ros.products.log.writer import LogWriter
from sonarseg_ros.survey.records import Gap, Spot, Swath

PICTURE = np.tile(np.arange(200, dtype=np.uint8), (50, 1))
WRECK = Contact(7, Side.PORT, 1, np.int64(9), 20, 40, 0.9, "object", 12.5, offset=(0.0, 5.0, -3.0), picture=PICTURE)


def previous_time(folder, node):
    return recall(LogWriter(folder, node, 9, {}).path, node).spots[Side.PORT].time


def test_later_records_replace_earlier_ones(tmp_path):
    log = LogWriter(tmp_path, "sonarseg", 1, {})
    log.add_contact(WRECK)
    log.add_contact(replace(WRECK, last_ping=30, resumed=True))
    log.add_terrain(replace(WRECK, terrain="land"))
    log.add_gap(Gap(Side.PORT, 0, 5, 1.0, 2.0, "lost bottom"))
    log.add_gap(Gap(Side.PORT, 0, 9, 1.0, 3.0, "lost bottom"))
    found = read_log(log.path)
    [contact] = found.contacts
    assert (contact.id, contact.side, contact.last_ping, contact.terrain) == (7, Side.PORT, 30, "land")
    assert contact.offset == (0, 5, -3) and isnan(contact.lat) and isnan(contact.position[0])
    assert contact.picture.shape == (32, 128) and abs(contact.picture.mean() - PICTURE.mean()) < 1
    assert [(gap.last_ping, gap.end, gap.reason) for gap in found.gaps] == [(9, 3.0, "lost bottom")]
    for line in log.path.read_text().splitlines():
        json.loads(line, parse_constant=lambda name: pytest.fail(f"{name} is not JSON"))


def test_a_log_cut_anywhere_gives_its_whole_records(tmp_path):
    log = LogWriter(tmp_path, "sonarseg", 1, {})
    for number in range(3):
        log.add_contact(replace(WRECK, id=number))
    whole = log.path.read_bytes()
    for end in range(whole.index(b"\n") + 1, len(whole), 97):
        log.path.write_bytes(whole[:end] + bytes(20))
        assert len(read_log(log.path).contacts) == whole[:end].count(b"\n") - 1


def test_records_wait_out_a_full_disk(tmp_path):
    log = LogWriter(tmp_path, "sonarseg", 1, {})
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (log.path.stat().st_size + 100, limits[1]))
    try:
        log.add_contact(WRECK)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "cannot write" in log.error
    log.add_contact(replace(WRECK, id=8))
    found = read_log(log.path)
    assert (log.error, [contact.id for contact in found.contacts], found.skipped_lines) == ("", [7, 8], 0)


def test_a_run_learns_how_far_its_own_nodes_last_one_got(tmp_path):
    LogWriter(tmp_path, "bow", 1, {}).add_progress(Side.PORT, 10, Spot(55.5))
    LogWriter(tmp_path, "stern", 2, {}).add_progress(Side.PORT, 10, Spot(nan))
    assert previous_time(tmp_path, "bow") == 55.5 and isnan(previous_time(tmp_path, "stern"))


@pytest.mark.parametrize(
    ("text", "reason"),
    [("", "no contact log"), ("[1]", "no contact log"), ('{"record": "run", "version": 2}', "version 2")],
)
def test_other_files_are_refused(tmp_path, text, reason):
    (tmp_path / "other.jsonl").write_text(text)
    with pytest.raises(ValueError, match=reason):
        read_log(tmp_path / "other.jsonl")


def test_a_run_that_died_at_once_does_not_hide_the_one_before(tmp_path):
    LogWriter(tmp_path, "bow", 1, {}).add_progress(Side.PORT, 10, Spot(55.5))
    os.utime(next(tmp_path.iterdir()), (0, 0))
    LogWriter(tmp_path, "bow", 2, {})
    assert previous_time(tmp_path, "bow") == 55.5


def test_hours_of_routine_records_crowd_out_no_waiting_contact(tmp_path):
    (tmp_path / "logs").touch()
    log = LogWriter(tmp_path / "logs", "sonarseg", 1, {})
    log.add_contact(WRECK)
    for row in range(3000):
        log.add_progress(Side.PORT, row, Spot(row))
        log.add_gap(Gap(Side.PORT, 0, row, 0, row, "lost bottom"))
    assert log.error
    (tmp_path / "logs").unlink()
    log.close()
    found = read_log(log.path)
    assert (log.lost, [c.id for c in found.contacts], [gap.last_ping for gap in found.gaps]) == (0, [7], [2999])


def test_on_a_full_disk_claims_to_ground_are_dropped_before_any_contact(tmp_path):
    (tmp_path / "logs").touch()
    log = LogWriter(tmp_path / "logs", "sonarseg", 1, {})
    log.add_contact(WRECK)
    for _ in range(2500):
        log.add_swath(Swath(Side.PORT, np.ones((1, 9)), None))
    (tmp_path / "logs").unlink()
    log.close()
    found = read_log(log.path)
    assert len(found.contacts) == 1 and 1900 < len(found.swaths) < 2000


def test_a_log_of_the_first_release_opens_whole():
    log = read_log(Path(__file__).with_name("release_0.1.0.jsonl"))
    [contact] = log.contacts
    assert (contact.id, contact.terrain, contact.picture.shape, contact.height) == (7, "land", (8, 8), 0.5)
    assert [(gap.side, gap.last_ping, gap.reason) for gap in log.gaps] == [(Side.PORT, 9, "lost bottom")]
    assert (log.skipped_lines, log.tie.x, log.progress[Side.PORT][0], list(log.unfinished())) == (0, 3, 128, [])


@pytest.mark.parametrize("change", [{"score": "high"}, {"position": [1, 2]}, {"first_ping": None}, {"lat": [1]}])
def test_an_altered_record_is_counted_as_damaged(tmp_path, change):
    log = LogWriter(tmp_path, "sonarseg", 1, {})
    log.add_contact(WRECK)
    header, line = log.path.read_text().splitlines()
    log.path.write_text("\n".join([header, json.dumps(json.loads(line) | change), line]))
    assert (read_log(log.path).skipped_lines, len(read_log(log.path).contacts)) == (1, 1)


@pytest.mark.parametrize(("change", "said"), [({"record": "contcat"}, "'contcat'"), ({"first_ping": 1}, "1 damaged")])
def test_a_record_of_an_altered_kind_or_id_is_named_and_replaces_nothing(tmp_path, capfd, change, said):
    log = LogWriter(tmp_path, "sonarseg", 1, {})
    log.add_contact(WRECK)
    header, line = log.path.read_text().splitlines()
    log.path.write_text("\n".join([header, line, json.dumps(json.loads(line) | {"resumed": False} | change)]))
    assert main(["contacts", str(log.path), "--out", str(tmp_path / "out")]) == 0
    assert said in capfd.readouterr().err
    assert [contact.first_ping for contact in read_log(log.path).contacts] == [WRECK.first_ping]
