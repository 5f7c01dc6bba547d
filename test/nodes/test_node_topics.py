"""One survey through one node, and every topic held against the truth."""

from itertools import accumulate

import numpy as np
import pytest
from nodes.rig import Rig, nanoseconds, pixels
from nodes.survey import BODIES, PINGS, expected, nearest, pings, survey

from sonarseg_ros.core.drawing import CONTACT_COLOUR
from sonarseg_ros.core.types import Label, Side
from sonarseg_ros.messages.driver import driver_messages

CLOUD_TYPES = {4: "u2", 7: "f4"}


def stamped_messages():
    """With stamps that a float cannot hold."""
    for sent in driver_messages(pings()):
        if sent.topic.endswith("/ping"):
            sent.fields["header"]["stamp"]["nanosec"] |= 37
        yield sent


@pytest.fixture(scope="module")
def rig(ros, tmp_path_factory):
    rig = Rig(tmp_path_factory.mktemp("rig"), displays=True)
    try:
        rig.start().play(stamped_messages())
        rig.await_rows(PINGS)
        rig.ids = rig.await_contacts()
        rig.until(lambda: len(rig.contacts()) == len(rig.heard["contact_fix"]) == len(rig.ids))
        yield rig
    finally:
        rig.close()


@pytest.mark.parametrize("side", Side)
def test_labels_and_detections_are_the_pipelines(rig, side):
    labels, boxes = expected(side)
    assert np.array_equal(rig.labels(side), labels)
    assert sorted(rig.boxes(side).values()) == boxes
    assert sum(len(array.detections) for array in rig.heard[f"{side.value}/detections"]) == len(boxes) > 0


def test_a_block_has_the_exact_stamp_of_its_first_ping(rig):
    stamps = [sent.fields["header"]["stamp"] for sent in stamped_messages() if sent.topic == "port/ping"]
    blocks = rig.heard["port/labels"]
    firsts = accumulate([0] + [block.height for block in blocks[:-1]])
    assert list(map(nanoseconds, blocks)) == [stamps[n]["sec"] * 10**9 + stamps[n]["nanosec"] for n in firsts]


def test_label_info_names_the_labels(rig):
    names = {item.class_id: item.class_name for item in rig.heard["label_info"][0].class_map}
    assert names == {0: "seabed", 1: "highlight", 2: "shadow", 3: "water", 255: "no_data"}


@pytest.mark.parametrize("side", Side)
def test_a_contact_lies_on_its_object_under_one_id_everywhere(rig, side):
    body = BODIES[side]
    distance, contact = nearest(rig.contacts(), body.x, body.y)
    assert distance < 1 and contact.header.frame_id == "odom"
    assert contact.bbox.size.z == pytest.approx(body.height, rel=0.4)
    assert 0 < contact.results[0].pose.covariance[0] < 10 and 0 < contact.results[0].hypothesis.score <= 1
    assert contact.id in rig.boxes(side) and contact.id in rig.ids
    [fix] = [fix for fix in rig.heard["contact_fix"] if fix.header.frame_id == contact.id]
    assert survey().datum.to_local(fix.latitude, fix.longitude) == pytest.approx((body.x, body.y), abs=1)

    def markers():
        return [marker for array in rig.heard["markers"] for marker in array.markers if marker.ns == contact.id]

    rig.until(markers)
    box, words = markers()[:2]
    assert box.pose.position == contact.bbox.center.position
    assert words.text.split("\n") == [f"#{int(contact.id[-6:])}", f"{contact.bbox.size.z:.1f} m"]


def test_late_listeners_get_the_earlier_contacts(rig):
    rig.listen("contacts", into="late contacts")
    rig.listen("markers", into="late markers")
    rig.until(lambda: set(rig.contacts("late contacts")) == rig.ids)
    rig.until(lambda: {marker.ns for array in rig.heard["late markers"] for marker in array.markers} == rig.ids)


def test_the_waterfall_has_port_on_the_left_and_the_newest_ping_on_top(rig):
    last = {nanoseconds(rig.heard[f"{side.value}/labels"][-1]) for side in Side}
    rig.until(lambda: rig.heard["waterfall"] and nanoseconds(rig.heard["waterfall"][-1]) in last)
    picture = pixels(rig.heard["waterfall"][-1]).astype(int)
    assert picture.shape == (384, 640, 3) and (picture == CONTACT_COLOUR).all(axis=2).any()
    for truth in survey().objects:
        row = (PINGS - (truth.first_ping + truth.last_ping) // 2) * 384 // 768
        column = 320 - truth.side.sign * ((truth.first_sample + 2 * truth.last_sample) // 3) * 320 // 500
        (red, _, blue), (mirrored_red, _, mirrored_blue) = picture[row, column], picture[row, 639 - column]
        assert blue > red + 60 and abs(mirrored_blue - mirrored_red) < 60


def test_the_cloud_puts_highlights_on_the_objects(rig):
    rig.until(lambda: len(rig.heard["cloud"]) == sum(len(rig.heard[f"{side.value}/labels"]) for side in Side))
    cloud = rig.heard["cloud"][0]
    layout = np.dtype({field.name: (CLOUD_TYPES[field.datatype], field.offset) for field in cloud.fields})
    points = np.concatenate([np.frombuffer(cloud.data, layout) for cloud in rig.heard["cloud"]])
    assert cloud.header.frame_id == "odom" and layout.itemsize == cloud.point_step
    assert np.median(points["z"]) == pytest.approx(survey().poses[0].z - survey().altitudes[0], abs=0.3)
    for body in BODIES.values():
        on_it = np.hypot(points["x"] - body.x, points["y"] - body.y) < 0.6
        assert np.mean(points["label"][on_it] == Label.HIGHLIGHT) > 0.5


def test_diagnostics_give_the_figures(rig):
    rig.until(lambda: abs(float(rig.value("navigation", "odom age (s)"))) < 0.01)
    assert (rig.value("port", "pings"), rig.value("port", "dropped")) == (str(PINGS), "0")
    assert rig.value("port", "bottom lock") == "True" and int(rig.value("port", "label delay (pings)")) <= 64
    assert rig.says("model", "off") and rig.says("contact log", "writing") and rig.value("node", "faults") == "0"
