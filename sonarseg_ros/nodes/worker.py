"""The thread that labels pings. Everything that it touches is its own; other threads hand it tasks."""

from collections import deque
from collections.abc import Callable
from functools import partial
from itertools import count
from math import isfinite, nan
from threading import Thread
from time import monotonic, sleep
from traceback import format_exc

from rclpy.node import Node

from sonarseg_ros.cnn.model import Model
from sonarseg_ros.core.types import PingError, Side
from sonarseg_ros.files.contact_log import LogWriter
from sonarseg_ros.messages.navigation import NavigationFeed
from sonarseg_ros.messages.results import CONTACTS_A_RUN
from sonarseg_ros.nodes.backlog import Arrival
from sonarseg_ros.nodes.channel import Channel
from sonarseg_ros.nodes.classifier import Classifier
from sonarseg_ros.nodes.intake import Intake
from sonarseg_ros.nodes.outputs import Outputs
from sonarseg_ros.nodes.reporter import Reporter
from sonarseg_ros.nodes.tie import TieKeeper
from sonarseg_ros.parameters import Parameters
from sonarseg_ros.pipeline import Pipeline

_POLL_PERIOD = 0.02
_CHORE_PERIOD = 0.2


class Worker:
    def __init__(self, node: Node, parameters: Parameters, model: Model | None, log: LogWriter, run: int) -> None:
        self.parameters, self.log = parameters, log
        self.tasks: deque[Callable[[], None]] = deque()
        self.faults = 0
        self.last_fault = ""
        self._node = node
        self._outputs = Outputs(node)
        self.feed = NavigationFeed(parameters.navigation, parameters.datum, self._before_rewind)
        self._ties = TieKeeper(self.feed, log)
        self.intake = Intake(node, parameters, self.feed)
        self.classifier = Classifier(model, self._outputs) if model else None
        class_names = tuple(model.class_names) if model else ()
        self.reporter = Reporter(self._outputs, parameters.output, self.feed, log, class_names)
        self._ids = count(run * CONTACTS_A_RUN + 1)
        self.channels = {side: Channel(partial(self._pipeline, side), self.reporter.report_block) for side in Side}
        self._line_ended = dict.fromkeys(Side, True)
        self._doubted: dict[Side, Arrival] = {}
        self.running = False
        self._chores_due = 0.0

    def start(self) -> None:
        self.intake.open()
        self.running = True
        if self.classifier:
            self.classifier.start()
        self._thread = Thread(target=self._run, name="pipeline", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        """Returns once every ping that had come is labelled."""
        self.running = False
        self._thread.join()
        self.intake.close()

    def close(self) -> None:
        for side, coverage in self.reporter.coverage.items():
            for reason in self.intake.flows[side].missing:
                coverage.interrupt(reason)
            coverage.close(self.channels[side].rows)
        self.log.close()
        self._outputs.close()

    def reconfigure(self, parameters: Parameters) -> None:
        self.parameters, self.reporter.displays.settings = parameters, parameters.output
        for channel in self.channels.values():
            channel.pipeline.reconfigure(parameters)

    def reset(self) -> None:
        """Label what has come, and forget the seabed."""
        self._poll()
        self._label_backlog()
        for side in Side:
            self._end_line(side, forget=True)

    def _pipeline(self, side: Side) -> Pipeline:
        return Pipeline(self.parameters, side, navigation=self.feed.navigation, ids=self._ids)

    def _run(self) -> None:
        while self.running:
            self._guarded(self._step)
        self._guarded(self._finish)

    def _guarded(self, action: Callable[[], None]) -> None:
        """A fault in one step must not end the dive's search, nor pass unseen."""
        try:
            action()
        except Exception as error:
            self.faults, self.last_fault = self.faults + 1, f"{type(error).__name__}: {error}"
            self._node.get_logger().error(format_exc(), throttle_duration_sec=10.0)
            sleep(_POLL_PERIOD)

    def _step(self) -> None:
        now = self._poll()
        while self.tasks:  # After the poll, so that a change holds for every ping that was sent after it.
            self.tasks.popleft()()
        next_poll = monotonic() + _POLL_PERIOD
        while self.intake.backlog and monotonic() < next_poll:
            self._label(self.intake.backlog.pop())
        self._report_classes()
        if monotonic() >= self._chores_due:
            self._chores_due = monotonic() + _CHORE_PERIOD
            self._do_chores(now)
        if not (self.intake.backlog or self._draw_next()):
            sleep(max(next_poll - monotonic(), 0))

    def _finish(self) -> None:
        try:
            self.reset()
        finally:
            if self.classifier:
                self.classifier.stop()
        self._report_classes()
        for side, flow in self.intake.flows.items():
            if flow.pings:
                self.reporter.coverage[side].interrupt("inactive")
        while self._draw_next():
            pass

    def _now(self) -> float:
        return self._node.get_clock().now().nanoseconds * 1e-9

    def _poll(self) -> float:
        now = self._now()
        self.intake.poll(now)
        self._ties.update()
        return now

    def _do_chores(self, now: float) -> None:
        self.intake.follow_publishers()
        self.reporter.displays.greet_listeners()
        if self.log.error:
            self.log.write_waiting()
        times = [self.feed.latest.get("odom", nan), *(channel.time for channel in self.channels.values())]
        latest = max(filter(isfinite, times), default=nan)
        for side, flow in self.intake.flows.items():
            if flow.has_paused(now) and not self.intake.backlog:
                if not self._line_ended[side]:
                    self._end_line(side, forget=False)
                self.reporter.coverage[side].note_silence(self.channels[side].rows, latest)

    def _label_backlog(self) -> None:
        while self.intake.backlog:
            self._label(self.intake.backlog.pop())

    def _label(self, arrival: Arrival) -> None:
        """A ping that jumps back in time waits for the next to tell a new line from one stray stamp."""
        side, channel = arrival.side, self.channels[arrival.side]
        doubted, behind = self._doubted.pop(side, None), channel.jumps_back(arrival.ping.time)
        if behind and not doubted:
            self._doubted[side], self._line_ended[side] = arrival, False
            return
        if doubted:
            if behind:
                self._end_line(side, forget=True)
            else:
                doubted.ping.time = (channel.time + arrival.ping.time) / 2
            self._push(doubted)
        self._push(arrival)

    def _push(self, arrival: Arrival) -> None:
        side, time, began = arrival.side, arrival.ping.time, monotonic()
        channel, coverage = self.channels[side], self.reporter.coverage[side]
        for reason in arrival.missing_before:
            coverage.interrupt(reason)
        row = channel.rows
        try:
            self._feed_pipeline(side, partial(channel.push, arrival))
        except PingError as error:
            self.intake.count_drop(side, error.cause, str(error))
            coverage.interrupt(f"dropped: {error.cause}")
            return
        coverage.note_ping(row, time)
        self._line_ended[side] = False
        if self.classifier:
            self.classifier.add(row, arrival, self.intake.backlog.fullness)
        channel.busy += monotonic() - began

    def _feed_pipeline(self, side: Side, action: Callable[[], None]) -> None:
        try:
            action()
        except PingError:
            raise
        except Exception:
            self.intake.count_drop(
                side, "fault", "the pipeline failed, and starts over", self.channels[side].pending + 1
            )
            self.reporter.coverage[side].interrupt("dropped: fault")
            self.channels[side].start_over()
            raise

    def _end_line(self, side: Side, forget: bool) -> None:
        if doubted := self._doubted.pop(side, None):
            self._end_line(side, forget=True)
            self._push(doubted)
        channel, time = self.channels[side], self.channels[side].time
        self._line_ended[side] = True
        self._feed_pipeline(side, channel.new_line if forget else channel.flush)
        self.reporter.coverage[side].enter_progress(channel.rows, time)
        if self.classifier:
            self.classifier.end_line(side)

    def _before_rewind(self, time: float) -> None:
        """Navigation has started over. Rows from before that need the old track, so label them now."""
        self.intake.poll_sonars(self._now())
        self._label_backlog()
        for side, channel in self.channels.items():
            if channel.jumps_back(time):
                self._feed_pipeline(side, channel.flush)

    def _report_classes(self) -> None:
        while self.classifier and self.classifier.results:
            self.reporter.report_classes(*self.classifier.results.popleft())

    def _draw_next(self) -> bool:
        classifying = self.classifier is not None and not self.classifier.failure
        if self.classifier and self.classifier.fullness > 0.5:
            return False
        return self.reporter.displays.draw_next(await_classes=classifying)
