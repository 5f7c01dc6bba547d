"""The `sonarseg` lifecycle node: parameters, transitions and services. The work is the `Worker`'s."""

import sys
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from secrets import randbelow
from typing import Any

from rcl_interfaces.msg import SetParametersResult
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn
from rclpy.parameter import Parameter
from rclpy.task import Future
from std_srvs.srv import Trigger

from sonarseg_ros.cnn.model import load_model
from sonarseg_ros.core.settings import SettingError
from sonarseg_ros.nodes.declaration import declare, updated
from sonarseg_ros.nodes.diagnostics import Diagnostics
from sonarseg_ros.nodes.internals import given_parameters, refuse_unknown_transitions
from sonarseg_ros.nodes.worker import Worker
from sonarseg_ros.parameters import NODE_NAME, Parameters, check_file_was_applied
from sonarseg_ros.products.log.writer import LogWriter
from sonarseg_ros.survey.warm_up import warm_up

SUCCESS, FAILURE = TransitionCallbackReturn.SUCCESS, TransitionCallbackReturn.FAILURE


class SonarsegNode(LifecycleNode):
    """Raises `SettingError` if it was given an unknown parameter or an unfit value."""

    def __init__(self) -> None:
        super().__init__(NODE_NAME)
        self.settings = updated(Parameters(), given_parameters(self))
        for option, path in pairwise(sys.argv):
            if option == "--params-file":
                check_file_was_applied(path, self.get_fully_qualified_name(), given_parameters(self))
        self._worker: Worker | None = None
        declare(self, self.settings)
        self.add_on_set_parameters_callback(self._change_parameters)
        self._diagnostics = Diagnostics(self, self.settings.diagnostics_period)
        # On the steady clock, so that a paused replay is still explained.
        self.create_timer(
            self.settings.diagnostics_period, self._report_health, clock=Clock(clock_type=ClockType.STEADY_TIME)
        )
        self._serve("~/reset", Worker.reset, "a new line has begun")
        self._serve("~/clear", Worker.clear, "the objects and the coverage are cleared")
        refuse_unknown_transitions(self)

    def on_configure(self, state: Any) -> TransitionCallbackReturn:
        return self._attempt("configure", self._configure)

    def on_activate(self, state: Any) -> TransitionCallbackReturn:
        return self._attempt("activate", self._activate)

    def on_deactivate(self, state: Any) -> TransitionCallbackReturn:
        return self._attempt("deactivate", self._deactivate)

    def on_cleanup(self, state: Any) -> TransitionCallbackReturn:
        return self._attempt("clean up", self.finish)

    def on_shutdown(self, state: Any) -> TransitionCallbackReturn:
        return self._attempt("shut down", self.finish)

    def finish(self) -> None:
        """Flush, and close the log and the publishers."""
        self._deactivate()
        if self._worker:
            self._worker.close()
            self._worker = None

    def _attempt(self, name: str, transition: Callable[[], None]) -> TransitionCallbackReturn:
        """rclpy would swallow the reason."""
        try:
            transition()
        except Exception as error:
            self.get_logger().error(f"cannot {name}: {error}")
            return FAILURE
        return SUCCESS

    def _configure(self) -> None:
        cnn = self.settings.cnn
        model = load_model(cnn.model, cnn.threads, cnn.providers) if cnn.model else None
        self.get_logger().info("loading the kernels; the first start after installing compiles them")
        warm_up(self.settings.detection.model)
        # Drawn by lot, as a vehicle's clock may start from the same time at every boot.
        run = 100_000_000 + randbelow(800_000_000)
        name = self.get_fully_qualified_name().strip("/").replace("/", ".")
        log = LogWriter(self.settings.log.folder, name, run, {key: value for key, value, _ in self.settings.walk()})
        self._worker = Worker(self, self.settings, model, log, run)

    def _activate(self) -> None:
        assert self._worker
        self._worker.start()
        topics = " and ".join(source.topic for source in self._worker.intake.sonars.values())
        self.get_logger().info(f"ready for pings on {topics}; contact log: {self._worker.log.path or 'off'}")

    def _deactivate(self) -> None:
        if self._worker and self._worker.running:
            self._worker.stop()

    def _report_health(self) -> None:
        if self._worker:
            self._worker.log.sync()
        self._diagnostics.publish(self._worker)

    def _change_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        try:
            settings = self._checked_change(parameters)
        except SettingError as error:
            return SetParametersResult(successful=False, reason=str(error))
        if self._worker and settings != self.settings:
            self._worker.tasks.append(partial(self._worker.reconfigure, settings))
        self.settings = settings
        return SetParametersResult(successful=True)

    def _checked_change(self, parameters: list[Parameter]) -> Parameters:
        settings = updated(self.settings, {parameter.name: parameter for parameter in parameters})
        for (name, old, spec), (_, new, _) in zip(self.settings.walk(), settings.walk(), strict=True):
            if self._worker and new != old and not spec.live:
                raise SettingError(f"{name} can change only while the node is unconfigured")
        return settings

    def _serve(self, name: str, action: Callable[[Worker], None], success: str) -> None:
        """A service that the worker carries out, while the executor goes on with other things."""

        def carry_out(worker: Worker, done: Future) -> None:
            message = "it failed; the node's output says why"
            try:
                action(worker)
                message = success
            finally:
                done.set_result(message)
                if self.executor:
                    self.executor.wake()

        async def answer(request: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
            response.message = "the node is not active"
            if self._worker and self._worker.running:
                self._worker.tasks.append(partial(carry_out, self._worker, done := Future(executor=self.executor)))
                response.message = await done
            response.success = response.message == success
            return response

        self.create_service(Trigger, name, answer, callback_group=ReentrantCallbackGroup())
