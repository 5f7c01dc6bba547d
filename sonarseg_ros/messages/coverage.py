"""Coverage and ranges as the fields of messages."""

import numpy as np

from sonarseg_ros.messages.driver import Fields
from sonarseg_ros.survey.health import Reading
from sonarseg_ros.survey.overview import Picture

_VALUES = np.minimum(np.arange(256) * 25, 100).astype(np.int8)
_VALUES[0] = -1


def grid_fields(picture: Picture, header: Fields, ned: bool, seabed: float) -> Fields:
    """An OccupancyGrid that lies at the height of the seabed: -1 for no pass, and 25 for each, up to 100."""
    values, corner = _VALUES[picture.passes], (picture.west, picture.south, seabed)
    if ned:
        values, corner = values.T, (picture.south, picture.west, -seabed)
    origin = {"position": dict(zip("xyz", corner, strict=True)), "orientation": {"w": 1}}
    size = {"resolution": picture.cell, "width": values.shape[1], "height": values.shape[0]}
    return {"header": header, "info": size | {"origin": origin, "map_load_time": header["stamp"]}, "data": values}


def range_fields(metres: float, reading: Reading, header: Fields) -> Fields:
    """A Range, which is NaN where it is unknown."""
    return {"header": header, "max_range": reading.full_range, "range": metres}
