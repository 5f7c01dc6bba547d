import numpy as np
from nodes.survey import PINGS, pings, survey
from training.tiny_model import CLASS_NAMES, train_tiny_model

from sonarseg_ros.core.types import Label, Side


def test_a_network_trained_just_now_gives_its_classes_from_the_node(make_rig, tmp_path):
    rig = make_rig().start({"cnn.model": train_tiny_model(tmp_path)})
    rig.play_pings(pings())
    rig.await_rows(PINGS, topic="classes")
    assert tuple(item.class_name for item in rig.heard["class_info"][0].class_map) == CLASS_NAMES
    found = rig.labels(Side.PORT, "classes") == CLASS_NAMES.index("water")
    truth = survey().labels[Side.PORT] == Label.WATER
    assert np.sum(found & truth) / np.sum(found | truth) > 0.8
