"""How the odometry's axes lie against true north, from fixes taken on the move."""

from cmath import phase
from math import radians, sqrt
from typing import NamedTuple

import numpy as np

from sonarseg_ros.core.locate.geodesy import Datum

UNCHECKED, CHECKED = radians(1.5), radians(0.2)
"""The deviation of north for axes that nothing has checked, and the least that it gets."""
_SPACING = 3.0
_INDEPENDENT_FIXES = 8
"""A receiver's error wanders slowly, so a run is worth no more than this many."""
_LEAST_SCATTER = 0.3
_STRETCH = 0.15


class North(NamedTuple):
    turn: float = 0.0
    """From true east to the frame's x axis, anticlockwise."""
    variance: float = UNCHECKED**2
    is_mirrored: bool = False


class NorthFinder:
    """Fits one rotation to all runs. Places are complex numbers, and a run ends where the odometry leaps."""

    def __init__(self, prior: North) -> None:
        self.north = self._prior = prior
        self._origin: Datum | None = None
        self._last = complex("inf")
        # Sums of u ū, v v̄, v ū and v u about each run's means, for odometry u and fixes v; count; variance.
        self._ended, self._run = np.zeros(6, complex), np.zeros(6, complex)
        self._means = 0j, 0j

    def end_run(self) -> None:
        self._ended += self._run
        self._run[:], self._origin = 0, None

    def add(self, tie: Datum) -> None:
        u = complex(tie.x, tie.y)
        if abs(u - self._last) < _SPACING:
            return
        self._last, self._origin = u, self._origin or Datum(tie.lat, tie.lon)
        v, count = complex(*self._origin.to_local(tie.lat, tie.lon)), self._run[4].real + 1
        du, dv = u - self._means[0], v - self._means[1]
        self._means = self._means[0] + du / count, self._means[1] + dv / count
        products = np.array([abs(du) ** 2, abs(dv) ** 2, dv * du.conjugate(), dv * du]) * (1 - 1 / count)
        self._run += [*products, 1, tie.variance if tie.variance > 0 else 0]
        self.north = self._fit(*(self._ended + self._run).tolist())

    def _fit(self, uu: complex, vv: complex, vu: complex, swapped: complex, count: complex, stated: complex) -> North:
        spread, fixes, prior = uu.real, count.real, self._prior
        if fixes < 4 or spread <= 0:
            return prior
        total = spread + vv.real
        as_it_is, turned, mirrored = total - 2 * vu.real, total - 2 * abs(vu), total - 2 * swapped.imag
        scatter = max(stated.real / fixes, (vv.real - abs(vu) ** 2 / spread) / (2 * fixes - 4), _LEAST_SCATTER**2)
        variance = max(scatter / spread * max(fixes / _INDEPENDENT_FIXES, 1), CHECKED**2)
        # On a straight run, north-east-down under another name looks like a turn. It would swap port and starboard.
        if as_it_is > spread / 10 + 4 * scatter * fixes and mirrored < min(turned + spread / 30, as_it_is / 4):
            return North(is_mirrored=True)
        if abs(abs(vu) / spread - 1) > _STRETCH + 3 * sqrt(variance):  # A current carries it, with no bottom lock.
            return prior._replace(variance=max(prior.variance, min(abs(vu / spread - 1) / 2, 1) ** 2))
        change = (phase(vu) - prior.turn + np.pi) % (2 * np.pi) - np.pi
        if change**2 > 6 * variance:
            return North(prior.turn + change, variance)
        # It may be chance, or a turn that the run was too short to prove.
        share = prior.variance / (prior.variance + variance)
        return North(prior.turn + share * change, max(share * variance, ((1 - share) * change / 2) ** 2, CHECKED**2))


def grid_north(lat: float, lon: float, zone: int) -> North:
    """Of a UTM zone, or with 0, of the zone that holds this place. East of its middle, grid north lies east of true."""
    middle = 6 * zone - 183 if zone else (lon // 6) * 6 + 3
    return North(-float(np.arctan(np.tan(radians(lon - middle)) * np.sin(radians(lat)))), CHECKED**2)
