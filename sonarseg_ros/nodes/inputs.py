"""Subscriptions that take whichever supported type their topic carries, and can say why they are silent."""

from collections.abc import Collection, Iterator
from math import inf
from time import monotonic
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.qos import QoSCompatibility, QoSProfile, ReliabilityPolicy, qos_check_compatible
from rclpy.qos_overriding_options import QoSOverridingOptions, QoSPolicyKind

from sonarseg_ros.nodes.conversion import message_class
from sonarseg_ros.nodes.declaration import given_parameters

OVERRIDABLE = QoSOverridingOptions(
    [QoSPolicyKind.HISTORY, QoSPolicyKind.DEPTH, QoSPolicyKind.RELIABILITY, QoSPolicyKind.DURABILITY]
)
_DEPTH = 1000
_QUIET = 0.25


class _NeverExecuted(ReentrantCallbackGroup):
    """Keeps a subscription from the executor, whose cost for a message is many times that of labelling a ping."""

    def can_execute(self, entity: Any) -> bool:
        return False


class Input:
    """One topic, read by polling. It starts with the first of `types`."""

    def __init__(self, node: Node, name: str, types: Collection[str]) -> None:
        self.topic = node.resolve_topic_name(name)
        self.heard = -inf
        """The steady time of the last message."""
        self.lost = 0
        """Messages that were sent and never came. Humble does not tell."""
        self._node, self._name, self._types = node, name, types
        self._group = _NeverExecuted()
        self._overridden = any(key.startswith(f"qos_overrides.{self.topic}.") for key in given_parameters(node))
        self._subscribe(next(iter(types)), ReliabilityPolicy.BEST_EFFORT, overridable=True)

    def take(self) -> Iterator[Any]:
        """The messages that have come, but no more than a queue's worth, so that a flood cannot hold the caller."""
        subscription = self._subscription
        for _ in range(_DEPTH):
            with subscription.handle:
                taken = subscription.handle.take_message(subscription.msg_type, False)
            if taken is None:
                return
            self.heard = monotonic()
            self._count_losses(taken[1].get("publication_sequence_number") or 0)
            yield taken[0]

    def follow_publishers(self) -> None:
        """If the topic is quiet, subscribe anew where that would let its publishers be heard."""
        if monotonic() - self.heard < _QUIET:
            return
        offers = [offer for offer in self._offers() if offer.topic_type in self._types and _installed(offer.topic_type)]
        if not offers or any(offer.topic_type == self.type_name and self._hears(offer) for offer in offers):
            return
        if offers[0].topic_type != self.type_name or not self._overridden:
            # Whole waterfalls are too large to arrive by best effort.
            reliable = all(offer.qos_profile.reliability == ReliabilityPolicy.RELIABLE for offer in offers)
            self.close()
            reliability = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
            self._subscribe(offers[0].topic_type, reliability, self._overridden)
            self._node.get_logger().info(f"{self.topic} carries {self.type_name}")

    @property
    def has_publisher(self) -> bool:
        return bool(self._node.count_publishers(self.topic))

    def why_silent(self) -> str:
        offers = self._offers()
        if not offers:
            return f"no publisher on {self.topic}"
        if matching := [offer for offer in offers if offer.topic_type == self.type_name]:
            if any(map(self._hears, matching)):
                return f"{self.topic} has a publisher, but nothing arrives"
            reason = qos_check_compatible(matching[0].qos_profile, self._subscription.qos_profile)[1]
            return f"incompatible QoS on {self.topic}: {reason.removeprefix('ERROR: ')}"
        carried = offers[0].topic_type
        if carried in self._types:
            return f"{self.topic} carries {carried}; its package must be installed and sourced for this node"
        return f"wrong type on {self.topic}: {carried} is none of {', '.join(self._types)}"

    def close(self) -> None:
        self._node.destroy_subscription(self._subscription)

    def _subscribe(self, type_name: str, reliability: ReliabilityPolicy, overridable: bool) -> None:
        self._subscription = self._node.create_subscription(
            message_class(type_name),
            self._name,
            lambda _: None,
            QoSProfile(depth=_DEPTH, reliability=reliability),
            callback_group=self._group,
            qos_overriding_options=OVERRIDABLE if overridable else None,
        )
        self.type_name = type_name
        self._sequence = 0

    def _offers(self) -> list[Any]:
        return self._node.get_publishers_info_by_topic(self.topic)

    def _hears(self, offer: Any) -> bool:
        return qos_check_compatible(offer.qos_profile, self._subscription.qos_profile)[0] != QoSCompatibility.ERROR

    def _count_losses(self, sequence: int) -> None:
        # Each publisher numbers its own messages.
        if 0 < self._sequence < sequence - 1 and self._node.count_publishers(self.topic) == 1:
            self.lost += sequence - self._sequence - 1
        self._sequence = sequence


def _installed(type_name: str) -> bool:
    try:
        message_class(type_name)
    except (ImportError, AttributeError):
        return False
    return True
