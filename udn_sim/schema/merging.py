"""How `extends` and `--set` lay one scenario over another."""

from typing import Any

from udn_sim.errors import InputError
from udn_sim.schema.text import parse_policy


def merged(base: Any, change: Any) -> Any:
    """Tables merge key by key, unless their `kind` or `quantity` changes. Everything else is replaced."""
    if not isinstance(change, dict):
        return change
    if isinstance(base, str) and "kind" not in change:
        base = parse_policy(base)
    if not isinstance(base, dict) or _becomes_another(base, change):
        return change
    return base | {key: merged(base.get(key), value) for key, value in change.items()}


def _becomes_another(base: dict[str, Any], change: dict[str, Any]) -> bool:
    if "kind" in change:
        return str(change["kind"]).lower() != str(base.get("kind", change["kind"])).lower()
    # [handover] has a quantity as well, but far more than the thresholds that depend on it.
    is_start_event = any(key.startswith("threshold") for key in base)
    return is_start_event and str(change.get("quantity", "")).lower() not in ("", base.get("quantity", "sinr"))


def with_setting(tables: dict[str, Any], key: str, value: Any) -> dict[str, Any]:
    """A copy of `tables` in which the dotted `key` has `value`."""

    def set_below(node: Any, steps: list[str]) -> Any:
        step, rest = steps[0], steps[1:]
        if step.isdecimal():
            items = [{}] if node is None else node
            if not isinstance(items, list) or int(step) >= len(items):
                size = len(items) if isinstance(items, list) else 0
                raise InputError(f"--set {key}: there is no entry {step}; the list has {size}, numbered from 0")
            changed = set_below(items[int(step)], rest) if rest else value
            return [changed if index == int(step) else item for index, item in enumerate(items)]
        if isinstance(node, list):
            raise InputError(f"--set {key}: put the group's number before '{step}', as in ues.0.count")
        table = merged(node, {} if rest else {step: value})
        return table | {step: set_below(table.get(step), rest) if rest else value}

    if key.count(".") > 16:
        raise InputError(f"--set {key[:40]}...: no key lies that deep")
    return set_below(tables, key.split("."))
