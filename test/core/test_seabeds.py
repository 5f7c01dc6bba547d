"""What on the seabed must and must not become a contact."""

import numpy as np
import pytest
from core.scenes import WATER, contacts_of, labels_of, near, plant, run
from scipy import ndimage

from sonarseg_ros import Config, Label, Pipeline, segment


@pytest.mark.parametrize("samples", [300, 1000, 3000, 20_000])
def test_bare_speckle_is_quiet(samples, seabed):
    result = segment(seabed(300, samples, water=samples // 8))
    assert not result.contacts
    assert np.isin(result.labels, (Label.HIGHLIGHT, Label.SHADOW)).mean() < 1e-4


@pytest.mark.parametrize("ping", [0, 3, 18, 25, 31, 32, 57, 64, 200, 386])
def test_an_object_is_one_contact_wherever_the_blocks_fall(ping, seabed):
    image = seabed()
    truth = plant(image, ping, 300)
    result = segment(image)
    assert near(result.contacts, [truth])
    assert result.contacts[0].kind == "object"
    assert (result.labels[ping + 1 : ping + 13, 301:309] == Label.HIGHLIGHT).mean() > 0.9
    assert (result.labels[ping + 1 : ping + 13, 312:348] == Label.SHADOW).mean() > 0.9


@pytest.mark.parametrize("sample", [WATER + 12, WATER + 40, 640, 670])
def test_an_object_at_either_end_of_the_swath_is_found(sample, seabed):
    image = seabed()
    plant(image, 150, sample, pings=30)
    (contact,) = segment(image).contacts
    assert abs(contact.first_sample - sample) <= 7


def test_a_lone_highlight_or_shadow_is_kept_below_a_pair(seabed):
    image = seabed()
    plant(image, 60, 300, pings=16, width=16, shadow=32)
    plant(image, 160, 300, pings=16, width=16, shadow=0)
    plant(image, 260, 300, pings=16, width=0, shadow=32)
    pair, highlight, shadow = segment(image).contacts
    assert (highlight.kind, shadow.kind) == ("highlight", "shadow")
    assert min(highlight.score, shadow.score) >= 0.5 and max(highlight.score, shadow.score) < pair.score < 1


def test_a_wreck_and_its_shadow_are_not_learnt_as_seabed(seabed):
    image = seabed(900, 1000)
    truth = plant(image, 200, 300, pings=400, width=130, shadow=300)
    result = segment(image)
    assert near(result.contacts, [truth], slack=25)
    assert (result.labels[200:600, 430:730] == Label.SHADOW).mean() > 0.95
    assert (result.labels[200:600, 300:430] == Label.HIGHLIGHT).mean() > 0.8
    assert (result.labels[640:, WATER + 5 :] == Label.SEABED).mean() > 0.999


def test_the_parts_of_a_wreck_are_one_contact(seabed):
    image = seabed(500, 1000)
    for ping, sample in (100, 300), (144, 320), (188, 290):
        plant(image, ping, sample, pings=40, width=20, shadow=90)
    plant(image, 130, 450, pings=60, width=12, shadow=60)
    assert near(segment(image).contacts, [(100, 227, 290, 521)])


def with_sediment(image, factor, slope):
    pings, samples = np.indices(image.shape)
    image[(pings > 200 + slope * (samples - 300)) & (samples > 300)] *= factor
    return image


LIKE_A_WRECK = [(0.25, 0), (0.25, 0.7), (0.5, 0.7), (2, 0), (2, 0.7)]
SHARP_CORNER = pytest.mark.xfail(reason="a known fault: a deep or sharp corner starts as a wreck does")


@pytest.mark.parametrize(
    ("factor", "slope"), [(0.5, 0), (4, 0), *(pytest.param(*case, marks=SHARP_CORNER) for case in LIKE_A_WRECK)]
)
def test_a_sediment_boundary_is_no_contact(factor, slope, seabed):
    assert not segment(with_sediment(seabed(1800), factor, slope)).contacts


@pytest.mark.parametrize(("factor", "slope"), LIKE_A_WRECK)
def test_a_sediments_corner_makes_no_flood_of_contacts(factor, slope, seabed):
    assert len(segment(with_sediment(seabed(1800), factor, slope)).contacts) <= 2


def test_a_very_dark_sediment_is_seabed_in_the_end(seabed):
    image = seabed(3000)
    image[200:, 350:] *= 0.2
    truth = plant(image, 2800, 450)
    result = segment(image)
    assert (result.labels[2000:2700, 350:] == Label.SEABED).mean() > 0.99
    assert near(result.contacts[-1:], [truth])


@pytest.mark.parametrize("shadow", [0, 25])
def test_an_endless_pipeline_or_cable_comes_in_pieces(shadow, seabed):
    image = seabed(3500)
    plant(image, 0, 300, pings=3500, width=7, shadow=shadow)
    pieces = segment(image).contacts
    assert 3 <= len(pieces) <= 6
    assert sum(piece.last_ping - piece.first_ping + 1 for piece in pieces) > 3400
    assert [piece.continues for piece in pieces[-2:]] == [True, False]


def test_a_shadow_ends_where_it_does_on_seabed_little_above_the_noise(seabed, seed):
    image = seabed() * np.minimum(2 * WATER / np.arange(1, 701), 1) ** 1.5
    truth = plant(image, 200, 400, pings=60, width=24, shadow=100)
    result = segment(np.hypot(image, np.random.default_rng(seed + 100).rayleigh(0.05, image.shape)))
    assert near(result.contacts, [truth], slack=16)


def with_dim_front(image):
    image[200:240, 300:316] *= 1.5
    image[200:240, 316:370] *= 0.1
    return image


def test_the_dim_front_of_a_body_is_boxed(seabed):
    assert near(segment(with_dim_front(seabed())).contacts, [(200, 239, 300, 369)], slack=8)


@pytest.mark.xfail(reason="a known fault: under half of a highlight of 3.5 dB is labelled")
def test_the_dim_front_of_a_body_is_labelled(seabed):
    assert (segment(with_dim_front(seabed())).labels[200:240, 300:316] == Label.HIGHLIGHT).mean() > 0.6


def test_sensitivity_trades_faint_objects_for_false_ones(seabed):
    image = seabed(3300)
    for index, gain in enumerate(np.geomspace(1.3, 3, 40)):
        image[60 + 80 * index :][:8, 300:306] *= gain
        image[60 + 80 * index :][:8, 306:318] /= gain
    configs = [Config().updated({"detection.sensitivity": value}) for value in (0.0, 0.5, 1.0)]
    low, usual, high = (len(segment(image, config=config).contacts) for config in configs)
    assert 0 < low < usual < high <= 42


def test_a_crop_has_no_water_column(seabed):
    image = seabed(200, 200, water=0)
    truth = plant(image, 90, 20)
    blocks = run(image, Pipeline(nadir=False))
    assert near(contacts_of(blocks), [truth])
    assert not (labels_of(blocks) == Label.WATER).any()


def test_the_shadow_of_a_mast_is_labelled_but_does_not_stretch_the_wrecks_box(seabed):
    image = seabed(500, 1000)
    truth = plant(image, 100, 300, pings=200, width=30, shadow=120)
    image[200:208, 450:] *= 0.1
    result = segment(image)
    assert near(result.contacts, [truth])
    assert (result.labels[202:206, 450:990] == Label.SHADOW).mean() > 0.9


def test_speckle_that_spans_many_samples_is_quiet(seed, request):
    request.applymarker(pytest.mark.xfail(seed == 0, reason="a known fault: one grain can pass for a stone"))
    parts = np.random.default_rng(seed).standard_normal((2, 600, 1200))
    image = np.hypot(*ndimage.gaussian_filter1d(parts, 6, axis=2))
    image[:, :150] *= 0.04
    assert not segment(image).contacts


def test_a_small_object_beside_a_wreck_is_still_found(seabed):
    image = seabed(500, 1000)
    wreck, small = plant(image, 100, 300, pings=150, width=40, shadow=200), plant(image, 266, 380, pings=8, shadow=24)
    assert near(segment(image).contacts, [wreck, small])


def test_a_wide_bright_body_is_not_taken_for_interference(seabed):
    image = seabed(400, 1000)
    truth = plant(image, 100, 400, pings=100, width=170, shadow=0)
    result = segment(image)
    assert near(result.contacts, [truth])
    assert (result.labels[100:200, 400:570] == Label.HIGHLIGHT).mean() > 0.95


def test_a_dull_wreck_is_known_by_its_shadow(seabed):
    image = seabed(500, 1000)
    image[150:350, 400:520] *= 2.2
    image[150:350, 520:750] *= 0.1
    result = segment(image)
    assert near(result.contacts, [(150, 349, 400, 749)], slack=20)
    assert (result.labels[150:350, 400:520] == Label.HIGHLIGHT).mean() > 0.85


def test_a_wreck_in_the_first_pings_leaves_no_ghost(seabed):
    image = seabed(600, 1000)
    plant(image, 0, 350, pings=80, width=60, shadow=330)
    assert [contact.last_ping < 100 for contact in segment(image).contacts] == [True]


def test_an_object_beside_a_pipeline_is_a_contact_of_its_own(seabed):
    image = seabed(600)
    pipeline, beside = plant(image, 0, 300, pings=600, width=8, shadow=24), plant(image, 300, 344)
    assert near(segment(image).contacts, [beside, pipeline])


@pytest.mark.parametrize(("pings", "width", "shadow"), [(200, 110, 280), (500, 60, 150), (1300, 100, 200)])
def test_a_large_faint_wreck_is_one_contact_with_labels_under_it(pings, width, shadow, seabed):
    image, rows = seabed(pings + 500, 1000), slice(250, 250 + pings)
    image[rows, 400 : 400 + width] *= 10 ** (7 / 20)
    image[rows, 400 + width : 400 + width + shadow] *= 10 ** (-7 / 20)
    result = segment(image)
    assert near(result.contacts, [(250, 249 + pings, 400, 399 + width + shadow)], slack=40)
    assert (result.labels[rows, 400 : 400 + width] == Label.HIGHLIGHT).mean() > 0.5


@pytest.mark.parametrize("model", ["objects", ""])
def test_the_edge_of_unlit_ground_follows_the_echo_and_it_stays_dark_in_the_picture(model, seabed):
    image = seabed(2400, 1000)
    hidden = np.arange(1000) > 600 + 90 * np.sin(np.arange(2400) / 37)[:, None]
    image[hidden] *= 0.04
    blocks = run(image, Pipeline(Config().updated({"detection.model": model})))
    sure = ndimage.minimum_filter(hidden, 7) == ndimage.maximum_filter(hidden, 7)
    assert ((labels_of(blocks) == Label.SHADOW) == hidden)[sure].mean() > 0.995
    picture = np.vstack([block.level for block in blocks])[2000:]
    assert picture[:, 720:].mean() < picture[:, 200:480].mean() / 2


def test_rglt_alone_finds_a_pair_and_ranks_it_above_either_part(seabed):
    image = seabed()
    truths = [plant(image, 60 + 100 * n, 300, 24, *sizes) for n, sizes in enumerate([(24, 40), (24, 0), (0, 40)])]
    contacts = segment(image, config=Config().updated({"detection.model": ""})).contacts
    assert near(contacts, truths)
    assert 0.5 <= max(contacts[1].score, contacts[2].score) < 0.6 < contacts[0].score
