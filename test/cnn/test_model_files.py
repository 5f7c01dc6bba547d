import subprocess
import sys

import numpy as np
import pytest

from sonarseg_ros import segment
from sonarseg_ros.cnn.model import ModelError, load_model, model_path
from sonarseg_ros.cnn.stream import classify
from sonarseg_ros.core.types import Label, Side
from sonarseg_ros.simulation.survey import Scenario, simulate

LAND, WATER, SHADOW = 1, 2, 4


@pytest.fixture(scope="module")
def survey():
    return simulate(Scenario(seed=3, pings=600, samples=800))


def test_the_shipped_model_is_small_and_names_its_classes():
    model = load_model("terrain")
    assert model.class_names == ("background", "land", "water", "mountain", "shadow")
    assert model_path("terrain").stat().st_size < 3e6
    assert 0 < model.description.flops <= 2e9


def test_a_model_is_kept_until_its_file_changes(tmp_path):
    path, original = tmp_path / "own.onnx", model_path("terrain").read_bytes()
    path.write_bytes(original)
    assert load_model(path) is load_model(str(path))
    path.write_bytes(original[:1000])
    with pytest.raises(ModelError):
        load_model(path)


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        (b"sonarseg", b"stranger", "make it with `sonarseg export`"),
        (b'"format": 1', b'"format": 9', "format is 9.*update"),
        (b"relative-log-1", b"relative-log-9", "preprocessing is relative-log-9"),
        (b'"grid"', b'"grit"', "damaged"),
        (b'"land", "water"', b'"land or water"', "names 4 classes"),
        (b'"columns": 240', b'"columns": 480', "the network failed"),
        (b'"window": 512', b'"window": 999', "window must be"),
    ],
)
def test_an_unfit_file_is_refused_with_the_reason(tmp_path, old, new, reason):
    path = tmp_path / "unfit.onnx"
    path.write_bytes(model_path("terrain").read_bytes().replace(old, new))
    with pytest.raises(ModelError, match=f"unfit.onnx cannot be used: .*{reason}"):
        load_model(path)


def test_a_missing_model_lists_the_shipped_ones():
    with pytest.raises(ModelError, match=r"'terain' is neither a file nor a shipped model \(objects, terrain\)"):
        load_model("terain")


def test_providers_are_taken_by_preference_and_none_is_an_error():
    assert load_model("terrain", providers="absent, CPUExecutionProvider").class_names
    with pytest.raises(ModelError, match=r"none of the providers 'absent', only .*cpu"):
        load_model("terrain", providers="absent")


def test_the_command_line_loads_neither_pytorch_nor_onnx_runtime():
    code = "import sys, sonarseg_ros.training.commands; sys.exit(bool({'torch', 'onnxruntime'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_raw_pings_of_flat_seabed_are_land_and_water(survey):
    labels, result = survey.labels[Side.PORT], segment(survey.samples[Side.PORT], model="terrain")
    assert np.mean(result.classes[labels == Label.SEABED] == LAND) > 0.9
    assert np.mean(result.classes[labels == Label.WATER] == WATER) > 0.9
    assert {contact.terrain for contact in result.contacts} == {"land"}


def test_dtype_and_scale_do_not_matter(survey):
    image, model = survey.samples[Side.PORT].astype(np.uint16), load_model("terrain")
    expected = classify(image, model)
    for variant in (image * 1e-6, (image.astype(np.int32) - 32768).astype(">i2"), np.asfortranarray(image)):
        assert np.mean(classify(variant, model) == expected) > 0.999


def test_a_real_recording_of_another_sonar(data):
    recording = np.load(data / "recordings/scotsman-iver2.npz")
    port, starboard = (classify(recording[side], load_model("terrain")) for side in ("port", "starboard"))
    assert np.mean(port[:, 20:120] == WATER) > 0.9
    assert np.mean(port[:, 550:] == LAND) > 0.8
    assert np.mean(starboard[240:330, 445:485] == SHADOW) > 0.5
