"""One side's headers, which wait for their rows to be labelled, and its running figures."""

from collections import deque

from sonarseg_ros.core.types import Block
from sonarseg_ros.messages.driver import Fields


class Channel:
    def __init__(self) -> None:
        self.last_block: Block | None = None
        self.delay = 0
        """Rows that had come after the last block's first, when it was published."""
        self.unplaced = 0
        """Rows that were labelled without a pose."""
        self.busy = 0.0
        """Seconds spent on this side's pings."""
        self.is_paused = True
        self.headers: deque[Fields] = deque()

    def take_headers(self, block: Block) -> list[Fields]:
        self.last_block, self.delay = block, len(self.headers) - 1
        self.unplaced += block.poses.count(None)
        return [self.headers.popleft() for _ in block.labels]
