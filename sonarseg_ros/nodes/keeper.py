"""The node's book: it writes the log, and keeps what the dive has found so far for the vehicle to act on."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import replace
from itertools import islice
from math import inf, isfinite, isnan, nan, radians

from sonarseg_ros.core.types import Contact, Side
from sonarseg_ros.messages.navigation import NavigationFeed
from sonarseg_ros.messages.results import CONTACTS_A_RUN
from sonarseg_ros.products.log.records import ContactLog
from sonarseg_ros.products.log.writer import LogWriter
from sonarseg_ros.survey.grid import Key, key_at
from sonarseg_ros.survey.modem import Sender
from sonarseg_ros.survey.objects import Limits, Object, Objects
from sonarseg_ros.survey.overview import Overview
from sonarseg_ros.survey.records import Gap, Spot, Swath

MOST_LISTED = 500
_EPOCHS_KEPT = 2
"""Odometry that only sent zeros for a while comes back to the one before."""
_GONE = "an odometry that has restarted since"


class Keeper:
    def __init__(self, log: LogWriter, feed: NavigationFeed, run: int) -> None:
        self.objects, self._sender = Objects(), Sender(run)
        self._log, self._feed = log, feed
        self._overviews: dict[float, Overview] = {}
        self._sighted: dict[tuple[Hashable, Key], list[Contact]] = defaultdict(list)

    @property
    def epoch(self) -> float:
        """Names the odometry's present frame."""
        return self._feed.navigation.epoch_at(self._feed.odometry_time)

    @property
    def overview(self) -> Overview:
        return self._overview(self.epoch)

    def listed(self, limits: Limits) -> list[Object]:
        return list(islice((found for found in self.objects if limits.admit(found.contact)), MOST_LISTED))

    def in_present_frame(self, objects: list[Object]) -> Iterator[Object]:
        """Those from before the odometry restarted come back once it is tied to the Earth again."""
        epoch, datum = self.epoch, self._feed.navigation.datum_at(self._feed.odometry_time)
        for found in objects:
            contact = found.contact
            if found.frame == epoch and isfinite(contact.position[0]):
                yield found
            elif datum and isfinite(contact.lat):
                x, y = map(float, datum.to_local(contact.lat, contact.lon))
                orientation = radians(90 - contact.bearing) - datum.turn
                yield found._replace(
                    contact=replace(contact, position=(x, y, contact.position[2]), orientation=orientation)
                )

    def next_packet(self, limits: Limits, size: int) -> bytes:
        epoch = self.epoch
        placed = [found for found in self.listed(limits) if found.frame == epoch or isfinite(found.contact.lat)]
        packet = self._sender.next_packet(placed, self.overview.grid.area, size)
        self._log.add("packet", {"counter": self._sender.counter, "hex": packet.hex()})
        return packet

    def clear(self) -> None:
        """Coverage goes too: an object that is found again must not lose rank for the passes before."""
        self._log.add("clear", {"objects": self.objects.counted})
        self.objects = Objects(counted=self.objects.counted)
        self._overviews.clear()
        self._sighted.clear()

    def resume(self, logs: list[ContactLog]) -> list[Contact]:
        """Take up the dive from its earlier logs. Returns the contacts that lie in the present frame."""
        self._sender = Sender(logs[0].run, max(log.packets for log in logs))
        logs = logs[max((index for index, log in enumerate(logs) if log.cleared), default=0) :]
        cleared, epoch = logs[0].cleared, self.epoch
        self.objects = Objects(counted=cleared.objects if cleared else 0)
        restarts = [log.swaths[-1].epoch for log in logs if log.swaths and not isnan(log.swaths[-1].epoch)]
        since, present = restarts[-1] if restarts else -inf, []
        self._sighted.clear()
        for log in logs:
            for contact in log.contacts[log.cleared.contacts if log.cleared else 0 :]:
                contact.picture = None
                self._sight(contact, epoch if contact.time >= since else _GONE)
                present += [contact] * (contact.time >= since)
        for log in logs:
            for swath in log.swaths[log.cleared.swaths if log.cleared else 0 :]:
                if swath.epoch == since or (isnan(swath.epoch) and swath.quads[0, 0] >= since):
                    self.overview.add(swath.quads)
        self._count_passes(epoch, set(self.overview.grid))
        return present

    def add_contact(self, contact: Contact) -> None:
        self._framed_log().add_contact(contact)
        self._sight(contact, self._feed.navigation.epoch_at(contact.time))

    def add_terrain(self, contact: Contact) -> None:
        self._log.add_terrain(contact)
        self.objects.refresh(_run_of(contact), contact.id)

    def add_gap(self, gap: Gap) -> None:
        self._log.add_gap(gap)

    def add_swath(self, swath: Swath) -> None:
        navigation, times = self._feed.navigation, swath.quads[:, 0].tolist()
        epochs = [navigation.epoch_at(time) for time in times]
        for epoch in dict.fromkeys(epochs):
            quads = swath.quads[[own == epoch for own in epochs]]
            self._log.add_swath(swath._replace(quads=quads, epoch=epoch if epoch > -inf else nan))
            self._count_passes(epoch, self._overview(epoch).add(quads))

    def add_progress(self, side: Side, pings: int, spot: Spot) -> None:
        self._framed_log().add_progress(side, pings, spot)

    def _sight(self, contact: Contact, frame: Hashable) -> None:
        if isfinite(sum(contact.position[:2])):
            self.objects.add(contact, _run_of(contact), frame)
            self._sighted[frame, key_at(*contact.position[:2])].append(contact)

    def _count_passes(self, epoch: float, tiles: set[Key]) -> None:
        grid = self._overview(epoch).grid
        for contact in (contact for tile in tiles for contact in self._sighted.get((epoch, tile), ())):
            self.objects.searched(_run_of(contact), contact.id, grid.passes_around(*contact.position[:2]))

    def _framed_log(self) -> LogWriter:
        self._log.frame = self._feed.result_frame
        return self._log

    def _overview(self, epoch: float) -> Overview:
        self._overviews[epoch] = self._overviews.pop(epoch) if epoch in self._overviews else Overview()
        if len(self._overviews) > _EPOCHS_KEPT:
            del self._overviews[next(iter(self._overviews))]
        return self._overviews[epoch]


def _run_of(contact: Contact) -> int:
    return contact.id // CONTACTS_A_RUN
