"""The instrument: beam pattern, loss and gain, noise and speckle. Levels are intensities unless named otherwise."""

from math import radians, sqrt

import cv2
import numpy as np

from sonarseg_ros.core.types import Side
from sonarseg_ros.simulation.scenario import Scenario
from sonarseg_ros.simulation.track import Track

SOUND_SPEED = 1500.0
MULTIPATH = 0.01
"""The share of the seabed's echo that reaches even into a full shadow."""
_TILT, _FAN_DEVIATION = radians(20), radians(28)
_PULSE_DEVIATION = 0.008
_RINGING = 0.25


def flat_seabed_echo(sine: np.ndarray) -> np.ndarray:
    """Lambert's law, times the ground that a metre of slant range covers, by the sine of the grazing angle."""
    return sine**2 / np.sqrt(np.maximum(1 - sine**2, 0.1))


class Sonar:
    def __init__(self, scenario: Scenario, rng: np.random.Generator) -> None:
        self._scenario = scenario
        self.slant = (np.arange(scenario.samples) * scenario.resolution).astype(np.float32)
        self._lobes = {side: (float(rng.uniform(14, 22)), float(rng.uniform(0, 6.3))) for side in Side}
        # A frequency is chosen for its range, so losses go by the share of the range. The gain falls short of them.
        share = np.maximum(self.slant / scenario.range_m, 0.01)
        loss_db = 30 * np.log10(share) + 12 * share
        gain_db = rng.uniform(33, 39) * np.log10(share) + rng.uniform(7, 12) * share
        self._transmission = (10 ** ((gain_db - loss_db) / 10)).astype(np.float32)
        self.gain = (10 ** ((gain_db - gain_db[-1]) / 10)).astype(np.float32)
        """The time-varying gain, 1 at full range. It lifts whatever noise the transducer hears."""
        pulse = 9.0 * (self.slant < _RINGING) + 0.01 * np.exp(-self.slant / _RINGING)
        self.noise = (pulse + 4e-5 + 3e-4 * self.gain).astype(np.float32)

    def response(self, track: Track, side: Side) -> np.ndarray:
        """The echo of average level seabed, pings x samples. In the water column it is that of nadir."""
        sine = np.minimum(track.altitude.astype(np.float32)[:, None] / np.maximum(self.slant, 1e-6), 1)
        # Positive roll lifts the port side, whose array then sees the seabed further below its axis.
        roll = track.roll.astype(np.float32)[:, None]
        off_axis = np.arcsin(sine) - _TILT + (roll if side is Side.PORT else -roll)
        rate, phase = self._lobes[side]
        beam = (0.08 + np.exp(-0.5 * (off_axis / _FAN_DEVIATION) ** 2)) * (1 + 0.13 * np.sin(rate * off_axis + phase))
        return flat_seabed_echo(sine) * beam**2 * self._transmission

    def speckle(self, rng: np.random.Generator) -> np.ndarray:
        """Amplitudes whose squares follow a gamma law of mean 1, correlated over the pulse and from ping to ping."""
        scenario = self._scenario
        deviations = (max(0.5, _PULSE_DEVIATION / scenario.resolution), 0.45)
        kernels = [cv2.getGaussianKernel(2 * int(3 * deviation) + 1, deviation) for deviation in deviations]
        across, along = (kernel / np.linalg.norm(kernel) for kernel in kernels)
        margin = len(across) // 2
        white = rng.standard_normal((scenario.pings + 2, scenario.samples + 2 * margin), np.float32)
        # Wilson and Hilferty: the cube root of a gamma variable is very nearly normal.
        looks = 0.25 / scenario.speckle**2 + 0.1
        root = cv2.sepFilter2D(white, -1, across, along / sqrt(9 * looks), white, delta=1 - 1 / (9 * looks))
        root = np.abs(root[1:-1, margin:-margin])
        root *= np.sqrt(root, out=white[1:-1, margin:-margin])
        return root
