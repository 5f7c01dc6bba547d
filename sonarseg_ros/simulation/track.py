"""The vehicle's path."""

from math import radians, tau
from typing import NamedTuple

import numpy as np

from sonarseg_ros.core.types import Side
from sonarseg_ros.simulation.scenario import Scenario

_TURN_RATE = radians(7.5)
_TURN_SECONDS = 12.0
_LEG_SECONDS = 40.0


class Track(NamedTuple):
    """The truth at each ping. The transducers are at the body's origin."""

    seconds: np.ndarray
    """Since the first ping."""
    x: np.ndarray
    y: np.ndarray
    z: np.ndarray
    roll: np.ndarray
    yaw: np.ndarray
    altitude: np.ndarray
    turning: np.ndarray

    def part(self, pings: slice | np.ndarray) -> "Track":
        return Track(*(column[pings] for column in self))

    def bearing(self, side: Side) -> np.ndarray:
        """The direction in which a side looks. Port is a quarter turn anticlockwise from ahead, seen from above."""
        return self.yaw + (tau / 4 if side is Side.PORT else -tau / 4)


def swell(seconds: np.ndarray, period: float, rng: np.random.Generator) -> np.ndarray:
    """An irregular oscillation between -1 and 1."""
    slow, fast = (np.sin(tau * (seconds / (period * share) + rng.random())) for share in (1.0, rng.uniform(0.37, 0.47)))
    return 0.75 * slow + 0.25 * fast


def _turn_rates(seconds: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Quarter turns, to the left and to the right in turn. Even a short run has one."""
    since_first = seconds - min(0.4 * seconds[-1], _LEG_SECONDS / 2)
    number, within = np.divmod(since_first, _LEG_SECONDS + _TURN_SECONDS)
    rudder = np.clip(np.minimum(within, _TURN_SECONDS + 1 - within), 0, 1)
    return _TURN_RATE * rudder * (-1.0) ** (number + rng.integers(2))


def _lawnmower(seconds: np.ndarray, scenario: Scenario) -> np.ndarray:
    """Turn rates that make half circles, each of exactly half a turn."""
    number, within = np.divmod(seconds * scenario.speed, scenario.leg_length + scenario.turn_length)
    turned = np.clip((within - scenario.leg_length) / scenario.turn_length, 0, 1)
    return np.diff(tau / 2 * np.where(number % 2, 1 - turned, turned), prepend=0) * scenario.ping_rate


def make_track(scenario: Scenario, rng: np.random.Generator) -> Track:
    seconds = np.arange(scenario.pings) / scenario.ping_rate
    # A dive lasts longer the deeper it is, which keeps the climb angle that of a real vehicle.
    period = 14 * scenario.mean_altitude / scenario.speed
    altitude = scenario.mean_altitude * (1 + scenario.altitude_swing * swell(seconds, period, rng))
    water_depth = scenario.mean_altitude * (1 + scenario.altitude_swing) + scenario.range_m * rng.uniform(0.3, 0.7)
    turn_rate = _turn_rates(seconds, rng) * scenario.turns + _lawnmower(seconds, scenario)
    roll = radians(4) * swell(seconds, 6.0, rng) * scenario.roll - 0.5 * turn_rate
    yaw = scenario.heading + np.cumsum(turn_rate) / scenario.ping_rate
    yaw += radians(0.4) * swell(seconds, 11.0, rng) * scenario.roll
    steps = np.exp(1j * yaw) * scenario.speed / scenario.ping_rate
    path = np.cumsum(steps) - steps
    return Track(seconds, path.real, path.imag, altitude - water_depth, roll, yaw, altitude, turn_rate != 0)
