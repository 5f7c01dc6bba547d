"""A block's seabed as a labelled, georeferenced point cloud."""

import numpy as np
from sensor_msgs.msg import PointCloud2, PointField
from sensor_msgs_py.point_cloud2 import create_cloud
from std_msgs.msg import Header

from sonarseg_ros.cnn.tagging import Terrain
from sonarseg_ros.core.drawing import tint
from sonarseg_ros.core.locate.geometry import seabed_point
from sonarseg_ros.core.types import Block, Label, Pose
from sonarseg_ros.messages.driver import header_fields
from sonarseg_ros.messages.results import Frames
from sonarseg_ros.nodes.conversion import filled

_POINT = np.dtype([*((name, "f4") for name in ("x", "y", "z", "intensity", "rgb")), ("label", "u2"), ("terrain", "u2")])
_FIELDS = [
    PointField(name=name, offset=offset, count=1, datatype=PointField.FLOAT32 if kind == "f4" else PointField.UINT16)
    for name, (kind, offset, *_) in (_POINT.fields or {}).items()
]


def make_cloud(block: Block, terrain: Terrain, frames: Frames, most_columns: int) -> PointCloud2 | None:
    """In the odometry's frame, or in the sensor's where no row has a pose. None if no sample can be placed."""
    step = -(-block.level.shape[1] // most_columns)
    level, labels = np.ascontiguousarray(block.level[:, ::step]), np.ascontiguousarray(block.cell_labels[:, ::step])
    samples = np.minimum((np.arange(level.shape[1]) * step + 0.5) * block.cell_size, block.labels.shape[1]) - 0.5
    navigated = any(block.poses)
    unknown = Pose(np.nan, np.nan) if navigated else Pose(0.0, 0.0)
    x, y, z, _, pitch, yaw = np.array([(pose or unknown)[:6] for pose in block.poses]).T[..., None]
    altitude, slant = block.altitudes[:, None], block.first_range + samples * block.resolution
    east, north = seabed_point(x, y, pitch, yaw, altitude, slant, block.side)
    seen = np.isfinite(east) & (slant > altitude) & (labels != Label.WATER) & (labels != Label.NO_DATA)
    if not seen.any():
        return None

    points = np.empty(seen.shape, _POINT)
    place = (north, east, altitude - z) if navigated and frames.ned else (east, north, z - altitude)
    points["x"], points["y"], points["z"] = place
    points["intensity"], points["label"] = level, labels
    points["rgb"] = (tint(level, labels) @ np.array([1 << 16, 1 << 8, 1], np.uint32)).view(np.float32)
    points["terrain"] = terrain.sampled(block.first_ping, len(level), samples / block.labels.shape[1])
    header = header_fields(block.times[0], frames.odometry if navigated else frames.sensor)
    return create_cloud(filled(Header(), header), _FIELDS, points[seen])
