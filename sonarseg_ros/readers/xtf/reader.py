"""An XTF file as a stream of pings, in bounded memory."""

from collections.abc import Generator, Iterator
from contextlib import closing
from math import nan, radians
from pathlib import Path

import numpy as np

from sonarseg_ros.core.types import MAX_SAMPLES, Mount, Side
from sonarseg_ros.readers.navigation.mending import LONGEST_GAP
from sonarseg_ros.readers.navigation.track import Track
from sonarseg_ros.readers.pictures.profiles import first_return, likeness
from sonarseg_ros.readers.rows import Batch, ReadOptions, Recording, RecordingError, Skipped, alike_runs
from sonarseg_ros.readers.xtf import layout
from sonarseg_ros.readers.xtf.channels import Echoes, find_echoes
from sonarseg_ros.readers.xtf.fixes import are_projected, read_fixes, settle_layback
from sonarseg_ros.readers.xtf.frequencies import FrequencyChoice
from sonarseg_ros.readers.xtf.ground_range import has_water_column, to_slant_range
from sonarseg_ros.readers.xtf.navigation import NavigationPackets
from sonarseg_ros.readers.xtf.packets import gather, sonar_packets
from sonarseg_ros.readers.xtf.samples import Decoder, choose_decoder, weighted
from sonarseg_ros.survey.rows import Rows

_KINDS = {Side.PORT: layout.PORT, Side.STARBOARD: layout.STARBOARD}
_MOST_CHANNELS = 64
_FARTHEST_MOUNT, _GREATEST_YAW = 500.0, 30.0


