"""The message types for rosbags, which needs no ROS."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from sonarseg_ros.messages.declarations import DECLARATIONS


def make_typestore() -> Typestore:
    """Jazzy's standard types, and those of `DECLARATIONS`."""
    store = get_typestore(Stores.ROS2_JAZZY)
    for name, text in DECLARATIONS.items():
        if name not in store.types:
            store.register(get_types_from_msg(text, name))
    return store


def build(store: Typestore, type_name: str, fields: Mapping[str, Any]) -> Any:
    """A rosbags message from nested dicts. Fields left out are zero or empty."""
    declared = store.fielddefs[type_name][1]
    return store.types[type_name](**{name: _value(store, kind, of, fields.get(name)) for name, (kind, of) in declared})


def _value(store: Typestore, kind: Nodetype, detail: Any, given: Any) -> Any:
    if kind == Nodetype.NAME:
        return build(store, detail, given or {})
    if kind == Nodetype.BASE:
        return given if given is not None else "" if detail[0] == "string" else 0
    (item_kind, item), length = detail
    length = length if kind == Nodetype.ARRAY else 0
    if item_kind == Nodetype.BASE and item[0] != "string":
        return np.zeros(length, item[0]) if given is None else np.asarray(given, item[0])
    return [_value(store, item_kind, item, each) for each in given or [None] * length]
