"""A topic's bytes as messages, by the bag's own definitions or else by ours."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, lru_cache, partial
from typing import Any

from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from sonarseg_ros.messages.typestore import make_typestore
from sonarseg_ros.readers.bags.records import Channel
from sonarseg_ros.readers.bags.storage import Topic

Decode = Callable[[bytes], Any]
_jazzy = cache(make_typestore)


def find_decoder(topic: Topic, our_type: str) -> tuple[Decode, Any] | None:
    """The decoder that reads one of the topic's first messages, and that message."""
    for decode in _decoders(topic.channel, our_type):
        for example in topic.examples:
            with suppress(Exception):  # rosbags raises whatever its generated code runs into.
                return decode, decode(example)
    return None


@lru_cache(maxsize=32)
def _store_of(definition: str, type_name: str) -> Typestore:
    store = get_typestore(Stores.EMPTY)
    store.register(get_types_from_msg(definition, type_name))
    return store


def _decoders(channel: Channel, our_type: str) -> Iterator[Decode]:
    if channel.definition:
        with suppress(Exception):
            store = _store_of(channel.definition, channel.type_name)
            yield partial(
                store.deserialize_ros1 if channel.is_ros1 else store.deserialize_cdr, typename=channel.type_name
            )
    if not channel.is_ros1:
        yield partial(_jazzy().deserialize_cdr, typename=our_type)
        yield partial(get_typestore(Stores.ROS2_HUMBLE).deserialize_cdr, typename=our_type)  # Its Range is shorter.
