"""What `Pipeline` promises about order, delay, flushing and changes of scale."""

import tracemalloc

import numpy as np
import pytest
from core.scenes import box, contacts_of, labels_of, near, plant, run, seabed

from sonarseg_ros import Config, Label, Ping, Pipeline, segment
from sonarseg_ros.core.types import MAX_BEAMS, MAX_SAMPLES, PingError


def stream(pings, pipeline=None):
    pipeline = pipeline or Pipeline()
    return [block for ping in pings for block in pipeline.push(ping)] + pipeline.flush()


def assert_each_row_once(blocks, rows):
    assert [row for block in blocks for row in range(block.first_ping, block.first_ping + len(block.labels))] == list(
        range(rows)
    )


def test_labels_are_under_64_pings_late_and_small_contacts_under_128(seabed):
    image = seabed(1500)
    truths = [plant(image, ping, 300) for ping in range(40, 1340, 67)]
    pipeline, blocks = Pipeline(), []
    for index, row in enumerate(image):
        for block in pipeline.push(Ping(row)):
            blocks.append(block)
            assert index - block.first_ping < 64
            assert all(index - 128 < c.last_ping < block.first_ping + len(block.labels) for c in block.contacts)
        assert pipeline.pending < 64
    assert near(contacts_of(blocks), truths)
    assert [contact.id for contact in contacts_of(blocks)] == list(range(1, len(truths) + 1))


@pytest.mark.parametrize("model", ["objects", ""])
def test_no_contact_starts_on_rows_that_were_called_settled(model, seabed):
    image, settled = seabed(1200), 0
    for ping, length in (100, 14), (300, 300), (800, 5), (1180, 14):
        plant(image, ping, 300, pings=length)
    blocks = run(image, Pipeline(Config().updated({"detection.model": model})))
    for block in blocks:
        assert all(contact.first_ping >= settled for contact in block.contacts)
        settled = block.first_ping + len(block.labels) - block.unsettled
    assert len(contacts_of(blocks)) == 4 and settled == 1200
    assert np.median([block.unsettled for block in blocks]) < 64


@pytest.mark.parametrize("pings", [1, 7, 31, 32, 33, 64, 65, 100])
def test_a_short_run_is_labelled_whole(pings):
    blocks = run(seabed(pings))
    assert_each_row_once(blocks, pings)
    assert (labels_of(blocks)[:, 100:] == Label.SEABED).mean() > 0.99


def test_pings_rows_beams_and_segment_agree():
    image = seabed(400, 3001, water=300)
    plant(image, 100, 1500, width=40, shadow=160)
    whole = segment(image)
    for blocks in run(image), stream(map(Ping, image)), stream(map(Ping, image.reshape(80, 5, -1))):
        assert np.array_equal(labels_of(blocks), whole.labels)
        assert [(box(c), c.score) for c in contacts_of(blocks)] == [(box(c), c.score) for c in whole.contacts] != []


@pytest.mark.parametrize("stop", [90, 110, 128, 135, 150, 170])
def test_an_object_keeps_its_id_across_a_flush(stop):
    image = seabed()
    first, second = plant(image, 100, 300, pings=40), plant(image, 300, 300)
    pipeline = Pipeline()
    blocks = run(image[:stop], pipeline)
    assert pipeline.pending == 0 and pipeline.flush() == []
    blocks += run(image[stop:], pipeline)
    assert_each_row_once(blocks, 400)
    assert np.array_equal(labels_of(blocks)[stop:], segment(image).labels[stop:])
    reports = contacts_of(blocks)
    assert near(list({contact.id: contact for contact in reports}.values()), [first, second])
    assert [contact.resumed for contact in reports] == ([False, True, False] if 100 < stop < 140 else [False, False])


def test_a_flush_after_every_ping_still_gives_one_id():
    image = seabed(120, 300)
    truth = plant(image, 70, 150, pings=20)
    pipeline = Pipeline()
    blocks = [block for row in image for block in run(row[None], pipeline)]
    assert_each_row_once(blocks, 120)
    assert near(list({contact.id: contact for contact in contacts_of(blocks)}.values()), [truth])


