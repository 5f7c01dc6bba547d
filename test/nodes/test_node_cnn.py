import numpy as np
from nodes.rig import nanoseconds, pixels
from nodes.survey import PINGS, expected, pings, survey

from sonarseg_ros import segment
from sonarseg_ros.cnn.model import load_model
from sonarseg_ros.cnn.stream import classify
from sonarseg_ros.core.types import Side

FAILING_MODEL = """
from sonarseg_ros.cnn.stream import ClassStream
ClassStream.push = lambda *_: 1 / 0
"""
STUCK_MODEL = """
import threading
from sonarseg_ros.cnn.stream import ClassStream
from sonarseg_ros.nodes import classifier
ClassStream.push = lambda *_: threading.Event().wait()
classifier._MOST_WAITING = 128
"""
FAILING_PIPELINE = """
from sonarseg_ros.pipeline import Pipeline
push = Pipeline.push_rows
Pipeline.push_rows = lambda self, rows, *rest, **more: push(self, rows, *rest, **more) if rows.shape[1] > 3 else 1 / 0
"""


def test_classes_are_published_drawn_and_tagged(make_rig):
    rig, model = make_rig(displays=True).start({"cnn.model": "terrain"}), load_model("terrain")
    rig.play_pings(pings())
    rig.await_rows(PINGS)
    rig.await_rows(PINGS, topic="classes")
    assert [item.class_name for item in rig.heard["class_info"][0].class_map] == list(model.class_names)
    for side in Side:
        assert np.array_equal(rig.labels(side, "classes"), classify(survey().samples[side], model))
        assert nanoseconds(rig.heard[f"{side.value}/classes"][0]) == nanoseconds(rig.heard[f"{side.value}/labels"][0])

    ids = rig.await_contacts()
    rig.until(lambda: set(rig.contacts("tagged_contacts")) == ids and rig.heard["cloud"] and rig.heard["waterfall"])
    tags = {id: found.results[1].hypothesis.class_id for id, found in rig.contacts("tagged_contacts").items()}
    assert tags == {str(contact.id): contact.terrain for contact in rig.log().contacts}
    for side in Side:
        whole = segment(survey().samples[side], model="terrain").contacts
        assert [c.terrain for c in rig.log().contacts if c.side is side] == [c.terrain for c in whole]
    cloud = rig.heard["cloud"][0]
    assert np.frombuffer(cloud.data, np.uint16).reshape(cloud.width, -1)[:, -1].max() < len(model.class_names)
    assert pixels(rig.heard["waterfall"][-1]).any()


def test_a_model_that_fails_in_mid_dive_leaves_the_labels_running(make_rig):
    rig = make_rig(displays=True).start({"cnn.model": "terrain"}, prelude=FAILING_MODEL)
    rig.play_pings(pings())
    rig.await_rows(PINGS)
    rig.until(lambda: rig.says("model", "ZeroDivisionError") and rig.heard["cloud"])
    assert np.array_equal(rig.labels(Side.PORT), expected(Side.PORT)[0])


def test_a_model_that_cannot_keep_up_is_shed_and_delays_no_label(make_rig):
    rig = make_rig().start({"cnn.model": "terrain"}, prelude=STUCK_MODEL)
    rig.play_pings(pings())
    rig.await_rows(PINGS)
    rig.until(lambda: int(rig.value("model", "pings shed")) >= 400)
    assert rig.value("port", "dropped") == "0"


def test_a_fault_in_the_pipeline_is_reported_and_the_search_goes_on(make_rig):
    rig = make_rig().start(prelude=FAILING_PIPELINE)
    rig.play_pings(pings(0, 10))
    rig.await_rows(10)
    rig.send("port/ping", {"header": {"stamp": {"sec": int(survey().times[10]) + 1}}, "image": {"data": [1, 2, 3]}})
    rig.play_pings(pings(10))
    rig.await_pings(PINGS + 1, [Side.PORT])
    rig.await_rows(PINGS)
    rig.await_contacts()
    rig.until(lambda: rig.value("node", "faults") == rig.value("port", "dropped: fault") == "1")
    assert "ZeroDivision" in rig.output
    logged = {(c.first_ping, c.last_ping) for c in rig.log().contacts if c.side is Side.PORT}
    assert logged == {box[:2] for box in rig.boxes(Side.PORT).values()} != set()
