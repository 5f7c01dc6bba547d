from math import isnan

import numpy as np
import pytest
from messages import driver_forms as forms

from sonarseg_ros.core.types import Ping, PingError, Side
from sonarseg_ros.messages.config import Input
from sonarseg_ros.messages.driver import driver_messages
from sonarseg_ros.messages.sonar import SONAR_TYPES
from sonarseg_ros.messages.typestore import build, make_typestore

STORE = make_typestore()
IMAGE, SMARC = "sensor_msgs/msg/Image", "smarc_msgs/msg/Sidescan"
RAMP = np.arange(1, 101, dtype=np.uint8)


def message(type_name, fields, seconds=5):
    built = build(STORE, type_name, {"header": forms.header(seconds * 10**9)} | fields)
    return STORE.deserialize_cdr(STORE.serialize_cdr(built, type_name), type_name)


def read(type_name, fields, **settings):
    return SONAR_TYPES[type_name](Side.PORT, Input(**settings)).pings(message(type_name, fields))


@pytest.mark.parametrize(
    ("name", "digest"),
    {
        forms.RAW: "668954b8ea9854ec5c25c3ebdbdd9d53452169c7e1e365cad5baf0dc56ac9607",
        "vision_msgs/msg/Detection2DArray": "214274120007f4a683866481336b70310268cfa107aebe9d594a6acf75bda968",
        "vision_msgs/msg/Detection3DArray": "793f5eab9595ac1c0da07873cc859db42eae51f0ee76056db8562515d830e018",
        "vision_msgs/msg/LabelInfo": "3d37df4015cdf660cc851c51897f2acd957e1ca6205ba0a99aebffb9406b0783",
        "tf2_msgs/msg/TFMessage": "e369d0f05a23ae52508854b66f6aa0437f3449d652e8cbf22d5abe85d020f087",
    }.items(),
)
def test_declarations_have_the_real_packages_hashes(name, digest):
    assert STORE.hash_rihs01(name) == f"RIHS01_{digest}"


@pytest.mark.parametrize("big_endian", [False, True])
@pytest.mark.parametrize("dtype", forms.DTYPES)
def test_every_dtype_and_byte_order(dtype, big_endian):
    [(side, ping)] = read(forms.RAW, forms.raw(RAMP.astype(dtype), big_endian=big_endian))
    assert (side, ping.time, ping.samples.dtype) == (Side.PORT, 5, np.dtype(dtype))
    assert ping.samples.tolist() == RAMP.tolist()
    assert ping.resolution == pytest.approx(0.05)


@pytest.mark.parametrize("declared", [0, 100, 140])
def test_sample0_moves_the_first_sample(declared):
    [(_, ping)] = read(forms.RAW, forms.raw(RAMP, sample0=40, samples_per_beam=declared, image={"beam_count": 0}))
    assert (len(ping.samples), ping.first_range) == (100, pytest.approx(2.0))


def test_range_is_unknown_unless_the_ping_or_a_setting_gives_it():
    assert isnan(read(forms.RAW, forms.raw(RAMP, resolution=0))[0][1].resolution)
    assert read(forms.RAW, forms.raw(RAMP, resolution=0), range=30)[0][1].resolution == 0.3
    assert read(forms.RAW, forms.raw(RAMP), range=30)[0][1].resolution == pytest.approx(0.05)
    assert read(forms.RAW, forms.raw(RAMP, resolution=0, sample_rate=7500))[0][1].resolution == 0.1


def test_beams_are_interleaved_and_come_out_aftmost_first():
    packed = np.array([[1, 10], [2, 20], [3, 30]], np.uint8)
    assert read(forms.RAW, forms.raw(packed))[0][1].samples.tolist() == [[1, 2, 3], [10, 20, 30]]
    assert read(forms.RAW, forms.raw(packed, tx_angles=[0.1, -0.1]))[0][1].samples.tolist() == [[10, 20, 30], [1, 2, 3]]


