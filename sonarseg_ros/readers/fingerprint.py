"""Tells a recording's pings from any others, whatever the file is called and wherever it lies."""

from hashlib import sha256

import numpy as np

from sonarseg_ros.core.types import Side
from sonarseg_ros.survey.rows import Rows

_STEP, _HEAD = 32, 4


class Fingerprint:
    """Of every `_STEP`th ping that is not blank."""

    def __init__(self) -> None:
        self._digests: dict[Side, list[bytes]] = {side: [] for side in Side}
        self._pings = dict.fromkeys(Side, 0)

    def add(self, rows: Rows) -> None:
        for ping in rows.samples[-self._pings[rows.side] % _STEP :: _STEP]:
            if ping.any():
                self._digests[rows.side].append(sha256(np.ascontiguousarray(ping).data).digest()[:8])
        self._pings[rows.side] += len(rows.samples)

    @property
    def head(self) -> str:
        """By this, a recording that was cut off is still the same when it has been copied whole."""
        return self._joined(_HEAD)

    @property
    def whole(self) -> str:
        return self._joined(None)

    def _joined(self, count: int | None) -> str:
        return sha256(b"|".join(b"".join(digests[:count]) for digests in self._digests.values())).hexdigest()[:16]
