"""From a policy's name to its class, options and source."""

import hashlib
import importlib
import inspect
import itertools
import os
import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

from udn_sim import plugins
from udn_sim.errors import InputError, PolicyError, did_you_mean
from udn_sim.policy.interface import Policy
from udn_sim.schema.text import parse_policy, policy_label

ENTRY_POINT_GROUP = "udn_sim.policies"
PolicyLike = str | Path | type[Policy] | dict[str, Any]
"""A name with options, a file, a class, or a table whose `kind` is any of these."""


@dataclass(frozen=True)
class PolicyChoice:
    cls: type[Policy]
    options: dict[str, Any]
    label: str
    source_sha256: str | None


def shipped_policies() -> dict[str, str]:
    """Each name and the module that defines it."""
    package = importlib.import_module("udn_sim.policies")
    modules = sorted(module.name for module in pkgutil.iter_modules(package.__path__))
    return {module.replace("_", "-"): f"udn_sim.policies.{module}:" for module in modules}


def named_policies() -> dict[str, str]:
    """Those that ship, and those that other installed packages add."""
    return {point.name: point.value for point in metadata.entry_points(group=ENTRY_POINT_GROUP)} | shipped_policies()


def as_table(policy: PolicyLike) -> tuple[dict[str, Any], type[Policy] | None]:
    """The policy as a scenario file would state it, and its class if that was given."""
    table = parse_policy(str(policy)) if isinstance(policy, str | Path) else policy
    table = table if isinstance(table, dict) else {"kind": table}
    kind = table.get("kind", "cc-ucb")
    if isinstance(kind, str | Path):
        return {**table, "kind": str(kind)}, None
    if not _is_policy(kind):
        raise PolicyError(f"expected a policy's name or a subclass of udn_sim.Policy, not {kind!r}")
    return {**table, "kind": f"{kind.__module__}:{kind.__name__}"}, kind


def load_policy(policy: PolicyLike) -> PolicyChoice:
    table, cls = as_table(policy)
    options = {key: value for key, value in table.items() if key != "kind"}
    label = policy_label({**table, "kind": cls.__name__} if cls else table)
    try:
        cls = cls or plugins.load(_reference(table["kind"]), "Policy subclass", _is_policy)
        plugins.check_options(cls, options, f"policy {label.partition(',')[0]}", supplied=["shared"])
    except InputError as error:
        raise PolicyError(str(error)) from error
    return PolicyChoice(cls, options, label, _source_sha256(cls))


def by_label(policies: Any) -> dict[str, PolicyLike]:
    """Several policies under the names that results show: as typed, unless a dictionary gives names."""
    if isinstance(policies, Mapping) and "kind" not in policies:
        return dict(policies)
    labelled: dict[str, Any] = {}
    for policy in policies if isinstance(policies, list | tuple) else [policies]:
        name = label = str(policy) if isinstance(policy, str | Path) else load_policy(policy).label
        for number in itertools.count(2):
            if label not in labelled:
                break
            label = f"{name} ({number})"
        labelled[label] = policy
    return labelled


def _reference(kind: str) -> str:
    if plugins.is_reference(kind):
        return kind
    name, shipped = kind.lower().replace("_", "-"), shipped_policies()
    if name in shipped:
        return shipped[name]
    named = named_policies()
    if kind not in named:
        hint = f"did you mean '{kind}.py'?" if os.path.isfile(f"{kind}.py") else did_you_mean(kind, named)
        raise PolicyError(f"unknown policy '{kind}'; {hint}")
    return named[kind]


def _is_policy(value: Any) -> bool:
    return inspect.isclass(value) and issubclass(value, Policy) and value is not Policy


def _source_sha256(cls: type[Policy]) -> str | None:
    """Of the file that defines the class. A class typed into a notebook has none."""
    file = getattr(inspect.getmodule(cls), "__file__", None)
    return hashlib.sha256(Path(file).read_bytes()).hexdigest() if file and Path(file).is_file() else None
