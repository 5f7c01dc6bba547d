"""What the sonar and the vehicle add to the picture is no contact, and hides none."""

import numpy as np
import pytest
from core.scenes import contacts_of, near, plant, run

from sonarseg_ros import Label, Pose, segment


@pytest.mark.parametrize("factor", [0.1, 0.5, 2, 10])
def test_a_gain_step_is_no_contact_and_hides_none(factor, seabed):
    image = seabed()
    truth = plant(image, 210, 300)
    image[203:] *= factor
    assert near(segment(image).contacts, [truth])


def test_gain_flicker_is_no_contact(seabed, seed):
    image = seabed()
    truth = plant(image, 210, 300)
    image *= np.random.default_rng(seed + 100).lognormal(0, 0.5, (len(image), 1))
    assert near(segment(image).contacts, [truth])


def test_pings_hit_by_a_modem_or_a_dvl_are_no_contact(seabed, seed):
    image = seabed()
    noise = np.random.default_rng(seed + 100).rayleigh(1.0, image.shape) * np.linspace(0, 3, 700)
    image[100:105] += noise[100:105]
    image[200:400:15, 400:460] += noise[200:400:15, 400:460] * 3
    assert not segment(image).contacts


def test_the_surface_echo_is_no_contact_and_does_not_swallow_its_neighbours(seabed):
    image = seabed(900)
    ranges = (400 + 6 * np.sin(np.arange(900) / 9)).astype(int)
    for ping, sample in enumerate(ranges):
        image[ping, sample : sample + 6] *= 5
    truths = [plant(image, 300, 420), plant(image, 600, 340)]
    poses = [Pose(0.1 * ping, 0, z=-12) for ping in range(900)]
    found = contacts_of(run(image, resolution=0.03, poses=poses))
    assert near(found, truths, slack=64)


def test_a_null_of_the_beam_is_no_contact(seabed):
    image = seabed(600) * (1 - 0.85 * np.exp(-(((np.arange(700) - 170) / 12) ** 2)))
    truth = plant(image, 300, 200)
    assert near(segment(image).contacts, [truth])


def test_the_shadow_of_a_dull_hull_near_nadir_is_no_null(seabed):
    image = seabed(600)
    image[200:400, 160:190] *= 0.15
    assert near(segment(image).contacts, [(200, 399, 160, 189)], slack=20)


def test_a_dull_pipe_near_nadir_is_no_null(seabed):
    image = seabed(1500)
    image[:, 170:200] *= 0.04
    assert sum(contact.last_ping - contact.first_ping for contact in segment(image).contacts) > 1400


THICK = pytest.mark.xfail(reason="a known fault: about one in eight such bursts makes a contact of low score")


@pytest.mark.parametrize(("pings", "samples"), [(3, 200), pytest.param(6, 400, marks=THICK)])
def test_bursts_over_part_of_a_ping_are_no_contact(pings, samples, seabed):
    image = seabed(900)
    for index in range(8):
        image[50 + 100 * index :][:pings, 150 + 13 * index :][:, :samples] *= 6
    assert not segment(image).contacts


@pytest.mark.parametrize("recode", [np.abs, lambda x: 20 * np.log10(x) + 160], ids=["amplitudes", "decibels"])
def test_seabed_that_comes_back_into_range_is_no_contact(recode, seed):
    bottom = np.interp(np.arange(1800), [100, 800, 1000, 1700], [150, 1300, 1300, 150])
    level = np.where(np.arange(1000) > bottom[:, None], 1, 0.05)
    result = segment(recode(level * np.random.default_rng(seed).rayleigh(1, level.shape)))
    assert not result.contacts
    assert ((result.labels == Label.WATER) == (level < 1))[1000:].mean() > 0.98
