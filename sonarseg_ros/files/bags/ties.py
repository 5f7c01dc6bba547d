"""The tie to WGS 84 for a bag that begins under water, which a vehicle could not know in time."""

from collections.abc import Mapping
from contextlib import suppress
from math import inf

from sonarseg_ros.core.locate.geodesy import Datum
from sonarseg_ros.files.bags.records import Damage
from sonarseg_ros.files.bags.storage import Storage
from sonarseg_ros.files.bags.topics import Source
from sonarseg_ros.files.rows import ReadOptions
from sonarseg_ros.messages.navigation import NavigationFeed


def first_tie(storage: Storage, navigation: Mapping[str, Source], options: ReadOptions) -> Datum | None:
    """None if time jumps back before it, as the odometry may then be another."""
    if not navigation.keys() >= {"odom", "fix"}:
        return None
    sources = {navigation[role].topic: navigation[role] for role in ("odom", "fix")}
    rewinds: list[float] = []
    feed = NavigationFeed(options.navigation, before_rewind=rewinds.append)
    for item in storage.messages(set(sources)):
        if not isinstance(item, Damage):
            source, (_, received, data) = sources[item[0]], item[1]
            with suppress(Exception):  # The pass that reads the pings accounts for bad messages.
                feed.add(source.type_name, source.decode(data), received)
        if rewinds:
            return None
        if tie := feed.navigation.datum_at(-inf):
            return tie
    return None
