"""What it takes to run a result again: its scenario, the files that it names and the versions."""

import contextlib
import functools
import hashlib
import platform
import shutil
from importlib import metadata
from pathlib import Path
from typing import Any

import tomli_w

from udn_sim import plugins
from udn_sim.errors import InputError
from udn_sim.schema.files import named_files, with_files

SCENARIO, INPUTS = "scenario.toml", "inputs"


@functools.cache
def versions() -> dict[str, str]:
    packages = ("udn-sim", "numpy", "numba", "simpy", "shapely")
    return {**{package: metadata.version(package) for package in packages}, "python": platform.python_version()}


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def keep_inputs(tables: dict[str, Any], folder: Path, link: bool = False) -> tuple[dict[str, Any], dict[str, str]]:
    """Copy the files that `tables` name into `folder`. Returns the tables naming the copies, and the copies' hashes.

    With `link`, for files that nobody will edit, the copies share their bytes where the file system can do that.
    """
    places: dict[Path, Path] = {}
    sources: dict[Path, Path] = {}
    for file in named_files(tables):
        members = plugins.bundle(file)
        is_taken = any(sources.get(INPUTS / name, member) != member for name, member in members.items())
        home = Path(INPUTS, str(len(places))) if is_taken else Path(INPUTS)
        places[file] = home / file.name
        sources |= {home / name: member for name, member in members.items()}
    for name, source in sources.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with contextlib.suppress(OSError):
            if link:
                (folder / name).hardlink_to(source)
        if not (folder / name).exists():
            shutil.copyfile(source, folder / name)
    return with_files(tables, places.__getitem__), {name.as_posix(): sha256_of(folder / name) for name in sources}


def write_toml(tables: dict[str, Any], path: Path) -> None:
    try:
        path.write_text(tomli_w.dumps(tables), encoding="utf-8")
    except TypeError as error:
        raise InputError(f"an option cannot be saved with the scenario: {error}") from None
