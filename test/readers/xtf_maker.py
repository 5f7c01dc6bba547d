"""XTF files built from pyxtf's structures, so that the reader is held against another reading of the format."""

from datetime import datetime, timedelta

import numpy as np
import pyxtf

PORT, STARBOARD = 1, 2
START = datetime(2024, 2, 1, 23, 59, 50)
START_SECONDS = (START - datetime(1970, 1, 1)).total_seconds()


def filled(structure, **fields):
    for name, value in fields.items():
        assert hasattr(structure, name), name
        setattr(structure, name, value)
    return structure


def file_header(kinds=(PORT, STARBOARD), sample_bytes=2, nav_units=3, frequencies=None, numbers=None, **info):
    header = filled(pyxtf.XTFFileHeader(), NavUnits=nav_units, NumberOfSonarChannels=len(kinds))
    for index, kind in enumerate(kinds):
        filled(
            header.ChanInfo[index],
            TypeOfChannel=kind,
            SubChannelNumber=numbers[index] if numbers else index,
            BytesPerSample=sample_bytes,
            Frequency=frequencies[index] if frequencies else 0,
            **{"UniPolar": 1} | info,
        )
    return bytes(header)


def packet(seconds, channels, channel_fields=None, **fields):
    """`channels` are pairs of a channel number and its samples as stored."""
    body = b""
    for number, samples in channels:
        about = {"ChannelNumber": number, "NumSamples": len(samples), "SlantRange": 30.0} | (channel_fields or {})
        body += bytes(filled(pyxtf.XTFPingChanHeader(), **about)) + samples.tobytes()
    body += bytes(-len(body) % 64)
    time = START + timedelta(seconds=round(seconds, 2))
    clock = dict(zip(("Year", "Month", "Day", "Hour", "Minute", "Second"), time.timetuple(), strict=False))
    sizes = {"NumChansToFollow": len(channels), "NumBytesThisRecord": 256 + len(body)}
    return bytes(filled(pyxtf.XTFPingHeader(), HSeconds=time.microsecond // 10_000, **clock, **sizes, **fields)) + body


def other_packet(kind=3, size=64):
    return bytes(filled(pyxtf.XTFPacketStart(), HeaderType=kind, NumBytesThisRecord=size)).ljust(size, b"\0")


def echoes(pings=40, samples=200, dtype="u2", seed=0):
    """Port and starboard from near to far: dark water, then seabed that fades."""
    profile = np.where(np.arange(samples) < samples // 5, 0.05, np.linspace(1.3, 0.4, samples))
    speckle = np.random.default_rng(seed).rayleigh(40, (2, pings, samples))
    return np.minimum(speckle * profile + 1, 255).astype(dtype)


def plain_packets(port, starboard, fields=lambda index: {}):
    return [
        packet(index / 10, [(0, left[::-1]), (1, right)], **fields(index))
        for index, (left, right) in enumerate(zip(port, starboard, strict=True))
    ]
