"""Opening other people's files, gzipped or not, and the checks that come before they are parsed."""

import gzip
import io
import zlib
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from udn_sim.errors import InputError


def error_in(path: Path, cause: str, line: int | None = None) -> InputError:
    return InputError(f"{path}, line {line}: {cause}" if line else f"{path}: {cause}")


@contextmanager
def open_bytes(path: Path) -> Iterator[gzip.GzipFile | io.BufferedReader]:
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
            yield stream
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise error_in(path, f"the gzip file is damaged or incomplete ({error})") from None
    except OSError as error:
        raise error_in(path, f"cannot read the file: {error.strerror}") from None


def text_lines(path: Path, limit_chars: int, encoding: str | None = None) -> Generator[str, None, None]:
    """Bytes of another encoding become U+FFFD, which does no harm in a comment or a column that nobody reads."""
    with open_bytes(path) as data, io.TextIOWrapper(data, encoding or "utf-8-sig", errors="replace") as stream:
        for number, line in enumerate(iter(lambda: stream.readline(limit_chars + 1), ""), 1):
            if len(line) > limit_chars:
                raise error_in(
                    path, f"the line is over {limit_chars:,} characters long; is this the right file?", number
                )
            yield line


def check_size(path: Path, limit_bytes: int) -> None:
    """Refuse a file that cannot be opened or is too large."""
    with open_bytes(path) as stream:
        _check_bytes(path, path.stat().st_size, limit_bytes, "MB")
        if isinstance(stream, gzip.GzipFile):  # Seeking unpacks, far faster than parsing, and stops at the end.
            check_unpacked(path, stream.seek(limit_bytes + 1), limit_bytes)


def check_unpacked(path: Path, size_bytes: int, limit_bytes: int) -> None:
    _check_bytes(path, size_bytes, limit_bytes, "MB unpacked")


def _check_bytes(path: Path, size_bytes: int, limit_bytes: int, unit: str) -> None:
    if size_bytes > limit_bytes:
        raise error_in(path, f"the file is over the limit of {limit_bytes / 1e6:g} {unit}; export a part of it")


def check_bbox(path: Path, bbox: Sequence[float] | None) -> None:
    if bbox is not None and not (len(bbox) == 4 and bbox[0] < bbox[2] and bbox[1] < bbox[3]):
        raise InputError(f"{path}: bbox must be [west, south, east, north], each pair rising, not {list(bbox)}")
