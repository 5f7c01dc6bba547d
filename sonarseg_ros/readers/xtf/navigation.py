"""Positions from XTF's navigation packets, for pings whose own headers have none."""

import numpy as np

from sonarseg_ros.readers.navigation.mending import LONGEST_GAP, within_reach
from sonarseg_ros.readers.xtf import layout
from sonarseg_ros.readers.xtf.fixes import stamps

_KEPT = 4096


class NavigationPackets:
    def __init__(self) -> None:
        self._rows: list[np.ndarray] = []
        self._fresh: dict[int, list[bytes]] = {kind: [] for kind in layout.NAVIGATION_PACKETS}

    def take(self, kind: int, data: bytes | bytearray) -> None:
        if kind in self._fresh and len(data) >= (size := layout.NAVIGATION_PACKETS[kind][0].itemsize):
            self._fresh[kind].append(bytes(data[:size]))

    def fill(self, fixes: np.ndarray) -> bool:
        """Whether any got a position. Those after the last packet are bridged later, from the pings that follow."""
        for kind, (structure, unit) in layout.NAVIGATION_PACKETS.items():
            packets, self._fresh[kind] = np.frombuffer(b"".join(self._fresh[kind]), structure), []
            self._rows += [np.column_stack([stamps(packets, unit), packets["x"], packets["y"]])]
        rows = np.vstack(self._rows)
        rows = rows[np.isfinite(rows).all(axis=1) & rows[:, 1:].any(axis=1)]
        self._rows, lacking = [rows[-_KEPT:]], (fixes["x"] == 0) & (fixes["y"] == 0)
        if not (len(rows) and lacking.any()):
            return False
        times, x, y = rows[np.argsort(rows[:, 0], kind="stable")].T
        lacking &= within_reach(fixes["time"], times, LONGEST_GAP, 0)
        # Over the date line, but not for eastings.
        x = np.unwrap(x, period=360) if np.abs(x).max() <= 360 and np.abs(y).max() <= 90 else x
        for name, values in ("x", x), ("y", y):
            fixes[name][lacking] = np.interp(fixes["time"][lacking], times, values)
        return bool(lacking.any())
