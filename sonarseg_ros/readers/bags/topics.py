"""Which of a bag's topics carry the sonar and the navigation."""

import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from sonarseg_ros.core.types import Side
from sonarseg_ros.messages.navigation import FLOAT32, NAVIGATION_TYPES
from sonarseg_ros.messages.sonar import SONAR_TYPES
from sonarseg_ros.messages.tf import TF
from sonarseg_ros.readers.bags.decoding import Decode, find_decoder
from sonarseg_ros.readers.bags.storage import Topic
from sonarseg_ros.readers.rows import ReadOptions, RecordingError

_IMAGE = "sensor_msgs/msg/Image"
_OUR_IMAGES = ("/labels", "/classes")
_OUR_RANGES = ("altitude", "usable_range")
_NAMES = {"altitude": r"altitude|altimeter|\balt\b", "depth": r"/depth$"}
_SIDE_WORDS = {Side.PORT: {"port", "portside", "left"}, Side.STARBOARD: {"starboard", "stbd", "stb", "star", "right"}}
# Drivers' messages move between packages, so their own name tells them.
_DRIVER_TYPES = {name.rpartition("/")[2]: name for name in SONAR_TYPES if name != _IMAGE}
_OTHER_TYPES = {_IMAGE, TF}.union(*NAVIGATION_TYPES.values())


class Source(NamedTuple):
    topic: str
    type_name: str
    decode: Decode
    example: Any


class Choice(NamedTuple):
    sonar: dict[Side, Source]
    navigation: dict[str, Source]
    """By the node's name for the topic."""
    transforms: list[Source]


def choose_topics(topics: Mapping[str, Topic], options: ReadOptions, note: Callable[[str], None]) -> Choice:
    sources = {}
    for name, topic in sorted(topics.items()):
        its_type = topic.channel.type_name
        if type_name := its_type if its_type in _OTHER_TYPES else _DRIVER_TYPES.get(its_type.rpartition("/")[2]):
            if found := find_decoder(topic, type_name):
                sources[name] = Source(name, type_name, *found)
            else:
                note(f"the messages on {name} cannot be read as {type_name}")
    navigation: dict[str, Source] = {}
    for role, types in NAVIGATION_TYPES.items():
        fitting = [source for source in sources.values() if source.type_name in types]
        if given := getattr(options, f"{role}_topic"):
            navigation |= {} if given == "none" else {role: _named(fitting, given, role)}
        elif likely := _likely_for(role, [source for source in fitting if not _is_ours(source, topics)]):
            navigation[role] = _only(likely, role, " (or none)")
    transforms = [source for source in sources.values() if source.type_name == TF]
    sonars = [source for source in sources.values() if source.type_name in SONAR_TYPES]
    if not sonars:
        held = ", ".join(f"{name} ({topic.channel.type_name})" for name, topic in topics.items()) or "no message"
        raise RecordingError(f"the bag has no readable sonar topic; it holds {held}")
    given_sides = {side: given for side in Side if (given := getattr(options, f"{side.value}_topic"))}
    if not given_sides:
        located = bool(navigation.keys() & {"odom", "fix"} or transforms)
        return Choice(_sonars(sonars, options, located, note), navigation, transforms)
    chosen = {side: _named(sonars, given, side.value) for side, given in given_sides.items() if given != "none"}
    rest = [source for source in _likely(sonars) if source.topic not in [one.topic for one in chosen.values()]]
    for side in set(Side) - given_sides.keys():
        if fitting := [source for source in rest if _side(source) is side]:
            chosen[side] = _only(fitting, side.value, " (or none)")
    return Choice(chosen, navigation, transforms)


def _likely(sources: list[Source]) -> list[Source]:
    """An Image may be a camera's, or our own labels, so it counts only where there is no sonar message."""
    return [source for source in sources if source.type_name != _IMAGE] or [
        source
        for source in sources
        if re.match(r"mono|\w+C1$", source.example.encoding) and not source.topic.endswith(_OUR_IMAGES)
    ]


def _sonars(
    sources: list[Source], options: ReadOptions, located: bool, note: Callable[[str], None]
) -> dict[Side, Source]:
    likely = _likely(sources)
    by_side = {side: [source for source in likely if _side(source) is side] for side in Side}
    if any(by_side.values()) and (all(by_side.values()) or sum(map(len, by_side.values())) == len(likely)):
        return {side: _only(found, side.value) for side, found in by_side.items() if found}
    if len(likely) == 1:
        if _has_both_sides(likely[0], options):
            return {Side.STARBOARD: likely[0]}
        if not located:  # With no track, a wrong side misplaces nothing.
            note(f"{likely[0].topic} does not say its side and was taken as starboard; see --port-topic")
            return {Side.STARBOARD: likely[0]}
    names = ", ".join(source.topic for source in likely or sources)
    raise RecordingError(
        f"cannot tell the sonar's sides among {names}; name them with --port-topic and --starboard-topic"
    )


def _has_both_sides(source: Source, options: ReadOptions) -> bool:
    if source.type_name == _IMAGE:
        return {"auto": source.example.height > 1, "both": True, "one": False}[options.input.image_sides]
    return hasattr(source.example, "port_channel")


def _side(source: Source) -> Side | None:
    frame = getattr(getattr(source.example, "header", None), "frame_id", "")
    for text in source.topic, getattr(source.example, "side", ""), frame:
        words = {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", str(text))}
        if len(sides := [side for side in Side if words & _SIDE_WORDS[side]]) == 1:
            return sides[0]
    return None


def _is_ours(source: Source, topics: Mapping[str, Topic]) -> bool:
    """A bag of all topics holds the node's own. A contact's fix has its id for a frame, whatever its topic."""
    folder, _, name = source.topic.rpartition("/")
    beside_labels = f"{folder}/labels" in topics or f"{folder}/usable_range" in topics or "/sonarseg/" in source.topic
    frame = getattr(getattr(source.example, "header", None), "frame_id", "")
    return name == "contact_fix" or bool(re.fullmatch(r"\d{15}", frame)) or (name in _OUR_RANGES and beside_labels)


def _likely_for(role: str, sources: list[Source]) -> list[Source]:
    """A bare number or a pressure can be anything, so only its name makes it an altitude or a depth."""
    if role not in _NAMES:
        return sources
    named = [source for source in sources if re.search(_NAMES[role], source.topic.lower())]
    return named or [source for source in sources if source.type_name != FLOAT32 and role == "altitude"]


def _only(sources: list[Source], role: str, hint: str = "") -> Source:
    if len(sources) > 1:
        names = ", ".join(source.topic for source in sources)
        raise RecordingError(f"several topics could be {role}: {names}; name one with --{role}-topic{hint}")
    return sources[0]


def _named(sources: list[Source], name: str, role: str) -> Source:
    for source in sources:
        if source.topic.strip("/") == name.strip("/"):
            return source
    names = ", ".join(source.topic for source in sources) or "none"
    raise RecordingError(f"--{role}-topic {name} is no topic of a fitting type in the bag; those are: {names}")
