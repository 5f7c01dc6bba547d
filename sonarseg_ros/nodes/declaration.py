"""A `Group` of settings as a node's ROS parameters."""

from collections.abc import Mapping
from typing import Any

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.node import Node
from rclpy.parameter import Parameter

from sonarseg_ros.core.settings import AnyGroup, Group, Spec
from sonarseg_ros.parameters import own_values


def updated(settings: AnyGroup, parameters: Mapping[str, Parameter]) -> AnyGroup:
    """Raises `SettingError` for an unknown name or an unfit value."""
    return settings.updated(own_values({name: parameter.value for name, parameter in parameters.items()}))


def _descriptor(value: Any, spec: Spec) -> ParameterDescriptor:
    # Types are checked by the settings, which take 1 for 1.0 and give a reason.
    descriptor = ParameterDescriptor(description=spec.description + (f" ({spec.unit})" if spec.unit else ""))
    descriptor.dynamic_typing = True
    descriptor.additional_constraints = ", ".join(spec.choices)
    if spec.limits and isinstance(value, int):
        descriptor.integer_range = [IntegerRange(from_value=int(spec.limits[0]), to_value=int(spec.limits[1]), step=1)]
    elif spec.limits and isinstance(value, float):
        low, high = map(float, spec.limits)
        descriptor.floating_point_range = [FloatingPointRange(from_value=low, to_value=high)]
    return descriptor


def declare(node: Node, settings: Group) -> None:
    for name, value, spec in settings.walk():
        node.declare_parameter(
            name, list(value) if isinstance(value, tuple) else value, _descriptor(value, spec), ignore_override=True
        )
