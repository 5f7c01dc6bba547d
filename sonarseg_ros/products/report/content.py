"""What the report's scripts are given, as JSON."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import sqrt
from typing import Any
from urllib.parse import quote

import numpy as np

from sonarseg_ros.core.types import Contact, Side
from sonarseg_ros.products import tiles
from sonarseg_ros.products.contacts import COLUMNS
from sonarseg_ros.products.merging import Merged
from sonarseg_ros.products.mosaic.footprints import LOCAL
from sonarseg_ros.products.pictures import data_url
from sonarseg_ros.products.report.chart import Chart, Spot
from sonarseg_ros.products.results import LineResults, Sighting
from sonarseg_ros.products.review import Box
from sonarseg_ros.products.tables import number
from sonarseg_ros.products.unsearched import cause_of

Json = dict[str, Any]
MOST_PICTURES = 10_000
"""Within the page, for the best sightings. The others are shown from the tiles alone."""
_NODE_PINGS, _MOST_NODES = 16, 60_000


def spot_of(contact: Contact) -> Spot:
    return *contact.position[:2], contact.lat, contact.lon


def content(objects: Sequence[Merged], lines: Sequence[LineResults]) -> Json:
    charts = list({id(line.chart): line.chart for line in lines if line.chart}.values())
    chart_numbers = {id(chart): index for index, chart in enumerate(charts)}
    line_numbers = {line.name: index for index, line in enumerate(lines)}
    records = [merged.record() for merged in objects]
    columns = list(records[0] if records else COLUMNS)
    by_score = sorted((one for line in lines for one in line.sightings), key=lambda one: -one.contact.score)
    pictured = set(map(id, by_score[:MOST_PICTURES]))
    spots = [(lines[line_numbers[merged.best.line]], spot_of(merged.object.contact)) for merged in objects]
    node_pings = max(_NODE_PINGS, sum(line.pings for line in lines) // _MOST_NODES)
    return {
        "tileRows": tiles.ROWS,
        "tileShrink": tiles.SHRINK,
        "columns": columns,
        "objects": [
            {
                "values": [record[column] for column in columns],
                "place": place,
                "best": list(map(id, merged.sightings)).index(id(merged.best)),
                "looks": [_look(one, line_numbers[one.line], id(one) in pictured) for one in merged.sightings],
            }
            for merged, record, place in zip(objects, records, _places(spots), strict=True)
        ],
        "lines": [_line(line, chart_numbers.get(id(line.chart)), node_pings) for line in lines],
        "charts": [_chart(chart) for chart in charts],
    }


def _places(spots: Sequence[tuple[LineResults, Spot]]) -> list[list[float] | None]:
    """Each on its line's chart."""
    places: list[list[float] | None] = [None] * len(spots)
    on_line = defaultdict(list)
    for index, (line, _) in enumerate(spots):
        on_line[line.name].append(index)
    for indices in on_line.values():
        if chart := spots[indices[0]][0].chart:
            for index, place in zip(indices, chart.places([spots[index][1] for index in indices]), strict=True):
                places[index] = place
    return places


def _look(sighting: Sighting, line: int, is_pictured: bool) -> Json:
    contact = sighting.contact
    return {
        "line": line,
        "side": contact.side.value,
        "box": Box.of(contact),
        "time": number(contact.time, 3),
        "altitude": number(sqrt(abs(contact.slant_range**2 - contact.ground_range**2)), 2),
        "spacing": number(contact.ping_spacing, 4),
        "picture": data_url("jpeg", sighting.picture if is_pictured else b""),
        "span": [number(size, 2) for size in contact.picture_span],
    }


def _chart(chart: Chart) -> Json:
    caption = f"Grid north is up, in EPSG:{chart.epsg}."
    return {
        "width": chart.width,
        "height": chart.height,
        "corner": [chart.west, chart.north],
        "pixel": chart.pixel,
        "sheets": chart.sheets,
        "graticule": chart.graticule(),
        "caption": "In the odometry's own metres, which are not tied to the Earth." if chart.epsg == LOCAL else caption,
    }


def _line(line: LineResults, chart: int | None, node_pings: int) -> Json:
    sides = {}
    for side in Side:
        if strips := [strip for strip in line.strips if strip.side is side]:
            sides[side.value] = {
                "pings": strips[-1].first_ping + strips[-1].pings,
                "scales": [[one.first_ping, one.scale.samples, *one.ranges] for one in strips],
                "track": list(_track(line, side, node_pings)),
            }
    ends = [spot for gap in line.gaps for spot in (gap.start_place, gap.end_place)]
    places = line.chart.places(ends) if line.chart else [None] * len(ends)
    return {
        "name": line.name,
        "recording": line.fingerprint,
        "tiles": quote(f"{line.folder}/{tiles.FOLDER}".lstrip("/")),
        "cells": line.cells,
        "sides": sides,
        "chart": chart,
        "gaps": [
            {
                "sides": [gap.side.value] if gap.side else [side.value for side in Side],
                "pings": [gap.first_ping, gap.last_ping + 1],
                "share": number(gap.share, 2),
                "cause": cause_of(gap),
                "ends": places[2 * index : 2 * index + 2],
            }
            for index, gap in enumerate(line.gaps)
        ],
    }


def _track(line: LineResults, side: Side, node_pings: int) -> Iterator[list[list[float]]]:
    """Unbroken runs of nodes. A node has its ping, x and y of nadir and of the far end, and the range to nadir."""
    for piece in line.pieces:
        if not (line.chart and piece.side is side):
            continue
        footprints, stride = piece.footprints(), piece.pings / piece.rows
        for place in (place for place in piece.places if (place.epsg == LOCAL) == (line.chart.epsg == LOCAL)):
            run = footprints[place.rows]
            edges = np.append(np.arange(0, len(run), max(round(node_pings / stride), 1)), len(run))
            ends = np.pad(run["ends"], ((1, 1), (0, 0), (0, 0)), "reflect", reflect_type="odd")
            points = line.chart.from_projected((ends[edges] + ends[edges + 1]) / 2, place.epsg).reshape(-1, 4)
            pings = piece.first_ping + (place.rows.start + edges) * stride
            nodes = np.column_stack([pings, points, run["height"][np.minimum(edges, len(run) - 1)]])
            if np.isfinite(nodes).all():
                yield nodes.round(2).tolist()
