"""Header stamps as seconds, and back."""

from math import floor
from typing import Any

JUMP = 1.0
"""A step back of more seconds than this is a replay starting over or a clock being set. Less is jitter."""


def seconds(stamp: Any) -> float:
    return stamp.sec + stamp.nanosec * 1e-9


def stamp_fields(time: float) -> dict[str, int]:
    whole = floor(time)
    return {"sec": whole, "nanosec": min(round((time - whole) * 1e9), 999_999_999)}


class TopicClock:
    """The times of one topic's messages. A driver that never sets its stamps gets the times of arrival."""

    def __init__(self) -> None:
        self._was_zero = False

    def time_of(self, message: Any, received: float) -> float:
        time = seconds(message.header.stamp)
        # Simulated time starts at zero, so one zero is a time like any other.
        unset, self._was_zero = self._was_zero and time == 0, time == 0
        return received if unset else time
