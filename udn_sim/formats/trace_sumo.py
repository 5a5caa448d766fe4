"""SUMO's floating car data (`sumo --fcd-output`), and the projection of its networks."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING
from xml.parsers import expat

import numpy as np

from udn_sim.formats.guards import error_in
from udn_sim.formats.trace_rows import Rows, Trace, Units, finite
from udn_sim.formats.xml_stream import Enough, check_depth, parse_xml, parser_with

if TYPE_CHECKING:
    import pyproj

MARGIN_M = 1000  # Pavements and car parks lie outside a network's boundary.

_OPTION = re.compile(r"""<(fcd-output\.\w+)\s+value=["']([^"']*)""")
_TRUE = ("true", "1", "yes", "on", "x", "t")
_CLOCK = re.compile(r"(?:(\d+):)?(\d+):(\d\d):(\d\d(?:\.\d+)?)")


def read_fcd(path: Path, units: Units | None) -> Trace:
    """Each vehicle and each person is a UE."""
    reader = _Fcd(path)
    parse_xml(path, reader.parser)
    trace = reader.rows.finish(reader.ids(), geographic=reader.says_degrees or units == "degrees")
    if not (trace.geographic or units) and 0 < max(map(np.ptp, trace.xy.T)) < 1:
        note = 'All positions lie within 1 m. If they are in degrees, set units = "degrees".'
        return replace(trace, notes=(*trace.notes, note))
    return trace


class _Fcd:
    def __init__(self, path: Path) -> None:
        self.rows = Rows(path)
        self.says_degrees = False
        self._ues: dict[str, dict[str, int]] = {"vehicle": {}, "person": {}}
        self._count = 0
        self._time_s: float | None = None
        self._others = self._closed = 0
        self._closings: list[str] = []
        self.parser = expat.ParserCreate()
        self.parser.EndElementHandler = self._closings.append  # Far cheaper than a handler in Python.
        self.parser.StartElementHandler = self._start
        self.parser.CommentHandler = self._comment

    def ids(self) -> list[str]:
        """SUMO lets a person and a vehicle share an id."""
        vehicles = self._ues["vehicle"]
        names = {ue: name for name, ue in vehicles.items()}
        names |= {ue: f"person {name}" if name in vehicles else name for name, ue in self._ues["person"].items()}
        return [names[ue] for ue in range(self._count)]

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        ues = self._ues.get(tag)
        if ues is None:
            return self._other(tag, attributes)
        if self._time_s is None:
            raise ValueError(f"<{tag}> must be inside a <timestep>")
        try:
            name, x, y = attributes["id"], float(attributes["x"]), float(attributes["y"])
        except KeyError as missing:
            raise ValueError(f"<{tag}> has no {missing}; --fcd-output.attributes must include x and y") from None
        except ValueError:  # Again, for the message: a check on every row would cost time.
            x, y = finite(attributes["x"], "x"), finite(attributes["y"], "y")
        ue = ues.get(name)
        if ue is None:
            ue = ues[name] = self._count
            self._count += 1
        if x - x != y - y:  # Only finite numbers give 0 and 0. Refused here, so as not to wait for the file's end.
            raise ValueError(f"x and y must be finite numbers, not {x} and {y}")
        self.rows.add(ue, self._time_s, x, y, self.parser.CurrentLineNumber)

    def _other(self, tag: str, attributes: dict[str, str]) -> None:
        self._others += 1
        self._closed += len(self._closings)
        self._closings.clear()
        check_depth(len(self.rows.ue) + self._others - self._closed)
        if tag == "timestep":
            self._time_s = _seconds(attributes.get("time"))
        elif tag == "container":
            self.rows.skipped["positions of containers"] += 1
        else:  # With --write-metadata, the options are elements.
            self._option(tag, attributes.get("value", ""))

    def _comment(self, text: str) -> None:
        for name, value in _OPTION.findall(text):
            self._option(name, value)

    def _option(self, name: str, value: str) -> None:
        if name == "fcd-output.geo":
            self.says_degrees = value.lower() in _TRUE
        elif name == "fcd-output.utm" and value.lower() in _TRUE:
            raise ValueError("--fcd-output.utm shifts vehicles but not persons; use --fcd-output.geo, or neither")


def _seconds(text: str | None) -> float:
    """Seconds, or the [days:]hours:minutes:seconds of --human-readable-time."""
    if clock := _CLOCK.fullmatch(text or ""):
        return sum(float(part or 0) * unit_s for part, unit_s in zip(clock.groups(), (86400, 3600, 60, 1), strict=True))
    return finite(text, "time")


@dataclass(frozen=True)
class Location:
    """A network's metres are those of its projection, plus an offset."""

    network: Path
    projection: "pyproj.Proj"
    offset_m: tuple[float, ...]
    bounds_m: tuple[float, ...]

    def to_degrees(self, xy: np.ndarray, trace: Path) -> None:
        """Turn the network's metres into longitude and latitude, in place."""
        for axis, values in enumerate(xy.T):
            if values.min() < self.bounds_m[axis] - MARGIN_M or values.max() > self.bounds_m[axis + 2] + MARGIN_M:
                cause = f"positions lie over {MARGIN_M:,} m outside {self.network}; was it made on another network?"
                raise error_in(trace, cause)
        for block in np.array_split(xy, len(xy) // 100_000 + 1):
            x_m, y_m = (block - self.offset_m).T
            block[:, 0], block[:, 1] = self.projection(x_m, y_m, inverse=True)
        if not np.isfinite(xy).all():
            raise error_in(trace, f"some positions are beyond the reach of the projection of {self.network}")


def read_location(network: Path) -> Location:
    """Read a .net.xml file as far as its <location>."""
    found = []

    def start(tag: str, attributes: dict[str, str]) -> None:
        if tag == "location":
            found.append(_location(network, attributes))
        if tag in ("location", "edge", "timestep"):  # It comes before the first edge, or not at all.
            raise Enough

    parse_xml(network, parser_with(start))
    if not found:
        raise error_in(network, "there is no <location>; network must be SUMO's .net.xml file")
    return found[0]


def _location(network: Path, attributes: dict[str, str]) -> Location:
    import pyproj

    definition = attributes.get("projParameter", "!")
    if definition == "!":
        raise ValueError("the network has no projection, so its place on Earth is unknown; remove network")
    try:
        projection = pyproj.Proj(definition)
    except pyproj.exceptions.ProjError:
        raise ValueError(f"projParameter {definition[:100]!r} is not a projection that PROJ knows") from None
    if not projection.crs.is_projected:
        raise ValueError(f"projParameter {definition[:100]!r} is not a projection to metres")
    return Location(network, projection, _numbers(attributes, "netOffset", 2), _numbers(attributes, "convBoundary", 4))


def _numbers(attributes: dict[str, str], name: str, count: int) -> tuple[float, ...]:
    parts = attributes.get(name, "").split(",")
    if len(parts) < count:
        raise ValueError(f"<location> needs {count} numbers in {name}")
    return tuple(finite(part, name) for part in parts[:count])
