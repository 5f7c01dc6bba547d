"""How far a candidate stands out from the seabed around it. 1 is just enough for a contact.

The constants were fitted together, on real seabeds with and without objects and on simulated ones.
"""

import numpy as np

from sonarseg_ros.core.compiled import kernel
from sonarseg_ros.core.grid import BRIGHT, TILE
from sonarseg_ros.core.grouping import LIT, UNLIT, WHOLE

# Sediments differ by about this much contrast, so only what exceeds it counts.
_BRIGHT_SEDIMENT, _DARK_SEDIMENT = 0.245, 0.195
# On a rough seabed, or in speckle that spans many cells, more is discounted.
_CLUTTER_DEVIATIONS, _MOST_DISCOUNT = 1.9, 0.6
# Speckle and ripples make regions with shorter runs, and a hit ping makes one with fewer rows.
_SHORT_RUN, _FEW_ROWS = 6.3, 1.2
# With no shadow to vouch for it, a highlight must be thicker than this both ways.
_THIN = 5.0
# Nor may it be a burst from a modem: this brief, and this many times as wide.
_BURST_ROWS, _BURST_SHAPE = 10, 14
_HIGHLIGHT_WEIGHT, _SHADOW_WEIGHT, _PAIR_WEIGHT, _REVERSED_PAIR_WEIGHT = 0.31, 0.045, 2.15, 1.25
_USUAL_CLUTTER, _LEAST_CLUTTER = 0.077, 0.03
_MOST_OVER_TYPICAL = 8.0
_SURROUND_TILES = 6
_LATEST_STRIPS = 12
_NEGLIGIBLE_AREA = 8
_WRECK_STRENGTH = 5000.0


@kernel
def _excess(area: int, grey: int, sediment: float) -> float:
    return area * (max(abs(grey / area - 128) / 127 - sediment, 0) / 0.3) ** 1.75 if area else 0.0


@kernel
def _mass(region: np.void, clutter: float, short_run: float) -> float:
    """Area times excess contrast. It adds up over regions, so block edges do not change it."""
    area, sediment = region["area"], _BRIGHT_SEDIMENT if region["kind"] == BRIGHT else _DARK_SEDIMENT
    sediment = min(max(sediment, _CLUTTER_DEVIATIONS * clutter), _MOST_DISCOUNT)
    # A region that has leaked into the sediment beside it is still worth its seeds.
    excess = max(
        _excess(area, region["grey"], sediment), 0.48 * _excess(region["seeds"], region["seed_grey"], sediment)
    )
    raggedness = (1 + (short_run * region["runs"] / area) ** 2) * (1 + (_FEW_ROWS * region["tops"] / area) ** 2)
    return excess / raggedness


@kernel
def _clutter(energy: np.ndarray, box: np.void, end: int) -> float:
    """The root mean square of the pooled contrast around the box. Being no median, it feels a field of rocks."""
    top, foot = box["first_row"] // TILE, box["last_row"] // TILE
    left, right = box["first_cell"] // TILE, box["last_cell"] // TILE
    strips = range(
        max(max(top, foot - _LATEST_STRIPS) - _SURROUND_TILES - 2, 0), min(foot + _SURROUND_TILES + 1, end // TILE)
    )
    tiles = range(max(left - _SURROUND_TILES, 0), min(right + _SURROUND_TILES + 1, energy.shape[2]))
    values, count, inverses = np.empty(len(strips) * len(tiles)), 0, 0.0
    for strip in strips:
        slot = strip % energy.shape[1]
        for tile in tiles:
            value = 0.085 * energy[0, slot, tile] + energy[1, slot, tile] + _LEAST_CLUTTER**2
            if value == value and not (top - 1 <= strip <= foot + 1 and left - 1 <= tile <= right + 1):
                values[count], count, inverses = value, count + 1, inverses + 1 / value
    if not count:
        return 3 * _USUAL_CLUTTER
    # A wreck next door is no clutter. The harmonic mean hardly feels it, and so can limit it.
    most, total = _MOST_OVER_TYPICAL * count / inverses, 0.0
    for value in values[:count]:
        total += min(value, most)
    return np.sqrt(total / count)


@kernel
def _strength(lit: np.void, unlit: np.void, lit_mass: float, unlit_mass: float) -> float:
    """Highlight and shadow each count alone, and far more as a pair."""
    rows, cells = lit["last_row"] - lit["first_row"] + 1, lit["last_cell"] - lit["first_cell"] + 1
    is_burst = rows <= _BURST_ROWS and cells > _BURST_SHAPE * rows
    highlight, shadow = (min(lit_mass, unlit_mass) if is_burst else lit_mass) ** 0.89, unlit_mass**0.89
    thinness = _THIN * max(lit["tops"], 1.15 * lit["runs"]) / max(lit["area"], 1)
    in_order = lit["first_cell"] + lit["last_cell"] < unlit["first_cell"] + unlit["last_cell"]
    # A shadow vouches only for as many pings of highlight as it spans.
    vouched = min(2.5 * (unlit["last_row"] - unlit["first_row"] + 1) / rows, 1)
    return np.sqrt(
        (_HIGHLIGHT_WEIGHT * highlight / (1 + thinness**4)) ** 2
        + (_SHADOW_WEIGHT * shadow) ** 2
        + (_PAIR_WEIGHT if in_order else _REVERSED_PAIR_WEIGHT) ** 2 * vouched**2 * highlight * shadow
    )


@kernel
def _solidity(box: np.void) -> float:
    """One solid thing fills its box, and a line along track enters it once. Mottled ground does neither."""
    rows, cells = box["last_row"] - box["first_row"] + 1, box["last_cell"] - box["first_cell"] + 1
    entries = min(max(box["tops"] / cells, 1), 3.4)
    return (0.09 + box["area"] / (rows * cells)) ** 1.6 / entries**2


@kernel
def weigh(
    candidates: np.ndarray, regions: np.ndarray, isolated: np.ndarray, energy: np.ndarray, end: int, smoothing: float
) -> np.ndarray:
    """The evidence for each candidate. `energy` is known for the rows before `end`.

    `smoothing` is how far the averaging into cells has calmed the speckle, which makes a short run mean more.
    """
    masses, evidence = np.zeros((len(candidates), 3)), np.zeros(len(candidates))
    clutter, short_run = np.ones(len(candidates)), _SHORT_RUN / np.sqrt(smoothing)
    for index in range(len(candidates)):
        if candidates[index, WHOLE]["area"] >= _NEGLIGIBLE_AREA:
            clutter[index] = _clutter(energy, candidates[index, WHOLE], end)
    for region in regions:
        masses[region["group"], region["kind"]] += _mass(region, clutter[region["group"]], short_run)
    for index in range(len(candidates)):
        lit, unlit = masses[index, LIT], masses[index, UNLIT]
        # What may be only sediment keeps as much as its other kind vouches for.
        most = max(max(lit, unlit) * isolated[index] ** 2.2, min(lit, unlit))
        strength = _strength(candidates[index, LIT], candidates[index, UNLIT], min(lit, most), min(unlit, most))
        shape = _solidity(candidates[index, WHOLE]) ** (1 / (1 + strength / _WRECK_STRENGTH))  # A wreck has any shape.
        evidence[index] = strength * shape * (_USUAL_CLUTTER / clutter[index]) ** 1.2
    return evidence
