"""A TF tree without ROS, for the node and bags. Unlike tf2, it holds the nearest transform beyond either end."""

from collections.abc import Iterator
from math import sqrt
from typing import NamedTuple

from sonarseg_ros.core.locate.series import Series

_KEPT, _MOST_FRAMES = 4096, 1000


class Transform(NamedTuple):
    """Takes a point in a child frame to its parent: a translation, and a quaternion."""

    tx: float = 0.0
    ty: float = 0.0
    tz: float = 0.0
    x: float = 0.0
    y: float = 0.0
    z: float = 0.0
    w: float = 1.0

    def rotated(self, a: float, b: float, c: float) -> tuple[float, float, float]:
        x, y, z, w = self[3:]
        i, j, k = 2 * (y * c - z * b), 2 * (z * a - x * c), 2 * (x * b - y * a)
        return a + w * i + y * k - z * j, b + w * j + z * i - x * k, c + w * k + x * j - y * i

    def then(self, inner: "Transform") -> "Transform":
        """From the child of `inner`, whose parent is this one's child."""
        (x, y, z, w), (a, b, c, d), moved = self[3:], inner[3:], self.rotated(*inner[:3])
        turn = w * a + x * d + y * c - z * b, w * b - x * c + y * d + z * a, w * c + x * b - y * a + z * d
        place = self.tx + moved[0], self.ty + moved[1], self.tz + moved[2]
        return Transform(*place, *turn, w * d - x * a - y * b - z * c)

    def inverse(self) -> "Transform":
        back = Transform(0, 0, 0, -self.x, -self.y, -self.z, self.w)
        return Transform(*back.rotated(-self.tx, -self.ty, -self.tz), *back[3:])

    def normalised(self) -> "Transform":
        size = sqrt(sum(part * part for part in self[3:]))
        return Transform(*self[:3], *(part / size for part in self[3:]))

    def toward(self, other: "Transform", share: float) -> "Transform":
        if sum(a * b for a, b in zip(self[3:], other[3:], strict=True)) < 0:  # The short way round.
            other = Transform(*other[:3], *(-part for part in other[3:]))
        return Transform(*(a + share * (b - a) for a, b in zip(self, other, strict=True))).normalised()


class TransformTree:
    def __init__(self) -> None:
        self._parents: dict[str, str] = {}
        self._links: dict[str, Transform | Series[Transform]] = {}

    def add(self, parent: str, child: str, transform: Transform, time: float | None) -> None:
        """With no time it is static."""
        if child not in self._links and len(self._links) >= _MOST_FRAMES:
            return
        link = self._links.get(child)
        if time is None:
            self._links[child] = transform
        else:
            if not isinstance(link, Series) or self._parents[child] != parent:
                link = self._links[child] = Series(_KEPT)
            link.add(time, transform)
        self._parents[child] = parent

    def forget_after(self, time: float) -> None:
        for link in self._links.values():
            if isinstance(link, Series):
                link.forget_after(time)

    def lineage(self, frame: str) -> Iterator[str]:
        """The frame and its ancestors. A loop ends where it closes."""
        seen = set()
        while frame and frame not in seen:
            seen.add(frame)
            yield frame
            frame = self._parents.get(frame, "")

    def frames(self) -> list[str]:
        return [*self._parents, *self._parents.values()]

    def moves(self, frame: str) -> bool:
        """Whether its link to its parent comes from `/tf`."""
        return isinstance(self._links.get(frame), Series)

    def lookup(self, target: str, source: str, time: float) -> Transform | None:
        """Takes points in `source` to `target`. None if they are not connected."""
        up, down = list(self.lineage(source)), list(self.lineage(target))
        if (common := next((frame for frame in up if frame in down), None)) is None:
            return None
        inner, outer = (self._along(path[: path.index(common)], time) for path in (up, down))
        return inner and outer and outer.inverse().then(inner)

    def _along(self, path: list[str], time: float) -> Transform | None:
        whole = Transform()
        for frame in path:
            link = self._links[frame]
            if isinstance(link, Series):
                if not (near := link.around(time)):
                    return None
                (before, first), (after, second) = near[0], near[-1]
                link = first.toward(second, (time - before) / (after - before)) if before < time < after else first
            whole = link.then(whole)
        return whole
