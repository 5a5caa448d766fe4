"""Tables of time, id and position."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from udn_sim.errors import did_you_mean
from udn_sim.formats import cells
from udn_sim.formats.guards import error_in
from udn_sim.formats.site_columns import QUANTITIES
from udn_sim.formats.tables import Table, find_table, fold, squash
from udn_sim.formats.trace_rows import MAX_TIME_S, Rows, Trace, Units
from udn_sim.formats.trace_times import DAY_S, Stamps

_WHO = "(?:ue|user|node|vehicle|veh|person|device|track|trip|taxi|car|agent)"
_TITLES = {
    "time": "t|(?:timestep|sim|gps)?time(?:stamp|step)?(?:utc)?|datetime(?:utc)?|seconds",
    "date": "date|day",
    "id": f"{_WHO}?id|{_WHO}",
    "lon": f"{_WHO}?(?:{QUANTITIES['lon'].titles})",
    "lat": f"{_WHO}?(?:{QUANTITIES['lat'].titles})",
    "x_m": f"{_WHO}?(?:{QUANTITIES['x_m'].titles})",
    "y_m": f"{_WHO}?(?:{QUANTITIES['y_m'].titles})",
}
_TIME_UNITS_S = {
    name: unit_s
    for unit_s, names in {
        1: ("s", "sec", "seconds"),
        1e-3: ("ms", "msec", "millis", "milliseconds"),
        1e-6: ("us", "μs", "microseconds"),
        1e-9: ("ns", "nanoseconds"),
        60: ("min", "minutes"),
        3600: ("h", "hours"),
    }.items()
    for name in names
}
_UNITS = {"time": tuple(_TIME_UNITS_S)} | {name: tuple(QUANTITIES[name].units) for name in ("lon", "lat", "x_m", "y_m")}
_POSITIONS = (("lon", "lat"), ("x_m", "y_m"))
_SPREADSHEET_DAYS = (32_874, 73_051)  # 1990 to 2100.


def read_csv(path: Path, units: Units | None, mapping: Mapping[str, str], encoding: str | None) -> Trace:
    """Each id is a UE. Rows may come in any order."""
    for key in mapping:
        if key not in _TITLES:
            raise error_in(path, f"columns has the unknown key '{key}': {did_you_mean(key, _TITLES)}")
    table = find_table(path, lambda row: _is_header(row, mapping), encoding=encoding)
    reader = _Reader(table, _match_columns(table, mapping, units))
    for chunk in table.chunks(sorted(set(reader.columns.values()))):
        reader.add(chunk)
    return reader.finish(units, mapped=bool(mapping.keys() & {"x_m", "y_m"}))


def _is_titled(name: str, title: str) -> bool:
    pattern = f"(?:{_TITLES[name]})(?:{'|'.join(_UNITS.get(name, ()))})?"
    return bool(re.fullmatch(pattern, squash(title)))


def _is_header(row: Sequence[str], mapping: Mapping[str, str]) -> bool:
    def has(name: str) -> bool:
        return any(fold(title) == fold(mapping[name]) if name in mapping else _is_titled(name, title) for title in row)

    return any(all(map(has, position)) for position in _POSITIONS)


def _match_columns(table: Table, mapping: Mapping[str, str], units: Units | None) -> dict[str, int]:
    """Column numbers by our name. An empty title in `mapping` leaves that column unread."""
    chosen = {name: table.column(title) for name, title in mapping.items() if title}
    if len(set(chosen.values())) < len(chosen):
        raise table.error("columns names one column twice")
    free = {number: title for number, title in enumerate(table.header) if number not in chosen.values()}
    found = {name: [n for n, title in free.items() if _is_titled(name, title)] for name in _TITLES.keys() - mapping}
    found |= {name: [number] for name, number in chosen.items()}
    if not found.get("time"):
        found["time"] = found.pop("date", [])

    forms = _POSITIONS[::-1] if units == "metres" else _POSITIONS
    position = max(forms, key=lambda form: (bool(chosen.keys() & form), sum(bool(found.get(name)) for name in form)))
    required = ["time", *position] + ([] if mapping.get("id") == "" else ["id"])
    for name in [*required, "date"]:
        numbers, fix = found.get(name, []), f'set columns = {{ {name} = "..." }}'
        if len(numbers) > 1:
            titles = " and ".join(repr(table.header[number]) for number in numbers)
            raise table.error(f"{titles} could each be the {name}; {fix}", table.header_line)
        if numbers:
            chosen[name] = numbers[0]
        elif name in required:
            fix += ', or { id = "" } if all rows are of one UE' if name == "id" else ""
            titles = ", ".join(map(repr, table.header))[:300]
            raise table.error(f"found no {name} column among {titles}; {fix}", table.header_line)
    return {name: number for name, number in chosen.items() if name in (*required, "date")}


def _note_lookalikes(ids: list[str]) -> tuple[str, ...]:
    """They may be slips of typing, but generated ids can differ in case alone, so they are not merged."""
    first: dict[str, str] = {}
    for name in ids:
        if (other := first.setdefault(fold(name).rstrip("."), name)) != name:
            return (f"Ids that look alike, such as '{other}' and '{name}', are taken as different UEs.",)
    return ()


class _Reader:
    def __init__(self, table: Table, columns: dict[str, int]) -> None:
        self.table, self.columns = table, columns
        self._position = next(form for form in _POSITIONS if form[0] in columns)
        self._units = {name: self._stated_unit(name) for name in ("time", *self._position)}
        self._rows = Rows(table.path)
        self._ues: dict[str, int] = {}
        self._marks = cells.DecimalMarks(table)
        self._stamps: Stamps | None = None
        self._dates_beside_numbers: set[str] = set()

    def add(self, chunk: pd.DataFrame) -> None:
        xy = np.column_stack([self._numbers(name, chunk[self.columns[name]]) for name in self._position])
        unplaced = np.isnan(xy).all(axis=1)
        for name, values in zip(self._position, xy.T, strict=True):
            text = chunk[self.columns[name]]
            self.table.refuse(text, np.isnan(values) & ((text != "") | ~unplaced), "is not a number")
        if "lon" in self.columns:
            unplaced |= (xy == 0).all(axis=1)  # Receivers write 0, 0 until they have a fix.
        self._rows.skipped["rows with no position"] += int(unplaced.sum())
        chunk, xy = chunk[~unplaced], xy[~unplaced]
        if len(chunk):
            self._rows.time_s.frombytes(self._seconds(chunk).tobytes())
            self._rows.ue.frombytes(self._ue_numbers(chunk).tobytes())
            self._rows.line.frombytes(chunk.index.to_numpy(np.intc).tobytes())
            self._rows.xy.frombytes(xy.tobytes())

    def finish(self, units: Units | None, *, mapped: bool) -> Trace:
        self._marks.check_deferred()
        if self._stamps:
            self._stamps.add_dates(np.frombuffer(self._rows.time_s))
        unit_is_known = "lon" in self.columns or any(self._units[name] for name in self._position)
        geographic = "lon" in self.columns if unit_is_known else units == "degrees"
        trace = self._rows.finish(list(self._ues), geographic=geographic, dated=self._stamps is not None)
        if not (self._stamps or self._units["time"]):
            self._check_not_days(trace.time_s)
        if not (unit_is_known or units or mapped) and 0 < max(map(np.ptp, trace.xy.T)) < 1:
            raise self.table.error('x and y span under 1 m and look like degrees; set units = "degrees" or "metres"')
        return replace(trace, notes=trace.notes + _note_lookalikes(trace.ids))

    def _stated_unit(self, name: str) -> str:
        title = self.table.header[self.columns[name]]
        words = re.findall(r"[^\W_]+", fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", title)))
        units = [unit for unit in _UNITS[name] if unit in words[1:] or unit == "".join(words)]
        glued = [unit for unit in _UNITS[name] if re.fullmatch(f"(?:{_TITLES[name]}){unit}", "".join(words))]
        return next(iter(units + glued), "")

    def _numbers(self, name: str, text: pd.Series) -> np.ndarray:
        may_be_thousands = name not in ("lon", "lat")
        self._marks.learn(text, may_be_thousands=may_be_thousands)
        if may_be_thousands:
            self._marks.defer(text)
        values, unit = cells.numbers(self.table, text), self._units[name]
        if unit:
            values = values * _TIME_UNITS_S[unit] if name == "time" else QUANTITIES[name].units[unit](values)
        return values.to_numpy()

    def _seconds(self, chunk: pd.DataFrame) -> np.ndarray:
        text = chunk[self.columns["time"]]
        self.table.refuse(text, text.str.lower().isin(cells.BLANKS), "is not a time")
        if not self._ues and re.search(r":|\d[-/.]\w+[-/.]\d", text.iloc[0]):
            self._stamps = Stamps(self.table)
        if self._stamps is None:
            values = self._numbers("time", text)
            cause = "is too large for seconds; put the unit in the header, as in time_ms"
            self.table.refuse(text, pd.Series(values > MAX_TIME_S, text.index), cause)
            if "date" in self.columns:
                self._dates_beside_numbers.update(chunk[self.columns["date"]][values <= DAY_S].unique())
            if len(self._dates_beside_numbers) > 1:
                cause = "the numbers may count from each midnight; write times as 14:30:00, or if they run on, set"
                raise self.table.error(f'{cause} columns = {{ date = "" }}', column=self.columns["time"])
            return values
        if "date" in self.columns:
            text = text.mask(text.str.match(r"[0-9]+:"), chunk[self.columns["date"]] + " " + text)
        return self._stamps.clock_s(text)

    def _ue_numbers(self, chunk: pd.DataFrame) -> np.ndarray:
        names = pd.Series(self.table.path.stem, chunk.index)
        if "id" in self.columns:
            text = chunk[self.columns["id"]]
            names = cells.labels(self.table, text)
            self.table.refuse(text, names.isna(), "is empty, but every row needs an id")
        codes, distinct = pd.factorize(names)
        ids = (unicodedata.normalize("NFC", name) for name in distinct)
        return np.array([self._ues.setdefault(name, len(self._ues)) for name in ids], np.intc)[codes]

    def _check_not_days(self, time_s: np.ndarray) -> None:
        """A spreadsheet's unformatted dates count days: as seconds they are brief, and finer than a millisecond."""
        low, high = _SPREADSHEET_DAYS
        if low < time_s.min() and time_s.max() < high and np.ptp(time_s) < 31 and (time_s != time_s.round(3)).any():
            cause = "the times look like a spreadsheet's day numbers; format them as dates, or call the column time_s"
            raise self.table.error(cause, self._rows.line[0], self.columns["time"])
