"""Site lists: a table with one row for each cell."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from udn_sim.errors import InputError
from udn_sim.formats import cells, geojson
from udn_sim.formats.guards import check_bbox
from udn_sim.formats.notes import skipped_notes
from udn_sim.formats.site_columns import (
    POSITION_KEYS,
    QUANTITIES,
    Column,
    match_columns,
    names_a_position,
    opencellid_header,
)
from udn_sim.formats.tables import Table, choose_header, find_table

MAX_CELLS = 200_000

NOT_WANTED = "not matching where"
NO_POSITION = "without a position"
OUTSIDE = "outside bbox"

_ATTRIBUTES = ("azimuth_deg", "tilt_deg", "height_m", "power_dbm", "carrier_ghz", "capacity")
_NOT_DEGREES = 'if the file holds metres, map its columns to them: columns = { x_m = "...", y_m = "..." }'
_HINTS = {
    "lon": f"; {_NOT_DEGREES}",
    "lat": f"; latitude and longitude may be swapped, or {_NOT_DEGREES}",
    "power_dbm": '; for watts, set columns = { power_w = "..." }',
    "carrier_ghz": '; for MHz, set columns = { carrier_mhz = "..." }',
}


@dataclass(frozen=True)
class SiteList:
    """The cells of a file in its order, and how many rows were left out for each reason.

    `rows` has `lon` and `lat` if `geographic`, or else `x_m` and `y_m`; then those of `id`, `azimuth_deg`,
    `tilt_deg`, `height_m`, `power_dbm`, `carrier_ghz` and `capacity` that the file has, NaN where blank.
    """

    rows: pd.DataFrame
    skipped: dict[str, int]
    geographic: bool

    @property
    def notes(self) -> list[str]:
        return skipped_notes({f"rows {why}": count for why, count in self.skipped.items()})


def read_sites(
    path: Path,
    *,
    columns: Mapping[str, str] | None = None,
    bbox: Sequence[float] | None = None,
    where: Mapping[str, Any] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> SiteList:
    """Read cells from an Excel workbook, GeoJSON points or, under any other suffix, CSV that may be gzipped.

    `columns` maps our names to the file's headers. `bbox` is west, south, east, north in the file's coordinates.
    `where` maps headers to the value, or list of values, that a row must have.
    `encoding` is that of a CSV file, UTF-8 by default. `sheet` chooses among a workbook's sheets.
    """
    path = Path(path)
    check_bbox(path, bbox)
    table, mapping = _site_table(path, columns or {}, encoding, sheet)
    reader = _Reader(table, match_columns(table, mapping), bbox, where or {})
    parts = []
    kept = 0
    for chunk in table.chunks(reader.needed):
        if len(part := reader.read(chunk)):
            parts.append(part)
            kept += len(part)
        if kept > MAX_CELLS:
            raise table.error(f"over the limit of {MAX_CELLS:,} cells; choose fewer with bbox or where")
    if not parts:
        raise table.error(reader.why_empty())
    rows = pd.concat(parts, ignore_index=True)
    if not reader.geographic:
        _check_not_degrees(table, reader.columns, rows)
    return SiteList(rows, dict(+reader.skipped), reader.geographic)


def _site_table(
    path: Path, mapping: Mapping[str, str], encoding: str | None, sheet: str | None
) -> tuple[Table, Mapping[str, str]]:
    """The file's table, and the user's `columns` with what the format itself settles."""
    suffix = path.suffix.lower()
    is_header = partial(names_a_position, mapping=mapping)
    if suffix in (".xls", ".xlsb", ".ods"):
        raise InputError(f"{path}: {suffix} workbooks cannot be read; save it as .xlsx")
    if suffix in (".xlsx", ".xlsm"):
        from udn_sim.formats import workbooks

        candidates = workbooks.candidates(path, sheet, is_header)
        return choose_header(path, candidates, is_header, opencellid_header), mapping
    if sheet is not None:
        raise InputError(f"{path}: sheet is set, but the file is not an .xlsx workbook")
    if suffix in geojson.SUFFIXES:
        position = {} if POSITION_KEYS.intersection(mapping) else geojson.POSITION_COLUMNS
        return geojson.point_table(path), {**mapping, **position}
    return find_table(path, is_header, opencellid_header, encoding), mapping


class _Reader:
    """Turns chunks of text into cells, and remembers enough about the other rows to explain an empty result."""

    def __init__(
        self, table: Table, columns: dict[str, Column], bbox: Sequence[float] | None, where: Mapping[str, Any]
    ) -> None:
        self.table = table
        self.columns = columns
        self.bbox = bbox
        self.where = {table.column(title): _wanted(table, title, value) for title, value in where.items()}
        self.needed = sorted({column.number for column in columns.values()} | set(self.where))
        self.geographic = "x_m" not in columns
        self.skipped: Counter[str] = Counter()
        self._marks = cells.DecimalMarks(table)
        self._large = {name for name, column in columns.items() if _may_be_thousands(name, column)}
        self._examples: dict[int, set[str]] = {number: set() for number in self.where}
        self._low = np.full(2, np.inf)
        self._high = np.full(2, -np.inf)

    def read(self, chunk: pd.DataFrame) -> pd.DataFrame:
        """Filters come first, so that a fault in a row that nobody wants does not stop the run."""
        if self._large:
            for name in self.columns.keys() - {"id"}:
                self._marks.learn(chunk[self.columns[name].number], may_be_thousands=name in self._large)
        for number, wanted in self.where.items():
            if len(self._examples[number]) < 10:
                self._examples[number].update(chunk[number].unique()[:10])
            chunk = self._keep(chunk, cells.matches(self.table, chunk[number], wanted), NOT_WANTED)

        rows = self._positions(chunk)
        placed = rows.notna().all(axis=1)
        if self.geographic:
            placed &= (rows != 0).any(axis=1)  # Databases write 0, 0 for unknown.
        if not placed.all():
            self._check_not_units(chunk[~placed])
        rows = self._keep(rows, placed, NO_POSITION)
        if self.bbox is not None and len(rows):
            self._low = np.minimum(self._low, rows.min().to_numpy())
            self._high = np.maximum(self._high, rows.max().to_numpy())
            rows = self._keep(rows, (rows.ge(list(self.bbox[:2])) & rows.le(list(self.bbox[2:]))).all(axis=1), OUTSIDE)
        return rows.assign(**self._attributes(chunk.loc[rows.index])) if len(rows) else rows

    def why_empty(self) -> str:
        if not self.skipped.total():
            return "there are no rows below the header"
        cause = "no cells are left; rows " + ", ".join(f"{why}: {count:,}" for why, count in (+self.skipped).items())
        if self.skipped[OUTSIDE]:
            extent = ", ".join(f"{edge:.9g}" for edge in (*self._low, *self._high))
            return f"{cause}. The sites span [west, south, east, north] = [{extent}]"
        if not self.skipped[NO_POSITION]:
            for number, examples in self._examples.items():
                if examples:
                    cause += f". '{self.table.header[number]}' holds values such as {sorted(examples)[:10]}"
        return cause

    def _keep(self, rows: pd.DataFrame, keep: pd.Series, reason: str) -> pd.DataFrame:
        self.skipped[reason] += int((~keep).sum())
        return rows[keep]

    def _check_not_units(self, unplaced: pd.DataFrame) -> None:
        """Skipping a row of units would leave feet to be read as metres."""
        for name in filter(self.columns.__contains__, _ATTRIBUTES):
            text = unplaced[self.columns[name].number]
            is_unit = text.str.lower().str.strip("()[]").isin(list(QUANTITIES[name].units))
            self.table.refuse(text, is_unit, "is a unit; move it into the header and delete this row")

    def _positions(self, chunk: pd.DataFrame) -> pd.DataFrame:
        for joint in self.columns.keys() & {"lat_lon", "lon_lat"}:
            text = chunk[self.columns[joint].number]
            halves = dict(zip(joint.split("_"), cells.pairs(self.table, text), strict=True))
            return pd.DataFrame({name: self._in_range(name, text, halves[name]) for name in ("lon", "lat")})
        names = ("lon", "lat") if self.geographic else ("x_m", "y_m")
        return pd.DataFrame({name: self._quantity(name, chunk[self.columns[name].number]) for name in names})

    def _attributes(self, chunk: pd.DataFrame) -> dict[str, pd.Series]:
        values = {}
        if "id" in self.columns:
            values["id"] = cells.labels(self.table, chunk[self.columns["id"].number])
        for name in filter(self.columns.__contains__, _ATTRIBUTES):
            text = chunk[self.columns[name].number]
            if name == "azimuth_deg":
                values[name] = self._quantity(name, text.mask(text.str.lower() == "omni", "")) % 360
            else:
                values[name] = self._quantity(name, text)
            if name == "capacity":
                self.table.refuse(text, values[name] % 1 > 0, "is not a whole number of calls")
        return values

    def _quantity(self, name: str, text: pd.Series) -> pd.Series:
        if name in self._large:
            self._marks.check(text)
        values = cells.numbers(self.table, text)
        if convert := QUANTITIES[name].units.get(self.columns[name].unit):
            values = convert(values)
        return self._in_range(name, text, values)

    def _in_range(self, name: str, text: pd.Series, values: pd.Series) -> pd.Series:
        low, high = QUANTITIES[name].low, QUANTITIES[name].high
        cause = f"is impossible: {name} must be from {low:,.9g} to {high:,.9g}{_HINTS.get(name, '')}"
        self.table.refuse(text, (values < low) | (values > high), cause)
        return values


def _may_be_thousands(name: str, column: Column) -> bool:
    return name in ("x_m", "y_m", "capacity") or column.unit in ("mhz", "khz", "hz", "mw", "cm", "ft", "feet")


def _wanted(table: Table, title: str, value: Any) -> list[str | float]:
    values = list(value) if isinstance(value, list | tuple | set) else [value]
    if not values or not all(isinstance(each, str | int | float) for each in values):
        raise table.error(f"where.{title} must be text, a number or a list of them, not {value!r}")
    return values


def _check_not_degrees(table: Table, columns: Mapping[str, Column], rows: pd.DataFrame) -> None:
    """GIS tools export longitude and latitude as X and Y. As metres, they are too precise or too close together."""
    if columns["x_m"].unit or columns["y_m"].unit:
        return
    points = rows[["x_m", "y_m"]].to_numpy()
    too_fine = (points != points.round(2)).any() or 0 < np.ptp(points, axis=0).max() < 1
    if too_fine and (np.abs(points) <= 180).all():
        x, y = (table.header[columns[name].number] for name in ("x_m", "y_m"))
        raise table.error(
            f"'{x}' and '{y}' look like degrees, not metres; "
            f'set columns = {{ lon = "{x}", lat = "{y}" }} or {{ x_m = "{x}", y_m = "{y}" }}'
        )
