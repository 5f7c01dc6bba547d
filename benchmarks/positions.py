"""Stated against true position error, over simulated dives with a random mix of navigation flaws."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from math import hypot, radians
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace as Message

import numpy as np

from benchmarks.coverage import follow
from sonarseg_ros.core.types import Contact, Side
from sonarseg_ros.messages.config import NavigationInput
from sonarseg_ros.messages.frames import quaternion_fields
from sonarseg_ros.messages.navigation import FIX, ODOMETRY, NavigationFeed
from sonarseg_ros.readers.navigation.track import no_fixes
from sonarseg_ros.readers.recordings import open_recording
from sonarseg_ros.readers.xtf.writer import write_header, write_pings
from sonarseg_ros.simulation.survey import Scenario, Survey, simulate

PLOT = Path(__file__).parents[1] / "docs/positions.png"
_RATE, _SPEED = 5.0, 1.5


@cache
def _survey(seed: int) -> Survey:
    return simulate(Scenario(seed, 900, 600, heading=1.1 * seed, turns=seed % 2 == 1))


def _wandering(rng: np.random.Generator, count: int, steps: float) -> np.ndarray:
    """Complex, of unit deviation on each axis, and changing over so many steps."""
    knots = rng.standard_normal((2, int(count / steps) + 2))
    return np.array([1, 1j]) @ [np.interp(np.arange(count) / steps, np.arange(len(knot)), knot) for knot in knots] * 1.2


def _header(time: float) -> Message:
    return Message(stamp=Message(sec=int(time), nanosec=int(time % 1 * 1e9)), frame_id="odom")


def by_odometry(survey: Survey, rng: np.random.Generator, flawed: bool) -> list[Contact]:
    """A run on the surface and a transit under water lead to the survey. Clean navigation has fixes throughout."""

    def maybe(share: float, value: float, otherwise: float = 0.0) -> float:
        return value if flawed and rng.random() < share else otherwise

    surface, transit = maybe(0.7, rng.uniform(60, 200), 3), maybe(1, rng.uniform(0, 1000))
    lead = np.arange(-(surface + transit) / _SPEED, 0, 1 / _RATE)
    seconds = np.append(lead, survey.track.seconds[::3])
    true = np.append(lead * _SPEED * np.exp(1j * survey.track.yaw[0]), (survey.track.x + 1j * survey.track.y)[::3])
    yaw = np.append(lead * 0 + survey.track.yaw[0], survey.track.yaw[::3])
    # Only a run on the surface can show a large turn.
    turn = maybe(0.5, rng.uniform(-0.4, 0.4)) * (surface > 3) + maybe(0.7, rng.normal(0, radians(1)))
    heading_error, fix_error = maybe(0.4, radians(rng.uniform(1, 4))), maybe(0.6, rng.uniform(1, 5), 0.1)
    drift = maybe(0.8, 0.004) * _wandering(rng, len(true), 3000)
    place = 50 + np.cumsum(np.diff(true, prepend=true[0]) * (1 + drift)) * np.exp(-1j * turn)
    place[rng.integers(len(place)) :] += maybe(0.3, 5) * np.exp(1j * rng.uniform(0, 6.3))
    yaw = yaw - turn + heading_error * _wandering(rng, len(true), 100).real
    fixed = true + fix_error * _wandering(rng, len(true), 50)
    feed = NavigationFeed(NavigationInput())
    for index, time in enumerate((survey.times[0] + seconds).tolist()):
        turned = Message(**quaternion_fields(0, 0, yaw[index]))
        pose = Message(position=Message(x=place[index].real, y=place[index].imag, z=-5.0), orientation=turned)
        covariance = [0.0] * 35 + [heading_error**2]
        feed.add(
            ODOMETRY, Message(header=_header(time), child_frame_id="", pose=Message(pose=pose, covariance=covariance))
        )
        if index % _RATE == 0 and (index * _SPEED / _RATE <= surface or not flawed):
            lat, lon = survey.datum.to_wgs84(fixed[index].real, fixed[index].imag)
            stated = [fix_error**2 * flawed] * 9
            feed.add(
                FIX,
                Message(
                    header=_header(time),
                    status=Message(status=0),
                    latitude=lat,
                    longitude=lon,
                    position_covariance=stated,
                ),
            )
    return follow(
        (side, replace(ping, pose=feed.navigation.pose_at(ping.time))) for side, ping in survey.pings()
    ).contacts


def by_xtf(survey: Survey, rng: np.random.Generator, flawed: bool) -> list[Contact]:
    track, count = survey.track, len(survey.times)

    def has(share: float) -> bool:
        return flawed and rng.random() < share

    def stretch() -> slice:
        return slice(first := rng.integers(count - 200), first + rng.integers(170, 500))

    fixes, layback = no_fixes(count), rng.uniform(10, 80) * has(0.4)
    place = track.x + 1j * track.y + layback * rng.normal(1, 0.06) * np.exp(1j * track.yaw)
    place += 0.5 * has(0.7) * _wandering(rng, count, 300)
    fixes["y"], fixes["x"] = survey.datum.to_wgs84(place.real, place.imag)
    fixes["time"], fixes["altitude"], fixes["layback"] = survey.times, track.altitude, layback
    fixes["heading"] = (90 - np.degrees(track.yaw) + rng.normal(0, 0.7) * has(0.7)) % 360
    held = np.arange(count) // (every := rng.integers(15, 75) if has(0.4) else 1) * every
    if has(0.3):
        frozen = stretch()
        held[frozen] = held[frozen.start]
    digits = rng.choice([4, 5]) if has(0.3) else 12
    fixes["x"], fixes["y"] = fixes["x"][held].round(digits), fixes["y"][held].round(digits)
    if has(0.3):
        fixes["heading"][stretch()] = 0
    with TemporaryDirectory() as folder:
        with (path := Path(folder, "line.xtf")).open("wb") as file:
            write_header(file, np.dtype("f4"))
            write_pings(file, fixes, *(survey.samples[side] for side in Side), survey.scenario.range_m)
        return follow(open_recording(path).pings()).contacts


def errors(seeds: Iterable[int], flawed: bool) -> dict[str, np.ndarray]:
    """For each kind of navigation, the stated and true error of each object's contact. NaN where it has none."""
    found: dict[str, list[tuple[float, float]]] = {"Odometry and fixes": [], "XTF": []}
    for seed in seeds:
        survey = _survey(seed % 6)
        for rows, dive in zip(found.values(), (by_odometry, by_xtf), strict=True):
            for contact in dive(survey, np.random.default_rng(seed), flawed):
                for seen in survey.objects:
                    pings = contact.first_ping <= (seen.first_ping + seen.last_ping) / 2 <= contact.last_ping
                    if (
                        seen.side is contact.side
                        and pings
                        and contact.first_sample <= seen.last_sample <= contact.last_sample + 20
                    ):
                        x, y = survey.datum.to_local(contact.lat, contact.lon)
                        rows.append((contact.variance**0.5, hypot(x - seen.x, y - seen.y)))
    return {name: np.array(rows) for name, rows in found.items()}


def positions_table(seeds: range) -> Iterator[list[str]]:
    from matplotlib.figure import Figure

    figure = Figure((5, 4.4), layout="constrained")
    axes = figure.subplots()
    yield ["Navigation", "Contacts", "With a position", "Median stated, m", "Median true, m", "Within three stated"]
    for flawed in False, True:
        for name, rows in errors(seeds if flawed else seeds[:6], flawed).items():
            (stated, true), title = rows[np.isfinite(rows[:, 1])].T, f"{name}, {'flawed' if flawed else 'clean'}"
            axes.plot(stated, true, ".", markersize=3, alpha=0.6, label=title)
            figures = len(true) / len(rows), np.median(stated), np.median(true)
            yield [title, str(len(rows)), *(f"{value:.2f}" for value in figures), f"{np.mean(true <= 3 * stated):.3f}"]
    axes.plot([0.3, 100], [0.9, 300], "k", linewidth=1, label="Three deviations")
    axes.set(xscale="log", yscale="log", ylim=(0.01, 300), xlabel="Stated error, m", ylabel="True error, m")
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right", fontsize=8, markerscale=3)
    figure.savefig(PLOT, dpi=110, metadata={"Software": None})
