"""Excel workbooks (.xlsx) as tables of text."""

import warnings
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.utils import coordinate_to_tuple, range_boundaries

from udn_sim.errors import InputError, did_you_mean
from udn_sim.formats.guards import check_size, check_unpacked
from udn_sim.formats.tables import HEAD_LINES, Rows, Table, as_text
from udn_sim.formats.xml_stream import parse_xml, parser_with

MAX_BYTES = 200_000_000
MAX_ROWS = 1_048_576  # Excel's own limit.
MAX_COLUMNS = 1000


def candidates(path: Path, sheet: str | None, is_header: Callable[[Sequence[str]], bool]) -> list[Table]:
    """Each row at the top of a sheet, taken as the header. The default sheet is the visible one that has a header."""
    blanks = _scan(path)
    heads: dict[str, list[Table]] = {}
    with _open(path) as book:
        if sheet is not None and sheet not in book.sheetnames:
            raise InputError(f"{path}: there is no sheet '{sheet}': {did_you_mean(sheet, book.sheetnames)}")
        for page in book.worksheets:
            if page.title == sheet or (sheet is None and page.sheet_state == "visible"):
                body = partial(_body, sheet=page.title, blanks=blanks[page._worksheet_path])
                heads[page.title] = [
                    Table(path, ",", _trimmed(row), line, body, f"sheet '{page.title}', row")
                    for line, row in islice(_rows(page, MAX_COLUMNS), HEAD_LINES)
                ]
    fitting = [title for title, head in heads.items() if any(is_header(row.header) for row in head)]
    if len(fitting) > 1:
        raise InputError(f'{path}: the sheets {fitting} all hold sites; choose one, as in sheet = "{fitting[0]}"')
    return heads[fitting[0]] if fitting else next(filter(None, heads.values()), [])


class _FalseBlanks:
    """A sheet's cells that openpyxl streams as empty though they are not, by row and then column from 0."""

    def __init__(self) -> None:
        self.merged: dict[int, dict[int, int]] = defaultdict(dict)  # The last row that each value holds for.
        self.uncalculated: dict[int, set[int]] = defaultdict(set)
        self._cell: dict[str, str] = {}
        self._tag = ""
        self._lacks_value = False

    def start(self, name: str, values: dict[str, str]) -> None:
        self._tag = name.rpartition(":")[2]
        if self._tag == "c":
            self._cell = values
        elif self._tag == "f":
            self._lacks_value = "r" in self._cell and self._cell.get("t") != "str"  # Text may be empty.
        elif self._tag == "mergeCell":
            column, first, _, last = range_boundaries(values["ref"])
            self.merged[first][column - 1] = last

    def text(self, _: str) -> None:
        self._lacks_value &= self._tag != "v"

    def end(self, name: str) -> None:
        self._tag = ""
        if self._lacks_value and name.rpartition(":")[2] == "c":
            row, column = coordinate_to_tuple(self._cell["r"])
            self.uncalculated[row].add(column - 1)
            self._lacks_value = False


def _scan(path: Path) -> dict[str, _FalseBlanks]:
    """Vet every XML part before openpyxl sees it. zipfile unpacks no more than the size that a part declares."""
    check_size(path, MAX_BYTES)
    blanks: dict[str, _FalseBlanks] = defaultdict(_FalseBlanks)
    with _explained(path), zipfile.ZipFile(path) as archive:
        check_unpacked(path, sum(part.file_size for part in archive.infolist()), MAX_BYTES)
        for name in archive.namelist():
            if name.endswith((".xml", ".rels")):
                with archive.open(name) as stream:
                    parse_xml(path, parser_with(blanks[name].start, blanks[name].end, blanks[name].text), stream)
    return blanks


def _body(table: Table, sheet: str, blanks: _FalseBlanks) -> Rows:
    width = len(table.header)
    held: dict[int, tuple[str, int]] = {}
    with _open(table.path) as book:
        for line, row in islice(_rows(book[sheet], width), table.header_line, None):
            if line > MAX_ROWS:
                raise table.error(f"over the limit of {MAX_ROWS:,} rows")
            for column in blanks.uncalculated.get(line, ()):
                if column < width:
                    row[column] = "(a formula without a saved result)"
            held = {column: (value, last) for column, (value, last) in held.items() if line <= last}
            held |= {
                column: (row[column], last) for column, last in blanks.merged.get(line, {}).items() if column < width
            }
            for column, (value, _) in held.items():
                row[column] = value
            yield line, row


def _rows(page: Any, width: int) -> Rows:
    page.reset_dimensions()  # Some programs state a smaller sheet than they write.
    rows = enumerate(page.iter_rows(max_col=width, values_only=True), 1)
    while batch := _quietly(list, islice(rows, HEAD_LINES)):
        for line, row in batch:
            yield line, list(map(as_text, row))


def _quietly(read: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    """openpyxl warns of styles and extensions that it could not save again."""
    with warnings.catch_warnings(action="ignore"):
        return read(*arguments, **options)


def _trimmed(row: list[str]) -> tuple[str, ...]:
    width = max((number for number, text in enumerate(row, 1) if text.strip()), default=0)
    return tuple(text.strip() for text in row[:width])


@contextmanager
def _open(path: Path) -> Iterator[Any]:
    with _explained(path), path.open("rb") as stream:
        book = _quietly(openpyxl.load_workbook, stream, read_only=True, data_only=True, keep_links=False)
        with closing(book):
            yield book


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:  # openpyxl checks little, so damage can surface as anything.
        raise InputError(f"{path}: damaged, encrypted or not an .xlsx workbook ({error!s:.200})") from None
