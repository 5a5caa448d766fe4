"""A table's column of times: numbers, times of day, or dates with times."""

from array import array
from contextlib import suppress
from datetime import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from udn_sim.formats import cells
from udn_sim.formats.tables import Table

DAY_S = 86_400

_STAMP = (
    r"(?i)^(?:(?P<date>.*?[0-9])(?:T|,?\s+))?(?P<h>[0-9]{1,2}):(?P<m>[0-5][0-9])"
    r"(?::(?P<s>[0-5][0-9](?:[.,][0-9]+)?))?[\s\pZ]*(?:(?P<half>[ap])\.?m\.?)?\s*"
    r"(?P<zone>(?:Z|UTC|GMT)?(?:(?P<sign>[+-])(?P<zone_h>[01][0-9]):?(?P<zone_m>[0-5][0-9])?)?)$"
)
_PLAIN = ("%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y", "%a %d %b %Y", "%A %B %d %Y")
_DAY_FIRST, _MONTH_FIRST = ("%d %m %Y", "%d %m %y"), ("%m %d %Y", "%m %d %y")
_EXAMPLE = "2024-05-31 14:30:00"


class Stamps:
    """Reads clock times chunk by chunk, and dates at the end: any row may be the one that tells day from month."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._first: dict[str, tuple[int, int]] = {}  # Each date's number and first line.
        self._date_of_row = array("i")
        self._has: dict[str, bool] = {}

    def clock_s(self, text: pd.Series) -> np.ndarray:
        """Seconds from each row's midnight, in UTC if it has a time zone."""
        found = pa.table({"": pc.extract_regex(pa.array(text), _STAMP)}).flatten()
        parts = found.to_pandas().astype("string[pyarrow]").rename(columns=lambda name: name[1:]).set_axis(text.index)
        refuse = self._table.refuse
        refuse(text, parts["h"].isna(), f"is not a time such as 12.5 or {_EXAMPLE}, or not in the first row's form")
        for part, what in (("date", "date"), ("zone", "time zone")):
            has = parts[part] != ""
            expected = self._has.setdefault(part, bool(has.iloc[0]))
            refuse(text, has != expected, f"has {'no' if expected else 'a'} {what}, unlike the first row")
        if not self._has["date"]:
            refuse(text, parts["s"] == "", "may be hours and minutes, or minutes and seconds; write it as 14:30:00")
        hours, minutes, seconds, zone_h, zone_m = (
            cells.numbers(self._table, parts[part]).fillna(0) for part in ("h", "m", "s", "zone_h", "zone_m")
        )
        twelve = (parts["half"] != "").astype(bool)
        refuse(text, (twelve & (hours > 12)) | (self._has["date"] & (hours > 23)), "has an impossible hour")
        hours = hours.mask(twelve, hours % 12 + 12 * (parts["half"].str.lower() == "p").astype(int))
        zone_s = (zone_h * 3600 + zone_m * 60) * np.where(parts["sign"] == "-", -1, 1)

        for line, date in parts["date"].drop_duplicates().items():
            self._first.setdefault(date, (len(self._first), line))
        codes, dates = pd.factorize(parts["date"])
        self._date_of_row.frombytes(np.array([self._first[date][0] for date in dates], np.intc)[codes].tobytes())
        return (hours * 3600 + minutes * 60 + seconds - zone_s).to_numpy()

    def add_dates(self, time_s: np.ndarray) -> None:
        """Add each row's date to its clock time, in place."""
        if self._has["date"]:
            time_s += DAY_S * self._days()[np.frombuffer(self._date_of_row, np.intc)]
        elif np.ptp(time_s) > DAY_S - 3600 and time_s.max() < DAY_S:
            raise self._table.error(f"the times of day may run over midnight; add dates, as in {_EXAMPLE}")

    def _days(self) -> np.ndarray:
        """Days from the earliest date. Whether the day or month is first matters only if it changes them."""
        readings = np.array([self._readings(date) for date in self._first]).T
        valid = [days - days.min() for days in readings if not np.isnan(days).any()]
        if valid and (valid[0] == valid[-1]).all():
            return valid[0]
        if valid:
            odd, cause = np.argmax(readings[0] != readings[1]), "may have the day or the month first"
        else:
            odd, cause = np.isnan(readings).argmax(axis=1).max(), "has day and month in another order than rows above"
        date = list(self._first)[odd]
        raise self._table.error(f"'{date}' {cause}; write dates as in {_EXAMPLE}", self._first[date][1])

    def _readings(self, date: str) -> tuple[float, float]:
        """The day's number if days come first, and if months do; NaN where impossible."""
        words = " ".join(date.translate(str.maketrans("-/.,", "    ")).split())
        month_first = _DAY_FIRST if "." in date else _MONTH_FIRST  # Those who write dots put the day first.
        readings = _day(words, _PLAIN + _DAY_FIRST), _day(words, _PLAIN + month_first)
        if np.isnan(readings).all():
            raise self._table.error(f"{date[:60]!r} is not a date; write it as in {_EXAMPLE}", self._first[date][1])
        return readings


def _day(words: str, forms: tuple[str, ...]) -> float:
    for form in forms:
        with suppress(ValueError):
            return datetime.strptime(words, form).toordinal()
    return np.nan
