"""The report's map: the mosaic with the track and the contacts on it, in the pixels of its preview."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sonarseg_ros.products.contacts import Record
from sonarseg_ros.products.mosaic.footprints import LOCAL, WGS84
from sonarseg_ros.products.mosaic.geotiff import Preview
from sonarseg_ros.products.report.pictures import Layers, layers


class Chart(NamedTuple):
    layers: Layers
    width: int
    height: int
    metres_a_pixel: float
    track: str
    """An SVG path."""
    start: tuple[float, float]
    marks: list[tuple[int, float, float]]
    caption: str


def make_chart(preview: Preview, records: Sequence[Record]) -> Chart:
    plan, (height, width) = preview.plan, preview.level.shape

    def pixels(points: np.ndarray, epsg: int) -> list[list[float]]:
        return (plan.to_pixels(points, epsg) / preview.shrink).round(1).tolist()

    # Both sides share a track.
    patches = [patch for patch in plan.patches if patch.piece.side is plan.patches[0].piece.side]
    paths = {patch.piece.path for patch in patches}
    patches += [patch for patch in plan.patches if patch.piece.path not in paths]
    runs = [pixels(patch.place.track, patch.place.epsg) for patch in patches]
    track = "".join("M" + " ".join(f"{x},{y}" for x, y in run) for run in runs)

    x, y, epsg = ("x_m", "y_m", LOCAL) if plan.epsg == LOCAL else ("lon", "lat", WGS84)
    placed = [record for record in records if record[x] is not None]
    points = pixels(np.array([(record[x], record[y]) for record in placed]).reshape(-1, 2), epsg)
    marks = [
        (record["id"], left, top)
        for record, (left, top) in zip(placed, points, strict=True)
        if 0 <= left <= width and 0 <= top <= height
    ]
    caption = (
        "In the recording's own metres, which are not tied to the Earth."
        if plan.epsg == LOCAL
        else f"Grid north is up. mosaic.tif is in EPSG:{plan.epsg}, at {plan.pixel:g} m a pixel."
    )
    start = runs[0][0][0], runs[0][0][1]
    pictures = layers(preview.level, preview.labels)
    return Chart(pictures, width, height, plan.pixel * preview.shrink, track, start, marks, caption)
