"""Looks ahead in a bag's navigation, as a vehicle cannot: for the first tie to WGS 84, and for a track in TF."""

from contextlib import suppress
from itertools import islice
from math import inf

from sonarseg_ros.core.locate.geodesy import Datum
from sonarseg_ros.messages.navigation import NavigationFeed
from sonarseg_ros.messages.tf import TF
from sonarseg_ros.readers.bags.records import Damage
from sonarseg_ros.readers.bags.storage import Storage
from sonarseg_ros.readers.bags.topics import Choice, Source
from sonarseg_ros.readers.rows import ReadOptions

_RUN = 300.0
"""Seconds of fixes from which north is learnt."""
_TRANSFORMS_TRIED = 500


def feed_message(feed: NavigationFeed, source: Source, role: str, message: object, received: float) -> None:
    if source.type_name == TF:
        feed.add_transforms(message, is_static=source.topic.endswith("_static"))
    else:
        feed.add(source.type_name, message, received, role)


def has_track(storage: Storage, choice: Choice, options: ReadOptions) -> bool:
    """Whether the bag's first transforms move the vehicle."""
    feed, sources = NavigationFeed(options.navigation), {source.topic: source for source in choice.transforms}
    for item in islice(storage.messages(set(sources)), _TRANSFORMS_TRIED) if sources else ():
        if not isinstance(item, Damage):
            with suppress(Exception):  # The pass that reads the pings accounts for bad messages.
                feed_message(feed, sources[item[0]], "", sources[item[0]].decode(item[1].data), 0)
    return "odom" in feed.latest


def first_tie(storage: Storage, choice: Choice, options: ReadOptions) -> Datum | None:
    """None if time jumps back before it, as the odometry may then be another."""
    if "fix" not in choice.navigation:
        return None
    roles = {source.topic: role for role, source in choice.navigation.items() if role in ("odom", "fix")}
    sources = {source.topic: source for source in (*choice.navigation.values(), *choice.transforms)}
    rewinds: list[float] = []
    feed = NavigationFeed(options.navigation, before_rewind=rewinds.append)
    feed.poses_from_tf, first = "odom" not in choice.navigation, None
    for item in storage.messages({*roles, *(source.topic for source in choice.transforms)}):
        if not isinstance(item, Damage):
            with suppress(Exception):
                source = sources[item[0]]
                feed_message(feed, source, roles.get(item[0], ""), source.decode(item[1].data), item[1].time)
        if rewinds or (first and feed.latest["odom"] > first.time + _RUN):
            break
        first = first or feed.navigation.datum_at(-inf)
    last = first and feed.navigation.datum_at(first.time + _RUN)
    return first._replace(turn=last.turn, turn_variance=last.turn_variance) if first and last else None
