"""Streaming XML within limits. Expat builds no tree, so memory does not grow with the file."""

from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import IO
from xml.parsers import expat

from udn_sim.errors import InputError
from udn_sim.formats.guards import error_in, open_bytes

MAX_TAG_BYTES = 4_000_000
MAX_DEPTH = 100
_BLOCK_BYTES = 262_144

_CUT_SHORT = (
    expat.errors.XML_ERROR_NO_ELEMENTS,
    expat.errors.XML_ERROR_UNCLOSED_TOKEN,
    expat.errors.XML_ERROR_PARTIAL_CHAR,
)


class Enough(Exception):
    """Raised by a handler that needs no more of the file."""


def parser_with(
    start: Callable[[str, dict[str, str]], None] | None = None,
    end: Callable[[str], None] | None = None,
    text: Callable[[str], None] | None = None,
) -> expat.XMLParserType:
    """Without handlers, it only vets a file for a library that will parse it."""
    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = start, end, text
    return parser


def parse_xml(path: Path, parser: expat.XMLParserType, part: IO[bytes] | None = None) -> None:
    """Feed a file, or an open `part` of it, to the parser's handlers. Their errors gain the file and line."""
    parser.StartDoctypeDeclHandler = _refuse_doctype
    fed_bytes = 0
    try:
        with nullcontext(part) if part else open_bytes(path) as stream:
            while block := stream.read(_BLOCK_BYTES):
                parser.Parse(block, False)
                fed_bytes += len(block)
                # Expat reads an unfinished tag again with every block, at quadratic cost.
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
    except KeyError as error:
        raise error_in(path, f"missing or unreadable value: {error}", parser.CurrentLineNumber) from None
    except (ValueError, LookupError, OverflowError) as error:  # An unknown encoding is a LookupError.
        raise error_in(path, str(error), parser.CurrentLineNumber) from None


def check_depth(depth: int) -> None:
    """Expat keeps every open element in memory."""
    if depth > MAX_DEPTH:
        raise ValueError(f"elements are nested over {MAX_DEPTH} deep")


def root_tag(path: Path) -> str:
    tags = []

    def start(tag: str, attributes: dict[str, str]) -> None:
        tags.append(tag)
        raise Enough

    parse_xml(path, parser_with(start))
    return tags[0].rpartition(":")[2]


def _refuse_doctype(*declaration: object) -> None:
    raise ValueError("a DOCTYPE is not allowed, since its entities can hide other files or endless text; delete it")
