"""One side: pings through the pipeline, and its blocks out with the headers that they came with."""

from collections import deque
from collections.abc import Callable
from math import nan

from sonarseg_ros.core.types import Block
from sonarseg_ros.messages.driver import Fields
from sonarseg_ros.messages.stamps import JUMP
from sonarseg_ros.nodes.backlog import Arrival
from sonarseg_ros.pipeline import Pipeline


class Channel:
    def __init__(self, make_pipeline: Callable[[], Pipeline], deliver: Callable[[Block, Fields], None]) -> None:
        self.pipeline = make_pipeline()
        self.rows = 0
        """Pushed so far."""
        self.time = nan
        """Of the last ping."""
        self.last_block: Block | None = None
        self.delay = 0
        """Rows that had come after the last block's first, when it was published."""
        self.unplaced = 0
        """Rows that were labelled without a pose."""
        self.busy = 0.0
        """Seconds spent on this side's pings."""
        self._make_pipeline, self._deliver = make_pipeline, deliver
        self._headers: deque[Fields] = deque()
        self._first_row = 0

    @property
    def pending(self) -> int:
        return len(self._headers)

    def jumps_back(self, time: float) -> bool:
        return time < self.time - JUMP

    def push(self, arrival: Arrival) -> None:
        """Raises `PingError` for a ping that cannot be used."""
        samples = arrival.ping.samples
        blocks = self.pipeline.push(arrival.ping)
        beams = len(samples) if samples.ndim == 2 else 1
        self._headers.extend([arrival.header] * beams)
        self.rows += beams
        self.time = arrival.ping.time
        self._pass_on(blocks)

    def flush(self) -> None:
        self._pass_on(self.pipeline.flush())

    def new_line(self) -> None:
        self._pass_on(self.pipeline.new_line())
        self.time = nan

    def start_over(self) -> None:
        """Replace a pipeline that has failed. Its pending rows are lost."""
        self.pipeline, self._first_row = self._make_pipeline(), self.rows
        self._headers.clear()

    def _pass_on(self, blocks: list[Block]) -> None:
        for block in blocks:
            block.first_ping += self._first_row
            for contact in block.contacts:
                contact.first_ping += self._first_row
                contact.last_ping += self._first_row
            self.last_block, self.delay = block, self.pending - 1
            self.unplaced += block.poses.count(None)
            headers = [self._headers.popleft() for _ in block.labels]
            self._deliver(block, headers[0])
