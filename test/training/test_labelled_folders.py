import base64
import json
import shutil

import cv2
import numpy as np
import pytest
from PIL import Image

from sonarseg_ros.training.dataset import absorbed_share, find_examples, unused_classes
from sonarseg_ros.training.labelme import IGNORE, read_labelme
from sonarseg_ros.training.metrics import Confusion
from sonarseg_ros.training.splits import plan_runs

NAMES = ("background", "sand", "récif")
SHAPE = (60, 80)
MASK = np.broadcast_to(np.arange(80, dtype=np.uint8) // 30, SHAPE).copy()


def add(folder, name, mask=MASK, seed=0):
    (folder / "masks").mkdir(exist_ok=True)
    image = cv2.resize(np.random.default_rng(seed).integers(0, 65536, (20, 20), np.uint16), SHAPE[::-1])
    cv2.imwrite(str(folder / f"{name}.png"), image)
    if mask is not None:
        cv2.imwrite(str(folder / f"masks/{name}.png"), mask)
    return image


def labelme(path, *shapes, encoding="utf-8", **fields):
    shapes = [dict(zip(("label", "shape_type", "points", "mask"), shape, strict=False)) for shape in shapes]
    document = {"shapes": shapes, "imageHeight": SHAPE[0], "imageWidth": SHAPE[1], **fields}
    path.write_text(json.dumps(document, ensure_ascii=False), encoding=encoding)
    return path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_later_shapes_cover_earlier_ones(tmp_path, encoding):
    path = labelme(
        tmp_path / "a.json",
        ("sand", "polygon", [[10, 10], [49, 10], [49, 39], [10, 39]]),
        ("re\u0301cif ", "rectangle", [[59, 49], [40, 30]]),
        ("__ignore__", "rectangle", [[0, 0], [4, 2]]),
        encoding=encoding,
    )
    expected = np.zeros(SHAPE, np.uint8)
    expected[10:40, 10:50], expected[30:50, 40:60], expected[:3, :5] = 1, 2, IGNORE
    np.testing.assert_array_equal(read_labelme(path, NAMES, SHAPE), expected)


PATCH = base64.b64encode(cv2.imencode(".png", np.ones((10, 20), np.uint8))[1]).decode()


@pytest.mark.parametrize(
    ("shape", "area"),
    [
        (("circle", [[40, 30], [52, 46]]), np.pi * 20.5**2),
        (("point", [[40, 30]]), np.pi * 5.5**2),
        (("line", [[20, 30], [59, 30]]), 400),
        (("mask", [[30, 25], [49, 34]], PATCH), 200),
    ],
)
def test_other_kinds_of_shape(tmp_path, shape, area):
    mask = read_labelme(labelme(tmp_path / "a.json", ("sand", *shape)), NAMES, SHAPE)
    assert mask[30, 40] == 1
    assert mask.sum() == pytest.approx(area, rel=0.05)


def test_palette_masks_16_bit_images_and_mirrored_files(tmp_path):
    image = add(tmp_path, "a.1", None)
    palette = Image.fromarray(MASK)
    palette.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0])
    palette.save(tmp_path / "masks/a.1.png")
    (tmp_path / "nadir.csv").write_text("name,nadir\r\na.1, Right\r\n", encoding="utf-8-sig")
    (tmp_path / "._a.1.png").write_bytes(b"left by macOS")
    (example,) = find_examples(tmp_path, NAMES)
    np.testing.assert_array_equal(example.read(), (image[:, ::-1], MASK[:, ::-1]))


