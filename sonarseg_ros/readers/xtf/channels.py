"""Where each channel's samples lie within sonar packets."""

from typing import NamedTuple

import numpy as np

from sonarseg_ros.readers.xtf.layout import CHANNEL_HEADER, PING_HEADER
from sonarseg_ros.readers.xtf.packets import gather


class Echoes(NamedTuple):
    """One entry for each channel of each packet."""

    packet: np.ndarray
    channel: np.ndarray
    """The index of the channel's description in the file header."""
    start: np.ndarray
    sample_count: np.ndarray
    header_bytes: np.ndarray
    """Indexing these is far quicker than indexing the structures."""

    @property
    def header(self) -> np.ndarray:
        return self.header_bytes.view(CHANNEL_HEADER)[:, 0]

    def where(self, chosen: np.ndarray | slice) -> "Echoes":
        return Echoes(*(column[chosen] for column in self))


def find_echoes(
    piece: bytearray, offsets: np.ndarray, pings: np.ndarray, infos: np.ndarray
) -> tuple[Echoes, np.ndarray]:
    """The echoes in file order, and for each packet whether its channels fit in it."""
    by_number, fits, as_listed = _walk(piece, offsets, pings, infos, by_place=False)
    if fits.all() and not as_listed.any():
        return by_number, fits
    # Some writers leave every channel number zero, or number the descriptions in an order of their own.
    by_place, fits_by_place, _ = _walk(piece, offsets, pings, infos, by_place=True)
    placed = fits_by_place & (as_listed | ~fits) & _numbered_alike(by_place, len(offsets))
    parts = by_number.where((fits & ~placed)[by_number.packet]), by_place.where(placed[by_place.packet])
    both = Echoes(*map(np.concatenate, zip(*parts, strict=True)))
    return both.where(np.argsort(both.start)), fits | placed


def _numbered_alike(echoes: Echoes, packets: int) -> np.ndarray:
    """False where a channel number is garbage, which no writer's habit explains."""
    return np.bincount(echoes.packet, echoes.header["number"] > 255, packets) == 0


def _walk(
    piece: bytearray, offsets: np.ndarray, pings: np.ndarray, infos: np.ndarray, by_place: bool
) -> tuple[Echoes, np.ndarray, np.ndarray]:
    at, ends = offsets + PING_HEADER.itemsize, offsets + pings["size"]
    fits = (pings["channels"] > 0) & (pings["channels"] <= len(infos))
    as_listed = np.full(len(offsets), (infos["number"] != np.arange(len(infos))).any())
    used = np.zeros((len(offsets), len(infos)), bool)
    parts = []
    for place in range(len(infos)):
        # A packet may announce channels that are switched off, and end after those that it holds.
        follows = (place < pings["channels"]) & (at + CHANNEL_HEADER.itemsize <= ends)
        fits &= follows | (place > 0)
        packet = np.flatnonzero(fits & follows)
        headers = gather(piece, at[packet], CHANNEL_HEADER)
        header = headers[:, 0]
        number = np.full(len(packet), place) if by_place else header["number"]
        channel = np.minimum(number, len(infos) - 1)
        start, sample_bytes = at[packet] + CHANNEL_HEADER.itemsize, infos["sample_bytes"][channel].astype(np.int64)
        # Old files give the count once, in the file header. An idle channel of a new file has no room for that many.
        old_count = infos["old_sample_count"][channel].astype(np.int64)
        is_old = (header["slant_range"] > 0) & (start + old_count * sample_bytes <= ends[packet])
        count = np.where((header["sample_count"] == 0) & is_old, old_count, header["sample_count"])
        at[packet] = start + count * sample_bytes
        fits[packet] = (number == channel) & ~used[packet, channel] & (at[packet] <= ends[packet])
        used[packet, channel] = True
        as_listed[packet] &= header["number"] == infos["number"][place]
        parts.append(Echoes(packet, channel, start, count, headers.view(np.uint8)))
    echoes = Echoes(*map(np.concatenate, zip(*parts, strict=True)))
    echoes = echoes.where(np.argsort(echoes.start))
    return echoes.where(fits[echoes.packet] & (echoes.sample_count > 0)), fits, as_listed
