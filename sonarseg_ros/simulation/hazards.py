"""What a sonar hears besides the seabed, and what its electronics do to the record."""

import numpy as np

from sonarseg_ros.core.types import Side
from sonarseg_ros.simulation.scenario import Scenario
from sonarseg_ros.simulation.sonar import SOUND_SPEED, Sonar
from sonarseg_ros.simulation.track import Track, swell


class Hazards:
    """Drawn once for a survey. `gain` has each ping's amplitude factor, which is 0 for a dropout."""

    def __init__(self, scenario: Scenario, track: Track, sonar: Sonar, rng: np.random.Generator) -> None:
        self._scenario, self._track, self._sonar = scenario, track, sonar
        seconds, pings = track.seconds, scenario.pings
        self._surface_range = -track.z + 0.25 * swell(seconds, 4.0, rng) + rng.normal(0, 0.03, pings)
        self._surface_strength = 0.1 * 10 ** (0.5 * swell(seconds, 9.0, rng) + rng.normal(0, 0.2, pings))
        self._dvl = (rng.uniform(0.2, 1.0), rng.random())
        self._modem = (rng.uniform(10, 20), rng.uniform(0.2, 0.8) * min(seconds[-1], 10), rng.uniform(0.1, 0.5))
        self._fish = {side: self._draw_fish(rng) for side in Side}

        setting = np.cumsum(np.bincount(rng.integers(pings, size=pings // 300 + 1), minlength=pings) > 0)
        steps_db = (setting % 2 - 0.5) * rng.uniform(3, 8, setting[-1] + 1)[setting]
        gain_db = steps_db * scenario.gain_steps + rng.normal(0, 1.0, pings) * scenario.flicker
        self.gain = (10 ** (gain_db / 20)).astype(np.float32)
        if scenario.dropouts:
            for first in rng.integers(pings, size=pings // 200 + 1):
                self.gain[first : first + rng.integers(1, 7)] = 0

    def _draw_fish(self, rng: np.random.Generator) -> np.ndarray:
        """Rows of time, slant range, size and strength: single fish, and now and then a school."""
        track = self._track
        pings = rng.integers(len(track.seconds), size=int(track.seconds[-1] / 2) + 1)
        school = rng.random(len(pings)) < 0.15
        size = np.where(school, 0.12 * track.altitude[pings], 0.06) * rng.uniform(0.6, 1.4, len(pings))
        slant = track.altitude[pings] * rng.uniform(0.3, np.where(school, 0.7, 0.95))
        return np.column_stack([track.seconds[pings], slant, size, np.where(school, 0.03, 0.2)])

    def add_echoes(self, intensity: np.ndarray, pings: slice, side: Side) -> None:
        scenario, slant, seconds = self._scenario, self._sonar.slant, self._track.seconds[pings, None]
        if scenario.surface_echo:
            # A sharp edge from straight overhead, then a tail from the waves around.
            beyond = slant - self._surface_range[pings, None].astype(np.float32)
            shape = np.exp(-np.abs(beyond) / 0.12) + 0.03 * np.exp(-np.abs(beyond) / 1.5)
            intensity += self._surface_strength[pings, None].astype(np.float32) * shape * (beyond >= 0)
        if scenario.interference:
            heard = seconds + 2 * slant / SOUND_SPEED
            (dvl_period, dvl_start), (modem_period, modem_start, packet) = self._dvl, self._modem
            dvl, modem = (heard - dvl_start) % dvl_period < 0.002, (heard - modem_start) % modem_period < packet
            intensity += (np.float32(0.6) * dvl + np.float32(0.3) * modem) * (self._sonar.gain + 0.02)
        if scenario.fish:
            fish = self._fish[side]
            passing = np.abs(fish[:, 0] - seconds.mean()) < np.ptp(seconds) / 2 + 9 * fish[:, 2] / scenario.speed
            for time, distance, size, strength in fish[passing]:
                along = np.exp(-0.5 * ((seconds - time) * scenario.speed / (3 * size)) ** 2)
                near = slice(*np.searchsorted(slant, [distance - 4 * size, distance + 4 * size]))
                intensity[:, near] += strength * along * np.exp(-0.5 * ((slant[near] - distance) / size) ** 2)
