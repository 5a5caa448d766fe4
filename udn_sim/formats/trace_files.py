"""Streaming a trace's bytes and XML within limits."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from xml.parsers import expat

from udn_sim.errors import InputError
from udn_sim.formats.guards import MAX_TAG_BYTES, check_unpacked
from udn_sim.formats.trace_rows import error_in

MAX_BYTES = 2_000_000_000
MAX_DEPTH = 100
BLOCK_BYTES = 262_144

_CUT_SHORT = (
    expat.errors.XML_ERROR_NO_ELEMENTS,
    expat.errors.XML_ERROR_UNCLOSED_TOKEN,
    expat.errors.XML_ERROR_PARTIAL_CHAR,
)


class Enough(Exception):
    """Raised by a handler that needs no more of the file."""


@contextmanager
def open_bytes(path: Path) -> Iterator[gzip.GzipFile | io.BufferedReader]:
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
            yield stream
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise error_in(path, f"the gzip file is damaged or incomplete ({error})") from None
    except OSError as error:
        raise error_in(path, f"cannot read the file: {error.strerror}") from None


def check_size(path: Path) -> None:
    with open_bytes(path) as stream:
        stream.seek(MAX_BYTES)  # Unpacks a gzip file that far, which is much faster than parsing it.
        if stream.read(1):
            check_unpacked(path, stream.tell(), MAX_BYTES)


def check_depth(depth: int) -> None:
    """Expat keeps every open element in memory."""
    if depth > MAX_DEPTH:
        raise ValueError(f"elements are nested over {MAX_DEPTH} deep")


def parse_xml(path: Path, parser: expat.XMLParserType) -> None:
    """Feed a file to the parser's handlers. A ValueError from one of them gains the file and line.

    Expat builds no tree, so memory does not grow with the file.
    """
    parser.StartDoctypeDeclHandler = _refuse_doctype
    fed_bytes = 0
    try:
        with open_bytes(path) as stream:
            while block := stream.read(BLOCK_BYTES):
                parser.Parse(block, False)
                fed_bytes += len(block)
                if fed_bytes - parser.CurrentByteIndex > MAX_TAG_BYTES:
                    raise ValueError(f"a tag or comment is over the limit of {MAX_TAG_BYTES / 1e6:g} MB")
        parser.Parse(b"", True)
    except Enough:
        return
    except InputError:
        raise
    except expat.ExpatError as error:
        cause = expat.ErrorString(error.code)
        cause = "the XML ends early; was the file cut short?" if cause in _CUT_SHORT else f"the XML is broken: {cause}"
        raise error_in(path, cause, error.lineno) from None
    except (ValueError, LookupError) as error:  # An unknown encoding is a LookupError.
        raise error_in(path, str(error), parser.CurrentLineNumber) from None


def root_tag(path: Path) -> str:
    tags = []

    def start(tag: str, attributes: dict[str, str]) -> None:
        tags.append(tag)
        raise Enough

    parser = expat.ParserCreate()
    parser.StartElementHandler = start
    parse_xml(path, parser)
    return tags[0].rpartition(":")[2]


def _refuse_doctype(*declaration: object) -> None:
    raise ValueError("a DOCTYPE is not allowed, since its entities can hide other files or endless text; delete it")
