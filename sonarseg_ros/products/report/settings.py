"""The settings, as the report lists them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields
from typing import Any, NamedTuple

from sonarseg_ros.core.config import Config
from sonarseg_ros.parameters import Parameters

_GROUPS_IN_USE = {"cnn", "input", "navigation", "datum", *(item.name for item in fields(Config))}


class Setting(NamedTuple):
    name: str
    value: str
    meaning: str = ""


def listed_settings(runs: Sequence[Mapping[str, Any]]) -> Iterator[Setting]:
    """Each run has its values by name, and those that it lacks are the defaults."""
    for name, default, spec in Parameters().walk():
        if name.partition(".")[0] in _GROUPS_IN_USE:
            values = dict.fromkeys(_spelt(run.get(name, default), default, spec.unit) for run in runs)
            yield Setting(name, "; then ".join(values), spec.description.replace("`", ""))


def _spelt(value: Any, default: Any, unit: str) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    parts, usual = (list(one) if isinstance(one, tuple | list) else [one] for one in (value, default))
    if parts == usual and not any(parts):  # Zero then stands for what the data says, and is no value.
        return "not set"
    return f"{', '.join(map(str, parts)) or 'none'} {unit}".strip()
