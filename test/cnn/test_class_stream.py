import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sonarseg_ros.cnn.description import Description
from sonarseg_ros.cnn.model import Model, ModelError
from sonarseg_ros.cnn.preprocessing import Grid, features
from sonarseg_ros.cnn.stream import ClassBlock, ClassStream, classify
from sonarseg_ros.cnn.tagging import Terrain, terrain_around
from sonarseg_ros.core.types import Contact, Side

WINDOW = 64
DESCRIPTION = Description(("dark", "bright"), Grid(64, 1, WINDOW), "", 0)
quick = settings(max_examples=40, deadline=None, derandomize=True, database=None)


def bright_or_dark(batch):
    return np.concatenate([-20 * (batch[:, :1] + 1), 20 * (batch[:, :1] + 1)], axis=1)


THRESHOLD = Model(DESCRIPTION, bright_or_dark)


def ragged_edge(pings, width=64):
    """Each row has an edge of its own, so that a row out of place shows."""
    edges = np.random.default_rng(pings).integers(16, 48, pings) * width // 64
    return (np.arange(width) >= edges[:, None]).astype(np.uint8)


@pytest.mark.parametrize("pings", [1, 2, 31, 32, 63, 64, 65, 95, 96, 97, 128, 333])
def test_every_row_keeps_its_place_at_any_line_length(pings):
    image = ragged_edge(pings)
    np.testing.assert_array_equal(classify(image, THRESHOLD), image)


@pytest.mark.parametrize("width", [1, 7, 63, 500, 513, 20_000])
def test_any_width(width):
    image = ragged_edge(70, width)
    classes = classify(image, THRESHOLD)
    assert classes.shape == image.shape and classes.dtype == np.uint8
    assert (classes != image).sum(axis=1).max() <= max(1, width / 64)


@quick
@given(st.lists(st.integers(0, 90), min_size=1, max_size=8).filter(sum))
def test_the_size_of_pushes_changes_nothing_and_rows_trail_by_less_than_a_window(sizes):
    image = np.random.default_rng(0).rayleigh(size=(sum(sizes), 100)) ** 3
    stream, blocks, pushed = ClassStream(THRESHOLD), [], 0
    for size in sizes:
        blocks += stream.push(image[pushed : pushed + size])
        pushed += size
        assert pushed - sum(len(block.classes) for block in blocks) < WINDOW
    blocks += stream.flush()
    assert [block.first_ping for block in blocks] == np.cumsum([0] + [len(b.classes) for b in blocks])[:-1].tolist()
    np.testing.assert_array_equal(np.concatenate([block.classes for block in blocks]), classify(image, THRESHOLD))


def test_windows_that_disagree_leave_no_seam():
    edges = iter([20, 44] * 10)

    def edge_by_window(batch):
        ramp = np.broadcast_to(np.clip(0.5 + (np.arange(64) - next(edges)) / 128, 0.01, 0.99), (WINDOW, 64))
        return np.log([[1 - ramp, ramp]])

    edge = classify(np.ones((300, 64)), Model(DESCRIPTION, edge_by_window)).argmax(axis=1)
    assert np.ptp(edge) > 20
    assert np.abs(np.diff(edge)).max() <= 1


def test_a_width_that_changes_with_every_ping_costs_no_more_windows():
    calls = []
    stream = ClassStream(Model(DESCRIPTION, lambda batch: calls.append(1) or bright_or_dark(batch)))
    widths = [200 + ping % 3 for ping in range(128)]
    blocks = [block for width in widths for block in stream.push(ragged_edge(1, width))] + stream.flush()
    assert [len(row) for block in blocks for row in block.classes] == widths
    assert len(calls) == 3


def test_a_flush_ends_the_line_and_ping_numbers_carry_on():
    stream, second = ClassStream(THRESHOLD), ragged_edge(10)
    stream.push(ragged_edge(100))
    stream.flush()
    assert stream.flush() == []
    (block,) = stream.push(second) + stream.flush()
    assert block.first_ping == 100
    np.testing.assert_array_equal(block.classes, second)


@quick
@given(st.lists(st.floats(), min_size=1, max_size=4), st.integers(1, 100), st.integers(1, 200))
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_hostile_samples_still_get_classes(values, pings, width):
    image = np.random.default_rng(0).choice(values, (pings, width))
    assert classify(image, THRESHOLD).shape == image.shape


@pytest.mark.parametrize("rows", [np.ones(5), np.ones((2, 0)), np.ones((2, 5), complex)])
def test_rows_that_are_not_pings_are_refused(rows):
    with pytest.raises(ValueError, match="pings x samples of real numbers"):
        ClassStream(THRESHOLD).push(rows)


@pytest.mark.parametrize(
    ("network", "reason"),
    [
        (lambda batch: 1 / 0, "failed: division by zero"),
        (lambda batch: batch, "names 2 classes"),
        (lambda batch: batch[:, :2] * np.nan, "not finite"),
    ],
)
def test_a_network_that_fails_raises_a_model_error(network, reason):
    with pytest.raises(ModelError, match=reason):
        classify(ragged_edge(5), Model(DESCRIPTION, network))


@pytest.mark.parametrize(("gain", "offset"), [(1e-9, 0), (1e9, 0), (1, -120), (257, 1000)])
def test_features_ignore_gain_and_offset(gain, offset):
    cells = np.random.default_rng(0).rayleigh(20, (32, 64)).astype(np.float32)
    np.testing.assert_allclose(features(cells * gain + offset), features(cells), atol=1e-4)


def contact(first_ping, last_ping, first_sample, last_sample):
    return Contact(1, Side.PORT, first_ping, last_ping, first_sample, last_sample, 1.0, "object")


def test_a_contact_is_tagged_by_its_surroundings_across_blocks():
    classes = np.zeros((600, 600), np.uint8)
    classes[60:440, 60:440] = 1
    classes[100:400, 100:400] = 2
    blocks = [ClassBlock(1000, classes[:250]), ClassBlock(1250, classes[250:])]
    names = ("far", "around", "inside")
    assert terrain_around(contact(1100, 1399, 100, 399), iter(blocks), names) == "around"
    assert terrain_around(contact(1000, 1599, 0, 599), blocks, names) == "far"
    assert terrain_around(contact(900, 920, 100, 120), blocks, names) == ""


@quick
@given(st.integers(1, 700), st.integers(0, 63), st.integers(0, 500))
def test_streamed_tags_are_those_of_the_whole_line(rows_a_block, contact_delay, class_delay):
    """The classes are noise, so a row too few changes a tag."""
    random, names = np.random.default_rng(0), tuple("abcdefgh")
    classes = random.integers(0, len(names), (3000, 40), np.uint8)
    contacts = [contact(max(last - int(random.integers(1024)), 0), last, 10, 20) for last in range(5, 3000, 6)]
    terrain, tagged, closed = Terrain(names), [], 0
    for first in range(0, len(classes), rows_a_block):
        end = first + rows_a_block
        ends_line = end >= len(classes)
        while closed < len(contacts) and (ends_line or contacts[closed].last_ping + contact_delay < end + class_delay):
            terrain.await_tag(contacts[closed])
            closed += 1
        tagged += terrain.add([ClassBlock(first, classes[first:end])], ends_line)
    assert [each.terrain for each in tagged] == [terrain_around(c, [ClassBlock(0, classes)], names) for c in contacts]
