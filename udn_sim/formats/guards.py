"""Checks that come before other people's files are parsed: their size, the box asked for, and tricks in XML."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO
from xml.parsers import expat

from udn_sim.errors import InputError

MAX_TAG_BYTES = 4_000_000
_BLOCK_BYTES = 1 << 20


def check_size(path: Path, limit_bytes: int) -> None:
    """Refuse a file that cannot be opened or is too large."""
    try:
        with path.open("rb") as stream:
            size_bytes = stream.seek(0, 2)
    except OSError as error:
        raise InputError(f"{path}: cannot read the file: {error.strerror}") from None
    if size_bytes > limit_bytes:
        raise InputError(f"{path}: the file is over the limit of {limit_bytes / 1e6:g} MB; export a part of it")


def check_unpacked(path: Path, size_bytes: int, limit_bytes: int) -> None:
    if size_bytes > limit_bytes:
        raise InputError(
            f"{path}: the file is over the limit of {limit_bytes / 1e6:g} MB unpacked; export a part of it"
        )


def check_bbox(path: Path, bbox: Sequence[float] | None) -> None:
    if bbox is not None and not (len(bbox) == 4 and bbox[0] < bbox[2] and bbox[1] < bbox[3]):
        raise InputError(f"{path}: bbox must be [west, south, east, north], each pair rising, not {list(bbox)}")


def scan_xml(
    path: Path,
    stream: IO[bytes],
    start: Callable[[str, dict[str, str]], None] | None = None,
    end: Callable[[str], None] | None = None,
    text: Callable[[str], None] | None = None,
) -> None:
    """Stream XML through the handlers. Without any, this vets a file for a library that will parse it."""

    def refuse_doctype(*_: object) -> None:
        raise InputError(f"{path}: the XML has a DOCTYPE, whose entities could expand or read other files; remove it")

    parser = expat.ParserCreate()
    parser.StartDoctypeDeclHandler = refuse_doctype
    parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = start, end, text
    try:
        while block := stream.read(_BLOCK_BYTES):
            parser.Parse(block)
            # Expat reads an unfinished tag again with every block, at quadratic cost.
            if stream.tell() - parser.CurrentByteIndex > MAX_TAG_BYTES:
                raise InputError(f"{path}: an XML tag is over the limit of {MAX_TAG_BYTES / 1e6:g} MB")
        parser.Parse(b"", True)
    except InputError:
        raise
    except expat.ExpatError as error:
        raise InputError(f"{path}: the file is cut short or is not XML ({error})") from None
    except (LookupError, ValueError, OverflowError) as error:
        raise InputError(f"{path}, line {parser.CurrentLineNumber}: missing or unreadable value: {error}") from None
