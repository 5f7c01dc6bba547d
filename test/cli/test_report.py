"""The report in headless Chromium, with a script added that uses it as a person would."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest
from results import sonarseg, table
from seabed import sail_past, save

NAME = "=1+1<img src=x onerror=document.title='run'>&amp;\"#%.xtf"
PROBE = """<script>addEventListener("load", async () => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const column = (index) => all(".sortable tbody tr").map((row) => row.cells[index].textContent);
  const shown = () => all("image.labels").map((image) => getComputedStyle(image).display !== "none");
  const seen = { title: document.title, text: document.body.innerText, overlays: [shown()], sorted: [] };
  for (const _ of [0, 1]) {
    document.getElementById("show-labels").click();
    seen.overlays.push(shown());
    all(".sortable th button").find((button) => button.textContent === "Longitude").click();
    seen.sorted.push(column(4).map(Number));
  }
  const link = all("[data-mark]")[0], chart = document.getElementById("chart");
  link.click();
  const mark = document.querySelector(`#${link.dataset.mark} circle`).getBoundingClientRect();
  const frame = chart.getBoundingClientRect();
  const centre = (box) => [box.x + box.width / 2, box.y + box.height / 2];
  seen.offCentre = Math.hypot(...centre(mark).map((value, axis) => value - centre(frame)[axis]));
  seen.scale = document.getElementById("scale").textContent;
  seen.marks = all("#chart circle").length;
  seen.links = all("h3 a").map((anchor) => decodeURIComponent(anchor.getAttribute("href")));
  seen.pictures = all("img").map((image) => image.naturalWidth);
  seen.layers = all("img.probe").length;
  seen.fetched = all("[src], link").filter((element) => !element.src?.startsWith("data:")).length;
  document.body.textContent = JSON.stringify(seen);
});
addEventListener("DOMContentLoaded", () => {
  for (const layer of document.querySelectorAll("image"))
    document.body.append(Object.assign(new Image(), { src: layer.getAttribute("href"), className: "probe" }));
});</script>"""


def use(report, tmp_path):
    browser = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not browser:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
    page = tmp_path / "probed.html"
    page.write_text(report.read_text(encoding="utf-8") + PROBE, encoding="utf-8")
    quiet = ("gpu", "quic", "background-networking", "component-update", "sync")
    flags = [
        "--headless",
        "--no-first-run",
        f"--user-data-dir={tmp_path / 'browser'}",
        *(f"--disable-{name}" for name in quiet),
    ]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    done = subprocess.run([browser, *flags, "--dump-dom", page.as_uri()], capture_output=True, text=True, timeout=300)
    return json.loads(html.unescape(re.search(r"<body[^>]*>(.*)</body>", done.stdout, re.DOTALL)[1]))


@pytest.mark.parametrize("is_survey", [False, True])
def test_the_report_works_offline_and_names_stay_text(tmp_path, is_survey):
    passes = [
        sail_past(48.4, -68.8 + shift / 2500, 90, 15, start=1.7e9 + 26 * index) for index, shift in enumerate((1, 2, 0))
    ]
    inputs = [save(tmp_path / NAME, *passes)] + [save(tmp_path / "b.xtf", passes[0])] * is_survey
    assert sonarseg("process", *inputs, "--out", tmp_path / "out", "--jobs", 1) == 0
    rows = table(tmp_path / "out/contacts.csv")
    assert f"'{NAME}" in {row["file"] for row in rows}

    seen = use(tmp_path / "out/report.html", tmp_path)
    assert NAME in seen["text"] and seen["title"] != "run" and not seen["fetched"]
    assert "detection.sensitivity" in seen["text"]
    assert [set(step) for step in seen["overlays"]] == [{True}, {False}, {True}]
    longitudes = sorted(float(row["lon"]) for row in rows)
    assert len(rows) >= 3 and seen["marks"] == len(rows)
    assert seen["sorted"] == [pytest.approx(longitudes, abs=1e-6), pytest.approx(longitudes[::-1], abs=1e-6)]
    assert seen["layers"] == 2 + 2 * len(inputs) and len(seen["pictures"]) == len(rows) + seen["layers"]
    assert all(seen["pictures"]) and seen["offCentre"] < 4 and seen["scale"].endswith(" m")
    assert len(seen["links"]) == 2 * is_survey and all((tmp_path / "out" / link).exists() for link in seen["links"])
