"""`sonarseg learn`, on a made-up site whose round stones are of no interest."""

import json
import shutil

import numpy as np
import pytest
from cli.results import sonarseg, table
from core.scenes import near, plant, seabed

from sonarseg_ros import Config, segment
from sonarseg_ros.core.types import Side
from sonarseg_ros.products.review import EDGES, Box, ReviewError, read_marks
from sonarseg_ros.training.detector.scene import FALSE, UNSURE
from sonarseg_ros.training.learning.ground import source_of
from sonarseg_ros.training.learning.reviews import read_reviewed
from sonarseg_ros.training.learning.trial import Tally, Trial, harm
from sonarseg_ros.training.learning.windows import plan_windows, read_windows

PINGS = 4096


def site(seed):
    """Samples, and the boxes of what is looked for. The rest are dark hollows."""
    image, rng, wanted = seabed(PINGS, 512, seed=seed), np.random.default_rng(seed), []
    rows, columns = np.ogrid[:PINGS, :512]
    for index, ping in enumerate(range(80, PINGS - 60, 100)):
        sample = rng.integers(160, 420)
        if index % 4 == 0:
            wanted.append(plant(image, ping, sample))
        else:
            image[np.hypot(rows - ping, (columns - sample) / 1.5) < rng.uniform(9, 13)] *= 0.08
    return image, wanted


def write_review(results, marks):
    (results / "review.json").write_text(json.dumps({"version": 1, "marks": marks}))


@pytest.fixture(scope="module")
def reviewed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    np.save(folder / "=line.npy", site(1)[0])
    assert sonarseg("process", folder / "=line.npy", "--layout", "starboard", "--out", folder / "results") == 0
    rows = table(folder / "results/contacts.csv")
    verdicts = ["confirmed" if (int(row["first_ping"]) - 40) // 100 % 4 == 0 else "rejected" for row in rows]
    assert verdicts.count("confirmed") == 10 and verdicts.count("rejected") > 20
    keys = "file", "side", *EDGES
    marks = [{key: row[key] for key in keys} | {"verdict": one} for row, one in zip(rows, verdicts, strict=True)]
    write_review(folder / "results", marks)
    return folder, marks


@pytest.fixture
def copy(reviewed, tmp_path):
    """Moved together with its recording."""
    return shutil.copytree(reviewed[0], tmp_path / "moved") / "results"


def test_it_learns_what_to_pass_over_and_still_finds_the_rest(copy, tmp_path, capfd):
    assert sonarseg("learn", copy, "--out", tmp_path / "site.onnx", "--steps", 250) == 0
    said = capfd.readouterr().out
    assert "held back" in said and "before  after" in said
    image, wanted = site(2)
    before, after = (
        segment(image, config=Config().updated({"detection.model": model})).contacts
        for model in ("objects", str(tmp_path / "site.onnx"))
    )
    assert len(before) > len(wanted) + 20 and len(after) - len(wanted) < 0.4 * (len(before) - len(wanted))
    assert all(any(near([contact], [truth], slack=12) for contact in after) for truth in wanted)
    assert [path.name for path in tmp_path.iterdir() if path.name != "moved"] == ["site.onnx"]
    assert sonarseg("learn", copy, "--out", tmp_path / "site.onnx") == 1 and "exists" in capfd.readouterr().err


def test_a_model_that_is_worse_is_not_written(copy, tmp_path, capfd, monkeypatch):
    def blinded(network, *_):
        network = type(network)()
        network.scores.bias.data[:] = -100
        return network

    monkeypatch.setattr("sonarseg_ros.training.learning.adapting.tune", blinded)
    assert sonarseg("learn", copy, "--out", tmp_path / "site.onnx") == 1
    assert "finds fewer" in capfd.readouterr().err and [path.name for path in tmp_path.iterdir()] == ["moved"]


@pytest.mark.parametrize(
    ("after", "fault"),
    [
        ({}, ""),
        ({"held_back": Tally(5, 5, 20, 5, 4)}, ""),
        ({"held_back": Tally(5, 3, 20, 0, 0)}, "fewer"),
        ({"learnt": Tally(9, 7)}, "fewer"),
        ({"held_back": Tally(5, 5, 20, 19, 0)}, "more of the rejected"),
        ({"held_back": Tally(5, 4, 20, 10, 30)}, "more contacts"),
        ({"simulated": Tally(100, 90)}, "forgotten"),
    ],
)
def test_what_counts_as_worse(after, fault):
    before = Trial(Tally(5, 4, 20, 18, 2), Tally(9, 8), Tally(100, 100))
    found = harm(before, before._replace(**after))
    assert fault in found and bool(found) == bool(fault)


def test_only_the_marks_that_are_not_held_back_teach(copy, reviewed):
    marks = reviewed[1][::2]
    write_review(copy, marks)
    windows = plan_windows(read_reviewed(copy, []))
    assert sorted(mark.number for window in windows for mark in window.marks) == list(range(1, len(marks) + 1))
    assert 0.1 < np.mean([window.is_held_back for window in windows]) < 0.5
    seen = set()
    for window, rows in read_windows(windows):
        objects = source_of(window, window.labelled(rows, "objects")).objects
        end = min(window.pings.stop, PINGS)
        for index, mark in enumerate(reviewed[1]):
            box = Box(*(int(mark[edge]) for edge in EDGES))
            if end - len(objects) <= box.first_ping and box.last_ping < end - 40:
                value = objects[(box.first_ping + box.last_ping) // 2 - end, (box.first_sample + box.last_sample) // 2]
                kind = mark["verdict"] if box in [one.box for one in window.marks] else f"other {index % 2}"
                assert {FALSE: "rejected", UNSURE: f"other {index % 2}", 0: "bare"}.get(value, "confirmed") == kind
                seen.add(kind)
    assert len(seen) == 4


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"file": "other.npy"}, "mark 1 is on other.npy, which is not among"),
        ({"last_ping": PINGS}, "mark 1 lies outside '=line.npy, which has 4096 starboard pings"),
        ({"first_ping": 9000, "last_ping": 9010}, "which has 4096 starboard pings"),
        ({"last_sample": 512}, "which has 512 samples"),
        ({"last_ping": 10**20, "last_sample": 10**20}, "which has 4096 starboard pings"),
        ({"side": "port"}, "which has 0 port pings"),
        ({"recording": "0123"}, "mark 1 was made on other pings"),
        ({"verdict": "maybe"}, 'the verdict of mark 1 is "maybe"'),
        ({"first_ping": None}, "the first_ping of mark 1 is None"),
        ({"first_sample": 600}, "ends before it begins"),
    ],
)
def test_a_mark_that_does_not_fit_is_named(copy, reviewed, tmp_path, capfd, change, said):
    write_review(copy, [reviewed[1][0] | change, *reviewed[1][1:]])
    assert sonarseg("learn", copy, "--out", tmp_path / "site.onnx") == 1
    assert said in capfd.readouterr().err and not (tmp_path / "site.onnx").exists()


