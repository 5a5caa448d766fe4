"""Values, policies and settings as they are typed on a command line."""

import re
import tomllib
from itertools import accumulate
from typing import Any

from udn_sim.errors import InputError

_DEEPEST = 32


def parse_value(text: str) -> Any:
    """TOML, or else a bare word. A list may hold bare words too."""
    text = text.strip()
    if max(accumulate((mark in "[{") - (mark in "]}") for mark in text), default=0) > _DEEPEST:
        raise InputError(f"the value {text[:40]}... is nested too deeply")
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except (ValueError, RecursionError):
        if text.startswith("[") and text.endswith("]"):
            return [parse_value(item) for item in split_at_commas(text[1:-1])]
        return {"true": True, "false": False}.get(text.lower(), text)


def split_at_commas(text: str) -> list[str]:
    """Split at the commas that are outside quotes and brackets."""
    parts, depth, start = [], 0, 0
    for token in re.finditer(r""""[^"]*"|'[^']*'|[][{},]""", text):
        depth += (token[0] in "[{") - (token[0] in "]}")
        if token[0] == "," and depth == 0:
            parts.append(text[start : token.start()])
            start = token.end()
    return [*parts, text[start:]]


def parse_setting(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals or not key.strip():
        raise InputError(f"expected KEY=VALUE, not '{text}'")
    return key.strip(), parse_value(value)


def parse_policy(text: str) -> dict[str, Any]:
    """`cc-ucb,alpha=0.5` as a table. A file's path may itself hold commas."""
    file = re.match(r"[^=]+?\.py(:\w+)?(?=,|$)", text)
    kind = file[0] if file else text.partition(",")[0]
    options = [parse_setting(part) for part in split_at_commas(text[len(kind) :]) if part.strip()]
    return {"kind": kind.strip(), **dict(options)}


def policy_label(table: dict[str, Any]) -> str:
    """The inverse of `parse_policy`, without the folder of a file."""
    options = {key: str(v).lower() if isinstance(v, bool) else v for key, v in table.items() if key != "kind"}
    return ",".join([re.split(r"[/\\]", table["kind"])[-1], *(f"{key}={value}" for key, value in options.items())])
