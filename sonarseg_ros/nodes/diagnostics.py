"""Publishes the node's health. Changes for the worse go to its log output too."""

from functools import partial
from math import inf, isfinite
from time import monotonic
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from sonarseg_ros.nodes.examination import ERROR, OK, WARN, Examiner, Status
from sonarseg_ros.nodes.worker import Worker

_LONGEST_WAIT = 3.0
_DISCOVERY = 5.0
"""Seconds in which DDS may not yet have found the drivers, so that a warning would only alarm."""
_AWAITING_DRIVERS = ("port", "starboard", "navigation")


def _text(value: Any) -> str:
    return (f"{value:.4g}" if isfinite(value) else "unknown") if isinstance(value, float) else str(value)


class Diagnostics:
    def __init__(self, node: Node, period: float) -> None:
        self._node, self._period = node, period
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._examiner: Examiner | None = None
        self._asked_at, self._active_since = inf, inf
        self._snapshot: dict[str, Status] = {}
        self._logged: dict[str, str] = {}

    def publish(self, worker: Worker | None) -> None:
        """The worker is asked for a snapshot, which goes out as soon as it is taken."""
        if not (worker and worker.running):
            self._examiner, self._asked_at = None, inf
            self._send({"node": Status(WARN, "not active", {})})
        elif self._asked_at == inf:
            if not self._examiner:
                self._examiner, self._active_since = Examiner(self._period), monotonic()
            self._asked_at = monotonic()
            worker.tasks.append(partial(self._take_snapshot, self._examiner, worker))
        elif monotonic() > self._asked_at + _LONGEST_WAIT:
            self._send(self._snapshot | {"node": Status(ERROR, "the pipeline does not answer", {})})

    def _take_snapshot(self, examiner: Examiner, worker: Worker) -> None:
        self._asked_at = inf
        self._snapshot = examiner.statuses(worker)
        self._send(self._snapshot)

    def _send(self, statuses: dict[str, Status]) -> None:
        array, node = DiagnosticArray(), self._node.get_fully_qualified_name().lstrip("/")
        array.header.stamp = self._node.get_clock().now().to_msg()
        for name, (level, message, values) in statuses.items():
            pairs = [KeyValue(key=key, value=_text(value)) for key, value in values.items()]
            array.status.append(
                DiagnosticStatus(level=level, name=f"{node}: {name}", message=message, hardware_id=node, values=pairs)
            )
            is_early = name in _AWAITING_DRIVERS and monotonic() < self._active_since + _DISCOVERY
            if level != OK and not is_early and message != self._logged.get(name):
                self._logged[name] = message
                self._node.get_logger().warning(f"{name}: {message}")
        self._publisher.publish(array)
