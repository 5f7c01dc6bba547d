"""How quickly the report opens and answers, in headless Chromium with no graphics card. Times are wall times.

python -m benchmarks.report_speed [--lines 5] [--pings 100000] [--keep DIR]
"""

import argparse
import shutil
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks.deck_speed import LEG_REPEATS, write_long_xtf
from sonarseg_ros.cli import main as sonarseg

SAMPLES = 1024
# From the key to the end of the first frame after it.
TIME_KEYS = """() => { window.waits = [];
  addEventListener("keydown", ({ timeStamp }) =>
    requestAnimationFrame(() => setTimeout(() => waits.push(performance.now() - timeStamp))), true); }"""
PAINTED = "() => !chores.size && [...images.values()].every((entry) => entry.isSettled)"


def process(folder, lines, pings):
    legs = -(-pings // (1000 * LEG_REPEATS))
    for line in range(lines):
        write_long_xtf(folder / f"{line}.xtf", SAMPLES, pings * (4 * SAMPLES + 384) / 1e6, first_leg=line * legs)
    sonarseg(["process", *map(str, sorted(folder.glob("*.xtf"))), "--out", str(folder / "out")])


def use(page, report):
    start = time.perf_counter()
    page.goto(report.as_uri())
    page.wait_for_selector("#count:not(:empty)")
    opened = time.perf_counter() - start
    page.wait_for_function(PAINTED)
    print(page.inner_text("header p"), f"{report.stat().st_size / 1e6:.0f} MB.")
    print(f"opens in {opened:.2f} s, and is all painted in {time.perf_counter() - start:.2f} s")
    page.evaluate(TIME_KEYS)
    for title, keys in ("next", "j" * 30), ("confirm or reject", "cr" * 15), ("zoom in and out", "m0w0" * 4):
        painted = []
        for key in keys:
            start = time.perf_counter()
            page.keyboard.press(key)
            page.wait_for_timeout(30)
            page.wait_for_function(PAINTED)
            painted.append(time.perf_counter() - start)
        page.wait_for_timeout(200)
        waits = page.evaluate("waits.splice(0)")
        print(
            f"{title}: answers in {np.median(waits):.0f} ms, at worst {max(waits):.0f}; painted in {max(painted):.2f} s"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--lines", type=int, default=5)
    parser.add_argument("--pings", type=int, default=100_000)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="make the survey here, or use the one that is")
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch, sync_playwright() as driver:
        folder = (arguments.keep or Path(scratch)).resolve()
        if not (folder / "out/report.html").exists():
            folder.mkdir(exist_ok=True)
            process(folder, arguments.lines, arguments.pings)
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        use(browser.new_page(viewport={"width": 1440, "height": 900}), folder / "out/report.html")


if __name__ == "__main__":
    main()
