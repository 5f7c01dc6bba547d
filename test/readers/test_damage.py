"""Files cut and corrupted at random places give results or one clear error, in bounded memory."""

import tracemalloc

import cv2
import numpy as np
import pytest
from bag_maker import mcap_file, messages, ros1_bag, ros2_bag
from hypothesis import given, settings
from hypothesis import strategies as st
from reading import Read
from xtf_maker import echoes, file_header, other_packet, plain_packets

from sonarseg_ros.cli import main

LEFT, RIGHT = echoes(pings=80, samples=100)
HEADER = file_header()
PACKETS = [
    part + other_packet()
    for part in plain_packets(
        LEFT, RIGHT, lambda index: {"SensorYcoordinate": 48 + index * 1e-6, "SensorXcoordinate": 7, "SensorHeading": 2}
    )
]
BOTH = np.hstack([LEFT[:, ::-1], RIGHT])
MAKERS = {
    "a.xtf": lambda path: path.write_bytes(HEADER + b"".join(PACKETS)),
    "a.mcap": lambda path: mcap_file(path, messages()[:150], chunk_size=20_000),
    "b.mcap": lambda path: (ros2_bag(path.with_suffix(""), messages()[:150], "MCAP") / path.name).rename(path),
    "a.db3": lambda path: (ros2_bag(path.with_suffix(""), messages()[:150]) / path.name).rename(path),
    "a.bag": ros1_bag,
    "a.npy": lambda path: np.save(path, BOTH.astype("f4")),
    "a.npz": lambda path: np.savez_compressed(path, port=LEFT, time=np.arange(80), range_m=np.full(80, 30)),
    **dict.fromkeys(("a.png", "a.jpg", "a.tif"), lambda path: cv2.imwrite(str(path), BOTH.astype("u1"))),
}


def damaged(content, seed):
    """And the first and last byte that may differ."""
    random = np.random.default_rng(seed)
    # Half of the blows fall near the start, where the headers are.
    at = int(random.integers(min(len(content), random.choice([2000, len(content)]))))
    size = int(random.choice([1, 4, 64, 3000]))
    kind = random.integers(6)
    if kind == 0:
        return content[:at], at, len(content)
    filling = [random.bytes(size), bytes(size), b"\xff" * size, b"", random.bytes(2 * size)][kind - 1]
    return content[:at] + filling + content[at + size :], at, at + size - 1


@pytest.mark.parametrize("name", MAKERS)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_process_never_crashes_or_takes_much_memory(tmp_path, capfd, name):
    path = tmp_path / name
    MAKERS[name](path)
    whole = path.read_bytes()
    arguments = ["process", str(path), "--out", str(tmp_path / "out"), "--overwrite"]
    assert main(arguments) == 0

    @given(st.integers(0, 2**32))
    @settings(max_examples=8, derandomize=True, deadline=None, database=None)
    def check(seed):
        path.write_bytes(damaged(whole, seed)[0])
        capfd.readouterr()
        tracemalloc.start()
        try:
            status, peak = main(arguments), tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
        lines = capfd.readouterr().err.splitlines()
        assert all(line.startswith("sonarseg: ") and "unexpected" not in line for line in lines), lines
        assert (status, len(lines)) == (1, 1) or status == 0
        assert peak < 150e6

    check()


@given(st.integers(0, 2**32))
@settings(max_examples=300, derandomize=True, deadline=None, database=None)
def test_every_untouched_xtf_ping_comes_through(tmp_path_factory, seed):
    body, first, last = damaged(b"".join(PACKETS), seed)
    path = tmp_path_factory.getbasetemp() / "damaged.xtf"
    path.write_bytes(HEADER + body)
    size = len(PACKETS[0])
    untouched = [index for index in range(len(RIGHT)) if (index + 1) * size <= first or index * size > last]
    read = [ping.samples.astype(float).tobytes() for ping in Read(path).starboard]  # A damaged weight makes floats.
    assert {RIGHT[index].astype(float).tobytes() for index in untouched} <= set(read) and len(read) <= len(RIGHT)
