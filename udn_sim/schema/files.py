"""The files that a scenario names."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from udn_sim import plugins
from udn_sim.schema.text import parse_policy

# Dotted keys, without the numbers of groups.
_CODE_KEYS = ("ncl.policy", "cells.path_loss", "ues.mobility")
_PATH_KEYS = {"area.map", "area.buildings", "radio.map", "ncl.start_from", "ues.mobility.network"} | {
    f"{table}.path" for table in ("area.map", "cells.layout", *_CODE_KEYS)
}


def with_files(node: Any, replace: Callable[[Path], Path], key: str = "") -> Any:
    """A copy of a scenario's tables, or of the part under the dotted `key`, with `replace` applied to each file."""
    if isinstance(node, list):
        return [with_files(item, replace, key) for item in node]
    if isinstance(node, dict):
        return {name: with_files(value, replace, f"{key}.{name}") for name, value in node.items()}
    if not isinstance(node, str):
        return node
    key = ".".join(step for step in key.split(".") if step and not step.isdecimal())
    if key in _CODE_KEYS and ".py" in node:
        return with_files(parse_policy(node), replace, key)
    if key.removesuffix(".kind") in _CODE_KEYS and (file := plugins.file_of(node)):
        return replace(file).as_posix() + node[node.rindex(".py") + 3 :]
    names_a_file = key in _PATH_KEYS and (key, node.lower()) != ("area.map", "manhattan")
    return replace(Path(node)).as_posix() if names_a_file else node


def named_files(tables: dict[str, Any]) -> list[Path]:
    found: dict[Path, Path] = {}
    with_files(tables, lambda path: found.setdefault(path, path))
    return list(found)