class XtfRecording(Recording):
    def __init__(self, path: Path, options: ReadOptions) -> None:
        super().__init__(path, options)
        with path.open("rb") as file:
            head = file.read(layout.file_header_size(_MOST_CHANNELS))
        if len(head) < layout.file_header_size(0):
            raise RecordingError("it is too short to be an XTF file")
        header = np.frombuffer(head, layout.FILE_HEADER, 1)[0]
        count = max(6, int(header["sonar_channels"]) + int(header["bathymetry_channels"]))
        self._header_size = layout.file_header_size(count)
        if self._header_size > len(head):
            raise RecordingError("it is not an XTF file, or its header is damaged")
        infos = np.frombuffer(head, layout.CHANNEL_INFO, count, layout.FILE_HEADER.itemsize)
        kinds = np.where(np.isin(infos["sample_bytes"], (1, 2, 4)), infos["kind"], 0)
        self._channels = {side: np.flatnonzero(kinds == kind) for side, kind in _KINDS.items()}
        if not len(usable := np.concatenate(list(self._channels.values()))):
            raise RecordingError("it is not a side-scan XTF file: its header names no port or starboard channel")
        self._infos = infos[: max(usable.max() + 1, header["sonar_channels"])]
        self._says_degrees = header["nav_units"] == layout.DEGREES
        self._header = header
        self._by_ground: dict[int, bool] = {}
        self._decoders: dict[int, Decoder] = {}
        self._port_reversed = {"far-first": True, "near-first": False}.get(options.port_order)

    def batches(self) -> Iterator[Batch]:
        if self._port_reversed is None:
            self._port_reversed = not self._port_runs_outward()
            if not self._port_reversed:
                self.note("port seems to be stored from near to far; --port-order far-first overrules that")
        track = Track(self.note, self.options)
        if 0 < abs(latency := self._header["latency_ms"] / 1000) < LONGEST_GAP and not self.options.track:
            track.latency = latency
            self.note(f"the header's navigation latency of {latency:g} s was applied")
        return map(self._in_slant_range, track.follow(self._stretches(track)))

    def _in_slant_range(self, batch: Batch) -> Batch:
        for rows in batch:
            if self._infos[rows.source]["correction"] != layout.GROUND_RANGE:
                continue
            if rows.source not in self._by_ground:
                self._by_ground[rows.source] = not has_water_column(rows.samples)
            if not self._by_ground[rows.source]:
                self.note("the header says that ranges are ground ranges, but the pings show a water column")
            elif rows.resolution > 0 and (rows.altitudes > 0).any():
                self.note("ground ranges were put back to slant ranges, by the recorded altitude; samples count those")
                known = np.flatnonzero(rows.altitudes > 0)
                rows.altitudes = np.interp(np.arange(len(rows.altitudes)), known, rows.altitudes[known])
                to_slant_range(rows)
            else:
                self.note("ranges are ground ranges and there is no altitude, so there are no heights or positions")
                rows.resolution = nan
        return batch

    def _mount(self, channel: int) -> Mount | None:
        """From the antenna. Heights are left out, as depth and altitude are the sonar's own already."""
        info, header = self._infos[channel], self._header
        forward, starboard = (float(info[name]) - float(header[name]) for name in ("forward", "starboard"))
        yaw = float(info["yaw"]) if abs(info["yaw"]) < _GREATEST_YAW else 0.0  # Some writers give the side's bearing.
        if not (abs(forward) + abs(starboard) < _FARTHEST_MOUNT and (forward or starboard or yaw)):
            return None
        self.note("the header's offsets of the sonar were applied, unless `mounting` is set")
        return Mount(forward, -starboard, 0.0, -radians(yaw))

    def _stretches(self, track: Track) -> Generator[tuple[np.ndarray, Batch], None, None]:
        size = self.path.stat().st_size
        self.skipped.clear()
        projected, packets, pings_read = None, 0, 0
        choices = {
            side: FrequencyChoice(self._infos, channels, self.options.frequency, self.note)
            for side, channels in self._channels.items()
        }

        def on_damage(first: int, last: int, packets_before: int) -> None:
            what = f"the file is cut off: {last - first + 1} bytes at its end hold no whole ping"
            what = what if last == size - 1 else f"bytes {first} to {last} are corrupt"
            self.skipped.append(Skipped(pings_read + round((packets_before - packets) * share), what))

        navigation = NavigationPackets()
        share = 1.0  # pings a packet: files with two frequencies may give each its own packets
        with self.path.open("rb") as file:
            for piece, offsets in sonar_packets(file, self._header_size, size, on_damage, navigation.take):
                with np.errstate(invalid="ignore", over="ignore"):
                    pings = gather(piece, offsets, layout.PING_HEADER)[:, 0]
                    echoes, fits = find_echoes(piece, offsets, pings, self._infos)
                    fixes = read_fixes(pings, self.note)
                    if navigation.fill(fixes):
                        self.note("positions come from the navigation packets")
                    batch = self._batch(piece, pings, {side: choices[side].choose(echoes) for side in Side})
                    for rows in batch:
                        if rows.side is Side.PORT and self._port_reversed:
                            rows.samples = rows.samples[:, ::-1]
                    if projected is None:
                        projected = are_projected(fixes, self._says_degrees)
                        track.projected = bool(projected)
                    settle_layback(fixes, pings, track.projected, self.note)
                if not fits.all():
                    what = f"{np.sum(~fits)} sonar packets contradict their own size or the file's header"
                    self.skipped.append(Skipped(pings_read + int(fits.argmin()), what))
                read = max(sum(len(rows.order) for rows in batch if rows.side is side) for side in Side)
                packets, pings_read, share = packets + len(offsets), pings_read + read, read / len(offsets)
                self.progress = file.tell() / size
                yield fixes, batch

    def _batch(self, piece: bytearray, pings: np.ndarray, echoes: dict[Side, Echoes]) -> Batch:
        batch = []
        for side, own in echoes.items():
            if (too_long := own.sample_count > MAX_SAMPLES).any():
                self.note(f"pings of more than {MAX_SAMPLES} samples, which is the limit, were left out")
                own = own.where(~too_long)
            scales = _scales(own, pings["sound_speed"][own.packet], self.options.input.range or nan)
            by_ground = (self._infos["correction"][own.channel] == layout.GROUND_RANGE) & (
                own.header["ground_range"] > 0
            )
            by_ground &= np.array([self._by_ground.get(channel, True) for channel in range(len(self._infos))])[
                own.channel
            ]
            scales[by_ground, 0] = (own.header["ground_range"] / own.sample_count)[by_ground]
            # The count is split in two, so that one sample more or less is never taken for jitter.
            for run in alike_runs(np.column_stack([scales, own.channel, *np.divmod(own.sample_count, 256)])):
                part = own.where(run)
                resolution, first_range = scales[run.start].tolist()
                batch.append(Rows.bare(side, self._samples(piece, part), part.packet, resolution, first_range))
                batch[-1].mount, batch[-1].source = self._mount(int(part.channel[0])), int(part.channel[0])
        return batch

    def _samples(self, piece: bytearray, echoes: Echoes) -> np.ndarray:
        info = self._infos[channel := int(echoes.channel[0])]
        words = gather(piece, echoes.start, np.dtype(f"<u{info['sample_bytes']}"), int(echoes.sample_count[0]))
        if channel not in self._decoders and words.any():
            self._decoders[channel] = choose_decoder(info, words)
        return weighted(self._decoders[channel](words) if channel in self._decoders else words, echoes.header["weight"])

    def _port_runs_outward(self) -> bool:
        """Port is stored from far to near, but not by every writer. Open water shows neither way, so read on."""
        with closing(self._stretches(Track(self.note, self.options))) as stretches:
            for _, batch in stretches if len(self._channels[Side.PORT]) else ():
                port, starboard = ([rows for rows in batch if rows.side is side] for side in Side)
                longest = [max(side, key=lambda rows: len(rows.order)).samples for side in (port, starboard) if side]
                if port and (outward := _runs_outward(*longest)) is not None:
                    return outward
        return False


def _runs_outward(port: np.ndarray, starboard: np.ndarray | None = None) -> bool | None:
    """Whether port runs from near to far, by its likeness to starboard or else by its first return. None in doubt."""
    if starboard is None:
        # The end of zero padding, or a quay wall, is a sharp rise too.
        usual = first_return(port[:, ::-1])
        return False if usual >= 0.6 or not port[:, 0].any() else first_return(port) > 2 * max(usual, 0.25) or None
    as_stored, turned = likeness(port, starboard)
    return as_stored > turned if max(as_stored, turned) > max(0.7, min(as_stored, turned) + 0.3) else None


def _scales(echoes: Echoes, sound_speed: np.ndarray, given_range: float) -> np.ndarray:
    """For each echo, the range from one sample to the next and the range of the first."""
    # Writers give the speed of sound whole, halved or not at all.
    speed = np.where(sound_speed > 1000, sound_speed / 2, sound_speed).astype(float)
    speed = np.where((speed > 650) & (speed < 850), speed, 750)
    delay, duration, slant_range = (echoes.header[name].astype(float) for name in ("delay", "duration", "slant_range"))
    first = np.where((delay > 0) & (delay < 30), delay * speed, 0)
    by_duration = (duration > 0) & ((first > 0) | ~(slant_range > 0))
    span = np.where(by_duration, duration * speed, slant_range - first)
    span = np.where((span > 0.1) & (span < 50_000), span, given_range - first)
    return np.column_stack([span / echoes.sample_count, first])
