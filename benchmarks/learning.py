"""What `sonarseg learn` gains on a year of the Gavia's waterfalls that its detector has never seen.

    python -m benchmarks.learning DETECTOR [--year 2018] [--runs 4 12]

DETECTOR is from `sonarseg train-detector --hold-out 2018`. The year is cut into runs of frames. Every other run is
reviewed, with the verdicts that the operators' boxes imply, and the rest is scored; then the two change places.
"""

import argparse
import json
import shutil
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import marked, real
from sonarseg_ros import Config, segment
from sonarseg_ros.cli import main as sonarseg
from sonarseg_ros.products.review import EDGES


def segmenter(detector):
    return partial(segment, config=Config().updated({"detection.model": str(detector)}))


def subset(data, folder, frames):
    (folder / "mines/images").mkdir(parents=True)
    shutil.copy(data / "mines/boxes.csv", folder / "mines")
    for frame in frames:
        shutil.copy(frame, folder / "mines/images")
    return folder


def mark(verdict, seen, folder):
    height, width = real.read(folder / f"mines/images/{seen.frame}.jpg").shape
    (left, top, right, bottom), half = map(round, seen.box), width // 2
    side, near, far = (
        ("port", half - right, half - left) if left + right < width else ("starboard", left - half, right - half)
    )
    box = top, min(bottom, height) - 1, max(near, 0), min(far, half) - 1
    return {
        "verdict": verdict,
        "note": "",
        "file": f"{seen.frame}.jpg",
        "side": side,
        **dict(zip(EDGES, box, strict=True)),
    }


def learnt(detector, folder):
    """The new detector, or the old one if none was written; and the seconds that it took."""
    results, tally = folder / "results", marked.mines(segmenter(detector), folder)
    options = ["--layout", "both", "--detector", str(detector), "--jobs", "1"]
    sonarseg(["process", str(folder / "mines/images"), "--out", str(results), *options])
    verdicts = {"confirmed": tally.hits, "rejected": tally.others, "added": tally.misses}
    marks = [mark(verdict, seen, folder) for verdict, part in verdicts.items() for seen in part]
    (results / "review.json").write_text(json.dumps({"version": 1, "marks": marks}))
    start = time.perf_counter()
    failed = sonarseg(["learn", str(results), "--out", str(folder / "site.onnx")])
    return detector if failed else folder / "site.onnx", time.perf_counter() - start


def elsewhere(detector, data, others):
    tally, segment_with = marked.mines(segmenter(detector), others), segmenter(detector)
    wrecks, effigy = marked.wrecks(segment_with, data)["found_whole"], real.effigy(segment_with, data)["found"]
    return f"other years {len(tally.hits) / tally.objects:.2f}, wrecks {wrecks:.2f}, effigy {effigy:.2f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("detector", type=Path)
    parser.add_argument("--year", default="2018")
    parser.add_argument("--runs", type=int, nargs="+", default=[4, 12])
    arguments, data = parser.parse_args(), real.data_folder()
    frames = sorted((data / "mines/images").glob(f"*_{arguments.year}.jpg"))
    with TemporaryDirectory() as scratch:
        others = subset(data, Path(scratch, "others"), set((data / "mines/images").iterdir()) - set(frames))
        print("RESULT before:", elsewhere(arguments.detector, data, others))
        for runs in arguments.runs:
            halves = [[one for at, one in enumerate(frames) if at * runs // len(frames) % 2 == odd] for odd in (0, 1)]
            folders = [subset(data, Path(scratch, f"{runs}-{odd}"), half) for odd, half in enumerate(halves)]
            for reviewed, scored in folders, folders[::-1]:
                detector, seconds = learnt(arguments.detector, reviewed)
                old, new = (marked.mines(segmenter(one), scored) for one in (arguments.detector, detector))
                others_a_frame, found = old.curve()
                by_cut = found[others_a_frame * len(old.frames) <= len(new.others) + 0.5].max(initial=0) * old.objects
                print(
                    f"RESULT {reviewed.name}:",
                    f"found {len(old.hits)} to {len(new.hits)} of {old.objects} ({by_cut:.0f} by a cut), "
                    f"others {len(old.others)} to {len(new.others)}, in {seconds:.0f} s;",
                    elsewhere(detector, data, others),
                    flush=True,
                )


if __name__ == "__main__":
    main()
