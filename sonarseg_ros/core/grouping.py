"""Joins regions into candidates: across blocks, a highlight with its shadow, and the parts of one wreck."""

import numpy as np

from sonarseg_ros.core.compiled import kernel
from sonarseg_ros.core.grid import BLOCK, BRIGHT, DARK, GROWN, HISTORY_ROWS, LABEL_LAG, LONGEST_PIECE, MARK_LAG
from sonarseg_ros.core.growth import REGION

_CAPACITY = 8192
_WIDEST_ROW_GAP = LABEL_LAG - MARK_LAG
_SHORTEST_THREAD = 20
_WIDEST_THREAD = 16
_LEAST_COMPANY = 20
_SHORTEST_LINE, _WIDEST_LINE = 128, 48
_BARE, _LONG = 1, 2
WHOLE, LIT, UNLIT = 0, BRIGHT, DARK
"""A candidate is three regions: all of it, its highlights, and its shadows."""


@kernel
def _reach(a: np.void, b: np.void) -> float:
    """The gap in cells that two parts of one object may leave. Larger parts leave more."""
    return 2 + min(np.sqrt(min(a["area"], b["area"])) + 0.2 * np.sqrt(max(a["area"], b["area"])), 40)


@kernel
def _casts(lit: np.void, unlit: np.void) -> bool:
    """Whether one region is the other's shadow. The dim top of the object may lie between them."""
    if lit["kind"] != BRIGHT or unlit["kind"] != DARK or lit["first_cell"] >= unlit["first_cell"]:
        return False
    abreast = lit["first_row"] <= unlit["last_row"] and unlit["first_row"] <= lit["last_row"]
    top = 10 + min(unlit["last_cell"] - unlit["first_cell"], 40) / 2
    return abreast and unlit["first_cell"] - lit["last_cell"] - 1 <= _reach(lit, unlit) + top


@kernel
def _belong_together(a: np.void, b: np.void) -> bool:
    row_gap = max(a["first_row"] - b["last_row"], b["first_row"] - a["last_row"]) - 1
    if row_gap >= _WIDEST_ROW_GAP:
        return False
    cell_gap = max(a["first_cell"] - b["last_cell"], b["first_cell"] - a["last_cell"]) - 1
    reach = _reach(a, b)
    if row_gap <= reach / 4 and cell_gap <= reach:
        return True
    return _casts(a, b) or _casts(b, a)


@kernel
def _absorb(total: np.void, region: np.void) -> None:
    if total["area"] == 0:
        total["first_row"], total["last_row"] = region["first_row"], region["last_row"]
        total["first_cell"], total["last_cell"] = region["first_cell"], region["last_cell"]
    total["first_row"] = min(total["first_row"], region["first_row"])
    total["last_row"] = max(total["last_row"], region["last_row"])
    total["first_cell"] = min(total["first_cell"], region["first_cell"])
    total["last_cell"] = max(total["last_cell"], region["last_cell"])
    total["area"] += region["area"]
    total["runs"] += region["runs"]
    total["tops"] += region["tops"]
    total["grey"] += region["grey"]


@kernel
def _root(regions: np.ndarray, index: int) -> int:
    while regions[index]["group"] != index:
        regions[index]["group"] = regions[regions[index]["group"]]["group"]
        index = regions[index]["group"]
    return index


@kernel
def _unite(regions: np.ndarray, a: int, b: int) -> None:
    a, b = _root(regions, a), _root(regions, b)
    regions[max(a, b)]["group"] = min(a, b)


@kernel
def _is_thread(region: np.void) -> bool:
    rows = region["last_row"] - region["first_row"] + 1
    return region["kind"] == BRIGHT and rows >= _SHORTEST_THREAD and region["area"] < _WIDEST_THREAD * rows


@kernel
def _mark_bare_line(regions: np.ndarray, new: int, first_near: int, first_new: int) -> None:
    """A thin highlight that carries on along track with no shadow is a bare line: a cable, or the sea surface."""
    region = regions[new]
    for other in regions[first_new:]:
        if other["kind"] == DARK and other["area"] >= _LEAST_COMPANY and _casts(region, other):
            return
    for old in range(first_near, first_new):
        if _is_thread(regions[old]) and _belong_together(region, regions[old]):
            region["line"] = _BARE
            # Its start could not be known for a line then. It joins now, unless it has become part of an object.
            company = 0
            for other in range(first_new):
                if not _is_thread(regions[other]) and _root(regions, other) == _root(regions, old):
                    company += regions[other]["area"]
            regions[old]["line"] = _BARE if company < _LEAST_COMPANY else regions[old]["line"]


@kernel
def is_long_line(whole: np.void) -> bool:
    rows = whole["last_row"] - whole["first_row"] + 1
    return rows >= _SHORTEST_LINE and whole["area"] <= min(_WIDEST_LINE, rows / 4) * rows


