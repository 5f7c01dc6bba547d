"""The thread that drives the `Line`. Everything that it touches is its own; other threads hand it tasks."""

from collections import deque
from collections.abc import Callable
from itertools import count
from threading import Thread
from time import monotonic, sleep
from traceback import format_exc

from rclpy.node import Node
from rclpy.parameter import Parameter

from sonarseg_ros.cnn.model import Model
from sonarseg_ros.core.types import Block, Side
from sonarseg_ros.messages.navigation import NavigationFeed
from sonarseg_ros.messages.results import CONTACTS_A_RUN
from sonarseg_ros.messages.stamps import JUMP
from sonarseg_ros.nodes.backlog import Arrival
from sonarseg_ros.nodes.channel import Channel
from sonarseg_ros.nodes.classifier import Classifier
from sonarseg_ros.nodes.intake import Intake
from sonarseg_ros.nodes.keeper import Keeper
from sonarseg_ros.nodes.lister import Lister
from sonarseg_ros.nodes.outputs import Outputs
from sonarseg_ros.nodes.reporter import Reporter
from sonarseg_ros.nodes.restart import Restart
from sonarseg_ros.parameters import Parameters
from sonarseg_ros.products.log.history import live_changes
from sonarseg_ros.products.log.records import ContactLog
from sonarseg_ros.products.log.writer import LogWriter
from sonarseg_ros.survey.line import Line
from sonarseg_ros.survey.records import Spot
from sonarseg_ros.survey.rows import Rows

_POLL_PERIOD = 0.02
_CHORE_PERIOD = 0.2
_ROWS_OF_WAITING_CLOUDS = 2048


