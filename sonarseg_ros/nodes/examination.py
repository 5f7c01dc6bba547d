"""The worker's health as a snapshot. This runs on the worker's own thread."""

from collections import deque
from math import degrees, isfinite, nan
from time import monotonic
from typing import Any, NamedTuple

from diagnostic_msgs.msg import DiagnosticStatus

from sonarseg_ros.core.types import Side
from sonarseg_ros.messages.navigation import NavigationFeed
from sonarseg_ros.nodes.worker import Worker

OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR
_BUDGET = 1.0
"""Seconds that a ping may take."""
_WINDOW = 5.0
"""How many seconds back rates and recent troubles reach."""


class Status(NamedTuple):
    level: bytes
    message: str
    values: dict[str, Any]


def _status(troubles: list[tuple[Any, bytes, str]], otherwise: str, values: dict[str, Any]) -> Status:
    """From (condition, level, message)."""
    present = [(level, message) for condition, level, message in troubles if condition]
    return Status(max([OK, *(level for level, _ in present)]), "; ".join(m for _, m in present) or otherwise, values)


class Examiner:
    def __init__(self, period: float) -> None:
        self._period, self._reports_kept = period, round(_WINDOW / period) + 1
        self._history: dict[str, deque[float]] = {}

    def _growth(self, name: str, total: float) -> float:
        """How much a running total has grown over the last few reports."""
        history = self._history.setdefault(name, deque([0.0], self._reports_kept))
        history.append(total)
        return total - history[0]

    def statuses(self, worker: Worker) -> dict[str, Status]:
        self._history.setdefault("time", deque([monotonic() - self._period], self._reports_kept))
        seconds = self._growth("time", monotonic())
        return {side.value: self._side(worker, side, seconds) for side in Side} | {
            "navigation": self._navigation(worker),
            "model": self._model(worker),
            "contact log": self._log(worker),
            "node": self._load(worker),
        }

    def _side(self, worker: Worker, side: Side, seconds: float) -> Status:
        flow, channel, block = worker.intake.flows[side], worker.channels[side], worker.channels[side].last_block
        drops = dict(flow.drops) | ({"lost in transport": lost} if (lost := worker.line.lost(side)) else {})
        reading = worker.line.health.reading(side)
        pings = self._growth(f"{side} pings", flow.pings)
        cost = self._growth(f"{side} busy", channel.busy) / pings if pings else nan
        recent = [cause for cause, total in drops.items() if self._growth(f"{side} {cause}", total)]
        locked = block is not None and isfinite(block.bottom[-1])
        values = {
            "pings": flow.pings,
            "ping rate (Hz)": pings / seconds,
            "time a ping (ms)": cost * 1000,
            "budget used (%)": cost / _BUDGET * 100,
            "label delay (pings)": channel.delay,
            "bottom lock": locked,
            "usable range (m)": reading.usable_range if reading else nan,
            "share searched": reading.share if reading else nan,
            "dropped": sum(drops.values()),
        } | {f"dropped: {cause}": total for cause, total in drops.items()}
        source = worker.intake.sonars[side]
        missing = "missing: " * any(not worker.channels[other].is_paused for other in Side if other is not side)
        level = WARN if worker.parameters.coverage.expects(side) else OK
        troubles = [
            (not pings and not recent, level, "" if pings else missing + source.why_silent()),
            (recent, WARN, f"dropping pings: {', '.join(recent)}"),
            (cost > _BUDGET, ERROR, "a ping takes longer than its budget of 1 s"),
            *((pings, WARN, trouble) for trouble in worker.line.health.troubles(side)),
            (block and not block.resolution > 0, WARN, "the pings carry no range: set input.range to get metres"),
        ]
        return _status(troubles, "labelling", values)

    def _navigation(self, worker: Worker) -> Status:
        feed, inputs = worker.feed, worker.intake.navigation
        # By the pings' own clock, as that is what decides whether navigation is used.
        now = max(filter(isfinite, map(worker.line.time, Side)), default=nan)
        ages = {topic: now - feed.latest.get(topic, nan) for topic in inputs}
        datum = feed.navigation.datum_at(now) if isfinite(now) else None
        values: dict[str, Any] = {f"{topic} age (s)": age for topic, age in ages.items()}
        values |= {"datum age (s)": now - datum.time if datum else nan, "odometry frame": feed.frame_id}
        values |= {"turn from north (deg)": degrees(datum.turn) if datum else nan}
        values |= {"its deviation (deg)": degrees(datum.turn_variance**0.5) if datum else nan}
        values |= {f"invalid {topic}": feed.invalid[topic] for topic in inputs}
        troubles = [self._tie_trouble(feed)]
        # A rewound or idle sonar is behind its navigation, so the ages alone do not tell what pings are getting.
        fresh = {topic: not age > 2 * worker.parameters.navigation.max_age for topic, age in ages.items()}
        fresh["odom"] &= not self._growth("unplaced", sum(channel.unplaced for channel in worker.channels.values()))
        if self._growth("rows", sum(map(worker.line.rows, Side))) and ages["altitude"] < 0:
            fresh["altitude"] = isfinite(feed.navigation.altitude_at(now))
        for topic, loss in (("odom", "contacts get no position"), ("altitude", "the bottom is tracked unaided")):
            source, refused = inputs[topic], self._growth(f"invalid {topic}", feed.invalid[topic])
            if topic in feed.latest and fresh[topic]:
                continue
            if topic == "odom" and (lacking := feed.why_unplaced()):
                reason = lacking
            elif refused:
                reason = f"{source.topic} is invalid"
            elif monotonic() - source.heard < 1:
                reason = f"the stamps on {source.topic} are late, sparse or far from the pings'"
            else:
                reason = ("stale: " if topic in feed.latest else "") + source.why_silent()
            expected = topic in feed.latest or source.has_publisher
            troubles.append((True, WARN if expected else OK, f"{reason}, so {loss}"))
        return _status(troubles, "current", values)

    @staticmethod
    def _tie_trouble(feed: NavigationFeed) -> tuple[Any, bytes, str]:
        """By the odometry's clock, so that it can be read on deck before the sonar pings."""
        time = feed.odometry_time
        fault = feed.navigation.why_untied(time)
        if not fault and "fix" in feed.latest:
            fault = "no fix has a stamp for which there is odometry"
        untied = isfinite(time) and not feed.navigation.datum_at(time)
        return untied, WARN if fault else OK, f"no latitude or longitude: {fault or 'no fix and no datum'}"

    def _model(self, worker: Worker) -> Status:
        if not (classifier := worker.classifier):
            return Status(OK, "off", {})
        troubles = [
            (classifier.failure, ERROR, f"failed, and labelling goes on without it: {classifier.failure}"),
            (self._growth("cnn shed", classifier.shed), WARN, "overloaded: skipping pings"),
        ]
        return _status(troubles, "running", {"model": worker.parameters.cnn.model, "pings shed": classifier.shed})

    def _log(self, worker: Worker) -> Status:
        log = worker.log
        values = {
            "path": log.path or "",
            "contacts": worker.reporter.contacts,
            "objects": len(worker.keeper.objects),
            "records lost": log.lost,
        }
        return _status([(log.error, ERROR, log.error)], "writing" if log.path else "off", values)

    def _load(self, worker: Worker) -> Status:
        shed = worker.reporter.displays.shed
        troubles = [
            (self._growth("faults", worker.faults), ERROR, f"recovered from a fault: {worker.last_fault}"),
            (self._growth("drawing shed", shed), WARN, "overloaded: skipping drawing"),
        ]
        values = {"pings waiting": len(worker.intake.backlog), "drawings shed": shed, "faults": worker.faults}
        return _status(troubles, "active", values)
