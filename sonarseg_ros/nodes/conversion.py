"""rclpy messages from nested dicts of fields."""

from array import array
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np


@cache
def message_class(type_name: str) -> Any:
    """For `package/msg/Name` or `package/Name`."""
    package, *_, name = type_name.split("/")
    return getattr(import_module(f"{package}.msg"), name)


def filled(message: Any, fields: Mapping[str, Any]) -> Any:
    """Each value is converted to its field's own type, as rclpy sends any other as garbage, or very slowly."""
    for name, value in fields.items():
        default = getattr(message, name)
        if isinstance(value, dict):
            filled(default, value)
        elif isinstance(default, array):
            setattr(message, name, array(default.typecode, np.asarray(value, default.typecode).tobytes()))
        elif isinstance(default, np.ndarray):
            default[:] = value
        elif isinstance(default, list):
            item = message_class(message.get_fields_and_field_types()[name].removeprefix("sequence<").rstrip(">"))
            setattr(message, name, [filled(item(), each) for each in value])
        else:
            setattr(message, name, type(default)(value))
    return message
