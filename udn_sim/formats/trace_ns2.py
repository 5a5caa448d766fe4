"""ns-2 movement files, as setdest, BonnMotion and SUMO's traceExporter write them. They are matched, never run."""

import math
import re
from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from udn_sim.formats.guards import error_in, text_lines
from udn_sim.formats.trace_rows import Rows, Trace, finite

MAX_LINE_CHARS = 10_000
JUMP_S = 1e-3

_AT = re.compile(r'\$ns_?\s+at\s+(\S+)\s+"([^"]*)"')
_COMMAND = re.compile(r"\$node_\(([^)\s]+)\)\s+(?:setdest\s+(\S+)\s+(\S+)\s+(\S+)|set\s+([XYZ])_\s+(\S+))")
_FORMS = "'$node_(0) set X_ 1.5' or '$ns_ at 2.0 \"$node_(0) setdest 10 20 1.5\"'"


@dataclass
class _Node:
    line: int
    start_m: dict[str, float] = field(default_factory=dict)
    orders: array = field(default_factory=lambda: array("d"))
    """Time, x, y, speed and line, over and over. A timed `set` has infinite speed, and NaN for the other axis."""


def read_ns2(path: Path) -> Trace:
    """Each node is a UE, with a row wherever its velocity changes."""
    rows = Rows(path)
    nodes: dict[str, _Node] = {}
    for line, text in enumerate(text_lines(path, MAX_LINE_CHARS), 1):
        try:
            _read_line(text, line, nodes, rows)
        except ValueError as error:
            raise error_in(path, str(error), line) from None
    for ue, (name, node) in enumerate(nodes.items()):
        for axis in "XY":
            if axis not in node.start_m:
                raise error_in(path, f"node {name} has no starting place; add '$node_({name}) set {axis}_'", node.line)
        last_s = -math.inf
        for time_s, x_m, y_m, order_line in _corners(node):
            if time_s > last_s:
                rows.add(ue, time_s, x_m, y_m, int(order_line))
                last_s = time_s
        del node.orders[:]
    return rows.finish(list(nodes), geographic=False, stays=True)


def _read_line(text: str, line: int, nodes: dict[str, _Node], rows: Rows) -> None:
    text = text.partition("#")[0].strip().rstrip("; \t")
    if not text:
        return
    timed = _AT.fullmatch(text)
    words = timed[2].strip() if timed else text
    if words.startswith("$god_"):
        rows.skipped["$god_ lines, which hold hop counts"] += 1
        return
    command = _COMMAND.fullmatch(words)
    if not command:
        raise ValueError(f"expected {_FORMS}, not {text[:80]!r}")
    name, x, y, speed, axis, value = command.groups()
    node = nodes.get(name) or nodes.setdefault(name, _Node(line))
    time_s = finite(timed[1], "the time") if timed else 0.0
    if time_s < 0:
        raise ValueError("the time is negative")
    if not axis:
        speed_mps = finite(speed, "the speed")
        if speed_mps < 0:
            raise ValueError("the speed is negative")
        node.orders.extend((time_s, finite(x, "x"), finite(y, "y"), speed_mps, line))
        return
    value_m = finite(value, f"{axis}_")
    if time_s == 0:
        if node.start_m.setdefault(axis, value_m) != value_m:
            raise ValueError(f"node {name} has two positions at one time: {axis}_ is already {node.start_m[axis]:g}")
    elif axis != "Z":
        node.orders.extend((time_s, *((value_m, math.nan) if axis == "X" else (math.nan, value_m)), math.inf, line))


def _corners(node: _Node) -> Iterator[tuple[float, float, float, float]]:
    """Time, x, y and line. Each order holds until the next, which starts from wherever the node has got to."""
    table = np.frombuffer(node.orders).reshape(-1, 5)
    orders = table[np.argsort(table[:, 0], kind="stable")].tolist()
    x_m, y_m = node.start_m["X"], node.start_m["Y"]
    yield 0.0, x_m, y_m, node.line
    for index, (time_s, to_x_m, to_y_m, speed_mps, line) in enumerate(orders, 1):
        next_s = orders[index][0] if index < len(orders) else math.inf
        if speed_mps == math.inf:
            yield time_s - JUMP_S, x_m, y_m, line  # A UE cannot be in two places at once.
            x_m, y_m = (x_m, to_y_m) if math.isnan(to_x_m) else (to_x_m, y_m)
            if next_s > time_s:
                yield time_s, x_m, y_m, line
            continue
        if next_s == time_s:
            continue
        yield time_s, x_m, y_m, line
        distance_m = math.hypot(to_x_m - x_m, to_y_m - y_m)
        if speed_mps == 0 or distance_m == 0:
            continue
        arrival_s = time_s + distance_m / speed_mps
        if arrival_s <= next_s:
            x_m, y_m = to_x_m, to_y_m
            yield arrival_s, x_m, y_m, line
        else:
            share = (next_s - time_s) * speed_mps / distance_m
            x_m, y_m = x_m + share * (to_x_m - x_m), y_m + share * (to_y_m - y_m)
            if orders[index][3] != math.inf:
                yield next_s, x_m, y_m, line
