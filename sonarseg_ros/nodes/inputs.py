"""Subscriptions that take whichever supported type their topic carries, and can say why they are silent."""

from collections.abc import Collection, Iterable, Iterator
from itertools import dropwhile
from math import inf
from time import monotonic
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSCompatibility, QoSProfile, ReliabilityPolicy, qos_check_compatible
from rclpy.qos_overriding_options import QoSOverridingOptions, QoSPolicyKind

from sonarseg_ros.nodes.conversion import message_class
from sonarseg_ros.nodes.internals import given_parameters, take_message

OVERRIDABLE = QoSOverridingOptions(
    [QoSPolicyKind.HISTORY, QoSPolicyKind.DEPTH, QoSPolicyKind.RELIABILITY, QoSPolicyKind.DURABILITY]
)
_DEPTH = 1000
_LONGEST_OVERLAP = 5 * 10**9


class _NeverExecuted(ReentrantCallbackGroup):
    """Keeps a subscription from the executor, whose cost for a message is many times that of labelling a ping."""

    def can_execute(self, entity: Any) -> bool:
        return False


class Input:
    """One topic, read by polling. With no publisher yet, it awaits the first of `types` by best effort."""

    def __init__(self, node: Node, name: str, types: Collection[str], latched: bool = False) -> None:
        self.topic = node.resolve_topic_name(name)
        self.heard = -inf
        """The steady time of the last message."""
        self._node, self._name, self._types = node, name, types
        self._group = _NeverExecuted()
        self._pinned = f"qos_overrides.{self.topic}.subscription.reliability" in given_parameters(node)
        self._outgoing: Any = None
        self._last_sent = self._handed_over_at = 0
        self._reliable = False
        self.type_name = next(iter(types))
        self._durability = DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE
        self._subscribe(*((self.type_name, True) if latched else self._best_fit()))

    def take(self) -> Iterator[Any]:
        """The messages that have come, each once and in order."""
        if not (self._outgoing or self._handed_over_at):
            yield from self._noted(_taken(self._subscription))
            return
        fresh = list(_taken(self._subscription))
        if self._outgoing:
            # It hears the publishers until its successor does, and still holds what came just before that.
            yield from self._noted(pair for pair in _taken(self._outgoing) if not fresh or pair[0] < fresh[0][0])
            if not fresh:
                return
            self._retire()
            self._handed_over_at = self._last_sent
        if fresh:
            fresh = list(dropwhile(lambda pair: 0 <= self._handed_over_at - pair[0] < _LONGEST_OVERLAP, fresh))
            self._handed_over_at *= not fresh
        yield from self._noted(fresh)

    def follow_publishers(self) -> None:
        """Subscribe anew where the publishers that exist would be heard better."""
        type_name, reliable = self._best_fit()
        if type_name != self.type_name or reliable != self._reliable:
            self._retire()
            self._outgoing = self._subscription
            if type_name != self.type_name:  # One topic cannot have two types in a node.
                self._retire()
            self._subscribe(type_name, reliable)
            manner = "reliably" if self._reliable else "by best effort"
            self._node.get_logger().info(f"{self.topic} carries {type_name}; listening {manner}")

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
            remedy = "subscribing" if _installed(carried) else "its package must be installed and sourced for this node"
            return f"{self.topic} carries {carried}; {remedy}"
        return f"wrong type on {self.topic}: {carried} is none of {', '.join(self._types)}"

    def close(self) -> None:
        self._retire()
        self._node.destroy_subscription(self._subscription)

    def _best_fit(self) -> tuple[str, bool]:
        """The type and reliability that suit the present publishers, or with none, the present ones."""
        type_name, reliable = self.type_name, self._reliable
        offers = [offer for offer in self._offers() if offer.topic_type in self._types and _installed(offer.topic_type)]
        if offers and all(offer.topic_type != type_name for offer in offers):
            type_name = offers[0].topic_type
        if offers and not self._pinned:
            reliable = all(offer.qos_profile.reliability == ReliabilityPolicy.RELIABLE for offer in offers)
        return type_name, reliable

    def _subscribe(self, type_name: str, reliable: bool) -> None:
        reliability = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
        # Once declared, a policy's parameter would hold for every later subscription.
        policies = [kind for kind in OVERRIDABLE.policy_kinds if self._pinned or kind != QoSPolicyKind.RELIABILITY]
        self._subscription = self._node.create_subscription(
            message_class(type_name),
            self._name,
            lambda _: None,
            QoSProfile(depth=_DEPTH, reliability=reliability, durability=self._durability),
            callback_group=self._group,
            qos_overriding_options=QoSOverridingOptions(policies),
        )
        self.type_name = type_name
        self._reliable = self._subscription.qos_profile.reliability == ReliabilityPolicy.RELIABLE

    def _offers(self) -> list[Any]:
        return self._node.get_publishers_info_by_topic(self.topic)

    def _hears(self, offer: Any) -> bool:
        return qos_check_compatible(offer.qos_profile, self._subscription.qos_profile)[0] != QoSCompatibility.ERROR

    def _noted(self, pairs: Iterable[tuple[int, Any]]) -> Iterator[Any]:
        for self._last_sent, message in pairs:
            self.heard = monotonic()
            yield message

    def _retire(self) -> None:
        if self._outgoing:
            self._node.destroy_subscription(self._outgoing)
            self._outgoing = None


def _taken(subscription: Any) -> Iterator[tuple[int, Any]]:
    """Each with when it was sent. No more than a queue's worth, so that a flood cannot hold the caller."""
    for _ in range(_DEPTH):
        if not (taken := take_message(subscription)):
            return
        yield taken


def _installed(type_name: str) -> bool:
    try:
        message_class(type_name)
    except (ImportError, AttributeError):
        return False
    return True
