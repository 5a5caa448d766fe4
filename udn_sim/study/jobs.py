"""One run of a study, as a worker does it."""

import contextlib
import json
import pickle
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from udn_sim import plugins
from udn_sim.api import resolve
from udn_sim.errors import InputError
from udn_sim.results.run import Run
from udn_sim.results.statistics import column_of
from udn_sim.results.timeline import count_learning
from udn_sim.simulation import Simulation

PHASE_FIGURES = "phases.json"
_PARTIAL = ".partial-"


@dataclass(frozen=True)
class Job:
    name: str
    """Of its directory: the same name means the same result."""
    tables: dict[str, Any]
    """The scenario, which names the study's own copies of the files."""
    seed: int
    policy_pickle: bytes | None


def steady_from_s(duration_s: float, warmup_s: float) -> float:
    return max(duration_s / 2, warmup_s)


@contextlib.contextmanager
def partial_folder(runs_folder: Path) -> Iterator[Path]:
    """An empty folder to fill and then rename. It is removed if that does not happen."""
    with tempfile.TemporaryDirectory(prefix=_PARTIAL, dir=runs_folder) as scratch:
        folder = Path(scratch, "files")
        folder.mkdir()
        yield folder


def clear_partial_folders(runs_folder: Path) -> None:
    """A study that was killed leaves some."""
    for leftover in runs_folder.glob(f"{_PARTIAL}*"):
        shutil.rmtree(leftover, ignore_errors=True)


def do(job: Job, runs_folder: Path) -> str | None:
    """Leave the finished run under its name, or nothing at all. Returns the cause of a failure."""
    try:
        policy = job.tables["ncl"]["policy"] | {"kind": pickle.loads(job.policy_pickle)} if job.policy_pickle else None
        with partial_folder(runs_folder) as folder:
            Simulation(*resolve(job.tables, policy, job.seed, None), folder, link_inputs=True).run()
            (folder / PHASE_FIGURES).write_text(json.dumps(_phases(Run(folder))))
            folder.rename(runs_folder / job.name)
    except Exception as error:
        return str(error) if isinstance(error, InputError) else plugins.describe(error)
    return None


def _phases(run: Run) -> dict[str, float]:
    figures = count_learning(run, steady_from_s(run.summary["duration_s"], run.summary["warmup_s"])).figures()
    return {
        column_of(str(figure), phase): value
        for phase, (_, row) in zip(("learning", "steady"), figures.iterrows(), strict=True)
        for figure, value in row.items()
    }
