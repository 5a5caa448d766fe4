"""One run of a study, as a worker does it."""

import json
import pickle
import tempfile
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

PHASES = "phases.json"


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


def do(job: Job, runs_folder: Path) -> str | None:
    """Leave the finished run under its name, or nothing at all. Returns the cause of a failure."""
    try:
        policy = job.tables["ncl"]["policy"] | {"kind": pickle.loads(job.policy_pickle)} if job.policy_pickle else None
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=runs_folder) as scratch:
            folder = Path(scratch, "run")
            folder.mkdir()
            Simulation(*resolve(job.tables, policy, job.seed, None), folder, link_inputs=True).run()
            (folder / PHASES).write_text(json.dumps(_phases(Run(folder))))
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
