"""Delimited text as spreadsheets and databases save it: find the separator and header, then stream the rows."""

import csv
import gzip
import io
import re
import unicodedata
import zlib
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import pandas as pd

from udn_sim.errors import InputError, did_you_mean

MAX_BYTES = 1_000_000_000
MAX_LINE_CHARS = 1_000_000
HEAD_LINES = 50
CHUNK_ROWS = 20_000
SEPARATORS = ",;\t|"

UNDECODED = "\ufffd"
NOT_UTF8 = 'the file is not UTF-8 text; save it as "CSV UTF-8"'

_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?")
_TOTAL = re.compile(r"((grand |sub)?totals?|sum|summe|gesamt|average|mean):?", re.IGNORECASE)


def fold(text: str) -> str:
    """Text without what a reader would not count as a difference: case, padding and how accents are stored."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


@dataclass(frozen=True)
class Table:
    """Where a file's rows are and what its columns are called."""

    path: Path
    separator: str
    header: tuple[str, ...]
    header_line: int  # The header's last line, from 1; 0 in a file without one.

    def error(self, cause: str, line: int | None = None, column: int | None = None) -> InputError:
        """An error that says where in the file its cause is."""
        place = str(self.path)
        if line is not None:
            place += f", line {line}"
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

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        widest = len(self.header)
        narrowest = max(number for number, title in enumerate(self.header, 1) if title)
        reader = csv.reader(
            islice(_lines(self.path), self.header_line, None),
            delimiter=self.separator,
            skipinitialspace=True,
            strict=True,
        )
        line = self.header_line + 1
        last_line, last_row = line, [""]
        try:
            for row in reader:
                if any(map(str.strip, row)):
                    # Padding or cutting a ragged row would put values under the wrong headers.
                    if not narrowest <= len(row) <= widest:
                        raise self.error(self._ragged(row), line)
                    last_line, last_row = line, row
                    yield line, row
                line = self.header_line + reader.line_num + 1
        except csv.Error as error:
            raise self.error(f"a quotation mark is misplaced or never closed ({error})", line) from None
        if _TOTAL.fullmatch(last_row[0].strip()):
            raise self.error(f"'{last_row[0].strip()}' looks like a row of totals; delete it", last_line)

    def _ragged(self, row: list[str]) -> str:
        cause = f"expected {len(self.header)} fields but found {len(row)} in {self.separator.join(row)[:60]!r}"
        if len(row) < len(self.header):
            return f"{cause}; complete the row, or delete it if it is not data"
        return f"{cause}; a value that holds {self.separator!r} needs quotation marks"


def find_table(
    path: Path,
    is_header: Callable[[Sequence[str]], bool],
    implied_header: Callable[[Sequence[str]], Sequence[str] | None] = lambda row: None,
) -> Table:
    """Find the separator and the header, which may stand below a title.

    `implied_header` names the columns of a known headerless format, given its first row. If no row passes
    `is_header`, the fullest is taken, so that the caller can say which column it lacks.
    """
    _check_size(path)
    with closing(_lines(path)) as lines:
        head = list(islice(lines, HEAD_LINES))
    if "".join(head[:2]).count("\0") > 1:  # A workbook, an archive or UTF-16.
        raise InputError(f"{path}: {NOT_UTF8}")
    rows = sorted(
        (row for separator in SEPARATORS for row in _candidates(path, head, separator)),
        key=lambda row: (row.header_line, -_filled(row)),
    )
    if not rows:
        raise InputError(f"{path}: the file is empty, or its first {HEAD_LINES} lines are")
    for row in rows:
        if implied := implied_header(row.header):
            return Table(path, row.separator, tuple(implied), row.header_line - 1)
        if is_header(row.header):
            _check_title(row, rows)
            return row
    return max(rows, key=_filled)


def _candidates(path: Path, head: list[str], separator: str) -> Iterator[Table]:
    """Each row at the top of a file, taken as the header."""
    reader = csv.reader(head, delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            if any(map(str.strip, row)):
                yield Table(path, separator, tuple(map(str.strip, row)), reader.line_num)
    except csv.Error:
        return  # The wrong separator can make one endless field.


def _filled(row: Table) -> int:
    return sum(map(bool, row.header))


def _check_title(table: Table, rows: list[Table]) -> None:
    """Sorting a sheet can move its header down, and the rows above it must not pass for a title."""
    for row in rows:
        above = row.header_line < table.header_line and row.separator == table.separator
        numbers = sum(bool(_NUMBER.fullmatch(cell)) for cell in row.header)
        if above and len(row.header) == len(table.header) and numbers >= 2:
            raise table.error(f"this looks like data, but the header is on line {table.header_line}", row.header_line)


def _open(path: Path) -> gzip.GzipFile | io.BufferedReader:
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")


def _check_size(path: Path) -> None:
    """Unpacking is far faster than parsing, so a gzip file is measured in a pass of its own."""
    try:
        size_bytes = path.stat().st_size
        with _open(path) as stream:
            if isinstance(stream, gzip.GzipFile) and size_bytes <= MAX_BYTES:
                size_bytes = stream.seek(MAX_BYTES + 1)  # Stops early at the end of the data.
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path}: the gzip file is damaged or incomplete ({error})") from None
    except OSError as error:
        raise InputError(f"{path}: cannot read the file: {error.strerror}") from None
    if size_bytes > MAX_BYTES:
        raise InputError(f"{path}: the table is over the limit of {MAX_BYTES / 1e6:g} MB unpacked; export a part of it")


def _lines(path: Path) -> Generator[str, None, None]:
    # Bytes of another encoding do no harm in columns that nobody reads; readers of text look for UNDECODED.
    with io.TextIOWrapper(_open(path), encoding="utf-8-sig", errors="replace") as stream:
        for number, line in enumerate(iter(lambda: stream.readline(MAX_LINE_CHARS + 1), ""), 1):
            if len(line) > MAX_LINE_CHARS:
                raise InputError(f"{path}, line {number}: over {MAX_LINE_CHARS:,} characters long; is this a CSV file?")
            yield line