class Worker:
    def __init__(self, node: Node, parameters: Parameters, model: Model | None, log: LogWriter, run: int) -> None:
        self.parameters, self.log = parameters, log
        self.tasks: deque[Callable[[], None]] = deque()
        self.faults = 0
        self.last_fault = ""
        self._node = node
        self._outputs = Outputs(node)
        self.feed = NavigationFeed(parameters.navigation, parameters.datum, self._before_rewind)
        self.keeper = Keeper(log, self.feed, run)
        self._restart = Restart(self.feed, log, self._resume, parameters.log.replay)
        self._lister = Lister(self._outputs, self.keeper, self.feed)
        self.intake = Intake(node, parameters, self.feed)
        self.classifier = Classifier(model, self._outputs) if model else None
        self.line = Line(
            parameters,
            self.keeper,
            self,
            count(run * CONTACTS_A_RUN + 1),
            navigation=self.feed.navigation,
            class_names=model.class_names if model else (),
            classes_kept=max(parameters.output.waterfall_pings, _ROWS_OF_WAITING_CLOUDS),
        )
        self.reporter = Reporter(self._outputs, parameters.output, self.feed, self.line.terrains)
        self.channels = {side: Channel() for side in Side}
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
        for side, flow in self.intake.flows.items():
            for reason in flow.missing:
                self.line.interrupt(side, reason)
        self.line.close()
        self.log.close()
        self._outputs.close()

    def reconfigure(self, parameters: Parameters) -> None:
        before, self.parameters = set(self.parameters.walk()), parameters
        changed = {name: value for name, value, spec in parameters.walk() if (name, value, spec) not in before}
        self.log.add("parameters", {"values": changed}, *changed)
        self.reporter.reconfigure(parameters.output)
        self.line.reconfigure(parameters)

    def reset(self) -> None:
        """Label what has come, and forget the seabed."""
        self._poll()
        self._label_backlog()
        for side in Side:
            self.line.pause(side, forget=True)
        self._report_dive(at_once=True)

    def clear(self) -> None:
        """Start the objects and the coverage afresh. What is in the pipeline belongs to the old ones."""
        self.reset()
        self.keeper.clear()
        self._report_dive(at_once=True)

    def taking(self, rows: Rows, first_row: int) -> None:
        arrival: Arrival = rows.source
        if not any(map(self.line.rows, Side)):
            for side, spot in self._restart.searched_until(arrival.ping.time).items():
                self.line.resume(side, spot)
        for reason in arrival.missing_before:
            self.line.interrupt(rows.side, reason)
        self.channels[rows.side].headers.extend([arrival.header] * (rows.samples[0].size // rows.samples.shape[-1]))
        if self.classifier:
            self.classifier.add(first_row, arrival, self.intake.backlog.fullness)

    def labelled(self, block: Block) -> None:
        self.reporter.report_block(block, self.channels[block.side].take_headers(block))

    def failed(self, side: Side) -> None:
        headers = self.channels[side].headers
        self.intake.count_drop(side, "fault", "the pipeline failed, and starts over", len(headers))
        headers.clear()

    def paused(self, side: Side) -> None:
        if self.classifier:
            self.classifier.end_line(side)

    def _resume(self, logs: list[ContactLog]) -> None:
        self.reporter.report_earlier(self.keeper.resume(logs))
        # One by one, so that a value which this release refuses costs no other.
        for name, value in live_changes(logs, {name: value for name, value, _ in self.parameters.walk()}).items():
            self._node.set_parameters([Parameter(name, value=value)])

    def _report_dive(self, at_once: bool) -> None:
        self.reporter.report_coverage(self.keeper.overview, at_once)
        self._lister.publish_list(self.parameters, at_once)

    def _run(self) -> None:
        while self.running:
            self._guarded(self._step)
        while self.tasks:
            self._guarded(self.tasks.popleft())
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
        self._lister.feed_modem(self.parameters)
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
        for side in Side:
            if self.line.rows(side):
                self.line.interrupt(side, "inactive")
        while self._draw_next():
            pass

    def _now(self) -> float:
        return self._node.get_clock().now().nanoseconds * 1e-9

    def _poll(self) -> float:
        now = self._now()
        self.intake.poll(now)
        self._restart.update()
        return now

    def _do_chores(self, now: float) -> None:
        self.intake.follow_publishers()
        self.reporter.displays.greet_listeners()
        self._lister.greet_viewers()
        if self.log.error:
            self.log.write_waiting()
        for side, channel in self.channels.items():
            if not channel.is_paused and self.intake.flows[side].has_paused(now) and not self.intake.backlog:
                channel.is_paused = True
                self.line.pause(side)
            if channel.is_paused and self.parameters.coverage.expects(side):
                time = self.feed.odometry_time
                self.line.note_silence(side, Spot(time, self.feed.navigation.pose_at(time)))
        self._report_dive(all(each.is_paused for each in self.channels.values()))

    def _label_backlog(self) -> None:
        while self.intake.backlog:
            self._label(self.intake.backlog.pop())

    def _label(self, arrival: Arrival) -> None:
        channel, began = self.channels[arrival.side], monotonic()
        channel.is_paused, arrival.ping.mount = False, self.intake.transforms.mount(arrival.header["frame_id"])
        self.line.push(Rows.of(arrival.side, arrival.ping, arrival))
        channel.busy += monotonic() - began

    def _before_rewind(self, time: float) -> None:
        """Navigation has started over. Rows from before that need the old track, so label them now."""
        self.intake.poll_sonars(self._now())
        self._label_backlog()
        for side in Side:
            if time < self.line.time(side) - JUMP:
                self.line.flush(side)

    def _report_classes(self) -> None:
        while self.classifier and self.classifier.results:
            side, blocks, ends_line = self.classifier.results.popleft()
            self.reporter.report_classes(bool(blocks), self.line.add_classes(side, blocks, ends_line))

    def _draw_next(self) -> bool:
        classifying = self.classifier is not None and not self.classifier.failure
        if self.classifier and self.classifier.fullness > 0.5:
            return False
        return self._lister.draw_next() or self.reporter.displays.draw_next(await_classes=classifying)
