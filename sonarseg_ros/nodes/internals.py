"""All that uses rclpy's private parts, each for want of a public way. Try these first on a new ROS release."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from lifecycle_msgs.srv import ChangeState
from rclpy.node import Node
from rclpy.parameter import Parameter


def given_parameters(node: Node) -> Mapping[str, Parameter]:
    """Those from files and the command line, including the ones that nobody declared."""
    return node._parameter_overrides


def take_message(subscription: Any) -> tuple[int, Any] | None:
    """When the next message was sent, and the message, without the executor."""
    with subscription.handle:
        taken = subscription.handle.take_message(subscription.msg_type, False)
    return taken and (taken[1]["source_timestamp"], taken[0])


def refuse_unknown_transitions(node: Node) -> None:
    """rclpy raises for a transition that the present state lacks, which would end the node."""

    def change_or_refuse(change: Callable[[Any, Any], Any], request: Any, response: Any) -> Any:
        try:
            return change(request, response)
        except RuntimeError as error:
            node.get_logger().warning(f"transition refused: {error}")
            return response

    for service in node.services:
        if service.srv_type is ChangeState:
            service.callback = partial(change_or_refuse, service.callback)
