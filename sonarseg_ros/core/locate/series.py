"""Values by time."""

from bisect import bisect_left, bisect_right
from threading import Lock
from typing import Generic, TypeVar

Value = TypeVar("Value")


class Series(Generic[Value]):
    """The latest values in time order. One thread may add while another reads."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._times: list[float] = []
        self._values: list[Value] = []
        self._lock = Lock()

    def add(self, time: float, value: Value) -> None:
        with self._lock:
            index = bisect_right(self._times, time)
            self._times.insert(index, time)
            self._values.insert(index, value)
            if len(self._times) > 2 * self._capacity:
                del self._times[: self._capacity], self._values[: self._capacity]

    def forget_after(self, time: float) -> None:
        with self._lock:
            index = bisect_right(self._times, time)
            del self._times[index:], self._values[index:]

    def latest(self, count: int) -> list[tuple[float, Value]]:
        with self._lock:
            return list(zip(self._times[-count:], self._values[-count:], strict=True))

    def around(self, time: float) -> list[tuple[float, Value]]:
        """The value at this time, or else those just before and just after it."""
        with self._lock:
            index = bisect_left(self._times, time)
            first = index if self._times[index : index + 1] == [time] else max(index - 1, 0)
            return list(zip(self._times[first : index + 1], self._values[first : index + 1], strict=True))
