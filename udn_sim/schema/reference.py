"""The scenario reference and the JSON Schema for editors, both made from the schema itself."""

import json
import types
import typing
from collections.abc import Iterator
from typing import Any

from pydantic.fields import FieldInfo

from udn_sim.schema.base import Plugin, Section, kinds_of
from udn_sim.schema.scenario import Scenario

_INTRODUCTION = """# Scenario reference

Every key of a scenario file. [Scenario files](scenarios.md) explains how they are written. This page is the output of
`udn-sim schema --markdown`.
"""


def _members(annotation: Any) -> Iterator[Any]:
    """The types within unions, lists and annotations."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (typing.Union, types.UnionType, list, typing.Annotated):
        for argument in arguments[:1] if origin is typing.Annotated else arguments:
            yield from _members(argument)
    else:
        yield annotation


def _sections(field: FieldInfo) -> list[type[Section]]:
    return [member for member in _members(field.annotation) if isinstance(member, type) and issubclass(member, Section)]


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "needed"
    value = getattr(field.default, "kind", field.default)
    if isinstance(value, Section) or (isinstance(value, list) and value and isinstance(value[0], Section)):
        return "see below"
    return "unset" if value is None else f"`{json.dumps(value)}`"


def _allowed(field: FieldInfo) -> str:
    literals = [member for member in _members(field.annotation) if typing.get_origin(member) is typing.Literal]
    words = [word for literal in literals for word in typing.get_args(literal)]
    words += [kind for section in _sections(field) if "kind" in section.model_fields for kind in kinds_of(section)]
    signs = {"ge": "≥", "gt": ">", "le": "≤", "lt": "<"}
    bounds = [
        f"{sign} {getattr(rule, name):,.10g}"
        for rule in field.metadata
        for name, sign in signs.items()
        if hasattr(rule, name)
    ]
    return ", ".join([*bounds, *(f"`{word}`" for word in words)])


def _describe(section: type[Section], key: str, seen: dict[type[Section], str]) -> Iterator[str]:
    kinds = kinds_of(section) if "kind" in section.model_fields else ()
    title = f"`{key}`: {', '.join(kinds)}" if kinds else f"`{key}`" if key else "Top level"
    if section is Plugin:
        return
    yield f"\n{'###' if '.' in key else '##'} {title}\n"
    if section in seen:
        yield f"As `{seen[section]}`."
        return
    seen[section] = key
    yield " ".join((section.__doc__ or "").split())
    rows = {name: field for name, field in section.model_fields.items() if field.description and name != "kind"}
    if rows:
        yield "\n| Key | Default | Allowed | Meaning |\n|---|---|---|---|"
    for name, field in rows.items():
        yield f"| `{name}` | {_default(field)} | {_allowed(field)} | {field.description} |"
    for name, field in section.model_fields.items():
        for part in _sections(field):
            yield from _describe(part, f"{key}.{name}".lstrip("."), seen)


def markdown() -> str:
    return _INTRODUCTION + "\n".join(_describe(Scenario, "", {})) + "\n"


def json_schema() -> dict[str, Any]:
    """Editors do not see what a file extends, so nothing is required; and a name or number may stand for a table."""

    def loosened(node: Any) -> Any:
        if isinstance(node, list):
            return [loosened(item) for item in node]
        if not isinstance(node, dict):
            return node
        node = {key: loosened(value) for key, value in node.items() if key != "required"}
        if "oneOf" in node:
            node["anyOf"] = [*node.pop("oneOf"), {"type": ["string", "number"]}]
        if "kind" in node.get("properties", ()):
            node["type"] = ["object", "string"]
        return node

    schema = loosened(Scenario.model_json_schema())
    schema["properties"]["extends"] = {"type": "string", "description": "A file or shipped scenario to start from."}
    return schema
