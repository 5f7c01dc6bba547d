"""The detector's file, and its place in the pipeline."""

import json
import subprocess
import sys

import numpy as np
import pytest
from core.scenes import box, near, plant, seabed

from sonarseg_ros import Config, Label, Pipeline, segment
from sonarseg_ros.cnn.model import ModelError, load_model, model_path


def using(model):
    return Config().updated({"detection.model": str(model)})


def scene(seed):
    image = seabed(700, seed=seed)
    return image, [plant(image, 80 + 110 * n, 180 + 70 * n, 4 + 7 * n, 5 + 3 * n, 16 + 9 * n) for n in range(5)]


@pytest.mark.parametrize("seed", range(4))
def test_starting_a_few_pings_later_changes_almost_nothing(seed):
    image, truths = scene(seed)
    first = segment(image).contacts
    assert near(first, truths)
    for late in 1, 5, 13, 22:
        moved = [np.subtract(box(contact), (late, late, 0, 0)) for contact in first]
        again = segment(image[late:]).contacts
        assert near(again, moved, slack=5)
        assert [contact.score for contact in again] == pytest.approx([contact.score for contact in first], abs=0.15)


@pytest.mark.parametrize("seed", range(4))
def test_every_contact_has_labels_under_it_and_a_score_that_the_sensitivity_allows(seed):
    image = seabed(900, seed=seed)
    image[:, 100:] *= np.kron(
        np.random.default_rng(seed).lognormal(0, 0.5, (100, 40)) ** (np.arange(40) % 9 == 0), np.ones((9, 15))
    )
    for index, gain in enumerate(np.geomspace(1.2, 4, 10)):
        image[60 + 80 * index :][:8, 300:306] *= gain
        image[60 + 80 * index :][:8, 306:318] /= gain
    for sensitivity, least in (0.0, 0.69), (0.5, 0.5), (1.0, 0.3):
        result = segment(image, config=Config().updated({"detection.sensitivity": sensitivity}))
        assert result.contacts
        for contact in result.contacts:
            under = result.labels[
                contact.first_ping : contact.last_ping + 1, contact.first_sample : contact.last_sample + 1
            ]
            assert np.isin(under, (Label.HIGHLIGHT, Label.SHADOW)).any() and least <= contact.score <= 1


def test_the_sensitivity_moves_the_cut_while_pings_flow():
    pipeline, counts = Pipeline(), []
    for sensitivity in 0.0, 1.0:
        pipeline.reconfigure(Config().updated({"detection.sensitivity": sensitivity}))
        image = seabed(2560)
        for index, gain in enumerate(np.geomspace(1.4, 3, 30)):
            image[60 + 75 * index :][:6, 300:306] *= gain
            image[60 + 75 * index :][:6, 306:316] /= gain
        counts.append(sum(len(block.contacts) for block in pipeline.push_rows(image)))
    assert 0 < counts[0] < counts[1]


def altered(path, change):
    onnx = pytest.importorskip("onnx", reason="it comes with training, which vehicles lack")
    graph = onnx.load(model_path("objects"))
    facts = json.loads(graph.metadata_props[0].value)
    change(graph, facts)
    graph.metadata_props[0].value = json.dumps(facts)
    onnx.save(graph, path)


def spoil_weights(graph, _):
    tensor = next(tensor for tensor in graph.graph.initializer if tensor.name.endswith("scores.bias"))
    tensor.raw_data = np.full(tensor.dims, np.nan, np.float32).tobytes()


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda path: None, "neither a file nor a shipped model"),
        (lambda path: path.write_bytes(model_path("objects").read_bytes()[:5000]), "cannot be used"),
        (lambda path: path.write_bytes(model_path("terrain").read_bytes()), "not a detector"),
        (lambda path: altered(path, lambda _, facts: facts.update(format=2)), "update sonarseg_ros"),
        (lambda path: altered(path, lambda _, facts: facts["states"].popitem()), "cannot be used"),
        (lambda path: altered(path, spoil_weights), "not finite"),
    ],
    ids=["missing", "cut short", "terrain", "newer", "states", "weights"],
)
def test_an_unfit_detector_is_refused_before_any_ping(tmp_path, make, reason):
    make(tmp_path / "detector.onnx")
    with pytest.raises(ModelError, match=reason):
        Pipeline(using(tmp_path / "detector.onnx"))


def test_a_detector_is_refused_as_a_terrain_model():
    with pytest.raises(ModelError, match=r"belongs in detection\.model"):
        load_model("objects")


def test_without_onnx_runtime_rglt_alone_works_and_the_default_names_both_ways_out():
    script = """
import sys
sys.modules["onnxruntime"] = None
sys.path[:] = sys.argv[1:]
from core.scenes import plant, seabed
from sonarseg_ros import Config, segment
from sonarseg_ros.pipeline import compile_kernels
compile_kernels("")
image = seabed()
plant(image, 200, 300)
print(len(segment(image, config=Config().updated({"detection.model": ""})).contacts))
segment(image)
"""
    done = subprocess.run([sys.executable, "-c", script, *sys.path], capture_output=True, text=True)
    assert done.stdout == "1\n"
    assert "Install onnxruntime" in done.stderr and 'detection.model to ""' in done.stderr
