"""Traces of where UEs were and when: SUMO FCD, ns-2 movement files, GPX and CSV."""

import codecs
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from udn_sim.formats.guards import check_size, error_in, open_bytes
from udn_sim.formats.trace_gpx import read_gpx
from udn_sim.formats.trace_ns2 import read_ns2
from udn_sim.formats.trace_rows import Trace, Units
from udn_sim.formats.trace_sumo import read_fcd, read_location
from udn_sim.formats.xml_stream import root_tag

__all__ = ["Trace", "read_trace"]

MAX_BYTES = 2_000_000_000
_HEAD_BYTES = 65_536


def read_trace(
    path: Path,
    *,
    units: Units | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    network: Path | None = None,
) -> Trace:
    """Read a trace, whose format its content tells.

    `units` is the unit of positions where the file does not state it. `columns` and `encoding` are those of a CSV
    file. `network` is the SUMO network whose projection turns metres into degrees.
    """
    for file in filter(None, (path, network)):
        check_size(file, MAX_BYTES)
    location = read_location(network) if network else None  # First, since the trace can take a while.
    trace = _read(path, units, columns or {}, encoding)
    if units and trace.geographic != (units == "degrees"):
        stated = "degrees" if trace.geographic else "metres"
        raise error_in(path, f'the file says that it is in {stated}, but units = "{units}"; remove units')
    if location is None or trace.geographic:
        return trace
    location.to_degrees(trace.xy, path)
    return replace(trace, geographic=True)


def _read(path: Path, units: Units | None, columns: Mapping[str, str], encoding: str | None) -> Trace:
    kind = _kind(path)
    if kind == "CSV":
        from udn_sim.formats.trace_csv import read_csv  # Only this one needs pandas.

        return read_csv(path, units, columns, encoding)
    if columns or encoding:
        raise error_in(path, f"{'columns' if columns else 'encoding'} is for CSV files, and this is {kind}")
    if kind == "GPX":
        return read_gpx(path)
    return read_ns2(path) if kind == "ns-2" else read_fcd(path, units)


def _kind(path: Path) -> str:
    with open_bytes(path) as stream:
        head = stream.read(_HEAD_BYTES).removeprefix(codecs.BOM_UTF8)
    if not head.lstrip().startswith(b"<"):
        return "ns-2" if re.search(rb"^[ \t]*\$(node_|ns_|god_)", head, re.MULTILINE) else "CSV"
    root = root_tag(path)
    if root not in ("fcd-export", "gpx"):
        raise error_in(path, f"<{root}> is not a trace; expected <gpx>, or the <fcd-export> of sumo --fcd-output")
    return "GPX" if root == "gpx" else "SUMO FCD"
