"""Accuracy must not fall back. Each bound is a little worse than what is measured.

The shipped detector learnt from the effigy and the Gavia frames, so those guard the code and prove nothing more.
"""

from functools import cache
from operator import ge, le

import numpy as np
import pytest

import sonarseg_ros
from benchmarks import marked, positions, real, steadiness
from benchmarks.simulated import scenarios, with_and_without_altimeter

REAL = [
    ("effigy", "found", ge, 0.9),
    ("effigy", "other_contacts", le, 0.3),
    ("effigy", "highlight_iou", ge, 0.55),
    ("seafloor", "quiet_crops", ge, 0.95),
    ("wrecks", "found_whole", ge, 0.84),
    ("river", "plain_marked", le, 0.02),
    ("river", "plain_contacts", le, 0),
    ("river", "least_slope", ge, 0.1),
    ("river", "most_slope", le, 0.45),
    ("river", "unlit_shadow", ge, 0.95),
    ("gavia", "found", ge, 0.7),
    ("gavia", "other_contacts", le, 1.0),
    ("terrain", "water_iou", ge, 0.93),
    ("terrain", "shadow_iou", ge, 0.62),
    ("scotsman", "wreck_is_top", ge, 1),
    ("scotsman", "wreck_shadow", ge, 0.95),
    ("scotsman", "small_objects", ge, 6),
    ("scotsman", "bare_contacts", le, 0),
    ("noise", "contacts", le, 0),
]
SIMULATED = [
    ("calm", "recall", ge, 0.95),
    ("calm", "false_share", le, 0.025),
    ("calm", "miou", ge, 0.83),
    ("calm", "position_error", le, 0.15),
    ("calm", "height_error", le, 0.08),
    ("hazards", "recall", ge, 0.92),
    ("hazards", "false_share", le, 0.05),
    ("hazards", "position_error", le, 0.2),
    ("worst", "recall", ge, 0.88),
    ("worst", "false_share", le, 0.05),
]


def gavia(segment, data):
    return marked.mines(segment, data, step=2).where(lambda frame: not frame.endswith(marked.STONY_YEAR)).figures()


@cache
def real_figures(name, data):
    return (real.SCORERS | {"wrecks": marked.wrecks, "river": steadiness.river, "gavia": gavia})[name](
        sonarseg_ros.segment, data
    )


@cache
def simulated_scores(condition):
    return with_and_without_altimeter(scenarios([100, 101], condition, pings=600))


@pytest.mark.parametrize(("name", "figure", "holds", "bound"), REAL)
def test_on_real_data(data, name, figure, holds, bound):
    assert holds(real_figures(name, data)[figure], bound)


@pytest.mark.parametrize("altimeter", [True, False])
@pytest.mark.parametrize(("condition", "figure", "holds", "bound"), SIMULATED)
def test_on_simulated_surveys(altimeter, condition, figure, holds, bound):
    aided, unaided = simulated_scores(condition)
    assert holds((aided if altimeter else unaided).figures()[figure], bound)


def test_stated_position_errors_hold_and_are_not_inflated():
    flawed = np.vstack(list(positions.errors(range(16), flawed=True).values()))
    stated, true = flawed[np.isfinite(flawed[:, 1])].T
    assert np.mean(true <= 3 * stated) >= 0.98 and len(true) > 0.8 * len(flawed)
    for clean in positions.errors(range(2), flawed=False).values():
        assert (np.median(clean, axis=0) < (1, 0.3)).all()


def test_no_side_or_heading_is_mirrored():
    """A median would hide a mirror on one side, or in one half of the compass."""
    hits = simulated_scores("calm")[0].hits
    groups = {(hit.scenario.heading, hit.sighting.side) for hit in hits}
    assert len(groups) >= 14
    for group in groups:
        assert min(hit.position_error for hit in hits if (hit.scenario.heading, hit.sighting.side) == group) < 1
