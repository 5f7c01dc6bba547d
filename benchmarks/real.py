"""Score a segmenter on real data, in the folder that SONARSEG_DATA names. docs/accuracy.md lists the sets."""

import argparse
import csv
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

import sonarseg_ros
from benchmarks import yardstick
from benchmarks.scoring import confusion, iou
from sonarseg_ros.core.types import Label, Side

Segmenter = Callable[..., Any]
"""Called as `sonarseg_ros.segment` is; its result has `labels` and `contacts`."""

# Model-labelled places in the Scotsman recording, as pings and samples.
WRECK = np.s_[165:401, 150:571]
WRECK_SHADOW = np.s_[240:331, 445:486]
SMALL_OBJECTS_TO_PORT = ((241, 895), (277, 615), (257, 457), (303, 243), (340, 222), (356, 303), (313, 955))
LAST_BARE_PING = 155
_TERRAIN_UNMARKED, _TERRAIN_WATER, _TERRAIN_SHADOW = 0, 2, 4


@dataclass(frozen=True, eq=False)
class HeldOut:
    """The shipped segmenter, and for each picture that trained it, one that did not learn from that picture."""

    shipped: Segmenter
    by_name: Mapping[str, Segmenter]

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return self.shipped(*arguments, **options)


def segmenter_for(segment: Segmenter, name: str) -> Segmenter:
    return segment.by_name[name] if isinstance(segment, HeldOut) else segment


def data_folder() -> Path:
    folder = Path(os.environ.get("SONARSEG_DATA", ""))
    if not (folder / "effigy").is_dir():
        raise SystemExit("SONARSEG_DATA must name the folder of real data; docs/accuracy.md says what it holds")
    return folder


def read(path: Path, mirrored: bool = False) -> np.ndarray:
    image = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
    return np.ascontiguousarray(image[:, ::-1]) if mirrored else image


def covers(contact: Any, mask: np.ndarray, largest: float = 0.25) -> bool:
    """Whether the contact's box holds half of the object without swallowing more than this share of the image."""
    box = mask[contact.first_ping : contact.last_ping + 1, contact.first_sample : contact.last_sample + 1]
    return bool(box.sum() >= mask.sum() / 2 and box.size <= largest * mask.size)


def surroundings(mask: np.ndarray) -> np.ndarray:
    """The mask and all within 24 samples of it."""
    return cv2.dilate(mask.view(np.uint8), np.ones((49, 49), np.uint8)) > 0


def effigy_tiles(data: Path) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Each tile's name, picture from near to far, and mask. Slivers of under 150 samples are left out."""
    for path in sorted((data / "effigy/images").iterdir()):
        mirrored = path.name.startswith("left")
        mask = read(data / "effigy/masks" / path.name, mirrored) > 127
        if mask.sum() >= 150:
            yield path.stem, read(path, mirrored), mask


def effigy(segment: Segmenter, data: Path, wanted: Callable[[str], bool] = bool) -> dict[str, float]:
    """A body-sized target in a river. The IoU is taken in its surroundings, as tiles hold other objects."""
    found, others, shared, either = [], [], 0, 0
    for name, image, mask in (tile for tile in effigy_tiles(data) if wanted(tile[0])):
        result = segmenter_for(segment, name)(image, nadir=False)
        hit = any(covers(contact, mask) for contact in result.contacts)
        found.append(hit)
        others.append(len(result.contacts) - hit)
        bright = (result.labels == Label.HIGHLIGHT) & surroundings(mask)
        shared, either = shared + (bright & mask).sum(), either + (bright | mask).sum()
    return {"found": np.mean(found), "other_contacts": np.mean(others), "highlight_iou": shared / either}


def seafloor(segment: Segmenter, data: Path, part: slice = slice(None)) -> dict[str, float]:
    """Sand, gravel, ripples and some rock, with nothing man-made."""
    results = [segment(read(path), nadir=False) for path in sorted((data / "seafloor").iterdir())[part]]
    labelled = [np.isin(result.labels, (Label.HIGHLIGHT, Label.SHADOW)).mean() for result in results]
    return {"quiet_crops": np.mean([not result.contacts for result in results]), "labelled_share": np.mean(labelled)}


def terrain_pairs(data: Path, part: slice = slice(None)) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    with (data / "terrain/nadir.csv").open() as table:
        for row in list(csv.DictReader(table))[part]:
            name, mirrored = row["name"], row["nadir"] == "right"
            image = read(data / f"terrain/images/{name}.jpg", mirrored)
            yield image, read(data / f"terrain/masks/{name}.png", mirrored)


def terrain(segment: Segmenter, data: Path, part: slice = slice(None)) -> dict[str, float]:
    """Water column and large shadows in steep terrain, without the CNN. Unmarked areas are left out."""
    counts = sum(confusion(mask, segment(image).labels) for image, mask in terrain_pairs(data, part))
    counts[_TERRAIN_UNMARKED] = 0
    return {
        "water_iou": iou(counts, _TERRAIN_WATER, Label.WATER),
        "shadow_iou": iou(counts, _TERRAIN_SHADOW, Label.SHADOW),
    }


def _both_sides(segment: Segmenter, path: Path) -> list[Any]:
    with np.load(path) as recording:
        return [segment(recording[side.value]) for side in (Side.PORT, Side.STARBOARD)]


def _marks(contact: Any, ping: int, sample: int) -> bool:
    """Whether this is a small contact within 3 pings and 10 samples of the point."""
    return bool(
        contact.first_ping - 3 <= ping <= contact.last_ping + 3
        and contact.first_sample - 10 <= sample <= contact.last_sample + 10
        and contact.last_ping - contact.first_ping < 60
    )


def scotsman(segment: Segmenter, data: Path) -> dict[str, float]:
    """A wreck and seven small objects after a dive over bare seabed, from the samples alone."""
    port, starboard = _both_sides(segment, data / "recordings/scotsman-iver2.npz")
    contacts = [*port.contacts, *starboard.contacts]
    wreck = np.zeros(starboard.labels.shape, bool)
    wreck[WRECK] = True
    on_wreck = [contact for contact in starboard.contacts if covers(contact, wreck, largest=0.6)]
    best_other = max((c.score for c in contacts if not any(c is part for part in on_wreck)), default=0)
    return {
        "wreck_is_top": float(any(contact.score > best_other for contact in on_wreck)),
        "wreck_shadow": np.mean(starboard.labels[WRECK_SHADOW] == Label.SHADOW),
        "small_objects": sum(any(_marks(c, *place) for c in port.contacts) for place in SMALL_OBJECTS_TO_PORT),
        "bare_contacts": sum(bool(contact.first_ping <= LAST_BARE_PING) for contact in contacts),
    }


def noise(segment: Segmenter, data: Path) -> dict[str, float]:
    """A recording with no seabed in it."""
    return {"contacts": sum(len(side.contacts) for side in _both_sides(segment, data / "recordings/noise-only.npz"))}


SCORERS = {scorer.__name__: scorer for scorer in (effigy, seafloor, terrain, scotsman, noise)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", nargs="+", choices=SCORERS, default=list(SCORERS))
    parser.add_argument("--yardstick", action="store_true", help="score the method as published instead")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    segment = yardstick.detect if arguments.yardstick else sonarseg_ros.segment
    for name in arguments.sets:
        print(name, *(f"{key}={value:.3f}" for key, value in SCORERS[name](segment, data_folder()).items()))


if __name__ == "__main__":
    main()
