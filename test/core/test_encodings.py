"""However a sonar encodes its samples, the result holds."""

import numpy as np
import pytest
from core.scenes import WATER, box, near, plant, run
from scipy import ndimage

from sonarseg_ros import Config, Label, Pipeline, segment
from sonarseg_ros.core.types import Coding


@pytest.mark.parametrize(
    "recode",
    [
        lambda x: x * 1e-12,
        lambda x: x.astype(np.float64) * 1e20,
        lambda x: np.round(x * 3000).astype(np.int32),
        lambda x: np.round(x * 1000).astype(">u2"),
        lambda x: x.astype(np.float16),
        np.asfortranarray,
    ],
)
def test_scale_and_dtype_do_not_matter(recode, seabed):
    image = seabed()
    plant(image, 100, 300)
    plain, recoded = segment(image), segment(recode(image))
    assert (plain.labels == recoded.labels).mean() > 0.9999
    assert near(recoded.contacts, [box(contact) for contact in plain.contacts], slack=1)


@pytest.mark.parametrize(
    "recode",
    [
        pytest.param(lambda x: np.minimum(x, 1.6), id="clipped"),
        pytest.param(lambda x: np.round(x * 3).astype(np.uint8), id="a few levels"),
        pytest.param(lambda x: np.clip(np.log(x) * 20 + 150, 0, 255).astype(np.uint8), id="8-bit logarithms"),
        pytest.param(lambda x: 20 * np.log10(x) - 40, id="negative decibels"),
        pytest.param(lambda x: (np.minimum(x * 50, 255) - 128).astype(np.int8), id="offset"),
        pytest.param(lambda x: 20 * np.log10(x) + 160, id="decibels re 1 micropascal"),
        pytest.param(lambda x: (x * 500 + 32768).astype(np.uint16), id="offset binary"),
        pytest.param(np.square, id="intensity"),
        pytest.param(np.sqrt, id="square root"),
    ],
)
def test_other_encodings_give_the_same_contact(recode, seabed):
    image = seabed()
    truth = plant(image, 200, 300, pings=20, width=14)
    result = segment(recode(image))
    assert near(result.contacts, [truth], slack=12)
    assert (result.labels[:, 10 : WATER - 4] == Label.WATER).all()


@pytest.mark.parametrize(
    "recode", [np.square, lambda x: x + 5, lambda x: 20 * np.log10(x) + 160], ids=["intensity", "offset", "decibels"]
)
def test_other_encodings_keep_small_objects(recode, seabed):
    image = seabed()
    truths = [plant(image, 60 + 70 * n, 200 + 80 * n, pings=5, width=5, shadow=14) for n in range(5)]
    assert near(segment(recode(image)).contacts, truths, slack=14)


def test_an_offset_that_rises_in_mid_line_is_found_again(seabed):
    image = seabed(1200)
    truth = plant(image, 1100, 300)
    image[200:] += 20
    assert near(segment(image).contacts[-1:], [truth])


def test_padding_and_dropouts_are_no_data(seabed):
    image = seabed()
    image[:, 600:], image[100:140], image[200:203], image[300:320, 300:340] = 0, 0, np.nan, np.inf
    result = segment(image)
    assert np.array_equal(result.labels == Label.NO_DATA, ~np.isfinite(image) | (image == 0))
    assert not result.contacts


@pytest.mark.xfail(reason="a known fault: smoothing is taken for a gamma, which deepens the patch into a shadow")
def test_smoothed_speckle_does_not_make_sediment_stand_out(seabed):
    image, (pings, samples) = seabed(600), np.indices((600, 700))
    image = ndimage.gaussian_filter(image, 1.5)
    image[((pings - 300) / 60) ** 2 + ((samples - 400) / 150) ** 2 < 1] *= 0.5
    assert not segment(image).contacts


def test_open_water_in_decibels_is_not_searched(seabed):
    result = segment(20 * np.log10(seabed(water=700)) + 160)
    assert not result.contacts and (result.labels == Label.WATER).all()


@pytest.mark.parametrize("power", [2, 1 / 2.2, 0.3])
@pytest.mark.parametrize("coded", [np.abs, lambda x: np.log(x) * 20 + 200], ids=["amplitudes", "logarithms"])
def test_a_power_of_the_samples_changes_no_label(power, coded, seabed):
    image = seabed(600)
    for index in range(5):
        plant(image, 60 + 100 * index, 200 + 60 * index, pings=6 + 10 * index)
    image = coded(image + 0.002)
    plain, raised = segment(image).labels, segment(image**power).labels
    for label in Label.HIGHLIGHT, Label.SHADOW:
        assert ((plain == label) & (raised == label)).sum() > 0.98 * ((plain == label) | (raised == label)).sum() > 0


@pytest.mark.parametrize(
    ("coding", "recode"),
    [("amplitude", np.abs), ("intensity", np.square), ("decibels", lambda x: 20 * np.log10(x) - 30)],
)
@pytest.mark.parametrize("said_by", ["ping", "setting"])
def test_a_stated_coding_is_believed_where_speckle_would_mislead(coding, recode, said_by, seabed):
    """This sonar smooths so much that its speckle would pass for that of a gamma."""
    image = ndimage.gaussian_filter(seabed(), 2)
    image[200:, 400:450] *= 0.5
    pipeline = Pipeline(Config().updated({"samples.coding": coding} if said_by == "setting" else {}))
    blocks = run(recode(image), pipeline, **({"coding": Coding(coding)} if said_by == "ping" else {}))
    picture = np.vstack([block.level for block in blocks])[210:240].astype(float)
    amplitudes = picture / (255 - picture)
    assert amplitudes[:, 410:440].mean() / amplitudes[:, 340:390].mean() == pytest.approx(0.5, abs=0.06)
