"""The files that a scenario names."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from udn_sim import plugins
from udn_sim.schema.text import parse_policy

_PATH_KEYS = ("path", "start_from", "map", "buildings", "network")
_CODE_KEYS = ("policy", "path_loss", "mobility")
_USERS_OWN_KEYS = ("columns", "where")


def with_files(node: Any, replace: Callable[[Path], Path], key: str = "") -> Any:
    """A copy of a scenario's tables, or of the part of them under `key`, with `replace` applied to each file."""
    if isinstance(node, list):
        return [with_files(item, replace, key) for item in node]
    if isinstance(node, str):
        if key in _CODE_KEYS and ".py" in node:
            return with_files(parse_policy(node), replace, key)
        names_a_file = key in _PATH_KEYS and (key, node.lower()) != ("map", "manhattan")
        return replace(Path(node)).as_posix() if names_a_file else node
    if not isinstance(node, dict) or key in _USERS_OWN_KEYS:
        return node
    table = {name: with_files(value, replace, name) for name, value in node.items()}
    kind = node.get("kind")
    if key in _CODE_KEYS and isinstance(kind, str) and (file := plugins.file_of(kind)):
        table["kind"] = replace(file).as_posix() + kind[kind.rindex(".py") + 3 :]
    return table


def named_files(tables: dict[str, Any]) -> list[Path]:
    found: dict[Path, Path] = {}
    with_files(tables, lambda path: found.setdefault(path, path))
    return list(found)
