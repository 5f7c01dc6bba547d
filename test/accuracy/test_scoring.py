"""The scorers must be able to fail, or their figures mean nothing."""

from dataclasses import replace
from math import inf, nan

import numpy as np
import pytest

from benchmarks import accuracy, real, yardstick
from benchmarks.paper_tables import Crop, filter_figures
from benchmarks.scoring import score_side
from benchmarks.simulated import faults
from sonarseg_ros.core.types import Contact, Side
from sonarseg_ros.simulation.survey import Body, Scenario, simulate


@pytest.fixture(scope="module")
def survey():
    bodies = (Body("box", 6, 12, 1, 1, 0.5), Body("rock", 14, 18, 1, 1, 0.6))
    return simulate(Scenario(pings=200, samples=500, objects=bodies))


def perfect(survey):
    boxes = [(seen.first_ping, seen.last_ping, seen.first_sample, seen.last_sample) for seen in survey.objects]
    return [
        Contact(number, seen.side, *box, 1.0, "object", height=seen.height, position=(seen.x, seen.y, 0))
        for number, (seen, box) in enumerate(zip(survey.objects, boxes, strict=True))
    ]


def score(survey, contacts, labels=None):
    return score_side(survey, Side.PORT, survey.labels[Side.PORT] if labels is None else labels, contacts)


def test_the_truth_scores_full_marks(survey):
    figures = score(survey, perfect(survey)).figures()
    assert (figures["objects"], figures["recall"], figures["miou"]) == (2, 1, 1)
    assert (figures["false_contacts"], figures["position_error"], figures["height_error"]) == (0, 0, 0)


def test_finding_nothing_scores_a_third_in_miou(survey):
    labels = np.where(np.isin(survey.labels[Side.PORT], (1, 2)), 0, survey.labels[Side.PORT])
    figures = score(survey, [], labels).figures()
    assert (figures["recall"], figures["miou"]) == (0, pytest.approx(1 / 3, abs=0.01))


def test_a_mirrored_position_and_an_unknown_height_are_errors(survey):
    contacts = [replace(c, position=(c.position[0], -c.position[1], 0), height=nan) for c in perfect(survey)]
    figures = score(survey, contacts).figures()
    assert (figures["position_error"], figures["height_error"]) == (30, inf)


def test_a_second_contact_on_an_object_is_false(survey):
    contacts = perfect(survey)
    part = replace(contacts[0], id=9, first_sample=contacts[0].last_sample - 5)
    result = score(survey, [part, *contacts])
    assert [(false.contact.id, false.on_object) for false in result.false_contacts] == [(9, True)]
    assert result.figures()["false_share"] == 1 / 3


def test_a_box_over_everything_finds_nothing(survey):
    result = score(survey, [Contact(1, Side.PORT, 0, 199, 0, 499, 1.0, "object")])
    assert [line.split()[0] for line in faults(result)] == ["miss", "miss", "false"]


def test_snr_and_contrast_follow_the_papers_equations():
    crop = Crop(np.array([[1.0, 3.0, 6.0, 10.0, 99.0]]), np.array([[0, 0, 1, 1, 255]]))
    figures = filter_figures(lambda image: image, [crop])
    assert figures == {"snr": 8, "contrast": 3, "highlight_rdm": 0.25, "seabed_rdm": 0.5}


def test_the_yardstick_keeps_its_figures(data):
    expected = {"found": 0.75, "other_contacts": 16.84, "highlight_iou": 0.305}
    assert real.effigy(yardstick.detect, data) == pytest.approx(expected, rel=0.04)


def test_a_table_is_replaced_in_place():
    page = "Before\n\n<!-- table: a -->\n\n| old |\n| --- |\n\nAfter\n\n| other |\n"
    table = accuracy.markdown([["", "x"], ["row", "1"]])
    assert accuracy.with_table(page, "a", table) == page.replace("| old |\n| --- |\n", table)
    with pytest.raises(ValueError, match="table: b"):
        accuracy.with_table(page, "b", table)


@pytest.mark.parametrize("name", [*accuracy.TABLES, *accuracy.HELD_OUT_TABLES])
def test_the_page_holds_every_table(name):
    assert f"<!-- table: {name} -->\n\n|" in accuracy.PAGE.read_text(encoding="utf-8")
