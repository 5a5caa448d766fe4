"""Where a command's results go when the user names no directory."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path

RUNS = Path("runs")
_LONGEST_PART = 30  # Two of them fit a file name's 255 bytes in any script.


def directory_for(out: Path | None, name: str, overwrite: bool) -> contextlib.AbstractContextManager[Path]:
    return contextlib.nullcontext(out or RUNS / name) if out or overwrite else _new_directory(RUNS / name)


def file_safe(text: str) -> str:
    return re.sub(r"[^\w.]+", "-", text)[:_LONGEST_PART].strip("-.") or "run"


@contextlib.contextmanager
def _new_directory(wanted: Path) -> Iterator[Path]:
    """Making it is what claims a name, so two runs that start together cannot take the same one."""
    from udn_sim.results.directory import unused

    wanted.parent.mkdir(parents=True, exist_ok=True)
    while True:
        directory = unused(wanted)
        with contextlib.suppress(FileExistsError):
            directory.mkdir()
            break
    try:
        yield directory
    finally:
        with contextlib.suppress(OSError):
            directory.rmdir()  # Succeeds only if the run left nothing.
