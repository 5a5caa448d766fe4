"""Tables of text, and the delimited files that hold most of them: find the header, then stream the rows."""

import csv
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path

import pandas as pd

from udn_sim.errors import InputError, did_you_mean
from udn_sim.formats.guards import check_size, text_lines

MAX_BYTES = 1_000_000_000
MAX_LINE_CHARS = 1_000_000
SEPARATORS = ",;\t|"
HEAD_LINES = 50
CHUNK_ROWS = 20_000

UNDECODED = "\ufffd"
NOT_UTF8 = 'the file is not UTF-8 text; save it as "CSV UTF-8", or name its encoding, as in encoding = "cp1252"'

Rows = Iterator[tuple[int, list[str]]]  # Each with its line number.

_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?")
_TOTAL = re.compile(r"((grand |sub)?totals?|sum|summe|gesamt|average|mean):?", re.IGNORECASE)


def fold(text: str) -> str:
    """Text without what a reader would not count as a difference: case, padding, byte-order marks, forms of accents."""
    return " ".join(unicodedata.normalize("NFKC", text).replace("\ufeff", "").casefold().split())


def squash(title: str) -> str:
    """A header's letters and digits, folded."""
    return "".join(filter(str.isalnum, fold(title)))


def as_text(value: object) -> str:
    """A typed value as CSV would hold it. GIS tools store whole numbers, ids among them, as floats."""
    if value is None:
        return ""
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value).encode(errors="replace").decode()


@dataclass(frozen=True)
class Table:
    """Where a file's rows are and what its columns are called."""

    path: Path
    separator: str  # "," in formats that have none: like it, they suggest decimal points.
    header: tuple[str, ...]
    header_line: int  # The header's last line, from 1; 0 in a file without one.
    body: Callable[["Table"], Rows]  # Reads the rows below the header.
    line_name: str = "line"

    def error(self, cause: str, line: int | None = None, column: int | None = None) -> InputError:
        """An error that says where in the file its cause is."""
        place = str(self.path)
        if line is not None:
            place += f", {self.line_name} {line}"
        if column is not None:
            place += f", column '{self.header[column]}'"
        return InputError(f"{place}: {cause}")

    def refuse(self, cells: pd.Series, bad: pd.Series, cause: str) -> None:
        """Raise for the first bad cell of a chunk's column, if there is one. `cause` follows the cell's text."""
        if bad.any():
            line = bad.idxmax()
            raise self.error(f"{cells[line][:60]!r} {cause}", line, cells.name)

    def column(self, name: str) -> int:
        """The number of the column that a user named."""
        found = [number for number, title in enumerate(self.header) if title == name]
        found = found or [number for number, title in enumerate(self.header) if fold(title) == fold(name)]
        if len(found) > 1:
            raise self.error(f"{len(found)} columns are called '{name}'; rename all but one")
        if not found:
            garbled = not name.isascii() and UNDECODED in "".join(self.header)
            hint = NOT_UTF8 if garbled else did_you_mean(name, filter(None, self.header))
            raise self.error(f"there is no column '{name}': {hint}")
        return found[0]

    def chunks(self, columns: Sequence[int]) -> Iterator[pd.DataFrame]:
        """Those columns as trimmed text, labelled by column number and indexed by line. Empty rows are left out."""
        rows = self._rows()
        while True:
            lines: list[int] = []
            cells: list[str] = []
            for line, row in islice(rows, CHUNK_ROWS):
                lines.append(line)
                cells += [row[column] for column in columns]
            if not lines:
                return
            text = {
                column: pd.Series(cells[offset :: len(columns)], dtype="string[pyarrow]").str.strip()
                for offset, column in enumerate(columns)
            }
            yield pd.DataFrame(text).set_axis(lines)

    def _rows(self) -> Rows:
        last_line, last_row = 0, [""]
        for line, row in self.body(self):
            if any(map(str.strip, row)):
                last_line, last_row = line, row
                yield line, row
        if _TOTAL.fullmatch(last_row[0].strip()):
            raise self.error(f"'{last_row[0].strip()}' looks like a row of totals; delete it", last_line)


