"""Training the detector, on a small made-up copy of the public data."""

from itertools import islice, pairwise

import cv2
import numpy as np
import pytest
import torch
from core.scenes import near, plant, seabed

from sonarseg_ros import Config, segment
from sonarseg_ros.cli import main
from sonarseg_ros.cnn.detector import CHANNELS, features, load_detector
from sonarseg_ros.cnn.model import model_path
from sonarseg_ros.training.detector.examples import SMALL, examples
from sonarseg_ros.training.detector.export import read_network
from sonarseg_ros.training.detector.network import Memory
from sonarseg_ros.training.detector.sources import folds, read_sources


@pytest.fixture(scope="module")
def public(tmp_path_factory):
    folder, boxes = tmp_path_factory.mktemp("data"), ["name,class,left,top,right,bottom"]
    for part in "mines/images", "effigy/images", "effigy/masks":
        (folder / part).mkdir(parents=True)
    for index in range(8):
        side = seabed(416, 512, seed=index)
        plant(side, 100, 200)
        cv2.imwrite(
            str(folder / f"mines/images/{index:04}_2010.jpg"),
            cv2.convertScaleAbs(np.hstack([side[:, ::-1], side]), alpha=50),
        )
        boxes += [f"{index:04}_2010,other,{left},97,{left + 56},117" for left in (259, 709)]
        cv2.imwrite(
            str(folder / f"effigy/images/right_{index}.png"), cv2.convertScaleAbs(side[:256, 100:356], alpha=50)
        )
        cv2.imwrite(
            str(folder / f"effigy/masks/right_{index}.png"),
            np.pad(np.full((14, 10), 255, np.uint8), ((100, 142), (100, 146))),
        )
    (folder / "mines/boxes.csv").write_text("\n".join(boxes))
    return folder


def test_folds_are_long_runs_and_a_held_out_one_is_never_read_as_a_source(public):
    fold_of = folds(public)
    series = [fold_of[f"{index:04}_2010"] for index in range(8)]
    assert sum(a != b for a, b in pairwise(series)) == 3 and sum(series) == 4
    for fold in 0, 1:
        assert {source.name for source in read_sources(public, fold)} == {
            n for n, own in fold_of.items() if own != fold
        }


def test_a_year_can_be_held_out_and_an_unknown_one_is_refused(public):
    assert {source.name for source in read_sources(public, 2010)} == {f"right_{index}" for index in range(8)}
    with pytest.raises(ValueError, match="neither a half"):
        read_sources(public, 1999)


def test_both_sides_are_turned_so_that_their_marks_lie_on_their_objects(public):
    for source in read_sources(public, None)[:16]:
        rows, columns = np.nonzero((source.objects > 0) & (source.objects < 255))
        assert (rows.mean(), columns.mean()) == pytest.approx((107, 225), abs=2)


@pytest.mark.parametrize("seed", range(3))
def test_targets_lie_where_the_picture_differs_from_seabed(public, seed):
    inside, outside = [], []
    for example in islice(examples(read_sources(public, None), seed), 60):
        assert np.isfinite(example.weights).all() and (example.weights >= 0).all() and example.targets.max() <= 1
        patches = cv2.resize(example.picture, example.targets.shape[:0:-1], interpolation=cv2.INTER_AREA)
        contrast = np.abs(patches - np.median(patches, axis=0))
        inside += contrast[example.targets[SMALL] > 0].tolist()
        outside.append(contrast[example.targets.max(axis=0) == 0].mean())
    assert len(inside) > 1000 and np.mean(inside) > 2 * np.mean(outside)


def test_the_stream_gives_what_the_shipped_weights_give_on_a_whole_picture():
    picture = np.clip(seabed(320, 256, water=0) * 100, 1, 255).astype(np.uint8)
    picture[100:120, 80:95], picture[100:120, 95:140] = 230, 10
    inputs, model = np.empty((CHANNELS, *picture.shape), np.float32), load_detector("objects")
    features(picture, np.zeros((2, 256), np.float32), inputs)
    with torch.no_grad():
        scores = read_network(model_path("objects"))(torch.from_numpy(inputs[None]), Memory(()))[1]
    small, large = torch.nn.functional.pixel_shuffle(scores, 2)[0].numpy()
    own, stream = model.calibration, model.start(256)
    streamed = np.vstack([stream(block)[1].copy() for block in picture.reshape(-1, 32, 256)])
    best, of_small = np.hsplit(streamed, 2)
    assert of_small == pytest.approx(small + own.small, abs=2e-3)
    assert np.array_equal(best > 0, (of_small > 0) | (large + own.large > 0))
    assert streamed.max() > 1


def test_one_command_trains_a_detector_from_nothing(public, tmp_path, capsys):
    assert (
        main(["train-detector", str(public), "--out", str(tmp_path / "new.onnx"), "--steps", "700", "--hold-out", "0"])
        == 0
    )
    assert "step 700 of 700" in capsys.readouterr().out
    image = seabed(seed=99)
    truth = plant(image, 200, 300, 20, 14)
    config = Config().updated({"detection.model": str(tmp_path / "new.onnx"), "detection.sensitivity": 1.0})
    assert near([max(segment(image, config=config).contacts, key=lambda contact: contact.score)], [truth], slack=16)


def test_the_shipped_file_can_be_trained_further_and_no_file_is_replaced(public, tmp_path, capsys):
    command = [
        "train-detector",
        str(public),
        "--out",
        str(tmp_path / "more.onnx"),
        "--steps",
        "5",
        "--start",
        "objects",
    ]
    assert main(command) == 0
    before, after = (read_network(path).scores.weight for path in (model_path("objects"), tmp_path / "more.onnx"))
    assert 0 < (after - before).abs().max() < 0.01
    assert main(command) == 1 and "exists" in capsys.readouterr().err


def test_a_folder_without_the_data_is_named(tmp_path, capsys):
    assert main(["train-detector", str(tmp_path), "--out", str(tmp_path / "new.onnx")]) == 1
    assert "has no mines/boxes.csv" in capsys.readouterr().err