def test_a_new_line_forgets_the_seabed_but_not_the_count():
    pipeline = Pipeline()
    second = seabed(water=250, seed=1)
    plant(second, 100, 400)
    blocks = pipeline.push_rows(seabed(150)) + pipeline.new_line() + run(second, pipeline)
    assert_each_row_once(blocks, 550)
    assert np.array_equal(labels_of(blocks)[150:], segment(second).labels)
    assert near(contacts_of(blocks), [(250, 263, 400, 449)])


def sampled(scene, ping, samples, range_m):
    """A ping of a scene that is drawn at 1 cm a sample."""
    resolution = range_m / samples
    return Ping(scene[ping, (np.arange(samples) * resolution * 100).astype(int)], resolution=resolution)


@pytest.mark.parametrize("after", [(1000, 20), (1000, 60), (500, 30), (4000, 30), (1200, 36), (700, 8)])
def test_a_change_of_range_or_samples_loses_no_ping_and_makes_no_contact(after):
    scene = seabed(900, 6000, water=400)
    for ping in 100, 400, 800:
        plant(scene, ping, 600, width=40, shadow=120)
    blocks = stream(sampled(scene, ping, *((1000, 30) if ping < 301 else after)) for ping in range(900))
    assert_each_row_once(blocks, 900)
    assert all(b.labels.shape[1] == (1000 if b.first_ping < 301 else after[0]) for b in blocks)
    assert all(b.level.shape == b.cell_labels.shape == b.labels[:, :: b.cell_size].shape for b in blocks)
    starts = [contact.first_sample * block.resolution for block in blocks for contact in block.contacts]
    assert starts == pytest.approx([6, 6, 6], abs=0.3)


def test_a_sonar_that_changes_its_range_on_every_ping_still_finds_objects():
    scene = seabed(600, 4000, water=400)
    plant(scene, 400, 1500, width=40, shadow=120)
    ranges = np.random.default_rng(0).uniform(25, 33, 600)
    blocks = stream(sampled(scene, ping, 1000, ranges[ping]) for ping in range(600))
    assert_each_row_once(blocks, 600)
    assert [contact.slant_range for contact in contacts_of(blocks)] == pytest.approx([15.2], abs=0.3)


def test_widths_that_jitter_without_metres_still_find_objects():
    image = seabed()
    truth = plant(image, 200, 300)
    widths = np.random.default_rng(0).integers(690, 701, 400)
    blocks = stream(Ping(row[:width]) for row, width in zip(image, widths, strict=True))
    assert [block.labels.shape[1] for block in blocks for _ in block.labels] == list(widths)
    assert near(contacts_of(blocks), [truth])


@pytest.mark.parametrize(
    ("samples", "cause"),
    [
        (np.empty(0), "empty"),
        (np.empty((0, 700)), "empty"),
        (np.full(700, np.nan), "not finite"),
        (np.zeros(MAX_SAMPLES + 1), "too large"),
        (np.zeros((MAX_BEAMS + 1, 700)), "too large"),
        (np.zeros(700, complex), "not real numbers"),
        (np.zeros((2, 2, 700)), "wrong shape"),
    ],
)
def test_a_bad_ping_is_refused_and_changes_nothing(samples, cause):
    image, pipeline = seabed(200), Pipeline()
    blocks = pipeline.push_rows(image[:100])
    with pytest.raises(PingError) as refusal:
        pipeline.push(Ping(samples))
    assert refusal.value.cause == cause
    assert np.array_equal(labels_of(blocks + run(image[100:], pipeline)), segment(image).labels)


@pytest.mark.parametrize("image", [np.zeros(5), np.zeros((0, 5)), np.zeros((5, 5, 3)), np.full((5, 5), "a")])
def test_segment_names_what_is_wrong_with_an_image(image):
    with pytest.raises(ValueError, match=r"shape|type"):
        segment(image)


def test_memory_is_flat_along_an_endless_pipeline():
    image, pipeline = seabed(2048), Pipeline()
    plant(image, 0, 300, pings=2048)
    tracemalloc.start()
    held = []
    for _ in range(8):
        pipeline.push_rows(image)
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[-1] - held[1] < 50_000
