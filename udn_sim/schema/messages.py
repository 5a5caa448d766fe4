"""Pydantic's findings as one message that names the file, the key and the cause."""

from typing import Any, NamedTuple

from pydantic import ValidationError

from udn_sim.errors import did_you_mean
from udn_sim.schema.units import hint_for_value


class Layer(NamedTuple):
    """What one file states."""

    name: str
    tables: dict[str, Any]


def explain(error: ValidationError, layers: list[Layer], set_keys: list[str]) -> str:
    findings: list[Any] = error.errors()
    steps = _steps(findings[0])
    # Each member of a union objects on its own; the one that got past the type check says the most.
    rivals = [finding for finding in findings if _steps(finding)[: len(steps)] == steps]
    finding = next((f for f in rivals if not f["type"].endswith(("_type", "literal_error"))), None)
    cause = _cause(finding) if finding else _wrong_type(rivals)
    steps = _steps(finding or findings[0])
    key = ".".join(steps)
    if any(f"{key}.".startswith(f"{set_key}.") or set_key.startswith(f"{key}.") for set_key in set_keys):
        return f"{layers[-1].name} with your settings: {key}: {cause}"
    stated_in = max(reversed(layers), key=lambda layer: _depth_stated(layer.tables, steps))
    return f"{stated_in.name}: {key}: {cause}"


def _steps(finding: Any) -> list[str]:
    """The key's path, without the names that pydantic gives to the members of a union."""
    is_key = lambda step: str(step).replace("_", "").isalnum() and step not in ("float", "int", "str")  # noqa: E731
    below = finding["ctx"]["key"] if finding["type"] == "fault" else ""
    return [str(step) for step in finding["loc"] if is_key(step)] + ([str(below)] if below else [])


def _cause(finding: Any) -> str:
    if finding["type"] == "fault":
        return finding["msg"]
    if finding["type"] == "missing":
        return "is needed here"
    if finding["type"] == "value_error":
        return str(finding["ctx"]["error"])
    message = finding["msg"].replace("Input should", "must").replace(" after validation", "")
    if finding["type"].startswith(("less_than", "greater_than")):
        key = next(step for step in reversed(_steps(finding)) if not step.isdecimal())
        if hint := hint_for_value(key, finding["input"], finding["type"].startswith("less_than")):
            return f"{message}, not {_shown(finding['input'])}; {hint}"
    return message if finding["type"] in ("too_short", "too_long") else f"{message}, not {_shown(finding['input'])}"


def _wrong_type(findings: list[Any]) -> str:
    first = findings[0]
    if len(findings) == 1 and first["type"] == "literal_error" and isinstance(first["input"], str):
        choices = first["ctx"]["expected"].replace(" or ", ", ").replace("'", "").split(", ")
        return f"unknown choice {first['input']!r}; {did_you_mean(first['input'], choices)}"
    plainly = {"model_type": "a table", "dict_type": "a table", "list_type": "a list", "bool_type": "true or false"}
    wanted = [plainly.get(f["type"], f["msg"].removeprefix("Input should be ").replace("valid ", "")) for f in findings]
    expected = " or ".join(wanted).replace("a integer", "a whole number")
    if first["type"] == "list_type" and first["loc"] in (("cells",), ("ues",)):
        return f"must be a list of groups: write [[{first['loc'][0]}]], with double brackets"
    return f"must be {expected}, not {_shown(first['input'])}"


def _shown(value: Any) -> str:
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."


def _depth_stated(node: Any, steps: list[str]) -> int:
    parts = ".".join(steps).split(".")
    for depth, step in enumerate(parts):
        entries = {str(index): item for index, item in enumerate(node)} if isinstance(node, list) else node
        if not isinstance(entries, dict) or step not in entries:
            return depth
        node = entries[step]
    return len(parts)
