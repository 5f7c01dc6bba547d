import numpy as np
import pytest
from core.scenes import contacts_of, labels_of, near, plant, run

from sonarseg_ros import Label

RESOLUTION = 0.05


@pytest.fixture
def over(seabed):
    def draw(bottom, samples=700):
        image = seabed(len(bottom), samples, water=0)
        image[np.arange(samples) < np.asarray(bottom)[:, None]] *= 0.04
        image[:, :5] = 8
        return image

    return draw


def tracked(image, **rows):
    return np.concatenate([block.bottom for block in run(image, resolution=RESOLUTION, **rows)])


@pytest.mark.parametrize(
    "bottom",
    [np.full(400, 25), np.full(400, 520), np.linspace(450, 50, 400), 200 + 100 * np.sin(np.arange(400) / 40)],
    ids=["low", "high", "dive", "steep"],
)
def test_the_first_return_is_tracked(bottom, over):
    assert np.percentile(np.abs(tracked(over(bottom)) - bottom), 95) < 9


@pytest.mark.parametrize("altimeter", [150 * RESOLUTION - 0.8, 2.0, 25.0, 500.0, -1.0, np.inf])
def test_a_biased_or_wrong_altimeter_does_not_move_a_clear_bottom(altimeter, over):
    assert np.abs(tracked(over(np.full(300, 150)), altitudes=np.full(300, altimeter)) - 150).max() <= 2


@pytest.mark.parametrize("right", [150, 300])
def test_the_altimeter_chooses_between_two_edges_alike(right, over):
    image = over(np.full(300, 150))
    image[:, 215:300] *= 0.04
    assert np.abs(np.median(tracked(image, altitudes=np.full(300, right * RESOLUTION))) - right) <= 2


def test_fish_and_clouds_are_water(over):
    image = over(np.full(500, 200))
    image[100:112, 90:100] *= 100
    image[250:330, 60:150] *= 20
    blocks = run(image)
    assert np.abs(np.concatenate([block.bottom for block in blocks]) - 200).max() <= 3
    assert not contacts_of(blocks)


def test_a_receiver_muted_at_first_makes_no_bottom(over):
    image = over(np.full(300, 200))
    image[:, :60] = 0
    assert np.abs(tracked(image) - 200).max() <= 2


def test_water_that_reads_zero_is_water(over):
    image = over(np.full(300, 200))
    image[:, :200] = 0
    assert np.abs(tracked(image) - 200).max() <= 2


@pytest.mark.parametrize("altimeter", [np.nan, 10.0, 90.0])
def test_open_water_makes_no_contacts(altimeter, over):
    image = over(np.full(400, 700))
    image[200:215, 300:320] *= 30
    blocks = run(image, resolution=RESOLUTION, altitudes=np.full(400, altimeter))
    assert not contacts_of(blocks)
    assert all(np.isnan(block.bottom).all() for block in blocks)


def test_a_lost_bottom_is_reported_and_found_again(over):
    image = over(np.repeat([150, 700, 250], 400))
    truth = plant(image, 950, 400)
    blocks = run(image)
    searched = np.concatenate([block.searched for block in blocks])
    assert searched[:380].all() and not searched[500:760].any() and searched[860:].all()
    assert (labels_of(blocks)[500:760] == Label.WATER).all()
    assert near(contacts_of(blocks), [truth])


def test_a_ping_that_starts_on_the_seabed_is_still_searched(seabed):
    image = seabed(water=0)
    truth = plant(image, 200, 300)
    assert near(contacts_of(run(image)), [truth])


def test_the_edge_of_much_brighter_ground_is_not_the_bottom(over):
    image = over(np.full(600, 120))
    image[200:, 400:] *= 8
    assert np.abs(tracked(image) - 120).max() <= 2


@pytest.mark.parametrize("edge", [260, 520])
def test_an_altimeter_that_agrees_with_a_weak_first_return_outvotes_a_stronger_edge(edge, over):
    image = over(np.full(400, 140))
    image[:, 140:edge] *= 0.1
    assert np.abs(tracked(image, altitudes=np.full(400, 140 * RESOLUTION)) - 140).max() <= 4
