"""A simulated survey: what the sonar records, beside the truth."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import remainder, tau

import numpy as np

from sonarseg_ros.core.locate.geodesy import Datum
from sonarseg_ros.core.types import Label, Ping, Pose, Side
from sonarseg_ros.simulation.bodies import Body
from sonarseg_ros.simulation.hazards import Hazards
from sonarseg_ros.simulation.placement import place_bodies
from sonarseg_ros.simulation.rays import imprint
from sonarseg_ros.simulation.scenario import Scenario
from sonarseg_ros.simulation.seabed import Seabed
from sonarseg_ros.simulation.sonar import MULTIPATH, Sonar
from sonarseg_ros.simulation.track import Track, make_track
from sonarseg_ros.simulation.truth import Sighting, Sightings, label_imprint

__all__ = ["Body", "Scenario", "Sighting", "Survey", "simulate"]

_UNIT_AMPLITUDE = 10_000.0
_SATURATION = 65_535.0
_STRIP_SAMPLES = 200_000
_ALTIMETER_NOISE = 0.02
_POSE_VARIANCE = 0.01


@dataclass(frozen=True)
class Survey:
    scenario: Scenario
    samples: dict[Side, np.ndarray]
    """Pings x samples of linear amplitude, float32. It saturates at 65535, as a 16-bit receiver does."""
    labels: dict[Side, np.ndarray]
    strays: dict[Side, np.ndarray]
    """Where the surface, fish or interference are louder than all else."""
    times: np.ndarray
    poses: list[Pose]
    altitudes: np.ndarray
    """As the altimeter reads them, and NaN without one. The true ones are in `track`."""
    objects: list[Sighting]
    track: Track

    @property
    def resolution(self) -> float:
        return self.scenario.resolution

    @property
    def datum(self) -> Datum:
        return self.scenario.datum

    def pings(self) -> Iterator[tuple[Side, Ping]]:
        """Both sides' pings in time order."""
        for index, pose in enumerate(self.poses):
            time, altitude = float(self.times[index]), float(self.altitudes[index])
            for side in Side:
                yield side, Ping(self.samples[side][index], time, self.resolution, altitude=altitude, pose=pose)


class _Scene:
    """Everything but the speckle. It is drawn a strip of pings at a time, to bound the memory."""

    def __init__(self, scenario: Scenario, streams: Iterator[np.random.Generator]) -> None:
        self.scenario = scenario
        self.track = make_track(scenario, next(streams))
        self.bodies = place_bodies(scenario, self.track, next(streams))
        self.seabed = Seabed(scenario, next(streams))
        self.sonar = Sonar(scenario, next(streams))
        self.hazards = Hazards(scenario, self.track, self.sonar, next(streams))
        self.sightings = Sightings()
        self._circles = np.array([(b.x, b.y, np.hypot(b.length, b.width) / 2) for b in self.bodies]).reshape(-1, 3)

    def draw(self, pings: slice, side: Side) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The mean amplitude, the labels and the stray echoes of a strip."""
        track = self.track.part(pings)
        ground_squared = self.sonar.slant**2 - track.altitude.astype(np.float32)[:, None] ** 2
        water = ground_squared < 0
        labels = water * np.uint8(Label.WATER)
        seabed = self.seabed.backscatter(track, side, np.sqrt(np.maximum(ground_squared, 0))) * ~water
        echoes = np.zeros_like(seabed)

        for body in self._bodies_abeam(track, side):
            if mark := imprint(body, track, side, self.scenario):
                patch, marked = (mark.pings, mark.samples), label_imprint(mark)
                seabed[patch] *= MULTIPATH + (1 - MULTIPATH) * mark.lit
                echoes[patch] += mark.echo
                marked[water[patch] & (marked == Label.SHADOW)] = Label.SEABED
                labels[patch] = np.where(marked > 0, marked, labels[patch])
                self.sightings.add(body, side, pings.start + mark.pings, mark.samples.start, marked > 0)

        intensity = (seabed + echoes) * self.sonar.response(track, side) + self.sonar.noise
        calm = 2 * intensity
        self.hazards.add_echoes(intensity, pings, side)
        gain = self.hazards.gain[pings]
        labels[gain == 0] = Label.NO_DATA
        return np.sqrt(intensity) * (_UNIT_AMPLITUDE * gain[:, None]), labels, intensity > calm

    def _bodies_abeam(self, track: Track, side: Side) -> Iterator[Body]:
        """A quick sieve, so that a long survey does not trace every body in every strip."""
        x, y, radius = self._circles.T
        margin = radius + 0.1 + 0.005 * self.scenario.range_m
        reach = self.scenario.range_m + np.ptp(track.x) + np.ptp(track.y)
        for index in np.flatnonzero(np.hypot(x - track.x[0], y - track.y[0]) < reach + margin):
            seen = (x[index] - track.x + 1j * (y[index] - track.y)) * np.exp(-1j * track.bearing(side))
            if ((np.abs(seen.imag) < margin[index]) & (seen.real > -margin[index])).any():
                yield self.bodies[index]


def simulate(scenario: Scenario) -> Survey:
    """For example `simulate(Scenario(seed=1, pings=600, wreck=True, roll=True))`."""
    # Each part has a random stream of its own, so that a switch changes nothing else.
    streams = map(np.random.default_rng, np.random.SeedSequence(scenario.seed).spawn(8))
    scene = _Scene(scenario, streams)
    samples = {side: scene.sonar.speckle(next(streams)) for side in Side}
    labels = {side: np.empty(samples[side].shape, np.uint8) for side in Side}
    strays = {side: np.empty(samples[side].shape, bool) for side in Side}
    rows = max(_STRIP_SAMPLES // scenario.samples, 8)
    for side in Side:
        for first in range(0, scenario.pings, rows):
            strip = slice(first, first + rows)
            amplitude, labels[side][strip], strays[side][strip] = scene.draw(strip, side)
            samples[side][strip] = np.minimum(samples[side][strip] * amplitude, _SATURATION)

    track = scene.track
    altitudes = track.altitude + next(streams).normal(0, _ALTIMETER_NOISE, scenario.pings)
    poses = [
        Pose(x, y, z, roll, 0.0, remainder(yaw, tau), _POSE_VARIANCE, scenario.datum)
        for x, y, z, roll, yaw in np.column_stack([track.x, track.y, track.z, track.roll, track.yaw]).tolist()
    ]
    return Survey(
        scenario,
        samples,
        labels,
        strays,
        scenario.start_time + track.seconds,
        poses,
        altitudes if scenario.altimeter else np.full(scenario.pings, np.nan),
        scene.sightings.in_order(track, scenario),
        track,
    )
