"""A survey line: both sides' pings in; labels, contacts and the account of the search out."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from math import isfinite, isnan, nan
from typing import Protocol

from sonarseg_ros.cnn.stream import ClassBlock
from sonarseg_ros.cnn.tagging import Terrain
from sonarseg_ros.core.config import Config
from sonarseg_ros.core.locate.navigation import Navigation
from sonarseg_ros.core.types import Block, Contact, Side
from sonarseg_ros.pipeline import Pipeline
from sonarseg_ros.survey.health import Health
from sonarseg_ros.survey.ledger import Ledger
from sonarseg_ros.survey.records import Book, Spot
from sonarseg_ros.survey.rows import Rows
from sonarseg_ros.survey.stamps import Runs, Stamps


class Listener(Protocol):
    """What is in the book has been entered there before any of these is called."""

    def taking(self, rows: Rows, first_row: int) -> None:
        """These pings go into the pipeline now."""

    def labelled(self, block: Block) -> None: ...

    def failed(self, side: Side) -> None:
        """The pipeline has raised, and its rows will never be labelled."""

    def paused(self, side: Side) -> None:
        """Every row so far has been labelled, and more may be long in coming."""


class _Side:
    def __init__(self, pipeline: Pipeline, ledger: Ledger, terrain: Terrain) -> None:
        self.pipeline, self.ledger, self.terrain = pipeline, ledger, terrain
        self.stamps = Stamps()
        self.rows = self.first_row = 0
        """Pushed so far, and before the present pipeline."""


class Line:
    """`class_names` are those of the terrain CNN, if its classes will be added."""

    def __init__(
        self,
        config: Config,
        book: Book,
        listener: Listener,
        ids: Iterator[int],
        *,
        nadir: bool = True,
        navigation: Navigation | None = None,
        class_names: Sequence[str] = (),
        classes_kept: int = 0,
    ) -> None:
        self.health = Health()
        self._config, self._book, self._listener, self._tags = config, book, listener, bool(class_names)
        self._new_pipeline = partial(Pipeline, nadir=nadir, navigation=navigation, ids=ids)
        self._sides = {
            side: _Side(self._new_pipeline(config, side), Ledger(side, book), Terrain(class_names, classes_kept))
            for side in Side
        }
        self.terrains = {side: own.terrain for side, own in self._sides.items()}

    def rows(self, side: Side) -> int:
        return self._sides[side].rows

    def time(self, side: Side) -> float:
        """Of its last ping."""
        return self._sides[side].stamps.last

    def lost(self, side: Side) -> int:
        return self._sides[side].ledger.lost

    def reconfigure(self, config: Config) -> None:
        self._config = config
        for own in self._sides.values():
            own.pipeline.reconfigure(config)

    def resume(self, side: Side, spot: Spot) -> None:
        """An earlier run had searched this side as far as here."""
        gaps = self._sides[side].ledger.gaps
        gaps.last = spot
        gaps.interrupt(0, "restart")

    def interrupt(self, side: Side, reason: str, row: int | None = None) -> None:
        """Pings are missing before this row, or else before the next."""
        own = self._sides[side]
        own.ledger.gaps.interrupt(own.rows if row is None else row, reason)

    def push(self, rows: Rows) -> None:
        self._push(self._sides[rows.side].stamps.sort(rows))

    def add_classes(self, side: Side, blocks: list[ClassBlock], ends_line: bool) -> list[Contact]:
        """Returns the contacts that have got their terrain."""
        tagged = self._sides[side].terrain.add(blocks, ends_line)
        for contact in tagged:
            self._book.add_terrain(contact)
        return tagged

    def flush(self, side: Side) -> None:
        """Label the rows that are in the pipeline. Later pings carry on as if nothing had happened."""
        self._label(side, Pipeline.flush)

    def pause(self, side: Side, forget: bool = False) -> None:
        """Label every ping that has come, and if told to, forget the seabed."""
        self._push(self._sides[side].stamps.release())
        self._end(side, forget)

    def note_silence(self, side: Side, now: Spot) -> None:
        """The dive has gone on until `now`, or as far as the other side, and this side is paused."""
        if not self._sides[side].pipeline.pending:
            self._sides[side].ledger.gaps.note_silence(self._latest(now), is_final=False)

    def close(self) -> None:
        for side in Side:
            self.pause(side, forget=True)
        for side, own in self._sides.items():
            if any(other.rows for other in self._sides.values()) and self._config.coverage.expects(side):
                own.ledger.gaps.note_silence(self._latest(), is_final=True)
            own.ledger.gaps.close()

    def _latest(self, *others: Spot) -> Spot:
        spots = (*others, *(own.ledger.gaps.last for own in self._sides.values()))
        return max((spot for spot in spots if isfinite(spot.time)), key=lambda spot: spot.time, default=Spot())

    def _push(self, runs: Runs) -> None:
        for is_new, rows in runs:
            own = self._sides[rows.side]
            if is_new:
                self._end(rows.side, forget=True)
                own.ledger.start_anew()
            self._listener.taking(rows, own.rows)
            rows = rows.by_beam()
            own.rows += len(rows.samples)
            scale, navigation = (
                (rows.resolution, rows.first_range),
                (rows.altitudes, rows.poses, rows.coding, rows.mount),
            )
            self._label(rows.side, Pipeline.push_rows, rows.samples, rows.times, *scale, *navigation)

    def _end(self, side: Side, forget: bool) -> None:
        own = self._sides[side]
        self._label(side, Pipeline.new_line if forget else Pipeline.flush)
        own.ledger.claim(own.rows, self._config.coverage.object_size)
        self._listener.paused(side)

    def _label(self, side: Side, action: Callable[..., list[Block]], *arguments: object) -> None:
        own = self._sides[side]
        try:
            blocks = action(own.pipeline, *arguments)
        except Exception:  # Whoever catches this can carry on with the next ping.
            own.pipeline = self._new_pipeline(self._config, side)
            own.rows = own.first_row = own.ledger.gaps.rows  # Only rows that have labels are numbered.
            own.ledger.forfeit(own.rows, "dropped: fault")
            self._listener.failed(side)
            raise
        for block in blocks:
            block.first_ping += own.first_row
            for contact in block.contacts:
                contact.first_ping += own.first_row
                contact.last_ping += own.first_row
                self._book.add_contact(contact)
                if self._tags:
                    own.terrain.await_tag(contact)
            if not block.first_ping:
                self._expect_others(block)
            own.ledger.add(block, self._config.coverage.object_size)
            self.health.add(block)
        for block in blocks:
            self._listener.labelled(block)

    def _expect_others(self, first: Block) -> None:
        """A side that has yet to ping is missing from here on."""
        for own in self._sides.values():
            if not own.ledger.gaps.rows and isnan(own.ledger.gaps.last.time):
                own.ledger.gaps.last = Spot(float(first.times[0]) or nan, first.poses[0])
