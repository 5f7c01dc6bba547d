"""The node's book: it writes the log, and keeps what the dive has found so far for the vehicle to act on."""

from math import inf, isnan, nan

from sonarseg_ros.core.types import Contact, Side
from sonarseg_ros.files.contact_log import ContactLog
from sonarseg_ros.files.log_writer import LogWriter
from sonarseg_ros.messages.navigation import NavigationFeed
from sonarseg_ros.survey.overview import Overview
from sonarseg_ros.survey.records import Gap, Spot, Swath

_EPOCHS_KEPT = 2
"""Odometry that only sent zeros for a while comes back to the one before."""


class Keeper:
    def __init__(self, log: LogWriter, feed: NavigationFeed) -> None:
        self._log, self._feed = log, feed
        self._overviews: dict[float, Overview] = {}

    @property
    def overview(self) -> Overview:
        """In the odometry's present frame."""
        return self._overview(self._feed.navigation.epoch_at(self._feed.latest.get("odom", nan)))

    def resume(self, logs: list[ContactLog]) -> None:
        """Take up what was searched since the odometry last restarted."""
        for log in reversed(logs):
            epoch = log.swaths[-1].epoch if log.swaths else nan
            for swath in log.swaths:
                if swath.epoch == epoch or (isnan(epoch) and isnan(swath.epoch)):
                    self.overview.add(swath.quads)
            if not isnan(epoch):
                break

    def add_contact(self, contact: Contact) -> None:
        self._framed_log().add_contact(contact)

    def add_terrain(self, contact: Contact) -> None:
        self._log.add_terrain(contact)

    def add_gap(self, gap: Gap) -> None:
        self._log.add_gap(gap)

    def add_swath(self, swath: Swath) -> None:
        navigation, times = self._feed.navigation, swath.quads[:, 0].tolist()
        epochs = [navigation.epoch_at(time) for time in times]
        for epoch in dict.fromkeys(epochs):
            quads = swath.quads[[own == epoch for own in epochs]]
            self._log.add_swath(swath._replace(quads=quads, epoch=epoch if epoch > -inf else nan))
            self._overview(epoch).add(quads)

    def add_progress(self, side: Side, pings: int, spot: Spot) -> None:
        self._framed_log().add_progress(side, pings, spot)

    def _framed_log(self) -> LogWriter:
        self._log.frame = self._feed.frame_id or "odom"
        return self._log

    def _overview(self, epoch: float) -> Overview:
        self._overviews[epoch] = self._overviews.pop(epoch) if epoch in self._overviews else Overview()
        if len(self._overviews) > _EPOCHS_KEPT:
            del self._overviews[next(iter(self._overviews))]
        return self._overviews[epoch]
