import argparse
import json
import sys

import cv2
import numpy as np
import pytest
from training.tiny_model import simulated_side, train_tiny_model, write_dataset

from sonarseg_ros.cnn.model import load_model
from sonarseg_ros.cnn.stream import classify
from sonarseg_ros.training import loop
from sonarseg_ros.training.augmentation import Windows
from sonarseg_ros.training.checkpoint import Checkpoint
from sonarseg_ros.training.commands import add_commands
from sonarseg_ros.training.dataset import find_examples
from sonarseg_ros.training.recipes import Recipe

QUICK = ["--network=tiny", "--columns=48", "--pings-per-row=2", "--window=64", "--threads=1", "--device=cpu"]


def sonarseg(*words):
    parser = argparse.ArgumentParser()
    add_commands(parser.add_subparsers())
    arguments = parser.parse_args(map(str, words))
    return arguments.run(arguments)


@pytest.fixture(scope="module")
def images(tmp_path_factory):
    return write_dataset(tmp_path_factory.mktemp("images"))


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return train_tiny_model(tmp_path_factory.mktemp("model"))


def test_a_tiny_network_really_learns(model):
    for seed in (20, 21, 22):
        samples, truth = simulated_side(seed)
        found = classify(samples, load_model(model))
        assert (found & truth).sum() / (found | truth).sum() > 0.9


def test_evaluate_reports_and_draws_and_the_stream_matches_one_pass(model, images, tmp_path, capsys):
    (tmp_path / "two.txt").write_text("line1\r\nline4\r\n")
    for out, options in (("stream", []), ("whole", ["--whole"])):
        sonarseg("evaluate", model, images, "--only", tmp_path / "two.txt", "--out", tmp_path / out, *options)
    stream, whole = (json.loads((tmp_path / out / "scores.json").read_text()) for out in ("stream", "whole"))
    assert stream["miou"] > 0.9 and stream["miou"] == pytest.approx(whole["miou"], abs=0.01)
    assert np.sum(stream["confusion"]) == 2 * 160 * 300
    assert f"2 images: accuracy {stream['accuracy']:.3f}" in capsys.readouterr().out
    assert cv2.imread(str(tmp_path / "stream/pictures/line4.png")).shape == (160, 900, 3)


def test_export_gives_the_file_that_training_gave(model, tmp_path):
    assert sonarseg("export", model.with_name("checkpoint.pt"), "--out", tmp_path / "again.onnx") == 0
    assert (tmp_path / "again.onnx").read_bytes() == model.read_bytes()
    with pytest.raises(ValueError, match="not a whole checkpoint"):
        sonarseg("export", model, "--out", tmp_path / "again.onnx")


def test_fine_tuning_takes_the_models_shape_and_skill(model, images, tmp_path):
    sonarseg("train", images, "--out", tmp_path, "--start", model, "--steps=1", "--learning-rate=1e-5", "--folds=2")
    assert json.loads((tmp_path / "fold-0/scores.json").read_text())["miou"] > 0.9


def test_each_fold_of_the_papers_recipe(images, tmp_path, capsys):
    sonarseg("train", images, "--out", tmp_path, *QUICK, "--recipe=paper", "--steps=1", "--folds=2", "--hold-out=each")
    assert "2 folds together: accuracy" in capsys.readouterr().out
    for fold in (tmp_path / "fold-0", tmp_path / "fold-1"):
        run, held_out = Checkpoint.load(fold / "checkpoint.pt"), (fold / "held-out.txt").read_text().split()
        assert sorted(run.image_names + held_out) == [f"line{number}" for number in range(6)]
        assert run.recipe.optimiser == "sgd" and cv2.imread(str(fold / "curves.png")) is not None


def test_an_interrupted_run_resumes_to_the_same_model(images, tmp_path, monkeypatch):
    def train(out, *options):
        sonarseg("train", images, "--out", tmp_path / out, *QUICK, "--steps=5", "--hold-out=none", *options)
        return (tmp_path / out / "all/model.onnx").read_bytes()

    def interrupt_at_step_2(losses, *_):
        if len(losses) == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(loop, "plot_curves", lambda *_: None)
    unbroken = train("unbroken")
    assert train("other seed", "--seed=1") != unbroken
    monkeypatch.setattr(loop, "plot_curves", interrupt_at_step_2)
    with pytest.raises(KeyboardInterrupt):
        train("broken")
    with pytest.raises(ValueError, match="holds a run already"):
        train("broken")
    with pytest.raises(ValueError, match="begun with batch 6 and other images"):
        train("broken", "--resume", "--batch=2", "--images=3")
    assert train("broken", "--resume") == unbroken


@pytest.mark.parametrize(
    ("option", "reason"),
    [
        ("--kernel=4", "must be odd"),
        ("--kernel=13", "from 3 to 11"),
        ("--window=66", "even number of rows"),
        ("--folds=7", "7 folds need 7 different images"),
        ("--hold-out=5", "folds from 0 to 4"),
        ("--images=0", "1 or more"),
        ("--classes=a,a", "a name of its own"),
        ("--device=abacus", "cannot use the device"),
        ("--start=terrain", "only as network onboard"),
        ("--start=imagenet", "only the onboard network"),
        ("--flat-seabed=0.2", "needs classes named land"),
    ],
)
def test_unfit_options_are_named_and_nothing_is_written(images, tmp_path, option, reason):
    with pytest.raises(ValueError, match=reason):
        sonarseg("train", images, "--out", tmp_path / "out", *QUICK, option)
    assert not (tmp_path / "out").exists()


def test_masks_of_other_classes_are_not_scored(images):
    with pytest.raises(ValueError, match="lists seabed, water, but the model has background"):
        sonarseg("evaluate", "terrain", images)


def test_a_missing_extra_says_how_to_get_it(images, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(ValueError, match=r"needs torch: run `pip install '\.\[train\]'"):
        sonarseg("train", images, "--out", tmp_path)


@pytest.mark.parametrize("options", [{}, {"augmentation": "paper"}, {"flat_seabed": 0.9}])
def test_augmented_masks_stay_on_their_images(images, options):
    windows = Windows(find_examples(images, ("land", "water", "shadow")), Recipe(window=128, **options))
    features, masks = windows.batch(40, np.random.default_rng(0))
    assert features.shape == (40, 3, 32, 240) and np.isfinite(features).all()
    # Stepping from water to seabed, the level rises at the mask's edge and not 4 columns to either side.
    steps = np.diff((masks != 1).astype(int))[..., 1:]
    rises = features[:, 0, :, 2:] - features[:, 0, :, :-2]
    at_edge, before, after = ((np.roll(steps, shift, axis=2) * rises).sum() for shift in (0, -4, 4))
    assert at_edge > 3 * max(abs(before), abs(after))


@pytest.mark.parametrize("shape", [(70_000, 8), (1, 1), (20, 40_000)])
def test_windows_come_from_images_of_any_size(tmp_path, shape):
    (tmp_path / "masks").mkdir()
    for path in ("line.png", "masks/line.png"):
        cv2.imwrite(str(tmp_path / path), np.ones(shape, np.uint8))
    features, masks = Windows(find_examples(tmp_path, ("a", "b")), Recipe()).batch(2, np.random.default_rng(0))
    assert np.isfinite(features).all() and (masks == 1).all()
