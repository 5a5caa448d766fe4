"""GPX 1.0 and 1.1 tracks, streamed: a tree of points would take many times the memory of their arrays."""

import re
from datetime import UTC, datetime
from pathlib import Path
from xml.parsers import expat

from udn_sim.formats.guards import error_in
from udn_sim.formats.trace_rows import Rows, Trace, finite
from udn_sim.formats.xml_stream import check_depth, parse_xml

MAX_TEXT_CHARS = 200

_TRACK = ("gpx", "trk")
_POINT = (*_TRACK, "trkseg", "trkpt")
_NAME, _TIME = (*_TRACK, "name"), (*_POINT, "time")
_NO_TIME = "track points with no time"


def read_gpx(path: Path) -> Trace:
    """Each track is a UE, and its segments are joined."""
    reader = _Gpx(path)
    parse_xml(path, reader.parser)
    if not reader.ids and reader.rows.skipped[_NO_TIME]:
        raise error_in(path, "no track point has a time: this is a planned route, not a recording", reader.line)
    return reader.rows.finish(list(reader.ids), geographic=True, dated=True)


class _Gpx:
    def __init__(self, path: Path) -> None:
        self.rows = Rows(path)
        self.ids: dict[str, None] = {}
        self.line = 0
        self._open: tuple[str, ...] = ()
        self._text = self._name = ""
        self._tracks = self._first_row = 0
        self._lon_lat = (0.0, 0.0)
        self._time_s: float | None = None
        self._epoch: datetime | None = None
        self.parser = expat.ParserCreate(namespace_separator=" ")
        self.parser.buffer_text = True
        self.parser.StartElementHandler = self._start
        self.parser.EndElementHandler = self._end
        self.parser.CharacterDataHandler = self._characters

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self._open += (tag.rpartition(" ")[2],)
        self._text = ""
        if self._open == _POINT:
            self._lon_lat = finite(attributes.get("lon"), "lon"), finite(attributes.get("lat"), "lat")
            self._time_s, self.line = None, self.parser.CurrentLineNumber
        elif self._open == _TRACK:
            self._tracks += 1
            self._name, self._first_row = "", len(self.rows.ue)
        elif self._open[-1] in ("wpt", "rtept"):
            self.rows.skipped["waypoints and route points"] += 1
        check_depth(len(self._open))

    def _characters(self, text: str) -> None:
        self._text = (self._text + text).lstrip()[:MAX_TEXT_CHARS]

    def _end(self, tag: str) -> None:
        if self._open == _TIME and self._text:
            self._time_s = self._seconds(self._text.strip())
        elif self._open == _POINT:
            if self._time_s is None:
                self.rows.skipped[_NO_TIME] += 1
            else:
                self.rows.add(len(self.ids), self._time_s, *self._lon_lat, self.line)
        elif self._open == _NAME:
            self._name = self._text.strip()
        elif self._open == _TRACK:
            self._end_track()
        self._open = self._open[:-1]

    def _end_track(self) -> None:
        if len(self.rows.ue) == self._first_row:
            self.rows.skipped["tracks with no timed point"] += 1
            return
        name = self._name or f"track {self._tracks}"
        while name in self.ids:
            name += f" ({self._tracks})"
        self.ids[name] = None

    def _seconds(self, text: str) -> float:
        """From the file's first time, which keeps fractions exact. GPX times are UTC unless they say otherwise."""
        try:
            moment = datetime.fromisoformat(text if re.search(r"\d[T ]\d", text) else "")
        except ValueError:
            raise ValueError(f"{text!r} is not a time such as 2024-05-31T14:30:00Z") from None
        moment = moment.replace(tzinfo=moment.tzinfo or UTC)
        self._epoch = self._epoch or moment
        return (moment - self._epoch).total_seconds()
