"""The text in a table's cells as numbers, pairs and labels. Each function takes one column of a chunk."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from udn_sim.formats.tables import NOT_UTF8, UNDECODED, Table, fold

BLANKS = ("", "-", "na", "n/a", "#n/a", "nan", "null", "none", "\\n")

_NUMBER = r"[+\-−]?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:[eE][+-]?[0-9]+)?"
_MAYBE_THOUSANDS = r"[+\-−]?[1-9][0-9]{0,2}[.,][0-9]{3}"
# A bare comma parts two numbers only after a decimal point: "48,86" may be one number.
_PAIR = rf"^[(\[]?\s*({_NUMBER})(?:\s*;\s*|\s*,?\s+|\s*,(?=[^,]*\.))({_NUMBER})\s*[)\]]?$"


def numbers(table: Table, cells: pd.Series) -> pd.Series:
    """Floats, NaN where blank. A point and a comma are both decimal marks: see `DecimalMarks` for the exception."""
    values = _floats(cells)
    unread = cells[~np.isfinite(values)]
    table.refuse(unread, ~unread.str.lower().isin(BLANKS), "is not a plain number such as 1234.5 or 1234,5")
    return values


def pairs(table: Table, cells: pd.Series) -> tuple[pd.Series, pd.Series]:
    """The two numbers in cells such as "48.86, 2.33"."""
    parts = cells.astype(object).str.extract(_PAIR).fillna("").astype(cells.dtype)
    table.refuse(cells, (parts[0] == "") & ~cells.str.lower().isin(BLANKS), "is not two numbers such as '48.86, 2.33'")
    return _floats(parts[0]), _floats(parts[1])


def labels(table: Table, cells: pd.Series) -> pd.Series:
    """Text as written, NaN where empty."""
    _check_decoded(table, cells)
    return cells.astype(object).where((cells != "").astype(bool), np.nan)


def matches(table: Table, cells: pd.Series, wanted: Sequence[str | float]) -> pd.Series:
    """Which cells hold a wanted value. Text matches in any letter case, and the number 1 matches "01" and "1.0"."""
    texts = {fold(str(value)) for value in wanted}
    if not "".join(texts).isascii():
        _check_decoded(table, cells)
    found = cells.isin([text for text in cells.unique() if fold(text) in texts])
    if values := [value for value in wanted if not isinstance(value, str)]:
        found |= _floats(cells).isin(values)
    return found.astype(bool)


class DecimalMarks:
    """Tells whether 1,234 or 1.234 is a fraction, from the marks in a table's other numbers."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._seen: set[str] = set()
        self._deferred: dict[str, pd.Series] = {}

    def learn(self, cells: pd.Series, *, may_be_thousands: bool) -> None:
        """Note the marks that can only be decimal."""
        clear = cells.str.fullmatch(_NUMBER)
        if may_be_thousands:
            clear &= ~cells.str.fullmatch(_MAYBE_THOUSANDS)
        self._seen.update(mark for mark in ".," if cells[clear].str.contains(mark, regex=False).any())

    def defer(self, cells: pd.Series) -> None:
        """Keep the first doubtful number with each mark, for when every other has had its say."""
        doubtful = cells[cells.str.fullmatch(_MAYBE_THOUSANDS)]
        for mark in ".,":
            if len(marked := doubtful[doubtful.str.contains(mark, regex=False)]):
                self._deferred.setdefault(mark, marked.iloc[:1])

    def check_deferred(self) -> None:
        for cells in self._deferred.values():
            self.check(cells)

    def check(self, cells: pd.Series) -> None:
        """Refuse a number that might be a thousand times what `numbers` reads."""
        seen = self._seen or ({"."} if self._table.separator == "," else set())
        doubtful = cells.str.fullmatch(_MAYBE_THOUSANDS)
        if len(seen) == 1:
            doubtful &= ~cells.str.contains(min(seen), regex=False)
        self._table.refuse(
            cells,
            doubtful,
            "may hold a thousands separator or a decimal mark; remove the separator, or write a fourth decimal",
        )


def _floats(cells: pd.Series) -> pd.Series:
    text = cells.where(cells.str.fullmatch(_NUMBER), "nan").str.lstrip("+")
    text = text.str.replace(",", ".", regex=False).str.replace("−", "-", regex=False)
    return pd.Series(text.astype("float64[pyarrow]").to_numpy(float, na_value=np.nan), cells.index)


def _check_decoded(table: Table, cells: pd.Series) -> None:
    table.refuse(cells, cells.str.contains(UNDECODED, regex=False), f"cannot be read: {NOT_UTF8}")
