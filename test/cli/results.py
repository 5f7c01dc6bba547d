"""Running the command line, and reading what it wrote."""

import csv
from pathlib import Path

import numpy as np
import pyproj
import rasterio
from PIL import Image

from sonarseg_ros.cli import main

GEOD = pyproj.Geod(ellps="WGS84")


def sonarseg(*arguments):
    return main([str(argument) for argument in arguments])


def table(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def stacked(folder, side):
    return np.vstack([np.array(Image.open(path)) for path in sorted(Path(folder).glob(f"{side}_*.png"))])


def metres(row, lat, lon):
    return GEOD.inv(float(row["lon"]), float(row["lat"]), lon, lat)[2]


def mosaic_points(path, label):
    """Longitude and latitude of the pixels with this label."""
    with rasterio.open(path) as mosaic:
        x, y = rasterio.transform.xy(mosaic.transform, *np.nonzero(mosaic.read(2) == label))
        return pyproj.Transformer.from_crs(mosaic.crs, 4326, always_xy=True).transform(np.array(x), np.array(y))


def passes_at(path, places):
    """The values of a coverage map at these latitudes and longitudes."""
    with rasterio.open(path) as grid:
        project = pyproj.Transformer.from_crs(4326, grid.crs).transform
        return [int(value) for [value] in grid.sample(project(*place) for place in places)]