def test_marks_that_the_page_kept_from_other_recordings_are_left_out_aloud(copy, reviewed, capfd):
    stray = reviewed[1][0] | {"file": "other.xtf", "recording": "0123", "note": float("nan")}
    write_review(copy, [stray, *reviewed[1]])
    assert len(read_reviewed(copy, [])[0].marks) == len(reviewed[1]) and "1 on other.xtf" in capfd.readouterr().err
    write_review(copy, [stray])
    with pytest.raises(ReviewError, match="all on other recordings"):
        read_reviewed(copy, [])


def test_a_recording_that_has_changed_or_gone_is_named_and_one_that_has_moved_is_found(tmp_path, reviewed, capfd):
    recording, results = shutil.copy(reviewed[0] / "=line.npy", tmp_path), tmp_path / "results"
    assert sonarseg("process", recording, "--layout", "starboard", "--out", results) == 0
    command = "learn", results, "--out", tmp_path / "site.onnx"
    assert sonarseg(*command) == 1 and "save the review" in capfd.readouterr().err
    write_review(results, reviewed[1][:1])
    assert sonarseg(*command) == 1 and "too little was reviewed" in capfd.readouterr().err
    write_review(results, reviewed[1])
    np.save(recording, np.vstack([site(1)[0][:2000], site(2)[0][2000:]]))
    assert sonarseg(*command) == 1 and "has changed since it was processed" in capfd.readouterr().err
    (tmp_path / "=line.npy").unlink()
    assert sonarseg(*command) == 1 and "--recordings" in capfd.readouterr().err
    [found] = read_reviewed(results, [reviewed[0]])
    assert len(list(read_windows(plan_windows([found])))) == 8


def test_a_review_reads_alike_as_editors_save_it_and_a_later_version_is_refused(copy, reviewed):
    path = copy / "review.json"
    plain = read_marks(path)
    assert plain[0].side is Side.STARBOARD and plain[0].is_true
    for encoding in "utf-8-sig", "utf-16":
        path.write_text(json.dumps({"version": 1, "marks": reviewed[1]}, indent=1), encoding, newline="\r\n")
        assert read_marks(path) == plain
    path.write_text(json.dumps({"version": 2, "marks": []}))
    with pytest.raises(ReviewError, match="its version is 2"):
        read_marks(path)
