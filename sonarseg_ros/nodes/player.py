"""A node that publishes a recording or a simulated survey as a vehicle's drivers would."""

from collections.abc import Callable, Iterator
from time import monotonic, sleep
from typing import Any

from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy

from sonarseg_ros.core.types import Ping, Side
from sonarseg_ros.messages.driver import DRIVER_TOPICS, Sent, driver_messages
from sonarseg_ros.nodes.conversion import filled, message_class
from sonarseg_ros.nodes.declaration import declare, updated
from sonarseg_ros.nodes.internals import given_parameters
from sonarseg_ros.nodes.player_parameters import PlayerParameters
from sonarseg_ros.readers.recordings import open_recording
from sonarseg_ros.simulation.survey import Scenario, simulate

_LONGEST_GAP = 5.0
_SETTLING = 0.5


class Player(Node):
    def __init__(self) -> None:
        super().__init__("sonarseg_player", start_parameter_services=False)
        self._settings = updated(PlayerParameters(), given_parameters(self))
        declare(self, self._settings)
        reliability = ReliabilityPolicy.RELIABLE if self._settings.reliable else ReliabilityPolicy.BEST_EFFORT
        self._drivers: dict[str, Any] = {
            # TF's listeners ask for reliability.
            topic: self.create_publisher(
                message_class(name), topic, 1000 if topic == "/tf" else QoSProfile(depth=1000, reliability=reliability)
            )
            for topic, name in DRIVER_TOPICS.items()
        }

    def play(self, stopped: Callable[[], bool]) -> None:
        source = self._source()
        while self._settings.wait and not (self._heard() or stopped()):
            self.get_logger().info("waiting for a subscriber to the pings", once=True)
            sleep(0.05)
        sleep(_SETTLING)  # The subscriber may learn of this node a little later than this node of it.
        while not stopped():
            began = monotonic()
            for due, (topic, _, fields) in self._paced(driver_messages(source())):
                if stopped():
                    return
                sleep(max(began + due - monotonic(), 0))
                self._drivers[topic].publish(filled(self._drivers[topic].msg_type(), fields))
            if not self._settings.loop:
                break
        for publisher in self._drivers.values():
            publisher.wait_for_all_acked(Duration(seconds=5))
        sleep(_SETTLING)

    def _heard(self) -> bool:
        return any(self._drivers[f"{side.value}/ping"].get_subscription_count() for side in Side)

    def _source(self) -> Callable[[], Iterator[tuple[Side, Ping]]]:
        settings = self._settings
        if not settings.recording:
            return simulate(
                Scenario(settings.seed, settings.pings, settings.samples, legs=settings.legs, wreck=True)
            ).pings
        try:
            open_recording(settings.recording)
        except ValueError as error:
            raise ValueError(f"{settings.recording}: {error}") from None
        return lambda: open_recording(settings.recording).pings()

    def _paced(self, messages: Iterator[Sent]) -> Iterator[tuple[float, Sent]]:
        """Each message with the seconds from the start at which it is due."""
        due, last, pings = 0.0, None, {f"{side.value}/ping": 0 for side in Side}
        for sent in messages:
            if not self._settings.rate:
                due += 0 if last is None else min(max(sent.time - last, 0), _LONGEST_GAP)
                last = sent.time
            elif sent.topic in pings:
                due = max(due, pings[sent.topic] / self._settings.rate)
                pings[sent.topic] += 1
            yield due, sent
