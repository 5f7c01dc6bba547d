"""`sonarseg simulate`."""

from argparse import Namespace
from math import radians
from pathlib import Path

import numpy as np

from sonarseg_ros.core.types import Side
from sonarseg_ros.deck import console
from sonarseg_ros.deck.output_folder import staged
from sonarseg_ros.products.strips import StripWriter
from sonarseg_ros.products.tables import number, write_csv
from sonarseg_ros.readers.navigation.track import no_fixes
from sonarseg_ros.readers.xtf.writer import write_header, write_pings
from sonarseg_ros.simulation.survey import Scenario, Survey, simulate

_RESULTS = ("survey.xtf", "truth/objects.csv", "truth/strips.csv", "truth/labels/*_[0-9]*.png")
_BOX = ("first_ping", "last_ping", "first_sample", "last_sample")
_SIZES = ("length", "width", "height")


def run(arguments: Namespace) -> int:
    scenario = Scenario(
        seed=arguments.seed,
        pings=arguments.pings,
        samples=arguments.samples,
        range_m=arguments.range,
        heading=radians(90 - arguments.heading),
        objects=arguments.objects,
        legs=arguments.legs,
        **dict.fromkeys(arguments.switches or (), True),  # type: ignore[arg-type]
    )
    with staged(arguments.out, arguments.overwrite, _RESULTS) as (stage, _):
        survey = simulate(scenario)
        write_survey_xtf(stage / "survey.xtf", survey)
        _write_truth(stage / "truth", survey)
    console.say(f"{scenario.pings} pings, {len(survey.objects)} objects: {arguments.out / 'survey.xtf'}")
    return 0


def survey_fixes(survey: Survey) -> np.ndarray:
    x, y, z, roll, pitch, yaw = np.array([pose[:6] for pose in survey.poses]).T
    fixes = no_fixes(len(x))
    fixes["y"], fixes["x"] = survey.datum.to_wgs84(x, y)
    fixes["time"], fixes["altitude"], fixes["depth"] = survey.times, survey.altitudes, -z
    # North is 360, as a heading of 0 throughout means that there is no compass.
    fixes["heading"], fixes["pitch"], fixes["roll"] = (
        360 - (np.degrees(yaw) - 90) % 360,
        -np.degrees(pitch),
        np.degrees(roll),
    )
    return fixes


def write_survey_xtf(path: Path, survey: Survey) -> None:
    port, starboard = (survey.samples[side].round().astype(np.uint16) for side in Side)
    with path.open("wb") as file:
        write_header(file, port.dtype)
        write_pings(file, survey_fixes(survey), port, starboard, survey.scenario.range_m)


def _write_truth(folder: Path, survey: Survey) -> None:
    strips = StripWriter(folder / "labels")
    for side in Side:
        strips.add(side, 0, survey.labels[side], survey.resolution)
    strips.close(folder / "strips.csv")
    rows = [
        {
            "id": index,
            "side": seen.side.value,
            "lat": number(seen.lat, 7),
            "lon": number(seen.lon, 7),
            "kind": seen.body.kind,
        }
        | {name: getattr(seen, name) for name in _BOX}
        | {f"{name}_m": number(getattr(seen, name), 2) for name in _SIZES}
        for index, seen in enumerate(survey.objects, 1)
    ]
    write_csv(
        folder / "objects.csv", ["id", "side", *_BOX, "lat", "lon", *(f"{name}_m" for name in _SIZES), "kind"], rows
    )
