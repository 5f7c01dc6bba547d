import numpy as np

from sonarseg_ros.core.types import Side
from sonarseg_ros.readers.recordings import open_recording
from sonarseg_ros.readers.rows import ReadOptions


class Read:
    """All of a recording."""

    def __init__(self, path, **options):
        self.recording = open_recording(path, ReadOptions(**options))
        self.pings = list(self.recording.pings())
        self.port, self.starboard = ([ping for its, ping in self.pings if its is side] for side in Side)
        self.notes, self.skipped = " ".join(self.recording.notes), self.recording.skipped

    def holds(self, port, starboard):
        return all(
            np.array_equal([ping.samples for ping in pings], expected)
            for pings, expected in ((self.port, port), (self.starboard, starboard))
        )

    def places(self):
        """Latitude and longitude of each starboard ping."""
        poses = [ping.pose for ping in self.starboard]
        return np.array([pose.datum.to_wgs84(pose.x, pose.y) if pose else (np.nan, np.nan) for pose in poses])

    def headings(self):
        return np.array([(90 - np.degrees(ping.pose.yaw)) % 360 for ping in self.starboard])
