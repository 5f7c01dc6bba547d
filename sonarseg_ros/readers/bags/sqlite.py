"""rosbag2's SQLite storage."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import BinaryIO

from sonarseg_ros.readers.bags.records import Channel, Damage, Item, Message
from sonarseg_ros.readers.bags.sqlite_pages import table_rows

# Python raises the last two where SQLite reports a corrupt schema or a corrupt length.
_ERRORS = (sqlite3.DatabaseError, UnicodeDecodeError, MemoryError)


def read_sqlite(file: BinaryIO, size: int) -> Iterator[Item]:
    with closing(sqlite3.connect(f"{Path(file.name).resolve().as_uri()}?immutable=1", uri=True)) as database:
        database.text_factory = lambda text: text.decode(errors="replace")
        channels, is_whole = [], False
        with suppress(*_ERRORS):
            channels = _channels(database)
            is_whole = database.execute("PRAGMA quick_check(1)").fetchone() == ("ok",)
            is_whole &= size % database.execute("PRAGMA page_size").fetchone()[0] == 0
            rows = database.execute("SELECT NULL, topic_id, timestamp, data FROM messages ORDER BY id")
            if is_whole:
                yield from channels
                yield from filter(None, map(_message, rows))
                return
    yield from channels
    # SQLite finds rows through inner pages, which are written late, so a cut can hide all the rows before it.
    for row in table_rows(file, size):
        if message := _message(row):
            yield message
        elif not channels and len(row) > 3 and row[3] == "cdr" and isinstance(row[1], str):
            yield Channel(row[0], row[1], str(row[2]), "")
    yield Damage("the database is cut off or corrupt, so only its intact pages were read")


def _channels(database: sqlite3.Connection) -> list[Channel]:
    database.execute("PRAGMA writable_schema = ON")  # Opens a file that is shorter than its header says.
    definitions = {}
    with suppress(sqlite3.DatabaseError):  # Bags before Iron have none.
        query = "SELECT topic_type, encoded_message_definition FROM message_definitions WHERE encoding = 'ros2msg'"
        definitions = dict(database.execute(query))
    topics = database.execute("SELECT id, name, type FROM topics WHERE serialization_format = 'cdr'")
    return [Channel(key, str(name), str(kind), str(definitions.get(kind, ""))) for key, name, kind in topics]


def _message(row: tuple) -> Message | None:
    if tuple(map(type, row[1:])) != (int, int, bytes):
        return None
    return Message(row[1], row[2] / 1e9, row[3])
