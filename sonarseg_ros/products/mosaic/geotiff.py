"""The mosaic, tile by tile, as a GeoTIFF and as a small picture for the report."""

from collections import defaultdict, deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import nullcontext
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
import rasterio
from rasterio.enums import Resampling
from rasterio.windows import Window

from sonarseg_ros.core.types import Label
from sonarseg_ros.products.mosaic.footprints import LOCAL
from sonarseg_ros.products.mosaic.painting import EMPTY, paint_tile
from sonarseg_ros.products.mosaic.plan import Patch, Plan
from sonarseg_ros.products.mosaic.styles import write_styles
from sonarseg_ros.products.pictures import shrink_to_fit

_TILE = 1024
_PREVIEW_PIXELS = 6e6
_LEAST_OVERVIEW = 128


class Preview(NamedTuple):
    plan: Plan
    level: np.ndarray
    labels: np.ndarray
    shrink: int


def draw_mosaic(plan: Plan, path: Path, threads: int = 1) -> Preview:
    """The file is written only if the plan is tied to the Earth."""
    shrink = shrink_to_fit(plan.width, plan.height, _PREVIEW_PIXELS)
    preview = np.full((2, -(-plan.height // shrink), -(-plan.width // shrink)), EMPTY, np.uint8)
    with (
        rasterio.Env(GDAL_CACHEMAX=16 << 20),
        nullcontext() if plan.epsg == LOCAL else _create(plan, path, threads) as file,
    ):
        for window, tile in _tiles(plan, threads):
            if file:
                file.write(tile, window=window)
            level = cv2.blur(tile[0], (shrink, shrink)) if shrink > 1 else tile[0]
            small = np.stack([level[::shrink, ::shrink], tile[1, ::shrink, ::shrink]])
            row, column = window.row_off // shrink, window.col_off // shrink
            preview[:, row : row + small.shape[1], column : column + small.shape[2]] = small
        if file:
            _add_overviews(file)
            write_styles(path, plan)
    empty = preview[1] == EMPTY
    preview[0][empty], preview[1][empty] = EMPTY, Label.SEABED
    return Preview(plan, preview[0], preview[1], shrink)


def _create(plan: Plan, path: Path, threads: int) -> Any:
    file = rasterio.open(
        path,
        "w",
        driver="GTiff",
        width=plan.width,
        height=plan.height,
        count=2,
        dtype="uint8",
        nodata=EMPTY,
        crs=f"EPSG:{plan.epsg}",
        transform=rasterio.Affine(plan.pixel, 0, plan.west, 0, -plan.pixel, plan.north),
        tiled=True,
        interleave="band",
        compress="deflate",
        zlevel=1,
        num_threads=threads,
        sparse_ok=True,
        bigtiff="if_safer",
    )
    file.descriptions = ("level", "labels")
    file.update_tags(2, **{label.name.lower(): str(label.value) for label in Label})
    return file


def _add_overviews(file: Any) -> None:
    """Labels cannot be averaged. Steps of four cost a fifth of what steps of two would."""
    factors = [4**level for level in range(1, 6) if max(file.shape) > _LEAST_OVERVIEW * 4**level]
    if factors:
        file.build_overviews(factors, Resampling.nearest)


def _tiles(plan: Plan, threads: int) -> Iterator[tuple[Window, np.ndarray]]:
    """Those that anything touches."""
    touched: dict[tuple[int, int], list[Patch]] = defaultdict(list)
    for patch in plan.patches:
        (left, bottom), (right, top) = plan.to_pixels(patch.bounds.reshape(2, 2), plan.epsg)
        margin = patch.place.spacing / plan.pixel
        rows, columns = (
            range(int(max(low - margin, 0)) // _TILE * _TILE, min(int(high + margin) + 1, size), _TILE)
            for low, high, size in ((top, bottom, plan.height), (left, right, plan.width))
        )
        for corner in product(rows, columns):
            touched[corner].append(patch)

    def draw(corner: tuple[int, int]) -> tuple[Window, np.ndarray]:
        row, column = corner
        frame = column, row, min(_TILE, plan.width - column), min(_TILE, plan.height - row)
        return Window(*frame), paint_tile(plan, touched[corner], *frame)

    painting: deque[Future[tuple[Window, np.ndarray]]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for corner in sorted(touched):
            painting.append(pool.submit(draw, corner))
            if len(painting) >= 2 * threads - 1:
                yield painting.popleft().result()
        yield from (future.result() for future in painting)
