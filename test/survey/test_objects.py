"""Fusing and ranking, on made-up sightings and on simulated lawnmowers."""

from dataclasses import replace
from itertools import count
from math import degrees, nan, pi, remainder

import numpy as np
import pytest

from benchmarks.objects import entries, lawnmower, objects_of, wandering
from sonarseg_ros.core.types import Contact, Side
from sonarseg_ros.simulation.survey import Body, Scenario, simulate
from sonarseg_ros.survey.objects import Limits, Objects

IDS = count(1)


def seen(second, x, y=0.0, **fields):
    ping, usual = (
        round(10 * second),
        {"length": 1.0, "width": 1.0, "height": 0.5, "variance": 0.6, "sonar_variance": 0.2},
    )
    contact = Contact(next(IDS), Side.PORT, ping, ping + 9, 100, 150, 0.8, "object", second, position=(x, y, -20.0))
    return replace(contact, **usual | fields)


def gathered(*contacts):
    objects = Objects()
    for contact in contacts:
        objects.add(contact, "run", "odom")
    return objects


def looks(*contacts):
    return [found.looks for found in sorted(gathered(*contacts))]


def test_looks_fuse_under_the_first_id_with_the_greatest_height():
    first = seen(0, 0, height=0.9, height_is_least=True)
    [found] = gathered(first, seen(60, 1, side=Side.STARBOARD, score=0.9))
    contact = found.contact
    assert (contact.id, found.looks, contact.height, contact.height_is_least) == (first.id, 2, 0.9, True)
    assert contact.position[0] == pytest.approx(0.5) and contact.score > 0.9
    assert 0.4 < contact.variance < 0.6  # The navigation's share does not average out.


def test_the_gate_goes_by_stated_error_and_size():
    assert looks(seen(0, 0), seen(60, 8)) == [1, 1]
    assert looks(seen(0, 0, datum_age=0.0, variance=9.0), seen(60, 8, datum_age=0.0, variance=9.0)) == [2]
    assert looks(seen(0, 0, length=40.0), seen(60, 20, length=30.0)) == [2]
    assert looks(seen(0, 0, length=20.0), seen(60, 1)) == [1, 1]


def test_drift_that_two_looks_share_does_not_widen_the_gate():
    assert looks(seen(0, 0, datum_age=3000.0, variance=900.0), seen(60, 12, datum_age=3060.0, variance=930.0)) == [1, 1]


def test_neighbours_on_one_pass_stay_apart_whatever_their_error():
    assert looks(seen(0, 0, variance=25.0), seen(2, 3, variance=25.0)) == [1, 1]
    assert looks(seen(0, 0, 2), seen(0, 0, -2, side=Side.STARBOARD)) == [1, 1]


def test_the_way_back_is_another_pass_however_tight_the_turn():
    assert looks(seen(0, 0, yaw=0.0), seen(12, 0.3, yaw=pi)) == [2]


def test_a_wreck_across_nadir_is_one_look():
    assert looks(seen(0, 0, 4, length=14.0), seen(0, 0, -4, length=12.0, side=Side.STARBOARD)) == [1]


def test_a_turn_may_join_an_object_but_does_not_split_or_move_it():
    [found] = gathered(seen(0, 3, in_turn=True, length=6.0), seen(6, 2, in_turn=True), seen(60, 0), seen(120, 0))
    assert found.looks == 3 and abs(found.contact.position[0]) < 0.6 and found.contact.length == 1


def test_the_pieces_of_a_pipeline_are_one_object():
    piece = {"length": 150.0, "continues": True}
    first, second = seen(0, 75, last_ping=1535, **piece), seen(153.6, 225, last_ping=3071, **piece)
    [found] = gathered(first, second, seen(307.2, 325, length=50.0))
    assert (found.looks, found.contact.length, found.contact.position[0]) == (1, 350, pytest.approx(175))


def test_a_resumed_contact_replaces_its_first_report():
    part = seen(0, 0)
    [found] = gathered(part, replace(part, length=4.0, resumed=True))
    assert (found.looks, found.contact.length) == (1, 4)


def test_a_bag_that_loops_adds_looks_and_not_objects():
    assert looks(seen(5, 0), seen(5, 0, first_ping=900, last_ping=909)) == [2]


def test_seen_again_rises_and_searched_in_vain_falls():
    twice, once, missed = seen(0, 0, score=0.6), seen(30, 50, score=0.7), seen(60, 100, score=0.9)
    objects = gathered(twice, once, missed, seen(200, 0, score=0.6))
    for contact, passes in (twice, 2), (once, 1), (missed, 2):
        objects.searched("run", contact.id, passes)
    assert [(found.contact.id, found.missed) for found in objects] == [(twice.id, 0), (once.id, 0), (missed.id, 1)]


def test_limits_pass_what_is_unknown_or_may_be_taller():
    limits = Limits(min_length=0.5, max_length=5, min_height=0.3, max_height=2)
    passing = [{}, {"length": nan, "width": nan, "height": nan}, {"height": 0.1, "height_is_least": True}]
    failing = [{"width": 40.0}, {"length": 0.2, "width": 0.3}, {"height": 0.1}, {"height": 3.0}]
    assert [limits.admit(seen(0, 0, **fields)) for fields in passing + failing] == [True] * 3 + [False] * 4


def test_a_sighting_is_compared_only_with_objects_near_it():
    compared = []

    class Counting(Objects):
        def _mismatch(self, a, b):
            compared.append(a)
            return super()._mismatch(a, b)

    objects = Counting()
    for index in range(10_000):
        objects.add(seen(30 * index, index % 100 * 20, index // 100 * 20), "run", "odom")
    assert len(objects) == 10_000 and len(compared) < 25 * 10_000


def test_on_lawnmowers_each_object_has_one_entry():
    surveys = [lawnmower(seed, pings=2400, fish=True, interference=True) for seed in range(3)]
    counts = [len(own) for survey in surveys for own in entries(survey, objects_of(wandering(survey, 1.0))).values()]
    assert len(counts) > 60 and np.mean(np.equal(counts, 1)) >= 0.97


def test_lengths_inside_and_outside_a_turn():
    scenario = Scenario(1, 800, legs=2, leg_spacing=24, ripples=False, gravel=False)
    bodies = tuple(Body("box", scenario.leg_length + ahead, 12, 2.0, 1.0, 0.7, pi / 2) for ahead in (4, 26))
    objects = objects_of(simulate(replace(scenario, objects=bodies)).pings())
    lengths = [found.contact.length for found in objects if found.contact.in_turn]
    assert lengths[0] == pytest.approx(2, abs=0.7)
    assert 2 <= lengths[1] < 4  # Out there the pings lie three times as far apart, and labels spread by as much.


@pytest.mark.parametrize("yaw", [0.3, -0.5])
def test_a_long_object_shows_how_it_lies_on_either_side(yaw):
    bodies = tuple(Body("cylinder", 15, left, 4, 0.6, 0.6, yaw) for left in (14, -14))
    objects = objects_of(simulate(Scenario(1, 300, objects=bodies, ripples=False, gravel=False)).pings())
    assert [abs(remainder(found.contact.orientation - yaw, pi)) < 0.2 for found in objects] == [True, True]
    assert [found.contact.bearing for found in objects] == pytest.approx([90 - degrees(yaw)] * 2, abs=12)