def choose_header(
    path: Path,
    candidates: Sequence[Table],
    is_header: Callable[[Sequence[str]], bool],
    implied_header: Callable[[Sequence[str]], Sequence[str] | None],
) -> Table:
    """Find the header, which may stand below a title, among a file's first rows.

    `implied_header` names the columns of a known headerless format, given its first row. If no row passes
    `is_header`, the fullest is taken, so that the caller can say which column it lacks.
    """
    rows = sorted(filter(_filled, candidates), key=lambda row: (row.header_line, -_filled(row)))
    if not rows:
        raise InputError(f"{path}: the file is empty, or its first {HEAD_LINES} lines are")
    for row in rows:
        if implied := implied_header(row.header):
            return replace(row, header=tuple(implied), header_line=row.header_line - 1)
        if is_header(row.header):
            _check_title(row, rows)
            return row
    return max(rows, key=_filled)


def _filled(row: Table) -> int:
    return sum(map(bool, row.header))


def _check_title(table: Table, rows: list[Table]) -> None:
    """Sorting a sheet can move its header down, and the rows above it must not pass for a title."""
    for row in rows:
        above = row.header_line < table.header_line and row.separator == table.separator
        numbers = sum(bool(_NUMBER.fullmatch(cell)) for cell in row.header)
        if above and len(row.header) == len(table.header) and numbers >= 2:
            cause = f"this looks like data, but the header is on {table.line_name} {table.header_line}"
            raise table.error(cause, row.header_line)


def find_table(
    path: Path,
    is_header: Callable[[Sequence[str]], bool],
    implied_header: Callable[[Sequence[str]], Sequence[str] | None] = lambda row: None,
    encoding: str | None = None,
) -> Table:
    """Find the separator and the header of delimited text, gzipped or not, as `choose_header` describes."""
    check_size(path, MAX_BYTES)
    try:
        with closing(text_lines(path, MAX_LINE_CHARS, encoding)) as lines:
            head = list(islice(lines, HEAD_LINES))
    except (LookupError, UnicodeError) as error:
        raise InputError(f"{path}: cannot be read with encoding = {encoding!r} ({error})") from None
    if "".join(head[:2]).count("\0") > 1:  # A workbook, an archive or UTF-16.
        raise InputError(f"{path}: {NOT_UTF8}")
    body = partial(_body, encoding=encoding)
    rows = [Table(path, mark, row, line, body) for mark in SEPARATORS for line, row in _split(head, mark)]
    return choose_header(path, rows, is_header, implied_header)


def _split(head: list[str], separator: str) -> Iterator[tuple[int, tuple[str, ...]]]:
    reader = csv.reader(head, delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            yield reader.line_num, tuple(map(str.strip, row))
    except csv.Error:
        return  # The wrong separator can make one endless field.


def _body(table: Table, encoding: str | None) -> Rows:
    widest = len(table.header)
    narrowest = max(number for number, title in enumerate(table.header, 1) if title)
    lines = islice(text_lines(table.path, MAX_LINE_CHARS, encoding), table.header_line, None)
    reader = csv.reader(lines, delimiter=table.separator, skipinitialspace=True, strict=True)
    line = table.header_line + 1
    try:
        for row in reader:
            # Padding or cutting a ragged row would put values under the wrong headers.
            if not narrowest <= len(row) <= widest and any(map(str.strip, row)):
                raise table.error(_ragged(table, row), line)
            yield line, row
            line = table.header_line + reader.line_num + 1
    except csv.Error as error:
        raise table.error(f"a quotation mark is misplaced or never closed ({error})", line) from None


def _ragged(table: Table, row: list[str]) -> str:
    cause = f"expected {len(table.header)} fields but found {len(row)} in {table.separator.join(row)[:60]!r}"
    if len(row) < len(table.header):
        return f"{cause}; complete the row, or delete it if it is not data"
    return f"{cause}; a value that holds {table.separator!r} needs quotation marks"
