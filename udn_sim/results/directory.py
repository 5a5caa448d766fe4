"""Fill an output directory so that it is either complete or plainly not, and nothing is overwritten unasked."""

import contextlib
import json
import os
import shutil
import tempfile
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import filelock

from udn_sim.errors import InputError

if TYPE_CHECKING:
    from udn_sim.results.stored import StoredResult

Result = TypeVar("Result", bound="StoredResult")
FORMAT_VERSION = 1
SUMMARY = "summary.json"
STUDY_MARK = ".udn-sim-study"
"""A study fills its directory bit by bit, so this claims it before there is a summary."""
_LOCK, _PARTIAL, _REPLACED = ".lock", ".partial", ".replaced"


@contextlib.contextmanager
def claimed(directory: Path) -> Iterator[None]:
    """Keep other processes out of `directory`. If it is made here and stays empty, it is removed again."""
    if directory.exists() and not directory.is_dir():
        raise InputError(f"{directory} is a file, not a directory")
    is_new = not directory.exists()
    directory.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(directory / _LOCK)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise InputError(f"another run is writing to {directory}; choose another directory") from None
    try:
        yield
    finally:
        with contextlib.suppress(OSError):
            (directory / _LOCK).unlink()
        lock.release()
        if is_new:
            with contextlib.suppress(OSError):  # It holds results, or the next run's lock.
                directory.rmdir()


def replaceable(directory: Path, kind: str, names: Collection[str]) -> list[str]:
    """Those of `names` that `directory` has. Refuses it unless they are from earlier results of the same kind."""
    present, held = sorted(name for name in names if (directory / name).exists()), _kind_in(directory)
    if held not in (None, kind):
        raise InputError(f"{directory} holds a {held}, which a {kind} cannot replace; choose another directory")
    if present and held is None:
        raise InputError(f"{directory} already has {present[0]}, which is not from a finished {kind}; choose another")
    return present


def _kind_in(directory: Path) -> str | None:
    try:
        return read_summary(directory).get("kind")
    except InputError:
        return "study" if (directory / STUDY_MARK).exists() else None


@contextlib.contextmanager
def staged(directory: Path, kind: str, names: Collection[str], overwrite: bool) -> Iterator[Path]:
    """A folder to write in. On success its files replace those of `names` in `directory`, the summary last."""
    with claimed(directory):
        in_the_way = replaceable(directory, kind, names)
        if in_the_way and not overwrite:
            raise InputError(f"{directory} already holds results; choose another directory, or pass --overwrite")
        folder = directory / _PARTIAL
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        try:
            yield folder
            swap_in(folder, directory, in_the_way)
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def produce(
    out: str | os.PathLike[str] | None,
    names: Collection[str],
    overwrite: bool,
    reader: type[Result],
    write: Callable[[Path], None],
    illustrate: Callable[[Result], None],
) -> Result:
    """Write results to `out` and illustrate them; or, without `out`, to a folder that lasts as long as they do."""
    if out is None:
        scratch = tempfile.TemporaryDirectory(prefix="udn-sim-")
        write(Path(scratch.name))
        return reader(Path(scratch.name), scratch)
    with staged(Path(out), reader.kind, names, overwrite) as folder:
        write(folder)
        illustrate(reader(folder))
    return reader(Path(out))


def swap_in(folder: Path, directory: Path, old_names: Collection[str]) -> None:
    """Only renames, which are undone if one fails or is interrupted. The summary leaves first and arrives last."""
    aside = directory / _REPLACED
    shutil.rmtree(aside, ignore_errors=True)
    aside.mkdir()
    moves = [(directory / name, aside / name) for name in sorted(old_names, key=lambda name: name != SUMMARY)]
    moves += [(new, directory / new.name) for new in sorted(folder.iterdir(), key=lambda new: new.name == SUMMARY)]
    begun = []
    try:
        for source, target in moves:
            begun.append((source, target))
            source.rename(target)
    except BaseException:
        for source, target in reversed(begun):
            if not os.path.lexists(source):
                target.rename(source)
        aside.rmdir()
        raise
    shutil.rmtree(aside, ignore_errors=True)


def write_summary(folder: Path, kind: str, summary: dict[str, Any]) -> None:
    stamp = {"format_version": FORMAT_VERSION, "kind": kind}
    stamped = stamp | {key: value for key, value in summary.items() if key not in stamp}
    (folder / SUMMARY).write_text(json.dumps(stamped, indent=2, allow_nan=False) + "\n", encoding="utf-8")


def read_summary(directory: Path) -> dict[str, Any]:
    try:
        summary = json.loads((directory / SUMMARY).read_bytes())
        version = int(summary["format_version"])
    except (FileNotFoundError, NotADirectoryError):
        cause = f"it has no {SUMMARY}, so it is no finished run" if directory.is_dir() else "no such directory"
        raise InputError(f"{directory}: {cause}") from None
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
        raise InputError(f"{directory / SUMMARY} is damaged, or was not written by udn-sim") from None
    if version > FORMAT_VERSION:
        raise InputError(f"{directory} has format version {version}; upgrade udn-sim to open it")
    return summary


def unused(directory: Path) -> Path:
    """`directory`, or the first of `directory-2`, `directory-3` and so on that does not exist."""
    candidate, number = directory, 1
    while os.path.lexists(candidate):
        number += 1
        candidate = directory.with_name(f"{directory.name}-{number}")
    return candidate
