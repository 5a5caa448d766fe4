"""Find a user's class or function from `file.py`, `file.py:Name` or `module:Name`."""

import ast
import hashlib
import importlib
import inspect
import os
import re
import sys
import sysconfig
import traceback
import types
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from udn_sim.errors import InputError, did_you_mean

_FILE = re.compile(r"(?P<path>.+\.py)(?::(?P<name>\w+))?")


def is_reference(text: str) -> bool:
    """Whether `text` points to Python code, as opposed to being a shipped name."""
    return text.endswith(".py") or ":" in text


def file_of(reference: str) -> Path | None:
    match = _FILE.fullmatch(reference)
    return Path(match["path"]) if match else None


def load(reference: str, what: str, fits: Callable[[Any], bool]) -> Any:
    """The object that `reference` names. Without a name, the module must define exactly one that `fits`."""
    match = _FILE.fullmatch(reference)
    place, name = (match["path"], match["name"]) if match else reference.partition(":")[::2]
    if match and not os.path.isfile(place):
        raise InputError(f"{place}: no such {what} file")
    try:
        module = _run_file(Path(place)) if match else importlib.import_module(place)
    except (Exception, SystemExit) as error:
        raise InputError(f"cannot load {what} {reference}: {describe(error)}") from error
    fitting = {key: value for key, value in vars(module).items() if fits(value)}
    own = {key: value for key, value in fitting.items() if value.__module__ == module.__name__ and key[0] != "_"}
    if name:
        if name not in fitting:
            raise InputError(f"{place} has no {what} named '{name}'; {did_you_mean(name, own)}")
        return fitting[name]
    if len(own) != 1:
        advice = f"name one, as in {Path(place).name}:{min(own)} (found {', '.join(own)})" if own else "found none"
        raise InputError(f"{place} must define exactly one {what}; {advice}")
    return next(iter(own.values()))


def bundle(path: Path) -> dict[Path, Path]:
    """A file and, if it is Python, the modules beside it that it imports, by their paths from its folder."""
    found, waiting = {}, [path]
    while waiting:
        file = waiting.pop()
        if (name := file.relative_to(path.parent)) not in found:
            found[name] = file
            for module in _own_imports(file) if file.suffix == ".py" else ():
                package = path.parent / module
                waiting += sorted(package.rglob("*.py")) if (package / "__init__.py").is_file() else []
                waiting += [single] if (single := path.parent / f"{module}.py").is_file() else []
    return found


def imported_names(file: Path) -> list[str]:
    """The modules that a Python file imports by their full names, anywhere in it."""
    try:
        nodes = list(ast.walk(ast.parse(file.read_bytes())))
    except (SyntaxError, ValueError, RecursionError):  # Running the file will say what is wrong with it.
        return []
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    return names + [
        node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.module and not node.level
    ]


def _own_imports(file: Path) -> list[str]:
    """Without libraries, which a stray file of the same name must not replace."""
    tops = {name.partition(".")[0] for name in imported_names(file)} - sys.stdlib_module_names - {"udn_sim"}
    return sorted(top for top in tops if not is_installed(getattr(sys.modules.get(top), "__file__", None) or ""))


def is_installed(file: str) -> bool:
    return "site-packages" in file or "dist-packages" in file or file.startswith(sysconfig.get_paths()["stdlib"])


def _run_file(path: Path) -> types.ModuleType:
    """Run the text as it is now, and the modules beside it: Python's caches may hold old code, or another folder's."""
    source, beside = path.read_bytes(), {Path(name.parts[0]).stem for name in list(bundle(path))[1:]}
    module = types.ModuleType(f"udn_sim_user_{hashlib.sha256(source).hexdigest()[:16]}")
    module.__file__ = str(path.resolve())
    sys.modules[module.__name__] = module
    for name in [name for name in sys.modules if name.partition(".")[0] in beside]:
        del sys.modules[name]
    usual = sys.path, sys.dont_write_bytecode
    if beside:
        sys.path, sys.dont_write_bytecode = [str(path.parent.resolve()), *sys.path], True
        importlib.invalidate_caches()
    try:
        for name in sorted(beside):
            importlib.import_module(name)
        exec(compile(source, module.__file__, "exec"), vars(module))
    finally:
        if beside:
            sys.path, sys.dont_write_bytecode = usual
    return module


def check_options(target: Any, options: dict[str, Any], owner: str, supplied: Collection[str] = ()) -> None:
    """Refuse an option that `target` does not take by keyword, or that its caller has `supplied` itself.

    A class may pass `**options` on to its parents.
    """
    named: set[str] = set()
    constructors = [vars(cls)["__init__"] for cls in getattr(target, "__mro__", ()) if "__init__" in vars(cls)]
    for function in constructors or [target]:
        parameters = inspect.signature(function).parameters.values()
        named |= {p.name for p in parameters if p.kind is p.KEYWORD_ONLY or p.default is not p.empty}
        if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
            break
        if getattr(function, "__module__", "").partition(".")[0] != "udn_sim":
            named.update(options)  # A user's own `**options` takes anything.
            break
    named.difference_update(supplied)
    for option in options.keys() - named:
        raise InputError(f"{owner} has no option '{option}'; {did_you_mean(option, named)}")


def describe(error: BaseException) -> str:
    """An exception in one line, with the last place in the user's own code that it passed through."""
    frames = [
        f" ({Path(frame.f_code.co_filename).name}, line {line})"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").startswith(("udn_sim_user_", "__main__"))
    ]
    return f"{type(error).__name__}: {error}{frames[-1] if frames else ''}"