@pytest.mark.parametrize(
    ("type_name", "fields", "cause"),
    [
        (forms.RAW, {}, "empty"),
        (forms.RAW, forms.raw(RAMP, image={"dtype": 10}), "unknown dtype"),
        (forms.RAW, forms.raw(RAMP, samples_per_beam=2**32 - 1), "wrong size"),
        (forms.RAW, forms.raw(RAMP[:99], image={"dtype": 2}), "wrong size"),
        (forms.RAW, forms.raw(RAMP, image={"beam_count": 2**32 - 1}), "wrong size"),
        (forms.RAW, forms.raw(np.zeros(100_001, np.uint8)), "too large"),
        (forms.RAW, forms.raw(np.zeros((10, 65), np.uint8)), "too large"),
        (SMARC, {}, "empty"),
        (IMAGE, forms.image(RAMP[None], "rgb8"), "unknown dtype"),
        (IMAGE, forms.image(RAMP[None]) | {"height": 2**31}, "wrong size"),
        (IMAGE, {"encoding": "mono8"}, "empty"),
        ("blueboat_interfaces/msg/OmniscanProfile", {"pwr_results": RAMP, "max_pwr_db": np.nan}, "bad levels"),
    ],
)
def test_malformed_messages_name_their_cause(type_name, fields, cause):
    with pytest.raises(PingError) as error:
        read(type_name, fields)
    assert error.value.cause == cause


@pytest.mark.parametrize(
    ("type_name", "field"),
    [
        ("omniscan_sidescan_msgs/msg/SonarProfile", "pwr_data"),
        ("blueboat_interfaces/msg/OmniscanProfile", "pwr_results"),
    ],
)
def test_omniscan_levels_become_amplitude(type_name, field):
    [(_, ping)] = read(type_name, forms.omniscan(RAMP * 7.0, 0.05, field) | {"start_mm": 500})
    assert ping.samples == pytest.approx(RAMP * 7.0, rel=1e-3) and ping.coding == "amplitude"
    assert (ping.resolution, ping.first_range) == pytest.approx((0.05, 0.5))


def test_smarc_gives_the_sides_that_it_holds():
    assert [side for side, _ in read(SMARC, forms.smarc(RAMP, RAMP, 0.05))] == list(Side)
    [(side, ping)] = read(SMARC, forms.smarc(RAMP[:0], RAMP, 0.05), smarc_one_way=True)
    assert (side, ping.resolution) == (Side.STARBOARD, pytest.approx(0.1))


def test_an_image_row_may_be_padded_big_endian_or_two_sided():
    padded = forms.image(np.array([[1, 2, 3, 400, 9]], np.uint16), "mono16", big_endian=True) | {"width": 4}
    assert read(IMAGE, padded)[0][1].samples.tolist() == [1, 2, 3, 400]
    assert [ping.samples.tolist() for _, ping in read(IMAGE, padded, image_sides="both")] == [[2, 1], [3, 400]]


def test_a_waterfall_gives_each_row_once_though_images_are_lost_or_repeated():
    samples = dict(zip(Side, np.random.default_rng(0).integers(1, 255, (2, 40, 50), np.uint8), strict=True))
    adapter = SONAR_TYPES[IMAGE](Side.STARBOARD, Input())
    images = [message(IMAGE, forms.stonefish(samples, n), 100 + n) for n in (0, 1, 2, 2, 9, 30, 39)]
    pings = [ping for image in images for ping in adapter.pings(image)]
    for wanted in Side:
        assert np.array_equal([ping.samples for side, ping in pings if side is wanted], samples[wanted])
        assert [ping.time for side, ping in pings if side is wanted] == pytest.approx(range(100, 140))


def test_stamps_that_are_never_set_give_way_to_arrival_times():
    adapter, unstamped = SONAR_TYPES[forms.RAW](Side.PORT, Input()), message(forms.RAW, forms.raw(RAMP), 0)
    assert [adapter.pings(unstamped, received)[0][1].time for received in (50.0, 51.0, 52.0)] == [0, 51, 52]


def test_pings_survive_being_sent():
    beams = np.arange(12, dtype=">u2").reshape(3, 4)[:, ::-1]
    sent = driver_messages((Side.PORT, Ping(beams, time, 0.1, 0.5)) for time in (7.25, 7.25, np.nan))
    pings = [read(forms.RAW, fields)[0][1] for _, _, fields in sent]
    assert all(np.array_equal(ping.samples, beams) and ping.first_range == pytest.approx(0.5) for ping in pings)
    assert pings[0].time == 7.25 < pings[1].time < 7.2501 < pings[2].time