def test_every_fault_is_named_at_once(tmp_path):
    for name in ("unlabelled", "typo", "resized", "cut", "foreign", "sliver"):
        add(tmp_path, name, None)
    for name, mask in {"small": MASK[:50], "seven": MASK + 5, "colour": np.dstack([MASK, MASK, 0 * MASK])}.items():
        add(tmp_path, name, mask)
    for name in ("orphan", "broken", "twice"):
        add(tmp_path, name)
    (tmp_path / "orphan.png").unlink()
    (tmp_path / "broken.png").write_bytes(b"not a picture")
    labelme(tmp_path / "twice.json")
    labelme(tmp_path / "typo.json", ("snad", "point", [[1, 1]]))
    labelme(tmp_path / "sliver.json", ("sand", "polygon", [[1, 1], [5, 5]]))
    labelme(tmp_path / "resized.json", imageWidth=160)
    (tmp_path / "cut.json").write_text('{"shapes": [')
    (tmp_path / "foreign.json").write_text("[]")
    (tmp_path / "nadir.csv").write_text("small,up")
    with pytest.raises(ValueError) as error:
        find_examples(tmp_path, NAMES)
    for fault in (
        "unlabelled.png: no unlabelled.json or masks/unlabelled.png",
        "orphan.png: no image is named orphan",
        "small.png: it has 80 x 50 pixels, and the image 80 x 60",
        "seven.png: unknown values [5, 6, 7]",
        "colour.png: it is in colour",
        "broken.png: it cannot be read",
        "twice.png has the same name",
        "typo.json: unknown labels ['snad']",
        "sliver.json: a polygon of 2 points",
        "resized.json: it is for 160 x 60",
        "cut.json: it is not valid JSON",
        "foreign.json: it is not a LabelMe file",
        "nadir.csv: no line NAME,left or NAME,right for broken, colour",
    ):
        assert fault in str(error.value)


def test_a_black_and_white_mask_is_not_taken_for_one_class(tmp_path):
    add(tmp_path, "a", (MASK > 0) * np.uint8(255))
    with pytest.raises(ValueError, match="fewer than two classes"):
        unused_classes(find_examples(tmp_path, NAMES))
    add(tmp_path, "b", MASK // 2)
    assert unused_classes(find_examples(tmp_path, NAMES)) == ["récif"]


@pytest.mark.parametrize("seed", range(4))
def test_folds_hold_each_image_out_once_and_keep_copies_together(tmp_path, seed):
    images = [add(tmp_path, f"image{number}", seed=number) for number in range(9)]
    cv2.imwrite(str(tmp_path / "copy.png"), np.roll(images[0], 10, axis=0)[::-1] // 2)
    shutil.copy(tmp_path / "masks/image0.png", tmp_path / "masks/copy.png")
    examples = find_examples(tmp_path, NAMES)
    runs = plan_runs(examples, 5, "each", seed)
    assert sorted(image.name for _, held_out in runs.values() for image in held_out) == [e.name for e in examples]
    for learnt, held_out in runs.values():
        assert set(learnt) == set(examples) - set(held_out)
        assert len({"copy", "image0"} & {image.name for image in held_out}) != 1
    few, held_out = plan_runs(examples, 5, "3", seed, most=4)["fold-3"]
    assert len(few) == 4 and set(few) < set(runs["fold-3"][0]) and held_out == runs["fold-3"][1]


def test_scores_against_a_worked_example():
    mask = np.array([[0, 0, 1, 1, 1, 2, IGNORE]], np.uint8)
    confusion = Confusion.of(mask, np.array([[0, 1, 1, 1, 0, 2, 3]], np.uint8), 4)
    assert confusion.accuracy == pytest.approx(4 / 6)
    np.testing.assert_allclose(confusion.iou, [1 / 3, 2 / 4, 1, np.nan])
    assert confusion.miou == pytest.approx((1 / 3 + 2 / 4 + 1) / 3)
    assert confusion.marked_miou == pytest.approx((2 / 3 + 1) / 2)


def test_a_class_list_that_forgets_the_background_is_noticed(tmp_path):
    add(tmp_path, "a", mask=None)
    labelme(tmp_path / "a.json", ("sand", "rectangle", [[0, 0], [19, 59]]))
    (tmp_path / "scores.json").write_text("{}")  # From `evaluate --out` into this folder.
    assert absorbed_share(find_examples(tmp_path, ("sand", "rock"))) == 0.75
    assert absorbed_share(find_examples(tmp_path, ("mud", "sand"))) == 0