@kernel
def _continues_line(region: np.void, earlier: np.ndarray) -> bool:
    rows = region["last_row"] - region["first_row"] + 1
    runs_on = rows >= _SHORTEST_THREAD and region["area"] <= _WIDEST_LINE * rows
    for other in earlier:
        if other["line"] == _LONG and _belong_together(region, other):
            within = other["first_cell"] - 6 <= region["first_cell"] and region["last_cell"] <= other["last_cell"] + 6
            if within or (runs_on and region["first_row"] <= other["last_row"] + 1):
                return True
    return False


@kernel
def _link(regions: np.ndarray, first_new: int) -> None:
    """`group` leads, as in union-find, to the earliest region of the group."""
    top = np.iinfo(np.int64).max
    for new in range(first_new, len(regions)):
        regions[new]["group"] = new
        top = min(top, regions[new]["first_row"])
    first_near = 0
    while first_near < first_new and regions[first_near]["last_row"] < top - _WIDEST_ROW_GAP:
        first_near += 1
    for new in range(first_new, len(regions)):
        regions[new]["line"] = _LONG if _continues_line(regions[new], regions[first_near:first_new]) else 0
        if _is_thread(regions[new]) and not regions[new]["line"]:
            _mark_bare_line(regions, new, first_near, first_new)
        for old in range(first_near, new):
            # Lines keep to themselves, or they would string together every object that they pass.
            if regions[old]["line"] == regions[new]["line"] and _belong_together(regions[old], regions[new]):
                _unite(regions, old, new)


@kernel
def _summarise(regions: np.ndarray) -> np.ndarray:
    """One candidate for each group. Afterwards `group` is the number of each region's candidate."""
    count = 0
    for index in range(len(regions)):
        parent = regions[index]["group"]
        regions[index]["group"] = count if parent == index else regions[parent]["group"]
        count += parent == index
    candidates = np.zeros((count, 3), REGION)
    for region in regions:
        _absorb(candidates[region["group"], WHOLE], region)
        _absorb(candidates[region["group"], region["kind"]], region)
    for region in regions:
        if is_long_line(candidates[region["group"], WHOLE]):
            region["line"] = _LONG
    return candidates


@kernel
def _retire(regions: np.ndarray, closed: np.ndarray, erased: np.ndarray, top: int, marks: np.ndarray) -> int:
    """Drop the regions of closed candidates, and take back the labels of erased ones from row `top` on.

    An open candidate loses only those of the block, so that it can go on growing.
    """
    leaders = np.full(len(closed), -1)
    count = 0
    for index in range(len(regions)):
        region, group = regions[index], regions[index]["group"]
        if erased[group]:
            for row in range(
                max(region["first_row"], top),
                region["last_row"] + 1 if closed[group] else min(region["last_row"] + 1, top + BLOCK),
            ):
                for cell in range(region["first_cell"], region["last_cell"] + 1):
                    if marks[row % HISTORY_ROWS, cell] & region["kind"]:
                        marks[row % HISTORY_ROWS, cell] &= ~GROWN
        if not closed[group]:
            leaders[group] = count if leaders[group] < 0 else leaders[group]
            regions[count] = region
            regions[count]["group"] = leaders[group]
            count += 1
    return count


@kernel
def _closing(candidates: np.ndarray, end: int, crowded: bool) -> np.ndarray:
    closed = np.empty(len(candidates), np.bool_)
    for index in range(len(candidates)):
        whole = candidates[index, WHOLE]
        too_long = end - whole["first_row"] >= LONGEST_PIECE
        closed[index] = whole["last_row"] < end or too_long or (crowded and whole["first_row"] < end)
    return closed


class Grouping:
    def __init__(self) -> None:
        self._regions = np.empty(_CAPACITY, REGION)
        self._count = 0

    @property
    def regions(self) -> np.ndarray:
        """Those of the open candidates. Between `add` and `retire`, `group` is the number of the candidate."""
        return self._regions[: self._count]

    @property
    def empty(self) -> bool:
        return self._count == 0

    def add(self, regions: np.ndarray, end: int) -> tuple[np.ndarray, np.ndarray]:
        """The open candidates, and which of them close by row `end`. Call `retire` next."""
        if len(regions) > _CAPACITY // 4:
            regions = regions[np.argsort(-regions["area"], kind="stable")[: _CAPACITY // 4]]
        first_new, self._count = self._count, self._count + len(regions)
        self._regions[first_new : self._count] = regions
        _link(self.regions, first_new)
        candidates = _summarise(self.regions)
        return candidates, _closing(candidates, end, self._count > _CAPACITY // 2)

    def retire(self, closed: np.ndarray, erased: np.ndarray, top: int, marks: np.ndarray) -> None:
        self._count = _retire(self.regions, closed, erased, top, marks)
