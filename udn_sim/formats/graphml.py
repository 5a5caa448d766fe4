"""Street graphs as OSMnx saves them: GraphML in which every attribute is a string."""

import math
import re
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import shapely

from udn_sim.errors import InputError
from udn_sim.formats.crs import to_degrees
from udn_sim.formats.map_features import UNUSABLE, Features, is_usable
from udn_sim.formats.xml_stream import parse_xml, parser_with

Point = tuple[float, float]
# networkx checks little, so a misplaced element can surface as nearly anything. XML's ParseError is a SyntaxError.
_NOT_GRAPHML = (
    nx.NetworkXError,
    shapely.errors.ShapelyError,
    SyntaxError,
    LookupError,
    TypeError,
    ValueError,
    AttributeError,
    OverflowError,
    RecursionError,
)


def read_graphml(path: Path) -> Features:
    parse_xml(path, parser_with())
    found = Features()
    pieces: list[tuple[Point, Point]] = []
    try:
        graph = nx.read_graphml(path, force_multigraph=True)
        places = {node: (float(at["x"]), float(at["y"])) for node, at in graph.nodes(data=True) if {"x", "y"} <= {*at}}
        for start, end, tags in graph.edges(data=True):
            if start not in places or end not in places:
                found.skipped["edges at a node without x and y"] += 1
            elif not _is_usable(tags):
                found.skipped[UNUSABLE] += 1
            else:
                pieces += pairwise([places[start], *_bends(tags.get("geometry"), places[start]), places[end]])
    except _NOT_GRAPHML as error:
        raise InputError(f"{path}: not GraphML as OSMnx saves it ({str(error)[:200]})") from None
    if not places:
        raise InputError(f"{path}: no node has the attributes x and y, as OSMnx saves them")
    if "crs" not in graph.graph:
        raise InputError(f"{path}: the graph has no crs attribute, so x and y could be degrees or metres")
    found.pieces = to_degrees(path, np.reshape(pieces, (-1, 2)), str(graph.graph["crs"])).reshape(-1, 2, 2)
    return found


def _is_usable(tags: Mapping[str, Any]) -> bool:
    """An edge merged from several ways lists their values, "['yes', 'no']", and needs all of them to be usable."""
    return all(
        is_usable({key: value})
        for key, text in tags.items()
        for value in (re.findall(r"'([^']*)'", text) if str(text).startswith("[") else [str(text)])
    )


def _bends(wkt: str | None, start: Point) -> list[Point]:
    """The points between an edge's ends. The ends come from the nodes, so that rounding cannot part two streets."""
    if not wkt:
        return []
    line = [(x, y) for x, y in shapely.get_coordinates(shapely.from_wkt(wkt)).tolist()]
    if line and math.dist(line[-1], start) < math.dist(line[0], start):
        line.reverse()
    return line[1:-1]
