"""All that a run's result depends on, as a hash: a study reuses a run only if this is unchanged."""

import functools
import hashlib
import inspect
import json
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from udn_sim import plugins
from udn_sim.policy.loader import PolicyChoice
from udn_sim.results import provenance

_PACKAGE = Path(__file__).parents[1]
# Shipped files lie inside the package only when it came from a wheel. Each run's name covers its own policy.
_NOT_IN_ENGINE = ("cli", "plots", "game", "verification", "policies", "scenarios")


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=repr).encode()).hexdigest()[:16]


@functools.cache
def engine_digest() -> str:
    """Of the source itself, since a checkout changes while its version number does not."""
    files = sorted(file for file in _PACKAGE.rglob("*.py") if file.relative_to(_PACKAGE).parts[0] not in _NOT_IN_ENGINE)
    return digest([provenance.sha256_of(file) for file in files])


def own_modules(cls: type) -> list[ModuleType]:
    """The modules that a policy's class draws on, and that are not installed packages."""
    found: dict[str, ModuleType] = {}
    waiting: list[Any] = list(cls.__mro__)
    while waiting:
        value = waiting.pop()
        module = value if inspect.ismodule(value) else sys.modules.get(str(getattr(value, "__module__", "")))
        file = getattr(module, "__file__", None)
        if module is None or module.__name__ in found or module.__name__.partition(".")[0] == "udn_sim":
            continue
        if module.__name__ == "__main__" or (file and not plugins.is_installed(file)):
            found[module.__name__] = module
            waiting += [*vars(module).values(), *_imported_by(file)]
    return list(found.values())


def _imported_by(file: str | None) -> list[ModuleType]:
    """A plain number that was imported from a module does not say where it came from, so the source must."""
    if not (file and file.endswith(".py") and Path(file).is_file()):
        return []
    return [sys.modules[name] for name in plugins.imported_names(Path(file)) if name in sys.modules]


def pickled(cls: type) -> bytes:
    """The class with the code of its own modules, which a worker may not have."""
    modules = [module for module in own_modules(cls) if module.__name__ != "__main__"]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        return cloudpickle.dumps(cls)
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def policy_digest(choice: PolicyChoice, is_object: bool) -> str:
    """Its source, its own modules, and any file that an option names.

    A class that was handed over as an object may depend on values in memory, so only its pickle identifies it.
    """
    files = [Path(file) for module in own_modules(choice.cls) if (file := getattr(module, "__file__", None))]
    files += [Path(value) for value in choice.options.values() if isinstance(value, str) and len(value) < 250]
    hashes = sorted(provenance.sha256_of(file) for file in files if file.is_file())
    return digest(choice.source_sha256, hashes, hashlib.sha256(pickled(choice.cls)).hexdigest() if is_object else None)
