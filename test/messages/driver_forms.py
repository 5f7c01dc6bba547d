"""One survey as each driver would send it, written from the drivers' sources and not from our adapters."""

import numpy as np

from sonarseg_ros.core.types import Side
from sonarseg_ros.messages.frames import quaternion_fields

RAW = "marine_acoustic_msgs/msg/RawSonarImage"
DTYPES = ["uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64", "float32", "float64"]


def header(nanoseconds, frame="sonar"):
    return {"stamp": {"sec": nanoseconds // 10**9, "nanosec": nanoseconds % 10**9}, "frame_id": frame}


def as_bytes(values, big_endian=False):
    return np.frombuffer(values.astype(values.dtype.newbyteorder(">" if big_endian else "<")).tobytes(), np.uint8)


def raw(samples, resolution=0.05, big_endian=False, **fields):
    """`samples` is one beam, or samples x beams."""
    image = {"dtype": DTYPES.index(samples.dtype.name), "is_bigendian": big_endian}
    image |= {"beam_count": samples.size // max(len(samples), 1), "data": as_bytes(samples, big_endian)}
    scale = {"ping_info": {"sound_speed": 1480.0}, "sample_rate": 740 / resolution} if resolution else {}
    return scale | {"samples_per_beam": len(samples)} | fields | {"image": image | fields.get("image", {})}


def omniscan(amplitude, resolution, field):
    decibels = 20 * np.log10(amplitude.astype(float))
    low, high = decibels.min(), decibels.max()
    counts = np.round((decibels - low) / (high - low) * 65535).astype(np.uint16)
    sizes = {"length_mm": round(1000 * resolution * len(counts)), "num_results": len(counts)}
    return sizes | {"min_pwr_db": low, "max_pwr_db": high, field: counts}


def smarc(port, starboard, resolution):
    duration = 2 * resolution * max(len(port), len(starboard)) / 1500
    return {"max_duration": duration, "port_channel": port, "starboard_channel": starboard}


def image(rows, encoding="mono8", big_endian=False):
    sizes = {"height": len(rows), "width": rows.shape[1], "step": rows.shape[1] * rows.itemsize}
    return sizes | {"encoding": encoding, "is_bigendian": int(big_endian), "data": as_bytes(rows, big_endian)}


def stonefish(samples, newest, height=24):
    rows = np.hstack([samples[Side.PORT][:, ::-1], samples[Side.STARBOARD]])[newest::-1][:height]
    return image(np.pad(rows, ((0, height - len(rows)), (0, 0))))


def transforms(time, *links):
    """A TFMessage from each link's parent, child, translation and Euler angles."""
    return {
        "transforms": [
            {
                "header": header(int(time * 1e9), parent),
                "child_frame_id": child,
                "transform": {
                    "translation": dict(zip("xyz", map(float, place), strict=True)),
                    "rotation": quaternion_fields(*angles),
                },
            }
            for parent, child, place, angles in links
        ]
    }
