"""Which channel to read, where a side has several."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from sonarseg_ros.readers.xtf.channels import Echoes

_LONGEST_ABSENCE = 8  # In pings of another frequency: two need not ping at the same rate.


class FrequencyChoice:
    """The wanted frequency of one side, and another where the operator had switched that one off."""

    def __init__(self, infos: np.ndarray, channels: np.ndarray, wanted: str, note: Callable[[str], None]) -> None:
        self._infos, self._channels, self._wanted, self._note = infos, channels.tolist(), wanted, note
        self._frequencies: dict[int, float] = {}
        self._alone_for: Counter[int] = Counter()
        self._used: set[int] = set()

    def choose(self, echoes: Echoes) -> Echoes:
        held = {channel: echoes.channel == channel for channel in self._channels}
        # Only those that carry data count, as headers also list channels that were never on.
        for channel, mine in held.items():
            if channel not in self._frequencies and mine.any():
                listed = float(self._infos["frequency"][channel])
                self._frequencies[channel] = listed if listed > 0 else echoes.header["frequency"][mine][0]
        ranked = sorted(self._frequencies, key=lambda channel: (self._frequencies[channel], channel))
        chosen = np.zeros(len(echoes.channel), bool)
        for rank, channel in enumerate(ranked[::-1] if self._wanted == "high" else ranked):
            mine, absence = held[channel], np.cumsum(chosen)
            lengths = np.bincount(absence[mine], minlength=chosen.sum() + 1)
            if len(lengths) > 2 and not lengths[-1 - _LONGEST_ABSENCE : -1].any():
                lengths[-1] += _LONGEST_ABSENCE  # They were not taking turns, so this absence will last.
            lengths[0] += self._alone_for[channel]
            self._alone_for[channel] = lengths[-1]
            if rank:
                mine = mine & (lengths[absence] > _LONGEST_ABSENCE)
            chosen |= mine
            self._used |= {channel} if mine.any() else set()
        if len(ranked) > 1:
            other = "low" if self._wanted == "high" else "high"
            self._note(
                f"of {len(ranked)} frequencies the {self._wanted} one was read; --frequency {other} reads the other"
            )
        if len(self._used) > 1:
            self._note(f"where the {self._wanted} frequency is missing, another was read")
        return echoes.where(chosen)
