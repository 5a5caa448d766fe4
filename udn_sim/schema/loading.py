"""From a file, a shipped name or a dictionary to a valid scenario."""

import json
import os
import re
import tomllib
from collections.abc import Mapping
from importlib import resources
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from udn_sim.errors import InputError, did_you_mean
from udn_sim.schema.base import Section
from udn_sim.schema.files import named_files, with_files
from udn_sim.schema.limits import MAX_EXTENDS_DEPTH, MAX_SCENARIO_BYTES
from udn_sim.schema.merging import merged, with_setting
from udn_sim.schema.messages import Layer, explain
from udn_sim.schema.scenario import Scenario

ScenarioLike = str | os.PathLike[str] | Mapping[str, Any] | Scenario
AnySection = TypeVar("AnySection", bound=Section)
_NOT_TEXT = re.compile("[\ud800-\udfff]")  # How Python keeps undecodable bytes of arguments and paths.
# tomllib needs memory by the square of the number of a key's parts.
_ENDLESS_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+){50}""")


def shipped_scenarios() -> dict[str, Path]:
    folder = Path(str(resources.files("udn_sim.scenarios")))
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def load_scenario(
    scenario: ScenarioLike, settings: Mapping[str, Any] | None = None, seed: int | None = None
) -> Scenario:
    """Read and validate a scenario. `settings` maps dotted keys to values, as `--set` does."""
    if isinstance(scenario, Scenario):
        scenario = as_tables(scenario)
    return load_section(Scenario, scenario, {**(settings or {}), **({} if seed is None else {"seed": seed})})


def load_section(
    schema: type[AnySection], source: str | os.PathLike[str] | Mapping[str, Any], settings: Mapping[str, Any]
) -> AnySection:
    if isinstance(source, Mapping):
        layers = _layers("scenario", plain(source), Path.cwd(), ())
    else:
        path = _find(os.fspath(source), Path.cwd())
        layers = _file_layers(path, ())
        if "name" in schema.model_fields:
            layers[-1].tables.setdefault("name", path.stem)
    tables: dict[str, Any] = {}
    for layer in layers:
        tables = merged(tables, layer.tables)
    # A change of kind clears its table, so it goes before the settings inside that table.
    for key, value in sorted(
        settings.items(), key=lambda s: (s[0].count("."), not s[0].endswith(("kind", "quantity")))
    ):
        tables = with_setting(tables, key, _with_files_from(Path.cwd(), plain(value), key))
    if _NOT_TEXT.search(json.dumps(tables, ensure_ascii=False, skipkeys=True, default=str)):
        raise InputError(f"{layers[-1].name}: a setting or a file's path holds bytes that are not UTF-8 text")
    try:
        section = schema.model_validate(tables)
    except ValidationError as error:
        raise InputError(explain(error, layers, list(settings))) from None
    for file in named_files(as_tables(section)):
        if not os.path.isfile(file):
            raise InputError(f"{layers[-1].name}: {os.path.normpath(file)}: no such file")
    return section


def as_tables(section: Section) -> dict[str, Any]:
    """Every value spelt out, as TOML would hold it."""
    return section.model_dump(exclude_none=True)


def _with_files_from(folder: Path, value: Any, key: str = "") -> Any:
    return with_files(value, lambda path: folder / os.path.expanduser(path), key)


def plain(value: Any) -> Any:
    """Python callers bring tuples, paths and NumPy values where TOML has lists, text and numbers."""
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [plain(item) for item in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.tolist() if hasattr(value, "tolist") else value


def _find(name: str, folder: Path) -> Path:
    path, shipped = folder / name, shipped_scenarios()
    if os.path.isfile(path):  # Unlike Path.is_file, it takes any name, however long.
        return path
    if name.lower() in shipped:
        return shipped[name.lower()]
    if os.path.isfile(path / "scenario.toml"):
        return path / "scenario.toml"
    if name and os.path.isdir(path):
        raise InputError(f"{name} is a directory with no scenario.toml; name a scenario file, or one run's directory")
    hint = "" if Path(name).suffix else f", nor a shipped scenario; {did_you_mean(name, shipped)}"
    raise InputError(f"{name}: no such file{hint}")


def _file_layers(path: Path, children: tuple[Path, ...]) -> list[Layer]:
    if path.resolve() in children:
        raise InputError(f"{path.name}: extends: the scenarios extend each other in a circle")
    if len(children) > MAX_EXTENDS_DEPTH:
        raise InputError(f"{path.name}: extends: more than {MAX_EXTENDS_DEPTH} scenarios deep")
    if path.stat().st_size > MAX_SCENARIO_BYTES:
        raise InputError(f"{path.name}: larger than the limit of {MAX_SCENARIO_BYTES // 10**6} MB")
    try:
        text = path.read_text(encoding="utf-8-sig")
        if _ENDLESS_KEY.search(text):
            raise InputError(f"{path.name}: its keys are nested too deeply")
        tables = tomllib.loads(text)
        return _layers(path.name, tables, path.parent, (*children, path.resolve()))
    except UnicodeDecodeError:
        raise InputError(f"{path.name}: not UTF-8 text; save it as UTF-8, as TOML requires") from None
    except InputError:
        raise
    except ValueError as error:  # Also a number with more digits than Python converts.
        raise InputError(f"{path.name}: not valid TOML: {error}") from None
    except RecursionError:
        raise InputError(f"{path.name}: its values are nested too deeply") from None


def _layers(name: str, tables: dict[str, Any], folder: Path, children: tuple[Path, ...]) -> list[Layer]:
    """The scenario's own tables, after those of everything that it extends."""
    parent = tables.pop("extends", None)
    own = Layer(name, _with_files_from(folder, tables))
    if parent is None:
        return [own]
    if not isinstance(parent, str):
        raise InputError(f"{name}: extends: expected a file or a shipped name, not {parent!r}")
    try:
        path = _find(parent, folder)
    except InputError as error:
        raise InputError(f"{name}: extends: {error}") from None
    return [*_file_layers(path, children), own]
