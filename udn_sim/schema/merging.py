"""How `extends` and `--set` lay one scenario over another."""

from typing import Any

from udn_sim.errors import InputError
from udn_sim.schema.area import map_with_kind
from udn_sim.schema.text import parse_policy

# What a table that names no kind is, by its key.
_DEFAULT_KINDS = {
    "antenna": "auto",
    "background_erlang": "even",
    "fading": "rayleigh",
    "layout": "hex",
    "map": "manhattan",
    "mobility": "waypoint",
    "path_loss": "umi",
    "penetration": "fixed",
    "policy": "cc-ucb",
}


def merged(base: Any, change: Any, key: str = "") -> Any:
    """Tables merge key by key, unless their `kind` or `quantity` changes. Everything else is replaced."""
    if not isinstance(change, dict):
        return change
    if key == "map":
        base = map_with_kind(base)
        if not isinstance(base, dict) or str(base.get("kind", "manhattan")).lower() == "manhattan":
            change = map_with_kind(change)  # Over another file, a new path keeps the kind and so the other keys.
    if isinstance(base, str):
        base = parse_policy(base)
    if not isinstance(base, dict) or _changes("kind", base, change, _DEFAULT_KINDS.get(key)):
        return change
    if key == "start" and _changes("quantity", base, change, "sinr"):
        return change
    if key == "handover" and _changes("quantity", base, change, "rsrp"):
        # Of its many keys, only the thresholds depend on the quantity.
        base = {name: value for name, value in base.items() if not name.startswith(("gamma_", "serving_below_"))}
    return base | {name: merged(base.get(name), value, name) for name, value in change.items()}


def _changes(key: str, base: dict[str, Any], change: dict[str, Any], default: str | None) -> bool:
    before = base.get(key, default)
    return key in change and before is not None and str(change[key]).lower() != str(before).lower()


def with_setting(tables: dict[str, Any], key: str, value: Any) -> dict[str, Any]:
    """A copy of `tables` in which the dotted `key` has `value`."""

    def set_below(node: Any, steps: list[str], owner: str) -> Any:
        step, rest = steps[0], steps[1:]
        if step.isdecimal() and len(step) < 10:
            items = [{}] if node is None else node
            if not isinstance(items, list) or int(step) >= len(items):
                size = len(items) if isinstance(items, list) else 0
                raise InputError(f"--set {key}: there is no entry {step}; the list has {size}, numbered from 0")
            changed = set_below(items[int(step)], rest, owner) if rest else value
            return [changed if index == int(step) else item for index, item in enumerate(items)]
        if isinstance(node, list):
            raise InputError(f"--set {key}: put the group's number before '{step}', as in ues.0.count")
        table = merged(node, {} if rest else {step: value}, owner)
        return table | {step: set_below(table.get(step), rest, step) if rest else value}

    if key.count(".") > 16:
        raise InputError(f"--set {key[:40]}...: no key lies that deep")
    return set_below(tables, key.split("."), "")
