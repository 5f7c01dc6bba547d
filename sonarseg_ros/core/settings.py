"""How a setting is declared, checked and listed. ROS parameters, parameter files and the docs all read this."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields, is_dataclass, replace
from difflib import get_close_matches
from math import isfinite
from typing import Any, NamedTuple, TypeVar

AnyGroup = TypeVar("AnyGroup", bound="Group")


class SettingError(ValueError):
    """An unknown name or an unfit value."""


class Spec(NamedTuple):
    description: str
    unit: str = ""
    limits: tuple[float, float] | None = None
    choices: tuple[str, ...] = ()
    live: bool = False
    """Whether it may change while pings flow."""


def setting(default: Any, description: str, **spec: Any) -> Any:
    """Declare a field of a `Group`. Its type is that of the default: bool, int, float, str or a tuple of floats."""
    return field(default=default, metadata={"spec": Spec(description, **spec)})


def _checked(name: str, value: Any, default: Any, spec: Spec) -> Any:
    if isinstance(default, tuple):
        if isinstance(value, str) or not hasattr(value, "__iter__"):
            raise SettingError(f"{name} must be a list of numbers, not {value!r}")
        if default and len(value) != len(default):
            raise SettingError(f"{name} must be a list of {len(default)} numbers, not {list(value)}")
        return tuple(_checked(name, item, 0.0, spec) for item in value)
    if isinstance(default, float) and isinstance(value, int | float) and not isinstance(value, bool):
        value = float(value)
    if type(value) is not type(default) or (isinstance(value, float) and not isfinite(value)):
        wanted = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}[type(default)]
        raise SettingError(f"{name} must be {wanted}, not {value!r}")
    if spec.limits and not spec.limits[0] <= value <= spec.limits[1]:
        raise SettingError(f"{name} must be from {spec.limits[0]:g} to {spec.limits[1]:g}, not {value!r}")
    if spec.choices and value not in spec.choices:
        raise SettingError(f"{name} must be one of {', '.join(spec.choices)}, not {value!r}")
    return value


@dataclass(frozen=True)
class Group:
    """Settings and further groups, addressed by dotted names such as `detection.sensitivity`."""

    def __post_init__(self) -> None:
        for item in fields(self):
            if "spec" in item.metadata:
                value = _checked(item.name, getattr(self, item.name), item.default, item.metadata["spec"])
                object.__setattr__(self, item.name, value)

    def walk(self, prefix: str = "") -> Iterator[tuple[str, Any, Spec]]:
        """The dotted name, value and declaration of every setting."""
        for item in fields(self):
            value = getattr(self, item.name)
            if isinstance(value, Group):
                yield from value.walk(f"{prefix}{item.name}.")
            else:
                yield prefix + item.name, value, item.metadata["spec"]

    def changed(self) -> dict[str, Any]:
        """The values that are not the defaults, by their dotted names."""
        pairs = zip(self.walk(), type(self)().walk(), strict=True)
        return {name: value for (name, value, _), (_, default, _) in pairs if value != default}

    def updated(self: AnyGroup, values: Mapping[str, Any]) -> AnyGroup:
        """A copy with these dotted names changed."""
        known = [name for name, _, _ in self.walk()]
        group = self
        for name, value in values.items():
            if name not in known:
                alike = get_close_matches(name, known, 1) or [other for other in known if other.endswith(f".{name}")]
                raise SettingError(f"there is no setting {name}" + (f"; did you mean {alike[0]}?" if alike else ""))
            group = group._with(name, value)
        return group

    def _with(self: AnyGroup, name: str, value: Any) -> AnyGroup:
        head, _, rest = name.partition(".")
        if is_dataclass(getattr(self, head)):
            try:
                value = getattr(self, head)._with(rest, value)
            except SettingError as error:
                raise SettingError(f"{head}.{error}") from None
        return replace(self, **{head: value})
