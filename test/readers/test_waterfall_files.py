import struct
import zlib

import cv2
import numpy as np
import pytest
from matplotlib import colormaps
from PIL import Image
from reading import Read
from xtf_maker import echoes

from sonarseg_ros.messages.config import Input
from sonarseg_ros.readers.rows import RecordingError

LEFT, RIGHT = echoes(pings=300, dtype="u1")
BOTH = np.hstack([LEFT[:, ::-1], RIGHT])


def save(path, picture):
    np.save(path, picture) if path.suffix == ".npy" else cv2.imwrite(str(path), picture)
    return path


@pytest.mark.parametrize(
    ("name", "dtype"), [("a.png", "u1"), ("a.png", "u2"), ("a.tif", "u2"), ("a.tiff", "f4"), ("a.npy", ">f8")]
)
def test_layouts_are_recognised(tmp_path, name, dtype):
    assert Read(save(tmp_path / name, BOTH.astype(dtype))).holds(LEFT, RIGHT)
    assert Read(save(tmp_path / name, RIGHT.astype(dtype))).holds([], RIGHT)
    assert Read(save(tmp_path / name, LEFT[:, ::-1].astype(dtype))).holds(LEFT, [])


def test_options_overrule(tmp_path):
    result = Read(save(tmp_path / "a.png", BOTH), layout="starboard", newest_first=True, input=Input(range=100.0))
    assert result.holds([], BOTH[::-1]) and result.starboard[0].resolution == 0.25


@pytest.mark.parametrize("name", ["scotsman-iver2", "starfish-reef"])
def test_layouts_of_real_recordings(tmp_path, data, name):
    sides = np.load(data / f"recordings/{name}.npz")
    port, starboard = sides["port"], sides["starboard"]
    assert Read(save(tmp_path / "a.npy", np.hstack([port[:, ::-1], starboard]))).holds(port, starboard)
    for side in port, starboard:
        assert Read(save(tmp_path / "a.npy", side)).holds([], side)
        assert Read(save(tmp_path / "a.npy", side[:, ::-1])).holds(side, [])


@pytest.mark.parametrize(("suffix", "least"), [(".png", 0.98), (".jpg", 0.75)])
@pytest.mark.parametrize("name", ["jet", "turbo", "rainbow", "hot", "viridis", "autumn", "copper"])
def test_colour_maps_come_back_as_levels(tmp_path, name, suffix, least):
    result = Read(save(tmp_path / f"a{suffix}", colormaps[name](BOTH, bytes=True)[..., 2::-1]), layout="both")
    assert np.corrcoef(np.ravel([ping.samples for ping in result.starboard]), RIGHT.ravel())[0, 1] > least
    assert ("brightness" in result.notes) == (name in ("hot", "viridis", "autumn", "copper"))


@pytest.mark.parametrize("part", [np.s_[:, :], np.s_[:, 300:], np.s_[:, :300]])
@pytest.mark.parametrize("level", [120, 200])
def test_a_negative_is_told_by_its_bright_water_however_dark_it_is(tmp_path, part, level):
    side = np.random.default_rng(level).gamma(30, level / 30, (100, 300)) * np.where(np.arange(300) < 50, 0.05, 1)
    picture = np.hstack([side[:, ::-1], side]).clip(0, 255).astype(np.uint8)[part]
    assert "water column" in Read(save(tmp_path / "a.png", 255 - picture)).notes
    assert "water column" not in Read(save(tmp_path / "b.png", picture)).notes


def test_a_negative_is_suspected_and_can_be_read(tmp_path):
    assert "--negative" in Read(save(tmp_path / "a.png", 255 - BOTH)).notes
    assert Read(tmp_path / "a.png", negative=True).holds(LEFT, RIGHT)


def test_further_pages_are_named_and_a_turned_picture_is_refused(tmp_path):
    picture, exif = Image.fromarray(BOTH), Image.Exif()
    picture.save(tmp_path / "a.tif", save_all=True, append_images=[picture])
    assert "2 pages" in Read(tmp_path / "a.tif").notes
    exif[0x0112] = 3  # Orientation.
    picture.save(tmp_path / "a.jpg", exif=exif)
    with pytest.raises(RecordingError, match="EXIF"):
        Read(tmp_path / "a.jpg")


def test_a_palette_is_looked_up(tmp_path):
    picture = Image.fromarray(255 - BOTH)
    picture.putpalette(np.repeat(np.arange(255, -1, -1, dtype="u1"), 3).tobytes())
    picture.save(tmp_path / "a.png")
    assert Read(tmp_path / "a.png").holds(LEFT, RIGHT)


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.npy"])
def test_a_cut_picture_gives_its_first_rows(tmp_path, name):
    path = save(tmp_path / name, BOTH)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    result = Read(path)
    assert 170 <= len(result.port) <= 205 and result.skipped
    assert np.abs(np.array([ping.samples for ping in result.starboard], int) - RIGHT[: len(result.port)]).mean() < 3


def test_a_picture_past_the_limit_is_refused_from_its_header(tmp_path):
    content = bytearray(save(tmp_path / "a.png", BOTH).read_bytes())
    content[16:24] = struct.pack(">II", 60_000, 60_000)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    (tmp_path / "a.png").write_bytes(content)
    with pytest.raises(RecordingError, match=r"60000 x 60000.*limit"):
        Read(tmp_path / "a.png")


def test_arrays_stored_by_columns(tmp_path):
    assert Read(save(tmp_path / "a.npy", np.asfortranarray(BOTH))).holds(LEFT, RIGHT)


@pytest.mark.parametrize(
    ("array", "cause"), [(np.array([[{}]]), "object"), (np.zeros(5), "shape"), (BOTH * 1j, "complex")]
)
def test_unfit_arrays_are_refused(tmp_path, array, cause):
    np.savez(tmp_path / "a.npz", port=array)
    for path in save(tmp_path / "a.npy", array), tmp_path / "a.npz":
        with pytest.raises(RecordingError, match=cause):
            Read(path)


def test_npz_carries_what_the_xtf_does(data):
    ours, theirs = (Read(data / f"recordings/scotsman-iver2.{suffix}") for suffix in ("npz", "xtf"))
    assert ours.holds(*([ping.samples for ping in side] for side in (theirs.port, theirs.starboard)))
    assert ours.places() == pytest.approx(theirs.places(), abs=1e-9)
    assert (ours.port[9].resolution, ours.port[9].altitude) == (theirs.port[9].resolution, theirs.port[9].altitude)
